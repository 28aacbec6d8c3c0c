package metastore

import (
	"cmp"
	"context"
	"sync"

	"tarn/catalog"
	"tarn/catalog/store"
	"tarn/format"
	"tarn/internal/errs"
	"tarn/storage"
)

// tableUse is what running statements need of one table.
type tableUse struct {
	// Oldest is the first version that one of them reads.
	Oldest int64
	// Rewrites is set if one changes stored rows.
	Rewrites bool
}

// tableUses is keyed by the table's location.
type tableUses map[string]tableUse

func (u tableUses) add(root string, use tableUse) {
	if other, ok := u[root]; ok {
		use = tableUse{min(use.Oldest, other.Oldest), use.Rewrites || other.Rewrites}
	}
	u[root] = use
}

type pin struct {
	tableUse
	root  storage.Location
	ended <-chan struct{}
}

// pins are the versions that this replica's statements use. They cost a statement no I/O: upkeep asks for them.
type pins struct {
	// telling keeps told from going back.
	telling sync.Mutex

	mu   sync.Mutex
	held map[*pin]bool
	// told is the catalog as it was when upkeep last asked. Later pins are not in that answer, and must heed it.
	told *catalog.Snapshot
}

// pin keeps a version's files until ctx ends, or refuses it if VACUUM was first.
func (c *Call) pin(ctx context.Context, root storage.Location, snapshot format.Snapshot, use tableUse) error {
	p, held := &c.m.pins, &pin{use, root, ctx.Done()}
	p.mu.Lock()
	p.held[held] = true
	told := p.told
	p.mu.Unlock()
	context.AfterFunc(ctx, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.held, held)
	})
	table := c.m.tableAt(c.snapshot, root)
	if err := requireWhole(table, snapshot, use.Oldest); err != nil || told == nil || table == nil {
		return err
	}
	if requireWhole(told.Securable(table.ID), snapshot, use.Oldest) != nil {
		if current, err := c.m.store.Current(); err != nil || requireWhole(current.Securable(table.ID), snapshot, use.Oldest) != nil {
			return cmp.Or(err, error(store.ErrSuperseded))
		}
	}
	return nil
}

// advance moves the pins that the statement of ctx has on a table to a later version.
func (p *pins) advance(ctx context.Context, root storage.Location, version int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for held := range p.held {
		if held.root == root && held.ended == ctx.Done() {
			held.Oldest = version
		}
	}
}

// tableAt is nil for a folder that is no table's.
func (m *Metastore) tableAt(snapshot *catalog.Snapshot, root storage.Location) *catalog.Securable {
	if table := snapshot.Securable(catalog.ID(root.Name())); table != nil && m.locate(table) == root {
		return table
	}
	return snapshot.Covering(catalog.AsAsset, root)
}

func requireWhole(table *catalog.Securable, log format.Snapshot, version int64) error {
	if table == nil || version >= table.Vacuumed.Before || table.Vacuumed.Log != log.State().ID {
		return nil
	}
	if table.External && log.State().Version < table.Vacuumed.Before { // its folder was put back from a backup
		return nil
	}
	return errs.Invalidf("DELTA_VERSION_VACUUMED", "VACUUM has deleted files that version %d needs. The table is whole from version %d on.",
		version, table.Vacuumed.Before)
}

// pinCurrent is for the rows of a table as it is, which need not keep versions.
func (c *Call) pinCurrent(ctx context.Context, rows Rows) error {
	if rows.snapshot == nil {
		return nil
	}
	return c.pin(ctx, rows.root, rows.snapshot, tableUse{Oldest: rows.snapshot.State().Version})
}

// pinPast is for an earlier version, or else a change feed, of a table whose newest version is latest.
func (c *Call) pinPast(ctx context.Context, rows Rows, latest format.Snapshot, history format.History, past catalog.Past) (err error) {
	var use tableUse
	if !past.Changes {
		use.Oldest = rows.earlier.State().Version
	} else if use.Oldest, err = history.FeedBase(ctx, past.From); err != nil {
		return err
	}
	return c.pin(ctx, rows.root, latest, use)
}

// pin has background work give way to a write that it would make start again.
func (w *TableWrite) pin(ctx context.Context) error {
	return w.call.pin(ctx, w.root, w.base, tableUse{w.base.State().Version, w.operation != "WRITE" || w.removeAll})
}

func (m *Metastore) ownUses() (tableUses, error) {
	m.pins.telling.Lock()
	defer m.pins.telling.Unlock()
	snapshot, err := m.store.Current()
	if err != nil {
		return nil, err
	}
	m.pins.mu.Lock()
	defer m.pins.mu.Unlock()
	m.pins.told = snapshot
	uses := tableUses{}
	for held := range m.pins.held {
		select {
		case <-held.ended:
		default:
			uses.add(held.root.String(), held.tableUse)
		}
	}
	return uses, nil
}
