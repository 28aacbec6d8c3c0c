package flight

import (
	"context"
	"runtime/debug"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql/schema_ref"

	"tarn/catalog/datatype"
	"tarn/dialect/syntax"
	"tarn/engine/browse"
)

// A capability that is a set has a bit for each member of the protocol's enumeration.
var sqlInfo = map[flightsql.SqlInfo]any{
	flightsql.SqlInfoFlightSqlServerName:          "Tarn",
	flightsql.SqlInfoFlightSqlServerVersion:       version(),
	flightsql.SqlInfoFlightSqlServerArrowVersion:  arrow.PkgVersion,
	flightsql.SqlInfoFlightSqlServerReadOnly:      false,
	flightsql.SqlInfoFlightSqlServerSql:           true,
	flightsql.SqlInfoFlightSqlServerSubstrait:     false,
	flightsql.SqlInfoFlightSqlServerTransaction:   int32(flightsql.SqlTransactionNone),
	flightsql.SqlInfoFlightSqlServerCancel:        true,
	flightsql.SqlInfoFlightSqlServerBulkIngestion: false,

	flightsql.SqlInfoDDLCatalog:           true,
	flightsql.SqlInfoDDLSchema:            true,
	flightsql.SqlInfoDDLTable:             true,
	flightsql.SqlInfoIdentifierCase:       int32(flightsql.SqlCaseSensitivityCaseInsensitive),
	flightsql.SqlInfoQuotedIdentifierCase: int32(flightsql.SqlCaseSensitivityCaseInsensitive),
	flightsql.SqlInfoIdentifierQuoteChar:  "`",
	flightsql.SqlInfoNullOrdering:         int32(flightsql.SqlNullOrderingSortLow),
	flightsql.SqlInfoSearchStringEscape:   `\`,
	flightsql.SqlInfoExtraNameChars:       "",
	flightsql.SqlInfoCatalogTerm:          "catalog",
	flightsql.SqlInfoSchemaTerm:           "schema",
	flightsql.SqlInfoProcedureTerm:        "procedure",
	flightsql.SqlInfoCatalogAtStart:       true,
	flightsql.SqlInfoKeywords:             []string{"ANTI", "ILIKE", "LIMIT", "PIVOT", "QUALIFY", "RLIKE", "SEMI", "UNPIVOT"},
	// These list the functions of JDBC's {fn …} escapes, which Tarn does not read.
	flightsql.SqlInfoNumericFunctions:  []string{},
	flightsql.SqlInfoStringFunctions:   []string{},
	flightsql.SqlInfoSystemFunctions:   []string{},
	flightsql.SqlInfoDateTimeFunctions: []string{},

	flightsql.SqlInfoAllTablesAreASelectable:       false,
	flightsql.SqlInfoSupportsColumnAliasing:        true,
	flightsql.SqlInfoNullPlusNullIsNull:            true,
	flightsql.SqlInfoSupportsTableCorrelationNames: true,
	flightsql.SqlInfoSupportsExpressionsInOrderBy:  true,
	flightsql.SqlInfoSupportsOrderByUnrelated:      true,
	flightsql.SqlInfoSupportsLikeEscapeClause:      true,
	flightsql.SqlInfoSupportsNonNullableColumns:    true,
	flightsql.SqlInfoCorrelatedSubqueriesSupported: true,
	flightsql.SqlInfoSupportedGroupBy:              int32(0b11),   // unrelated, beyond the select list
	flightsql.SqlInfoSupportedGrammar:              int32(0b1),    // minimum
	flightsql.SqlInfoANSI92SupportedLevel:          int32(0b1),    // entry
	flightsql.SqlInfoOuterJoinsSupportLevel:        int32(0b110),  // limited, full
	flightsql.SqlInfoSchemasSupportedActions:       int32(0b100),  // privilege definitions
	flightsql.SqlInfoCatalogsSupportedActions:      int32(0b100),  // privilege definitions
	flightsql.SqlInfoSupportedSubqueries:           int32(0b0111), // comparisons, EXISTS, IN
	flightsql.SqlInfoSupportedUnions:               int32(0b11),   // UNION, UNION ALL
	flightsql.SqlInfoSupportedResultSetTypes:       int32(0b10),   // forward only
	flightsql.SqlInfoMaxColumnsInSelect:            int64(syntax.MaxColumns),
	flightsql.SqlInfoMaxColumnsInGroupBy:           int64(syntax.MaxColumns),

	flightsql.SqlInfoTransactionsSupported:       false,
	flightsql.SqlInfoDefaultTransactionIsolation: int32(0),
	flightsql.SqlInfoSavePointsSupported:         false,
	flightsql.SqlInfoSelectForUpdateSupported:    false,
	flightsql.SqlInfoStoredProceduresSupported:   false,
	flightsql.SqlInfoBatchUpdatesSupported:       true,
	flightsql.SqlInfoNamedParametersSupported:    true,
}

func version() string {
	if build, ok := debug.ReadBuildInfo(); ok {
		return build.Main.Version
	}
	return "unknown"
}

type infoRequest []uint32

func (r infoRequest) GetInfo() []uint32 { return r }

// DoGetSqlInfo leaves out what it does not know, as the protocol asks. The library would fail instead.
//
//nolint:revive // the library's name
func (s *service) DoGetSqlInfo(ctx context.Context, request flightsql.GetSqlInfo) (*arrow.Schema, <-chan flight.StreamChunk, error) {
	known := slices.DeleteFunc(slices.Clone(request.GetInfo()), func(id uint32) bool { return sqlInfo[flightsql.SqlInfo(id)] == nil })
	if len(known) == 0 && len(request.GetInfo()) > 0 {
		return fixed(ctx, schema_ref.SqlInfo)
	}
	if err := note(ctx, "getFlightMetadata"); err != nil {
		return nil, nil, err
	}
	return s.BaseServer.DoGetSqlInfo(ctx, infoRequest(known))
}

func (*service) GetFlightInfoXdbcTypeInfo(_ context.Context, _ flightsql.GetXdbcTypeInfo, desc *flight.FlightDescriptor) (*flight.FlightInfo, error) {
	return listing(desc, schema_ref.XdbcTypeInfo)
}

func (*service) DoGetXdbcTypeInfo(ctx context.Context, request flightsql.GetXdbcTypeInfo) (*arrow.Schema, <-chan flight.StreamChunk, error) {
	const nullable, searchable = 1, 3
	var rows []row
	for _, t := range browse.Types {
		if wanted := request.GetDataType(); wanted != nil && int(*wanted) != t.Code {
			continue
		}
		described := row{
			"type_name": t.Name, "data_type": t.Code, "sql_data_type": t.Code, "column_size": t.Size, "literal_prefix": t.Prefix,
			"literal_suffix": t.Suffix, "create_params": t.Parameters, "nullable": nullable, "searchable": searchable,
			"case_sensitive": t.IsText(), "fixed_prec_scale": false,
		}
		if t.Name == "DECIMAL" {
			described["minimum_scale"], described["maximum_scale"] = 0, datatype.MaxPrecision
		}
		rows = append(rows, described)
	}
	return fixed(ctx, schema_ref.XdbcTypeInfo, rows...)
}
