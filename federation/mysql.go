package federation

import (
	"cmp"
	"context"
	"database/sql"
	sqldriver "database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"

	driver "github.com/go-sql-driver/mysql"

	"tarn/catalog"
	"tarn/catalog/datatype"
)

// mysql is a server of MySQL or MariaDB. Its databases are the catalog's schemas.
type mysql struct {
	*link
	pool *sql.DB
}

func openMySQL(l *link) (Source, error) {
	config := driver.NewConfig()
	config.Net, config.Addr = "tcp", net.JoinHostPort(l.Options["host"], cmp.Or(l.Options["port"], "3306"))
	config.User, config.Passwd, config.TLS = l.Options["user"], string(l.Secrets["password"]), l.tlsFor(l.Options["host"])
	config.Timeout, config.DialFunc, config.Logger = l.connectTimeout, l.guard.Dial, &driver.NopLogger{}
	// The server's own defaults could shift timestamps, change what SQL means, cut a result short, or drop a reader that waits for the engine.
	config.Params = map[string]string{"time_zone": "'+00:00'", "sql_mode": "''", "sql_select_limit": "18446744073709551615",
		"sql_auto_is_null": "0", "max_sort_length": strconv.Itoa(mysqlSortBytes), "net_write_timeout": "3600"}
	if err := config.Apply(driver.Charset("utf8mb4", ""), driver.TinyInt1IsBool(false)); err != nil {
		return nil, err
	}
	connector, err := driver.NewConnector(config)
	if err != nil {
		return nil, err
	}
	pool := sql.OpenDB(connector)
	pool.SetMaxOpenConns(poolSize)
	pool.SetMaxIdleConns(poolSize)
	pool.SetConnMaxIdleTime(maxIdle)
	return &mysql{l, pool}, nil
}

func (m *mysql) Close() { _ = m.pool.Close() } // nothing was written

// query visits the rows of a look-up, as text. None may hold NULL.
func (m *mysql) query(ctx context.Context, width int, visit func(row []string), text string, args ...any) error {
	return m.lookUp(ctx, func(ctx context.Context) error {
		rows, err := m.pool.QueryContext(ctx, text, args...)
		if err != nil {
			return m.rejected(err)
		}
		defer rows.Close()
		row, into := make([]string, width), make([]any, width)
		for i := range row {
			into[i] = &row[i]
		}
		for rows.Next() {
			if err := rows.Scan(into...); err != nil {
				return err
			}
			visit(row)
		}
		return m.rejected(rows.Err())
	})
}

var mysqlSystemSchemas = []string{"information_schema", "mysql", "performance_schema", "sys"}

func (m *mysql) Schemas(ctx context.Context) (names []string, err error) {
	only := m.CatalogOptions["database"]
	err = m.query(ctx, 1, func(row []string) {
		if !slices.Contains(mysqlSystemSchemas, row[0]) && (only == "" || only == row[0]) {
			names = append(names, row[0])
		}
	}, `SELECT schema_name FROM information_schema.schemata`)
	return names, err
}

// Tables compares the schema's name again, since the server may do so without regard to case.
func (m *mysql) Tables(ctx context.Context, schema string) (names []string, err error) {
	err = m.query(ctx, 2, func(row []string) {
		if row[0] == schema {
			names = append(names, row[1])
		}
	}, `SELECT table_schema, table_name FROM information_schema.tables WHERE table_schema = ?`, schema)
	return names, err
}

func (m *mysql) Describe(ctx context.Context, schema string, names ...string) ([]*Table, error) {
	where, args := ` WHERE table_schema = ?`, []any{schema}
	if len(names) == 1 {
		where, args = where+` AND table_name = ?`, append(args, names[0])
	}
	comments := map[string]string{}
	err := m.query(ctx, 2, func(row []string) { comments[row[0]] = row[1] },
		`SELECT table_name, coalesce(table_comment, '') FROM information_schema.tables`+where+` AND table_type <> 'VIEW'`, args...)
	if err != nil {
		return nil, err
	}
	var tables []*Table
	err = m.query(ctx, 10, func(row []string) {
		if row[0] != schema {
			return
		}
		t := mysqlType{name: row[5], full: row[6]}
		t.precision, _ = strconv.Atoi(row[7]) // the catalog's own integers
		t.scale, _ = strconv.Atoi(row[8])
		t.length, _ = strconv.Atoi(row[9])
		c := m.column(row[2], t)
		c.NotNull, c.Comment, c.origin = row[3] == "NO", row[4], catalog.ColumnOrigin{Type: t.full}
		tables = addColumn(tables, m.link, m, Table{Schema: schema, Name: row[1], Comment: comments[row[1]]}, c)
	}, `SELECT table_schema, table_name, column_name, is_nullable, coalesce(column_comment, ''), data_type, column_type,
		coalesce(numeric_precision, 0), coalesce(numeric_scale, 0), coalesce(character_maximum_length, 0)
		FROM information_schema.columns`+where+` ORDER BY CAST(table_name AS BINARY), ordinal_position`, args...)
	return named(tables, names), err
}

func (m *mysql) quote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

func (m *mysql) text(value string) string { return fmt.Sprintf("X'%x'", value) }

func (m *mysql) moment(kind datatype.Kind, text string) string {
	if kind == datatype.KindDate {
		return "DATE '" + text + "'"
	}
	return "TIMESTAMP '" + text + "'"
}

// order relies on MySQL's NULL being the smallest value.
func (m *mysql) order(key string, descending, nullsFirst bool) string {
	direction := map[bool]string{true: " DESC"}[descending]
	if descending == nullsFirst {
		return key + " IS NULL" + direction + ", " + key + direction
	}
	return key + direction
}

func (m *mysql) run(ctx context.Context, text string, rows *batcher) error {
	connecting, cancel := context.WithTimeout(ctx, m.connectTimeout)
	defer cancel()
	conn, err := m.pool.Conn(connecting)
	if err != nil {
		return m.rejected(err)
	}
	var session int64
	if err = conn.QueryRowContext(connecting, "SELECT connection_id()").Scan(&session); err == nil {
		err = streamRows(ctx, conn, text, rows)
	}
	if ctx.Err() != nil && session != 0 {
		// The driver only hangs up, which the server does not notice until it has a row to send.
		go m.kill(context.WithoutCancel(ctx), session)
		_ = conn.Raw(func(any) error { return sqldriver.ErrBadConn }) // so that no later query gets that session
	}
	_ = conn.Close() // back to the pool
	return m.rejected(err)
}

func (m *mysql) kill(ctx context.Context, session int64) {
	ctx, cancel := context.WithTimeout(ctx, m.connectTimeout)
	defer cancel()
	_, _ = m.pool.ExecContext(ctx, "KILL "+strconv.FormatInt(session, 10)) // it may have ended by itself
}

// streamRows prepares its query for the sake of the binary protocol: as text, a FLOAT keeps only six digits.
func streamRows(ctx context.Context, conn *sql.Conn, text string, rows *batcher) error {
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	statement, err := conn.PrepareContext(ctx, text)
	if err != nil {
		return err
	}
	defer statement.Close()
	result, err := statement.QueryContext(ctx)
	if err != nil {
		return err
	}
	defer result.Close()
	defer abandon() // first, or closing would read the result to its end
	size, cells := 0, make([]any, len(rows.Fields()))
	for i, builder := range rows.Fields() {
		cells[i] = scanner(func(value any) error {
			if bytes, ok := value.([]byte); ok {
				size += len(bytes)
			}
			if err := appendMySQL(builder, value); err != nil {
				return rows.unfit(i, err)
			}
			return nil
		})
	}
	for ; result.Next(); size = 0 {
		if err := result.Scan(cells...); err != nil {
			return err
		}
		if err := rows.endRow(size); err != nil {
			return err
		}
	}
	return cmp.Or(result.Err(), result.Close())
}

type scanner func(value any) error

func (s scanner) Scan(value any) error { return s(value) }

// rejected explains an error that the source itself raised. Its messages name the connection's user, or quote values.
func (m *mysql) rejected(err error) error {
	raised, ok := errors.AsType[*driver.MySQLError](err)
	switch {
	case errors.Is(err, driver.ErrInvalidConn):
		return io.ErrUnexpectedEOF
	case !ok:
		return err
	case string(raised.SQLState[:2]) == "28":
		return m.refusedLogin().Because(err)
	case slices.Contains([]uint16{1044, 1142, 1143}, raised.Number):
		return m.failure("FOREIGN_SOURCE_ERROR", "does not let the connection's user read that (error %d)", raised.Number)
	case string(raised.SQLState[:2]) == "08" || string(raised.SQLState[:]) == "70100":
		return m.failure("FOREIGN_SOURCE_UNAVAILABLE", "is not serving, or stopped the query (error %d)", raised.Number)
	}
	return m.failure("FOREIGN_SOURCE_ERROR", "failed with its error %d", raised.Number)
}
