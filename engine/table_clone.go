package engine

import (
	"context"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/analyze"
	"tarn/format"
	"tarn/metastore"
)

// beginTable starts creating a table: an external one if it has a location.
func (x *execution) beginTable(ctx context.Context, name catalog.Name, location string, replace bool) (*metastore.TableWrite, error) {
	if location == "" {
		return x.call.CreateTable(ctx, name, replace)
	}
	placement, err := metastore.ParsePlacement(location, "", format.Delta)
	if err != nil {
		return nil, err
	}
	return x.call.CreateTableAt(ctx, name, placement, replace)
}

// shallowClone commits a table that has the files of source, and copies none.
func (x *execution) shallowClone(ctx context.Context, write *metastore.TableWrite, table *analyze.Table, properties map[string]string) error {
	source := rowsOf(table)
	if err := write.Borrow(source, properties); err != nil {
		return write.Fail(err)
	}
	size, files := format.TotalSize(source.Files), int64(len(source.Files))
	write.Name("CLONE")
	write.Trace(analyze.Flow(analyze.NewScan(table), write.Layout.Fields()))
	change := format.Change{
		Exclusive: true, Parameters: map[string]string{"isShallow": "true"}, Metrics: map[string]int64{"sourceTableSize": size, "sourceNumOfFiles": files},
	}
	if _, err := write.Apply(ctx, change); err != nil {
		return err
	}
	return x.reply(datatype.FieldsOf(datatype.Long, "source_table_size", "source_num_of_files"), []any{size, files})
}

func (x *execution) checkpoint(ctx context.Context, name catalog.Name) error {
	write, err := x.call.Write(ctx, name, metastore.Operation{Name: "CHECKPOINT"})
	if err != nil {
		return err
	}
	return write.Checkpoint(ctx)
}
