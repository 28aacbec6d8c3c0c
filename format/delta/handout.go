package delta

import (
	"cmp"
	"context"
	"slices"
	"time"

	"tarn/catalog"
	"tarn/format"
	"tarn/internal/errs"
	"tarn/storage"
)

// Vector is a deletion vector as the log has it.
type Vector = deletionVector

// StatsOf is what the log says of a file's values, as JSON. It is empty if there is nothing.
func StatsOf(file format.File) string {
	if logged, ok := file.Statistics.(*dataFile); ok {
		return logged.Stats
	}
	return ""
}

// VectorOf returns a file's deletion vector, or nil, and the file that holds it unless it is inline.
func VectorOf(file format.File) (*Vector, storage.Location) {
	found, _ := file.Deleted.(deletions)
	return found.deletionVector, found.file
}

// NotKnownToFit returns the files that may hold a column which a layout lacks. Only their footers can tell, since another
// writer can drop one without a trace in the snapshot. Fits remembers that one does not.
func NotKnownToFit(layout *format.Table, files []format.File) (unknown []format.File, fits func(format.File)) {
	current := fingerprint(layout)
	for _, file := range files {
		if logged, ok := file.Statistics.(*dataFile); !ok || logged.Tags[layoutTag] != current && logged.fits.Load() != current {
			unknown = append(unknown, file)
		}
	}
	return unknown, func(file format.File) {
		if logged, ok := file.Statistics.(*dataFile); ok {
			logged.fits.Store(current)
		}
	}
}

// EachWhole visits the versions from first to last, each with those of some files that it is the first to have with no row
// deleted. With removed, first also has those that were whole just before it. Versions that are gone are left out.
func (h *History) EachWhole(
	ctx context.Context, first, last int64, removed bool, files []format.File, visit func(*Snapshot, []format.File) error,
) error {
	if first = max(first, h.readable, h.Oldest-1); first > last {
		return nil
	}
	pending, whole := map[storage.Location]format.File{}, []format.File(nil)
	for _, file := range files {
		pending[file.Location] = file
	}
	sight := func(at storage.Location, vector *Vector) {
		if file, wanted := pending[at]; wanted && vector == nil {
			whole = append(whole, file)
			delete(pending, at)
		}
	}
	since := first
	if removed {
		since = max(first-1, h.readable, h.Oldest-1)
	}
	state, err := h.Find(ctx, catalog.Moment{Version: since})
	if err != nil {
		return err
	}
	for file := range state.files() {
		sight(file.location, file.DeletionVector)
	}
	report := func() (err error) {
		if state.Version >= first && whole != nil {
			err, whole = visit(state, whole), nil
		}
		return err
	}
	if err := report(); err != nil || len(pending)+len(whole) == 0 {
		return err
	}
	return h.log.eachCommit(ctx, since+1, last, func(commit []byte) error {
		state = state.fork()
		err := cmp.Or(state.applyCommit(commit), eachAction(commit, func(entry action) {
			if entry.Add != nil {
				_, at := state.identify(entry.Add.Path)
				sight(at, entry.Add.DeletionVector)
			}
		}))
		if err != nil {
			return err
		}
		return report()
	})
}

// Changed is what one commit did to a table's rows and definition.
type Changed struct {
	// Snapshot is the table afterwards.
	*Snapshot
	Time  time.Time
	Files []ChangedFile
}

// ChangedFile is a file whose rows a commit added or removed, or one of the change feed's own.
type ChangedFile struct {
	format.File
	// Action is add, remove or cdc.
	Action string
	// Layout is that of the version which had the file.
	Layout *format.Table
}

// Span returns the versions from one moment to another, which may be nil.
func (h *History) Span(ctx context.Context, from catalog.Moment, to *catalog.Moment) (first, last int64, _ error) {
	return h.span(ctx, from, to)
}

// Commits describes the versions from first to last. For a change feed, a commit's change files stand in the place of
// its others, and all must fit the last version's columns.
func (h *History) Commits(ctx context.Context, first, last int64, changeFeed bool) (commits []Changed, err error) {
	state, fits := &Snapshot{Version: -1, root: h.log.Root, managed: h.latest.managed}, &feed{}
	if first > 0 {
		if state, err = h.Find(ctx, catalog.Moment{Version: first - 1}); err != nil {
			return nil, err
		}
	}
	var writers []*Snapshot
	err = h.log.eachCommit(ctx, first, last, func(commit []byte) (err error) {
		before := state
		state = before.fork()
		changed := Changed{Snapshot: state}
		if err := state.applyCommit(commit); err != nil {
			return err
		}
		if changeFeed && !state.enables(changeDataFeed) {
			return errs.Invalidf("DELTA_MISSING_CHANGE_DATA", "Version %d has no change feed.", state.Version)
		}
		if changed.Files, err = changedFiles(commit, before, state, changeFeed); err != nil {
			return err
		}
		if slices.ContainsFunc(changed.Files, func(file ChangedFile) bool { return file.Action == "remove" }) {
			writers = append(writers, before)
		}
		if slices.ContainsFunc(changed.Files, func(file ChangedFile) bool { return file.Action != "remove" }) {
			writers = append(writers, state)
		}
		changed.Time, err = h.Time(ctx, state.Version)
		commits = append(commits, changed)
		return cmp.Or(err, state.checkReadable())
	})
	if err == nil && changeFeed {
		fits.layout, err = state.Layout()
		for i := 0; err == nil && i < len(writers); i++ {
			err = fits.checkFits(writers[i])
		}
	}
	return commits, err
}

func changedFiles(commit []byte, before, after *Snapshot, changeFeed bool) (files []ChangedFile, _ error) {
	sides, err := sidesOf(commit, before, after, changeFeed)
	for i := 0; err == nil && i < len(sides); i++ {
		holder, file := after, ChangedFile{Action: map[string]string{"": "cdc", "insert": "add", "delete": "remove"}[sides[i].kind]}
		if file.Action == "remove" {
			holder = before
		}
		if file.Layout, err = holder.Layout(); err == nil {
			_, partitions := file.Layout.Split()
			file.File, err = sides[i].file.describe(after.root, partitions)
			files = append(files, file)
		}
	}
	return files, err
}
