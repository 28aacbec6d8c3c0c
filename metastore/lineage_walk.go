package metastore

import (
	"context"
	"slices"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/lineage"
)

// LineageNode is a node as it is now, for a caller who sees it.
type LineageNode struct {
	lineage.Node
	// Object is nil for a path or a dataset.
	Object  *catalog.Object
	Columns []datatype.Field
	// gone marks what has been dropped, and hidden what the caller may not see.
	gone, hidden bool
}

// spelling returns the name that a column has now, if the node still has it. Only tables and views list theirs.
func (n *LineageNode) spelling(column string) (_ string, present bool) {
	if column == "" || n.Object == nil || n.Object.Kind.Namespace() != catalog.Table {
		return column, !n.gone
	}
	if i := datatype.FieldIndex(n.Columns, column); i >= 0 {
		return n.Columns[i].Name, true
	}
	return "", false
}

// point is a column, by its folded name, or with none a whole node.
type point struct {
	node   *LineageNode
	column string
}

// hop leads from a point to the next that still exists. Indirect ones have passed through something dropped.
type hop struct {
	from, to point
	edge     *lineage.Edge
	indirect bool
}

// walk follows lineage one way. It stops at what the caller may not see, and passes through what has been dropped.
type walk struct {
	*Call
	downstream bool
	// reading also follows a column to the nodes that only read it.
	reading bool
	nodes   map[string]*LineageNode
	edges   map[*LineageNode][]reached
}

// reached is an edge with the node at its far end.
type reached struct {
	*lineage.Edge
	far *LineageNode
}

func (c *Call) newWalk(downstream bool) *walk {
	return &walk{Call: c, downstream: downstream, nodes: map[string]*LineageNode{}, edges: map[*LineageNode][]reached{}}
}

// resolve finds what has become of a node. The columns of those that it has not met before are for loadColumns to fill in.
func (w *walk) resolve(stored lineage.Node, byName bool) *LineageNode {
	object := w.snapshot.Object(stored.ID)
	if byName && stored.Name != nil {
		if named := w.snapshot.Find(catalog.Kind(stored.Type).Namespace(), stored.Name); named != nil {
			object = named
		}
	}
	if object != nil && stored.Path == "" {
		stored = lineage.NodeOf(object)
	}
	if known := w.nodes[stored.Key()]; known != nil {
		return known
	}
	node := &LineageNode{Node: stored, gone: object == nil && stored.ID != ""}
	switch {
	case object != nil && stored.Path != "":
		node.hidden = !w.subject.Sees(object) || !w.subject.Manages(object) && !w.subject.ReadsFiles(object)
	case object != nil:
		node.Object, node.hidden = object, !w.subject.Sees(object)
	}
	w.nodes[stored.Key()] = node
	return node
}

func (w *walk) loadColumns(ctx context.Context, nodes []*LineageNode) error {
	nodes = slices.DeleteFunc(nodes, func(node *LineageNode) bool { return node.Object == nil || node.hidden || node.Columns != nil })
	objects := make([]*catalog.Object, len(nodes))
	for i, node := range nodes {
		objects[i] = node.Object
	}
	bodies, err := w.m.bodies(ctx, objects...)
	for i, body := range bodies {
		nodes[i].Columns = body.Columns
	}
	return err
}

// start returns the node of an object that the caller sees.
func (w *walk) start(ctx context.Context, object *catalog.Object) (*LineageNode, error) {
	node := w.resolve(lineage.NodeOf(object), false)
	return node, w.loadColumns(ctx, []*LineageNode{node})
}

// load reads the edges of the hops' ends, where it has not yet.
func (w *walk) load(ctx context.Context, hops []hop) error {
	var wanted []lineage.Node
	asked := map[*LineageNode]bool{}
	for _, h := range hops {
		if _, known := w.edges[h.to.node]; !known {
			w.edges[h.to.node], asked[h.to.node], wanted = nil, true, append(wanted, h.to.node.Node)
		}
	}
	if wanted == nil {
		return nil
	}
	edges, err := w.m.lineage().Edges(ctx, wanted, w.downstream)
	if err != nil {
		return err
	}
	shared, err := w.sharingEdges(ctx, wanted)
	if err != nil {
		return err
	}
	var found []*LineageNode
	for _, edge := range append(edges, shared...) {
		near, far := w.resolve(edge.Target, false), w.resolve(edge.Source, edge.Target.IsDefinition())
		if w.downstream {
			near, far = far, near
		}
		if asked[near] && !far.hidden {
			w.edges[near], found = append(w.edges[near], reached{edge, far}), append(found, far)
		}
	}
	return w.loadColumns(ctx, found)
}

// step returns the hops from each point.
func (w *walk) step(ctx context.Context, points []point) (hops []hop, _ error) {
	leads := make([]hop, len(points))
	for i, p := range points {
		leads[i] = hop{from: p, to: p}
	}
	passed := map[[2]point]bool{}
	for indirect := false; len(leads) > 0; indirect = true {
		if err := w.load(ctx, leads); err != nil {
			return nil, err
		}
		var further []hop
		for _, lead := range leads {
			for _, edge := range w.edges[lead.to.node] {
				for _, far := range w.across(edge, lead.to.column) {
					next := hop{lead.from, far, edge.Edge, indirect}
					if _, present := far.node.spelling(far.column); present && far != lead.from {
						hops = append(hops, next)
					} else if !present && !passed[[2]point{lead.from, far}] {
						passed[[2]point{lead.from, far}], further = true, append(further, next)
					}
				}
			}
		}
		leads = further
	}
	return hops, nil
}

// across returns the points at the far end of an edge.
func (w *walk) across(edge reached, column string) (points []point) {
	if column == "" {
		return []point{{node: edge.far}}
	}
	if edge.far.Type == string(catalog.Share) { // it has all columns, now and later
		return []point{{edge.far, column}}
	}
	for _, link := range edge.Links {
		near, far := link.To, link.From
		if w.downstream {
			near, far = far, near
		}
		if near == column && (far != "" || w.reading) {
			points = append(points, point{edge.far, far})
		}
	}
	return points
}

// spread steps outward until visit, which gets each hop and how far out it is, wants no new point followed.
func (w *walk) spread(ctx context.Context, points []point, visit func(h hop, distance int) (follow bool)) error {
	followed := map[point]bool{}
	for _, p := range points {
		followed[p] = true
	}
	for distance := 1; len(points) > 0; distance++ {
		hops, err := w.step(ctx, points)
		if err != nil {
			return err
		}
		points = nil
		for _, h := range hops {
			if visit(h, distance) && !followed[h.to] {
				followed[h.to], points = true, append(points, h.to)
			}
		}
	}
	return nil
}

// sharingEdges lead from tables to the shares that hold them. They are not stored, since a share of a schema holds later tables too.
func (w *walk) sharingEdges(ctx context.Context, nodes []lineage.Node) (edges []*lineage.Edge, _ error) {
	if !w.downstream {
		return nil, nil
	}
	shares, err := w.describe(ctx, w.seenUnder(w.snapshot.Root(), catalog.Share)...)
	for _, share := range shares {
		held := map[catalog.ID]catalog.Stamp{}
		for _, shared := range share.Shared {
			held[shared.Object] = shared.Added
		}
		for _, node := range nodes {
			object := w.nodes[node.Key()].Object
			if object == nil || object.Kind.Namespace() != catalog.Table {
				continue
			}
			for _, id := range []catalog.ID{object.ID, object.Parent} {
				if added, ok := held[id]; ok {
					edges = append(edges, &lineage.Edge{Source: node, Target: lineage.NodeOf(share.Object), Run: lineage.Run{At: added.At, By: added.By}})
				}
			}
		}
	}
	return edges, err
}
