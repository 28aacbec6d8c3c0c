package metastore

import (
	"context"

	iceberggo "github.com/apache/iceberg-go"

	"tarn/authz"
	"tarn/catalog"
	"tarn/format"
	"tarn/format/delta"
	"tarn/format/iceberg"
	"tarn/format/iceberg/metadata"
	"tarn/format/iceberg/planning"
	"tarn/format/iceberg/uniform"
)

// IcebergTable is a table as an Iceberg client gets it.
type IcebergTable struct {
	Object *catalog.Object
	*metadata.Table
	// Config holds settings for the client.
	Config map[string]string
	// shelf and columns are set if the caller gets copies instead of the table's files.
	shelf   string
	columns []format.Column
}

// Closed reports whether the caller can read the table only through scan planning, as copies.
func (t IcebergTable) Closed() bool { return t.shelf != "" }

// servedAsIceberg reports whether Iceberg's clients list, and may try to load, a table or view.
func servedAsIceberg(object *catalog.Object, body *catalog.Body) bool {
	return object.Format == format.Iceberg && !object.Foreign || isDelta(object) && delta.HasUniform(body.Properties)
}

// LoadIceberg returns a table's metadata. That reveals data, so it takes what reading the table's files takes. A caller
// whom a row filter or mask binds gets metadata that reveals none.
func (c *Call) LoadIceberg(ctx context.Context, name catalog.Name) (IcebergTable, error) {
	return read(c, objectAction("get", catalog.Table, name, "operation", "READ"), func() (IcebergTable, error) {
		return c.openIceberg(ctx, name, nil)
	})
}

// openIceberg gives metadata that has the wanted snapshot, if the table does.
func (c *Call) openIceberg(ctx context.Context, name catalog.Name, wanted *int64) (table IcebergTable, _ error) {
	permit, err := c.permitIceberg(ctx, TableRef{Name: name}, authz.Reading)
	if err != nil {
		return table, err
	}
	terms, _ := permit.Terms() // it was just issued
	switch table.Object, table.shelf = terms.Object, terms.Shelf; {
	case table.Closed():
		var closed planning.Closed
		closed, err = c.closedState(ctx, table)
		table.Table, table.columns = closed.Table, closed.Columns
	case isDelta(table.Object):
		table.Table, err = c.uniformState(ctx, table.Object, wanted)
	default:
		table.Table, err = c.m.icebergState(ctx, table.Object.Securable)
	}
	if table.Closed() || c.m.manifestsApart(table.Object) {
		table.Config = map[string]string{"scan-planning-mode": "server"}
	}
	return table, err
}

// manifestsApart reports whether what opens a table's files may not open its manifests.
func (m *Metastore) manifestsApart(table *catalog.Object) bool {
	return isDelta(table) && table.External && (table.Location.Scheme() != "file" || m.config.StorageRoot.Scheme() != "file")
}

func (c *Call) closedState(ctx context.Context, table IcebergTable) (planning.Closed, error) {
	var columns []format.Column
	var specs []iceberggo.PartitionSpec
	var properties map[string]string
	if isDelta(table.Object) {
		rows, err := c.deltaRows(ctx, table.Object)
		if err != nil {
			return planning.Closed{}, err
		}
		shape, err := uniform.ShapeOf(rows.Columns)
		if err != nil {
			return planning.Closed{}, err
		}
		columns, specs, properties = shape.Columns, shape.Specs(), shape.Properties
	} else {
		state, err := c.m.icebergState(ctx, table.Object.Securable)
		if err != nil {
			return planning.Closed{}, err
		}
		for i, field := range iceberg.Fields(state.CurrentSchema()) {
			columns = append(columns, format.Column{Field: field, FieldID: iceberg.FieldIDs(state.CurrentSchema().Field(i))})
		}
		specs, properties = state.PartitionSpecs(), state.Properties()
	}
	return planning.Close(table.Object.Securable, columns, specs, properties, c.m.shelfFolder(table.shelf))
}
