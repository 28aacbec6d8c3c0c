package analyze

import "slices"

// Needs tells which columns a plan can do without. Wide tables and SELECT * make those the most.
type Needs struct {
	// Tables has, for each table that is scanned, which of its columns are read.
	Tables map[*Table][]bool
	// Idle holds the columns that a projection only passes on, and nothing then reads.
	Idle map[*Column]bool
}

// NeedsOf works out what a plan needs.
func NeedsOf(root Plan) Needs {
	var scans []*Scan
	pending, passedOn := slices.Clone(root.Columns()), map[*Column][]*Column{}
	use := func(exprs ...Expr) {
		for _, e := range exprs {
			switch e := e.(type) {
			case *Column:
				pending = append(pending, e)
			case *Subquery:
				pending = append(pending, e.Plan.Columns()...)
			}
		}
	}
	Walk(root, func(node any) bool {
		switch node := node.(type) {
		case *Scan:
			scans = append(scans, node)
		case *Project:
			for i, e := range node.Exprs {
				if column, ok := e.(*Column); ok && !node.Distinct {
					passedOn[node.Output[i]] = append(passedOn[node.Output[i]], column)
				} else {
					use(node.Output[i], e)
				}
			}
		case *SetOperation, *With: // which take their inputs' columns by position
			inputs, _ := Parts(node.(Plan))
			for _, input := range inputs {
				pending = append(pending, input.Columns()...)
			}
		case Plan:
			_, exprs := Parts(node)
			use(exprs...)
		case *Lambda:
			use(node.Body)
		case *Call:
			if node.SQL != existsSQL {
				use(node.Args...)
			}
		}
		return true
	})
	read := map[*Column]bool{}
	for i := 0; i < len(pending); i++ {
		if column := pending[i]; !read[column] {
			read[column], pending = true, append(pending, passedOn[column]...)
		}
	}
	needs := Needs{map[*Table][]bool{}, map[*Column]bool{}}
	for column := range passedOn {
		needs.Idle[column] = !read[column]
	}
	for _, scan := range scans {
		if needs.Tables[scan.Table] == nil {
			needs.Tables[scan.Table] = make([]bool, len(scan.Output))
		}
		for i, column := range scan.Output {
			needs.Tables[scan.Table][i] = needs.Tables[scan.Table][i] || read[column]
		}
	}
	return needs
}
