package delta

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/url"
	"path/filepath"
	"reflect"
	"strconv"
	"time"

	"github.com/google/uuid"

	"tarn/catalog/datatype"
	"tarn/dialect/scalar"
	"tarn/format"
	"tarn/storage"
)

const (
	feedFolder        = "_change_data"
	rowTrackingDomain = "delta.rowTracking"
)

type highWaterMark struct {
	RowID int64 `json:"rowIdHighWaterMark"`
}

// Commit describes a table's next version. Stage it once, and then encode it for each attempt.
type Commit struct {
	format.Change
	Operation, User string
	// Base is the version that the statement saw.
	Base *Snapshot
	// Defined, if set, is Base with a new definition.
	Defined *Snapshot
	// Restored, if set, is an earlier version whose files replace those of Base.
	Restored *Snapshot

	// Staged lists what [Log.Stage] has put in the table's folder, or begun to.
	Staged  []storage.Location
	actions []action
}

// Blind reports whether the commit holds whatever versions come between Base and it, as long as the definition stays.
func (c *Commit) Blind() bool { return c.Appends() && c.Defined == nil }

// Stage moves a commit's files into the table's folder, where they count for nothing yet.
func (l Log) Stage(ctx context.Context, c *Commit) error {
	if c.Deletes() && !c.Rearranges || c.Restored != nil {
		if err := c.Base.CheckDeletable(); err != nil {
			return err
		}
	}
	now := time.Now().UnixMilli()
	if err := c.removeFiles(now); err != nil {
		return err
	}
	if err := l.stageVectors(ctx, c, now); err != nil {
		return err
	}
	layout, err := cmp.Or(c.Defined, c.Base).Layout()
	if err != nil {
		return err
	}
	_, partitions := layout.Split()
	stored, tags := storedFields(layout), map[string]string{layoutTag: fingerprint(layout)}
	var paths []string
	var targets []storage.Location
	for _, file := range c.Add {
		name := filepath.Base(file.Path)
		paths, targets = append(paths, file.Path), append(targets, l.Root.Child(name))
		stats, err := json.Marshal(newStats(file.Rows, stored, file.Observed))
		if err != nil {
			return err
		}
		c.actions = append(c.actions, action{Add: &add{
			Path: url.PathEscape(name), PartitionValues: spellPartition(partitions, file.Partition), Size: file.Size, ModificationTime: now,
			DataChange: !c.Rearranges, Stats: string(stats), Tags: withCube(tags, file.Cube), Clustering: c.provider(file.Cube),
		}})
	}
	for _, file := range c.Feed {
		name := filepath.Base(file.Path)
		paths, targets = append(paths, file.Path), append(targets, l.Root.Child(feedFolder, name))
		c.actions = append(c.actions, action{Change: &changeFile{
			Path: feedFolder + "/" + url.PathEscape(name), PartitionValues: spellPartition(partitions, file.Partition), Size: file.Size,
		}})
	}
	c.Staged = append(c.Staged, targets...)
	return format.Each(ctx, paths, func(ctx context.Context, i int, path string) error { return l.Store.Adopt(ctx, path, targets[i]) })
}

func spellPartition(columns []format.Column, values []any) partitionValues {
	spelled := partitionValues{}
	for i, column := range columns {
		switch name := column.Stored.Name; {
		case values[i] == nil:
			spelled[name] = ""
		case column.Type.Kind == datatype.KindTimestamp: // without a zone, Spark would take its own
			spelled[name] = scalar.FormatTime(time.UnixMicro(values[i].(int64)), "2006-01-02T15:04:05.000000Z")
		case column.Type.Kind == datatype.KindTimestampNTZ:
			spelled[name] = scalar.FormatTime(time.UnixMicro(values[i].(int64)), "2006-01-02 15:04:05.000000")
		default:
			spelled[name] = scalar.Format(values[i], column.Type)
		}
	}
	return spelled
}

var errUnknownFile = errors.New("a change names a file that its table does not have")

func (c *Commit) removeFiles(now int64) error {
	for _, file := range c.Remove {
		known, ok := c.Base.byPath.Get(file.Location.Path())
		if !ok {
			return errUnknownFile
		}
		c.remove(known, now)
	}
	if !c.RemoveAll && c.Restored == nil {
		return nil
	}
	for file := range c.Base.files() {
		if c.Restored == nil || c.Restored.counterpart(file) == nil {
			c.remove(file, now)
		}
	}
	if c.Restored != nil {
		for file := range c.Restored.files() {
			if again := file.add; c.Base.counterpart(file) == nil {
				again.DataChange = true
				c.actions = append(c.actions, action{Add: &again})
			}
		}
	}
	return nil
}

func (c *Commit) remove(file *dataFile, now int64) {
	removal := &remove{
		Path: file.Path, DeletionTimestamp: now, DataChange: !c.Rearranges, DeletionVector: file.DeletionVector,
		Extended: true, PartitionValues: file.PartitionValues, Size: file.Size, rowIDs: file.rowIDs,
	}
	if removal.PartitionValues == nil {
		removal.PartitionValues = partitionValues{}
	}
	c.actions = append(c.actions, action{Remove: removal})
}

func (l Log) stageVectors(ctx context.Context, c *Commit, now int64) error {
	if len(c.Thin) == 0 {
		return nil
	}
	name, content, vectors, err := encodeVectors(c.Thin)
	if err != nil {
		return err
	}
	for i, thinned := range c.Thin {
		file, ok := c.Base.byPath.Get(thinned.Location.Path())
		if !ok {
			return errUnknownFile
		}
		c.remove(file, now)
		again, stats := file.add, parseStats(file.Stats)
		stats.NumRecords, stats.TightBounds = file.rows, new(false)
		text, err := json.Marshal(stats)
		if err != nil {
			return err
		}
		again.DataChange, again.DeletionVector, again.Stats = true, vectors[i], string(text)
		c.actions = append(c.actions, action{Add: &again})
	}
	c.Staged = append(c.Staged, l.Root.Child(name))
	return l.Store.Put(ctx, l.Root.Child(name), bytes.NewReader(content), storage.IfAbsent)
}

// Encode returns a staged commit as the log file of the version after previous holds it. For a blind commit on a
// table that is not [Snapshot.Sequenced], that of any later version is the same.
func (l Log) Encode(ctx context.Context, c *Commit, previous *Snapshot) ([]byte, error) {
	info, table := c.describe(), cmp.Or(c.Defined, c.Base)
	if table.enables(inCommitTimestamp) {
		last := previous.Timestamp
		if last == 0 && previous.Version >= 0 { // it was read from a checkpoint
			earlier, err := l.provenance(ctx, previous.Version)
			if err != nil {
				return nil, err
			}
			last = earlier.number("inCommitTimestamp")
		}
		var err error
		if info.InCommitTimestamp, err = l.startTimestamps(ctx, table, previous, max(info.Timestamp, last+1)); err != nil {
			return nil, err
		}
	}
	actions := []action{{CommitInfo: info}}
	if c.Defined != nil {
		if c.Base.Version < 0 || !reflect.DeepEqual(c.Defined.Protocol, c.Base.Protocol) {
			actions = append(actions, action{Protocol: &c.Defined.Protocol})
		}
		actions = append(append(actions, action{Metadata: &c.Defined.Metadata}), c.clusteringActions()...)
	}
	if table.Protocol.has(rowTracking) && table.Metadata.Configuration["delta.rowTrackingSuspended"] != "true" {
		actions = append(actions, numberRows(c.actions, previous)...)
	} else {
		actions = append(actions, c.actions...)
	}
	var content bytes.Buffer
	encoder := json.NewEncoder(&content)
	for _, action := range actions {
		if err := encoder.Encode(action); err != nil {
			return nil, err
		}
	}
	return content.Bytes(), nil
}

func (c *Commit) describe() *commitInfo {
	info := &commitInfo{
		Timestamp: time.Now().UnixMilli(), UserName: c.User, Operation: c.Operation, Parameters: c.Parameters, Metrics: map[string]string{},
		IsBlindAppend: c.Blind(), EngineInfo: "Tarn", TxnID: uuid.NewString(),
	}
	if info.Parameters == nil {
		info.Parameters = map[string]string{}
	}
	if c.Base.Version >= 0 {
		info.ReadVersion = &c.Base.Version
	}
	for name, count := range c.Metrics {
		info.Metrics[name] = strconv.FormatInt(count, 10)
	}
	return info
}

// numberRows gives fresh row ids to new files. Rewritten rows get new ones too, which a commit admits by not
// claiming to have preserved them.
func numberRows(actions []action, previous *Snapshot) (numbered []action) {
	next := previous.nextRowID
	for _, entry := range actions {
		if entry.Add != nil && entry.Add.BaseRowID == nil {
			entry.Add = new(*entry.Add)
			entry.Add.rowIDs = rowIDs{new(next), new(previous.Version + 1)}
			next += countRecords(entry.Add.Stats)
		}
		numbered = append(numbered, entry)
	}
	if next == previous.nextRowID {
		return numbered
	}
	return append(numbered, action{Domain: &domainMetadata{Domain: rowTrackingDomain, Configuration: encode(highWaterMark{next - 1})}})
}
