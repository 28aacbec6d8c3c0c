package metastore

import (
	"context"

	"tarn/authz"
	"tarn/catalog"
	"tarn/format"
	"tarn/format/iceberg/metadata"
)

// IcebergTable is a table as an Iceberg client gets it.
type IcebergTable struct {
	Object *catalog.Object
	*metadata.Table
	// Config holds settings for the client.
	Config map[string]string
	// Closed is set if the caller gets no access to the table's folder.
	Closed bool
}

// servedAsIceberg reports whether Iceberg's clients list, and may try to load, a table or view.
func servedAsIceberg(object *catalog.Object, _ *catalog.Body) bool {
	return object.Format == format.Iceberg
}

// LoadIceberg returns a table's metadata. That reveals data, so it takes what reading the table's files takes.
func (c *Call) LoadIceberg(ctx context.Context, name catalog.Name) (IcebergTable, error) {
	return read(c, objectAction("get", catalog.Table, name, "operation", "READ"), func() (IcebergTable, error) {
		table, err := c.findIceberg(catalog.Table, name)
		if err != nil {
			return IcebergTable{}, err
		}
		if _, err := c.subject.Vend(table, authz.Reading); err != nil {
			return IcebergTable{}, err
		}
		state, err := c.m.icebergState(ctx, table.Securable)
		return IcebergTable{Object: table, Table: state}, err
	})
}
