package planning

import (
	"fmt"
	"slices"
	"strings"

	"github.com/apache/iceberg-go"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/analyze"
	"tarn/dialect/scalar"
	"tarn/format"
)

// maxListed is the most values of IN that become part of a query.
const maxListed = 1000

// Query is SQL that gives at least the rows and columns that a scan needs.
type Query struct {
	SQL        string
	Parameters map[string]*analyze.Literal
	// Columns are the result's, with the table's field ids.
	Columns []format.Column
}

// Query words a scan of a table whose schema has the given columns.
func (r Request) Query(name catalog.Name, schema *iceberg.Schema, columns []format.Column) (Query, error) {
	filter, err := r.filter(schema)
	if err != nil {
		return Query{}, err
	}
	needed, err := r.selected(schema)
	if err != nil {
		return Query{}, err
	}
	all := needed == nil || filter.opaque
	needed = append(needed, filter.reads...)
	w := &wording{columns: columns, Query: Query{Parameters: map[string]*analyze.Literal{}}}
	var items []string
	for _, column := range columns {
		if all || holdsAny(column.FieldID, needed) {
			items = append(items, quoted(column.Name))
			w.Columns = append(w.Columns, format.Column{Field: column.Field, Stored: column.Field, FieldID: column.FieldID})
		}
	}
	bound, err := iceberg.BindExpr(schema, filter.Expression, true)
	if err != nil {
		return Query{}, err
	}
	where, err := iceberg.VisitExpr(bound, w)
	w.SQL = fmt.Sprintf("SELECT %s FROM %s WHERE %s", strings.Join(items, ", "), quoted(name...), where)
	return w.Query, err
}

func holdsAny(id format.FieldID, wanted []int) bool {
	return slices.Contains(wanted, id.ID) || slices.ContainsFunc(id.Inner, func(inner format.FieldID) bool { return holdsAny(inner, wanted) })
}

// quoted quotes every part, since a plain name could be a keyword or a function.
func quoted(parts ...string) string {
	var names []string
	for _, part := range parts {
		names = append(names, datatype.Backquote(part))
	}
	return strings.Join(names, ".")
}

// wording writes a bound expression that has no NOT as SQL.
type wording struct {
	Query
	columns []format.Column
}

const always = "true"

func (*wording) VisitTrue() string                            { return always }
func (*wording) VisitFalse() string                           { return "false" }
func (*wording) VisitNot(string) string                       { return always }
func (*wording) VisitUnbound(iceberg.UnboundPredicate) string { return always }
func (*wording) VisitAnd(left, right string) string           { return "(" + left + " AND " + right + ")" }
func (*wording) VisitOr(left, right string) string            { return "(" + left + " OR " + right + ")" }

// conditions take a field and its constants. To Iceberg, NULL differs from every value.
var conditions = map[iceberg.Operation]string{
	iceberg.OpIsNull: "%[1]s IS NULL", iceberg.OpNotNull: "%[1]s IS NOT NULL",
	iceberg.OpLT: "%s < %s", iceberg.OpLTEQ: "%s <= %s", iceberg.OpGT: "%s > %s", iceberg.OpGTEQ: "%s >= %s",
	iceberg.OpEQ: "%s = %s", iceberg.OpNEQ: "(%s <> %s OR %[1]s IS NULL)",
	iceberg.OpIn: "%s IN (%s)", iceberg.OpNotIn: "(%s NOT IN (%s) OR %[1]s IS NULL)",
	iceberg.OpStartsWith: "startswith(%s, %s)", iceberg.OpNotStartsWith: "(NOT startswith(%s, %s) OR %[1]s IS NULL)",
}

func (w *wording) VisitBound(predicate iceberg.BoundPredicate) string {
	var literals []iceberg.Literal
	switch predicate := predicate.(type) {
	case iceberg.BoundLiteralPredicate:
		literals = append(literals, predicate.Literal())
	case iceberg.BoundSetPredicate:
		literals = predicate.Literals().Members()
	}
	path, t := w.locate(predicate.Ref().Field().ID)
	condition, known := conditions[predicate.Op()]
	// Clients differ on NaN and -0.0, and Tarn holds a UUID or a time as text, which has another order.
	_, isText := predicate.Ref().Type().(iceberg.StringType)
	if !known || path == nil || len(literals) > maxListed || literals != nil && (t.IsFloating() || t.Kind == datatype.KindString && !isText) {
		return always
	}
	var texts, names []string
	for _, literal := range literals {
		texts = append(texts, fmt.Sprint(singleValue(literal, predicate.Ref().Type())))
	}
	slices.Sort(texts) // a set's order would give equal scans different keys
	for _, text := range texts {
		value, err := scalar.Parse(text, t)
		if err != nil {
			return always
		}
		name := fmt.Sprint("p", len(w.Parameters))
		w.Parameters[name], names = &analyze.Literal{DataType: t, Value: value}, append(names, ":"+name)
	}
	return fmt.Sprintf(condition, quoted(path...), strings.Join(names, ", "))
}

// locate finds a column, or a field of a struct.
func (w *wording) locate(id int) (path []string, t datatype.Type) {
	var ids []format.FieldID
	t = datatype.Struct()
	for _, column := range w.columns {
		t.Fields, ids = append(t.Fields, column.Field), append(ids, column.FieldID)
	}
	for t.Kind == datatype.KindStruct {
		i := slices.IndexFunc(ids, func(inner format.FieldID) bool { return holdsAny(inner, []int{id}) })
		if path, t = append(path, t.Fields[i].Name), t.Fields[i].Type; ids[i].ID == id {
			return path, t.Unconstrained()
		}
		ids = ids[i].Inner
	}
	return nil, t
}
