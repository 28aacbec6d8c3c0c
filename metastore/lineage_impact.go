package metastore

import (
	"context"
	"slices"
	"strings"

	"tarn/catalog"
	"tarn/lineage"
)

// Effect is what dropping a column or an object does to something else.
type Effect string

// The effects.
const (
	// Breaks is for a view, a function or a table that one protects, which fails at once, and BreaksLoad for what was written from it, whose next load fails.
	Breaks     Effect = "BREAKS"
	BreaksLoad Effect = "BREAKS_LOAD"
	// Unshares is for a share, whose recipients lose it.
	Unshares Effect = "UNSHARES"
	// Prevents is for a row filter or mask, which must go first.
	Prevents Effect = "PREVENTS"
)

// Impacted is something that depends on what would be dropped.
type Impacted struct {
	Node   *LineageNode
	Effect Effect
	// Through is what it depends on directly, or the filter or mask.
	Through string
	lineage.Run
}

// Impact lists, nearest first, what would be affected if the subject were dropped.
func (c *Call) Impact(ctx context.Context, subject LineageSubject) ([]Impacted, error) {
	return read(c, subject.action("getLineageImpact"), func() (all []Impacted, _ error) {
		w := c.newWalk(true)
		w.reading = true
		start, err := w.begin(ctx, subject)
		if err != nil {
			return nil, err
		}
		for _, protection := range start.node.Object.Protections(start.node.Columns) {
			if start.column != "" && protection.Reads(start.column) && c.knowsOf(protection) {
				all = append(all, Impacted{Node: start.node, Effect: Prevents, Through: protection.Role()})
			}
		}
		listed := map[*LineageNode]bool{start.node: true}
		for points := []point{start}; len(points) > 0; {
			hops, err := w.step(ctx, points)
			if err != nil {
				return nil, err
			}
			points = nil
			slices.SortFunc(hops, func(a, b hop) int { return strings.Compare(a.to.node.String(), b.to.node.String()) })
			for _, h := range hops {
				if node := h.to.node; !listed[node] && !h.indirect {
					listed[node], all = true, append(all, Impacted{node, effectOn(node), h.from.node.String(), h.edge.Run})
					if node.IsDefinition() { // it fails as a whole
						points = append(points, point{node: node})
					}
				}
			}
		}
		return append(all, w.protectedBy(listed)...), nil
	})
}

// protectedBy lists the tables whose filter or mask is one of some functions, and so would fail with it.
func (w *walk) protectedBy(failing map[*LineageNode]bool) (all []Impacted) {
	functions := map[catalog.ID]string{}
	for node := range failing {
		if node.Type == string(catalog.Function) {
			functions[node.ID] = node.String()
		}
	}
	if len(functions) == 0 {
		return nil
	}
	for _, table := range w.seenUnder(w.snapshot.Root(), catalog.Table) {
		for _, protection := range table.Protections(catalog.AnyColumn) {
			if name := functions[protection.Function]; name != "" && w.knowsOf(protection) {
				all = append(all, Impacted{Node: w.resolve(lineage.NodeOf(table), false), Effect: Breaks, Through: name})
				break
			}
		}
	}
	return all
}

func (v *view) knowsOf(protection catalog.Protection) bool {
	return protection.Policy == nil || v.subject.Manages(protection.Holder)
}

func effectOn(node *LineageNode) Effect {
	switch {
	case node.IsDefinition():
		return Breaks
	case node.Type == string(catalog.Share):
		return Unshares
	}
	return BreaksLoad
}
