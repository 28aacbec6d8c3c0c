package format

import (
	"context"
	"iter"

	"tarn/catalog"
	"tarn/internal/errs"
)

// Trail is a table's commits up to one [Snapshot], as a stream follows them. Commits have the numbers that
// DESCRIBE HISTORY shows, which in Iceberg do not ascend.
type Trail interface {
	// Newest is the number of the snapshot's own commit.
	Newest() int64
	// Empty has the columns of every step: the snapshot's, then any that a change feed adds.
	Empty() (*Table, error)
	// Before is the commit after which a stream starts that is to begin with a moment.
	Before(context.Context, catalog.Moment) (int64, error)
	// Whole gives all the rows that the table had after a commit, as if that had appended them.
	Whole(ctx context.Context, commit int64) (Step, error)
	// After gives the commits that follow one, in order.
	After(ctx context.Context, commit int64) iter.Seq2[Step, error]
}

// FullRefresh is the parameter of a commit that empties a table so that its flows start again. To a stream, that replaces it.
const FullRefresh = "fullRefresh"

// Effect is what a commit has done to the rows that its table had.
type Effect uint8

// Moving rows to other files keeps them. So does any change in a change feed, which tells of it in new rows.
const (
	KeepsRows Effect = iota
	ChangesRows
	ReplacesTable
)

// Step is one commit on a [Trail].
type Step struct {
	Commit int64
	Effect Effect
	// Files hold the new rows of a commit that keeps the others. Their order differs from one reader to the next.
	Files []File
	// Uniform and ForeignVariants are as in [Table].
	Uniform, ForeignVariants bool
	// Needs is the oldest state of the table that must be whole for the files to be.
	Needs State
}

// StreamBroken says why a stream cannot go on from where it is.
func StreamBroken(class, reason string, args ...any) *errs.Error {
	return errs.Invalidf(class, "The stream cannot go on: "+reason+". Refresh its target fully, so that it starts again.", args...)
}

// HistoryGone reports that a table no longer has a commit which a stream needs.
func HistoryGone(commit int64) *errs.Error {
	return StreamBroken("STREAM_HISTORY_GONE", "its source no longer has the history or the files to continue from version %d", commit)
}

// SourceReplaced reports that a table is no longer the one that a stream has read.
func SourceReplaced() *errs.Error {
	return StreamBroken("STREAM_SOURCE_REPLACED", "its source has been replaced, or set back, since it was last read")
}
