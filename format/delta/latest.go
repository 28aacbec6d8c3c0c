package delta

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"regexp"
	"strconv"
	"time"

	"tarn/internal/errs"
	"tarn/storage"
)

const (
	// headBytes reaches past a commit's time and the name of its first file.
	headBytes = 4 << 10
	// maxProbes is how many new commits are read one by one, before a listing and a checkpoint are likely faster.
	maxProbes = 64

	checkpointHint = "_last_checkpoint"
	maxHintBytes   = 1 << 20
)

// origin recognizes a snapshot's last commit. It is zero if there was only a checkpoint. Times alone would
// not do, since object stores keep whole seconds.
type origin struct {
	head     [sha256.Size]byte
	size     int64
	modified time.Time
}

func headOf(commit []byte) [sha256.Size]byte {
	return sha256.Sum256(commit[:min(len(commit), headBytes)])
}

// Latest returns the newest version of an external table. It reads only what follows known, which may be
// nil, unless the table was replaced. A folder without a log gives an error that wraps [fs.ErrNotExist].
func (l Log) Latest(ctx context.Context, known *Snapshot) (*Snapshot, error) {
	snapshot, err := l.follow(ctx, known)
	if snapshot == nil && err == nil {
		snapshot, err = l.load(ctx)
	}
	if err != nil || snapshot == known {
		return snapshot, err
	}
	if err := snapshot.checkReadable(); err != nil {
		return nil, err
	}
	if last, err := l.Store.Stat(ctx, l.commitFile(snapshot.Version)); err == nil { // otherwise the next call loads it again
		snapshot.origin.size, snapshot.origin.modified = last.Size, last.Modified
	}
	return snapshot, nil
}

// follow advances known by the commits after it. It returns nil if that cannot or should not be done.
// Clean-up deletes the oldest commits first, so while known's own is there, none after it is gone.
func (l Log) follow(ctx context.Context, known *Snapshot) (*Snapshot, error) {
	if known == nil || known.root != l.Root {
		return nil, nil
	}
	snapshot := known
	for range maxProbes {
		commit, err := storage.ReadFile(ctx, l.Store, l.commitFile(snapshot.Version+1))
		if errors.Is(err, fs.ErrNotExist) {
			if l.stillHolds(ctx, known) {
				return snapshot, nil
			}
			break
		}
		if err != nil {
			return nil, err
		}
		if snapshot == known {
			snapshot = known.fork()
		}
		if err := snapshot.applyCommit(commit); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

func (l Log) stillHolds(ctx context.Context, known *Snapshot) bool {
	last, err := l.Store.Stat(ctx, l.commitFile(known.Version))
	if err != nil || last.Size != known.origin.size || !last.Modified.Equal(known.origin.modified) {
		return false
	}
	content, err := l.Store.Open(ctx, last.Location)
	if err != nil {
		return false
	}
	defer content.Close()
	head, err := io.ReadAll(io.LimitReader(content, headBytes))
	return err == nil && headOf(head) == known.origin.head
}

// load reads the newest whole checkpoint and the commits after it.
func (l Log) load(ctx context.Context) (*Snapshot, error) {
	start, newest, err := l.findNewest(ctx)
	if err != nil {
		return nil, err
	}
	snapshot := &Snapshot{Version: start.version, root: l.Root}
	if err := l.readCheckpoint(ctx, start.parts, liveFiles, snapshot.apply); err != nil {
		return nil, err
	}
	if start.version == newest { // the commit is not needed, except to recognize the table next time
		if commit, err := storage.ReadFile(ctx, l.Store, l.commitFile(newest)); err == nil {
			snapshot.origin.head = headOf(commit)
		}
	}
	return snapshot, l.replay(ctx, snapshot, newest)
}

func (l Log) findNewest(ctx context.Context) (start checkpoint, newest int64, err error) {
	if start, newest, err = l.findStart(ctx, math.MaxInt64); err == nil && newest < 0 {
		err = errs.Invalidf("DELTA_MISSING_DELTA_TABLE", "%s holds no Delta table.", l.Root).Because(fs.ErrNotExist)
	}
	return start, newest, err
}

type checkpoint struct {
	version int64
	parts   []storage.Location
}

// findStart is [survey] for the log. It lists only what follows the checkpoint that _last_checkpoint names, if that
// leads to a whole one. The file may be stale or wrong, and so decides nothing else.
func (l Log) findStart(ctx context.Context, upTo int64) (start checkpoint, newest int64, _ error) {
	var hint struct{ Version int64 }
	if content, err := l.Store.Open(ctx, l.folder().Child(checkpointHint)); err == nil {
		_ = json.NewDecoder(io.LimitReader(content, maxHintBytes)).Decode(&hint)
		content.Close()
	}
	if hint.Version > 0 && hint.Version <= upTo {
		entries, err := l.Store.ListAfter(ctx, l.folder(), fmt.Sprintf("%020d", hint.Version))
		if start, newest = survey(entries, upTo); err != nil || start.version >= 0 {
			return start, newest, err
		}
	}
	entries, err := l.Store.List(ctx, l.folder())
	start, newest = survey(entries, upTo)
	return start, newest, err
}

var logFileName = regexp.MustCompile(`^(\d{20})\.(json|checkpoint\.(?:parquet|\d{10}\.(\d{10})\.parquet|[0-9a-fA-F-]{36}\.(?:json|parquet)))$`)

// survey finds the newest checkpoint that has all its parts, and the newest version. Either is -1 if there
// is none.
func survey(entries []storage.Entry, upTo int64) (start checkpoint, newest int64) {
	start.version, newest = -1, -1
	parts := map[string][]storage.Location{}
	for _, entry := range entries {
		match := logFileName.FindStringSubmatch(entry.Location.Name())
		if match == nil || entry.IsDir {
			continue
		}
		version, err := strconv.ParseInt(match[1], 10, 64)
		if err != nil || version > upTo {
			continue
		}
		if match[2] == "json" {
			newest = max(newest, version)
			continue
		}
		if entry.Size == 0 { // its writer has only begun
			continue
		}
		found, count := []storage.Location{entry.Location}, 1
		if match[3] != "" {
			key := match[1] + match[3]
			parts[key] = append(parts[key], entry.Location)
			found = parts[key]
			count, _ = strconv.Atoi(match[3]) // ten digits fit
		}
		if len(found) == count && version > start.version {
			start = checkpoint{version, found}
		}
	}
	return start, max(newest, start.version)
}
