package metastore

import (
	"context"
	"errors"

	"github.com/apache/arrow-go/v18/arrow"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/bounds"
)

const systemCatalog = "system"

// systemTable is a read-only table whose rows Tarn makes on demand.
type systemTable struct {
	body catalog.Body
	// rows adds each row that the caller may see. The values follow [datatype.RowWriter.Add].
	rows func(ctx context.Context, c *Call, table *catalog.Object, add func(values ...any) error) error
	// needed, in the place of rows, may leave out those for which a condition cannot hold.
	needed func(ctx context.Context, c *Call, table *catalog.Object, condition bounds.Condition, add func(values ...any) error) error
}

// systemSchemas lists the stored tables in each schema of the system catalog.
var systemSchemas = map[string]map[string]*systemTable{
	"access": {"audit": &auditTable, "table_lineage": &tableLineageTable, "column_lineage": &columnLineageTable},
	"query":  {"history": &historyTable},
}

// virtualTables is informationViews, set late because the views describe tables, themselves included.
var virtualTables map[string]*systemTable

func init() { virtualTables = informationViews }

func systemTableOf(object *catalog.Object) *systemTable {
	if !object.Builtin || object.Kind.Namespace() != catalog.Table {
		return nil
	}
	if object.Virtual {
		return virtualTables[object.Name]
	}
	return systemSchemas[object.Container.Name][object.Name]
}

func (t *systemTable) scan(c *Call, table *catalog.Object, condition bounds.Condition) Rows {
	rows := Rows{Batches: func(ctx context.Context, emit func(arrow.RecordBatch) error) (err error) {
		writer := datatype.NewRowWriter(t.body.Columns, emit)
		if t.needed != nil {
			err = t.needed(ctx, c, table, condition, writer.Add)
		} else {
			err = t.rows(ctx, c, table, writer.Add)
		}
		if err != nil {
			return err
		}
		return writer.Flush()
	}}
	if t.needed != nil && condition.Always() {
		rows.Narrowed = func(condition bounds.Condition) Rows { return t.scan(c, table, condition) }
	} else if table.Virtual {
		rows.KnownEmpty = func(ctx context.Context) bool { // a real failure comes again when the rows are read
			return t.needed(ctx, c, table, condition, func(...any) error { return errHasRows }) == nil
		}
	}
	return rows
}

var errHasRows = errors.New("there are rows")

// addSystemCatalog adds the system objects that are missing. They are ordinary records, owned by the
// metastore admins, so that ordinary grants open them to others.
func addSystemCatalog(draft *catalog.Draft, stamp catalog.Stamp) {
	ensure := func(container *catalog.Object, kind catalog.Kind, name string) *catalog.Object {
		if draft.Child(container, kind, name) == nil {
			draft.Put(&catalog.Securable{
				ID: catalog.NewID(), Kind: kind, Parent: container.ID, Name: name, Spelling: name,
				Owner: catalog.MetastoreAdmins, Created: stamp, Updated: stamp, Builtin: true,
			})
		}
		return draft.Child(container, kind, name)
	}
	system := ensure(draft.Root(), catalog.Catalog, systemCatalog)
	for schema, tables := range systemSchemas {
		for table := range tables {
			ensure(ensure(system, catalog.Schema, schema), catalog.Table, table)
		}
	}
}
