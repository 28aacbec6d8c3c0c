package metastore

import (
	"cmp"
	"context"
	"slices"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/format"
	"tarn/format/iceberg/metadata"
	"tarn/internal/errs"
	"tarn/storage"
)

// importTable registers a table together with its owner, grants and tags, so that it is never seen without them.
func (c *Call) importTable(ctx context.Context, im *Import, outcome *Imported) error {
	if im.Placement.Location.IsZero() || !slices.Contains([]string{format.Delta, format.Iceberg, format.Parquet}, im.Placement.Format) {
		return errs.BadValuef("A table needs a location, and the format DELTA, ICEBERG or PARQUET.")
	}
	if table := c.seenTableAt(im.Placement.Location); table != nil {
		return c.importAgain(ctx, im, table, outcome)
	}
	body, state := new(im.Body), (*metadata.Table)(nil)
	checked, err := c.precheck(catalog.Table, im.Name, body, im.Placement, func(table *catalog.Object) (err error) {
		switch table.Format {
		case format.Delta:
			body.Columns = nil
			return c.adoptDeltaLog(ctx, table, body, false)
		case format.Parquet:
			files, err := c.adoptParquet(ctx, table, body)
			if err == nil && len(files) == 0 {
				outcome.notef("Its folder is missing or holds no files, so it has no rows.")
			}
			return cmp.Or(err, im.checkRegistered(files))
		default:
			if state, err = c.importedMetadata(ctx, im); err == nil {
				body, err = icebergTableBody(state)
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	outcome.Created, body = true, im.commented(body, outcome)
	attempted := im.Placement.creation(catalog.Table, im.Name)
	decide := func(_ context.Context, e *edit) (*catalog.Object, error) {
		table, err := e.prepare(catalog.Table, im.Name, body)
		if err != nil {
			return nil, err
		}
		table.ID = checked.ID
		if err := c.m.place(&e.view, table, im.Placement); err != nil {
			return nil, err
		}
		return table, e.endow(table, im.Access, body.Columns, outcome)
	}
	if state != nil && !im.DryRun {
		return c.commitIceberg(ctx, attempted, &icebergCommit{
			table: checked, decide: decide, next: func(*metadata.Table) (*metadata.Table, error) { return state, nil },
		})
	}
	return c.settle(ctx, im, attempted, func(ctx context.Context, e *edit) error {
		table, err := decide(ctx, e)
		if err == nil {
			e.draft.PutWithBody(table.Securable, body)
		}
		return err
	})
}

// adoptParquet checks the files against the declared columns, or takes the columns from them.
func (c *Call) adoptParquet(ctx context.Context, table *catalog.Object, body *catalog.Body) ([]format.File, error) {
	if len(body.Columns) > 0 {
		if err := checkFileTable(body); err != nil {
			return nil, err
		}
	}
	return c.adoptFiles(ctx, table, body)
}

// checkRegistered refuses files that the source does not read, such as those that a dropped partition has left.
func (im *Import) checkRegistered(files []format.File) error {
	if im.PartitionFolders == nil {
		return nil
	}
	root, registered := im.Placement.Location, map[storage.Location]bool{}
	for _, folder := range *im.PartitionFolders {
		registered[root.Child(folder)] = true
	}
	for _, file := range files {
		for dir := file.Location.Parent(); !registered[dir]; dir = dir.Parent() {
			if dir == root || !root.Contains(dir) {
				return errs.Invalidf("UNREGISTERED_PARTITION", "The source has no partition for %s, whose rows Tarn would read. "+
					"Add the partition there or remove its files, or import the table by its path.", file.Location.Inside(root))
			}
		}
	}
	return nil
}

// commented is a table's body with the source's comments. An Iceberg table's are in its metadata, which an import leaves alone.
func (im *Import) commented(found *catalog.Body, outcome *Imported) *catalog.Body {
	body := *found
	body.Comment, body.Columns = cmp.Or(im.Body.Comment, body.Comment), slices.Clone(body.Columns)
	for column, comment := range im.ColumnComments {
		if i := datatype.FieldIndex(body.Columns, column); i >= 0 {
			body.Columns[i].Comment = cmp.Or(comment, body.Columns[i].Comment)
		}
	}
	if sameDefinition(found, &body) {
		return found
	}
	if im.Placement.Format == format.Iceberg {
		outcome.notef("It has the comments in its Iceberg metadata, which differ from the source's.")
		return found
	}
	return &body
}

// importAgain leaves a table as Tarn's users have made it, unless the import updates.
func (c *Call) importAgain(ctx context.Context, im *Import, table *catalog.Object, outcome *Imported) error {
	if name := table.FullName(); name.String() != im.Name.String() || table.Format != im.Placement.Format {
		return c.note(im.Placement.creation(catalog.Table, im.Name),
			errs.Invalidf("LOCATION_OVERLAP", "Its files are already the %s table %s.", table.Format, name.SQL()))
	}
	if table.Format == format.Iceberg && c.subject.Manages(table) {
		if err := c.followSource(ctx, im, table, outcome); err != nil {
			return err
		}
	}
	info, err := c.Get(ctx, catalog.Table, im.Name)
	if err != nil || !im.Update {
		return err
	}
	body := info.Body
	if table.Format == format.Parquet && c.subject.Manages(table) {
		if body, err = c.withNewColumns(ctx, im, info, outcome); err != nil {
			return err
		}
	}
	body = im.commented(body, outcome)
	if body == info.Body && im.Access.isZero() {
		return nil
	}
	return c.settle(ctx, im, objectAction("update", catalog.Table, im.Name), func(_ context.Context, e *edit) error {
		current, err := e.findChangeable(catalog.Table, im.Name)
		if err != nil || current.Revision != info.Revision {
			return errChangedMeanwhile(im.Name, err)
		}
		edited := &catalog.Object{Securable: current.Clone(), Container: current.Container}
		if err := e.endow(edited, im.Access, body.Columns, outcome); err != nil {
			return err
		}
		if outcome.Updated = outcome.Updated || len(e.audited) > 1 || body != info.Body; body != info.Body {
			e.draft.PutWithBody(edited.Securable, body)
		} else {
			e.draft.Put(edited.Securable)
		}
		return body.Check()
	})
}

// withNewColumns is a Parquet table's body with the columns that its source, or else its files, have gained.
func (c *Call) withNewColumns(ctx context.Context, im *Import, table Info, outcome *Imported) (*catalog.Body, error) {
	source := new(im.Body)
	err := c.rehearse(objectAction("get", catalog.Table, im.Name), func() error {
		_, err := c.adoptParquet(ctx, table.Object, source)
		return err
	})
	if errs.Is(err, errs.Invalid) || errs.Is(err, errs.Unsupported) {
		// The message may name a partition that a row filter hides.
		outcome.notef("It keeps its columns, since the source's cannot be read: %s.", errs.From(err).Class)
		return table.Body, nil
	} else if err != nil {
		return nil, err
	}
	var added []datatype.Field
	for _, column := range source.Columns {
		if datatype.FieldIndex(table.Columns, column.Name) < 0 && !slices.Contains(source.PartitionBy, column.Name) {
			added = append(added, column)
			outcome.notef("It gains the column %s.", datatype.QuoteName(column.Name))
		}
	}
	if added == nil {
		return table.Body, nil
	}
	body, stored := new(*table.Body), len(table.Columns)
	for stored > 0 && slices.Contains(body.PartitionBy, body.Columns[stored-1].Name) {
		stored--
	}
	body.Columns = slices.Concat(body.Columns[:stored], added, body.Columns[stored:])
	return body, nil
}
