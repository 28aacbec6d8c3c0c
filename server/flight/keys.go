package flight

import (
	"context"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql/schema_ref"

	"tarn/engine/browse"
	"tarn/metastore"
	"tarn/server/httpx"
)

func tableOf(ref flightsql.TableRef) browse.Table {
	return browse.Table{Catalog: ref.Catalog, Schema: ref.DBSchema, Name: ref.Table}
}

// keys sends rows that are in JDBC's order of columns, which has the given names here.
func keys(
	ctx context.Context, schema *arrow.Schema, names string, find func(*metastore.Call) ([][]any, error),
) (*arrow.Schema, <-chan flight.StreamChunk, error) {
	found, err := run(ctx, find)
	return answer(ctx, schema, httpx.Map(found, func(values []any) row {
		named := row{}
		for i, name := range strings.Fields(names) {
			named[name] = values[i]
		}
		return named
	}), err)
}

func foreignKeys(ctx context.Context, parent, child browse.Table) (*arrow.Schema, <-chan flight.StreamChunk, error) {
	const names = `pk_catalog_name pk_db_schema_name pk_table_name pk_column_name fk_catalog_name fk_db_schema_name fk_table_name fk_column_name
		key_sequence update_rule delete_rule fk_key_name pk_key_name`
	return keys(ctx, schema_ref.CrossReference, names, func(call *metastore.Call) ([][]any, error) { return browse.ForeignKeys(ctx, call, parent, child) })
}

func (*service) GetFlightInfoPrimaryKeys(_ context.Context, _ flightsql.TableRef, desc *flight.FlightDescriptor) (*flight.FlightInfo, error) {
	return listing(desc, schema_ref.PrimaryKeys)
}

func (*service) DoGetPrimaryKeys(ctx context.Context, ref flightsql.TableRef) (*arrow.Schema, <-chan flight.StreamChunk, error) {
	const names = "catalog_name db_schema_name table_name column_name key_sequence key_name"
	return keys(ctx, schema_ref.PrimaryKeys, names, func(call *metastore.Call) ([][]any, error) { return browse.PrimaryKeys(ctx, call, tableOf(ref)) })
}

func (*service) GetFlightInfoExportedKeys(_ context.Context, _ flightsql.TableRef, desc *flight.FlightDescriptor) (*flight.FlightInfo, error) {
	return listing(desc, schema_ref.ExportedKeys)
}

func (*service) DoGetExportedKeys(ctx context.Context, ref flightsql.TableRef) (*arrow.Schema, <-chan flight.StreamChunk, error) {
	return foreignKeys(ctx, tableOf(ref), browse.Table{})
}

func (*service) GetFlightInfoImportedKeys(_ context.Context, _ flightsql.TableRef, desc *flight.FlightDescriptor) (*flight.FlightInfo, error) {
	return listing(desc, schema_ref.ImportedKeys)
}

func (*service) DoGetImportedKeys(ctx context.Context, ref flightsql.TableRef) (*arrow.Schema, <-chan flight.StreamChunk, error) {
	return foreignKeys(ctx, browse.Table{}, tableOf(ref))
}

func (*service) GetFlightInfoCrossReference(_ context.Context, _ flightsql.CrossTableRef, desc *flight.FlightDescriptor) (*flight.FlightInfo, error) {
	return listing(desc, schema_ref.CrossReference)
}

func (*service) DoGetCrossReference(ctx context.Context, ref flightsql.CrossTableRef) (*arrow.Schema, <-chan flight.StreamChunk, error) {
	return foreignKeys(ctx, tableOf(ref.PKRef), tableOf(ref.FKRef))
}
