package sqlgen

import (
	"crypto/rand"
	"fmt"
	"strings"

	"tarn/catalog/datatype"
	"tarn/dialect/analyze"
	"tarn/format"
	"tarn/internal/errs"
)

const (
	// PresentMark starts a partition key that is not NULL. A date or timestamp follows as its number, any other value as text.
	PresentMark = "v"
	// maxKeyLength keeps the name of a partition's scratch folder within 255 bytes.
	maxKeyLength = 235
)

// keyPrefix is random so that no stored column has it.
var keyPrefix = "p" + strings.ToLower(rand.Text()[:10])

// PartitionKey names a table's derived value, or after those its partition column, in the result of [WriteParquet].
func PartitionKey(position int) string { return fmt.Sprint(keyPrefix, position) }

// WriteParquet writes the rows of a [Query] to uniquely named files under dir, as a table stores them. Its result describes each file.
func WriteParquet(query string, layout *format.Table, dir string) (_ string, err error) {
	defer errs.Catch(&err)
	var items, keys, ids []string
	for i, derived := range layout.Derived {
		items, keys = append(items, derivedKey(derived, layout)+" AS "+PartitionKey(i)), append(keys, PartitionKey(i))
	}
	for i, column := range layout.Columns {
		value, name := fmt.Sprint("r", i), analyze.PhysicalName(column.Stored.Name)
		switch {
		case column.Partition:
			value, name = partitionKey(value, column.Field), PartitionKey(len(keys))
			keys = append(keys, name)
		default:
			value = toStored(value, column)
		}
		if items = append(items, value+" AS "+name); column.ID != 0 && !column.Partition {
			ids = append(ids, name+": "+fieldIDs(column.Stored.Type, column.FieldID))
		}
	}
	for i, column := range layout.Columns {
		if name := analyze.PhysicalName(column.Stored.Name); column.Partition && layout.StoresPartitions {
			if items = append(items, fmt.Sprintf("r%d AS %s", i, name)); column.ID != 0 {
				ids = append(ids, name+": "+fieldIDs(column.Stored.Type, column.FieldID))
			}
		}
	}
	options := "WRITE_EMPTY_FILE false"
	if keys != nil {
		options = "PARTITION_BY (" + strings.Join(keys, ", ") + ")"
	}
	if ids != nil {
		options += ", FIELD_IDS {" + strings.Join(ids, ", ") + "}"
	}
	if layout.Scratch {
		options += ", COMPRESSION uncompressed, DICTIONARY_SIZE_LIMIT 512, WRITE_BLOOM_FILTER false"
	} else {
		options += ", COMPRESSION snappy"
	}
	return fmt.Sprintf("COPY (SELECT %s FROM (%s)) TO %s (FORMAT parquet, FILE_SIZE_BYTES '256MB', "+
		"FILENAME_PATTERN 'part-{uuid}', APPEND, RETURN_STATS, %s)", strings.Join(items, ", "), query, Text(dir), options), nil
}

func partitionKey(value string, column datatype.Field) string {
	refusal := func(reason string) string {
		return "error(" + Text(errs.Invalidf("DELTA_INVALID_PARTITION_VALUE", "The partition column %s cannot hold %s.",
			datatype.QuoteName(column.Name), reason).Error()) + ")"
	}
	switch t := column.Type; {
	case t.Kind == datatype.KindBinary:
		panic(errs.Unsupportedf("Writing to a table with a BINARY partition column"))
	case t.Kind == datatype.KindDate:
		value = "(" + value + " - DATE '1970-01-01')"
	case t.IsDatetime():
		value = "epoch_us(" + value + ")"
	case t.Kind == datatype.KindString:
		value = fmt.Sprintf("CASE WHEN %s = '' THEN %s WHEN length(url_encode(%[1]s)) > %[3]d OR contains(%[1]s, chr(0)) THEN %s ELSE %[1]s END",
			value, refusal("an empty string, which Delta would turn into NULL"), maxKeyLength,
			refusal(fmt.Sprintf("NUL, or a value that takes more than %d characters in a URL", maxKeyLength)))
	}
	return Text(PresentMark) + " || CAST(" + value + " AS VARCHAR)"
}

func fieldIDs(t datatype.Type, id format.FieldID) string {
	var entries []string
	if id.ID != 0 {
		entries = append(entries, fmt.Sprint("__duckdb_field_id: ", id.ID))
	}
	names := childNames(t)
	for i, child := range t.Children() {
		if t.Kind == datatype.KindStruct || child.Contains(datatype.KindStruct) || i < len(id.Inner) && id.Inner[i].ID != 0 {
			entries = append(entries, analyze.PhysicalName(names[i])+": "+fieldIDs(child, id.Inner[i]))
		}
	}
	return "{" + strings.Join(entries, ", ") + "}"
}

// childNames are those that Parquet gives the children of a type.
func childNames(t datatype.Type) []string {
	names := map[datatype.Kind][]string{datatype.KindArray: {"element"}, datatype.KindMap: {"key", "value"}}[t.Kind]
	for _, field := range t.Fields {
		names = append(names, field.Name)
	}
	return names
}
