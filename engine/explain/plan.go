package explain

import (
	"fmt"
	"strings"

	"tarn/dialect/analyze"
)

type planner struct {
	labels
	files       map[*analyze.Table]Files
	extended    bool
	definitions map[*analyze.Definition]int
	// shown holds the subqueries so far: an alias can repeat one many times.
	shown map[*analyze.Subquery]bool
}

// Plan describes a query as Tarn analyzed it, down to each barrier. Extended adds each step's columns.
func Plan(plan analyze.Plan, files map[*analyze.Table]Files, extended bool) *Step {
	p := &planner{labelsOf(plan), files, extended, map[*analyze.Definition]int{}, map[*analyze.Subquery]bool{}}
	return p.step(plan)
}

func (p *planner) step(plan analyze.Plan) *Step {
	step := &Step{text: p.describe(plan)}
	if scan, ok := plan.(*analyze.Scan); ok {
		files, known := p.files[scan.Table]
		step.addFiles(files, known)
		step.addPushed(scan.Table)
	}
	if p.extended && len(plan.Columns()) > 0 {
		step.facts = append(step.facts, clause("gives ", each(plan.Columns(), func(column *analyze.Column) string {
			return p.of(column) + " " + shortened(column.DataType.Upper())
		})))
	}
	switch plan := plan.(type) {
	case *analyze.Barrier:
	case *analyze.With:
		for _, definition := range plan.Definitions {
			defined := &Step{text: "Define " + p.definition(definition), inputs: []*Step{p.step(definition.Plan)}}
			if definition.Step != nil {
				defined.text, defined.inputs = defined.text+" recursively", append(defined.inputs, p.step(definition.Step))
			}
			step.inputs = append(step.inputs, defined)
		}
		step.inputs = append(step.inputs, p.step(plan.Plan))
	default:
		inputs, exprs := analyze.Parts(plan)
		for _, input := range inputs {
			step.inputs = append(step.inputs, p.step(input))
		}
		for _, e := range exprs {
			step.inputs = append(step.inputs, p.subqueries(e)...)
		}
	}
	// The analyzer adds select lists that only cast or rename.
	if _, selects := plan.(*analyze.Project); selects && len(step.inputs) == 1 && step.inputs[0].text == step.text {
		step.inputs = step.inputs[0].inputs
	}
	return step
}

func (p *planner) subqueries(e analyze.Expr) (steps []*Step) {
	analyze.Walk(e, func(node any) bool {
		subquery, ok := node.(*analyze.Subquery)
		if ok && !p.shown[subquery] {
			p.shown[subquery] = true
			var input *Step
			if barrier, hidden := subquery.Plan.(*analyze.Barrier); hidden { // whose columns are named by a function's body
				input = &Step{text: p.describe(barrier)}
			} else {
				input = p.step(subquery.Plan)
			}
			steps = append(steps, &Step{text: "Subquery", inputs: []*Step{input}})
		}
		return !ok
	})
	return steps
}

func (p *planner) definition(definition *analyze.Definition) string {
	if p.definitions[definition] == 0 {
		p.definitions[definition] = len(p.definitions) + 1
	}
	return fmt.Sprintf("common table %d", p.definitions[definition])
}

func (p *planner) describe(plan analyze.Plan) string {
	switch plan := plan.(type) {
	case *analyze.Scan:
		return "Scan " + tableName(plan.Table)
	case *analyze.Barrier:
		return "Read " + plan.Name.String()
	case *analyze.Reference:
		return "Read " + p.definition(plan.Definition)
	case *analyze.With:
		return "With"
	case *analyze.Values:
		return "Values"
	case *analyze.Range:
		return fmt.Sprintf("Range from %d to %d by %d", plan.Start, plan.End, plan.Step)
	case *analyze.Filter:
		return "Filter " + p.of(plan.Condition)
	case *analyze.Project:
		return p.project(plan)
	case *analyze.Join:
		if plan.On == nil {
			return joinText("Join", plan.Kind) + " of all pairs"
		}
		return joinText("Join", plan.Kind) + " on " + p.of(plan.On)
	case *analyze.Group:
		aggregates := each(plan.Output[len(plan.Keys):], func(column *analyze.Column) string { return p.of(column) })
		return "Aggregate" + clause(" ", distinct(aggregates)) + clause(" by ", each(plan.Keys, p.of))
	case *analyze.Sort:
		return "Sort by " + list(each(plan.Keys, func(key analyze.SortKey) string { return p.of(key.Expr) + key.Direction() }))
	case *analyze.Limit:
		if plan.Count < 0 {
			return fmt.Sprintf("Offset %d", plan.Offset)
		}
		return strings.TrimSuffix(fmt.Sprintf("Limit %d offset %d", plan.Count, plan.Offset), " offset 0")
	case *analyze.SetOperation:
		text := plan.Operator[:1] + strings.ToLower(plan.Operator[1:])
		if plan.All {
			text += " all"
		}
		return text
	}
	return "Step"
}

func (p *planner) project(plan *analyze.Project) string {
	items := each(plan.Output, func(column *analyze.Column) string { return shortened(p.of(column)) })
	for i, e := range plan.Exprs {
		if _, constant := e.(*analyze.Literal); !constant && p.of(e) != items[i] {
			items[i] = p.of(e) + " AS " + items[i]
		}
	}
	if plan.Distinct {
		return "Select distinct " + list(items)
	}
	return "Select " + list(items)
}

func joinText(method, kind string) string {
	return method + " (" + strings.ToLower(strings.ReplaceAll(kind, "_", " ")) + ")"
}
