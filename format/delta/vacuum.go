package delta

import (
	"context"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"tarn/catalog"
	"tarn/format"
	"tarn/storage"
)

// Garbage finds what only versions need that were replaced before cutoff. A file that the log does not know may
// belong to a write that has yet to commit, so it counts only if it was written before abandoned.
func (h *History) Garbage(ctx context.Context, cutoff, abandoned time.Time) (format.Garbage, error) {
	if err := h.latest.CheckWritable(); err != nil { // an unknown feature may name files in other ways
		return nil, err
	}
	next, err := h.After(ctx, cutoff)
	if err != nil {
		return nil, err
	}
	first := max(next-1, h.readable)
	released, version := format.Garbage{}, h.Oldest-1
	err = h.log.eachCommit(ctx, h.Oldest, first, func(commit []byte) error {
		version++
		return h.log.eachNamed(commit, func(entry action, file storage.Location) {
			switch {
			case entry.Add != nil:
			case version >= next: // it is recent, and the log is too short to have the version before it
				released[file] = math.MaxInt64
			default:
				released[file] = version
			}
		})
	})
	if err != nil {
		return nil, err
	}
	garbage, listed := format.Garbage{}, map[storage.Location]bool{}
	err = h.log.eachStored(ctx, h.log.Root, func(file storage.Entry) {
		listed[file.Location] = true
		version, known := released[file.Location]
		if known && version <= first || !known && file.Modified.Before(abandoned) && dataFileName.MatchString(file.Location.Name()) {
			garbage[file.Location] = version
		}
	})
	if h.log.addBorrowed(garbage, released, first); err != nil || len(garbage) == 0 {
		return garbage, err
	}
	if err := h.requirePresent(ctx, listed); err != nil {
		return nil, err
	}
	return garbage, h.spareRetained(ctx, garbage, first, cutoff)
}

var dataFileName = regexp.MustCompile(`\.parquet$|deletion_vector_.*\.bin$`)

// requirePresent refuses a table that lacks a file, which may be among the garbage under another spelling, or be
// replaceable only from there.
func (h *History) requirePresent(ctx context.Context, listed map[storage.Location]bool) error {
	table, err := h.latest.Table()
	if err != nil {
		return err
	}
	for _, file := range table.Files {
		if listed[file.Location] {
			continue
		}
		if _, err := h.log.Store.Stat(ctx, file.Location); err != nil {
			return format.Unreadable(file.Location, err, "it is missing, so VACUUM deletes nothing")
		}
	}
	return nil
}

func (h *History) spareRetained(ctx context.Context, garbage format.Garbage, first int64, cutoff time.Time) error {
	spare := func(_ action, file storage.Location) { delete(garbage, file) }
	oldest, err := h.log.read(ctx, h.latest, first, h.latest.managed)
	if err != nil {
		return err
	}
	for _, snapshot := range []*Snapshot{oldest, h.latest} {
		for file := range snapshot.files() {
			h.log.named(action{Add: &file.add}, spare)
		}
	}
	if h.Oldest > 0 { // a checkpoint may be all that remembers a recent removal
		start, err := h.log.newestCheckpoint(ctx, h.readable)
		if err != nil {
			return err
		}
		err = h.log.readCheckpoint(ctx, start.parts, allFiles, func(entry action) {
			if entry.Remove != nil && entry.Remove.DeletionTimestamp > cutoff.UnixMilli() {
				h.log.named(entry, spare)
			}
		})
		if err != nil {
			return err
		}
	}
	return h.log.spare(ctx, garbage, first+1, h.latest.Version)
}

// spare takes out of garbage all that the commits from first to last name.
func (l Log) spare(ctx context.Context, garbage format.Garbage, first, last int64) error {
	return l.eachCommit(ctx, first, last, func(commit []byte) error {
		return l.eachNamed(commit, func(_ action, file storage.Location) { delete(garbage, file) })
	})
}

func (l Log) eachNamed(commit []byte, visit func(action, storage.Location)) error {
	if err := eachAction(commit, func(entry action) { l.named(entry, visit) }); err != nil {
		return corrupt("a commit is not valid JSON").Because(err)
	}
	return nil
}

// named visits the files inside the table's folder that an action names.
func (l Log) named(entry action, visit func(action, storage.Location)) {
	var path string
	var vector *deletionVector
	switch {
	case entry.Add != nil:
		path, vector = entry.Add.Path, entry.Add.DeletionVector
	case entry.Remove != nil:
		path, vector = entry.Remove.Path, entry.Remove.DeletionVector
	case entry.Change != nil:
		path = entry.Change.Path
	default:
		return
	}
	if file, inside := resolve(l.Root, path); inside {
		visit(entry, file)
	}
	if vector != nil {
		if found, err := vector.locate(l.Root); err == nil {
			visit(entry, found.(deletions).file)
		}
	}
}

// eachStored visits the files that Delta writers may have left. Hidden names, links and other tables are not theirs.
func (l Log) eachStored(ctx context.Context, dir storage.Location, visit func(storage.Entry)) error {
	entries, err := l.Store.List(ctx, dir)
	if err != nil || dir != l.Root && slices.ContainsFunc(entries, func(e storage.Entry) bool { return e.Location.Name() == l.folder().Name() }) {
		return err
	}
	for _, entry := range entries {
		name := entry.Location.Name()
		switch hidden := strings.HasPrefix(name, "_") || strings.HasPrefix(name, "."); {
		case entry.IsDir && (!hidden || name == feedFolder || strings.Contains(name, "=")):
			if err := l.eachStored(ctx, entry.Location, visit); err != nil {
				return err
			}
		case !entry.IsDir && !entry.Special && !hidden:
			visit(entry)
		}
	}
	return ctx.Err()
}

var versionedName = regexp.MustCompile(`^(\d{20})\.`)

// Expired lists, oldest first, the log's files that only versions need which were replaced before cutoff and
// precede keep. They end at a checkpoint, which is read first to see that it can stand in for them.
func (h *History) Expired(ctx context.Context, cutoff time.Time, keep int64) (files []storage.Location, _ error) {
	next, err := h.After(ctx, cutoff)
	if err != nil {
		return nil, err
	}
	entries, err := h.log.Store.List(ctx, h.log.folder())
	start, _ := survey(entries, min(next-1, keep))
	if err != nil || start.version <= 0 {
		return nil, err
	}
	staged, err := h.log.Store.List(ctx, h.log.folder().Child("_staged_commits"))
	for _, entry := range slices.Concat(entries, staged) {
		if match := versionedName.FindStringSubmatch(entry.Location.Name()); match != nil && !entry.IsDir {
			if version, err := strconv.ParseInt(match[1], 10, 64); err == nil && version < start.version {
				files = append(files, entry.Location)
			}
		}
	}
	if err != nil || files == nil {
		return nil, err
	}
	slices.SortFunc(files, func(a, b storage.Location) int { return strings.Compare(a.Name(), b.Name()) })
	_, err = h.log.read(ctx, nil, start.version, h.latest.managed)
	return files, err
}

// FeedBase is the oldest version that a change feed from a moment on needs.
func (h *History) FeedBase(ctx context.Context, from catalog.Moment) (int64, error) {
	first, _, err := h.span(ctx, from, nil)
	return max(first-1, 0), err
}
