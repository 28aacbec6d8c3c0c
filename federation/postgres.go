package federation

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"

	"tarn/catalog"
	"tarn/catalog/datatype"
)

// postgres is a database of PostgreSQL, or of Redshift, which speaks its protocol and keeps an early form of its catalog.
type postgres struct {
	*link
	pool *pgxpool.Pool
}

func openPostgres(l *link) (Source, error) {
	// Parsing also reads the server's environment and files, for Tarn's own database. All that they could set is set here.
	config, err := pgxpool.ParseConfig("host=source port=5432 password=none sslmode=disable sslnegotiation=postgres target_session_attrs=any")
	if err != nil {
		return nil, err
	}
	port, err := strconv.ParseUint(cmp.Or(l.Options["port"], map[string]string{PostgreSQL: "5432", Redshift: "5439"}[l.Type]), 10, 16)
	if err != nil {
		return nil, err
	}
	conn := config.ConnConfig
	conn.Host, conn.Port, conn.Fallbacks, conn.TLSConfig = l.Options["host"], uint16(port), nil, l.tlsFor(l.Options["host"])
	conn.Database, conn.User, conn.Password = l.CatalogOptions["database"], l.Options["user"], string(l.Secrets["password"])
	conn.RuntimeParams = map[string]string{"application_name": "tarn-federation", "client_encoding": "UTF8"}
	conn.ConnectTimeout, conn.DialFunc = l.connectTimeout, l.guard.Dial
	conn.LookupFunc = func(_ context.Context, host string) ([]string, error) { return []string{host}, nil } // the guard resolves it
	config.MaxConns, config.MaxConnIdleTime = poolSize, maxIdle
	config.ShouldPing = func(context.Context, pgxpool.ShouldPingParams) bool { return true } // or a restart would fail a query
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		// A request to cancel can come too early. With this, which not every server has, hanging up ends a query too.
		_ = conn.PgConn().Exec(ctx, "SET client_connection_check_interval = '2s'").Close()
		return nil
	}
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	return &postgres{l, pool}, err
}

func (p *postgres) Close() { p.pool.Close() }

// query visits the rows of a look-up, as text. Nothing is prepared, so a pooler may stand in between.
func (p *postgres) query(ctx context.Context, sql string, visit func(row []string, utf8 bool)) error {
	return p.lookUp(ctx, func(ctx context.Context) error {
		return p.rejected(p.pool.AcquireFunc(ctx, func(pooled *pgxpool.Conn) error {
			conn := pooled.Conn().PgConn()
			result := conn.ExecParams(ctx, sql, nil, nil, nil, nil)
			for result.NextRow() {
				row := make([]string, len(result.Values()))
				for i, value := range result.Values() {
					row[i] = string(value)
				}
				visit(row, conn.ParameterStatus("server_encoding") == "UTF8")
			}
			_, err := result.Close()
			return err
		}))
	})
}

func (p *postgres) names(ctx context.Context, sql string) (names []string, err error) {
	err = p.query(ctx, sql, func(row []string, _ bool) { names = append(names, row[0]) })
	return names, err
}

func (p *postgres) Schemas(ctx context.Context) ([]string, error) {
	return p.names(ctx, `SELECT nspname FROM pg_catalog.pg_namespace
		WHERE nspname !~ '^pg_' AND nspname <> 'information_schema' AND has_schema_privilege(oid, 'USAGE')`)
}

// readable picks the relations c of a schema n that the connection's user may read. Partitions and other children are left
// out: their rows are their parent's too, and under a second name would escape its filter and masks.
func (p *postgres) readable(schema string) string {
	privilege := "has_any_column_privilege"
	if p.Type == Redshift {
		privilege = "has_table_privilege"
	}
	return fmt.Sprintf(`n.nspname = %s AND c.relkind IN ('r', 'p', 'v', 'm', 'f') AND %s(c.oid, 'SELECT')
		AND NOT EXISTS (SELECT 1 FROM pg_catalog.pg_inherits i WHERE i.inhrelid = c.oid)`, p.text(schema), privilege)
}

const postgresRelations = ` FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace `

func (p *postgres) Tables(ctx context.Context, schema string) ([]string, error) {
	return p.names(ctx, `SELECT c.relname`+postgresRelations+`WHERE `+p.readable(schema))
}

func (p *postgres) Describe(ctx context.Context, schema string, names ...string) ([]*Table, error) {
	where := p.readable(schema)
	if len(names) == 1 {
		where += " AND c.relname = " + p.text(names[0])
	}
	var tables []*Table
	// The type t is the column's or, for a domain, the one beneath it. For an array, e is its elements'.
	err := p.query(ctx, `SELECT c.relname, c.oid, obj_description(c.oid, 'pg_class'), a.attname, a.attnum, a.attnotnull,
			col_description(c.oid, a.attnum), format_type(a.atttypid, a.atttypmod), CASE WHEN d.typtype = 'd' THEN d.typtypmod ELSE a.atttypmod END,
			t.typname, t.typtype, e.typname, e.typtype`+postgresRelations+`
		JOIN pg_catalog.pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
		JOIN pg_catalog.pg_type d ON d.oid = a.atttypid
		JOIN pg_catalog.pg_type t ON t.oid = CASE WHEN d.typtype = 'd' THEN d.typbasetype ELSE d.oid END
		LEFT JOIN pg_catalog.pg_type e ON e.oid = t.typelem AND t.typname = '_' || e.typname
		WHERE `+where+` ORDER BY c.oid, a.attnum`, func(row []string, utf8 bool) {
		number, _ := strconv.Atoi(row[4]) // the catalog's own integers
		modifier, _ := strconv.Atoi(row[8])
		c := p.column(row[3], postgresType{row[9], row[10], modifier}, postgresType{row[11], row[12], modifier}, utf8)
		c.NotNull, c.Comment, c.origin = row[5] == "t", row[6], catalog.ColumnOrigin{ID: number, Type: row[7]}
		tables = addColumn(tables, p.link, p, Table{Schema: schema, Name: row[0], Comment: row[2], Origin: catalog.Origin{ID: row[1]}}, c)
	})
	return named(tables, names), err
}

func (p *postgres) quote(name string) string { return pgx.Identifier{name}.Sanitize() }

var postgresEscapes = strings.NewReplacer(`'`, `''`, `\`, `\\`)

// text means the same whatever standard_conforming_strings is.
func (p *postgres) text(value string) string {
	if strings.Contains(value, `\`) && p.Type == PostgreSQL { // Redshift always reads escapes
		return "E'" + postgresEscapes.Replace(value) + "'"
	}
	return "'" + postgresEscapes.Replace(value) + "'"
}

func (p *postgres) moment(kind datatype.Kind, text string) string {
	switch kind {
	case datatype.KindDate:
		return "DATE '" + text + "'"
	case datatype.KindTimestampNTZ:
		return "TIMESTAMP '" + text + "'"
	}
	return "TIMESTAMPTZ '" + text + "+00'"
}

func (p *postgres) order(key string, descending, nullsFirst bool) string {
	return key + map[bool]string{true: " DESC"}[descending] + map[bool]string{true: " NULLS FIRST", false: " NULLS LAST"}[nullsFirst]
}

func (p *postgres) run(ctx context.Context, sql string, rows *batcher) error {
	return p.rejected(p.pool.AcquireFunc(ctx, func(pooled *pgxpool.Conn) error { return queryRows(ctx, pooled.Conn().PgConn(), sql, rows) }))
}

func queryRows(ctx context.Context, conn *pgconn.PgConn, sql string, rows *batcher) (err error) {
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	result := conn.ExecParams(ctx, sql, nil, nil, nil, []int16{pgtype.BinaryFormatCode})
	if err = decodeRows(result, rows); err != nil {
		abandon() // which cancels the query at the source, instead of reading it to its end
	}
	_, closeErr := result.Close()
	return cmp.Or(err, closeErr)
}

// rejected explains an error that the source itself raised. Only a message about names is passed on: others quote values.
func (p *postgres) rejected(err error) error {
	raised, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || len(raised.Code) < 2 {
		return err
	}
	switch class := raised.Code[:2]; class {
	case "28":
		return p.refusedLogin().Because(err)
	case "3D":
		return p.failure("FOREIGN_SOURCE_ERROR", "has no database with the name that the catalog gives")
	case "08", "53", "57":
		return p.failure("FOREIGN_SOURCE_UNAVAILABLE", "is not serving, or stopped the query (SQLSTATE %s)", raised.Code)
	case "42":
		if raised.Where == "" { // not from inside a function, which may build names from data
			return p.failure("FOREIGN_SOURCE_ERROR", "refused the query: %.300s", raised.Message)
		}
	}
	return p.failure("FOREIGN_SOURCE_ERROR", "failed with SQLSTATE %.5s. Its own log has the message", raised.Code)
}
