package metastore

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"tarn/authz"
	"tarn/catalog"
	"tarn/internal/errs"
	"tarn/lineage"
)

// Effect is what dropping a column or an object does to something else.
type Effect string

// The effects.
const (
	// Breaks is for a view or function, which fails at once, and BreaksLoad for what was written from it, whose next load fails.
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
			if start.column != "" && protection.Reads(start.column) && (protection.Policy == nil || c.subject.Manages(protection.Holder)) {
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
		return all, nil
	})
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

// Exposed is a column that is derived from a tagged one, and has neither the tag nor a mask.
type Exposed struct {
	Node   *LineageNode
	Column string
	// Origins are the tagged columns, by full name.
	Origins []string
	// Readers are the principals who may select it. They are nil unless the caller manages it.
	Readers []string
}

// Exposure lists where the columns with a tag, which may be KEY or KEY=VALUE, have flowed without it.
func (c *Call) Exposure(ctx context.Context, tag string) ([]Exposed, error) {
	return read(c, action{catalogService, "getLineageExposure", []string{"tag", tag}}, func() ([]Exposed, error) {
		key, value, valued := strings.Cut(tag, "=")
		if key == "" {
			return nil, errs.BadValuef("Name a tag, as KEY or KEY=VALUE.")
		}
		carries := func(p point) bool {
			has, tagged := p.node.Object.ColumnTags[p.column][key]
			return tagged && (!valued || has == value)
		}
		w, origins := c.newWalk(true), map[point][]string{}
		starts, err := w.columnsWhere(ctx, carries)
		if err != nil {
			return nil, err
		}
		next := map[point][]point{}
		if err := w.spread(ctx, starts, func(h hop, _ int) bool { next[h.from] = append(next[h.from], h.to); return true }); err != nil {
			return nil, err
		}
		for _, start := range starts {
			name, _ := start.node.spelling(start.column)
			name = start.node.String() + "." + name
			for pending := slices.Clone(next[start]); len(pending) > 0; pending = pending[1:] {
				p := pending[0]
				// What lies beyond a column that has the tag is credited to that column.
				if known := origins[p]; (p.node.Object == nil || !carries(p)) && (known == nil || known[len(known)-1] != name) {
					origins[p], pending = append(known, name), append(pending, next[p]...)
				}
			}
		}
		return c.exposed(origins), nil
	})
}

// columnsWhere finds, among the tagged columns that the caller sees, those that match.
func (w *walk) columnsWhere(ctx context.Context, matches func(point) bool) (points []point, _ error) {
	var nodes []*LineageNode
	for _, table := range w.seenUnder(w.snapshot.Root(), catalog.Table) {
		for column := range table.ColumnTags {
			if p := (point{w.resolve(lineage.NodeOf(table), false), column}); matches(p) {
				points, nodes = append(points, p), append(nodes, p.node)
			}
		}
	}
	return points, w.loadColumns(ctx, slices.Compact(nodes))
}

func (c *Call) exposed(origins map[point][]string) (all []Exposed) {
	readers := map[*LineageNode][]string{}
	for p, from := range origins {
		if object := p.node.Object; object != nil {
			masks := func(protection catalog.Protection) bool { return catalog.Fold(protection.Column) == p.column }
			if object.Kind.Namespace() != catalog.Table || slices.ContainsFunc(object.Protections(p.node.Columns), masks) {
				continue
			}
			if readers[p.node] == nil && c.subject.Manages(object) {
				readers[p.node] = c.readersOf(object)
			}
		}
		column, _ := p.node.spelling(p.column)
		all = append(all, Exposed{p.node, column, slices.Sorted(slices.Values(from)), readers[p.node]})
	}
	slices.SortFunc(all, func(a, b Exposed) int {
		return cmp.Or(strings.Compare(a.Node.String(), b.Node.String()), strings.Compare(a.Column, b.Column))
	})
	return all
}

func (c *Call) readersOf(table *catalog.Object) []string {
	names := []string{}
	for principal := range c.snapshot.Principals() {
		if principal.Kind != catalog.Group && !principal.Disabled && authz.For(c.snapshot, principal, c.now).Missing(table, catalog.Select) == nil {
			names = append(names, principal.Name)
		}
	}
	return names
}
