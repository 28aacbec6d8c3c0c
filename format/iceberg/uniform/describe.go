package uniform

import (
	"context"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	iceberggo "github.com/apache/iceberg-go"

	"tarn/catalog/datatype"
	"tarn/dialect/bounds"
	"tarn/dialect/scalar"
	"tarn/format"
	"tarn/format/iceberg"
)

// measuredFields is how many have statistics in Delta, unless a table says otherwise.
const measuredFields = 32

// fileFacts is what it takes I/O to learn of a file.
type fileFacts struct {
	rows int64
	// deletes is nil if no row is deleted.
	deletes iceberggo.DataFile
	// strays are those of a file without field ids.
	strays []string
}

// describe writes a file's deletion vector as a position delete file, which more readers know than Iceberg's own vectors.
func (c *conversion) describe(ctx context.Context, file format.File) (data iceberggo.DataFile, _ fileFacts, err error) {
	key := c.keyOf(file)
	facts, known := c.files.GetIfPresent(key)
	inspects := c.inspects || file.Rows == 0
	if !known {
		if facts.rows = file.Rows; inspects {
			if facts, err = c.inspect(ctx, c.Data.Store, file.Location); err != nil {
				return nil, facts, err
			}
		}
	}
	if data, err = c.dataFile(file, facts.rows); err != nil || known || !inspects && file.Deleted == nil {
		return data, facts, err
	}
	positions, err := format.Deleted(ctx, c.Data.Store, file.Deleted)
	if err != nil {
		return nil, facts, err
	}
	if !positions.IsEmpty() {
		draft := c.draft()
		written, err := draft.Deletes([]iceberg.Thinning{{Spec: c.Spec, Data: data, Positions: positions}})
		if err == nil {
			err = draft.Store(ctx, c.into.Store)
		}
		if err != nil {
			return nil, facts, err
		}
		facts.deletes = written[0]
	}
	c.files.Set(key, facts)
	return data, facts, nil
}

// dataFile gives partition values, from which readers fill in the columns that Delta's files lack.
func (c *conversion) dataFile(file format.File, rows int64) (_ iceberggo.DataFile, err error) {
	described := iceberg.Described{Location: file.Location, Size: file.Size, Rows: rows, Columns: map[int]iceberg.Measured{}}
	left := measuredFields
	var measure func(field datatype.Field, id format.FieldID, path []string)
	measure = func(field datatype.Field, id format.FieldID, path []string) {
		path = append(slices.Clip(path), field.Name)
		for i, inner := range field.Type.Fields {
			measure(inner, id.Inner[i], path)
		}
		if !field.Type.IsNested() && left > 0 {
			left--
			described.Columns[id.ID] = measured(file.Statistics.Range(path, field.Type), field.Type, rows)
		}
	}
	for _, column := range c.Columns {
		if !column.Partition {
			if file.Statistics != nil {
				measure(column.Stored, column.FieldID, nil)
			}
			continue
		}
		var value any
		if text := file.Partition[len(described.Partition)]; text != "" {
			if value, err = scalar.Parse(text, column.Type); err != nil {
				return nil, err
			}
		}
		described.Partition = append(described.Partition, value)
	}
	return iceberg.NewDataFile(c.Spec, c.Schema, described)
}

func measured(known bounds.Range, t datatype.Type, rows int64) iceberg.Measured {
	column := iceberg.Measured{Min: fitted(known.Min, t, -1), Max: fitted(known.Max, t, +1)}
	if known.NoNulls {
		column.Nulls = new(int64(0))
	} else if known.AllNulls {
		column.Nulls = &rows
	}
	return column
}

// fitted moves a bound outwards, to a value of its type.
func fitted(bound any, t datatype.Type, direction float64) any {
	switch bound := bound.(type) {
	case float64:
		if bound == 0 { // to Iceberg, -0.0 is less than 0.0
			return math.Copysign(0, direction)
		}
	case scalar.Decimal:
		if direction < 0 {
			return scalar.Decimal{Decimal: bound.RoundFloor(int32(t.Scale))}
		}
		return scalar.Decimal{Decimal: bound.RoundCeil(int32(t.Scale))}
	case string:
		// Such a bound stands for all that starts with the rest.
		if start, open := strings.CutSuffix(bound, "\xff"); open {
			last, size := utf8.DecodeLastRuneInString(start)
			if size == 0 || !utf8.ValidRune(last+1) {
				return nil
			}
			return start[:len(start)-size] + string(last+1)
		}
	}
	return bound
}
