package metastore

import (
	"context"
	"maps"
	"reflect"
	"slices"

	"tarn/catalog"
	"tarn/catalog/datatype"
)

// A source renames tables and columns without asking. Filters, masks, tags and policies follow, and where it is unsure what
// became of what, they cover both or close the table. Grants never follow.

// predecessor is a table whose protections another name may have to take over.
type predecessor struct {
	*catalog.Object
	body *catalog.Body
}

func isProtected(table *catalog.Object) bool {
	return len(table.Bindings)+len(table.Tags)+len(table.ColumnTags)+len(table.Policies)+len(table.Container.Tags)+len(table.Container.Policies) > 0
}

func protectedTables(snapshot *catalog.Snapshot, foreign *catalog.Object) (tables []*catalog.Object) {
	for _, schema := range foreignRecords(snapshot, foreign) {
		tables = append(tables, slices.DeleteFunc(foreignRecords(snapshot, schema), func(table *catalog.Object) bool { return !isProtected(table) })...)
	}
	return tables
}

// succeed gives a table whose shape has changed the protections of each other one that it now turns out to be. It returns
// their names, as parameters of an audit record.
func (r *mirroring) succeed(ctx context.Context, table *catalog.Object, old, body *catalog.Body) (params []string, _ error) {
	if r.protected == nil {
		tables := protectedTables(r.before, r.foreign)
		bodies, err := r.m.bodies(ctx, tables...)
		if err != nil {
			return nil, err
		}
		r.protected = make([]predecessor, len(tables))
		for i := range tables {
			r.protected[i] = predecessor{tables[i], bodies[i]}
		}
	}
	for _, earlier := range r.protected {
		gone := r.draft.Securable(earlier.ID).Gone
		if earlier.ID == table.ID || !earlier.becomes(body, gone) || earlier.becomes(old, gone) {
			continue
		}
		bequest := earlier.Clone()
		followRenames(bequest, earlier.body, body)
		if earlier.Parent != table.Parent {
			isThere := func(policy catalog.Policy) bool { return hasPolicy(table.Container.Securable, policy) }
			inheritRules(bequest, earlier.Container.Tags, slices.DeleteFunc(slices.Clone(earlier.Container.Policies), isThere))
		}
		inherit(table.Securable, bequest)
		params = []string{"protections_from", earlier.FullName().String()}
	}
	return params, nil
}

// becomes reports whether a table may be p under another name. Without ids, that is one with all of its columns or, if p has
// just gone, one with half of them, and either one that it protects or the same types in the same order.
func (p predecessor) becomes(body *catalog.Body, gone bool) bool {
	if body.Origin.ID != "" && p.body.Origin.ID != "" {
		return body.Origin.ID == p.body.Origin.ID
	}
	if p.Gone { // its successor was found when it went
		return false
	}
	shared, sharesProtected := 0, false
	for _, column := range p.body.Columns {
		if name := catalog.Fold(column.Name); datatype.FieldIndex(body.Columns, name) >= 0 {
			reads := func(binding catalog.Binding) bool { return binding.Reads(name) }
			shared, sharesProtected = shared+1, sharesProtected || len(p.ColumnTags[name]) > 0 || slices.ContainsFunc(p.Bindings, reads)
		}
	}
	return shared > 0 && shared == len(p.body.Columns) || gone && 2*shared >= len(p.body.Columns) && shared > 0 && (sharesProtected || body.Origin.Equal(p.body.Origin))
}

// inherit adds to a table's protections. Two that conflict both stay, which closes it.
func inherit(table, from *catalog.Securable) {
	inheritRules(table, from.Tags, from.Policies)
	for _, binding := range from.Bindings {
		addBinding(table, binding)
	}
	for column, tags := range from.ColumnTags {
		addColumnTags(table, column, tags)
	}
}

func inheritRules(heir *catalog.Securable, tags catalog.Tags, policies []catalog.Policy) {
	if len(tags) > 0 {
		heir.Tags = merged(heir.Tags, tags, nil)
	}
	for _, policy := range policies {
		if hasPolicy(heir, policy) {
			continue
		}
		for slices.ContainsFunc(heir.Policies, func(other catalog.Policy) bool { return other.Name == policy.Name }) {
			policy.Name += "_inherited"
		}
		heir.Policies = append(slices.Clip(heir.Policies), policy)
	}
}

func hasPolicy(holder *catalog.Securable, policy catalog.Policy) bool {
	return slices.ContainsFunc(holder.Policies, func(other catalog.Policy) bool { return reflect.DeepEqual(other, policy) })
}

func addBinding(table *catalog.Securable, binding catalog.Binding) {
	if !slices.ContainsFunc(table.Bindings, func(other catalog.Binding) bool {
		return other.Column == binding.Column && other.Function == binding.Function && slices.Equal(other.Arguments, binding.Arguments)
	}) {
		table.Bindings = append(slices.Clip(table.Bindings), binding)
	}
}

func addColumnTags(table *catalog.Securable, column string, tags catalog.Tags) {
	table.ColumnTags = merged(table.ColumnTags, map[string]catalog.Tags{column: merged(table.ColumnTags[column], tags, nil)}, nil)
}

// followRenames puts a column's mask and tags on its new name too. They leave the old name only if that is certain, and free.
func followRenames(table *catalog.Securable, old, body *catalog.Body) {
	renamed, certain := renamedColumns(old, body)
	moved := func(name string) bool {
		return certain && renamed[name] != "" && datatype.FieldIndex(body.Columns, name) < 0
	}
	bindings, columnTags := table.Bindings, table.ColumnTags
	table.Bindings, table.ColumnTags = nil, maps.Clone(columnTags)
	maps.DeleteFunc(table.ColumnTags, func(name string, _ catalog.Tags) bool { return moved(name) })
	for name, tags := range columnTags {
		if renamed[name] != "" {
			addColumnTags(table, renamed[name], tags)
		}
	}
	for _, binding := range bindings {
		binding.Arguments = slices.Clone(binding.Arguments)
		for i, argument := range binding.Arguments {
			if moved(argument.Column) {
				binding.Arguments[i].Column = renamed[argument.Column]
			} else if certain && renamed[argument.Column] != "" { // another column has its name, and either may be meant
				binding.Arguments[i].Column += " (renamed at the source)"
			}
		}
		if !moved(binding.Column) {
			addBinding(table, binding)
		}
		if binding.Column = renamed[binding.Column]; binding.Column != "" {
			addBinding(table, binding)
		}
	}
}

// renamedColumns maps folded names. Without ids, a column is taken for the one of its type that had its place, if its name is
// new or if the same table has only reordered its names.
func renamedColumns(old, body *catalog.Body) (renamed map[string]string, certain bool) {
	before, after, sameTable := old.Origin.Columns, body.Origin.Columns, old.Origin.ID == body.Origin.ID
	certain = sameTable && len(before) > 0 && before[0].ID != 0 && len(after) > 0 && after[0].ID != 0
	places := map[int]int{}
	for place, column := range after {
		places[column.ID] = place
	}
	renamed = map[string]string{}
	for i, column := range before {
		place, found := places[column.ID]
		if !certain {
			place, found = i, i < len(after) && after[i].Type == column.Type &&
				(sameTable && len(after) == len(before) || datatype.FieldIndex(old.Columns, body.Columns[i].Name) < 0)
		}
		if name := catalog.Fold(old.Columns[i].Name); found && catalog.Fold(body.Columns[place].Name) != name {
			renamed[name] = catalog.Fold(body.Columns[place].Name)
		}
	}
	return renamed, certain
}
