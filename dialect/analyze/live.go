package analyze

import "strings"

// liveColumns finds the columns whose values can matter to a plan's result. One that select lists only pass
// on, as those of a view or a mask do, is live only if something reads it in the end.
func liveColumns(plan Plan) map[*Column]bool {
	sources, roots := map[*Column][]Expr{}, asExprs(plan.Columns())
	follow := func(outputs []*Column, values []Expr) {
		for i, output := range outputs {
			sources[output] = append(sources[output], values[i])
		}
	}
	Walk(plan, func(node any) bool {
		switch node := node.(type) {
		case *Project:
			follow(node.Output, node.Exprs)
			for _, value := range node.Exprs {
				if node.Distinct || makesRows(value) || isVolatile(value) {
					roots = append(roots, value)
				}
			}
		case *SetOperation:
			for _, input := range node.Inputs {
				if follow(node.Output, asExprs(input.Columns())); node.Operator != "UNION" || !node.All {
					roots = append(roots, asExprs(input.Columns())...)
				}
			}
		case *Reference:
			for _, defined := range []Plan{node.Definition.Plan, node.Definition.Step} {
				if defined != nil {
					follow(node.Output, asExprs(defined.Columns()))
				}
			}
		case Plan:
			_, exprs := Parts(node)
			roots = append(roots, exprs...)
		}
		return true
	})
	live, seen := map[*Column]bool{}, map[Expr]bool{}
	for len(roots) > 0 {
		last := roots[len(roots)-1]
		if roots = roots[:len(roots)-1]; seen[last] {
			continue
		}
		switch seen[last] = true; e := last.(type) {
		case *Column:
			live[e], roots = true, append(roots, sources[e]...)
		case *Call:
			if e.SQL != existsSQL {
				roots = append(roots, e.Args...)
			}
		case *Lambda:
			roots = append(roots, e.Body)
		case *Subquery:
			roots = append(roots, asExprs(e.Plan.Columns())...)
		}
	}
	return live
}

func makesRows(e Expr) bool {
	call, ok := e.(*Call)
	return ok && strings.HasPrefix(call.SQL, "unnest(")
}
