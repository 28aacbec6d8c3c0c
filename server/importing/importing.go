// Package importing serves the two steps that tarn import repeats: looking into a folder, and registering one object.
package importing

import (
	"context"

	"github.com/go-chi/chi/v5"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/syntax"
	"tarn/internal/errs"
	"tarn/metastore"
	api "tarn/openapi/importingapi"
	"tarn/server/httpx"
)

type handlers struct{}

// Mount adds the protocol's routes.
func Mount(router chi.Router, gate httpx.Gate) {
	httpx.Generated(api.NewStrictHandlerWithOptions, api.HandlerWithOptions).Mount(router, gate, handlers{})
}

func (handlers) SurveyFolder(ctx context.Context, r api.SurveyFolderRequestObject) (api.SurveyFolderResponseObject, error) {
	findings, err := httpx.Call(ctx).Survey(ctx, r.Params.URL)
	return api.SurveyFolder200JSONResponse{Findings: httpx.Map(findings, func(f metastore.Finding) api.FolderFinding {
		return api.FolderFinding{Location: f.Location.String(), Format: f.Format, MetadataFile: f.MetadataFile, Table: f.Table.String(), Problem: f.Problem}
	})}, err
}

func (handlers) ImportObject(ctx context.Context, r api.ImportObjectRequestObject) (api.ImportObjectResponseObject, error) {
	decoded, err := decode(r.Body)
	if err != nil {
		return nil, err
	}
	done, err := httpx.Call(ctx).Import(ctx, decoded)
	return api.ImportObject200JSONResponse{Created: done.Created, Updated: done.Updated, Notes: done.Notes}, err
}

func decode(r *api.ImportRequest) (_ *metastore.Import, err error) {
	im := &metastore.Import{
		Name: r.Name, Body: catalog.Body{Comment: r.Comment, PartitionBy: r.PartitionBy}, MetadataFile: r.MetadataFile,
		ColumnComments: map[string]string{}, PartitionFolders: r.PartitionFolders,
		Access: metastore.ImportedAccess{Owner: r.Owner, Grants: r.Grants, Tags: r.Tags, ColumnTags: map[string]catalog.Tags{}},
		Origin: r.Origin, Finish: r.Finish, Merge: r.Merge, Update: r.Update, DryRun: r.DryRun,
	}
	for _, column := range r.Columns {
		if im.ColumnComments[column.Name] = column.Comment; len(column.Tags) > 0 {
			im.Access.ColumnTags[column.Name] = column.Tags
		}
		if column.TypeText == "" {
			continue
		}
		t, err := syntax.ParseType(column.TypeText)
		if err != nil {
			return nil, errs.BadValuef("The type of the column %q is not valid: %s", column.Name, err)
		}
		im.Body.Columns = append(im.Body.Columns, datatype.Field{Name: column.Name, Type: t})
	}
	if typed := len(im.Body.Columns); typed > 0 && typed < len(r.Columns) {
		return nil, errs.BadValuef("Give a type for all columns or for none.")
	}
	im.Placement, err = metastore.ParsePlacement(r.Location, "", r.Format)
	return im, err
}
