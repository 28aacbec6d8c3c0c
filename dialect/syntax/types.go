package syntax

import (
	"strconv"
	"strings"

	"tarn/catalog/datatype"
	"tarn/internal/errs"
)

var plainTypes = map[string]datatype.Type{
	"VOID": datatype.Null, "BOOLEAN": datatype.Boolean, "TINYINT": datatype.Byte, "BYTE": datatype.Byte,
	"SMALLINT": datatype.Short, "SHORT": datatype.Short, "INT": datatype.Int, "INTEGER": datatype.Int,
	"BIGINT": datatype.Long, "LONG": datatype.Long, "FLOAT": datatype.Float, "REAL": datatype.Float,
	"DOUBLE": datatype.Double, "STRING": datatype.String, "BINARY": datatype.Binary, "DATE": datatype.Date,
	"TIMESTAMP": datatype.Timestamp, "TIMESTAMP_LTZ": datatype.Timestamp, "TIMESTAMP_NTZ": datatype.TimestampNTZ,
	"VARIANT": datatype.Variant,
}

func (p *parser) dataType() datatype.Type {
	defer p.restoreDepth(p.depth)
	p.descend()
	if p.peek().kind != tokenWord {
		panic(p.unexpected("a data type"))
	}
	at, word := p.pos(), p.take().key
	if t, ok := plainTypes[word]; ok {
		return t
	}
	switch word {
	case "DECIMAL", "DEC", "NUMERIC":
		return p.decimalType(at)
	case "VARCHAR", "CHAR", "CHARACTER":
		if !p.at("(") {
			panic(p.source.Errorf(at, "DATATYPE_MISSING_SIZE", "%s needs a length, as in %[1]s(10). STRING needs none.", word))
		}
		return datatype.Type{Kind: datatype.KindString, Length: max(1, parenthesized(p, p.wholeNumber)), Padded: word != "VARCHAR"}
	case "INTERVAL":
		if !intervalWords[p.peek().key] {
			return datatype.Calendar
		}
		return p.intervalType()
	case "ARRAY", "MAP", "STRUCT":
		return p.nestedType(word)
	}
	panic(p.source.Errorf(at, "UNSUPPORTED_DATATYPE", "The data type %q is not supported.", word))
}

func (p *parser) wholeNumber() int {
	value, err := strconv.ParseInt(p.peek().text, 10, 32)
	if err != nil || p.peek().kind != tokenNumber {
		panic(p.unexpected("a whole number"))
	}
	p.take()
	return int(value)
}

func (p *parser) decimalType(at Pos) datatype.Type {
	precision, scale := 10, 0
	if p.accept("(") {
		if precision = p.wholeNumber(); p.accept(",") {
			scale = p.wholeNumber()
		}
		p.expect(")")
	}
	t, err := datatype.CheckedDecimal(precision, scale)
	if err != nil {
		panic(p.source.Errorf(at, errs.From(err).Class, "%s", errs.From(err).Message))
	}
	return t
}

func (p *parser) intervalType() datatype.Type {
	at, from := p.pos(), p.intervalUnit()
	to := from
	if p.accept("TO") {
		to = p.intervalUnit()
	}
	if to < from || from <= datatype.Month && to > datatype.Month {
		panic(p.source.Errorf(at, "PARSE_SYNTAX_ERROR", "There is no interval from %s to %s.", from, to))
	}
	return datatype.Interval(from, to)
}

func (p *parser) intervalUnit() datatype.Unit {
	for unit := datatype.Year; unit <= datatype.Second; unit++ {
		if p.accept(strings.ToUpper(unit.String())) {
			return unit
		}
	}
	panic(p.unexpected("YEAR, MONTH, DAY, HOUR, MINUTE or SECOND"))
}

func (p *parser) nestedType(word string) (t datatype.Type) {
	if word == "STRUCT" && p.accept("<>") {
		panic(p.unsupported("A struct with no fields"))
	}
	p.expect("<")
	switch word {
	case "ARRAY":
		t = datatype.Array(p.innerType())
	case "MAP":
		key := p.innerType()
		p.expect(",")
		t = datatype.Map(key, p.innerType())
	default:
		t = p.structType()
	}
	p.expect(">")
	return t
}

func (p *parser) innerType() datatype.Type {
	t := p.dataType()
	if t.Length > 0 {
		panic(p.unsupported("CHAR or VARCHAR inside another type"))
	}
	return t
}

func (p *parser) structType() datatype.Type {
	seen := map[string]bool{}
	return datatype.Struct(commaList(p, func() datatype.Field {
		at, field := p.pos(), p.structField()
		if seen[strings.ToLower(field.Name)] {
			panic(p.source.Errorf(at, "COLUMN_ALREADY_EXISTS", "The struct has two fields named `%s`.", field.Name))
		}
		seen[strings.ToLower(field.Name)] = true
		return field
	})...)
}

func (p *parser) structField() datatype.Field {
	field := datatype.Field{Name: p.identifier()}
	p.accept(":")
	if field.Type = p.innerType(); p.at("NOT NULL") && !p.allNullable {
		panic(p.unsupported("NOT NULL inside a struct"))
	}
	p.accept("NOT NULL")
	if p.accept("COMMENT") {
		field.Comment = p.text()
	}
	return field
}
