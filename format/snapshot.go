package format

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"tarn/catalog"
	"tarn/storage"
)

// Forever is longer than any table is old.
const Forever = 100 * 365 * 24 * time.Hour

// Snapshot is a table that keeps versions, Delta or Iceberg, at one of them. It never changes, and outlives the
// store that it was read with.
type Snapshot interface {
	State() State
	// Layout is [Snapshot.Read] without the files.
	Layout() (*Table, error)
	// Read describes the columns and files. Every file lies inside the table's folder.
	Read(context.Context, storage.Store) (*Table, error)
	// Arrange describes the files for upkeep.
	Arrange(context.Context, storage.Store) (Arrangement, error)
	// WholeDigits bounds the digits before the point in some numeric columns of what has been read.
	WholeDigits() map[string]int
	Definition() (Definition, error)
	Detail() Detail
	// CheckWritable refuses a table that a writer must understand more of than Tarn does.
	CheckWritable() error
	// History leads to the versions up to this one.
	History(context.Context, storage.Store) (History, error)
	// Follow leads a stream to this version, through the rows that were added or, with changes, the change feed.
	Follow(store storage.Store, changes bool) (Trail, error)
}

// State says which version a [Snapshot] is, and how its table is kept.
type State struct {
	// ID tells apart the tables that have been in one folder.
	ID string
	// Version counts commits. A statement that pins it keeps the snapshot's files from VACUUM.
	Version int64
	// Snapshot tells apart the states that one version of an Iceberg table leads to. It is zero in Delta.
	Snapshot int64
	// Since is a version that is not later than the one which made the snapshot's rows.
	Since      int64
	Properties map[string]string
	// Retention is how long a version stays whole after it was replaced, and LogRetention how long it stays in the history.
	Retention, LogRetention time.Duration
	// CompactsItself is set if files may be rewritten unasked.
	CompactsItself bool
}

// Detail is what DESCRIBE DETAIL takes from a table's format.
type Detail struct {
	Format, Comment string
	// Created is nil if it is not known, and Modified if only the history tells.
	Created, Modified            *time.Time
	PartitionBy, Features        []string
	ReaderVersion, WriterVersion int
}

// History is the versions that a table still has, up to one [Snapshot].
type History interface {
	// At returns the table as it was.
	At(context.Context, catalog.Moment) (Snapshot, error)
	// Versions describes the newest commits, newest first.
	Versions(ctx context.Context, limit int64) ([]Version, error)
	// Changes describes the change feed between two moments, and FeedBase is the oldest version that it needs.
	Changes(ctx context.Context, from catalog.Moment, to *catalog.Moment) (*Table, error)
	FeedBase(ctx context.Context, from catalog.Moment) (int64, error)
	// Garbage finds what only versions need that were replaced before cutoff. A file that no version names may
	// belong to a write that has yet to commit, so it counts only if it was written before abandoned.
	Garbage(ctx context.Context, cutoff, abandoned time.Time) (Garbage, error)
	// Spare takes out of garbage what the table has come to need by a later snapshot.
	Spare(ctx context.Context, garbage Garbage, newest Snapshot) error
	// Expired lists, oldest first, the records of versions which were replaced before cutoff and precede keep.
	Expired(ctx context.Context, cutoff time.Time, keep int64) ([]storage.Location, error)
}

// Garbage holds the files that no retained version needs. Each has the first version from which on none needs it,
// or zero if no version that can still be read ever did.
type Garbage map[storage.Location]int64

// Files lists the garbage in order.
func (g Garbage) Files() []storage.Location {
	return slices.SortedFunc(maps.Keys(g), func(a, b storage.Location) int { return strings.Compare(a.Path(), b.Path()) })
}

// FirstWhole is the first version from which on all are whole without the garbage.
func (g Garbage) FirstWhole() (version int64) {
	for _, released := range g {
		version = max(version, released)
	}
	return version
}

// Erase deletes files, several at a time.
func Erase(ctx context.Context, store storage.Store, files []storage.Location) error {
	return Each(ctx, files, func(ctx context.Context, _ int, file storage.Location) error { return store.DeleteFile(ctx, file) })
}
