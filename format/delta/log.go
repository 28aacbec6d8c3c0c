package delta

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"

	"tarn/format"
	"tarn/internal/errs"
	"tarn/storage"
)

// readAhead is how many commits are fetched before any of them is applied.
const readAhead = 32

// Log is the _delta_log folder of the table at Root.
type Log struct {
	Store storage.Store
	Root  storage.Location
}

func (l Log) folder() storage.Location { return l.Root.Child("_delta_log") }

func (l Log) commitFile(version int64) storage.Location {
	return l.folder().Child(fmt.Sprintf("%020d.json", version))
}

// Read returns a managed table at version. It replays only what follows known, which may be nil or too new.
// A commit that is not in the log gives an error that wraps [fs.ErrNotExist].
func (l Log) Read(ctx context.Context, known *Snapshot, version int64) (*Snapshot, error) {
	return l.read(ctx, known, version, true)
}

func (l Log) read(ctx context.Context, known *Snapshot, version int64, managed bool) (*Snapshot, error) {
	snapshot := &Snapshot{Version: -1, root: l.Root, managed: managed}
	switch {
	case known != nil && known.Version == version:
		return known, nil
	case known != nil && known.Version < version:
		snapshot = known.fork()
	case version > 0:
		start, err := l.newestCheckpoint(ctx, version)
		if err == nil {
			snapshot.Version, err = start.version, l.readCheckpoint(ctx, start.parts, liveFiles, snapshot.apply)
		}
		if err != nil {
			return nil, err
		}
	}
	if err := l.replay(ctx, snapshot, version); err != nil {
		return nil, err
	}
	return snapshot, snapshot.checkReadable()
}

func (l Log) newestCheckpoint(ctx context.Context, upTo int64) (checkpoint, error) {
	start, _, err := l.findStart(ctx, upTo)
	return start, err
}

// replay advances a snapshot that nobody else has seen yet to version.
func (l Log) replay(ctx context.Context, snapshot *Snapshot, version int64) error {
	return l.eachCommit(ctx, snapshot.Version+1, version, snapshot.applyCommit)
}

// eachCommit visits the commits from first to last in order, and reads ahead.
func (l Log) eachCommit(ctx context.Context, first, last int64, visit func(commit []byte) error) error {
	for ; first <= last; first += readAhead {
		commits := make([][]byte, min(readAhead, last-first+1))
		err := format.Each(ctx, commits, func(ctx context.Context, i int, _ []byte) (err error) {
			if commits[i], err = storage.ReadFile(ctx, l.Store, l.commitFile(first+int64(i))); errors.Is(err, fs.ErrNotExist) {
				return corrupt("commit %d is missing", first+int64(i)).Because(err)
			}
			return err
		})
		for i := 0; err == nil && i < len(commits); i++ {
			err = visit(commits[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Has reports whether the log holds a version.
func (l Log) Has(ctx context.Context, version int64) (bool, error) {
	file, err := l.Store.Open(ctx, l.commitFile(version))
	if err == nil {
		return true, file.Close()
	}
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return false, err
}

// Publish writes a decided commit to the log, and now and then a checkpoint. Publishing it again, from anywhere, is harmless.
func (l Log) Publish(ctx context.Context, version int64, commit []byte) error {
	err := l.Store.Put(ctx, l.commitFile(version), bytes.NewReader(commit), storage.IfAbsent)
	if err == nil && version > 0 && version%checkpointInterval == 0 {
		if err := l.writeCheckpoint(ctx, version); err != nil { // the table is whole without it
			slog.Warn("A checkpoint could not be written", "table", l.Root, "version", version, "error", err)
		}
	}
	if !errors.Is(err, fs.ErrExist) {
		return err
	}
	found, err := storage.ReadFile(ctx, l.Store, l.commitFile(version))
	if err == nil && !bytes.Equal(found, commit) {
		return Diverged(version)
	}
	return err
}

// Claim makes a commit the given version of an external table, unless another writer was first. After an
// error, it may or may not be in the log.
func (l Log) Claim(ctx context.Context, version int64, commit []byte) (won bool, _ error) {
	if store, inDoubt := l.Store.(interface {
		RequireExclusive(context.Context, storage.Location) error
	}); inDoubt {
		if err := store.RequireExclusive(ctx, l.Root); err != nil {
			return false, err
		}
	}
	err := l.Store.Put(ctx, l.commitFile(version), bytes.NewReader(commit), storage.IfAbsent)
	if err == nil || errs.Is(err, errs.Denied) {
		return err == nil, err
	}
	// A request that was repeated, or whose reply was lost, may have been the first itself.
	found, readErr := storage.ReadFile(ctx, l.Store, l.commitFile(version))
	if readErr != nil {
		return false, errs.New(errs.OutcomeUnknown, "COMMIT_OUTCOME_UNKNOWN",
			"The storage failed during the commit, which may yet have happened. See DESCRIBE HISTORY before you repeat it.").
			Because(errors.Join(err, readErr))
	}
	return bytes.Equal(found, commit), nil
}

// Diverged reports a version in the log that the catalog did not decide.
func Diverged(version int64) error {
	return corrupt("it holds a version %d that the catalog did not commit. Either another program wrote to it, "+
		"or the database was restored without the storage", version)
}
