package record

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
	"github.com/twmb/avro"
	"github.com/twmb/avro/ocf"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/scalar"
)

// openAvro gives each record as JSON that keeps every digit, so that it finds its columns as any other does.
func openAvro(s *source, content io.Reader) error {
	reader, err := ocf.NewReader(content)
	if err != nil {
		return s.unreadable(fmt.Sprintf("it is not Avro that Tarn reads (%.200s)", err))
	}
	s.closers = append(s.closers, reader)
	root, room := reader.Schema().Root(), 10*catalog.MaxColumns
	if s.declared = avroType(root.ExpandReferences(), &room); room < 0 {
		return s.unreadable("its schema has too many fields")
	}
	wrapped := s.declared.Kind != datatype.KindStruct
	if wrapped {
		s.declared = datatype.Struct(datatype.Field{Name: "value", Type: s.declared})
	}
	var text []byte
	s.next = func() (r row, err error) {
		var value any
		s.line++
		err = reader.Decode(&value)
		if errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
			return r, io.EOF
		} else if err != nil {
			return r, complainf("", "it is cut short or corrupt (%.200s)", err)
		}
		if wrapped || value == nil {
			value = map[string]any{"value": value}
		}
		if text = appendAvro(text[:0], value, s.declared); !utf8.Valid(text) {
			return r, complainf("", "a string is not UTF-8")
		}
		if r.object, err = s.parser.ParseBytes(text); err != nil {
			return r, complainf("", "it is too many levels deep")
		}
		r.text = text
		return r, nil
	}
	return nil
}

var avroTypes = map[string]datatype.Type{
	"null": datatype.Null, "boolean": datatype.Boolean, "int": datatype.Int, "long": datatype.Long, "float": datatype.Float,
	"double": datatype.Double, "bytes": datatype.Binary, "fixed": datatype.Binary,
}

// avroType is STRING for what SQL has no type for, such as a recursive record or most unions. Its value is then JSON.
func avroType(node *avro.SchemaNode, room *int) datatype.Type {
	switch *room--; {
	case *room < 0:
	case node.LogicalType == "date":
		return datatype.Date
	case strings.HasPrefix(node.LogicalType, "timestamp-"):
		return datatype.Timestamp
	case strings.HasPrefix(node.LogicalType, "local-timestamp-"):
		return datatype.TimestampNTZ
	case node.LogicalType == "decimal" && node.Precision > 0 && node.Precision <= datatype.MaxPrecision:
		return datatype.Decimal(node.Precision, node.Scale)
	case slices.Contains([]string{"decimal", "big-decimal", "uuid", "duration"}, node.LogicalType):
	case node.Type == "array":
		return datatype.Array(avroType(node.Items, room))
	case node.Type == "map":
		return datatype.Map(datatype.String, avroType(node.Values, room))
	case node.Type == "record" || node.Type == "error":
		fields := make([]datatype.Field, len(node.Fields))
		for i, field := range node.Fields {
			fields[i] = datatype.Field{Name: field.Name, Type: avroType(&field.Type, room)}
		}
		return datatype.Struct(fields...)
	case node.Type == "union":
		return unionType(node.Branches, room)
	default:
		if t, ok := avroTypes[node.Type]; ok {
			return t
		}
	}
	return datatype.String
}

func unionType(branches []avro.SchemaNode, room *int) (common datatype.Type) {
	for _, branch := range branches {
		switch t := avroType(&branch, room); {
		case t.Kind == datatype.KindNull:
		case common.Kind == datatype.KindNull:
			common = t
		case common.IsIntegral() && t.IsIntegral():
			common = datatype.Long
		case common.IsFloating() && t.IsFloating():
			common = datatype.Double
		default:
			common = datatype.String
		}
	}
	return common
}

func appendAvro(out []byte, value any, t datatype.Type) []byte {
	var element datatype.Type
	if t.Elem != nil {
		element = *t.Elem
	}
	switch value := value.(type) {
	case nil:
		return append(out, "null"...)
	case string:
		return scalar.AppendQuoted(out, value)
	case []byte:
		return append(base64.StdEncoding.AppendEncode(append(out, '"'), value), '"')
	case [16]byte:
		return scalar.AppendQuoted(out, uuid.UUID(value).String())
	case bool, int32, int64:
		return fmt.Append(out, value)
	case float32:
		return appendFloat(out, float64(value), scalar.Bits(t))
	case float64:
		return appendFloat(out, value, 64)
	case *big.Rat:
		digits, _ := value.FloatPrec() // a decimal has an end
		return append(out, value.FloatString(max(digits, t.Scale))...)
	case time.Duration: // a time of day, which Spark leaves a number
		if t.Kind == datatype.KindInt {
			return fmt.Append(out, value.Milliseconds())
		}
		return fmt.Append(out, value.Microseconds())
	case time.Time:
		layout := time.RFC3339Nano
		if t.Kind == datatype.KindDate {
			layout = time.DateOnly
		}
		return scalar.AppendQuoted(out, scalar.FormatTime(value, layout))
	case []any:
		out = append(out, '[')
		for i, item := range value {
			if i > 0 {
				out = append(out, ',')
			}
			out = appendAvro(out, item, element)
		}
		return append(out, ']')
	case map[string]any:
		out = append(out, '{')
		for _, field := range t.Fields {
			out = appendAvro(appendKey(out, field.Name), value[field.Name], field.Type)
		}
		if t.Kind != datatype.KindStruct {
			for _, key := range slices.Sorted(maps.Keys(value)) {
				out = appendAvro(appendKey(out, key), value[key], element)
			}
		}
		return append(out, '}')
	}
	return scalar.AppendQuoted(out, fmt.Sprintf("%+v", value))
}

func appendFloat(out []byte, value float64, bits int) []byte {
	if math.IsInf(value, 1) {
		return append(out, "Inf"...)
	}
	return strconv.AppendFloat(out, value, 'g', -1, bits)
}
