package metastore

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"tarn/catalog"
	"tarn/catalog/store"
	"tarn/internal/errs"
	"tarn/internal/postgres"
)

// MonitorQueue has the refreshes of monitors, and the times of their schedules.
const MonitorQueue = "monitors"

// What starts a refresh.
const (
	RefreshManual    = "MANUAL"
	RefreshScheduled = "SCHEDULE"
	RefreshOnChange  = "DATA_CHANGE"
)

const listedRefreshes = 25

// Refresh is one run of a monitor.
type Refresh struct {
	ID int64
	// State is PENDING, RUNNING, SUCCESS, FAILED or CANCELED.
	Trigger, State, Message string
	Started                 time.Time
	Ended                   *time.Time
}

// MonitorWork is a refresh, or with none the next time of a table's schedule.
type MonitorWork struct {
	Table   catalog.ID `json:"table"`
	Refresh int64      `json:"refresh,omitempty"`
}

func monitorWork(work MonitorWork) Work {
	args, _ := json.Marshal(work) // plain data always encodes
	return Work{Queue: MonitorQueue, Key: fmt.Sprint(work.Table, " ", work.Refresh), Args: args}
}

// refreshes reads those of a table that a condition selects. Its arguments are numbered from $2.
func (c *Call) refreshes(ctx context.Context, table *catalog.Object, condition string, args ...any) ([]Refresh, error) {
	rows, _ := c.m.config.Pool.Query(ctx, `
		SELECT id, trigger, state, message, coalesce(only_for::text, ''), started_at, ended_at FROM monitor_refreshes
		WHERE table_id = $1 AND `+condition, append([]any{table.ID}, args...)...) // CollectRows returns the error
	found, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (r Refresh, _ error) {
		var reader catalog.ID
		err := row.Scan(&r.ID, &r.Trigger, &r.State, &r.Message, &reader, &r.Started, &r.Ended)
		if reader != "" && (reader != c.Caller().ID || c.subject.Missing(table, catalog.Select) != nil) {
			class, _, _ := strings.Cut(r.Message, " ")
			r.Message = class + " The rest may quote data, and is only for whom the refresh ran as."
		}
		return r, err
	})
	return found, postgres.Translate(err)
}

// Refreshes lists the latest of a table's monitor, newest first.
func (c *Call) Refreshes(ctx context.Context, name catalog.Name) ([]Refresh, error) {
	return read(c, monitorAction("listMonitorRefreshes", name), func() ([]Refresh, error) {
		table, err := c.findMonitored(name, false)
		if err != nil {
			return nil, err
		}
		return c.refreshes(ctx, table, `true ORDER BY id DESC LIMIT $2`, listedRefreshes)
	})
}

// Refresh describes one refresh of a table's monitor.
func (c *Call) Refresh(ctx context.Context, name catalog.Name, id int64) (Refresh, error) {
	return read(c, monitorAction("getMonitorRefresh", name, "refresh_id", strconv.FormatInt(id, 10)), func() (Refresh, error) {
		return c.findRefresh(ctx, name, id, false)
	})
}

func (c *Call) findRefresh(ctx context.Context, name catalog.Name, id int64, manage bool) (Refresh, error) {
	table, err := c.findMonitored(name, manage)
	if err != nil {
		return Refresh{}, err
	}
	found, err := c.refreshes(ctx, table, `id = $2`, id)
	if err != nil {
		return Refresh{}, err
	}
	if len(found) == 0 {
		return Refresh{}, errs.New(errs.NotFound, "REFRESH_NOT_FOUND", "The monitor of %s has no refresh %d.", table.SQL(), id)
	}
	return found[0], nil
}

// StartRefresh asks for a refresh now. If one is waiting already, that is the one.
func (c *Call) StartRefresh(name catalog.Name) (Refresh, error) {
	refresh := Refresh{Trigger: RefreshManual, State: "PENDING", Started: time.Now()}
	err := c.changeMonitored(monitorAction("refreshMonitor", name), name, func(ctx context.Context, tx pgx.Tx, table catalog.ID) (err error) {
		refresh.ID, err = c.m.queueRefresh(ctx, tx, table, RefreshManual, 0)
		return err
	})
	return refresh, err
}

// CancelRefresh ends a refresh, unless it has ended.
func (c *Call) CancelRefresh(ctx context.Context, name catalog.Name, id int64) error {
	attempted := monitorAction("cancelMonitorRefresh", name, "refresh_id", strconv.FormatInt(id, 10))
	if err := c.rehearse(attempted, func() error { _, err := c.findRefresh(ctx, name, id, true); return err }); err != nil {
		return err
	}
	return c.changeMonitored(attempted, name, func(ctx context.Context, tx pgx.Tx, table catalog.ID) error {
		return c.m.cancelRefreshes(ctx, tx, table, &id)
	})
}

func (c *Call) changeMonitored(attempted action, name catalog.Name, effect func(context.Context, pgx.Tx, catalog.ID) error) error {
	return c.change(attempted, func(_ context.Context, e *edit) error {
		table, err := e.findMonitored(name, true)
		e.effects = append(e.effects, func(ctx context.Context, tx pgx.Tx) error { return effect(ctx, tx, table.ID) })
		return err
	})
}

// queueRefresh makes sure that a refresh starts after tx commits. A table has at most one that waits, and requests join it.
// Rest is how long after the last one with this trigger it may start.
func (m *Metastore) queueRefresh(ctx context.Context, tx pgx.Tx, table catalog.ID, trigger string, rest time.Duration) (id int64, err error) {
	var (
		isNew bool
		due   time.Time
	)
	err = tx.QueryRow(ctx, `
		INSERT INTO monitor_refreshes AS r (table_id, trigger) VALUES ($1, $2)
		ON CONFLICT (table_id, state) WHERE state IN ('PENDING', 'RUNNING')
		DO UPDATE SET trigger = CASE WHEN $2 = 'MANUAL' THEN $2 ELSE r.trigger END
		RETURNING id, xmax = 0, greatest(now(), $3::interval + (
			SELECT max(started_at) FROM monitor_refreshes WHERE table_id = $1 AND trigger = $2 AND state <> 'PENDING'))`,
		table, trigger, rest).Scan(&id, &isNew, &due)
	switch work := monitorWork(MonitorWork{table, id}); {
	case err == nil && isNew:
		err = m.QueueWork(ctx, tx, work, due)
	case err == nil && trigger != RefreshOnChange: // ScheduleWork would wait for a handler that waits for the row above
		_, err = tx.Exec(ctx, `UPDATE river_job SET scheduled_at = least(scheduled_at, now()) WHERE `+hasKey, work.Queue, work.Key)
	}
	return id, err
}

// cancelRefreshes ends one of a table's, or all.
func (m *Metastore) cancelRefreshes(ctx context.Context, tx pgx.Tx, table catalog.ID, only *int64) error {
	rows, _ := tx.Query(ctx, `
		UPDATE monitor_refreshes SET state = 'CANCELED', ended_at = now()
		WHERE table_id = $1 AND ended_at IS NULL AND id = coalesce($2, id) RETURNING id`, table, only) // CollectRows returns the error
	ids, err := pgx.CollectRows(rows, pgx.RowTo[int64])
	for i := 0; err == nil && i < len(ids); i++ {
		err = m.InterruptWork(ctx, tx, MonitorQueue, monitorWork(MonitorWork{table, ids[i]}).Key)
	}
	return err
}

// watchCommits has a refresh follow each commit to a table whose monitor asks for that.
func (m *Metastore) watchCommits(e *edit, batch *store.Batch) {
	for id, record := range e.draft.Changed {
		table, isSecurable := record.(*catalog.Securable)
		if !isSecurable || table.Monitor == nil || !table.Monitor.OnChange {
			continue
		}
		if before := batch.Edit().Securable(id); before != nil && before.Version != table.Version {
			e.effects = append(e.effects, func(ctx context.Context, tx pgx.Tx) error {
				_, err := m.queueRefresh(ctx, tx, id, RefreshOnChange, table.Monitor.Rest)
				return err
			})
		}
	}
}
