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

// Exposed is a column that is derived from a tagged one, and has neither the tag nor a mask.
type Exposed struct {
	Node   *LineageNode
	Column string
	// Origins are the tagged columns, by full name.
	Origins []string
	// Readers are the principals who may select it unmasked. They are nil unless the caller manages it.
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
	var everyone []*authz.Subject
	for principal := range c.snapshot.Principals() {
		if principal.Kind != catalog.Group && !principal.Disabled {
			everyone = append(everyone, authz.For(c.snapshot, principal, c.now))
		}
	}
	for p, from := range origins {
		exposed := Exposed{Node: p.node, Origins: slices.Sorted(slices.Values(from))}
		exposed.Column, _ = p.node.spelling(p.column)
		if object := p.node.Object; object != nil {
			if object.Kind.Namespace() != catalog.Table {
				continue
			}
			readers, masked := unmaskedReaders(everyone, p)
			if masked {
				continue
			}
			if c.subject.Manages(object) {
				exposed.Readers = readers
			}
		}
		all = append(all, exposed)
	}
	slices.SortFunc(all, func(a, b Exposed) int {
		return cmp.Or(strings.Compare(a.Node.String(), b.Node.String()), strings.Compare(a.Column, b.Column))
	})
	return all
}

// unmaskedReaders names those who may select a column, and whom no mask has thought of. One whom a policy exempts has been.
func unmaskedReaders(everyone []*authz.Subject, column point) (names []string, masked bool) {
	table := column.node.Object
	masks := slices.DeleteFunc(table.Protections(column.node.Columns), func(p catalog.Protection) bool { return catalog.Fold(p.Column) != column.column })
	names = []string{}
	for _, reader := range everyone {
		covers := func(mask catalog.Protection) bool {
			return mask.Policy == nil || slices.ContainsFunc(slices.Concat(mask.Policy.To, mask.Policy.Except), reader.Is)
		}
		if reader.Missing(table, catalog.Select) == nil && !slices.ContainsFunc(masks, covers) {
			names = append(names, reader.Principal.Name)
		}
	}
	return names, len(masks) > 0 && len(names) == 0
}
