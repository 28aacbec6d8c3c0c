package analyze

import (
	"cmp"
	"maps"
	"slices"

	"tarn/catalog"
	"tarn/catalog/datatype"
)

// ResultColumn stands for the value of a scalar function.
const ResultColumn = "result"

// Link says that a column of a source feeds one of the result. To is empty for a column that is read, but feeds none.
type Link struct{ From, To string }

// Compare orders links by their source's column first.
func (l Link) Compare(other Link) int {
	return cmp.Or(cmp.Compare(l.From, other.From), cmp.Compare(l.To, other.To))
}

// Source is a table, view, function or path that a statement names, with what the statement takes from it.
type Source struct {
	Name     catalog.Name
	Function bool
	Path     string
	Links    []Link
}

// Flow lists a plan's sources. Its result goes to the given columns. Values flow; predicates only read.
func Flow(plan Plan, columns []datatype.Field) []*Source {
	results := map[string][]Expr{}
	for i, column := range plan.Columns() {
		results[columns[i].Name] = append(results[columns[i].Name], column)
	}
	return newTracer(plan).flow(results)
}

// Flow is [Flow] for the values that a modification assigns.
func (m *Modification) Flow() []*Source {
	results := map[string][]Expr{}
	for _, slot := range m.slots {
		name := m.Columns[slot.path[0]].Name
		results[name] = slices.AppendSeq(results[name], maps.Values(slot.values))
	}
	return newTracer(m.Changes).flow(results)
}

func (r *routine) flow() []*Source {
	if r.value != nil {
		return newTracer(r.value).flow(map[string][]Expr{ResultColumn: {r.value}})
	}
	return Flow(r.rows, Fields(r.rows))
}

type origin struct {
	source *Source
	column string
}

// tracer follows columns back to the relations that a statement names. It never looks inside those.
type tracer struct {
	sources []*Source
	byName  map[[3]string]*Source
	origins map[*Column]origin
	// feeds holds what each column is computed from, and reads all else that the statement depends on.
	feeds map[*Column][]Expr
	reads []Expr
}

func newTracer(root any) *tracer {
	t := &tracer{byName: map[[3]string]*Source{}, origins: map[*Column]origin{}, feeds: map[*Column][]Expr{}}
	Walk(root, func(node any) bool {
		plan, isPlan := node.(Plan)
		return !isPlan || t.visit(plan)
	})
	return t
}

func (t *tracer) visit(plan Plan) (descend bool) {
	_, exprs := Parts(plan)
	switch plan := plan.(type) {
	case *Scan:
		t.relation(plan, Source{Name: plan.Table.Name, Path: plan.Table.Path})
	case *Barrier:
		t.relation(plan, Source{Name: plan.Name, Function: plan.function})
		if plan.function { // its arguments have been put into its body
			arguments := asExprs(freeColumns(plan))
			for _, column := range plan.Columns() {
				t.feeds[column] = arguments
			}
		}
		return false
	case *Project, *Group:
		t.feed(plan, exprs)
	case *Values:
		for _, row := range plan.Rows {
			t.feed(plan, row)
		}
	case *Reference:
		if t.feed(plan, asExprs(plan.Definition.Plan.Columns())); plan.Definition.Step != nil {
			t.feed(plan, asExprs(plan.Definition.Step.Columns()))
		}
	case *SetOperation:
		for i, input := range plan.Inputs {
			if t.reads = append(t.reads, asExprs(input.Columns())...); i == 0 || plan.Operator != "EXCEPT" {
				t.feed(plan, asExprs(input.Columns()))
			}
		}
	default:
		t.reads = append(t.reads, exprs...)
	}
	return true
}

func (t *tracer) feed(plan Plan, values []Expr) {
	for i, column := range plan.Columns() {
		t.feeds[column] = append(t.feeds[column], values[i])
	}
}

func (t *tracer) relation(plan Plan, named Source) {
	if named.Name == nil && named.Path == "" { // an upload
		return
	}
	key := [3]string{catalog.Fold(named.Name.SQL()), named.Path}
	if named.Function {
		key[2] = string(catalog.Function)
	}
	if t.byName[key] == nil {
		t.byName[key], t.sources = &named, append(t.sources, &named)
	}
	barrier, _ := plan.(*Barrier)
	for _, column := range plan.Columns() {
		if barrier != nil && barrier.scalar {
			t.origins[column] = origin{t.byName[key], ResultColumn}
		} else if column.Name != "" { // a locator has no name
			t.origins[column] = origin{t.byName[key], column.Name}
		}
	}
}

func (t *tracer) flow(results map[string][]Expr) []*Source {
	linked := map[origin]bool{}
	for name, values := range results {
		for from := range t.originsOf(values) {
			from.source.Links, linked[from] = append(from.source.Links, Link{from.column, name}), true
		}
	}
	for _, columns := range [][]*Column{slices.Collect(maps.Keys(t.origins)), slices.Collect(maps.Keys(t.feeds))} {
		t.reads = append(t.reads, asExprs(slices.DeleteFunc(columns, func(column *Column) bool { return !column.named }))...)
	}
	for from := range t.originsOf(t.reads) {
		if !linked[from] {
			from.source.Links = append(from.source.Links, Link{From: from.column})
		}
	}
	for _, source := range t.sources {
		slices.SortFunc(source.Links, Link.Compare)
	}
	return t.sources
}

func (t *tracer) originsOf(values []Expr) map[origin]bool {
	found, seen := map[origin]bool{}, map[Expr]bool{}
	for pending := slices.Clone(values); len(pending) > 0; {
		value := pending[len(pending)-1]
		if pending = pending[:len(pending)-1]; seen[value] {
			continue
		}
		seen[value] = true
		switch value := value.(type) {
		case *Column:
			if from, stored := t.origins[value]; stored {
				found[from] = true
			}
			pending = append(pending, t.feeds[value]...)
		case *Call:
			pending = append(pending, value.valueArgs()...)
		case *Lambda:
			pending = append(pending, value.Body)
		case *Subquery:
			pending = append(pending, asExprs(value.Plan.Columns())...)
		}
	}
	return found
}

// valueArgs leaves out the arguments whose values do not reach the call's.
func (c *Call) valueArgs() []Expr {
	switch c.SQL {
	case existsSQL:
		return nil
	case failingSQL:
		return c.Args[2:]
	}
	return c.Args
}
