package syntax

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"tarn/catalog/datatype"
)

// PartitionField is what an Iceberg table is partitioned by: a column, a field of a struct, or a transform of one.
type PartitionField struct {
	// Transform is identity, year, month, day or hour, or else bucket or truncate, which have a Width.
	Transform string
	Width     int
	Source    []string
}

// AlterPartitions is ALTER TABLE … ADD, DROP or REPLACE PARTITION FIELD. Its fields are spelled by [PartitionField.String], or empty.
type AlterPartitions struct {
	On
	Drop, Add string
}

// String is a plain column's bare name, and SQL for anything else.
func (f PartitionField) String() string {
	quoted := make([]string, len(f.Source))
	for i, name := range f.Source {
		quoted[i] = datatype.QuoteName(name)
	}
	switch source := strings.Join(quoted, "."); {
	case f.Transform == "identity" && len(f.Source) == 1:
		return f.Source[0]
	case f.Width > 0:
		return fmt.Sprintf("%s(%d, %s)", f.Transform, f.Width, source)
	default:
		return fmt.Sprintf("%s(%s)", f.Transform, source)
	}
}

// ParsePartitionField is the reverse of [PartitionField.String].
func ParsePartitionField(text string) PartitionField {
	field, err := parseAll(Source(text), (*parser).partitionField)
	if err != nil || !strings.HasSuffix(text, ")") {
		return PartitionField{Transform: "identity", Source: []string{text}}
	}
	return field
}

var transformNames = map[string]string{
	"identity": "identity", "bucket": "bucket", "truncate": "truncate", "year": "year", "years": "year", "month": "month", "months": "month",
	"day": "day", "days": "day", "date": "day", "hour": "hour", "hours": "hour", "date_hour": "hour",
}

// atPartitionField is false at the definition of a column.
func (p *parser) atPartitionField() bool {
	return slices.Contains([]string{",", ")", "(", "."}, p.peekAt(1).key)
}

func (p *parser) partitionField() PartitionField {
	if p.peekAt(1).key != "(" {
		return PartitionField{Transform: "identity", Source: p.objectName().Parts}
	}
	field := PartitionField{Transform: transformNames[strings.ToLower(p.peek().text)]}
	if field.Transform == "" {
		panic(p.unexpected("a column, or 'bucket', 'truncate', 'year', 'month', 'day' or 'hour'"))
	}
	p.take()
	p.expect("(")
	switch {
	case field.Transform != "bucket" && field.Transform != "truncate":
		field.Source = p.objectName().Parts
	case p.peek().kind == tokenNumber:
		field.Width = p.width()
		p.expect(",")
		field.Source = p.objectName().Parts
	default:
		field.Source = p.objectName().Parts
		p.expect(",")
		field.Width = p.width()
	}
	p.expect(")")
	return field
}

func (p *parser) width() int {
	at, width := p.pos(), p.signedNumber()
	if width < 1 || width > math.MaxInt32 {
		panic(p.source.Errorf(at, "INVALID_PARTITION_TRANSFORM", "A width, or a number of buckets, is a positive INT."))
	}
	return int(width)
}

func (p *parser) alterPartitions() TableCommand {
	if !p.accept("ALTER TABLE") || p.at("IF EXISTS") {
		return nil
	}
	switch alter := (&AlterPartitions{On: On{p.objectName()}}); {
	case p.accept("ADD PARTITION FIELD"):
		alter.Add = p.partitionField().String()
		return alter
	case p.accept("DROP PARTITION FIELD"):
		alter.Drop = p.partitionField().String()
		return alter
	case p.accept("REPLACE PARTITION FIELD"):
		alter.Drop = p.partitionField().String()
		p.expect("WITH")
		alter.Add = p.partitionField().String()
		return alter
	}
	return nil
}
