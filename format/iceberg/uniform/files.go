package uniform

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"tarn/catalog/datatype"
	"tarn/format"
	"tarn/internal/errs"
	"tarn/storage"
	"tarn/storage/parquetfile"
)

// inspect counts a file's rows, and refuses it if Iceberg's readers would misread it. They do so silently: a
// column that they do not find is NULL.
func (s Shape) inspect(ctx context.Context, store storage.Store, at storage.Location) (facts fileFacts, _ error) {
	var stored *arrow.Schema
	err := parquetfile.Read(ctx, store, at, func(reader *file.Reader) (err error) {
		facts.rows = reader.NumRows()
		stored, err = pqarrow.FromParquet(reader.MetaData().Schema, nil, nil)
		return err
	})
	if err != nil {
		return facts, format.Unreadable(at, err, "it is missing, corrupt or not Parquet")
	}
	var fields []datatype.Field
	var ids []format.FieldID
	for _, column := range s.Columns {
		fields, ids = append(fields, column.Stored), append(ids, column.FieldID)
	}
	numbered := slices.ContainsFunc(stored.Fields(), hasID)
	if fault := misread(stored.Fields(), fields, ids, numbered); fault != "" {
		return facts, errs.Invalidf("UNIFORM_FILE_INCOMPATIBLE", "Iceberg's readers would misread the file %s: %s. Rewrite the table's rows, "+
			"for example with INSERT OVERWRITE t SELECT * FROM t.", at, fault)
	}
	if !numbered {
		facts.strays = straysOf(stored.Fields(), s.mapping(), "")
	}
	return facts, nil
}

func hasID(field arrow.Field) bool {
	nested, isNested := field.Type.(arrow.NestedType)
	return format.IDOf(field) >= 0 || isNested && slices.ContainsFunc(nested.Fields(), hasID)
}

// misread says what is wrong with a file's fields, if anything. Readers go by ids if the file has any, and otherwise by exact names.
func misread(stored []arrow.Field, fields []datatype.Field, ids []format.FieldID, numbered bool) string {
	for _, field := range stored {
		name, id := datatype.QuoteName(field.Name), format.IDOf(field)
		i := slices.IndexFunc(ids, func(known format.FieldID) bool { return known.ID == id })
		if i < 0 {
			i = datatype.FieldIndex(fields, field.Name)
		}
		switch {
		case i < 0: // it has been dropped
			continue
		case numbered && id != ids[i].ID:
			return fmt.Sprintf("it has field ids, but not the table's for %s", name)
		case !numbered && field.Name != fields[i].Name:
			return fmt.Sprintf("it spells %s in another case than the table", name)
		case !promotes(field.Type, fields[i].Type):
			return fmt.Sprintf("it holds %s as %s, which Iceberg cannot widen to %s", name, strings.ToUpper(field.Type.Name()), fields[i].Type.Upper())
		}
		if fault := misread(storedChildren(field.Type), children(fields[i].Type), ids[i].Inner, numbered); fault != "" {
			return fault
		}
	}
	return ""
}

func storedChildren(t arrow.DataType) []arrow.Field {
	named := func(field arrow.Field, name string) arrow.Field { field.Name = name; return field }
	switch t := t.(type) {
	case *arrow.MapType:
		return []arrow.Field{named(t.KeyField(), "key"), named(t.ItemField(), "value")}
	case *arrow.ListType:
		return []arrow.Field{named(t.ElemField(), "element")}
	case *arrow.StructType:
		return t.Fields()
	}
	return nil
}

// promotes is false for what Delta's type widening allows and Iceberg's does not.
func promotes(stored arrow.DataType, to datatype.Type) bool {
	switch to.Kind {
	case datatype.KindDecimal:
		decimal, ok := stored.(arrow.DecimalType)
		return ok && int(decimal.GetScale()) == to.Scale
	case datatype.KindDouble:
		return arrow.IsFloating(stored.ID())
	case datatype.KindTimestampNTZ:
		return stored.ID() == arrow.TIMESTAMP
	}
	return true
}
