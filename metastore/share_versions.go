package metastore

import (
	"cmp"
	"context"
	"slices"
	"time"

	"tarn/catalog"
	"tarn/format"
	"tarn/format/delta"
	"tarn/internal/errs"
)

// SharedLog is a shared Delta table's versions, as far as its recipient may have them.
type SharedLog struct {
	// Latest is the table as it is.
	Latest *delta.Snapshot

	table *SharedTable
	rows  Rows
}

func hasDeltaLog(object *catalog.Object) bool {
	return object.Kind == catalog.Table && !object.Foreign && cmp.Or(object.Format, DeltaFormat) == DeltaFormat
}

// Log opens a Delta table. It is nil for all else, whose rows can only be copied.
func (t *SharedTable) Log(ctx context.Context) (*SharedLog, error) {
	c := t.call
	if !hasDeltaLog(t.Object) {
		return nil, nil
	}
	permit, err := c.subject.Read(t.Object)
	if err != nil {
		return nil, err
	}
	c.permits = append(c.permits, permit.Claim)
	rows, err := c.Scan(ctx, permit)
	if err != nil {
		return nil, err
	}
	return &SharedLog{asDelta(rows.snapshot), t, rows}, nil
}

// NoHistory refuses a request for anything but a table as it is.
func NoHistory() error {
	return errs.Invalidf("SHARING_HISTORY_NOT_SHARED", "The table is shared without its history, so only its current rows can be read.")
}

func (l *SharedLog) history(ctx context.Context) (*delta.History, error) {
	if !l.table.Terms.History {
		return nil, NoHistory()
	}
	return delta.Log{Store: l.rows.Store, Root: l.rows.root}.History(ctx, l.Latest)
}

func (l *SharedLog) requireShared(version int64) error {
	if start := l.table.Terms.StartVersion; version < start {
		return errs.Invalidf("SHARING_HISTORY_NOT_SHARED", "The table's history is shared from version %d on.", start)
	}
	return nil
}

// SharedVersion is a shared table at one version.
type SharedVersion struct {
	*delta.Snapshot
	// Table has the files of the shared partitions.
	Table *format.Table
	// Time is zero unless a moment was asked for, and the log still has the commit.
	Time time.Time
}

// At returns the table at a moment or, for nil, as it is or as a resumed answer had it.
func (l *SharedLog) At(ctx context.Context, moment *catalog.Moment) (found SharedVersion, err error) {
	var history *delta.History
	if moment != nil {
		if history, err = l.history(ctx); err != nil {
			return found, err
		}
	}
	if resumed := l.table.resumed; resumed != nil {
		moment = &catalog.Moment{Version: resumed.Version}
	}
	rows := l.rows
	if found.Snapshot = l.Latest; moment != nil && *moment != (catalog.Moment{Version: l.Latest.Version}) {
		if rows, err = l.table.call.Past(ctx, rows, catalog.Past{From: *moment}); err != nil {
			return found, err
		}
		found.Snapshot = asDelta(rows.earlier)
	}
	if history != nil {
		if err = l.requireShared(found.Version); err == nil && found.Version >= history.Oldest {
			found.Time, err = history.Time(ctx, found.Version)
		}
	}
	if found.Table = rows.Table; err != nil || l.table.Terms.Partitions == nil {
		return found, err
	}
	shared, err := l.Shares(rows.Table)
	if err != nil {
		return found, err
	}
	found.Table = new(*rows.Table)
	found.Table.Files = slices.DeleteFunc(slices.Clone(rows.Files), func(file format.File) bool { return !shared(file) })
	return found, nil
}

// Shares tells which files of a version lie in the shared partitions.
func (l *SharedLog) Shares(layout *format.Table) (func(format.File) bool, error) {
	_, partitions := layout.Split()
	shared, err := partitionFilter(l.table.Terms.Partitions, (&format.Table{Columns: partitions}).Fields(), l.table.call.request.visit.property)
	return func(file format.File) bool { return shared(file.Partition) }, cmp.Or(err, requireSameColumns(l.table.Terms.Partitions, layout))
}

// VersionFrom returns the first version that was committed at or after a moment.
func (l *SharedLog) VersionFrom(ctx context.Context, moment time.Time) (int64, error) {
	history, err := l.history(ctx)
	if err != nil {
		return 0, err
	}
	version, err := history.After(ctx, moment.Add(-time.Microsecond))
	if err == nil && version > l.Latest.Version {
		err = errs.Invalidf("DELTA_TIMESTAMP_GREATER_THAN_COMMIT", "The timestamp is after the table's last commit, which is version %d.", l.Latest.Version)
	}
	return max(version, l.table.Terms.StartVersion), err
}

// maxSharedCommits bounds the versions that one request goes through.
const maxSharedCommits = 10_000

// Commits describes the changes to the shared partitions from one moment to another, which may be nil.
func (l *SharedLog) Commits(ctx context.Context, from catalog.Moment, to *catalog.Moment, changeFeed bool) ([]delta.Changed, error) {
	history, err := l.history(ctx)
	if err != nil {
		return nil, err
	}
	if resumed := l.table.resumed; resumed != nil {
		from, to = catalog.Moment{Version: resumed.Version}, &catalog.Moment{Version: resumed.Last}
	}
	first, last, err := history.Span(ctx, from, to)
	if err != nil {
		return nil, err
	}
	if last-first >= maxSharedCommits {
		return nil, errs.Limitf("One request may span at most %d versions. Give an ending version.", maxSharedCommits)
	}
	base := max(first-1, 0) // it has the files that the first commit removes
	if err := cmp.Or(l.requireShared(first), l.rows.permit.RequireUnsealed(base)); err != nil {
		return nil, err
	}
	if err := l.table.call.pin(ctx, l.rows.root, l.Latest, tableUse{Oldest: base}); err != nil {
		return nil, err
	}
	commits, err := history.Commits(ctx, first, last, changeFeed)
	for i := 0; err == nil && l.table.Terms.Partitions != nil && i < len(commits); i++ {
		filters := map[*format.Table]func(format.File) bool{}
		commits[i].Files = slices.DeleteFunc(commits[i].Files, func(file delta.ChangedFile) bool {
			if filters[file.Layout] == nil && err == nil {
				filters[file.Layout], err = l.Shares(file.Layout)
			}
			return err != nil || !filters[file.Layout](file.File)
		})
	}
	return commits, err
}
