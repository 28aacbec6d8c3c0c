package analyze

import (
	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/syntax"
)

// past reads an earlier state of a table that no filter or mask covers: the environment refuses any other.
func (a *analyzer) past(ref *syntax.TableRef, past catalog.Past, outer *scope) (*Scan, []string) {
	if a.streaming != nil {
		panic(a.errorf(ref, "NOT_A_STREAM", "An earlier version of a table cannot be read as a stream."))
	}
	present, bindings := a.relation(&syntax.TableRef{Name: ref.Name}, outer, nil)
	var table *Table
	if scan, ok := present.(*Scan); ok {
		table = scan.Table
	} else if name, err := a.Qualify(catalog.Table, ref.Parts); err == nil && Has[*Barrier](present) {
		table = a.opened[name.SQL()]
	}
	if table == nil || table.View != nil {
		panic(a.errorf(ref, "UNSUPPORTED_FEATURE.TIME_TRAVEL", "Only a table has earlier versions, and %s is none.", quote(ref.Parts...)))
	}
	return NewScan(must(a.OpenPast(table, past))), bindings[0].qualifier
}

func (a *analyzer) asOf(node *syntax.AsOf, outer *scope) (Plan, []binding) {
	scan, qualifier := a.past(node.TableRef, catalog.Past{From: a.moment(node.Moment)}, outer)
	return a.aliased(scan, qualifier, node.Alias)
}

func (a *analyzer) tableChanges(node *syntax.TableFunction) Plan {
	if len(node.Args) < 2 || len(node.Args) > 3 || node.Named != nil {
		panic(a.errorf(node, "WRONG_NUM_ARGS", "table_changes takes a table's name, the first version or timestamp, and perhaps the last."))
	}
	name, _ := a.expr(node.Args[0], &scope{}).(*Literal)
	if name == nil || name.Value == nil || name.DataType.Kind != datatype.KindString {
		panic(a.errorf(node.Args[0], "NON_FOLDABLE_ARGUMENT", "table_changes takes the table's name as a string."))
	}
	moment := func(arg syntax.Expr) catalog.Moment {
		return a.moment(syntax.Moment{Timestamp: !a.expr(arg, &scope{}).Type().IsIntegral(), Value: arg})
	}
	past := catalog.Past{Changes: true, From: moment(node.Args[1])}
	if len(node.Args) == 3 {
		past.To = new(moment(node.Args[2]))
	}
	table := &syntax.Name{Pos: node.Pos, Parts: must(syntax.ParseName(name.Value.(string)))}
	if a.streaming != nil {
		return a.streamChanges(node, table, past)
	}
	scan, _ := a.past(&syntax.TableRef{Name: table}, past, nil)
	return a.changeFeed(scan)
}

// changeFeed reads a table that ends in the change's type as its file has it, the type that the log gives for
// the whole file, the version and the timestamp.
func (a *analyzer) changeFeed(scan *Scan) Plan {
	feed, logged := &Project{Input: scan}, len(scan.Output)-3
	for i, column := range scan.Output {
		if i == logged {
			feed.Exprs[i-1] = a.apply(anywhere, "coalesce", column, scan.Output[i-1])
		} else {
			feed.add(column.Name, column)
		}
	}
	return feed
}
