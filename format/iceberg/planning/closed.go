package planning

import (
	"slices"

	iceberggo "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/format"
	"tarn/format/iceberg"
	"tarn/format/iceberg/metadata"
	"tarn/storage"
)

// Present is the one snapshot of a closed table. It stands for whatever is current when a scan is planned.
const Present = 1

// noManifests is nowhere. A client that plans by itself fails on it, and shows the scheme that it does not know.
const noManifests = "this-table-is-protected--read-it-with-server-side-scan-planning:/manifests.avro"

// Closed is a table as a reader knows it who may not have its files, and gets copies.
type Closed struct {
	*metadata.Table
	// Columns have the schema's field ids.
	Columns []format.Column
}

// Close tells only of a table's columns and partitioning, and puts the table where the reader's copies are. It has a
// snapshot, since every client reads a table without one as empty.
func Close(
	record *catalog.Securable, columns []format.Column, specs []iceberggo.PartitionSpec, properties map[string]string, copies storage.Location,
) (Closed, error) {
	columns = slices.Clone(columns)
	for i := range columns {
		columns[i].Field = nullable(columns[i].Field) // a mask can give NULL, and a copy holds only the columns that are asked for
	}
	schema, _, err := iceberg.Schema(0, columns, 0)
	if err != nil {
		return Closed{}, err
	}
	shown := map[string]string{}
	if mapping, ok := properties[table.DefaultNameMappingKey]; ok {
		shown[table.DefaultNameMappingKey] = mapping
	}
	// Copies have no partitions. The other specs serve a client that goes on with this metadata after the protection is lifted.
	plain := slices.IndexFunc(specs, func(spec iceberggo.PartitionSpec) bool { return spec.NumFields() == 0 })
	var id int
	if plain >= 0 {
		id, specs = specs[plain].ID(), slices.Delete(slices.Clone(specs), plain, plain+1)
	} else {
		for _, spec := range specs {
			id = max(id, spec.ID()+1)
		}
	}
	made, err := metadata.ReadOnly{
		UUID: string(record.ID), Location: iceberg.Path(copies), Schema: schema, Specs: append(slices.Clip(specs), iceberggo.NewPartitionSpecID(id)),
		Properties: shown, Snapshot: Present, Sequence: 1, Millis: record.Created.At.UnixMilli(), ManifestList: noManifests,
	}.Table(iceberg.Path(copies.Child("protected.metadata.json")))
	return Closed{made, columns}, err
}

func nullable(field datatype.Field) datatype.Field {
	switch field.NotNull = false; field.Type.Kind {
	case datatype.KindArray, datatype.KindMap:
		field.Type.Elem = new(nullable(datatype.Field{Type: *field.Type.Elem}).Type)
	case datatype.KindStruct:
		field.Type.Fields = slices.Clone(field.Type.Fields)
		for i, inner := range field.Type.Fields {
			field.Type.Fields[i] = nullable(inner)
		}
	}
	return field
}

// Tasks describes copies.
func (c Closed) Tasks(files []format.File) (tasks []Task) {
	for _, file := range files {
		tasks = append(tasks, Task{Data: File{
			Content: "data", Path: iceberg.Path(file.Location), Format: "parquet", Spec: c.DefaultPartitionSpec(), Partition: []any{},
			Size: file.Size, Rows: file.Rows,
		}})
	}
	return sorted(tasks)
}
