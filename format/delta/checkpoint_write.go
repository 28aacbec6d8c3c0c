package delta

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"tarn/catalog/datatype"
	"tarn/storage"
)

const checkpointInterval = 100

var checkpointSchema = func() []datatype.Field {
	field := func(name string, t datatype.Type) datatype.Field { return datatype.Field{Name: name, Type: t} }
	text, texts, pairs := datatype.String, datatype.Array(datatype.String), datatype.Map(datatype.String, datatype.String)
	vector := field("deletionVector", datatype.Struct(field("storageType", text), field("pathOrInlineDv", text), field("offset", datatype.Int),
		field("sizeInBytes", datatype.Int), field("cardinality", datatype.Long)))
	return []datatype.Field{
		field("protocol", datatype.Struct(field("minReaderVersion", datatype.Int), field("minWriterVersion", datatype.Int),
			field("readerFeatures", texts), field("writerFeatures", texts))),
		field("metaData", datatype.Struct(field("id", text), field("name", text), field("description", text),
			field("format", datatype.Struct(field("provider", text), field("options", pairs))), field("schemaString", text),
			field("partitionColumns", texts), field("configuration", pairs), field("createdTime", datatype.Long))),
		field("add", datatype.Struct(field("path", text), field("partitionValues", pairs), field("size", datatype.Long),
			field("modificationTime", datatype.Long), field("dataChange", datatype.Boolean), field("stats", text), field("tags", pairs), vector,
			field("baseRowId", datatype.Long), field("defaultRowCommitVersion", datatype.Long), field("clusteringProvider", text))),
		field("remove", datatype.Struct(field("path", text), field("deletionTimestamp", datatype.Long), field("dataChange", datatype.Boolean),
			vector)),
		field("txn", datatype.Struct(field("appId", text), field("version", datatype.Long), field("lastUpdated", datatype.Long))),
		field("domainMetadata", datatype.Struct(field("domain", text), field("configuration", text), field("removed", datatype.Boolean))),
	}
}()

// writeCheckpoint saves a managed table at a published version, so that no reader replays what came before.
// It starts from the log, since snapshots keep only what reading needs.
func (l Log) writeCheckpoint(ctx context.Context, version int64) error {
	start, err := l.newestCheckpoint(ctx, version)
	if err != nil {
		return err
	}
	snapshot, others := &Snapshot{root: l.Root}, map[string]object{}
	apply := func(entry action) {
		switch snapshot.apply(entry); {
		case entry.Add != nil:
			delete(others, "remove "+entry.Add.Path+entry.Add.DeletionVector.id())
		case entry.Remove != nil:
			others["remove "+entry.Remove.Path+entry.Remove.DeletionVector.id()] = object{"remove": remove{
				Path: entry.Remove.Path, DeletionTimestamp: entry.Remove.DeletionTimestamp, DeletionVector: entry.Remove.DeletionVector,
			}}
		case entry.Transaction != nil:
			others["txn "+entry.Transaction.AppID] = object{"txn": entry.Transaction}
		case entry.Domain != nil && entry.Domain.Removed:
			delete(others, "domain "+entry.Domain.Domain)
		case entry.Domain != nil:
			others["domain "+entry.Domain.Domain] = object{"domainMetadata": entry.Domain}
		}
	}
	if err := l.readCheckpoint(ctx, start.parts, allFiles, apply); err != nil {
		return err
	}
	if err := l.eachCommit(ctx, start.version+1, version, func(commit []byte) error { return eachAction(commit, apply) }); err != nil {
		return err
	}
	metadata := snapshot.Metadata
	if understood := snapshot.CheckWritable() == nil; !understood {
		return nil // left to the writers that know what the table asks of its checkpoints
	}
	rows := []object{{"protocol": snapshot.Protocol}, {"metaData": object{
		"id": metadata.ID, "name": datatype.NullIfEmpty(metadata.Name), "description": datatype.NullIfEmpty(metadata.Description),
		"format": object{"provider": metadata.Format.Provider, "options": entriesOf(nil, false)}, "schemaString": metadata.SchemaString,
		"partitionColumns": append([]string{}, metadata.PartitionColumns...), "configuration": entriesOf(metadata.Configuration, false),
		"createdTime": metadata.CreatedTime,
	}}}
	for file := range snapshot.files() {
		rows = append(rows, object{"add": object{
			"path": file.Path, "partitionValues": entriesOf(file.PartitionValues, true), "size": file.Size,
			"modificationTime": file.ModificationTime, "dataChange": false, "stats": datatype.NullIfEmpty(file.Stats),
			"tags": entriesOf(file.Tags, false), "deletionVector": file.DeletionVector, "baseRowId": file.BaseRowID,
			"defaultRowCommitVersion": file.CommitVersion, "clusteringProvider": datatype.NullIfEmpty(file.Clustering),
		}})
	}
	for _, key := range slices.Sorted(maps.Keys(others)) {
		if removal, ok := others[key]["remove"].(remove); !ok || time.Since(time.UnixMilli(removal.DeletionTimestamp)) < metadata.Retention() {
			rows = append(rows, others[key])
		}
	}
	content, err := encodeCheckpoint(rows)
	if err != nil {
		return err
	}
	if err := l.Store.Put(ctx, l.folder().Child(fmt.Sprintf("%020d.checkpoint.parquet", version)), content, storage.IfAbsent); err != nil {
		return err
	}
	hint := fmt.Appendf(nil, `{"version":%d,"size":%d}`, version, len(rows))
	return l.Store.Put(ctx, l.folder().Child(checkpointHint), bytes.NewReader(hint), storage.Overwrite)
}

// object is a row or a struct, as Arrow's JSON has it.
type object map[string]any

func entriesOf(pairs map[string]string, emptyIsNull bool) []object {
	entries := []object{}
	for _, key := range slices.Sorted(maps.Keys(pairs)) {
		entry := object{"key": key, "value": pairs[key]}
		if entries = append(entries, entry); emptyIsNull {
			entry["value"] = datatype.NullIfEmpty(pairs[key])
		}
	}
	return entries
}

func encodeCheckpoint(rows []object) (*bytes.Buffer, error) {
	var content bytes.Buffer
	schema := datatype.ArrowSchema(checkpointSchema)
	properties := parquet.NewWriterProperties(parquet.WithCompression(compress.Codecs.Snappy))
	writer, err := pqarrow.NewFileWriter(schema, &content, properties, pqarrow.DefaultWriterProps())
	if err != nil {
		return nil, err
	}
	for chunk := range slices.Chunk(rows, checkpointBatchRows) {
		text, err := json.Marshal(chunk)
		if err != nil {
			return nil, err
		}
		batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, bytes.NewReader(text))
		if err != nil {
			return nil, err
		}
		err = writer.WriteBuffered(batch)
		if batch.Release(); err != nil {
			return nil, errors.Join(err, writer.Close())
		}
	}
	return &content, writer.Close()
}
