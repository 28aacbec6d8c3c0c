package folder

import (
	"context"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"tarn/catalog/datatype"
	"tarn/dialect/analyze"
	"tarn/dialect/shape"
	"tarn/format"
	"tarn/internal/errs"
	"tarn/storage"
)

// Misfit is what some Parquet files have that their table's columns do not hold.
type Misfit struct {
	// Absent names the table's columns that must be NULL for these files.
	Absent []string
	// Rescued are the files' own columns that go to the rescued data.
	Rescued []datatype.Field
	// Nanos are the files' columns that have timestamps in nanoseconds, which must be cut.
	Nanos []arrow.Field
}

// MisfitOf is nil for a file that fits. Files of one schema share theirs.
func (r *Reading) MisfitOf(file format.File) *Misfit { return r.misfits[file.Location] }

// eachSchema visits each run of files that have the same columns.
func (r *Reading) eachSchema(ctx context.Context, files []format.File, visit func([]format.File, *arrow.Schema) error) error {
	schemas, err := r.folder.Footers.Schemas(ctx, r.folder.Store, r.folder.Scope, files)
	for start, end := 0, 1; err == nil && start < len(files); end++ {
		if end == len(files) || !schemas[end].Equal(schemas[start]) {
			err, start = visit(files[start:end], schemas[start]), end
		}
	}
	return err
}

func (r *Reading) typeOf(file format.File, column arrow.Field) (datatype.Type, error) {
	t, err := datatype.FromArrow(column.Type)
	if column.Type.ID() == arrow.FIXED_SIZE_BINARY {
		return datatype.Binary, nil
	} else if err != nil {
		return t, errs.Unsupportedf("The type %s of the column %s in %s", column.Type, datatype.QuoteName(column.Name), r.folder.Name(file.Location))
	}
	return t, nil
}

func (r *Reading) inferParquet(ctx context.Context, files []format.File) (columns []datatype.Field, err error) {
	err = r.eachSchema(ctx, files, func(files []format.File, schema *arrow.Schema) error {
		for _, column := range schema.Fields() {
			t, err := r.typeOf(files[0], column)
			if err != nil {
				return err
			}
			columns = mergeField(columns, column.Name, t)
		}
		return nil
	})
	return columns, err
}

// checkParquet rescues or refuses the values that would change on the way to their column's type: the engine would round
// them silently.
func (r *Reading) checkParquet(ctx context.Context, table *format.Table) error {
	r.misfits = map[storage.Location]*Misfit{}
	var known []*Misfit
	return r.eachSchema(ctx, table.Files, func(files []format.File, schema *arrow.Schema) error {
		misfit, err := r.misfit(files[0], schema)
		if err != nil || misfit.Rescued == nil && misfit.Nanos == nil {
			return err
		}
		if i := slices.IndexFunc(known, misfit.equal); i >= 0 {
			misfit = known[i]
		} else {
			known = append(known, misfit)
		}
		for _, file := range files {
			r.misfits[file.Location] = misfit
		}
		return nil
	})
}

func (m *Misfit) equal(other *Misfit) bool {
	return slices.Equal(m.Absent, other.Absent) && slices.EqualFunc(m.Nanos, other.Nanos, arrow.Field.Equal) &&
		datatype.Struct(m.Rescued...).String() == datatype.Struct(other.Rescued...).String()
}

func (r *Reading) misfit(file format.File, schema *arrow.Schema) (*Misfit, error) {
	misfit, columns := &Misfit{}, r.Job.Columns
	for _, stored := range schema.Fields() {
		i := datatype.FieldIndex(columns, stored.Name)
		if i < 0 && (r.Rescued == "" || slices.ContainsFunc(r.PartitionBy, sameName(stored.Name))) {
			continue
		}
		if format.HasNanos(stored) {
			misfit.Nanos = append(misfit.Nanos, stored)
		}
		t, err := r.typeOf(file, stored)
		switch {
		case err != nil:
			return nil, err
		case format.IsMisdated(stored):
			return nil, format.Misdated(stored.Name, r.folder.Name(file.Location))
		case i >= 0 && !fits(t, columns[i].Type) && r.Rescued == "":
			return nil, errs.Invalidf("FAILED_READ_FILE.PARQUET_COLUMN_DATA_TYPE_MISMATCH", "The column %s is %s, but the file %s stores it as %s.",
				datatype.QuoteName(columns[i].Name), columns[i].Type.Upper(), r.folder.Name(file.Location), t.Upper())
		case i >= 0 && !fits(t, columns[i].Type):
			misfit.Absent = append(misfit.Absent, columns[i].Name)
		case i >= 0 && r.Rescued != "" && t.IsIntegral() && columns[i].Type.IsIntegral() && !format.Widens(t, columns[i].Type):
			// Only the values that are too large are rescued.
		case t.Kind == datatype.KindNull || i >= 0 && (r.Rescued == "" || analyze.Grown(columns[i].Type, t).Equal(columns[i].Type)):
			continue
		}
		misfit.Rescued = append(misfit.Rescued, datatype.Field{Name: stored.Name, Type: shape.Settled(t)})
	}
	return misfit, nil
}

// fits reports whether each stored value either keeps its meaning as to, or fails the query.
func fits(stored, to datatype.Type) bool {
	switch {
	case stored.Kind == datatype.KindNull:
		return true
	case stored.Kind == datatype.KindArray && to.Kind == stored.Kind:
		return fits(*stored.Elem, *to.Elem)
	case stored.Kind == datatype.KindMap && to.Kind == stored.Kind:
		return fits(*stored.Key, *to.Key) && fits(*stored.Elem, *to.Elem)
	case stored.Kind == datatype.KindStruct && to.Kind == stored.Kind:
		for _, field := range stored.Fields {
			if i := datatype.FieldIndex(to.Fields, field.Name); i >= 0 && !fits(field.Type, to.Fields[i].Type) {
				return false
			}
		}
		return true
	}
	isTimestamp := func(t datatype.Type) bool { return t.IsDatetime() && t.Kind != datatype.KindDate }
	return format.Widens(stored, to) || stored.IsIntegral() && to.IsIntegral() || stored.IsDatetime() && isTimestamp(to)
}
