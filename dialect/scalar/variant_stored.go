package scalar

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/parquet/variant"
	"github.com/tidwall/gjson"

	"tarn/catalog/datatype"
	"tarn/internal/errs"
)

// maxVariantDepth is Spark's limit on JSON, and below what the decoder takes.
const maxVariantDepth = 1000

// variantKernels convert between a VARIANT and Parquet's binary encoding of it.
var variantKernels = map[string]Kernel{
	"variant_json": total(datatype.String, func(args Args) any { return variantJSON(args.text(0)) }),
	// variant_encode gives the value and the metadata.
	"variant_encode": returning(datatype.Array(datatype.Binary), func(args Args) (any, error) {
		var b variant.Builder
		err := buildVariant(&b, gjson.Parse(args.text(0)), 0)
		built, buildErr := b.Build()
		if err = errors.Join(err, buildErr); err != nil {
			return nil, errs.Invalidf("VARIANT_SIZE_LIMIT",
				"A VARIANT cannot be stored: it has a key twice in one object, over %d levels, or over 128 MiB of keys.", maxVariantDepth)
		}
		return []any{string(built.Bytes()), string(built.Metadata().Bytes())}, nil
	}),
	"variant_decode": decoding(appendVariant),
	// variant_assemble takes all that a file has of a VARIANT, which may be shredded, as the fields of an object.
	"variant_assemble": decoding(func(out []byte, group variant.Value) []byte {
		stored, _ := fieldOf(group, "metadata")
		out, present := appendShredded(out, valid(variant.NewMetadata(stored.Value().([]byte))), group)
		if !present {
			return append(out, "null"...)
		}
		return out
	}),
}

// decoding is a kernel on a struct of a value and its metadata. What is not valid makes read panic.
func decoding(read func(out []byte, value variant.Value) []byte) Kernel {
	return returning(datatype.String, func(args Args) (text any, err error) {
		defer func() {
			if recover() != nil {
				err = errs.Invalidf("MALFORMED_VARIANT", "A stored VARIANT is not valid.")
			}
		}()
		parts := Args(args[0].([]any))
		return string(read(nil, valid(variant.New([]byte(parts.text(1)), []byte(parts.text(0)))))), nil
	})
}

func valid[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func buildVariant(b *variant.Builder, value gjson.Result, depth int) (err error) {
	switch {
	case value.Type == gjson.Null:
		return b.AppendNull()
	case value.IsBool():
		return b.AppendBool(value.Bool())
	case value.Type == gjson.Number:
		return buildNumber(b, value)
	case value.Type == gjson.String:
		if stored, marked := markedBytes(value.Raw); marked {
			return b.UnsafeAppendEncoded(stored)
		}
		return b.AppendString(value.Str)
	case depth == maxVariantDepth:
		return errors.New("too deep")
	}
	start, isArray := b.Offset(), value.IsArray()
	var elements []int
	var fields []variant.FieldEntry
	for key, part := range value.ForEach {
		if isArray {
			elements = append(elements, b.NextElement(start))
		} else {
			fields = append(fields, b.NextField(start, key.Str))
		}
		if err := buildVariant(b, part, depth+1); err != nil {
			return err
		}
	}
	if isArray {
		return b.FinishArray(start, elements)
	}
	return b.FinishObject(start, fields)
}

func buildNumber(b *variant.Builder, number gjson.Result) error {
	if whole, err := strconv.ParseInt(number.Raw, 10, 64); err == nil {
		return b.AppendInt(whole)
	}
	if exact, ok := ParseDecimal(number.Raw); ok && fitsVariant(exact) && !strings.ContainsAny(number.Raw, "eE") {
		return b.UnsafeAppendEncoded(storedDecimal(exact))
	}
	return b.AppendFloat64(number.Num)
}

// appendVariant writes a stored value as a query holds it.
func appendVariant(out []byte, stored variant.Value) []byte {
	switch value := stored.Value().(type) {
	case nil:
		return append(out, "null"...)
	case bool:
		return strconv.AppendBool(out, value)
	case int8:
		return strconv.AppendInt(out, int64(value), 10)
	case int16:
		return strconv.AppendInt(out, int64(value), 10)
	case int32:
		return strconv.AppendInt(out, int64(value), 10)
	case int64:
		return strconv.AppendInt(out, value, 10)
	case string:
		return appendQuoted(out, value)
	case variant.ArrayValue:
		out = append(out, '[')
		for element := range value.Values() {
			out = appendVariant(separate(out), element)
		}
		return append(out, ']')
	case variant.ObjectValue:
		out = append(out, '{')
		for key, field := range value.Values() {
			out = appendVariant(append(appendQuoted(separate(out), key), ':'), field)
		}
		return append(out, '}')
	default:
		if exact, ok := variantDecimal(value); ok && fitsVariant(exact) {
			return appendVariantDecimal(out, exact)
		}
		return appendMarked(out, stored.Bytes())
	}
}

func fieldOf(object variant.Value, name string) (_ variant.Value, present bool) {
	field, err := object.Value().(variant.ObjectValue).ValueByKey(name)
	return field.Value, err == nil && field.Value.Type() != variant.Null
}

// appendShredded puts a value together from a group of value and typed_value, by Parquet's rules for shredding.
func appendShredded(out []byte, keys variant.Metadata, group variant.Value) (_ []byte, present bool) {
	if group.Type() == variant.Null {
		return out, false
	}
	rest, hasRest := fieldOf(group, "value")
	if hasRest {
		rest = valid(variant.NewWithMetadata(keys, rest.Value().([]byte)))
	}
	switch typed, hasTyped := fieldOf(group, "typed_value"); {
	case !hasTyped && !hasRest:
		return out, false
	case !hasTyped:
		return appendVariant(out, rest), true
	case typed.Type() == variant.Array:
		out = append(out, '[')
		for element := range typed.Value().(variant.ArrayValue).Values() {
			if out, present = appendShredded(separate(out), keys, element); !present {
				out = append(out, "null"...)
			}
		}
		return append(out, ']'), true
	case typed.Type() != variant.Object:
		return appendVariant(out, typed), true
	default:
		fields := map[string][]byte{}
		if hasRest {
			for key, field := range rest.Value().(variant.ObjectValue).Values() {
				fields[key] = appendVariant(nil, field)
			}
		}
		for key, field := range typed.Value().(variant.ObjectValue).Values() {
			if fields[key], present = appendShredded(nil, keys, field); !present {
				delete(fields, key)
			}
		}
		out = append(out, '{')
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			out = append(append(appendQuoted(separate(out), key), ':'), fields[key]...)
		}
		return append(out, '}'), true
	}
}
