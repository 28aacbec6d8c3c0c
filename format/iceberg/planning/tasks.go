package planning

import (
	"context"
	"fmt"
	"slices"
	"strings"

	iceberggo "github.com/apache/iceberg-go"
	iceio "github.com/apache/iceberg-go/io"
	"github.com/apache/iceberg-go/table"

	"tarn/format/iceberg"
	"tarn/format/iceberg/metadata"
	"tarn/internal/errs"
)

// Task is a data file, with the delete files that apply to it.
type Task struct {
	Data    File
	Deletes []*File
}

// File is a data or delete file, as the specification spells it.
type File struct {
	Content   string `json:"content"`
	Path      string `json:"file-path"`
	Format    string `json:"file-format"`
	Spec      int    `json:"spec-id"`
	Partition []any  `json:"partition"`
	Size      int64  `json:"file-size-in-bytes"`
	Rows      int64  `json:"record-count"`

	Key          any     `json:"key-metadata,omitempty"`
	SplitOffsets []int64 `json:"split-offsets,omitempty"`
	SortOrder    *int    `json:"sort-order-id,omitempty"`
	FirstRowID   *int64  `json:"first-row-id,omitempty"`
	EqualityIDs  []int   `json:"equality-ids,omitempty"`
	Referenced   *string `json:"referenced-data-file,omitempty"`
	Offset       *int64  `json:"content-offset,omitempty"`
	Length       *int64  `json:"content-size-in-bytes,omitempty"`

	Values byField `json:"value-counts,omitzero"`
	Nulls  byField `json:"null-value-counts,omitzero"`
	NaNs   byField `json:"nan-value-counts,omitzero"`
	Lower  byField `json:"lower-bounds,omitzero"`
	Upper  byField `json:"upper-bounds,omitzero"`

	// Untyped is Partition with dates and times as the numbers that files hold.
	Untyped []any `json:"-"`
}

type byField struct {
	Keys   []int `json:"keys"`
	Values []any `json:"values"`
}

func pick[V any](all map[int]V, ids []int) (picked byField) {
	for _, id := range ids {
		if value, known := all[id]; known {
			picked.Keys, picked.Values = append(picked.Keys, id), append(picked.Values, singleValue(value, nil))
		}
	}
	return picked
}

// Scan is a request on one state of a table. It can be planned again, on any replica, with the same result.
type Scan struct {
	Request
	// Schema is the id of the one that names in the request refer to.
	Schema int
}

// Resolve settles the snapshot, which stays nil if the table has none, and the schema.
func (r Request) Resolve(state *metadata.Table) (Scan, error) {
	scan := Scan{r, state.CurrentSchema().ID}
	if current := state.CurrentSnapshot(); r.Snapshot == nil && current != nil {
		scan.Snapshot = &current.SnapshotID
	}
	snapshot, err := scan.snapshot(state)
	if r.UseSnapshotSchema && r.Snapshot != nil && snapshot != nil && snapshot.SchemaID != nil {
		scan.Schema = *snapshot.SchemaID
	}
	return scan, err
}

// NoSuchSnapshot refuses a scan of one that the table lacks.
func NoSuchSnapshot(id int64) error {
	return errs.Invalidf("ICEBERG_SNAPSHOT_NOT_FOUND", "The table has no snapshot %d. Load it again.", id)
}

func (s Scan) snapshot(state *metadata.Table) (snapshot *table.Snapshot, _ error) {
	for _, id := range []*int64{s.After, s.Snapshot} {
		if id != nil {
			if snapshot = state.SnapshotByID(*id); snapshot == nil {
				return nil, NoSuchSnapshot(*id)
			}
		}
	}
	return snapshot, nil
}

// pinned shows iceberg-go a snapshot and a schema as the current ones. Asked for a snapshot, it would choose the schema itself.
type pinned struct {
	table.Metadata
	snapshot *table.Snapshot
	schema   *iceberggo.Schema
}

func (p pinned) CurrentSnapshot() *table.Snapshot { return p.snapshot }
func (p pinned) CurrentSchema() *iceberggo.Schema { return p.schema }

// Tasks reads the manifests, and returns what the scan needs in the order of the data files' paths. All of it lies in the folder data.
func (s Scan) Tasks(ctx context.Context, state *metadata.Table, manifests, data iceberg.Folder) (tasks []Task, err error) {
	schemas := state.Schemas()
	i := slices.IndexFunc(schemas, func(schema *iceberggo.Schema) bool { return schema.ID == s.Schema })
	if i < 0 {
		return nil, errs.Invalidf("ICEBERG_SCHEMA_NOT_FOUND", "The table no longer has the schema %d. Load it again.", s.Schema)
	}
	view := pinned{Metadata: state.Metadata, schema: schemas[i]}
	if view.snapshot, err = s.snapshot(state); err != nil {
		return nil, err
	}
	d := &describer{folder: data, state: state, types: map[int32][]iceberggo.NestedField{}, deletes: map[string]*File{}}
	if d.stats, err = s.fieldIDs(view.schema, s.StatsFields); err != nil {
		return nil, err
	}
	if _, err := s.selected(view.schema); err != nil {
		return nil, err
	}
	found, err := s.find(ctx, view, manifests)
	if err != nil {
		return nil, err
	}
	defer errs.Catch(&err)
	for _, task := range found {
		if task.Start == 0 { // the client splits files itself
			tasks = append(tasks, d.task(task))
		}
	}
	return sorted(tasks), nil
}

func (s Scan) find(ctx context.Context, view pinned, manifests iceberg.Folder) (found []table.FileScanTask, _ error) {
	filter, err := s.filter(view.schema)
	if err != nil || view.snapshot == nil {
		return nil, err
	}
	opened := table.New(nil, view, "", func(context.Context) (iceio.IO, error) { return manifests.IO(ctx), nil }, nil)
	err = errs.Guard(func() (err error) {
		if only := table.WithRowFilter(filter.Expression); s.After == nil {
			found, err = opened.Scan(only).PlanFiles(ctx)
		} else {
			found, err = opened.NewIncrementalAppendScan(only).FromSnapshotExclusive(*s.After).ToSnapshot(*s.Snapshot).PlanFiles(ctx)
		}
		return err
	})
	if errs.Is(err, errs.Internal) {
		err = errs.Invalidf("ICEBERG_SCAN_NOT_PLANNED", "The scan cannot be planned: %.500s.", err.Error()).Because(err)
	}
	return found, err
}

func sorted(tasks []Task) []Task {
	slices.SortStableFunc(tasks, func(a, b Task) int { return strings.Compare(a.Data.Path, b.Data.Path) })
	return tasks
}

// describer unwinds by panicking with an *errs.Error.
type describer struct {
	folder iceberg.Folder
	state  *metadata.Table
	stats  []int
	types  map[int32][]iceberggo.NestedField
	// deletes holds each delete file once, however many tasks have it.
	deletes map[string]*File
}

func (d *describer) task(found table.FileScanTask) Task {
	task, data := Task{Data: d.file(found.File)}, found.File
	if task.Data.FirstRowID = found.FirstRowID; d.stats != nil {
		task.Data.Values, task.Data.Nulls = pick(data.ValueCounts(), d.stats), pick(data.NullValueCounts(), d.stats)
		task.Data.NaNs = pick(data.NaNValueCounts(), d.stats)
		task.Data.Lower, task.Data.Upper = pick(data.LowerBoundValues(), d.stats), pick(data.UpperBoundValues(), d.stats)
	}
	for _, file := range slices.Concat(found.DeleteFiles, found.DeletionVectorFiles, found.EqualityDeleteFiles) {
		key := file.FilePath()
		if offset := file.ContentOffset(); offset != nil {
			key = fmt.Sprint(key, "\x00", *offset)
		}
		if d.deletes[key] == nil {
			d.deletes[key] = new(d.file(file))
		}
		task.Deletes = append(task.Deletes, d.deletes[key])
	}
	return task
}

var contents = map[iceberggo.ManifestEntryContent]string{
	iceberggo.EntryContentData: "data", iceberggo.EntryContentPosDeletes: "position-deletes", iceberggo.EntryContentEqDeletes: "equality-deletes",
}

func (d *describer) file(from iceberggo.DataFile) File {
	if _, err := d.folder.Locate(from.FilePath()); err != nil {
		panic(errs.From(err))
	}
	file := File{
		Content: contents[from.ContentType()], Path: from.FilePath(), Format: strings.ToLower(string(from.FileFormat())), Spec: int(from.SpecID()),
		Size: from.FileSizeBytes(), Rows: from.Count(), SplitOffsets: from.SplitOffsets(), SortOrder: from.SortOrderID(),
		EqualityIDs: from.EqualityFieldIDs(), Referenced: from.ReferencedDataFile(), Offset: from.ContentOffset(), Length: from.ContentSizeInBytes(),
		Partition: []any{}, Untyped: []any{},
	}
	if key := from.KeyMetadata(); key != nil {
		file.Key = singleValue(key, nil)
	}
	values := from.Partition()
	for _, field := range d.partitionType(from.SpecID()) {
		file.Partition = append(file.Partition, singleValue(values[field.ID], field.Type))
		file.Untyped = append(file.Untyped, singleValue(values[field.ID], nil))
	}
	return file
}

func (d *describer) partitionType(id int32) []iceberggo.NestedField {
	fields, known := d.types[id]
	if spec := d.state.PartitionSpecByID(int(id)); !known && spec != nil {
		fields = spec.PartitionType(d.state.CurrentSchema()).FieldList
		for i := range fields {
			if spec.Field(i).Transform.Equals(iceberggo.DayTransform{}) {
				fields[i].Type = iceberggo.DateType{}
			}
		}
		d.types[id] = fields
	}
	return fields
}
