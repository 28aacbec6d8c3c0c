package iceberg

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"tarn/format"
	"tarn/storage"
)

const (
	// Once a snapshot has mergeFrom manifests below smallManifest bytes, the next one merges them.
	mergeFrom, smallManifest = 100, 2 << 20
	dataPathProperty         = "write.data.path"
)

// Commit describes a table's next state. Stage it once, and then build it for each attempt.
type Commit struct {
	format.Change
	Operation, User string
	// Base is the state that the statement saw.
	Base *Snapshot
	// Defined, if set, is Base with a new definition.
	Defined *Snapshot
	// Restored, if set, is an earlier snapshot, to which the main branch goes back.
	Restored *Snapshot
	// Expiry, if set, removes the snapshots that were replaced before then.
	Expiry *time.Time

	// Staged lists what the commit has put in the table's folder, or begun to.
	Staged []storage.Location

	snapshotID int64
	added      []iceberg.DataFile
	// attempt is what the last [Commit.Build] has written.
	attempt []storage.Location
}

var errUnknownFile = errors.New("a change names a file that its table does not have")

// draft is for files in one of the table's folders, unless a property names another.
func (c *Commit) draft(folder, property string) (*Draft, error) {
	s := cmp.Or(c.Defined, c.Base)
	d := &Draft{Dir: s.Root.Child(folder), FormatVersion: s.Metadata.Version(), SnapshotID: c.snapshotID}
	path, set := s.properties()[property]
	if !set {
		return d, nil
	}
	var err error
	if d.Dir, err = ParsePath(path); err == nil && d.Dir != s.Root {
		d.Dir, err = Folder{Root: s.Root}.Locate(path)
	}
	return d, err
}

// Stage moves a commit's files into the table's folder, where they count for nothing yet.
func (c *Commit) Stage(ctx context.Context, store storage.Store) error {
	c.snapshotID = NewSnapshotID()
	s := cmp.Or(c.Defined, c.Base)
	layout, err := s.Layout()
	if err != nil {
		return err
	}
	draft, err := c.draft("data", dataPathProperty)
	if err != nil {
		return err
	}
	if c.Rearranges && draft.FormatVersion >= vectorsFrom {
		layout = &format.Table{Columns: slices.Concat(layout.Columns, lineageColumns)}
	}
	prefix, targets := "tarn-"+fingerprint(layout)+"-", make([]storage.Location, len(c.Add))
	for i, file := range c.Add {
		if targets[i] = draft.Dir.Child(prefix + filepath.Base(file.Path)); file.Cube.Order != "" {
			targets[i] = draft.Dir.Child(prefix + file.Cube.Order + "-" + file.Cube.ID + "-" + filepath.Base(file.Path))
		}
		described, err := NewDataFile(s.Metadata.PartitionSpec(), s.schema, Described{targets[i], file.Size, file.Rows, file.Partition, s.measure(file.Observed)})
		if err != nil {
			return err
		}
		c.added = append(c.added, described)
	}
	if err := c.thin(draft); err != nil {
		return err
	}
	c.Staged = slices.Concat(targets, draft.Locations())
	return cmp.Or(draft.Store(ctx, store),
		format.Each(ctx, c.Add, func(ctx context.Context, i int, file format.NewFile) error {
			return store.Adopt(ctx, file.Path, targets[i])
		}))
}

func (c *Commit) thin(draft *Draft) error {
	var thinnings []Thinning
	for _, thinned := range c.Thin {
		file, ok := thinned.Statistics.(*dataFile)
		if !ok {
			return errUnknownFile
		}
		spec, _, err := c.Base.specAndSchema(file.file.SpecID())
		if err != nil {
			return err
		}
		thinnings = append(thinnings, Thinning{spec, file.file, thinned.Positions})
	}
	deletes, err := draft.Deletes(thinnings)
	c.added = append(c.added, deletes...)
	return err
}

// specAndSchema returns a spec, with the newest schema that has all of its source columns.
func (s *Snapshot) specAndSchema(id int32) (iceberg.PartitionSpec, *iceberg.Schema, error) {
	if spec := s.Metadata.PartitionSpecByID(int(id)); spec != nil {
		fits := func(schema *iceberg.Schema) bool {
			for _, field := range spec.Fields() {
				if _, ok := schema.FindFieldByID(field.SourceID()); !ok {
					return false
				}
			}
			return true
		}
		if fits(s.schema) {
			return *spec, s.schema, nil
		}
		for _, schema := range slices.Backward(s.Metadata.Schemas()) {
			if fits(schema) {
				return *spec, schema, nil
			}
		}
	}
	return iceberg.PartitionSpec{}, nil, corrupt("the partition spec %d, or a column of it, is not known", id)
}

// OnlyAddsSnapshot reports whether the commit leaves the table's definition and its earlier snapshots alone.
func (c *Commit) OnlyAddsSnapshot() bool {
	return c.Defined == nil && c.Restored == nil && c.Expiry == nil
}

// Build writes the manifests that let a staged commit follow latest, and returns the new metadata. That is nil if
// nothing changes. An error's code is Conflict if the statement must start again. If recent is set, the new metadata is built
// on it instead: it is latest's without the older snapshots, which [Commit.OnlyAddsSnapshot] must allow.
func (c *Commit) Build(ctx context.Context, store storage.Store, latest *Snapshot, recent table.Metadata) (table.Metadata, error) {
	if err := cmp.Or(format.Erase(ctx, store, c.attempt), c.conflict(ctx, store, latest)); err != nil {
		return nil, err
	}
	start := latest.builder
	if recent != nil {
		start = func() (*table.MetadataBuilder, error) { return table.MetadataBuilderFromBase(recent, latest.File) }
	}
	builder, err := start()
	if err == nil && c.Defined != nil {
		err = c.Defined.redefinition.apply(builder, latest.properties())
	}
	switch {
	case err != nil:
	case c.Expiry != nil:
		err = latest.expire(builder, *c.Expiry)
	case c.Restored != nil:
		err = moveMain(builder, c.Restored.head.SnapshotID)
	case len(c.added)+len(c.Remove) > 0 || c.RemoveAll && latest.head != nil:
		err = c.addSnapshot(ctx, store, latest, builder)
	}
	if err != nil || !builder.HasChanges() {
		return nil, err
	}
	return builder.Build()
}

// moveMain keeps what the branch says of retention.
func moveMain(builder *table.MetadataBuilder, to int64) error {
	return builder.NewRetainingSnapshotRefUpdate(table.MainBranch, to, table.BranchRef).Apply(builder)
}

func (c *Commit) addSnapshot(ctx context.Context, store storage.Store, latest *Snapshot, builder *table.MetadataBuilder) error {
	draft, err := c.draft("metadata", table.WriteMetadataPathKey)
	if err != nil {
		return err
	}
	manifests, groups, err := c.divide(ctx, store, latest)
	if err != nil {
		return err
	}
	s, summary := cmp.Or(c.Defined, c.Base), newSummary(c, latest)
	for _, key := range slices.SortedFunc(maps.Keys(groups), func(a, b groupKey) int { return cmp.Or(int(a.content-b.content), int(a.spec-b.spec)) }) {
		spec, schema, err := s.specAndSchema(key.spec)
		if err != nil {
			return err
		}
		manifest, err := draft.Manifest(spec, schema, key.content, *groups[key])
		if err != nil {
			return err
		}
		manifests = slices.Insert(manifests, 0, manifest)
		summary.count(*groups[key])
	}
	snapshot := &table.Snapshot{SnapshotID: c.snapshotID, TimestampMs: time.Now().UnixMilli(), SchemaID: new(s.schema.ID), Summary: summary.finish()}
	if latest.head != nil {
		snapshot.ParentSnapshotID = &latest.head.SnapshotID
	}
	if draft.FormatVersion > 1 {
		snapshot.SequenceNumber = 1
	}
	if latest.Metadata != nil { // time travel needs each moment to have one snapshot
		snapshot.TimestampMs = max(snapshot.TimestampMs, latest.Metadata.LastUpdatedMillis()+1)
		snapshot.SequenceNumber += latest.Metadata.LastSequenceNumber()
	}
	if err := draft.List(snapshot, builder.NextRowID(), manifests); err != nil {
		return err
	}
	c.attempt = draft.Locations()
	c.Staged = append(c.Staged, c.attempt...)
	if err := cmp.Or(draft.Store(ctx, store), builder.AddSnapshot(snapshot)); err != nil {
		return err
	}
	return moveMain(builder, c.snapshotID)
}

func (c *Commit) replaces() bool { return c.Defined != nil && c.Defined.redefinition.replaces }

// groupKey is what the entries of one manifest share.
type groupKey struct {
	content iceberg.ManifestContent
	spec    int32
}

// divide returns the manifests of latest that the next snapshot keeps as they are, and the entries of its new ones.
func (c *Commit) divide(ctx context.Context, store storage.Store, latest *Snapshot) (kept []iceberg.ManifestFile, _ map[groupKey]*Entries, _ error) {
	groups := map[groupKey]*Entries{}
	group := func(file iceberg.DataFile) *Entries {
		key := groupKey{iceberg.ManifestContentDeletes, file.SpecID()}
		if file.ContentType() == iceberg.EntryContentData {
			key.content = iceberg.ManifestContentData
		}
		if groups[key] == nil {
			groups[key] = &Entries{}
		}
		return groups[key]
	}
	for _, file := range c.added {
		group(file).Added = append(group(file).Added, file)
	}
	manifests, err := latest.manifests(ctx, store, latest.head)
	if err != nil || c.replaces() {
		return nil, groups, err
	}
	manifests = slices.DeleteFunc(slices.Clone(manifests), func(m iceberg.ManifestFile) bool { return !m.HasAddedFiles() && !m.HasExistingFiles() })
	isSmall := func(m iceberg.ManifestFile) bool { return m.Length() < smallManifest }
	merges := len(slices.DeleteFunc(slices.Clone(manifests), func(m iceberg.ManifestFile) bool { return !isSmall(m) })) >= mergeFrom
	if !merges && !c.Deletes() {
		return manifests, groups, nil
	}
	leaves, err := c.leaving(ctx, store, latest)
	if err != nil {
		return nil, nil, err
	}
	entries, err := latest.entries(ctx, store, manifests)
	for i := len(manifests) - 1; err == nil && i >= 0; i-- {
		if (!merges || !isSmall(manifests[i])) && !slices.ContainsFunc(entries[i], leaves) {
			kept = append(kept, manifests[i])
			continue
		}
		for _, e := range entries[i] {
			if to := group(e.file); leaves(e) {
				to.Removed = append(to.Removed, e.ManifestEntry)
			} else {
				to.Kept = append(to.Kept, e.ManifestEntry)
			}
		}
	}
	slices.Reverse(kept)
	return kept, groups, err
}

// leaving tells the entries of latest that the commit removes: its data files, and the delete files that no other needs.
func (c *Commit) leaving(ctx context.Context, store storage.Store, latest *Snapshot) (func(*entry) bool, error) {
	if c.RemoveAll || !c.Deletes() {
		return func(*entry) bool { return c.RemoveAll }, nil
	}
	listed, err := latest.list(ctx, store)
	if err != nil {
		return nil, err
	}
	removed, needed := c.touched(), map[string]bool{}
	for _, file := range listed.data {
		if _, touched := removed[file.location]; !touched {
			for _, e := range file.deletes {
				needed[e.identity()] = true
			}
		}
	}
	return func(e *entry) bool {
		if e.file.ContentType() == iceberg.EntryContentData {
			return removed[e.location]
		}
		return !needed[e.identity()]
	}, nil
}

// touched holds true for each file that the commit removes, and false for each that it thins.
func (c *Commit) touched() map[storage.Location]bool {
	files := map[storage.Location]bool{}
	for _, file := range c.Remove {
		files[file.Location] = true
	}
	for _, file := range c.Thin {
		files[file.Location] = false
	}
	return files
}
