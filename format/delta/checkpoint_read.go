package delta

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"tarn/internal/errs"
	"tarn/storage"
	"tarn/storage/parquetfile"
)

const checkpointBatchRows, decodedRows = 8192, 1024

// reach says which of a checkpoint's files a reader needs.
type reach int

const (
	noFiles reach = iota
	liveFiles
	// allFiles includes the removed ones.
	allFiles
)

// readCheckpoint visits the actions in a checkpoint's parts and their sidecars.
func (l Log) readCheckpoint(ctx context.Context, parts []storage.Location, files reach, visit func(action)) error {
	var sidecars []string
	for _, part := range parts {
		err := l.readActions(ctx, part, files, func(entry action) {
			if entry.Sidecar != nil && files != noFiles {
				sidecars = append(sidecars, entry.Sidecar.Path)
			} else if entry.Remove == nil || files == allFiles {
				visit(entry)
			}
		})
		if err != nil {
			return err
		}
	}
	for _, path := range sidecars {
		location, inside := resolve(l.folder().Child("_sidecars"), path)
		if !inside {
			return outside("sidecar", path)
		}
		if err := l.readActions(ctx, location, files, visit); err != nil {
			return err
		}
	}
	return nil
}

func (l Log) readActions(ctx context.Context, at storage.Location, files reach, visit func(action)) (err error) {
	if strings.HasSuffix(at.Name(), ".json") {
		var lines []byte
		if lines, err = storage.ReadFile(ctx, l.Store, at); err == nil {
			err = eachAction(lines, visit)
		}
	} else {
		err = parquetfile.Read(ctx, l.Store, at, func(reader *file.Reader) error { return readAlongside(ctx, reader, files, visit) })
	}
	if errs.Is(err, errs.Internal) {
		return corrupt("the checkpoint file %s is missing or corrupt", at.Name()).Because(err)
	}
	return err
}

var otherActions = []string{"protocol", "metaData", "sidecar", "txn", "domainMetadata"}

var neededOfAdd = []string{
	"path", "partitionValues", "size", "modificationTime", "stats", "deletionVector", "tags", "baseRowId", "defaultRowCommitVersion",
	"clusteringProvider",
}

// neededLeaves leaves out each kind of action, and each field of an add, that the footer shows to be NULL throughout.
func neededLeaves(footer *metadata.FileMetaData, files reach) (leaves []int) {
	parts, filled := make([]string, footer.Schema.NumColumns()), map[string]bool{}
	for i := range parts {
		switch path := footer.Schema.Column(i).ColumnPath(); {
		case slices.Contains(otherActions, path[0]), path[0] == "remove" && files == allFiles:
			parts[i] = path[0]
		case path[0] == "add" && files != noFiles && slices.Contains(neededOfAdd, path[1]):
			parts[i] = "add." + path[1]
		default:
			continue
		}
		filled[parts[i]] = filled[parts[i]] || !allNull(footer, i)
	}
	for i, part := range parts {
		if filled[part] {
			leaves = append(leaves, i)
		}
	}
	return leaves
}

func allNull(footer *metadata.FileMetaData, leaf int) bool {
	for group := range footer.NumRowGroups() {
		chunk, err := footer.RowGroup(group).ColumnChunk(leaf)
		if err != nil {
			return false
		}
		if stats, err := chunk.Statistics(); err != nil || stats == nil || !stats.HasNullCount() || stats.NullCount() != chunk.NumValues() {
			return false
		}
	}
	return true
}

// readAlongside decodes the next batch of actions while the last is visited, which takes about as long.
func readAlongside(ctx context.Context, reader *file.Reader, files reach, visit func(action)) (err error) {
	batches := make(chan []action, 1)
	go func() {
		defer close(batches)
		err = errs.Guard(func() error { return readBatches(ctx, reader, files, batches) })
	}()
	defer func() { // after a panic
		for range batches { // only drained
		}
	}()
	for batch := range batches {
		for _, entry := range batch {
			visit(entry)
		}
	}
	return err
}

func readBatches(ctx context.Context, reader *file.Reader, files reach, into chan<- []action) error {
	leaves := neededLeaves(reader.MetaData(), files)
	if leaves == nil { // a sidecar of tombstones alone
		return nil
	}
	columns, err := pqarrow.NewFileReader(reader, pqarrow.ArrowReadProperties{BatchSize: decodedRows}, memory.DefaultAllocator)
	if err != nil {
		return err
	}
	batches, err := columns.GetRecordReader(ctx, leaves, nil)
	if err != nil {
		return err
	}
	defer batches.Release()
	for batches.Next() {
		rows := array.RecordToStructArray(batches.RecordBatch())
		actions := make([]action, rows.Len())
		for row := range actions {
			actions[row] = cell{rows, row}.action()
		}
		rows.Release()
		into <- actions
	}
	if err := batches.Err(); !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

// cell is a value in a checkpoint. One that is NULL or missing reads as zero. One of the wrong type panics,
// which [format.ReadParquet] reports.
type cell struct {
	column arrow.Array
	row    int
}

func (c cell) action() (entry action) {
	if added := c.field("add"); added.present() {
		entry.Add = &add{
			Path: added.field("path").text(), PartitionValues: added.field("partitionValues").pairs(), Size: added.field("size").number(),
			ModificationTime: added.field("modificationTime").number(), Stats: added.field("stats").text(),
			DeletionVector: added.vector(), Tags: added.field("tags").pairs(), Clustering: added.field("clusteringProvider").text(),
			rowIDs: rowIDs{added.field("baseRowId").optional(), added.field("defaultRowCommitVersion").optional()},
		}
	} else if removed := c.field("remove"); removed.present() {
		entry.Remove = &remove{
			Path: removed.field("path").text(), DeletionTimestamp: removed.field("deletionTimestamp").number(), DeletionVector: removed.vector(),
		}
	} else if txn := c.field("txn"); txn.present() {
		entry.Transaction = &transaction{txn.field("appId").text(), txn.field("version").number(), txn.field("lastUpdated").optional()}
	} else if domain := c.field("domainMetadata"); domain.present() {
		removed := domain.field("removed")
		entry.Domain = &domainMetadata{
			domain.field("domain").text(), domain.field("configuration").text(), removed.present() && removed.column.(*array.Boolean).Value(c.row),
		}
	} else if protocol := c.field("protocol"); protocol.present() {
		entry.Protocol = &Protocol{
			MinReaderVersion: int(protocol.field("minReaderVersion").number()), ReaderFeatures: protocol.field("readerFeatures").texts(),
			MinWriterVersion: int(protocol.field("minWriterVersion").number()), WriterFeatures: protocol.field("writerFeatures").texts(),
		}
	} else if metadata := c.field("metaData"); metadata.present() {
		entry.Metadata = &Metadata{
			ID: metadata.field("id").text(), Description: metadata.field("description").text(), CreatedTime: metadata.field("createdTime").number(),
			Format:       fileFormat{Provider: metadata.field("format").field("provider").text()},
			Name:         metadata.field("name").text(),
			SchemaString: metadata.field("schemaString").text(), PartitionColumns: metadata.field("partitionColumns").texts(),
			Configuration: metadata.field("configuration").pairs(),
		}
	} else if path := c.field("sidecar").field("path"); path.present() {
		entry.Sidecar = &sidecar{path.text()}
	}
	return entry
}

func (c cell) vector() *deletionVector {
	vector := c.field("deletionVector")
	if !vector.present() {
		return nil
	}
	return &deletionVector{
		StorageType: vector.field("storageType").text(), PathOrInline: vector.field("pathOrInlineDv").text(),
		Offset: vector.field("offset").number(), Size: vector.field("sizeInBytes").number(), Cardinality: vector.field("cardinality").number(),
	}
}

func (c cell) optional() *int64 {
	if !c.present() {
		return nil
	}
	return new(c.number())
}

func (c cell) present() bool { return c.column != nil && c.column.IsValid(c.row) }

func (c cell) field(name string) cell {
	if c.present() {
		if i, ok := c.column.DataType().(*arrow.StructType).FieldIdx(name); ok {
			return cell{c.column.(*array.Struct).Field(i), c.row}
		}
	}
	return cell{}
}

func (c cell) text() string {
	if !c.present() {
		return ""
	}
	return strings.Clone(c.column.(array.StringLike).Value(c.row))
}

func (c cell) number() int64 {
	if !c.present() {
		return 0
	}
	if narrow, ok := c.column.(*array.Int32); ok {
		return int64(narrow.Value(c.row))
	}
	return c.column.(*array.Int64).Value(c.row)
}

func (c cell) items() (items []cell) {
	if c.present() {
		list := c.column.(array.ListLike)
		for item, end := list.ValueOffsets(c.row); item < end; item++ {
			items = append(items, cell{list.ListValues(), int(item)})
		}
	}
	return items
}

func (c cell) texts() (texts []string) {
	for _, item := range c.items() {
		texts = append(texts, item.text())
	}
	return texts
}

func (c cell) pairs() map[string]string {
	if !c.present() {
		return nil
	}
	pairs := map[string]string{}
	for _, item := range c.items() {
		entry := item.column.(*array.Struct)
		pairs[cell{entry.Field(0), item.row}.text()] = cell{entry.Field(1), item.row}.text()
	}
	return pairs
}
