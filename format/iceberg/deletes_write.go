package iceberg

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"
	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/puffin"
	"github.com/apache/iceberg-go/table/dv"

	"tarn/storage"
)

// Thinning is all the rows that no longer count in a data file of a spec.
type Thinning struct {
	Spec      iceberg.PartitionSpec
	Data      iceberg.DataFile
	Positions *roaring64.Bitmap
}

func (t Thinning) describe(at storage.Location, encoding iceberg.FileFormat, size int) (*iceberg.DataFileBuilder, error) {
	builder, err := iceberg.NewDataFileBuilder(t.Spec, iceberg.EntryContentPosDeletes, Path(at), encoding, t.Data.Partition(), nil, nil,
		int64(t.Positions.GetCardinality()), int64(size))
	if err != nil {
		return nil, err
	}
	return builder.ReferencedDataFile(t.Data.FilePath()), nil
}

// Deletes makes a position delete file for each thinning or, from format version 3 on, a deletion vector.
func (d *Draft) Deletes(thinnings []Thinning) (deletes []iceberg.DataFile, _ error) {
	if d.FormatVersion >= vectorsFrom && len(thinnings) > 0 {
		return d.vectors(thinnings)
	}
	for _, thinning := range thinnings {
		content, err := encodePositions(thinning.Data.FilePath(), thinning.Positions)
		if err != nil {
			return nil, err
		}
		at := d.newFile("", "-deletes.parquet")
		builder, err := thinning.describe(at, iceberg.ParquetFile, len(content))
		if err != nil {
			return nil, err
		}
		path := map[int][]byte{deletedPathID: []byte(thinning.Data.FilePath())}
		d.files, deletes = append(d.files, draftFile{at, content}), append(deletes, builder.LowerBoundValues(path).UpperBoundValues(path).Build())
	}
	return deletes, nil
}

var positionsSchema = schema.MustGroup(schema.NewGroupNode("table", parquet.Repetitions.Required, schema.FieldList{
	schema.MustPrimitive(schema.NewPrimitiveNodeLogical("file_path", parquet.Repetitions.Required, schema.StringLogicalType{},
		parquet.Types.ByteArray, -1, deletedPathID)),
	schema.NewInt64Node("pos", parquet.Repetitions.Required, deletedPositionID),
}, -1))

// positionsPerGroup bounds the memory that writing a row group takes.
const positionsPerGroup = 1 << 20

func encodePositions(path string, positions *roaring64.Bitmap) ([]byte, error) {
	var content bytes.Buffer
	writer := file.NewParquetWriter(&content, positionsSchema, file.WithWriterProps(parquet.NewWriterProperties(
		parquet.WithCompression(compress.Codecs.Snappy), parquet.WithDictionaryFor("pos", false))))
	for remaining := positions.Iterator(); remaining.HasNext(); {
		var numbers []int64
		for remaining.HasNext() && len(numbers) < positionsPerGroup {
			numbers = append(numbers, int64(remaining.Next()))
		}
		group, err := writer.AppendRowGroupChecked()
		if err != nil {
			return nil, err
		}
		column, err := group.NextColumn()
		if err == nil {
			_, err = column.(*file.ByteArrayColumnChunkWriter).WriteBatch(slices.Repeat([]parquet.ByteArray{[]byte(path)}, len(numbers)), nil, nil)
		}
		if err == nil {
			column, err = group.NextColumn()
		}
		if err == nil {
			_, err = column.(*file.Int64ColumnChunkWriter).WriteBatch(numbers, nil, nil)
		}
		if err := cmp.Or(err, group.Close()); err != nil {
			return nil, err
		}
	}
	err := writer.Close()
	return content.Bytes(), err
}

func (d *Draft) vectors(thinnings []Thinning) (deletes []iceberg.DataFile, _ error) {
	var content bytes.Buffer
	writer, err := puffin.NewWriter(&content)
	blobs := make([]puffin.BlobMetadata, len(thinnings))
	for i := 0; err == nil && i < len(thinnings); i++ {
		blobs[i], err = addVectorBlob(writer, thinnings[i])
	}
	if err == nil {
		err = writer.Finish()
	}
	if err != nil {
		return nil, err
	}
	at := d.newFile("", "-deletes.puffin")
	for i, thinning := range thinnings {
		builder, err := thinning.describe(at, iceberg.PuffinFile, content.Len())
		if err != nil {
			return nil, err
		}
		deletes = append(deletes, builder.ContentOffset(blobs[i].Offset).ContentSizeInBytes(blobs[i].Length).Build())
	}
	d.files = append(d.files, draftFile{at, content.Bytes()})
	return deletes, nil
}

func addVectorBlob(writer *puffin.Writer, thinning Thinning) (puffin.BlobMetadata, error) {
	vector := dv.NewRoaringPositionBitmap()
	for positions := thinning.Positions.Iterator(); positions.HasNext(); {
		vector.Set(positions.Next())
	}
	blob, err := dv.SerializeDV(vector)
	if err != nil {
		return puffin.BlobMetadata{}, err
	}
	return writer.AddBlob(puffin.BlobMetadataInput{
		Type: puffin.BlobTypeDeletionVector, SnapshotID: -1, SequenceNumber: -1, Fields: []int32{}, Properties: map[string]string{
			"referenced-data-file": thinning.Data.FilePath(), "cardinality": strconv.FormatInt(vector.Cardinality(), 10),
		},
	}, blob)
}
