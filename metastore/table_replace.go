package metastore

import (
	"cmp"
	"context"

	"tarn/catalog"
	"tarn/format"
	"tarn/internal/errs"
)

// replaceTable starts giving a table a new definition and new rows. An external one must be named with its location.
func (c *Call) replaceTable(ctx context.Context, name catalog.Name, placement Placement) (*TableWrite, error) {
	w := &TableWrite{attempted: placement.creation(catalog.Table, name), operation: "CREATE OR REPLACE TABLE", replaces: true, removeAll: true}
	w.authorize = func(v *view, table *catalog.Object) error {
		if err := cmp.Or(v.subject.RequireManager(table), v.subject.RequireCreate(table.Container, catalog.Table)); err != nil {
			return err
		}
		switch {
		case table.Kind == catalog.View:
			return errNotTable(table, "be replaced by a table")
		case !table.External && placement.Location.IsZero():
			return v.subject.RequireNoDataset(table)
		case !table.External || table.Location != placement.Location:
			return errs.Invalidf("LOCATION_MISMATCH", "OR REPLACE cannot move %s. Give an external table its own LOCATION and a managed one none, "+
				"or drop it first.", name.SQL())
		case table.Format != format.Delta:
			return errs.Unsupportedf("Replacing an external table in the format %s", table.Format)
		case w.Attach != nil || table.Protections(catalog.AnyColumn) != nil: // its log would change before the catalog does
			return errs.Unsupportedf("Replacing an external table that has or gets a row filter or a mask")
		}
		return nil
	}
	return c.beginWrite(ctx, name, w)
}
