package iceberg

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
	"github.com/google/uuid"

	"tarn/format"
	"tarn/internal/errs"
	"tarn/storage"
)

// Draft makes one snapshot's manifests and delete files. They stay in memory until [Draft.Store].
type Draft struct {
	// Dir is where the files will be.
	Dir           storage.Location
	FormatVersion int
	SnapshotID    int64

	files []draftFile
}

type draftFile struct {
	at      storage.Location
	content []byte
}

// NewSnapshotID is random, and positive.
func NewSnapshotID() int64 { return 1 + rand.Int64N(math.MaxInt64) }

func (d *Draft) newFile(prefix, ending string) storage.Location {
	return d.Dir.Child(prefix + uuid.NewString() + ending)
}

// Locations are those of the files so far.
func (d *Draft) Locations() (locations []storage.Location) {
	for _, file := range d.files {
		locations = append(locations, file.at)
	}
	return locations
}

// Store writes the files.
func (d *Draft) Store(ctx context.Context, store storage.Store) error {
	return format.Each(ctx, d.files, func(ctx context.Context, _ int, file draftFile) error {
		return store.Put(ctx, file.at, bytes.NewReader(file.content), storage.IfAbsent)
	})
}

// Entries is what one manifest is to list: data files or delete files, of one spec.
type Entries struct {
	Added []iceberg.DataFile
	// Kept and Removed come from earlier manifests.
	Kept, Removed []iceberg.ManifestEntry
}

// Manifest makes a manifest. The schema must have the spec's source columns.
func (d *Draft) Manifest(spec iceberg.PartitionSpec, schema *iceberg.Schema, content iceberg.ManifestContent, entries Entries) (iceberg.ManifestFile, error) {
	var encoded bytes.Buffer
	writer, err := iceberg.NewManifestWriter(d.FormatVersion, &encoded, forAvro(spec), schema, d.SnapshotID, iceberg.WithManifestWriterContent(content))
	for i := 0; err == nil && i < len(entries.Kept); i++ {
		err = writer.Existing(entries.Kept[i])
	}
	for i := 0; err == nil && i < len(entries.Removed); i++ {
		err = writer.Delete(entries.Removed[i])
	}
	for i := 0; err == nil && i < len(entries.Added); i++ {
		err = writer.Add(iceberg.NewManifestEntry(iceberg.EntryStatusADDED, &d.SnapshotID, nil, nil, entries.Added[i]))
	}
	if err == nil {
		err = writer.Close()
	}
	if err != nil {
		return nil, err
	}
	at := d.newFile("", "-m0.avro")
	d.files = append(d.files, draftFile{at, encoded.Bytes()})
	manifest, err := writer.ToManifestFile(Path(at), int64(encoded.Len()))
	if err != nil {
		return nil, err
	}
	return withEmptyBounds(manifest), nil
}

// withEmptyBounds mends a new manifest's summaries. iceberg-go makes the empty string a nil slice, which is written as null,
// and readers take a null bound to mean that the manifest has no values.
func withEmptyBounds(m iceberg.ManifestFile) iceberg.ManifestFile {
	summaries := m.Partitions()
	for _, summary := range summaries {
		for _, bound := range []*[]byte{summary.LowerBound, summary.UpperBound} {
			if bound != nil && *bound == nil {
				*bound = []byte{}
			}
		}
	}
	return iceberg.NewManifestFile(m.Version(), m.FilePath(), m.Length(), m.PartitionSpecID(), m.SnapshotID()).
		Content(m.ManifestContent()).SequenceNum(m.SequenceNum(), m.MinSequenceNum()).Partitions(summaries).
		AddedFiles(m.AddedDataFiles()).ExistingFiles(m.ExistingDataFiles()).DeletedFiles(m.DeletedDataFiles()).
		AddedRows(m.AddedRows()).ExistingRows(m.ExistingRows()).DeletedRows(m.DeletedRows()).Build()
}

var avroName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// forAvro renames the fields whose names Avro forbids. Readers go by id.
func forAvro(spec iceberg.PartitionSpec) iceberg.PartitionSpec {
	var fields []iceberg.PartitionField
	for _, field := range spec.Fields() {
		if !avroName.MatchString(field.Name) {
			field.Name = fmt.Sprint("_partition_field_", field.FieldID)
		}
		fields = append(fields, field)
	}
	return iceberg.NewPartitionSpecID(spec.ID(), fields...)
}

// List makes the manifest list of a snapshot, which has its id, parent and sequence number, and has the snapshot name it.
// From format version 3 on, new rows are numbered from firstRow.
func (d *Draft) List(snapshot *table.Snapshot, firstRow int64, manifests []iceberg.ManifestFile) (err error) {
	var encoded bytes.Buffer
	var writer *iceberg.ManifestListWriter
	switch d.FormatVersion {
	case 1:
		writer, err = iceberg.NewManifestListWriterV1(&encoded, d.SnapshotID, snapshot.ParentSnapshotID)
	case 2:
		writer, err = iceberg.NewManifestListWriterV2(&encoded, d.SnapshotID, snapshot.SequenceNumber, snapshot.ParentSnapshotID)
	default:
		writer, err = iceberg.NewManifestListWriterV3(&encoded, d.SnapshotID, snapshot.SequenceNumber, firstRow, snapshot.ParentSnapshotID)
	}
	if err != nil {
		return err
	}
	if err := cmp.Or(writer.AddManifests(manifests), writer.Close()); err != nil {
		return err
	}
	if d.FormatVersion >= vectorsFrom {
		snapshot.FirstRowID, snapshot.AddedRows = &firstRow, new(*writer.NextRowID()-firstRow)
	}
	at := d.newFile(fmt.Sprint("snap-", d.SnapshotID, "-"), ".avro")
	d.files, snapshot.ManifestList = append(d.files, draftFile{at, encoded.Bytes()}), Path(at)
	return nil
}

// Described is a Parquet file of rows. Its values are those of package scalar.
type Described struct {
	Location   storage.Location
	Size, Rows int64
	// Partition holds a value for each field of the spec that is not void, in order.
	Partition []any
	// Columns is keyed by field id.
	Columns map[int]Measured
}

// Measured is what is known of a field in one file.
type Measured struct {
	// Nulls is nil if they were not counted.
	Nulls *int64
	// No value lies outside Min and Max, not even NaN. Either is nil if it is not known.
	Min, Max any
}

// NewDataFile describes a file for a manifest.
func NewDataFile(spec iceberg.PartitionSpec, schema *iceberg.Schema, file Described) (iceberg.DataFile, error) {
	partition, types := map[int]any{}, spec.PartitionType(schema).FieldList
	for i, field := range spec.Fields() {
		if partition[field.FieldID] = nil; field.Transform.Equals(iceberg.VoidTransform{}) {
			continue
		}
		value := file.Partition[0]
		if file.Partition = file.Partition[1:]; value == nil {
			continue
		}
		literal := Literal(value, types[i].Type)
		if literal == nil {
			return nil, errs.Invalidf("INVALID_PARTITION_VALUE", "A value of the partition field %q is outside the range of its type.", field.Name)
		}
		partition[field.FieldID] = literal.Any()
	}
	builder, err := iceberg.NewDataFileBuilder(spec, iceberg.EntryContentData, Path(file.Location), iceberg.ParquetFile, partition, nil, nil, file.Rows, file.Size)
	if err != nil {
		return nil, err
	}
	values, nulls, nans, lower, upper := map[int]int64{}, map[int]int64{}, map[int]int64{}, map[int][]byte{}, map[int][]byte{}
	for id, column := range file.Columns {
		if values[id] = file.Rows; column.Nulls != nil {
			nulls[id] = *column.Nulls
		}
		if _, floats := column.Max.(float64); floats {
			nans[id] = 0
		}
		of, _ := schema.FindTypeByID(id)
		setBound(lower, id, Literal(column.Min, of))
		setBound(upper, id, Literal(column.Max, of))
	}
	return builder.ValueCounts(values).NullValueCounts(nulls).NaNValueCounts(nans).LowerBoundValues(lower).UpperBoundValues(upper).Build(), nil
}

func setBound(bounds map[int][]byte, id int, literal iceberg.Literal) {
	if literal == nil {
		return
	}
	if data, err := literal.MarshalBinary(); err == nil {
		bounds[id] = data
	}
}
