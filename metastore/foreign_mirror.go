package metastore

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/federation"
)

// foreignFormats are a foreign table's data_source_format, by its connection's type.
var foreignFormats = map[string]string{
	federation.PostgreSQL: "POSTGRESQL_FORMAT", federation.Redshift: "REDSHIFT_FORMAT", federation.MySQL: "MYSQL_FORMAT",
	federation.IcebergREST: "ICEBERG_REST_FORMAT", federation.DeltaSharing: "DELTASHARING",
}

// mirroring is one edit of a foreign catalog's records. They belong to the catalog's owner, and are known by name: what a
// source drops and makes again keeps its grants, tags, filter and masks.
type mirroring struct {
	m       *Metastore
	draft   *catalog.Draft
	before  *catalog.Snapshot
	foreign *catalog.Object
	format  string
	stamp   catalog.Stamp
	done    []action
	// protected are the tables that had something to pass on before the edit, once they are needed.
	protected []predecessor
}

// mirror makes a draft say what a survey found, and returns the audit records of that.
func (m *Metastore) mirror(ctx context.Context, draft *catalog.Draft, id catalog.ID, found *findings) ([]action, error) {
	foreign := draft.Object(id)
	if foreign == nil || draft.Object(foreign.Connection) == nil {
		return nil, nil
	}
	r := &mirroring{m: m, draft: draft, before: draft.Edit().Snapshot, foreign: foreign, format: foreignFormats[draft.Object(foreign.Connection).Format],
		stamp: catalog.Stamp{At: time.Now().UTC().Truncate(time.Millisecond), By: builtinName}}
	if found.schemas != nil {
		r.schemas(found.schemas)
	}
	for name, tables := range found.tables {
		r.retireAllBut(draft.Child(foreign, catalog.Schema, name), tables)
	}
	for _, table := range found.described {
		if schema := draft.Child(foreign, catalog.Schema, table.Schema); schema != nil {
			if err := r.table(ctx, schema, table); err != nil {
				return r.done, err
			}
		}
	}
	return r.done, nil
}

func (r *mirroring) note(verb string, container *catalog.Object, record *catalog.Securable, params ...string) {
	r.done = append(r.done, objectAction(verb+"Foreign", record.Kind, container.FullName().Child(record.Name), params...))
}

// schemas gives each new one the tags and policies of any that went at the same time, since it may be that under another name.
func (r *mirroring) schemas(names map[string]string) {
	retired := r.retireAllBut(r.foreign, names)
	for _, name := range slices.Sorted(maps.Keys(names)) {
		known := r.draft.Child(r.foreign, catalog.Schema, name)
		if known != nil && known.Spelling == names[name] {
			continue
		}
		schema := r.record(r.foreign, catalog.Schema, names[name])
		for _, earlier := range retired {
			inheritRules(schema, earlier.Tags, earlier.Policies)
		}
		r.draft.Put(schema)
		r.note("discover", r.foreign, schema)
	}
}

// retireAllBut marks a container's other children as gone. Only one that nobody has governed is forgotten.
func (r *mirroring) retireAllBut(container *catalog.Object, names map[string]string) (retired []*catalog.Object) {
	for _, child := range r.draft.Contents(container) {
		if names[child.Name] != "" {
			continue
		}
		r.retireAllBut(child, nil)
		if child.Kind == catalog.Table && child.Grants == nil && child.Owner == r.foreign.Owner && !isProtected(child) {
			r.draft.Delete(child.ID)
		} else {
			gone := child.Clone()
			gone.Gone, gone.Updated = true, r.stamp
			r.draft.Put(gone)
		}
		r.note("lose", container, child.Securable)
		retired = append(retired, child)
	}
	return retired
}

// record is a copy of the one that a container has or had under a name, or else a new one.
func (r *mirroring) record(container *catalog.Object, kind catalog.Kind, spelling string) *catalog.Securable {
	var live *catalog.Securable
	if known := r.draft.Child(container, kind, spelling); known != nil {
		live = known.Securable
	}
	record := cmp.Or(live, r.draft.GoneChild(container.ID, spelling), &catalog.Securable{
		ID: catalog.NewID(), Kind: kind, Parent: container.ID, Name: catalog.Fold(spelling), Owner: r.foreign.Owner, Created: r.stamp, Foreign: true,
	}).Clone()
	record.Spelling, record.Gone, record.Updated = spelling, false, r.stamp
	if kind == catalog.Table {
		record.External, record.Format = true, r.format
	}
	return record
}

func (r *mirroring) table(ctx context.Context, schema *catalog.Object, described *federation.Table) error {
	known, table := r.draft.Child(schema, catalog.Table, described.Name), r.record(schema, catalog.Table, described.Name)
	old, err := r.m.body(ctx, &catalog.Object{Securable: table})
	if err != nil {
		return err
	}
	body := &catalog.Body{Comment: described.Comment, Columns: described.Columns, Origin: described.Origin}
	if described.Err != nil { // its last known columns stay, to be compared with the next
		body = old
	}
	sameNotes := func(a, b datatype.Field) bool { return a.Comment == b.Comment && a.NotNull == b.NotNull }
	sameShape := shapeOf(body).SameAs(shapeOf(old))
	if known != nil && known.Spelling == described.Name && sameShape && body.Comment == old.Comment && slices.EqualFunc(body.Columns, old.Columns, sameNotes) {
		return nil
	}
	var params []string
	if !sameShape {
		followRenames(table, old, body)
		if params, err = r.succeed(ctx, &catalog.Object{Securable: table, Container: schema}, old, body); err != nil {
			return err
		}
	}
	r.draft.PutWithBody(table, body)
	r.note("discover", schema, table, params...)
	return nil
}

// foreignRecords lists a foreign container's schemas or tables, gone or not.
func foreignRecords(snapshot *catalog.Snapshot, container *catalog.Object) []*catalog.Object {
	records := snapshot.Contents(container)
	for gone := range snapshot.Gone(container.ID) {
		records = append(records, &catalog.Object{Securable: gone, Container: container})
	}
	return records
}

// forgetForeign removes a foreign catalog's records. The source keeps all that it has.
func (e *edit) forgetForeign(object *catalog.Object) {
	for _, inner := range foreignRecords(e.snapshot, object) {
		e.forgetForeign(inner)
	}
	e.draft.Delete(object.ID)
}

// handOver gives a foreign container's new owner the records that came to the old one with it.
func (e *edit) handOver(container *catalog.Object, from, to catalog.ID) {
	if !container.Foreign || from == to {
		return
	}
	for _, inner := range foreignRecords(e.snapshot, container) {
		if e.handOver(inner, from, to); inner.Owner == from {
			given := inner.Clone()
			given.Owner = to
			e.draft.Put(given)
		}
	}
}
