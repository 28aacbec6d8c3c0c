package thrift

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/analyze"
	"tarn/engine/browse"
	"tarn/engine/statement"
	"tarn/metastore"
)

// The results have the columns that JDBC's DatabaseMetaData prescribes. A # marks a number.
var (
	catalogColumns = columnsOf("TABLE_CAT")
	schemaColumns  = columnsOf("TABLE_SCHEM TABLE_CATALOG")
	tableColumns   = columnsOf("TABLE_CAT TABLE_SCHEM TABLE_NAME TABLE_TYPE REMARKS TYPE_CAT TYPE_SCHEM TYPE_NAME SELF_REFERENCING_COL_NAME REF_GENERATION")
	columnColumns  = columnsOf(`TABLE_CAT TABLE_SCHEM TABLE_NAME COLUMN_NAME #DATA_TYPE TYPE_NAME #COLUMN_SIZE #BUFFER_LENGTH #DECIMAL_DIGITS
		#NUM_PREC_RADIX #NULLABLE REMARKS COLUMN_DEF #SQL_DATA_TYPE #SQL_DATETIME_SUB #CHAR_OCTET_LENGTH #ORDINAL_POSITION IS_NULLABLE
		SCOPE_CATALOG SCOPE_SCHEMA SCOPE_TABLE #SOURCE_DATA_TYPE IS_AUTO_INCREMENT`)
	functionColumns  = columnsOf("FUNCTION_CAT FUNCTION_SCHEM FUNCTION_NAME REMARKS #FUNCTION_TYPE SPECIFIC_NAME")
	keyColumns       = columnsOf("TABLE_CAT TABLE_SCHEM TABLE_NAME COLUMN_NAME #KEY_SEQ PK_NAME")
	referenceColumns = columnsOf(`PKTABLE_CAT PKTABLE_SCHEM PKTABLE_NAME PKCOLUMN_NAME FKTABLE_CAT FKTABLE_SCHEM FKTABLE_NAME FKCOLUMN_NAME
		#KEY_SEQ #UPDATE_RULE #DELETE_RULE FK_NAME PK_NAME #DEFERRABILITY`)
	typeColumns = slices.Concat(
		columnsOf("TYPE_NAME #DATA_TYPE #PRECISION LITERAL_PREFIX LITERAL_SUFFIX CREATE_PARAMS #NULLABLE"), datatype.FieldsOf(datatype.Boolean, "CASE_SENSITIVE"),
		columnsOf("#SEARCHABLE"), datatype.FieldsOf(datatype.Boolean, "UNSIGNED_ATTRIBUTE", "FIXED_PREC_SCALE", "AUTO_INCREMENT"),
		columnsOf("LOCAL_TYPE_NAME #MINIMUM_SCALE #MAXIMUM_SCALE #SQL_DATA_TYPE #SQL_DATETIME_SUB #NUM_PREC_RADIX"))
)

func columnsOf(names string) (columns []datatype.Field) {
	for name := range strings.FieldsSeq(names) {
		column := datatype.Field{Name: name, Type: datatype.String}
		if name[0] == '#' {
			column = datatype.Field{Name: name[1:], Type: datatype.Int}
		}
		columns = append(columns, column)
	}
	return columns
}

// list starts an operation whose rows Tarn makes itself. What names it in the query history.
func (x exchange) list(ctx context.Context, request startRequest, what string, columns []datatype.Field, rows statement.Lister) (startReply, error) {
	return x.start(ctx, request, statement.Request{SQL: "Listing " + what, Columns: columns, List: rows, Wait: statement.UntilDone}, 0)
}

// find makes rows of the objects of a kind that a request asks for.
func (r objectsRequest) find(kind catalog.Kind, rowsOf func(metastore.Info) [][]any) statement.Lister {
	return func(ctx context.Context, call *metastore.Call) (rows [][]any, _ error) {
		schema, schemaErr := browse.Like(r.Schema)
		name, nameErr := browse.Like(r.Name)
		if err := errors.Join(schemaErr, nameErr); err != nil {
			return nil, err
		}
		found, err := browse.Find(ctx, call, kind, browse.Filter{Catalog: catalogName(r.Catalog), Schema: schema, Name: name})
		for _, object := range found {
			rows = append(rows, rowsOf(object)...)
		}
		return rows, err
	}
}

var escaped = regexp.MustCompile(`\\([_%])`)

// catalogName also takes a name that a driver has written as a pattern.
func catalogName(given *string) *string {
	if given == nil || slices.Contains([]string{"", "%", "*"}, *given) {
		return nil
	}
	return new(escaped.ReplaceAllString(*given, "$1"))
}

func (x exchange) catalogs(ctx context.Context, request objectsRequest) (startReply, error) {
	return x.list(ctx, request.startRequest, "catalogs", catalogColumns, request.find(catalog.Catalog, func(i metastore.Info) [][]any {
		return [][]any{{i.Name}}
	}))
}

func (x exchange) schemas(ctx context.Context, request objectsRequest) (startReply, error) {
	return x.list(ctx, request.startRequest, "schemas", schemaColumns, request.find(catalog.Schema, func(i metastore.Info) [][]any {
		return [][]any{{i.Name, i.Container.Name}}
	}))
}

func (x exchange) tables(ctx context.Context, request tablesRequest) (startReply, error) {
	return x.list(ctx, request.startRequest, "tables", tableColumns, request.find(catalog.Table, func(i metastore.Info) [][]any {
		if len(request.Types) > 0 && !slices.Contains(request.Types, string(i.Kind)) {
			return nil
		}
		return [][]any{browse.Row(i.Object, string(i.Kind), i.Comment, nil, nil, nil, nil, nil)}
	}))
}

func (x exchange) columns(ctx context.Context, request columnsRequest) (startReply, error) {
	wanted, err := browse.Like(request.Column)
	if err != nil {
		return startReply{}, err
	}
	return x.list(ctx, request.startRequest, "columns", columnColumns, request.find(catalog.Table, func(i metastore.Info) (rows [][]any) {
		for position, column := range i.Columns {
			if !wanted.Matches(column.Name) {
				continue
			}
			t, nullable, spelled := browse.TypeOf(column.Type), 1, "YES"
			if column.NotNull {
				nullable, spelled = 0, "NO"
			}
			// Databricks counts positions from 0, and its JDBC drivers add the 1.
			rows = append(rows, browse.Row(i.Object, column.Name, t.Code, column.Type.Upper(), t.Size, nil, t.Scale, t.Radix, nullable, column.Comment,
				nil, nil, nil, nil, position, spelled, nil, nil, nil, nil, nil))
		}
		return rows
	}))
}

func (x exchange) functions(ctx context.Context, request objectsRequest) (startReply, error) {
	const unknownResult, oneValue, table = 0, 1, 2
	stored := request.find(catalog.Function, func(i metastore.Info) [][]any {
		returns := oneValue
		if i.Routine.IsTable() {
			returns = table
		}
		return [][]any{browse.Row(i.Object, i.Comment, returns, i.FullName().String())}
	})
	return x.list(ctx, request.startRequest, "functions", functionColumns, func(ctx context.Context, call *metastore.Call) (rows [][]any, _ error) {
		wanted, _ := browse.Like(request.Name) // stored reports a bad one
		for _, function := range analyze.Functions() {
			if wanted.Matches(function.Name) {
				rows = append(rows, []any{nil, nil, function.Name, "", unknownResult, function.Name})
			}
		}
		more, err := stored(ctx, call)
		return append(rows, more...), err
	})
}

// table takes the request's names as they are, and not as patterns.
func (r objectsRequest) table() browse.Table {
	return browse.Table{Catalog: catalogName(r.Catalog), Schema: r.Schema, Name: *cmp.Or(r.Name, new(""))}
}

func (x exchange) primaryKeys(ctx context.Context, request objectsRequest) (startReply, error) {
	return x.list(ctx, request.startRequest, "primary keys", keyColumns, func(ctx context.Context, call *metastore.Call) ([][]any, error) {
		return browse.PrimaryKeys(ctx, call, request.table())
	})
}

func (x exchange) references(ctx context.Context, request referencesRequest) (startReply, error) {
	child := objectsRequest{Catalog: request.ChildCatalog, Schema: request.ChildSchema, Name: request.ChildName}
	return x.list(ctx, request.startRequest, "foreign keys", referenceColumns, func(ctx context.Context, call *metastore.Call) ([][]any, error) {
		return browse.ForeignKeys(ctx, call, request.table(), child.table())
	})
}

func (x exchange) tableTypes(ctx context.Context, request startRequest) (startReply, error) {
	return x.list(ctx, request, "table types", columnsOf("TABLE_TYPE"), func(context.Context, *metastore.Call) ([][]any, error) {
		return [][]any{{string(catalog.Table)}, {string(catalog.View)}}, nil
	})
}

func (x exchange) types(ctx context.Context, request startRequest) (startReply, error) {
	const nullable, searchable = 1, 3
	return x.list(ctx, request, "types", typeColumns, func(context.Context, *metastore.Call) (rows [][]any, _ error) {
		for _, t := range browse.Types {
			rows = append(rows, []any{
				t.Name, t.Code, t.Size, t.Prefix, t.Suffix, datatype.NullIfEmpty(strings.Join(t.Parameters, ",")), nullable, t.IsText(),
				searchable, false, false, false, nil, 0, cmp.Or(t.Scale, any(0)), nil, nil, t.Radix,
			})
		}
		return rows, nil
	})
}
