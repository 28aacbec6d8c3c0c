package engine

import (
	"context"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/syntax"
	"tarn/format"
	"tarn/metastore"
)

func (x *execution) clusterBy(ctx context.Context, name catalog.Name, command *syntax.ClusterBy) error {
	write, err := x.call.Write(ctx, name, metastore.Operation{Name: "CLUSTER BY", Alters: true})
	if err != nil {
		return err
	}
	definition := write.Definition()
	definition.Properties, definition.Reclusters = format.WithClustering(definition.Properties, command.Columns), true
	return x.redefine(ctx, write, definition, format.Change{})
}

func (x *execution) vacuum(ctx context.Context, name catalog.Name, command *syntax.Vacuum) error {
	paths, err := x.call.Vacuum(ctx, name, command.Hours, command.DryRun)
	if err != nil {
		return err
	}
	rows := make([][]any, len(paths))
	for i, path := range paths {
		rows[i] = []any{path.String()}
	}
	return x.reply(datatype.FieldsOf(datatype.String, "path"), rows...)
}
