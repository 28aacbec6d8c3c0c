package flight

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql/schema_ref"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"tarn/catalog"
	"tarn/engine/browse"
	"tarn/metastore"
	"tarn/server/httpx"
)

// row holds values by the names of their columns. A missing one is NULL.
type row = map[string]any

// listing describes a call for metadata. Its ticket is the request itself, so whoever presents it gets their own answer.
func listing(desc *flight.FlightDescriptor, schema *arrow.Schema) (*flight.FlightInfo, error) {
	return &flight.FlightInfo{
		FlightDescriptor: desc, Schema: serialized(schema), Endpoint: []*flight.FlightEndpoint{{Ticket: &flight.Ticket{Ticket: desc.Cmd}}},
		TotalRecords: -1, TotalBytes: -1,
	}, nil
}

// answer sends rows, unless finding them has failed.
func answer(ctx context.Context, schema *arrow.Schema, rows []row, err error) (*arrow.Schema, <-chan flight.StreamChunk, error) {
	if err != nil {
		return nil, nil, err
	}
	return schema, stream(ctx, func(emit func(arrow.RecordBatch) error) error {
		for rows := range slices.Chunk(rows, 256) {
			encoded, _ := json.Marshal(rows) // text, bytes and numbers always encode
			batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, bytes.NewReader(encoded))
			if err != nil {
				return err
			}
			if err := emit(batch); err != nil {
				return err
			}
		}
		return nil
	}), nil
}

// fixed sends rows that are the same for everyone.
func fixed(ctx context.Context, schema *arrow.Schema, rows ...row) (*arrow.Schema, <-chan flight.StreamChunk, error) {
	return answer(ctx, schema, rows, note(ctx, "getFlightMetadata"))
}

// search finds the objects that the caller sees in a catalog, or in all, by the patterns of LIKE.
func search(ctx context.Context, kind catalog.Kind, in, schemaPattern, namePattern *string) ([]metastore.Info, error) {
	schema, schemaErr := browse.Like(schemaPattern)
	name, nameErr := browse.Like(namePattern)
	if err := errors.Join(schemaErr, nameErr); err != nil {
		return nil, err
	}
	return run(ctx, func(call *metastore.Call) ([]metastore.Info, error) {
		return browse.Find(ctx, call, kind, browse.Filter{Catalog: in, Schema: schema, Name: name})
	})
}

// nameRow holds the parts of an object's name.
func nameRow(object metastore.Info) row {
	parts := row{}
	for i, part := range object.FullName() {
		parts[schema_ref.Tables.Field(i).Name] = part
	}
	return parts
}

func (*service) GetFlightInfoCatalogs(_ context.Context, desc *flight.FlightDescriptor) (*flight.FlightInfo, error) {
	return listing(desc, schema_ref.Catalogs)
}

func (*service) DoGetCatalogs(ctx context.Context) (*arrow.Schema, <-chan flight.StreamChunk, error) {
	catalogs, err := search(ctx, catalog.Catalog, nil, nil, nil)
	return answer(ctx, schema_ref.Catalogs, httpx.Map(catalogs, nameRow), err)
}

func (*service) GetFlightInfoSchemas(_ context.Context, _ flightsql.GetDBSchemas, desc *flight.FlightDescriptor) (*flight.FlightInfo, error) {
	return listing(desc, schema_ref.DBSchemas)
}

func (*service) DoGetDBSchemas(ctx context.Context, request flightsql.GetDBSchemas) (*arrow.Schema, <-chan flight.StreamChunk, error) {
	schemas, err := search(ctx, catalog.Schema, request.GetCatalog(), request.GetDBSchemaFilterPattern(), nil)
	return answer(ctx, schema_ref.DBSchemas, httpx.Map(schemas, nameRow), err)
}

func tablesSchema(request flightsql.GetTables) *arrow.Schema {
	if request.GetIncludeSchema() {
		return schema_ref.TablesWithIncludedSchema
	}
	return schema_ref.Tables
}

func (*service) GetFlightInfoTables(_ context.Context, request flightsql.GetTables, desc *flight.FlightDescriptor) (*flight.FlightInfo, error) {
	return listing(desc, tablesSchema(request))
}

func (*service) DoGetTables(ctx context.Context, request flightsql.GetTables) (*arrow.Schema, <-chan flight.StreamChunk, error) {
	tables, err := search(ctx, catalog.Table, request.GetCatalog(), request.GetDBSchemaFilterPattern(), request.GetTableNameFilterPattern())
	var rows []row
	for _, table := range tables {
		if wanted := request.GetTableTypes(); len(wanted) > 0 && !slices.Contains(wanted, string(table.Kind)) {
			continue
		}
		described := nameRow(table)
		if described["table_type"] = table.Kind; request.GetIncludeSchema() {
			described["table_schema"] = serialized(schemaOf(table.Columns))
		}
		rows = append(rows, described)
	}
	return answer(ctx, tablesSchema(request), rows, err)
}

func (*service) GetFlightInfoTableTypes(_ context.Context, desc *flight.FlightDescriptor) (*flight.FlightInfo, error) {
	return listing(desc, schema_ref.TableTypes)
}

func (*service) DoGetTableTypes(ctx context.Context) (*arrow.Schema, <-chan flight.StreamChunk, error) {
	return fixed(ctx, schema_ref.TableTypes, row{"table_type": catalog.Table}, row{"table_type": catalog.View})
}
