package folder

import (
	"context"
	"slices"
	"strings"

	"tarn/catalog/datatype"
	"tarn/dialect/analyze"
	"tarn/dialect/shape"
	"tarn/format"
	"tarn/format/record"
	"tarn/internal/errs"
)

// A guess reads the start of some files, or all if that is little more.
const (
	sampleFiles = 16
	sampleBytes = 64 << 10
	wholeSample = 2 * sampleFiles * sampleBytes
)

// findSchema settles the columns: those that are declared or known, with what the files add. Partition columns come last.
func (r *Reading) findSchema(ctx context.Context, s *Settings, files []format.File) (err error) {
	r.Format = s.Format
	known := datatype.Struct(s.Columns...)
	switch {
	case len(s.Columns) > 0:
	case s.Known != nil:
		known, r.PartitionBy = datatype.Struct(s.Known.Columns...), slices.Clone(s.Known.PartitionBy)
	default:
		known.Fields = record.FixedColumns[s.Format]
	}
	if known, err = s.hinted(known, len(known.Fields) > 0); err != nil {
		return err
	}
	columns, watches := known, s.Use == Stream && (s.evolution == addNewColumns || s.evolution == failOnNewColumns)
	if record.FixedColumns[s.Format] == nil && !s.text.WholeRecord && (len(known.Fields) == 0 || watches) {
		found, err := r.infer(ctx, s, files, known)
		if err != nil {
			return err
		}
		if len(found.Fields) == 0 && len(known.Fields) == 0 && s.hints == nil {
			return r.noColumns(s, files)
		}
		columns = analyze.Grown(known, found)
	}
	columns.Fields = slices.DeleteFunc(slices.Clone(columns.Fields), func(column datatype.Field) bool { return strings.EqualFold(column.Name, s.rescued) })
	for _, partition := range r.folder.partitionColumns(s, files) {
		isNew := datatype.FieldIndex(columns.Fields, partition.Name) < 0
		if isNew && (s.Use == AsTable && len(s.Columns) > 0 || s.Known != nil && !watches && len(s.Columns) == 0 && !s.fixesPartitions) {
			continue
		}
		if partition.Type = shape.Settled(partition.Type); isNew {
			columns.Fields = append(columns.Fields, s.keptType(partition))
		}
		if !slices.ContainsFunc(r.PartitionBy, sameName(partition.Name)) {
			r.PartitionBy = append(r.PartitionBy, partition.Name)
		}
	}
	if columns, err = s.hinted(columns, true); err != nil {
		return err
	}
	stored := slices.DeleteFunc(slices.Clone(columns.Fields), func(column datatype.Field) bool { return slices.ContainsFunc(r.PartitionBy, sameName(column.Name)) })
	if added := analyze.FirstAdded(known, datatype.Struct(stored...)); added != "" && s.Use == Stream && s.evolution == failOnNewColumns && len(known.Fields) > 0 {
		return errs.Invalidf("UNKNOWN_FIELD_EXCEPTION", "The new files at %s have the new field %s, and schemaEvolutionMode is failOnNewColumns. "+
			"Name it in the schema or in schemaHints, or take the file away.", r.folder.Name(r.folder.Root), added)
	}
	r.Columns = r.aimed(s, columns.Fields)
	return nil
}

// keptType gives a stream's partition column the type that it has had, if only the stream remembers that.
func (s *Settings) keptType(partition datatype.Field) datatype.Field {
	if s.Known != nil {
		if i := datatype.FieldIndex(s.Known.Columns, partition.Name); i >= 0 {
			return s.Known.Columns[i]
		}
	}
	return partition
}

func (r *Reading) noColumns(s *Settings, files []format.File) error {
	switch root := r.folder.Name(r.folder.Root); {
	case len(files) > 0:
		return errs.Invalidf("UNABLE_TO_INFER_SCHEMA", "No file at %s has a %s record with any field.", root, s.Format)
	case s.Use == Stream:
		return errs.Invalidf("CF_EMPTY_DIR_FOR_SCHEMA_INFERENCE", "There are no files at %s to take columns from. Add one, or give a schema.", root)
	default:
		return errs.Invalidf("PATH_NOT_FOUND", "There are no files at %s to take columns from.", root)
	}
}

// infer finds the struct that holds all that the files have, but for what can never go into the known columns.
func (r *Reading) infer(ctx context.Context, s *Settings, files []format.File, known datatype.Type) (found datatype.Type, _ error) {
	if len(files) == 0 {
		return datatype.Struct(), nil
	}
	if s.Format == format.Parquet {
		columns, err := r.inferParquet(ctx, files)
		return settledFields(datatype.Struct(columns...)), err
	}
	job, surveyed := r.Job, files
	if s.Guesses && s.Format != record.Avro && format.TotalSize(files) > wholeSample {
		job.SampleBytes, surveyed = sampleBytes, spread(files, sampleFiles)
	} else if s.Guesses && s.Format != record.Avro {
		job.SampleBytes, surveyed = wholeSample, spread(files, 4*sampleFiles) // they may be compressed
	}
	for _, file := range surveyed {
		job.Files = append(job.Files, r.File(file))
	}
	findings, err := r.folder.Survey(ctx, surveyed, job)
	if err != nil {
		return found, err
	}
	rules := shape.Rules{Narrow: s.Format == record.CSV, Sorted: s.Format != record.CSV}
	if s.Format == record.XML {
		rules.ValueTag = s.text.ValueTag
	} else if findings.Shape.Confine(known); !s.InOrder {
		findings.Shape.Confine(datatype.Struct(s.Target...))
	}
	found = findings.Shape.Type(rules)
	for _, declared := range findings.Declared {
		found = merge(found, declared)
	}
	for i := 0; !s.infersTypes && s.Format != record.Avro && i < len(found.Fields); i++ {
		found.Fields[i].Type = datatype.String
	}
	if findings.Partial || len(surveyed) < len(files) {
		r.Job.Sample = new(datatype.Struct(found.Fields...))
	}
	return settledFields(found), nil
}

func settledFields(t datatype.Type) datatype.Type {
	if shape.Unknown(t) {
		return datatype.Struct()
	}
	return shape.Settled(t)
}

// spread picks at most count files, from the first to the last.
func spread(files []format.File, count int) (picked []format.File) {
	if len(files) <= count {
		return files
	}
	for i := range count {
		picked = append(picked, files[i*(len(files)-1)/(count-1)])
	}
	return picked
}

// hinted applies the hints, if wanted.
func (s *Settings) hinted(columns datatype.Type, wanted bool) (_ datatype.Type, err error) {
	for i := 0; wanted && i < len(s.hints); i++ {
		var ok bool
		if columns, ok = withType(columns, s.hints[i].Path, s.hints[i].Type); !ok {
			return columns, errs.BadValuef("The hint on %s does not lead to a field: the files have another type on the way.", strings.Join(s.hints[i].Path, "."))
		}
	}
	return columns, nil
}

// withType sets the type at a path inside t, and adds what is lacking on the way.
func withType(t datatype.Type, path []string, to datatype.Type) (_ datatype.Type, ok bool) {
	if len(path) == 0 {
		return to, true
	}
	switch {
	case t.IsNested():
	case t.Kind != datatype.KindNull && t.Kind != datatype.KindString:
		return t, false
	case strings.EqualFold(path[0], "element"):
		t = datatype.Array(datatype.Null)
	default:
		t = datatype.Struct()
	}
	parts := t.Parts()
	i := datatype.FieldIndex(parts, path[0])
	if i < 0 && t.Kind != datatype.KindStruct {
		return t, false
	} else if i < 0 {
		i, parts = len(parts), append(parts, datatype.Field{Name: path[0]})
	}
	parts[i].Type, ok = withType(parts[i].Type, path[1:], to)
	return t.WithParts(parts), ok
}

// Unnamed holds for a column of CSV without a header, which has only its position.
func (r *Reading) Unnamed(column string) bool {
	return r.Format == record.CSV && !r.Job.Header && r.Job.Matching == record.ByName && !slices.ContainsFunc(r.PartitionBy, sameName(column)) && column != r.Rescued
}

// aimed gives columns the types of the target's, so that values are converted exactly, and not by a cast.
func (r *Reading) aimed(s *Settings, columns []datatype.Field) []datatype.Field {
	columns = slices.Clone(columns)
	for i, column := range columns {
		j := datatype.FieldIndex(s.Target, column.Name)
		if i < len(s.Target) && (s.InOrder || j < 0 && r.Unnamed(column.Name)) {
			j = i
		}
		if j >= 0 {
			columns[i].Type = analyze.Grown(s.Target[j].Type.Unconstrained(), column.Type)
		}
	}
	return columns
}

// merge is the type for the values of both a and b, which is STRING if they have nothing in common.
func merge(a, b datatype.Type) datatype.Type {
	if a.Kind > b.Kind {
		a, b = b, a
	}
	switch {
	case a.Kind == datatype.KindNull:
		return b
	case a.IsNested() && a.Kind == b.Kind:
		parts := a.Parts()
		for _, part := range b.Parts() {
			parts = mergeField(parts, part.Name, part.Type)
		}
		return a.WithParts(parts)
	case format.Widens(b, a):
		return a
	case format.Widens(a, b) || a.IsDatetime() && b.IsDatetime():
		return b
	case a.Kind == datatype.KindDecimal && b.Kind == a.Kind:
		scale := max(a.Scale, b.Scale)
		return datatype.Decimal(min(max(a.Precision-a.Scale, b.Precision-b.Scale)+scale, datatype.MaxPrecision), scale)
	case a.IsNumeric() && b.IsFloating():
		return datatype.Double
	}
	return datatype.String
}

func mergeField(fields []datatype.Field, name string, t datatype.Type) []datatype.Field {
	i := datatype.FieldIndex(fields, name)
	if i < 0 {
		return append(fields, datatype.Field{Name: name, Type: t})
	}
	fields[i].Type = merge(fields[i].Type, t)
	return fields
}
