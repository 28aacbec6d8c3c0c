package federation

import (
	"regexp"
	"slices"
	"strings"

	"tarn/catalog/datatype"
)

// postgresType is a row of pg_type, with a column's modifier.
type postgresType struct {
	name, class string
	modifier    int
}

var (
	postgresTypes = map[string]datatype.Type{
		"bool": datatype.Boolean, "int2": datatype.Short, "int4": datatype.Int, "int8": datatype.Long,
		"float4": datatype.Float, "float8": datatype.Double, "text": datatype.String, "varchar": datatype.String, "bytea": datatype.Binary,
		"date": datatype.Date, "timestamp": datatype.TimestampNTZ, "timestamptz": datatype.Timestamp,
	}
	// postgresTexts are read as their text, like enums.
	postgresTexts = strings.Fields("bpchar char name citext uuid json jsonb xml inet cidr macaddr macaddr8 time timetz interval bit varbit ltree")
	canonicalUUID = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
)

// mapped is Tarn's type, and the source's that the value is cast to first, if any. Rounds marks a decimal that may lose digits.
func (t postgresType) mapped() (mapped datatype.Type, cast string, rounds bool) {
	const modifierOffset = 4
	precision, scale := (t.modifier-modifierOffset)>>16, (t.modifier-modifierOffset)&0xffff
	switch {
	case t.class == "e" || t.class == "b" && slices.Contains(postgresTexts, t.name):
		return datatype.String, "text", false
	case t.class != "b":
		return datatype.Null, "", false
	case t.name == "oid":
		return datatype.Long, "int8", false
	case t.name != "numeric":
		return postgresTypes[t.name], "", false
	case t.modifier < modifierOffset || scale > precision: // which includes a negative scale
		return wideDecimal(datatype.MaxPrecision), "", true
	case precision > datatype.MaxPrecision:
		return wideDecimal(scale), "", true
	}
	return datatype.Decimal(precision, scale), "", false
}

func (p *postgres) column(name string, t, element postgresType, utf8 bool) column {
	c, suffix := column{Field: datatype.Field{Name: name}}, ""
	if element.name != "" {
		t, suffix = element, "[]"
	}
	mapped, cast, rounds := t.mapped()
	if mapped.Kind == datatype.KindNull {
		return c
	}
	if c.Type, c.typeName, c.read = mapped, t.name, p.quote(name); cast != "" {
		c.read += "::" + cast + suffix
	}
	switch {
	case suffix != "":
		c.Type = datatype.Array(mapped)
	case rounds:
		c.key = rounded(c.read, mapped)
	case mapped.Kind == datatype.KindBinary:
	case p.Type == Redshift && (mapped.Kind == datatype.KindString || mapped.IsFloating()): // it ignores trailing blanks, and orders NaN its own way
	case mapped.Kind != datatype.KindString:
		c.key = c.read
	case utf8: // whose bytes are in the engine's order
		c.key = c.read + ` COLLATE "C"`
		c.indexed = func(value string) string {
			if cast == "" || t.name == "uuid" && canonicalUUID.MatchString(value) {
				return p.text(value)
			}
			return ""
		}
	}
	return c
}
