package analyze

import "slices"

// ReadsStream reports whether a stream is at or beneath root, a plan or an expression.
func ReadsStream(root any) bool { return streamReaders{}.reads(root) }

// streamReaders remembers which nodes read a stream.
type streamReaders map[any]bool

func (s streamReaders) reads(root any) bool {
	if found, known := s[root]; known {
		return found
	}
	s[root] = false // a recursive query comes back here
	found := false
	Walk(root, func(node any) bool {
		switch node := node.(type) {
		case *Scan:
			found = found || node.Table.Streamed
		case *Reference:
			found = found || s.reads(node.Definition.Plan) || node.Definition.Step != nil && s.reads(node.Definition.Step)
		case Plan:
			if any(node) != root {
				found = found || s.reads(node)
				return false
			}
		}
		return !found
	})
	s[root] = found
	return found
}

// NeedsState names a part of a plan, such as "an aggregate", for which a stream's rows depend on each other. It is
// empty if the plan works row by row, so that its results for all batches add up to its result for the whole stream.
func NeedsState(plan Plan) (part string) {
	s := streamReaders{}
	Walk(plan, func(node any) bool {
		if plan, isPlan := node.(Plan); isPlan && part == "" && s.reads(plan) {
			part = s.stateOf(plan)
		}
		return part == ""
	})
	return part
}

func (s streamReaders) stateOf(plan Plan) string {
	inputs, exprs := Parts(plan)
	switch {
	case slices.ContainsFunc(exprs, func(e Expr) bool { return s.reads(e) }):
		return "a stream in a subquery"
	case slices.ContainsFunc(exprs, func(e Expr) bool { return hasClass(e, Window) }):
		return "a window function"
	}
	switch plan := plan.(type) {
	case *Group:
		return "an aggregate"
	case *Limit:
		return "LIMIT or OFFSET"
	case *Project:
		if plan.Distinct {
			return "DISTINCT"
		}
	case *Join:
		return s.stateOfJoin(plan)
	case *SetOperation:
		if plan.Operator != "UNION" || !plan.All {
			return plan.Operator
		}
		if slices.ContainsFunc(inputs, func(input Plan) bool { return !s.reads(input) }) { // it would come again with each batch
			return "a union of a stream with rows that are none"
		}
	case *With:
		if slices.ContainsFunc(plan.Definitions, func(d *Definition) bool { return d.Step != nil && (s.reads(d.Plan) || s.reads(d.Step)) }) {
			return "a recursive query"
		}
		if !s.reads(plan.Plan) {
			return "a stream that the query does not use"
		}
	}
	return ""
}

func (s streamReaders) stateOfJoin(join *Join) string {
	switch left, right := s.reads(join.Left), s.reads(join.Right); {
	case left && right:
		return "a join of two streams"
	case join.Kind == "FULL" || left && join.Kind == "RIGHT" || right && join.Kind != "INNER" && join.Kind != "RIGHT":
		return "a stream on the optional side of a join"
	}
	return ""
}
