package federation

import (
	"bytes"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/jackc/pgx/v5/pgtype"
)

// textDecoder appends a value from the text that the log has, so that it equals what a scan gives. It goes through the
// binary format, whose decoders know what Tarn's types can hold. The name is that of the type, or of an array's elements.
func textDecoder(types *pgtype.Map, name string, builder array.Builder) decoder {
	switch b := builder.(type) {
	case *array.ListBuilder:
		return textArrayDecoder(types, b, textDecoder(types, name, b.ValueBuilder()))
	case *array.StringBuilder:
		decode := decoderFor(pgtype.TextOID, b)
		return func(text []byte) error { return decode(castToText(name, text)) }
	}
	if name == "oid" {
		name = "int8"
	}
	t, _ := types.TypeForName(name) // pgx has each of postgresTypes
	decode, buffer := decoderFor(t.OID, builder), []byte{}
	return func(text []byte) error {
		value, err := t.Codec.DecodeValue(types, t.OID, pgtype.TextFormatCode, text)
		if _, infinite := value.(pgtype.InfinityModifier); infinite {
			return errNotFinite
		}
		if err == nil {
			buffer, err = types.Encode(t.OID, pgtype.BinaryFormatCode, value, buffer[:0])
		}
		if err != nil { // which may quote the value
			return errMalformed
		}
		return decode(buffer)
	}
}

// castToText is for the types whose cast differs from their output.
func castToText(name string, text []byte) []byte {
	switch {
	case name == "bpchar":
		return bytes.TrimRight(text, " ")
	case name != "inet" || bytes.ContainsRune(text, '/'):
		return text
	case bytes.ContainsRune(text, ':'):
		return append(bytes.Clone(text), "/128"...)
	}
	return append(bytes.Clone(text), "/32"...)
}

func textArrayDecoder(types *pgtype.Map, b *array.ListBuilder, decode decoder) decoder {
	return func(text []byte) (err error) {
		var elements pgtype.Array[pgtype.Text]
		if types.Scan(pgtype.TextArrayOID, pgtype.TextFormatCode, text, &elements) != nil {
			return errMalformed
		} else if len(elements.Dims) > 1 {
			return errDimensions
		}
		b.Append(true)
		for i := 0; err == nil && i < len(elements.Elements); i++ {
			if element := elements.Elements[i]; element.Valid {
				err = decode([]byte(element.String))
			} else {
				b.ValueBuilder().AppendNull()
			}
		}
		return err
	}
}
