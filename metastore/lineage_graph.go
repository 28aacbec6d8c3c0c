package metastore

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"tarn/catalog"
	"tarn/internal/errs"
	"tarn/lineage"
)

// MaxLineageNodes bounds each direction of a graph.
const MaxLineageNodes = 500

// LineageSubject is a table, view or function, or with Column one of its columns.
type LineageSubject struct {
	Kind   catalog.Kind
	Name   catalog.Name
	Column string
}

// LineageGraph is where an object's data comes from and goes, as far as the caller sees.
type LineageGraph struct {
	// Nodes are by distance, and then by name.
	Nodes []PlacedNode
	Edges []*LineageEdge
	// Truncated is set if there was more within the depth than [MaxLineageNodes].
	Truncated bool
}

// PlacedNode is a node with its number of steps from the subject, which is negative upstream.
type PlacedNode struct {
	*LineageNode
	Distance int
}

// LineageEdge says that data has flowed, most recently in its run.
type LineageEdge struct {
	Source, Target *LineageNode
	lineage.Run
	// Links are between columns that still exist.
	Links []lineage.Link
	// Indirect is set if it flowed only through something that has been dropped.
	Indirect bool
}

func (s LineageSubject) action(verb string) action {
	return action{catalogService, verb, []string{"full_name_arg", s.Name.String(), "column", s.Column}}
}

func (w *walk) begin(ctx context.Context, subject LineageSubject) (point, error) {
	if kind := subject.Kind.Namespace(); kind != catalog.Table && kind != catalog.Function {
		return point{}, errs.BadValuef("Only tables, views and functions have lineage, and not a %s.", subject.Kind.Lower())
	}
	object, err := w.find(subject.Kind, subject.Name)
	if err != nil {
		return point{}, err
	}
	node, err := w.start(ctx, object)
	if _, present := node.spelling(subject.Column); err == nil && !present {
		err = errNoColumn(subject.Column)
	}
	return point{node, catalog.Fold(subject.Column)}, err
}

// Lineage follows a subject's data for a number of steps each way. It stops at what the caller may not see.
func (c *Call) Lineage(ctx context.Context, subject LineageSubject, upstream, downstream int) (LineageGraph, error) {
	return read(c, subject.action("getLineage"), func() (LineageGraph, error) {
		up, down := c.newWalk(false), c.newWalk(true)
		down.nodes = up.nodes
		start, err := up.begin(ctx, subject)
		if err != nil {
			return LineageGraph{}, err
		}
		d := drawing{distances: map[*LineageNode]int{start.node: 0}, edges: map[[2]*LineageNode]*LineageEdge{}}
		if err := cmp.Or(d.follow(ctx, up, start, upstream), d.follow(ctx, down, start, downstream)); err != nil {
			return LineageGraph{}, err
		}
		return d.finish(), nil
	})
}

// drawing gathers hops into a graph.
type drawing struct {
	LineageGraph
	distances map[*LineageNode]int
	edges     map[[2]*LineageNode]*LineageEdge
}

func (d *drawing) follow(ctx context.Context, w *walk, start point, depth int) error {
	if depth <= 0 {
		return nil
	}
	limit := len(d.distances) + MaxLineageNodes
	return w.spread(ctx, []point{start}, func(h hop, distance int) bool {
		source, target, side := h.to, h.from, -1
		if w.downstream {
			source, target, side = h.from, h.to, 1
		}
		if _, placed := d.distances[h.to.node]; !placed {
			if len(d.distances) == limit {
				d.Truncated = true
				return false
			}
			d.distances[h.to.node] = side * distance
		}
		d.join(source, target, h)
		return distance < depth
	})
}

func (d *drawing) join(source, target point, h hop) {
	ends := [2]*LineageNode{source.node, target.node}
	if d.edges[ends] == nil {
		d.edges[ends] = &LineageEdge{Source: source.node, Target: target.node, Indirect: true}
		d.Edges = append(d.Edges, d.edges[ends])
	}
	edge, links := d.edges[ends], []lineage.Link{{From: source.column, To: target.column}}
	if edge.Indirect = edge.Indirect && h.indirect; h.edge.At.After(edge.At) {
		edge.Run = h.edge.Run
	}
	if source.column == "" && !h.indirect {
		links = h.edge.Links
	}
	for _, link := range links {
		from, hasFrom := source.node.spelling(link.From)
		if to, hasTo := target.node.spelling(link.To); hasFrom && hasTo && to != "" {
			edge.Links = append(edge.Links, lineage.Link{From: from, To: to})
		}
	}
}

func (d *drawing) finish() LineageGraph {
	for node, distance := range d.distances {
		d.Nodes = append(d.Nodes, PlacedNode{node, distance})
	}
	slices.SortFunc(d.Nodes, func(a, b PlacedNode) int {
		return cmp.Or(a.Distance-b.Distance, strings.Compare(a.String(), b.String()))
	})
	slices.SortFunc(d.Edges, func(a, b *LineageEdge) int {
		return cmp.Or(d.distances[a.Source]-d.distances[b.Source], strings.Compare(a.Source.String(), b.Source.String()),
			strings.Compare(a.Target.String(), b.Target.String()))
	})
	for _, edge := range d.Edges {
		slices.SortFunc(edge.Links, lineage.Link.Compare)
		edge.Links = slices.Compact(edge.Links)
	}
	return d.LineageGraph
}
