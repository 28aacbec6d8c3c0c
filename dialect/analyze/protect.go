package analyze

import (
	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/internal/errs"
)

// Protection is a row filter or mask that binds the user on a table.
type Protection struct {
	catalog.Binding
	Function *Stored
}

// protect is the only way from a scan into a query. It gives the rows and values that the user may see,
// and passes on any columns that follow the table's own.
func (a *analyzer) protect(scan *Scan) Plan {
	table := scan.Table
	if table.Protections == nil {
		return scan
	}
	var rows Plan = scan
	values := asExprs(scan.Output)
	for _, protection := range table.Protections {
		if protection.IsFilter() {
			rows = &Filter{scan, a.enforce(protection, scan, datatype.Boolean)}
		} else {
			i := datatype.FieldIndex(table.Columns, protection.Column)
			values[i] = a.enforce(protection, scan, table.Columns[i].Type)
		}
	}
	visible := &Project{Input: rows}
	for i, value := range values {
		visible.add(scan.Output[i].Name, value)
	}
	return &Barrier{Plan: visible, Name: table.Name}
}

// enforce casts in the function's own time zone. In the session's, a caller could move the line that a policy draws.
func (a *analyzer) enforce(protection Protection, scan *Scan, result datatype.Type) Expr {
	r, role := a.routine(protection.Function), "the table's "+protection.Role()
	if r.value == nil {
		panic(errs.Invalidf("NOT_A_SCALAR_FUNCTION", "The function of %s has been replaced by one that returns a table.", role))
	}
	var args []Expr
	for _, input := range protection.Inputs() {
		if input.Column == "" {
			args = append(args, r.home.constant(input.Constant))
		} else {
			args = append(args, scan.Output[datatype.FieldIndex(scan.Table.Columns, input.Column)])
		}
	}
	value := r.home.converted(r.inline(r.fit(r.home, args, role)), result, "The result of "+role)
	conceal(value)
	return a.resolveLookups(value, protection.IsFilter())
}
