package unity

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/syntax"
	"tarn/internal/errs"
	"tarn/internal/memo"
	"tarn/metastore"
	api "tarn/openapi/unityapi"
)

const cachedColumnBytes = 64 << 20

// Encoding columns is most of the cost of describing a table, and a revision's never change.
var encodedColumns = memo.Recent(cachedColumnBytes, func(_ catalog.ID, encoded json.RawMessage) uint32 { return uint32(len(encoded)) })

func encodeColumns(info metastore.Info) json.RawMessage {
	key := cmp.Or(info.Revision, info.ID) // built-in tables have no revision
	encoded, ok := encodedColumns.GetIfPresent(key)
	if !ok || info.Attached != nil { // what shows of a mask depends on the caller
		columns := make([]api.ColumnInfo, len(info.Columns))
		for i, field := range info.Columns {
			columns[i] = encodeColumn(field, i)
			if mask, using := attachedTo(info, field.Name); mask != nil {
				columns[i].Mask = &api.ColumnMask{FunctionName: mask.FunctionName.String(), UsingColumnNames: using}
			}
			if index := slices.IndexFunc(info.PartitionBy, func(name string) bool { return strings.EqualFold(name, field.Name) }); index >= 0 {
				columns[i].PartitionIndex = &index
			}
		}
		if encoded, _ = json.Marshal(columns); info.Attached == nil { // plain data always encodes
			encodedColumns.Set(key, encoded)
		}
	}
	return encoded
}

func encodeColumn(field datatype.Field, position int) api.ColumnInfo {
	encoded, _ := json.Marshal(field) // every type encodes
	return api.ColumnInfo{
		Name: field.Name, Position: position, Comment: field.Comment, Nullable: new(!field.NotNull),
		TypeText: field.Type.String(), TypeJSON: string(encoded), TypeName: field.Type.Kind.APIName(),
		TypePrecision: field.Type.Precision, TypeScale: field.Type.Scale,
	}
}

func decodeColumns(columns []api.ColumnInfo) (_ []datatype.Field, partitionBy []string, _ error) {
	partitions := map[int]string{}
	slices.SortStableFunc(columns, func(a, b api.ColumnInfo) int { return cmp.Compare(a.Position, b.Position) })
	fields := make([]datatype.Field, len(columns))
	for i, column := range columns {
		if column.Mask != nil {
			return nil, nil, errs.Unsupportedf("Setting a mask over REST, and not with ALTER TABLE,")
		}
		t, err := decodeType(column)
		if err != nil {
			return nil, nil, errs.BadValuef("The type of the column %q is not valid: %s", column.Name, err)
		}
		if column.PartitionIndex != nil {
			partitions[*column.PartitionIndex] = column.Name
		}
		fields[i] = datatype.Field{Name: column.Name, Type: t, Comment: column.Comment, NotNull: column.Nullable != nil && !*column.Nullable}
	}
	for _, index := range slices.Sorted(maps.Keys(partitions)) {
		partitionBy = append(partitionBy, partitions[index])
	}
	return fields, partitionBy, nil
}

func decodeType(column api.ColumnInfo) (datatype.Type, error) {
	switch {
	case column.TypeText != "":
		return syntax.ParseType(column.TypeText)
	case column.TypeJSON != "":
		var field datatype.Field
		err := json.Unmarshal([]byte(column.TypeJSON), &field)
		return field.Type, err
	case column.TypeName == datatype.KindDecimal.APIName():
		return datatype.CheckedDecimal(column.TypePrecision, column.TypeScale)
	default:
		return syntax.ParseType(column.TypeName)
	}
}
