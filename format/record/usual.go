package record

import (
	"time"

	"github.com/apache/arrow-go/v18/arrow/array"

	"tarn/catalog/datatype"
	"tarn/dialect/shape"
)

// usualAdder returns the short way into a column, for a value that is spelled as programs do. Such a value needs no
// respelling, is no code, and changes no guessed type. For any other the function adds nothing, and reports false.
func (c *column) usualAdder() func(string) bool {
	switch builder := c.builder.(type) {
	case *array.BooleanBuilder:
		return func(text string) bool {
			usual := text == "true" || text == "false"
			if usual {
				builder.Append(text == "true")
			}
			return usual
		}
	case *array.Int32Builder:
		return func(text string) bool {
			number, scale, usual := shape.UsualNumber(text)
			if usual = usual && scale == 0 && number == int64(int32(number)); usual {
				builder.Append(int32(number))
			}
			return usual
		}
	case *array.Int64Builder:
		return func(text string) bool {
			number, scale, usual := shape.UsualNumber(text)
			if usual = usual && scale == 0; usual {
				builder.Append(number)
			}
			return usual
		}
	}
	switch {
	case c.t.Kind == datatype.KindDouble && c.spell.Decimal == "":
		builder := c.builder.(*array.Float64Builder)
		return func(text string) bool {
			unscaled, scale, usual := shape.UsualNumber(text)
			if usual {
				builder.Append(shape.Quotient(unscaled, scale))
			}
			return usual
		}
	case c.t.IsDatetime() && len(c.spell.patterns) == 0 && c.spell.DateOrder == "":
		return func(text string) bool {
			return len(text) >= len(time.DateOnly) && trimmed(text) == text && (c.within == 0 || c.within.Admits(text, false)) && c.leaf(text) == nil
		}
	}
	return nil
}
