package analyze

import (
	"fmt"
	"slices"
	"strings"

	"tarn/catalog/datatype"
	"tarn/dialect/syntax"
	"tarn/internal/errs"
)

// Modification is an UPDATE, DELETE or MERGE, in two steps. The first, Changes, sees the table only as its user
// may, and is run once and kept. The second applies what it gave to the stored rows: see [Modification.Rows].
type Modification struct {
	// Changes has a row for each that is touched: where it is stored, or NULL if it is new, then the position of
	// its clause in Actions, and then the values that the clause assigns.
	Changes Plan
	Actions []syntax.Action
	// Repeatable is set if it is no error that Changes names a stored row twice.
	Repeatable bool
	// Target may have gained columns.
	Target

	env     *Environment
	private bool
	slots   []*slot
}

// slot is a column of [Modification.Changes], for one column of the table or one field inside it.
type slot struct {
	path []int
	// values is by clause. given lists the clauses whose value is the statement's own.
	values map[int]Expr
	given  []int
}

// Modify analyzes a statement on table. Located is the same table with a last column that says where each row is stored.
func Modify(source syntax.Source, node *syntax.Modify, table, located *Table, target Target, env *Environment) (_ *Modification, err error) {
	defer errs.Catch(&err)
	a := newAnalyzer(env, source)
	a.opened[table.Name.SQL()] = table
	m := &modifier{analyzer: a, node: node, Modification: &Modification{Target: target, env: env, private: table.Protections != nil}}
	m.Columns, m.qualifier = slices.Clone(m.Columns), table.Name
	if node.Alias.Name != "" {
		m.qualifier = []string{node.Alias.Name}
	}
	if node.Replacing != nil {
		m.shared = map[string]*Definition{syntax.ReplacingRows: {Plan: a.query(node.Replacing, nil)}}
	}
	rows := m.join(a.protect(NewScan(located)))
	chosen := &Project{Input: rows}
	m.chooseClauses(chosen)
	if node.Evolve {
		m.evolveFields()
	}
	for number, clause := range node.Clauses {
		m.Actions = append(m.Actions, clause.Action)
		m.assignAll(number, clause)
	}
	if m.fillInserts(); m.private {
		m.refuseProbes(table.Protections)
	}
	m.Changes = m.changes(chosen)
	if node.Replacement != nil {
		m.addReplacement()
	}
	matched := slices.IndexFunc(node.Clauses, func(clause syntax.Clause) bool { return clause.Match == syntax.Matched })
	m.Repeatable = matched >= 0 && node.Clauses[matched].Action == syntax.DeleteRow && node.Clauses[matched].Condition == nil
	return m.Modification, nil
}

type modifier struct {
	*analyzer
	*Modification
	node           *syntax.Modify
	qualifier      []string
	target, origin []binding
	// shared holds the query of REPLACE ON, which is read twice and runs once.
	shared map[string]*Definition
	// locator is NULL in a row that is only in the source, and present in one that is only in the target.
	locator, present, clause Expr
}

func (m *modifier) has(match syntax.Match) bool {
	return slices.ContainsFunc(m.node.Clauses, func(clause syntax.Clause) bool { return clause.Match == match })
}

func (m *modifier) scope(match syntax.Match) *scope {
	return &scope{bindings: [...][]binding{slices.Concat(m.target, m.origin), m.origin, m.target}[match], ctes: m.shared}
}

func (m *modifier) join(visible Plan) Plan {
	columns := visible.Columns()
	m.target, m.locator, m.present = bind(m.qualifier, columns[:len(columns)-1]), columns[len(columns)-1], boolean(true)
	if m.node.Source == nil {
		if m.node.Condition == nil {
			return visible
		}
		return &Filter{visible, m.condition(m.node.Condition, m.scope(syntax.Matched), "WHERE")}
	}
	source, bindings := m.relation(m.node.Source, nil, nil)
	marked := &Project{Input: source}
	for _, b := range bindings {
		b.value = marked.carry(b)
		m.origin = append(m.origin, b)
	}
	m.present = marked.add("", boolean(true))
	join := &Join{Kind: "INNER", Left: visible, Right: marked, On: m.condition(m.node.Condition, m.scope(syntax.Matched), "ON")}
	switch inserts, keeps := m.has(syntax.OnlyInSource), m.has(syntax.OnlyInTarget); {
	case inserts && keeps:
		join.Kind = "FULL"
	case inserts:
		join.Kind = "RIGHT"
	case keeps:
		join.Kind = "LEFT"
	}
	return join
}

// chooseClauses passes the joined rows on, with the number of the first clause that takes each.
func (m *modifier) chooseClauses(chosen *Project) {
	none := &Literal{DataType: datatype.Int}
	first := [...]Expr{none, none, none}
	for number, clause := range slices.Backward(m.node.Clauses) {
		var condition Expr = boolean(true)
		if clause.Condition != nil {
			condition = m.condition(clause.Condition, m.scope(clause.Match), "WHEN")
		}
		first[clause.Match] = either(condition, integer(number), first[clause.Match])
	}
	number := first[syntax.Matched]
	if m.node.Source != nil {
		number = either(m.apply(anywhere, "isnull", m.locator), first[syntax.OnlyInSource],
			either(m.apply(anywhere, "isnull", m.present), first[syntax.OnlyInTarget], number))
	}
	m.clause, m.locator = chosen.add("", number), chosen.add("", m.locator)
	for _, side := range [][]binding{m.target, m.origin} {
		for i, b := range side {
			side[i].value = chosen.carry(b)
		}
	}
}

func (m *modifier) assignAll(number int, clause syntax.Clause) {
	s := m.scope(clause.Match)
	if clause.Set == nil && clause.Action != syntax.DeleteRow {
		m.assignStar(number, clause)
	}
	for _, assignment := range clause.Set {
		var value Expr
		if !m.isDefault(assignment.Value, s) {
			value = m.requireScalar(assignment.Value, m.expr(assignment.Value, s), "An assignment")
		}
		path := m.path(assignment.Target, value)
		if clause.Action == syntax.InsertRow && len(path) > 1 {
			panic(m.errorf(assignment.Target, "DELTA_NESTED_FIELDS_NEED_RENAME", "INSERT takes whole columns, not the fields inside them."))
		}
		m.assign(assignment.Target, number, path, value)
	}
}

// assignStar gives each column the source's of the same name.
func (m *modifier) assignStar(number int, clause syntax.Clause) {
	source := m.scope(syntax.OnlyInSource)
	for _, b := range m.origin {
		if m.node.Evolve && !b.hidden() && datatype.FieldIndex(m.Columns, b.name) < 0 {
			m.Columns = append(m.Columns, datatype.Field{Name: b.name, Type: b.value.Type().Unconstrained()})
		}
	}
	for i, column := range m.Columns {
		name, rule := &syntax.Name{Pos: clause.Pos, Parts: []string{column.Name}}, m.Rules.Of(column.Name)
		if value := m.resolve(name, source); value != nil {
			m.assign(name, number, []int{i}, value)
		} else if !m.node.Evolve && rule.Generated == "" && rule.Identity == nil {
			panic(m.errorf(clause, "DELTA_MERGE_UNRESOLVED_EXPRESSION", "* needs the column %s in the source.", quote(column.Name)))
		}
	}
}

// unqualified is the target of an assignment without the table's name.
func (m *modifier) unqualified(name *syntax.Name) []string {
	parts := name.Parts
	for n := min(len(m.qualifier), len(parts)-1); n > 0; n-- {
		if (binding{qualifier: m.qualifier}).qualifiedBy(parts[:n]) && (m.node.Evolve || datatype.FieldIndex(m.Columns, parts[n]) >= 0) {
			return parts[n:]
		}
	}
	return parts
}

// path finds the target of an assignment: a column's position, and then those of the fields inside it.
func (m *modifier) path(name *syntax.Name, value Expr) []int {
	parts := m.unqualified(name)
	if datatype.FieldIndex(m.Columns, parts[0]) < 0 {
		if !m.node.Evolve || value == nil || len(parts) > 1 || m.scope(syntax.OnlyInSource).named(parts[0]) == nil {
			panic(m.unresolved(name, m.scope(syntax.OnlyInTarget)))
		}
		m.Columns = append(m.Columns, datatype.Field{Name: parts[0], Type: value.Type().Unconstrained()})
	}
	var path []int
	for t := datatype.Struct(m.Columns...); len(parts) > 0; parts = parts[1:] {
		i := datatype.FieldIndex(t.Fields, parts[0])
		if i < 0 {
			panic(m.errorf(name, "FIELD_NOT_FOUND", "There is no field %s in %s.", quote(parts[0]), t))
		}
		path, t = append(path, i), t.Fields[i].Type
	}
	return path
}

func (m *Modification) fieldAt(path []int) datatype.Field {
	field := m.Columns[path[0]]
	for _, i := range path[1:] {
		field = field.Type.Fields[i]
	}
	return field
}

// assign takes a nil value for DEFAULT.
func (m *modifier) assign(name *syntax.Name, clause int, path []int, value Expr) {
	field, rule := m.fieldAt(path), m.Rules.Of(m.Columns[path[0]].Name)
	for _, other := range m.slots {
		if shared := min(len(path), len(other.path)); other.values[clause] != nil && slices.Equal(path[:shared], other.path[:shared]) {
			panic(m.errorf(name, "DELTA_CONFLICT_SET_COLUMN", "%s is assigned twice.", quote(name.Parts...)))
		}
	}
	switch {
	case rule.Identity != nil && m.node.Clauses[clause].Action == syntax.UpdateRow:
		panic(m.errorf(name, "DELTA_IDENTITY_COLUMNS_UPDATE_NOT_SUPPORTED", "The identity column %s cannot be updated.", quote(field.Name)))
	case value == nil && len(path) > 1:
		panic(m.errorf(name, "UNSUPPORTED_FEATURE", "DEFAULT for a field inside a column is not supported."))
	case value == nil:
		m.slot(path).values[clause] = m.constrained(m.absent(&m.Target, field), path[0])
		return
	case len(path) == 1:
		m.requireGivable(field)
	}
	slot := m.slot(path)
	slot.values[clause] = constrained(m.stored(value, field, namesMatch(value.Type(), field.Type)), field)
	slot.given = append(slot.given, clause)
}

// namesMatch is false for a struct that names none of a column's fields, such as struct(1, 2), which goes by position.
func namesMatch(from, to datatype.Type) bool {
	for from.Elem != nil && to.Elem != nil {
		from, to = *from.Elem, *to.Elem
	}
	return slices.ContainsFunc(from.Fields, func(field datatype.Field) bool { return datatype.FieldIndex(to.Fields, field.Name) >= 0 })
}

func (m *Modification) slotIndex(path []int) int {
	return slices.IndexFunc(m.slots, func(s *slot) bool { return slices.Equal(s.path, path) })
}

func (m *modifier) slot(path []int) *slot {
	if i := m.slotIndex(path); i >= 0 {
		return m.slots[i]
	}
	m.slots = append(m.slots, &slot{path: path, values: map[int]Expr{}})
	return m.slots[len(m.slots)-1]
}

func (m *modifier) fillInserts() {
	for clause, action := range m.Actions {
		for i := 0; action == syntax.InsertRow && i < len(m.Columns); i++ {
			if slot := m.slot([]int{i}); slot.values[clause] == nil {
				slot.values[clause] = m.constrained(m.absent(&m.Target, m.Columns[i]), i)
			}
		}
	}
}

func (m *modifier) changes(chosen Plan) *Project {
	changes := &Project{Input: &Filter{chosen, m.apply(anywhere, "isnotnull", m.clause)}}
	changes.add("", m.locator)
	changes.add("", m.clause)
	for _, slot := range m.slots {
		var value Expr = &Literal{DataType: m.fieldAt(slot.path).Type.Unconstrained()}
		for clause := range m.Actions {
			if assigned := slot.values[clause]; assigned != nil {
				value = either(among(m.clause, clause), assigned, value)
			}
		}
		changes.add("", value)
	}
	return changes
}

func among(clause Expr, numbers ...int) Expr {
	if len(numbers) == 0 {
		return boolean(false)
	}
	return newCall(datatype.Boolean, "($0 IN ("+strings.ReplaceAll(strings.Trim(fmt.Sprint(numbers), "[]"), " ", ", ")+"))", clause)
}

// addReplacement adds the rows of REPLACE WHERE or REPLACE ON, as those of a last clause.
func (m *modifier) addReplacement() {
	deleted, rows := m.Changes.(*Project), m.insertIn(&scope{ctes: m.shared}, m.node.Replacement, &m.Target)
	inserted, clause := &Project{Input: rows}, len(m.Actions)
	var number Expr = integer(clause)
	if m.shared == nil {
		holds := m.condition(m.node.Condition, &scope{bindings: bind(m.qualifier, rows.Columns())}, "WHERE")
		number = failing(number, notTrue(holds), failure("DELTA_REPLACE_WHERE_MISMATCH", "A new row does not meet the condition of REPLACE WHERE."))
	}
	inserted.add("", &Literal{DataType: datatype.Long})
	inserted.add("", number)
	for i, column := range rows.Columns() {
		m.slot([]int{i}).values[clause] = inserted.add("", column)
		deleted.add("", &Literal{DataType: column.DataType})
	}
	m.Actions = append(m.Actions, syntax.InsertRow)
	m.Changes = &SetOperation{Output: fresh(deleted.Output), Operator: "UNION", All: true, Inputs: []Plan{deleted, inserted}}
	if m.shared != nil {
		m.Changes = &With{m.Changes, []*Definition{m.shared[syntax.ReplacingRows]}}
	}
}
