package metastore

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"tarn/catalog"
	"tarn/catalog/store"
	"tarn/federation"
	"tarn/internal/postgres"
)

// slotPatience is how long Tarn tries to drop a slot at a source that does not answer.
const slotPatience = 7 * 24 * time.Hour

// slotReach is a foreign catalog and its connection, as they were when a slot was made.
type slotReach struct {
	Catalog, Connection     catalog.ID
	Name                    string
	Options, CatalogOptions map[string]string
	Sealed                  []byte
	// Pipeline is the one that has made the slot.
	Pipeline catalog.ID
}

// slotJob drops the replication slots that nothing will read again.
type slotJob struct{}

func (slotJob) Kind() string { return "drop_slots" }

var oneAttempt = &river.InsertOpts{MaxAttempts: 1}

const (
	releaseSlots = `UPDATE replication_slots SET state = 'released', changed_at = now() WHERE state <> 'released' AND `
	// abandoned holds for the slot of a snapshot whose replica has died.
	abandoned = `state = 'pending' AND replica NOT IN (SELECT id FROM replicas WHERE lease_ends > now())`
)

func (m *Metastore) scheduleSlots(workers *river.Workers) *river.PeriodicJob {
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, _ *river.Job[slotJob]) error { return m.sweepSlots(ctx) }))
	return river.NewPeriodicJob(river.PeriodicInterval(sweepInterval),
		func() (river.JobArgs, *river.InsertOpts) { return slotJob{}, oneAttempt }, &river.PeriodicJobOpts{RunOnStart: true})
}

// reserveSlot notes a cursor's slot before it is made. It is released with the statement, unless that commits. Those
// of earlier attempts go first, since a source has room for few.
func (m *Metastore) reserveSlot(ctx context.Context, cursor *Cursor, reach slotReach) error {
	p := cursor.progress
	_, err := m.exec(ctx, releaseSlots+`(state = 'pending' AND table_id = $1 AND flow = $2 AND source = $3 OR `+abandoned+`)`, p.table, p.flow, cursor.source)
	if err == nil {
		err = m.dropSlots(ctx, reach.Catalog)
	}
	if err == nil {
		_, err = m.exec(ctx, `INSERT INTO replication_slots VALUES ($1, $2, $3, $4, 'pending', $5, $6)`, cursor.slot, p.table, p.flow, cursor.source, m.replica.id, reach)
	}
	context.AfterFunc(ctx, func() { // if this fails, the slot goes with the next attempt or with this replica
		ctx := context.WithoutCancel(ctx)
		if released, _ := m.exec(ctx, releaseSlots+`state = 'pending' AND name = $1`, cursor.slot); released {
			_, _ = m.background.queue.Insert(ctx, slotJob{}, oneAttempt)
		}
	})
	return err
}

// releasingSlots is an effect that gives up the slots which meet a condition.
func (m *Metastore) releasingSlots(condition string, args ...any) func(context.Context, pgx.Tx) error {
	return func(ctx context.Context, tx pgx.Tx) error {
		tag, err := tx.Exec(ctx, releaseSlots+condition, args...)
		if err == nil && tag.RowsAffected() > 0 {
			_, err = m.background.queue.InsertTx(ctx, tx, slotJob{}, oneAttempt)
		}
		return err
	}
}

// decideSlots is the part of a write's decision that keeps the slots which its flow has made, and gives up those which it leaves.
func (w *TableWrite) decideSlots(ctx context.Context, e *edit, resets bool) error {
	m, p := w.call.m, w.progress
	if resets {
		e.effects = append(e.effects, m.releasingSlots(`state = 'live' AND table_id = $1`, w.table.ID))
	}
	if !p.moved() {
		return nil
	}
	if p.leavesSource() {
		e.effects = append(e.effects, m.releasingSlots(`table_id = $1 AND flow = $2 AND source <> ALL ($3)`, p.table, p.flow, slices.Collect(maps.Keys(p.cursors))))
	}
	for _, cursor := range p.cursors {
		if cursor.slot == "" {
			continue
		}
		if tag, err := e.tx.Exec(ctx, `SELECT FROM replication_slots WHERE name = $1 AND state = 'pending' FOR UPDATE`, cursor.slot); err != nil {
			return postgres.Translate(err)
		} else if tag.RowsAffected() == 0 {
			return store.ErrSuperseded
		}
		e.effects = append(e.effects, func(ctx context.Context, tx pgx.Tx) error {
			_, err := tx.Exec(ctx, `UPDATE replication_slots SET state = 'live' WHERE name = $1`, cursor.slot)
			return err
		})
	}
	return nil
}

type slotRow struct {
	Name    string
	Table   catalog.ID
	Flow    string
	Reach   slotReach
	Changed time.Time
}

func (m *Metastore) slots(ctx context.Context, state string) ([]slotRow, *catalog.Snapshot, error) {
	rows, _ := m.config.Pool.Query(ctx, `SELECT name, table_id, flow, reach, changed_at FROM replication_slots WHERE state = $1`, state)
	slots, err := pgx.CollectRows(rows, pgx.RowToStructByPos[slotRow])
	if err != nil || len(slots) == 0 {
		return nil, nil, postgres.Translate(err)
	}
	snapshot, err := m.store.Current() // after the rows, so that it has their tables
	return slots, snapshot, err
}

// releaseUnused releases the slots of dead replicas' snapshots, and the live ones for which unused holds.
func (m *Metastore) releaseUnused(ctx context.Context, unused func(slotRow, *catalog.Snapshot) bool) (released bool, _ error) {
	live, snapshot, err := m.slots(ctx, "live")
	if err != nil {
		return false, err
	}
	var names []string
	for _, slot := range live {
		if unused(slot, snapshot) {
			names = append(names, slot.Name)
		}
	}
	return m.exec(ctx, releaseSlots+`(name = ANY ($1) OR `+abandoned+`)`, names)
}

// RetireFlows gives up the slots of the flows that the call's pipeline no longer has.
func (c *Call) RetireFlows(ctx context.Context, gone func(table catalog.Name, flow string) bool) error {
	released, err := c.m.releaseUnused(ctx, func(slot slotRow, snapshot *catalog.Snapshot) bool {
		table := snapshot.Object(slot.Table)
		return slot.Reach.Pipeline == c.request.pipeline && table != nil && gone(table.FullName(), slot.Flow)
	})
	if released {
		_, err = c.m.background.queue.Insert(ctx, slotJob{}, oneAttempt)
	}
	return postgres.Translate(err)
}

// sweepSlots also releases the slots whose table, pipeline, catalog or connection has gone.
func (m *Metastore) sweepSlots(ctx context.Context) error {
	_, err := m.releaseUnused(ctx, func(slot slotRow, snapshot *catalog.Snapshot) bool {
		table := snapshot.Object(slot.Table)
		return table == nil || slot.Reach.Pipeline != "" && table.Dataset == nil ||
			snapshot.Object(slot.Reach.Catalog) == nil || snapshot.Object(slot.Reach.Connection) == nil
	})
	return errors.Join(err, m.dropSlots(ctx, ""))
}

// dropSlots drops the released slots of one foreign catalog, or of all. One that fails is left for the next time.
func (m *Metastore) dropSlots(ctx context.Context, foreign catalog.ID) error {
	released, snapshot, err := m.slots(ctx, "released")
	for i := 0; err == nil && i < len(released); i++ {
		slot := released[i]
		if foreign != "" && slot.Reach.Catalog != foreign {
			continue
		}
		failure := m.dropSlot(ctx, snapshot, slot)
		if failure != nil {
			slog.Warn("A replication slot could not be dropped, and holds its source's log", "slot", slot.Name, "catalog", slot.Reach.Name, "error", failure)
		}
		if failure == nil || time.Since(slot.Changed) > slotPatience {
			_, err = m.exec(ctx, `DELETE FROM replication_slots WHERE name = $1`, slot.Name)
		}
	}
	return err
}

// dropSlot goes by the connection as it is now, and also as it was if that was elsewhere: the slot is in one of the places.
func (m *Metastore) dropSlot(ctx context.Context, snapshot *catalog.Snapshot, slot slotRow) error {
	bodies := []*catalog.Body{{Options: slot.Reach.Options, Sealed: slot.Reach.Sealed}}
	if connection := snapshot.Object(slot.Reach.Connection); connection != nil {
		body, err := m.body(ctx, connection)
		if err != nil {
			return err
		}
		bodies = slices.Insert(bodies, 0, body)
	}
	var failures error
	for _, body := range slices.CompactFunc(bodies, func(a, b *catalog.Body) bool {
		return federation.Connection{Options: a.Options}.Address() == federation.Connection{Options: b.Options}.Address()
	}) {
		connection, err := m.unsealConnection(&catalog.Object{Securable: &catalog.Securable{ID: slot.Reach.Connection, Format: federation.PostgreSQL}}, body)
		if err == nil {
			err = federation.DropSlot(ctx, federation.Target{Connection: connection, Catalog: slot.Reach.Name, CatalogOptions: slot.Reach.CatalogOptions}, m.sources.guard, slot.Name)
		}
		failures = errors.Join(failures, err)
	}
	return failures
}
