package iceberg

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/apache/iceberg-go"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/scalar"
	"tarn/format"
	"tarn/internal/errs"
)

var rowVerbs = []string{"DELETE", "UPDATE", "MERGE"}

func (s *Snapshot) describeColumns() (*format.Table, error) {
	layout := &format.Table{Encoding: format.Parquet, ByID: true, InnerByID: true, Thins: s.Metadata != nil && s.Metadata.Version() > 1}
	fields := Fields(s.schema)
	for i, field := range s.schema.Fields() {
		ids, err := readableIDs(field)
		if err == nil {
			layout.Rules, err = withRules(layout.Rules, field)
		}
		if err != nil {
			return nil, err
		}
		layout.Columns = append(layout.Columns, format.Column{Field: fields[i], Stored: fields[i], FieldID: ids})
	}
	if s.Metadata == nil {
		return layout, nil
	}
	for _, verb := range rowVerbs { // a copied row would lose its lineage
		if s.Metadata.Version() < vectorsFrom && s.properties()[modeProperty(verb)] != mergeOnRead {
			layout.Rewrites = append(layout.Rewrites, verb)
		}
	}
	layout.Derived, _ = s.derivedValues() // only writers need them, and CheckWritable tells those
	return layout, (&catalog.Body{Columns: fields}).Check()
}

// readableIDs is [FieldIDs] with what each field is in files that lack it. It refuses a type that the engine would misread.
func readableIDs(field iceberg.NestedField) (ids format.FieldID, err error) {
	switch field.Type.(type) {
	case iceberg.TimestampNsType, iceberg.TimestampTzNsType, iceberg.VariantType, iceberg.GeometryType, iceberg.GeographyType:
		return ids, errs.Unsupportedf("The Iceberg type %s of %s in SQL", field.Type, datatype.QuoteName(field.Name))
	}
	ids.ID = field.ID
	ids.Absent, err = defaultOf(field, field.InitialDefault)
	for _, child := range children(field.Type) {
		inner, innerErr := readableIDs(child)
		if ids.Inner = append(ids.Inner, inner); innerErr != nil {
			return ids, innerErr
		}
	}
	return ids, err
}

// withRules spells in SQL what the schema demands of a column's new values.
func withRules(rules catalog.TableRules, column iceberg.NestedField) (catalog.TableRules, error) {
	if condition := requiredInside(datatype.Backquote(column.Name), column.Type, 0); condition != "" {
		rules = rules.WithCheck("required inside "+column.Name, condition)
	}
	value, err := defaultOf(column, column.WriteDefault)
	if value == nil {
		return rules, err
	}
	t := nearestType(column.Type)
	text := scalar.Format(value, t)
	if t.Kind == datatype.KindTimestamp {
		text += "Z"
	}
	spelled := fmt.Sprintf("X'%x'", text)
	if t.Kind != datatype.KindBinary {
		spelled = fmt.Sprintf("CAST(CAST(%s AS STRING) AS %s)", spelled, t)
	}
	return rules.WithColumn(column.Name, catalog.ColumnRule{Default: spelled}), nil
}

// requiredInside is the condition that no required part of a value is NULL, or empty if it has none.
func requiredInside(value string, t iceberg.Type, depth int) string {
	var terms []string
	for i, child := range children(t) {
		part, each := value+"."+datatype.Backquote(child.Name), ""
		switch t.(type) {
		case *iceberg.ListType:
			each = value
		case *iceberg.MapType:
			each, child.Required = []string{"map_keys(", "map_values("}[i]+value+")", child.Required && i > 0
		}
		if each != "" {
			part = fmt.Sprint("element", depth)
		}
		var demands []string
		if child.Required {
			demands = append(demands, part+" IS NOT NULL")
		}
		if inner := requiredInside(part, child.Type, depth+1); inner != "" {
			demands = append(demands, inner)
		}
		if demand := strings.Join(demands, " AND "); demand != "" && each != "" {
			terms = append(terms, fmt.Sprintf("forall(%s, %s -> %s)", each, part, demand))
		} else if demand != "" {
			terms = append(terms, demand)
		}
	}
	if terms == nil {
		return ""
	}
	return fmt.Sprintf("(%s IS NULL OR %s)", value, strings.Join(terms, " AND "))
}

// CheckWritable implements [format.Snapshot].
func (s *Snapshot) CheckWritable() error {
	fields, err := iceberg.IndexByID(s.schema)
	if err != nil {
		return corrupt("its schema is not valid").Because(err)
	}
	for _, field := range fields {
		switch field.Type.(type) {
		case iceberg.FixedType, iceberg.UUIDType, iceberg.TimeType, iceberg.UnknownType:
			return errs.Unsupportedf("Changing with SQL an Iceberg table that has the type %s", field.Type)
		}
	}
	_, err = s.derivedValues()
	return err
}

// fingerprint starts the name of each file that Tarn writes with exactly these columns.
func fingerprint(layout *format.Table) string {
	digest := sha256.New()
	for _, column := range layout.Columns {
		fmt.Fprintf(digest, "%q %q %v\n", column.Name, column.Type, column.FieldID)
	}
	return fmt.Sprintf("%.6x", digest.Sum(nil))
}
