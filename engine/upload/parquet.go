package upload

import (
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"tarn/catalog/datatype"
	"tarn/dialect/analyze"
	"tarn/engine/sqlgen"
	"tarn/internal/errs"
)

// ParquetFile writes the SQL with which DuckDB describes a Parquet file, and then reads it exactly.
type ParquetFile struct {
	Path   string
	leaves []parquetLeaf
}

// parquetLeaf is what DuckDB's type for a stored column does not tell.
type parquetLeaf struct {
	// int96 is how Spark and Hive store instants. DuckDB gives them no zone.
	int96 bool
	// wide decimals, of over 38 digits, DuckDB rounds to doubles.
	wide bool
}

// LeavesSQL is a query whose result goes to [ParquetFile.AddLeaves].
func (f *ParquetFile) LeavesSQL() string {
	return fmt.Sprintf("SELECT type = 'INT96', coalesce(precision, 0) > %d FROM parquet_schema(%s) WHERE coalesce(num_children, 0) = 0 AND type IS NOT NULL",
		datatype.MaxPrecision, sqlgen.Path(f.Path))
}

// AddLeaves takes in the stored columns, in their order.
func (f *ParquetFile) AddLeaves(batch arrow.RecordBatch) error {
	for row := range int(batch.NumRows()) {
		f.leaves = append(f.leaves, parquetLeaf{batch.Column(0).(*array.Boolean).Value(row), batch.Column(1).(*array.Boolean).Value(row)})
	}
	return nil
}

// SchemaSQL is a query whose schema goes to [ParquetFile.Read].
func (f *ParquetFile) SchemaSQL() string {
	return "SELECT * FROM " + sqlgen.ReadParquetFile(f.Path) + " LIMIT 0"
}

// Read returns the file's columns and a subquery for its rows. That fails on a value that its column, or
// the one of the same name in target, would not hold exactly.
func (f *ParquetFile) Read(schema *arrow.Schema, options Options, target []datatype.Field) (columns []datatype.Field, sql string, err error) {
	defer errs.Catch(&err)
	var values, aliases []string
	for i, field := range schema.Fields() {
		value, to := fmt.Sprintf("c%d", i), fieldType(target, field.Name)
		if target == nil && options.keepsText(field.Name) {
			to = datatype.String
		}
		name := datatype.QuoteName(field.Name)
		t, changes := f.convert(value, field.Type, to, name)
		converted := fmt.Sprintf("CAST(%s AS %s)", value, analyze.Physical(t))
		if changes != "" {
			refusal := malformed("A value in the column %s does not fit %s exactly. Round it, or load it as text with --text.", name, knownOr(to, t).Upper())
			converted = fmt.Sprintf("CASE WHEN %s THEN error(%s) ELSE %s END", changes, sqlgen.Text(refusal.Error()), converted)
		}
		columns, values, aliases = append(columns, datatype.Field{Name: field.Name, Type: t}), append(values, converted), append(aliases, value)
	}
	sql = fmt.Sprintf("(SELECT %s FROM %s AS upload(%s))", strings.Join(values, ", "), sqlgen.ReadParquetFile(f.Path), strings.Join(aliases, ", "))
	return columns, sql, options.CheckText(columns)
}

// convert returns the type to read a value as, and a condition, if any is needed, under which storing it
// as the type to would change it. To is NULL if any type will do.
func (f *ParquetFile) convert(value string, from arrow.DataType, to datatype.Type, column string) (_ datatype.Type, changes string) {
	anyElement := func(list string, from arrow.DataType, to *datatype.Type) (datatype.Type, string) {
		if to == nil {
			to = &datatype.Null
		}
		t, changes := f.convert("element", from, *to, column)
		if changes != "" {
			changes = fmt.Sprintf("list_bool_or(list_transform(%s, lambda element: %s))", list, changes)
		}
		return t, changes
	}
	switch from := from.(type) {
	case *arrow.MapType:
		key, keyChanges := anyElement("map_keys("+value+")", from.KeyType(), to.Key)
		item, itemChanges := anyElement("map_values("+value+")", from.ItemType(), to.Elem)
		return datatype.Map(key, item), either(keyChanges, itemChanges)
	case arrow.ListLikeType:
		element, changes := anyElement(value, from.Elem(), to.Elem)
		return datatype.Array(element), changes
	case *arrow.StructType:
		fields := make([]datatype.Field, from.NumFields())
		for i, field := range from.Fields() {
			t, fieldChanges := f.convert(fmt.Sprintf("struct_extract_at(%s, %d)", value, i+1), field.Type, fieldType(to.Fields, field.Name), column)
			fields[i], changes = datatype.Field{Name: field.Name, Type: t}, either(changes, fieldChanges)
		}
		return datatype.Struct(fields...), changes
	}
	return f.convertLeaf(value, from, to, column)
}

func (f *ParquetFile) convertLeaf(value string, from arrow.DataType, to datatype.Type, column string) (_ datatype.Type, changes string) {
	var leaf parquetLeaf
	if len(f.leaves) > 0 {
		leaf, f.leaves = f.leaves[0], f.leaves[1:]
	}
	t, err := datatype.FromArrow(from)
	stamp, _ := from.(*arrow.TimestampType)
	nanos := stamp != nil && stamp.Unit == arrow.Nanosecond
	switch {
	case leaf.wide:
		panic(errs.Unsupportedf("The column %s, a decimal of more than %d digits,", column, datatype.MaxPrecision))
	case from.ID() == arrow.NULL:
		return knownOr(to, datatype.String).Unconstrained(), ""
	case from.ID() == arrow.TIME64 || nanos && to.Kind == datatype.KindString:
		t, nanos = datatype.String, false
	case err != nil:
		panic(errs.Unsupportedf("The type %s of the column %s", from, column))
	case leaf.int96:
		t = datatype.Timestamp
	}
	switch to = knownOr(to, t).Unconstrained(); {
	case to.Kind == datatype.KindString:
	case t.Kind == datatype.KindString && to.Kind != datatype.KindBinary:
		panic(errs.Invalidf("INCOMPATIBLE_DATA_FOR_TABLE.CANNOT_SAFELY_CAST", "The column %s is %s, but is text in the file.", column, to.Upper()))
	case t.IsFloating() && to.IsFloating():
		return t, fmt.Sprintf("(%s IS NOT NULL AND TRY_CAST(%[1]s AS %s) IS NULL)", value, analyze.Physical(to))
	case nanos || !t.Equal(to) && (t.IsNumeric() && to.IsNumeric() || t.IsDatetime() && to.IsDatetime()):
		return t, fmt.Sprintf("(try(cast_to_type(CAST(%s AS %s), %[1]s)) IS DISTINCT FROM %[1]s)", value, analyze.Physical(to))
	}
	return t, ""
}

func fieldType(fields []datatype.Field, name string) datatype.Type {
	if index := datatype.FieldIndex(fields, name); index >= 0 {
		return fields[index].Type
	}
	return datatype.Null
}

func knownOr(t, fallback datatype.Type) datatype.Type {
	if t.Kind == datatype.KindNull {
		return fallback
	}
	return t
}

func either(a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return "(" + a + " OR " + b + ")"
}
