package iceberg

import (
	"context"
	"iter"
	"slices"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"tarn/catalog"
	"tarn/format"
	"tarn/internal/errs"
	"tarn/storage"
)

// beforeAll stands for the state of a table that has had no snapshot.
const beforeAll = -1

// trail implements [format.Trail] over the ancestors of the main branch.
type trail struct {
	*Snapshot
	store storage.Store
}

// Follow implements [format.Snapshot].
func (s *Snapshot) Follow(store storage.Store, changes bool) (format.Trail, error) {
	if changes {
		return nil, errs.Unsupportedf("The change feed of an Iceberg table")
	}
	return trail{s, store}, nil
}

func (t trail) Newest() int64 {
	if t.head == nil {
		return beforeAll
	}
	return t.head.SnapshotID
}

func (t trail) Empty() (*format.Table, error) { return t.Layout() }

func parentOf(snapshot *table.Snapshot) int64 { return valueOr(snapshot.ParentSnapshotID, beforeAll) }

// since lists, oldest first, the ancestors that follow a snapshot, or else all that the table still has.
func (t trail) since(commit int64) (line []*table.Snapshot, found bool) {
	all, byID := t.Metadata.Snapshots(), map[int64]*table.Snapshot{}
	for i := range all {
		byID[all[i].SnapshotID] = &all[i]
	}
	id := t.Newest()
	for ; id != commit && byID[id] != nil; id = parentOf(line[len(line)-1]) {
		line = append(line, byID[id])
		delete(byID, id) // so that a circle ends
	}
	slices.Reverse(line)
	return line, id == commit
}

func (t trail) Before(_ context.Context, moment catalog.Moment) (int64, error) {
	line, whole := t.since(beforeAll)
	if moment.Time != nil && !whole && len(line) > 0 && moment.Time.UnixMilli() < line[0].TimestampMs {
		return 0, errs.Invalidf("ICEBERG_SNAPSHOT_NOT_FOUND", "The timestamp is before the table's oldest snapshot.")
	}
	for _, snapshot := range line {
		if moment.Time == nil && snapshot.SnapshotID == moment.Version || moment.Time != nil && snapshot.TimestampMs >= moment.Time.UnixMilli() {
			return parentOf(snapshot), nil
		}
	}
	if moment.Time == nil {
		return 0, errs.Invalidf("ICEBERG_SNAPSHOT_NOT_FOUND", "The table's main branch has no snapshot %d.", moment.Version)
	}
	return t.Newest(), nil
}

// at is a snapshot's rows with the table's newest columns.
func (t trail) at(head *table.Snapshot) *Snapshot {
	if head != nil && head.SnapshotID == t.Newest() {
		return t.Snapshot
	}
	past := newSnapshot(t.Origin, head, t.schema)
	past.past = true
	return past
}

func (t trail) Whole(ctx context.Context, commit int64) (format.Step, error) {
	head := t.Metadata.SnapshotByID(commit)
	if head == nil && commit != beforeAll {
		return format.Step{}, format.HistoryGone(commit)
	}
	then := t.at(head)
	listed, err := then.list(ctx, t.store)
	return then.stepOf(commit, listed, err)
}

func (s *Snapshot) stepOf(commit int64, l *listing, err error) (format.Step, error) {
	if err != nil {
		return format.Step{}, err
	}
	return format.Step{Commit: commit, Files: l.table.Files, Uniform: l.table.Uniform, ForeignVariants: l.table.ForeignVariants, Needs: s.State()}, nil
}

func (t trail) After(ctx context.Context, commit int64) iter.Seq2[format.Step, error] {
	return func(yield func(format.Step, error) bool) {
		line, found := t.since(commit)
		switch {
		case found:
		case len(line) == 0 || parentOf(line[0]) == beforeAll || t.Metadata.SnapshotByID(commit) != nil:
			yield(format.Step{}, format.SourceReplaced())
			return
		default:
			yield(format.Step{}, format.HistoryGone(commit))
			return
		}
		for _, snapshot := range line {
			if step, err := t.step(ctx, snapshot); !yield(step, err) || err != nil {
				return
			}
		}
	}
}

func (t trail) step(ctx context.Context, head *table.Snapshot) (format.Step, error) {
	summary, then := valueOr(head.Summary, table.Summary{}), t.at(head)
	if summary.Operation == table.OpReplace {
		return format.Step{Commit: head.SnapshotID}, nil
	}
	if summary.Operation != table.OpAppend {
		if kept, err := t.keepsRows(ctx, then); err != nil || !kept {
			step := format.Step{Commit: head.SnapshotID, Effect: format.ChangesRows}
			if summary.Properties[operationKey] == "CREATE OR REPLACE TABLE" || summary.Properties[parameterPrefix+format.FullRefresh] != "" {
				step.Effect = format.ReplacesTable
			}
			return step, err
		}
	}
	manifests, err := t.manifests(ctx, t.store, head)
	if err != nil {
		return format.Step{}, err
	}
	entries, err := t.entries(ctx, t.store, slices.DeleteFunc(slices.Clone(manifests), func(m iceberg.ManifestFile) bool { return m.SnapshotID() != head.SnapshotID }))
	if err != nil {
		return format.Step{}, err
	}
	added := slices.DeleteFunc(slices.Concat(entries...), func(e *entry) bool {
		return e.Status() != iceberg.EntryStatusADDED || e.SnapshotID() != head.SnapshotID
	})
	listed, err := then.listEntries(ctx, t.store, [][]*entry{added})
	return then.stepOf(head.SnapshotID, listed, err)
}

// keepsRows reports whether a snapshot has all the rows of its parent. If that has expired, nobody can tell.
func (t trail) keepsRows(ctx context.Context, then *Snapshot) (bool, error) {
	parent := t.Metadata.SnapshotByID(parentOf(then.head))
	if parent == nil {
		return parentOf(then.head) == beforeAll, nil
	}
	before, err := t.at(parent).list(ctx, t.store)
	if err != nil {
		return false, err
	}
	after, err := then.list(ctx, t.store)
	if err != nil {
		return false, err
	}
	stays := map[storage.Location]*dataFile{}
	for _, file := range after.data {
		stays[file.location] = file
	}
	return !slices.ContainsFunc(before.data, func(file *dataFile) bool {
		return stays[file.location] == nil || stays[file.location].deletesKey() != file.deletesKey()
	}), nil
}
