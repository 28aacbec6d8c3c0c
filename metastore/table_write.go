package metastore

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/format"
	"tarn/internal/errs"
	"tarn/storage"
)

// TableWrite is an authorized change to a table that has yet to commit.
type TableWrite struct {
	// Layout says how the write's files must be made. It is nil until a new table is defined.
	Layout *format.Table
	// Columns are those of the table before the write. There are none if the write creates it.
	Columns []datatype.Field
	// Attach holds the filter and masks that come with the new definition.
	Attach []Attachment
	// Keys are those of a table that is created or replaced.
	Keys []catalog.KeyDefinition

	call      *Call
	attempted action
	operation string
	table     *catalog.Object
	store     storage.Store
	root      storage.Location
	ledger    ledger
	// body is the table's before the write, and newBody after it, if that differs.
	body, newBody                *catalog.Body
	renamed                      map[string]string
	base, defined, restored      format.Snapshot
	creates, replaces, removeAll bool
	// loans are those of a write that makes a shallow clone.
	loans []catalog.Loan
	// reassigned holds the names that a restore takes from, or gives to, a column that stays.
	reassigned []string
	// progress is nil unless the write is a flow's.
	progress    *Progress
	resetsFlows bool
	// dataset is nil unless the write is a pipeline's. Traced is set once its lineage is settled.
	dataset *DatasetWrite
	traced  bool
	// authorize runs at the start, and again under the version lock with the table as it is by then.
	authorize func(v *view, table *catalog.Object) error
}

// Operation is a kind of change to an existing table.
type Operation struct {
	// Name is what the table's history calls it.
	Name string
	// Unprotected, if set, is what to call it when a row filter or mask refuses it.
	Unprotected string
	// RemoveAll takes all rows away.
	RemoveAll bool
	// Alters marks a change of columns or constraints.
	Alters bool
	// Rearranges marks one that only moves rows to other files.
	Rearranges bool
	// Attach holds the masks of new columns, which only a manager may set.
	Attach []Attachment
}

// Write starts changing a table's rows or columns.
func (c *Call) Write(ctx context.Context, name catalog.Name, operation Operation) (*TableWrite, error) {
	verb := "get"
	if operation.Alters {
		verb = "update"
	}
	return c.beginWrite(ctx, name, &TableWrite{
		attempted: objectAction(verb, catalog.Table, name, "operation", operation.Name), operation: operation.Name, removeAll: operation.RemoveAll,
		Attach: operation.Attach,
		authorize: func(v *view, table *catalog.Object) error {
			if operation.Rearranges {
				return v.subject.RequireUpkeep(table)
			}
			if operation.Attach != nil {
				if err := v.subject.RequireManager(table); err != nil {
					return err
				}
				if table.External { // the column would be in its log before the mask is in the catalog
					return errs.Unsupportedf("Adding a column with a mask to an external table")
				}
			}
			if err := v.subject.RequireWrite(table); err != nil || operation.Unprotected == "" {
				return err
			}
			return v.subject.RequireUnprotected(table, operation.Unprotected)
		},
	})
}

// Insert starts adding rows to a table, or with overwrite replacing all that it has.
func (c *Call) Insert(ctx context.Context, name catalog.Name, overwrite bool) (*TableWrite, error) {
	if overwrite {
		return c.Write(ctx, name, Operation{Name: "WRITE", Unprotected: "INSERT OVERWRITE", RemoveAll: true})
	}
	return c.Write(ctx, name, Operation{Name: "WRITE"})
}

// CreateTable starts creating a managed table. With replace, one that exists gets new contents instead,
// and keeps its history, owner and grants.
func (c *Call) CreateTable(ctx context.Context, name catalog.Name, replace bool) (*TableWrite, error) {
	attempted := objectAction("create", catalog.Table, name)
	if replace && c.snapshot.Find(catalog.Table, name) != nil {
		return c.replaceTable(ctx, name, Placement{})
	}
	table, err := c.precheck(catalog.Table, name, &catalog.Body{}, Placement{}, nil)
	if err != nil {
		return nil, err
	}
	w := &TableWrite{
		call: c, attempted: attempted, operation: "CREATE TABLE", table: table, creates: true, body: &catalog.Body{},
		authorize: func(v *view, table *catalog.Object) error {
			if err := v.subject.RequireCreate(table.Container, catalog.Table); err != nil {
				return err
			}
			return v.checkName(table.Container, catalog.Table, table.Name)
		},
	}
	if err := w.open(ctx); err != nil {
		return nil, c.note(attempted, err)
	}
	return w, nil
}

// InsertOrCreate is [Call.Insert] if the table exists, and [Call.CreateTable] if not.
func (c *Call) InsertOrCreate(ctx context.Context, name catalog.Name) (*TableWrite, error) {
	if c.snapshot.Find(catalog.Table, name) == nil {
		return c.CreateTable(ctx, name, false)
	}
	return c.Insert(ctx, name, false)
}

func (c *Call) beginWrite(ctx context.Context, name catalog.Name, w *TableWrite) (_ *TableWrite, err error) {
	w.call = c
	err = c.rehearse(w.attempted, func() (err error) {
		if w.table, err = c.find(catalog.Table, name); err == nil {
			err = w.authorize(&c.view, w.table)
		}
		if err == nil && w.table.External && w.table.Format != format.Delta && w.table.Format != format.Iceberg {
			return errs.Unsupportedf("Writing to an external table in the format %s", w.table.Format)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if w.body, err = c.m.body(ctx, w.table); err != nil {
		return nil, err
	}
	if err = w.open(ctx); err == nil {
		err = w.pin(ctx)
	}
	if err != nil {
		return nil, c.note(w.attempted, err)
	}
	return w, nil
}

func (w *TableWrite) rebase(base format.Snapshot) (err error) {
	if err := base.CheckWritable(); err != nil {
		return err
	}
	if w.Layout, err = base.Layout(); err == nil {
		w.base, w.Columns = base, w.Layout.Fields()
	}
	return err
}

// Follow makes the write one on exactly the rows of its table that the statement has opened.
func (w *TableWrite) Follow(rows Rows) error { return w.rebase(rows.snapshot) }

// Reads reports whether rows are the written table's. If they are older than those that the write started from,
// what has happened since them counts as a concurrent change.
func (w *TableWrite) Reads(rows Rows) bool {
	if rows.snapshot == nil || rows.root != w.root {
		return false
	}
	if rows.snapshot.State().Version < w.base.State().Version {
		w.base = rows.snapshot
	}
	return true
}

// Name sets what the table's history calls the write.
func (w *TableWrite) Name(operation string) { w.operation = operation }

// Definition returns the table's, for [TableWrite.Define]. Its slices and maps are not the caller's to change.
func (w *TableWrite) Definition() format.Definition {
	definition, _ := cmp.Or(w.defined, w.base).Definition() // Layout has succeeded
	return definition
}

// DefinitionOf is what a body says of a table.
func DefinitionOf(body *catalog.Body) (format.Definition, error) {
	if body.Options != nil {
		return format.Definition{}, errs.Unsupportedf("A Delta or Iceberg table with options")
	}
	return format.Definition{Columns: body.Columns, PartitionBy: body.PartitionBy, Comment: body.Comment, Properties: body.Properties}, nil
}

// Define gives the table another definition with the commit, and sets Layout to match.
func (w *TableWrite) Define(definition format.Definition) error {
	if err := w.takeFormat(definition.Format); err != nil {
		return err
	}
	if err := (&catalog.Body{Comment: definition.Comment, Properties: definition.Properties, Columns: definition.Columns}).Check(); err != nil {
		return err
	}
	draft, err := w.ledger.draft(definition)
	if err != nil {
		return err
	}
	w.renamed = definition.Renamed
	return w.adopt(draft)
}

// takeFormat gives a new table the format that its definition names, if any. Another keeps its own.
func (w *TableWrite) takeFormat(name string) error {
	switch has := cmp.Or(w.table.Format, format.Delta); {
	case name == "" || name == has:
	case w.creates && name == format.Iceberg:
		w.table.Format, w.ledger = name, icebergLedger{w}
		w.base = w.ledger.unborn()
	default:
		return errs.Unsupportedf("Replacing a table in the format %s by one in the format %s", has, name)
	}
	return nil
}

func (w *TableWrite) adopt(draft format.Snapshot) (err error) {
	if w.Layout, err = draft.Layout(); err != nil {
		return err
	}
	definition, err := draft.Definition()
	if err != nil {
		return err
	}
	body := *w.body
	body.Columns, body.PartitionBy = definition.Columns, slices.Clone(definition.PartitionBy)
	if len(body.PartitionBy) == 0 {
		body.PartitionBy = nil
	}
	if !w.table.External || w.replaces { // an external table's comment and properties are otherwise the catalog's own
		body.Comment, body.Properties = definition.Comment, maps.Clone(definition.Properties)
	}
	w.defined, w.newBody = draft, &body
	return body.Check()
}

// Commit gives the table a body, and no rows of its own.
func (w *TableWrite) Commit(ctx context.Context, body *catalog.Body) (Info, error) {
	definition, err := DefinitionOf(body)
	if err != nil {
		return Info{}, w.Fail(err)
	}
	if !w.creates && !w.replaces {
		current := w.Definition()
		definition.PartitionBy, definition.Rules = current.PartitionBy, current.Rules
	}
	if err := w.Define(definition); err != nil {
		return Info{}, w.Fail(err)
	}
	return w.Apply(ctx, format.Change{})
}

// Fail audits a write that is given up before its commit, and returns the reason.
func (w *TableWrite) Fail(reason error) error {
	_ = w.call.note(w.attempted, withoutMessage(reason))
	return reason
}
