// Package lineage serves the lineage graph and the questions that it answers, and takes OpenLineage's events.
package lineage

import (
	"cmp"
	"context"
	"math"
	"strings"

	"github.com/go-chi/chi/v5"

	"tarn/catalog"
	"tarn/internal/errs"
	"tarn/lineage"
	"tarn/metastore"
	api "tarn/openapi/lineageapi"
	"tarn/server/httpx"
)

type handlers struct{}

// Mount adds the protocol's routes.
func Mount(router chi.Router, gate httpx.Gate) {
	httpx.Generated(api.NewStrictHandlerWithOptions, api.HandlerWithOptions).Mount(router, gate, handlers{})
}

func subjectOf(kindText, fullName, column string) (metastore.LineageSubject, error) {
	kind, name, err := catalog.ParseSecurable(cmp.Or(kindText, "table"), fullName)
	return metastore.LineageSubject{Kind: kind, Name: name, Column: column}, err
}

func (handlers) GetLineage(ctx context.Context, r api.GetLineageRequestObject) (api.GetLineageResponseObject, error) {
	subject, err := subjectOf(r.Params.SecurableType, r.Params.FullName, r.Params.Column)
	if err != nil {
		return nil, err
	}
	depth := cmp.Or(r.Params.Depth, math.MaxInt)
	depths, known := map[string][2]int{"": {depth, depth}, "upstream": {depth, 0}, "downstream": {0, depth}}[strings.ToLower(r.Params.Direction)]
	if !known || depth < 0 {
		return nil, errs.BadValuef("The direction is upstream or downstream, and the depth is at least 1.")
	}
	graph, err := httpx.Call(ctx).Lineage(ctx, subject, depths[0], depths[1])
	return api.GetLineage200JSONResponse{
		Nodes: httpx.Map(graph.Nodes, func(node metastore.PlacedNode) api.LineageNode {
			return api.LineageNode{ID: node.Key(), Type: node.Type, Name: node.String(), Distance: node.Distance}
		}),
		Edges: httpx.Map(graph.Edges, encodeEdge), Truncated: graph.Truncated,
	}, err
}

func encodeEdge(edge *metastore.LineageEdge) api.LineageEdge {
	return api.LineageEdge{
		Source: edge.Source.Key(), Target: edge.Target.Key(), Indirect: edge.Indirect, LastRun: api.LineageRun(edge.Run),
		Columns: httpx.Map(edge.Links, func(link lineage.Link) api.LineageLink { return api.LineageLink{Source: link.From, Target: link.To} }),
	}
}

func (handlers) GetLineageImpact(ctx context.Context, r api.GetLineageImpactRequestObject) (api.GetLineageImpactResponseObject, error) {
	subject, err := subjectOf(r.Params.SecurableType, r.Params.FullName, r.Params.Column)
	if err != nil {
		return nil, err
	}
	all, err := httpx.Call(ctx).Impact(ctx, subject)
	return api.GetLineageImpact200JSONResponse{Impacted: httpx.Map(all, func(i metastore.Impacted) api.Impacted {
		encoded := api.Impacted{Type: i.Node.Type, Name: i.Node.String(), Effect: string(i.Effect), Through: i.Through}
		if !i.At.IsZero() {
			encoded.LastRun = new(api.LineageRun(i.Run))
		}
		return encoded
	})}, err
}

func (handlers) GetLineageExposure(ctx context.Context, r api.GetLineageExposureRequestObject) (api.GetLineageExposureResponseObject, error) {
	all, err := httpx.Call(ctx).Exposure(ctx, r.Params.Tag)
	return api.GetLineageExposure200JSONResponse{Columns: httpx.Map(all, func(e metastore.Exposed) api.ExposedColumn {
		return api.ExposedColumn{Type: e.Node.Type, Name: e.Node.String(), Column: e.Column, Origins: e.Origins, Readers: e.Readers}
	})}, err
}
