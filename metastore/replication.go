package metastore

import (
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"tarn/catalog"
	"tarn/catalog/store"
	"tarn/federation"
	"tarn/internal/errs"
)

// ForeignStream follows the log of a PostgreSQL table that the caller has opened.
type ForeignStream struct {
	*federation.Replication
	m     *Metastore
	table *catalog.Object
	reach slotReach
}

// StreamForeign starts following the table of rows. That needs USE CONNECTION too, since a slot takes room at the source.
func (c *Call) StreamForeign(ctx context.Context, rows Rows) (*ForeignStream, error) {
	if err := c.RequireUnprotected(rows, "Reading the log of a foreign table"); err != nil {
		return nil, err
	}
	table, err := rows.permit.Table()
	if err != nil {
		return nil, err
	}
	foreign := table.Ancestor(catalog.Catalog)
	connection := c.snapshot.Object(foreign.Connection) // the scan has reached it
	_, err = read(c, c.useAction(catalog.Table, table.FullName(), "REPLICATE"), func() (struct{}, error) {
		if !c.subject.Knows(connection) {
			return struct{}{}, errs.Deniedf("Reading %s as a stream needs USE CONNECTION on its catalog's connection.", table.FullName().SQL())
		}
		return struct{}{}, c.useConnection(connection)
	})
	if err != nil {
		return nil, err
	}
	bodies, err := c.m.bodies(ctx, connection, foreign)
	if err != nil {
		return nil, err
	}
	s := &ForeignStream{m: c.m, table: table, reach: slotReach{foreign.ID, connection.ID, foreign.Name, bodies[0].Options, bodies[1].Options, bodies[0].Sealed, c.request.pipeline}}
	s.Replication, err = rows.Relation.Replicate(ctx)
	return s, err
}

// Key outlasts the table's record, which goes while the source hides the table. The position tells whether it is still the same.
func (s *ForeignStream) Key() string {
	return "log " + string(s.table.Ancestor(catalog.Catalog).ID) + " " + s.table.FullName()[1:].String()
}

// Next emits the batch that follows a cursor, and advances that. The first is the whole table, and may name a
// publication. Until is as in [federation.Replication.Changes].
func (s *ForeignStream) Next(ctx context.Context, cursor *Cursor, publication string, until *uint64, emit func(arrow.RecordBatch) error) (more bool, err error) {
	var next []byte
	if cursor.Position != nil {
		next, more, err = s.Changes(ctx, cursor.Position, until, emit)
	} else {
		cursor.slot = federation.SlotPrefix + strings.ToLower(rand.Text())
		if err = s.m.reserveSlot(ctx, cursor, s.reach); err == nil {
			next, err = s.Snapshot(ctx, cursor.slot, publication, emit)
		}
	}
	if err == nil {
		cursor.Advance(next)
	} else if errors.Is(err, federation.ErrSlotAhead) && cursor.progress.check(ctx, cursor.progress.pool.QueryRow) != nil {
		err = store.ErrSuperseded
	}
	return more, err
}

// Committed tells the source that a cursor's new position is durable. If that fails, the next batch tells it.
func (s *ForeignStream) Committed(ctx context.Context, cursor *Cursor) {
	if err := s.Confirm(ctx, cursor.next); err != nil {
		slog.Warn("A replication slot could not be advanced", "table", s.table.FullName(), "error", err)
	}
}
