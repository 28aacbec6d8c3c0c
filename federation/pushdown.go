package federation

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"tarn/catalog/datatype"
	"tarn/dialect/analyze"
	"tarn/dialect/bounds"
	"tarn/dialect/scalar"
)

// maxFilterBytes keeps a query below what any source accepts. The engine applies every filter itself too.
const maxFilterBytes = 512 << 10

// Whole is the query for all of the table.
func (r *Relation) Whole() (*Query, error) {
	return r.Plan(&analyze.Demand{Used: slices.Repeat([]bool{true}, len(r.columns))})
}

// Plan asks for as little as meets a demand, with only what the source answers exactly as the engine would.
// Unless the query summarizes, its columns are the used ones. There is no query for a table of files.
func (r *Relation) Plan(demand *analyze.Demand) (*Query, error) {
	if err := r.table.RequireReadable(demand.Used); err != nil || r.db == nil {
		return nil, err
	}
	where, exact := r.filter(demand.Where)
	if len(where) > maxFilterBytes {
		where, exact = "", false
	}
	q := &Query{relation: r, where: where}
	if q.where != "" {
		q.where = " WHERE " + q.where
	}
	var selected []string
	for i, c := range r.columns {
		if demand.Used[i] {
			selected, q.Columns, q.about = append(selected, c.read), append(q.Columns, c.Field), append(q.about, c.Name)
		}
	}
	if selected == nil {
		selected, q.Columns, q.about = []string{"1"}, datatype.FieldsOf(datatype.Int, "row"), []string{""}
	}
	q.selected = strings.Join(selected, ", ")
	switch {
	case exact && demand.Summary != nil:
		r.summarize(q, demand.Summary)
	case exact && demand.Top != nil:
		q.rest = r.top(demand.Top)
	}
	return q, nil
}

func (c column) sorts() bool { return c.key != "" && !c.unsorted }

func (r *Relation) top(top *analyze.Top) (clauses string) {
	var keys []string
	for _, by := range top.Order {
		if !r.columns[by.Column].sorts() {
			return ""
		}
		keys = append(keys, r.db.order(r.columns[by.Column].key, by.Descending, by.NullsFirst))
	}
	if keys != nil {
		clauses = " ORDER BY " + strings.Join(keys, ", ")
	}
	return clauses + " LIMIT " + strconv.FormatInt(top.Count, 10)
}

// summarize leaves q as it is unless the source can compute the whole summary.
func (r *Relation) summarize(q *Query, summary *analyze.Summary) {
	var selected, positions, about []string
	for i, key := range summary.Keys {
		// Of 0.0 and -0.0, which are one group, the source may show the other.
		if c := r.columns[key]; !c.sorts() || c.Type.IsFloating() {
			return
		}
		selected, positions, about = append(selected, r.columns[key].key), append(positions, strconv.Itoa(i+1)), append(about, r.columns[key].Name)
	}
	for _, measure := range summary.Measures {
		argument, name := "*", ""
		if measure.Column >= 0 {
			argument, name = r.columns[measure.Column].argument(measure), r.columns[measure.Column].Name
		}
		switch {
		case argument == "":
			return
		case measure.Distinct:
			argument = "DISTINCT " + argument
		}
		selected, about = append(selected, measure.Function+"("+argument+")"), append(about, name)
	}
	if positions != nil {
		q.rest = " GROUP BY " + strings.Join(positions, ", ")
	}
	q.selected, q.about, q.Columns, q.Summarizes = strings.Join(selected, ", "), about, summary.Columns(), true
}

// argument is what a source takes the measure of, or empty if it could answer otherwise than the engine.
func (c column) argument(measure analyze.Measure) string {
	switch t := c.Type; {
	case measure.Function == "count" && !measure.Distinct:
		return c.read
	case !c.sorts() || t.IsFloating(): // sums of floats depend on their order
		return ""
	case measure.Function == "sum" && t.Precision > datatype.MaxPrecision-10: // it could overflow
		return ""
	case measure.Function != "count" && t.Kind == datatype.KindBoolean: // PostgreSQL has no max of these
		return ""
	}
	return c.key
}

var comparisons = map[bounds.Operator]string{bounds.Less: " < ", bounds.AtMost: " <= ", bounds.Greater: " > ", bounds.AtLeast: " >= "}

// filter is SQL that keeps at least the rows that meet the condition, and if exact no others. Empty keeps all.
func (r *Relation) filter(condition bounds.Condition) (sql string, exact bool) {
	if condition.Operator != bounds.And && condition.Operator != bounds.Or {
		sql = r.test(condition)
		return sql, sql != ""
	}
	var terms []string
	exact = true
	for _, term := range condition.Terms {
		written, whole := r.filter(term)
		if exact = exact && whole; written != "" {
			terms = append(terms, written)
		} else if condition.Operator == bounds.Or {
			return "", whole
		}
	}
	switch {
	case len(terms) == 1:
		return terms[0], exact
	case condition.Operator == bounds.And && terms == nil:
		return "", exact
	case condition.Operator == bounds.And:
		return "(" + strings.Join(terms, " AND ") + ")", exact
	}
	return "(" + cmp.Or(strings.Join(terms, " OR "), "1 = 0") + ")", exact
}

func (r *Relation) test(condition bounds.Condition) string {
	c := r.columns[condition.Path[0]]
	switch {
	case len(condition.Path) > 1 || c.read == "":
		return ""
	case condition.Operator == bounds.IsNull:
		return c.read + " IS NULL"
	case condition.Operator == bounds.NotNull:
		return c.read + " IS NOT NULL"
	case c.key == "":
		return ""
	}
	literals, indexed := make([]string, len(condition.Values)), make([]string, len(condition.Values))
	for i, value := range condition.Values {
		if literals[i] = r.literal(c, value); literals[i] == "" {
			return ""
		}
		if text, ok := value.(string); ok && c.indexed != nil {
			indexed[i] = c.indexed(text)
		}
	}
	switch list := " IN (" + strings.Join(literals, ", ") + ")"; {
	case condition.Operator == bounds.NotIn:
		return c.key + " NOT" + list
	case condition.Operator != bounds.In:
		return c.key + comparisons[condition.Operator] + literals[0]
	case slices.Contains(indexed, ""):
		return c.key + list
	default:
		return "(" + r.db.quote(c.Name) + " IN (" + strings.Join(indexed, ", ") + ") AND " + c.key + list + ")"
	}
}

// literal is empty for a value that the source could compare with the column otherwise than the engine.
func (r *Relation) literal(c column, value any) string {
	if c.holds != nil && !c.holds(value) {
		return ""
	}
	switch value := value.(type) {
	case bool:
		return strconv.FormatBool(value)
	case string:
		if c.Type.Kind == datatype.KindString && utf8.ValidString(value) && !strings.ContainsRune(value, 0) {
			return r.db.text(value)
		}
	case scalar.Decimal:
		if c.Type.IsNumeric() && !c.Type.IsFloating() {
			return value.StringFixed(int32(max(0, value.Scale())))
		}
	case float64:
		if c.Type.IsFloating() { // only PostgreSQL's have a key
			return "'" + strconv.FormatFloat(value, 'g', -1, 64) + "'::float8"
		}
	case int64:
		if c.Type.IsDatetime() {
			return r.moment(c.Type.Kind, value)
		}
		if c.Type.IsIntegral() {
			return strconv.FormatInt(value, 10)
		}
	}
	return ""
}

func (r *Relation) moment(kind datatype.Kind, value int64) string {
	moment, layout := time.UnixMicro(value).UTC(), "2006-01-02 15:04:05.000000"
	if kind == datatype.KindDate {
		moment, layout = time.Unix(value*secondsPerDay, 0).UTC(), time.DateOnly
	}
	if moment.Year() < 1000 || moment.Year() > 9999 { // MySQL's range
		return ""
	}
	return r.db.moment(kind, moment.Format(layout))
}

const secondsPerDay = 24 * 60 * 60
