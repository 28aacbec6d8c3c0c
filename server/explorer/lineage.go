package explorer

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strconv"

	"tarn/catalog"
	"tarn/metastore"
)

const (
	defaultSteps = 3
	// More than these could not be read, and would be slow to draw.
	maxDrawnNodes, maxDrawnEdges, maxDrawnColumns = 120, 400, 40

	titleHeight, columnHeight, strandGap = 52, 24, 5
)

var stepChoices = []int{1, 2, 3, 5, 10}

type lineageView struct {
	*object
	// Column is the one that is traced, if any. Expanded shows columns, and the links between them.
	Column      string
	Expanded    bool
	Steps       int
	StepChoices []int
	// Expand leads to all columns, and Collapse to none.
	Expand, Collapse string

	Width, Height int
	Nodes         []*drawnNode
	Edges         []*metastore.LineageEdge
	Curves        []curve
	Truncated     bool
}

type drawnNode struct {
	box
	metastore.PlacedNode
	Icon, Title, Subtitle, Address string
	Rows                           []drawnColumn
	// More is how many columns are not drawn.
	More int
	// linked are the columns that an edge starts or ends at.
	linked []string
}

type drawnColumn struct {
	Name, Address string
	Y             int
	Tagged        bool
}

// curve joins two nodes or two columns, whose ids are From and To.
type curve struct {
	Path, Title, From, To string
	Dashed                bool
}

func lineageTab(v *visit, o *object) (partial, error) {
	view := &lineageView{object: o, Column: v.r.Form.Get("column"), Steps: defaultSteps, StepChoices: stepChoices}
	if steps, _ := strconv.Atoi(v.field("steps")); slices.Contains(stepChoices, steps) { // anything else is the default
		view.Steps = steps
	}
	view.Expanded = v.field("show") == "columns" || view.Column != ""
	view.Expand, view.Collapse = v.here("show", "columns", "column", ""), v.here("show", "", "column", "")
	graph, err := v.Call.Lineage(v.ctx, metastore.LineageSubject{Kind: o.Kind, Name: o.FullName(), Column: view.Column}, view.Steps, view.Steps)
	if err == nil {
		view.draw(graph)
	}
	return partial{"lineage", view}, err
}

func (l *lineageView) draw(graph metastore.LineageGraph) {
	slices.SortStableFunc(graph.Nodes, func(a, b metastore.PlacedNode) int {
		return max(a.Distance, -a.Distance) - max(b.Distance, -b.Distance)
	})
	drawn := map[*metastore.LineageNode]*drawnNode{}
	for _, node := range graph.Nodes[:min(len(graph.Nodes), maxDrawnNodes)] {
		drawn[node.LineageNode] = l.describe(node)
		l.Nodes = append(l.Nodes, drawn[node.LineageNode])
	}
	var arrows []*arrow
	for _, edge := range graph.Edges {
		source, target := drawn[edge.Source], drawn[edge.Target]
		if source == nil || target == nil || len(l.Edges) == maxDrawnEdges {
			continue
		}
		l.Edges, arrows = append(l.Edges, edge), append(arrows, &arrow{from: &source.box, to: &target.box})
		if l.Expanded {
			for _, link := range edge.Links {
				source.linked, target.linked = append(source.linked, link.From), append(target.linked, link.To)
			}
			arrows[len(arrows)-1].thickness = min(len(edge.Links), maxDrawnColumns) * strandGap
		}
	}
	l.Truncated = graph.Truncated || len(l.Nodes) < len(graph.Nodes) || len(l.Edges) < len(graph.Edges)
	boxes := make([]*box, len(l.Nodes))
	for i, node := range l.Nodes {
		l.addColumns(node)
		boxes[i] = &node.box
	}
	l.Width, l.Height = arrange(boxes, arrows)
	for i, edge := range l.Edges {
		l.connect(edge, drawn[edge.Source], drawn[edge.Target], arrows[i])
	}
}

func (l *lineageView) describe(node metastore.PlacedNode) *drawnNode {
	if node.Object == nil {
		return &drawnNode{PlacedNode: node, Icon: "file", Title: path.Base(node.Path), Subtitle: node.Path}
	}
	name := node.Object.FullName()
	d := &drawnNode{PlacedNode: node, Icon: slug(node.Object.Kind), Title: name.Last(), Address: address(node.Object.Kind, name)}
	if d.Subtitle = cmp.Or(name.Parent().String(), sentence(node.Type)); node.Distance != 0 && node.Object.Kind.Namespace() == catalog.Table {
		d.Address += "/lineage"
	}
	return d
}

// addColumns lists a table's columns in their order. Of a wide table, or while a column is traced, it lists only the linked ones.
func (l *lineageView) addColumns(node *drawnNode) {
	if node.Height = titleHeight; !l.Expanded {
		return
	}
	slices.Sort(node.linked)
	names := slices.DeleteFunc(slices.Compact(node.linked), func(name string) bool { return name == "" })
	isTable := node.Object != nil && node.Object.Kind.Namespace() == catalog.Table
	if isTable {
		linked, all := names, l.Column == "" && len(node.Columns) <= maxDrawnColumns
		names = nil
		for _, column := range node.Columns {
			if _, found := slices.BinarySearch(linked, column.Name); all || found {
				names = append(names, column.Name)
			}
		}
	}
	for _, name := range names[:min(len(names), maxDrawnColumns)] {
		row := drawnColumn{Name: name, Y: node.Height}
		if node.Height += columnHeight; isTable {
			row.Address = withQuery(address(catalog.Table, node.Name)+"/lineage", "show", "columns", "column", name, "steps", strconv.Itoa(l.Steps))
			row.Tagged = len(node.Object.ColumnTags[catalog.Fold(name)]) > 0
		}
		node.Rows = append(node.Rows, row)
	}
	if node.More = max(len(names), len(node.Columns)) - len(node.Rows); node.More > 0 {
		node.Height += columnHeight
	}
	if node.Height > titleHeight {
		node.Height += strandGap
	}
}

// port is where a column's curves meet its node, and the column's id. The node's title stands in for a column that is not drawn.
func (n *drawnNode) port(column string) (y int, id string) {
	for _, row := range n.Rows {
		if row.Name == column {
			return n.Y + row.Y + columnHeight/2, n.Key() + "/" + column
		}
	}
	return n.Y + titleHeight/2, n.Key()
}

func (l *lineageView) connect(edge *metastore.LineageEdge, source, target *drawnNode, a *arrow) {
	title := fmt.Sprintf("%s → %s", edge.Source, edge.Target)
	var joined [][2]string
	join := func(fromColumn, toColumn string) {
		y, from := source.port(fromColumn)
		endY, to := target.port(toColumn)
		if !slices.Contains(joined, [2]string{from, to}) {
			c := curve{Path: a.path(y, endY, min(len(joined)*strandGap, a.thickness)), Title: title, From: from, To: to, Dashed: edge.Indirect}
			l.Curves, joined = append(l.Curves, c), append(joined, [2]string{from, to})
		}
	}
	if !l.Expanded || len(edge.Links) == 0 {
		join("", "")
		return
	}
	for _, link := range edge.Links {
		join(link.From, link.To)
	}
}
