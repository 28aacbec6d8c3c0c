package analyze

import (
	"slices"

	"tarn/catalog/datatype"
	"tarn/dialect/bounds"
)

// MergeSource is the source of a MERGE that needs no row of its table whose keys lie outside the source's.
type MergeSource struct {
	Plan
	// Keys are the positions of the columns that ON equates with something of the table's.
	Keys    []int
	targets []Expr
	changes *Project
}

func mergeJoin(changes *Project) (filter *Filter, chosen *Project, join *Join) {
	filter = changes.Input.(*Filter)
	chosen = filter.Plan.(*Project)
	join, _ = chosen.Input.(*Join)
	return filter, chosen, join
}

// KeyedSource is nil for any other statement, and for a source that cannot be stored.
func (m *Modification) KeyedSource() *MergeSource {
	changes, ok := m.Changes.(*Project)
	if !ok {
		return nil
	}
	_, _, join := mergeJoin(changes)
	if join == nil || join.Kind != "INNER" && join.Kind != "RIGHT" {
		return nil
	}
	row := datatype.Struct(Fields(join.Right)...)
	if slices.ContainsFunc([]datatype.Kind{datatype.KindNull, datatype.KindCalendar, datatype.KindYearMonth, datatype.KindDayTime}, row.Contains) {
		return nil
	}
	source := &MergeSource{Plan: join.Right, changes: changes}
	for _, term := range conjuncts(join.On) {
		call, _ := term.(*Call)
		for side := 0; call != nil && call.SQL == equalsSQL && side < 2; side++ {
			key := reducer{scan: &Scan{Output: join.Right.Columns()}}.path(call.Args[side])
			target := reducer{scan: &Scan{Output: join.Left.Columns()}}.path(call.Args[1-side])
			if len(key) == 1 && target != nil && boundsCarry(row.Fields[key[0]].Type, call.Args[1-side].Type()) {
				source.Keys, source.targets = append(source.Keys, key[0]), append(source.targets, call.Args[1-side])
			}
		}
	}
	if source.Keys == nil {
		return nil
	}
	return source
}

// boundsCarry reports whether a bound of one type is, as it stands, a value of the other.
func boundsCarry(from, to datatype.Type) bool {
	return from.IsIntegral() && to.IsIntegral() || from.Equal(to) && (from.Kind == datatype.KindString || from.Kind == datatype.KindDecimal || from.IsDatetime())
}

// Changes is [Modification.Changes] with the source's rows read from kept, which is nil if there are none. Ranges
// are those of its keys.
func (s *MergeSource) Changes(kept *Table, ranges []bounds.Range) Plan {
	filter, chosen, join := mergeJoin(s.changes)
	narrowed := &Join{Kind: join.Kind, Left: join.Left, Right: &Limit{Plan: s.Plan}, On: boolean(false)}
	if kept != nil {
		scan, terms := NewScan(kept), conjuncts(join.On)
		for i, target := range s.targets {
			if low, high := ranges[i].Min, ranges[i].Max; low != nil && high != nil {
				terms = append(terms, newCall(datatype.Boolean, "($0 >= $1)", target, &Literal{target.Type(), low}),
					newCall(datatype.Boolean, "($0 <= $1)", target, &Literal{target.Type(), high}))
			}
		}
		narrowed.Right = &Project{Input: scan, Output: s.Columns(), Exprs: asExprs(scan.Output)}
		narrowed.On = newCall(datatype.Boolean, andSQL(len(terms)), terms...)
	}
	chosen, changes := new(*chosen), new(*s.changes)
	chosen.Input, changes.Input = narrowed, &Filter{chosen, filter.Condition}
	return changes
}
