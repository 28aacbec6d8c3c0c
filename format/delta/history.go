package delta

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"sort"
	"strconv"
	"time"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/format"
	"tarn/internal/errs"
	"tarn/storage"
)

// History is the versions whose commits a table's log still has, up to one snapshot.
type History struct {
	log    Log
	latest *Snapshot
	// Oldest is the first version in modified, which holds the times of the commits' files, made to ascend.
	Oldest   int64
	modified []time.Time
	// readable is the oldest version that can be put together.
	readable int64
}

// History lists the log up to latest.
func (l Log) History(ctx context.Context, latest *Snapshot) (*History, error) {
	entries, err := l.Store.List(ctx, l.folder())
	if err != nil {
		return nil, err
	}
	h, times := &History{log: l, latest: latest, Oldest: latest.Version + 1}, map[string]time.Time{}
	for _, entry := range entries {
		times[entry.Location.Name()] = entry.Modified
	}
	for ; h.Oldest > 0; h.Oldest-- {
		modified, listed := times[l.commitFile(h.Oldest-1).Name()]
		if !listed {
			break
		}
		h.modified = append(h.modified, modified.Truncate(time.Millisecond))
	}
	slices.Reverse(h.modified)
	for i := 1; i < len(h.modified); i++ {
		if !h.modified[i].After(h.modified[i-1]) {
			h.modified[i] = h.modified[i-1].Add(time.Millisecond)
		}
	}
	if h.Oldest > 0 {
		h.readable = int64(sort.Search(int(latest.Version), func(version int) bool {
			start, _ := survey(entries, int64(version))
			return start.version >= h.Oldest-1
		}))
	}
	return h, nil
}

func (l Log) provenance(ctx context.Context, version int64) (info provenance, err error) {
	commit, err := storage.ReadFile(ctx, l.Store, l.commitFile(version))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, corrupt("commit %d is missing", version).Because(err)
	} else if err != nil {
		return nil, err
	}
	err = eachAction(commit, func(entry action) {
		if entry.CommitInfo != nil {
			info, _ = entry.CommitInfo.(map[string]any)
		}
	})
	if err != nil {
		return nil, corrupt("commit %d is not valid JSON", version).Because(err)
	}
	return info, nil
}

// Time is when a version that the history has was committed.
func (h *History) Time(ctx context.Context, version int64) (time.Time, error) {
	since, _ := strconv.ParseInt(h.latest.Metadata.Configuration["delta.inCommitTimestampEnablementVersion"], 10, 64) // absent from the start
	if !h.latest.enables(inCommitTimestamp) || version < since {
		return h.modified[version-h.Oldest], nil
	}
	info, err := h.log.provenance(ctx, version)
	return time.UnixMilli(info.number("inCommitTimestamp")), err
}

// After returns the first version that was committed after a moment, or the one that will follow the latest.
func (h *History) After(ctx context.Context, moment time.Time) (_ int64, failure error) {
	return h.Oldest + int64(sort.Search(len(h.modified), func(i int) bool {
		committed, err := h.Time(ctx, h.Oldest+int64(i))
		failure = errors.Join(failure, err)
		return committed.After(moment)
	})), failure
}

// Find returns the table as it was.
func (h *History) Find(ctx context.Context, moment catalog.Moment) (*Snapshot, error) {
	if moment.Name != "" {
		return nil, errs.Invalidf("INVALID_TIME_TRAVEL_SPEC", "A Delta table's version is a whole number, not %.100q.", moment.Name)
	}
	version := moment.Version
	if moment.Time != nil {
		next, err := h.After(ctx, moment.Time.Add(-time.Microsecond))
		if err == nil && next > h.latest.Version {
			err = errs.Invalidf("DELTA_TIMESTAMP_GREATER_THAN_COMMIT", "The timestamp is after the table's last commit. Ask for version %d instead.",
				h.latest.Version)
		}
		if err == nil {
			next, err = h.After(ctx, *moment.Time)
		}
		if err != nil {
			return nil, err
		}
		if version = next - 1; version < max(h.Oldest, h.readable) {
			return nil, errs.Invalidf("DELTA_TIMESTAMP_EARLIER_THAN_COMMIT_RETENTION", "The timestamp is before the table's oldest version.")
		}
	}
	if version < h.readable || version > h.latest.Version {
		return nil, h.notFound(version)
	}
	return h.log.read(ctx, h.latest, version, h.latest.managed)
}

func (h *History) notFound(version int64) error {
	return errs.Invalidf("DELTA_VERSION_NOT_FOUND", "The table has no version %d. It has those from %d to %d.", version, h.readable, h.latest.Version)
}

// Versions describes the newest commits, newest first.
func (h *History) Versions(ctx context.Context, limit int64) ([]format.Version, error) {
	versions := make([]format.Version, min(limit, int64(len(h.modified))))
	return versions, format.Each(ctx, versions, func(ctx context.Context, i int, _ format.Version) error {
		number := h.latest.Version - int64(i)
		info, err := h.log.provenance(ctx, number)
		if err != nil {
			return err
		}
		text := func(key string) string { text, _ := info[key].(string); return text }
		versions[i] = format.Version{
			Number: number, User: text("userName"), Operation: text("operation"), Engine: text("engineInfo"),
			Parameters: info.texts("operationParameters"), Metrics: info.texts("operationMetrics"),
		}
		if _, ok := info["readVersion"].(float64); ok {
			versions[i].Read = new(info.number("readVersion"))
		}
		if blind, ok := info["isBlindAppend"].(bool); ok {
			versions[i].BlindAppend = &blind
		}
		versions[i].Time, err = h.Time(ctx, number)
		return err
	})
}

func (p provenance) texts(key string) map[string]string {
	values, _ := p[key].(map[string]any)
	texts := map[string]string{}
	for name, value := range values {
		if text, ok := value.(string); ok {
			texts[name] = text
		} else {
			texts[name] = encode(value)
		}
	}
	return texts
}

// Restore returns s with the definition of an earlier version, for [Commit.Defined]. The protocol never goes down.
func (s *Snapshot) Restore(earlier *Snapshot) (*Snapshot, error) {
	now, err := s.Layout()
	if err != nil {
		return nil, err
	}
	for name, rule := range now.Rules.Columns {
		if rule.Identity != nil && earlier.Metadata.SchemaString != s.Metadata.SchemaString { // its numbers would be given out again
			return nil, errs.Unsupportedf("Restoring a table with the identity column %s", datatype.QuoteName(name))
		}
	}
	draft := s.fork()
	draft.Metadata, draft.clustering = earlier.Metadata, earlier.clustering
	draft.Metadata.Configuration = withLasting(earlier.Metadata.Configuration, s.Metadata.Configuration)
	draft.Metadata.Format.Options, draft.Metadata.PartitionColumns = map[string]string{}, append([]string{}, draft.Metadata.PartitionColumns...)
	return draft, draft.CheckWritable()
}
