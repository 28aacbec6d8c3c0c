package federation

import (
	"errors"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"tarn/catalog/datatype"
	"tarn/dialect/scalar"
)

// mysqlSortBytes is how much of a string the server sorts and groups by.
const mysqlSortBytes = 1024

// mysqlType is a row of information_schema.columns.
type mysqlType struct {
	name, full               string
	precision, scale, length int
}

var (
	// mysqlIntegers has the types for signed and for unsigned values.
	mysqlIntegers = map[string][2]datatype.Type{
		"tinyint": {datatype.Byte, datatype.Short}, "smallint": {datatype.Short, datatype.Int}, "mediumint": {datatype.Int, datatype.Int},
		"int": {datatype.Int, datatype.Long}, "bigint": {datatype.Long, datatype.Decimal(20, 0)},
	}
	mysqlMoments  = map[string]datatype.Type{"date": datatype.Date, "datetime": datatype.TimestampNTZ, "timestamp": datatype.Timestamp}
	mysqlTexts    = strings.Fields("char varchar tinytext text mediumtext longtext enum set json time uuid inet4 inet6")
	mysqlBinaries = strings.Fields("binary varbinary tinyblob blob mediumblob longblob bit")
	// plainASCII needs no escapes, and every character set that a column can be compared in has it.
	plainASCII = regexp.MustCompile(`^[A-Za-z0-9 _.,:+-]*$`)
)

func (m *mysql) column(name string, t mysqlType) column {
	c := column{Field: datatype.Field{Name: name}, read: m.quote(name)}
	integers, integral := mysqlIntegers[t.name]
	switch {
	case t.full == "tinyint(1)" || t.full == "bit(1)":
		c.Type, c.read = datatype.Boolean, "("+c.read+" <> 0)"
		c.key = c.read
	case integral:
		if c.Type, c.key = integers[0], c.read; strings.Contains(t.full, "unsigned") {
			c.Type = integers[1]
		}
		c.holds = withinScale(0)
	case t.name == "year": // which takes 70 for 1970
		c.Type, c.read = datatype.Short, "("+c.read+" + 0)"
		c.key = c.read
	case t.name == "decimal" && t.precision > datatype.MaxPrecision:
		c.Type = wideDecimal(t.scale)
		c.read = rounded(c.read, c.Type)
	case t.name == "decimal":
		c.Type, c.key, c.holds = datatype.Decimal(t.precision, t.scale), c.read, withinScale(t.scale)
	case t.name == "float":
		c.Type = datatype.Float
	case t.name == "double":
		c.Type = datatype.Double
	case mysqlMoments[t.name].IsDatetime():
		c.Type, c.key = mysqlMoments[t.name], c.read
		if t.name == "timestamp" { // a constant outside its range is not compared reliably
			c.holds = func(value any) bool { micros, _ := value.(int64); return micros >= 1e6 && micros <= math.MaxInt32*1e6 }
		}
	case slices.Contains(mysqlBinaries, t.name):
		c.Type = datatype.Binary
	case slices.Contains(mysqlTexts, t.name):
		m.compareAsBytes(&c, t)
	default:
		c.read = ""
	}
	return c
}

// withinScale keeps out the constants that an index would round to the column's scale.
func withinScale(scale int) func(any) bool {
	return func(value any) bool {
		number, isDecimal := value.(scalar.Decimal)
		return !isDecimal || number.Equal(number.Truncate(int32(scale)))
	}
}

// compareAsBytes gets around collations, which ignore case, accents and trailing blanks.
func (m *mysql) compareAsBytes(c *column, t mysqlType) {
	c.Type, c.unsorted = datatype.String, t.length == 0 || t.length*utf8.UTFMax > mysqlSortBytes
	c.key = "CAST(CONVERT(" + c.read + " USING utf8mb4) AS BINARY)"
	if t.name != "char" && t.name != "varchar" {
		c.read = "CONVERT(" + c.read + " USING utf8mb4)"
		return
	}
	c.indexed = func(value string) string {
		if plainASCII.MatchString(value) {
			return "'" + value + "'"
		}
		return ""
	}
}

var errNoSuchDate = errors.New("it is a zero date, or another that the calendar lacks")

// appendMySQL takes a value as the driver gives it from the binary protocol.
func appendMySQL(builder array.Builder, value any) error {
	switch value := value.(type) {
	case nil:
		builder.AppendNull()
		return nil
	case int64:
		return appendInteger(builder, value)
	case uint64:
		return appendMySQLText(builder, strconv.AppendUint(nil, value, 10))
	case []byte:
		return appendMySQLText(builder, value)
	case float32:
		if b, ok := builder.(*array.Float32Builder); ok {
			b.Append(value)
			return nil
		}
	case float64:
		if b, ok := builder.(*array.Float64Builder); ok {
			b.Append(value)
			return nil
		}
	}
	return errMalformed
}

func appendInteger(builder array.Builder, value int64) error {
	switch b := builder.(type) {
	case *array.BooleanBuilder:
		b.Append(value != 0)
	case *array.Int8Builder:
		b.Append(int8(value))
	case *array.Int16Builder:
		b.Append(int16(value))
	case *array.Int32Builder:
		b.Append(int32(value))
	case *array.Int64Builder:
		b.Append(value)
	case *array.Decimal128Builder:
		b.Append(decimal128.FromI64(value).IncreaseScaleBy(b.Type().(*arrow.Decimal128Type).Scale))
	default:
		return errMalformed
	}
	return nil
}

func appendMySQLText(builder array.Builder, text []byte) error {
	switch b := builder.(type) {
	case *array.StringBuilder:
		b.BinaryBuilder.Append(text)
		return unless(utf8.Valid(text), errNotUTF8)
	case *array.BinaryBuilder:
		b.Append(text)
		return nil
	case *array.Date32Builder:
		day, err := time.Parse(time.DateOnly, string(text))
		b.Append(arrow.Date32(day.Unix() / secondsPerDay))
		return unless(err == nil, errNoSuchDate)
	case *array.TimestampBuilder:
		moment, err := time.Parse(time.DateTime, string(text))
		b.Append(arrow.Timestamp(moment.UnixMicro()))
		return unless(err == nil, errNoSuchDate)
	case *array.Decimal128Builder:
		t := b.Type().(*arrow.Decimal128Type)
		number, ok := scalar.ParseDecimal(string(text))
		unscaled := number.Shift(t.Scale).BigInt()
		if !ok || unscaled.BitLen() > 127 || !decimal128.FromBigInt(unscaled).FitsInPrecision(t.Precision) {
			return errTooLarge
		}
		b.Append(decimal128.FromBigInt(unscaled))
		return nil
	}
	whole, err := strconv.ParseInt(string(text), 10, 64) // some servers give an aggregate of integers as a decimal
	if err != nil {
		return errMalformed
	}
	return appendInteger(builder, whole)
}
