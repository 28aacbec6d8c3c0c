package metastore

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path"
	"reflect"
	"slices"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/catalog/store"
	"tarn/format"
	"tarn/format/iceberg"
	"tarn/format/iceberg/metadata"
	"tarn/internal/errs"
)

// icebergCommit is one table's part in a commit, by an outside engine or by Tarn's own.
type icebergCommit struct {
	// table is as the caller authorized it. One that is being created has no Metadata. Afterwards it is as committed.
	table *catalog.Object
	// next makes the metadata that follows base, which is nil for a new table. It runs again if another commit comes first.
	next func(base *metadata.Table) (*metadata.Table, error)
	// decide authorizes again, under the version lock. It returns a copy of the table's record, to edit.
	decide func(context.Context, *edit) (*catalog.Object, error)
	// reshaped is set if decide has itself seen to the masks and tags of the columns that change.
	reshaped bool
	// query, if set, takes the place of the one that the table is declared with.
	query *catalog.Query
	// entailed is audited besides the commit's own action, unless it is zero.
	entailed action

	// state and body are the outcome.
	state *metadata.Table
	body  *catalog.Body

	record *catalog.Securable
	base   *metadata.Table
	packed *catalog.Body
	folder iceberg.Folder
	// written is the file that this attempt has put into the folder.
	written []string
}

// commitIceberg creates or changes tables, all or none. It checks every location, writes the metadata files, and has
// the catalog's columns and properties follow.
func (c *Call) commitIceberg(ctx context.Context, attempted action, commits ...*icebergCommit) error {
	// One order for all keeps two transactions from waiting for each other.
	for _, commit := range slices.SortedFunc(slices.Values(commits), func(a, b *icebergCommit) int { return cmp.Compare(a.table.ID, b.table.ID) }) {
		leave, err := c.m.scans.turns.enterCommit(ctx, c, commit.table.ID, true, false)
		if err != nil {
			return c.note(attempted, err)
		}
		defer leave()
	}
	for recorded := len(c.unrecorded); ; c.unrecorded = c.unrecorded[:recorded] {
		err := c.tryIceberg(ctx, attempted, commits)
		for _, commit := range commits {
			if err == nil {
				commit.finish(ctx, c)
			} else if !errs.Is(err, errs.OutcomeUnknown) {
				discardIcebergFiles(ctx, commit.folder, commit.written...)
			}
			commit.written = nil
		}
		if !errors.Is(err, errOvertaken) { // someone commits in every round, so no limit is needed
			return err
		}
	}
}

func (c *Call) tryIceberg(ctx context.Context, attempted action, commits []*icebergCommit) error {
	for _, commit := range commits {
		if err := cmp.Or(ctx.Err(), commit.prepare(ctx, c)); err != nil {
			return c.note(attempted, err)
		}
	}
	return c.change(attempted, func(ctx context.Context, e *edit) error {
		for _, commit := range commits {
			if err := commit.put(ctx, c.m, e); err != nil {
				return err
			}
		}
		return nil
	})
}

// prepare does all that precedes the decision.
func (k *icebergCommit) prepare(ctx context.Context, c *Call) (err error) {
	if err := k.catchUp(ctx, c.m); err != nil {
		return err
	}
	if k.state, err = k.next(k.base); err != nil {
		return err
	}
	root := c.m.locate(k.table.Securable)
	if err := k.state.CheckLocations(root); err != nil {
		return err
	}
	if k.body, err = icebergTableBody(k.state); err != nil || k.state == k.base {
		return err
	}
	if k.folder, err = c.icebergFolder(ctx, root); err != nil {
		return err
	}
	if k.state.File == "" { // or else it is being registered
		k.state.File = metadata.NewFile(k.state.Location(), k.state.Properties(), k.fileNumber())
		if err := k.folder.IO(ctx).WriteFile(k.state.File, k.state.JSON); err != nil {
			return err
		}
		k.written = []string{k.state.File}
	}
	k.packed = packIceberg(k.state.Document)
	return nil
}

// catchUp finds the table's newest metadata, since others may have committed while this one waited for its turn.
func (k *icebergCommit) catchUp(ctx context.Context, m *Metastore) error {
	if k.table.Metadata == "" {
		return nil
	}
	snapshot, err := m.store.Current()
	if err != nil {
		return err
	}
	table, err := (&view{snapshot: snapshot}).again(k.table)
	if err != nil {
		return err
	}
	k.record = table.Securable
	if k.base, err = m.icebergState(ctx, k.record); errors.Is(err, store.ErrSuperseded) {
		return errOvertaken
	}
	return err
}

func (k *icebergCommit) version() int64 {
	if k.base == nil {
		return 0
	}
	return k.record.Version + 1
}

// fileNumber goes on from that of a registered file, so that the highest in the folder stays the newest.
func (k *icebergCommit) fileNumber() int64 {
	if k.base == nil {
		return 0
	}
	before, _ := metadataNumber(path.Base(k.base.File))
	return max(k.version(), before+1)
}

func (k *icebergCommit) put(ctx context.Context, m *Metastore, e *edit) error {
	table, err := k.decide(ctx, e)
	if err != nil {
		return err
	}
	if k.entailed.name != "" {
		e.audited = append(e.audited, k.entailed)
	}
	switch {
	case k.base != nil && table.Metadata != k.record.Metadata:
		return errOvertaken
	case k.state == k.base:
		return nil
	}
	if k.base != nil && iceberg.KeepsLess(k.base, k.state) {
		if err := e.subject.RequireManager(table); err != nil {
			return err
		}
	}
	before, err := m.body(ctx, table)
	if err != nil {
		return err
	}
	k.body.Query = *cmp.Or(k.query, &before.Query)
	if k.base != nil && !k.reshaped {
		if err := e.followIceberg(table, k.base, k.state, before, k.body); err != nil {
			return err
		}
	}
	table.Format, table.CatalogManaged, table.Version, table.Updated = format.Iceberg, !table.External, k.version(), e.stamp()
	e.draft.SetMetadata(table.Securable, k.packed)
	if sameDefinition(before, k.body) {
		e.draft.Put(table.Securable)
	} else {
		e.draft.PutWithBody(table.Securable, k.body)
	}
	return nil
}

// sameDefinition keeps a commit of data from restarting the statements that were analyzed before it.
func sameDefinition(a, b *catalog.Body) bool {
	return a.Comment == b.Comment && reflect.DeepEqual(a.Query, b.Query) && maps.Equal(a.Properties, b.Properties) && slices.Equal(a.PartitionBy, b.PartitionBy) &&
		slices.EqualFunc(a.Columns, b.Columns, func(x, y datatype.Field) bool { return reflect.DeepEqual(x, y) })
}

func (k *icebergCommit) finish(ctx context.Context, c *Call) {
	if table := c.snapshot.Object(k.table.ID); table != nil {
		k.table = table
	}
	if k.state == k.base {
		return
	}
	c.m.icebergStates.Set(stateKeyOf(k.table.Securable), k.state)
	if k.base != nil {
		c.m.icebergStates.Invalidate(stateKeyOf(k.record))
	}
	discardIcebergFiles(ctx, k.folder, k.state.Expired(k.base)...)
}
