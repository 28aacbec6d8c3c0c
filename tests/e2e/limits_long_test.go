//go:build long

package e2e

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/binary"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/flight/flightsql"
	"github.com/jackc/pgx/v5"

	"tarn/internal/client"
	"tarn/tests/harness"
)

// padded makes a JSON object exactly size bytes long.
func padded(object string, size int) string {
	return object[:len(object)-1] + strings.Repeat(" ", size-len(object)) + "}"
}

func gzipped(text string) string {
	var packed bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	_, _ = writer.Write([]byte(text))
	_ = writer.Close()
	return packed.String()
}

// thriftOpenSession is a call of exactly size bytes, most of them in a field that nobody knows.
func thriftOpenSession(size int) string {
	const start, stops = "\x80\x01\x00\x01\x00\x00\x00\x0bOpenSession\x00\x00\x00\x01" + "\x0c\x00\x01" + "\x0b\x00\x63", 2
	padding := size - len(start) - 4 - stops
	return string(binary.BigEndian.AppendUint32([]byte(start), uint32(padding))) + string(make([]byte, padding+stops))
}

// tokenExchange is an OAuth request that lacks only its token.
const tokenExchange = "grant_type=urn:ietf:params:oauth:grant-type:token-exchange" +
	"&subject_token_type=urn:ietf:params:oauth:token-type:access_token&subject_token="

func (p shownPage) fetched() fetched { return fetched{p.status, p.header, []byte(p.body)} }

func (f fetched) err() error {
	if f.status >= http.StatusMultipleChoices {
		return fmt.Errorf("%d %s", f.status, f.body)
	}
	return nil
}

// TestLimits follows docs/limits.md. Each limit is tried at its value, and then one past it.
func TestLimits(t *testing.T) {
	t.Parallel()
	address := flightAddress(t)
	server := harness.Serve(t, "--flight-listen", address, "--query-memory", "2GiB", "--statement-timeout", "2m")
	admin := server.Admin
	admin.SQL("CREATE CATALOG main; CREATE SCHEMA main.default; CREATE SCHEMA main.s; CREATE TABLE main.s.t AS SELECT 1 a;" +
		"CREATE TABLE wide (" + series(10_000, "c%i INT", ", ") + ")")
	guest, browser, flights := newRecipient(t, admin, "guest", ""), signInAs(t, admin), dialFlight(t, address)
	admin.SQL("ALTER SHARE sh ADD TABLE main.s.t")

	post := func(path, body string, headers ...string) error {
		return fetch(t, "POST", server.URL+path, body, append(headers, "Authorization", "Bearer "+admin.Token)...).err()
	}
	sql := func(statement func(n int) string) func(int) error {
		return func(n int) error { _, err := admin.Try(statement(n)); return err }
	}
	// stepwise takes one more step for each n, up to the one that is asked for.
	stepwise := func(step func(i int) error) func(int) error {
		done := 0
		return func(n int) (err error) {
			for ; err == nil && done < n; done++ {
				err = step(done)
			}
			return err
		}
	}
	const statements, selectOne = "/api/2.0/sql/statements", `{"statement": "SELECT 1", "warehouse_id": "w"}`

	for _, c := range []struct {
		name  string
		limit int
		try   func(n int) error
		want  string
	}{
		{"REST body", 32 << 20, func(n int) error { return post(statements, padded(selectOne, n)) }, "larger than 33554432 bytes"},
		{"compressed body", 32 << 20, func(n int) error {
			return post(statements, gzipped(padded(selectOne, n)), "Content-Encoding", "gzip")
		}, "larger than 33554432 bytes"},
		{"Iceberg body", 32 << 20, func(n int) error {
			return post(client.Iceberg+"/v1/catalogs/main/namespaces", padded(`{"namespace": ["n"]}`, n))
		}, "larger than 33554432 bytes"},
		{"Thrift body", 32 << 20, func(n int) error { return post("/sql/1.0/warehouses/w", thriftOpenSession(n)) }, "larger than 33554432 bytes"},
		{"sharing body", 4 << 20, func(n int) error { return guest.send("t/query", padded("{}", n)).err() }, "larger than 4194304 bytes"},
		{"Explorer form", 32 << 20, func(n int) error {
			return browser.post("/people/groups", "name", "g", "x", strings.Repeat("x", n-len("name=g&x="))).fetched().err()
		}, "larger than 33554432 bytes"},
		{"body without a token", 128 << 10, func(n int) error {
			grant := tokenExchange + admin.Token + "&x="
			return post("/oidc/v1/token", grant+strings.Repeat("x", n-len(grant)), "Content-Type", "application/x-www-form-urlencoded")
		}, "larger than 131072 bytes"},
		{"Flight message, in MiB", 31, func(n int) error {
			return flightsql.NewPreparedStatement(flights, make([]byte, n<<20)).Close(asBearer(t, admin))
		}, "33554432"},
		{"headers, in 16 KiB", 16, func(n int) error { return post(statements, selectOne, "X-Padding", strings.Repeat("x", n<<14-1000)) }, "431"},
		{"JSON values", 1_000_000, func(n int) error {
			return post(statements, `{"statement": "SELECT ',[\\\",'", "warehouse_id": "w", "x": [0`+strings.Repeat(",0", n-4)+"]}")
		}, "at most 1000000 JSON values"},

		{"statement", 16 << 20, sql(func(n int) string { return "SELECT 1" + strings.Repeat(" ", n-9) + "a" }), "at most 16777216 bytes"},
		{"tokens", 2_500_000, sql(func(n int) string { return "SELECT " + strings.Repeat("'' ", n-2) }), "at most 2500000 words"},
		{"nesting", 398, sql(func(n int) string { return "SELECT " + nested(n, "(", "1", ")") }), "more than 400 levels"},
		{"chain of EXCEPT", 398, sql(func(n int) string { return "SELECT typeof((" + series(n-2, "SELECT 1", " EXCEPT ") + "))" }), "more than 400 levels"},
		{"select list", 10_000, sql(func(n int) string { return "SELECT " + series(n, "%i", ", ") }), "at most 10000 columns"},
		{"queries", 20_000, sql(func(n int) string { return "SELECT typeof(array(" + series(n-1, "(SELECT 1)", ", ") + "))" }), "at most 20000 queries"},
		{"references to a wide table", 249, sql(func(n int) string {
			return "SELECT typeof(array(" + series(n, "(SELECT 1 FROM wide)", ", ") + "))"
		}), "at most 2500000 terms"},
		{"levels of views that each use the last twice", 12, stepwise(func(i int) error {
			_, err := admin.Try(fmt.Sprintf("CREATE VIEW twice%d AS %s", i, map[bool]string{
				true: "SELECT 1 a UNION ALL SELECT 1", false: fmt.Sprintf("SELECT * FROM twice%d UNION ALL SELECT * FROM twice%[1]d", i-1),
			}[i == 0]))
			return err
		}), "at most 20000 queries"},
		{"uses of a long function", 39, func(n int) error {
			_, err := admin.Try("CREATE OR REPLACE FUNCTION long() RETURN '" + strings.Repeat("x", 1_020_000) + "'; SELECT typeof(array(" + series(n, "long()", ", ") + "))")
			return err
		}, "at most 2500000 terms"},
		{"nested views", 51, stepwise(func(i int) error {
			_, err := admin.Try(fmt.Sprintf("CREATE VIEW v%d AS SELECT * FROM %s", i, map[bool]string{true: "range(1)", false: fmt.Sprint("v", i-1)}[i == 0]))
			return err
		}), "50 deep"},

		{"columns", 10_000, sql(func(n int) string { return "CREATE OR REPLACE TABLE c (" + series(n, "c%i INT", ", ") + ")" }), "at most 10000 columns"},
		{"name", 255, sql(func(n int) string { return "CREATE SCHEMA " + strings.Repeat("n", n) }), "longer than 255 characters"},
		{"nested groups", 256, stepwise(func(i int) error {
			admin.NewGroup(fmt.Sprint("level", i))
			if i == 0 {
				return nil
			}
			return admin.Do(t.Context(), "PUT", client.Path(client.Tarn, "groups", fmt.Sprint("level", i), "members", fmt.Sprint("level", i-1)), nil, nil)
		}), "at most 256 deep"},

		{"inline result, in MiB", 24, func(n int) error {
			var answer struct{ Status struct{ Error *client.Error } }
			admin.Call("POST", statements, map[string]string{
				"statement": fmt.Sprintf("SELECT repeat('x', 1024) FROM range(%d)", n<<10), "warehouse_id": "w", "wait_timeout": "50s",
			}, &answer)
			if answer.Status.Error != nil {
				return answer.Status.Error
			}
			return nil
		}, "at most 25 MiB"},
		{"temporary views", 100, sql(func(n int) string { return series(n, "CREATE TEMPORARY VIEW t%i AS SELECT 1", "; ") }), "at most 100 temporary views"},
		{"sessions", 10_000, func(n int) error {
			harness.Must(t, post("/api/2.0/sql/sessions", `{"warehouse_id": "w"}`))
			_, err := connectTo(t, server).Exec(t.Context(), `
				WITH one AS (SELECT * FROM sql_sessions LIMIT 1), gone AS (DELETE FROM sql_sessions)
				INSERT INTO sql_sessions SELECT gen_random_uuid(), owner, revision, state, expires_at FROM one, generate_series(2, $1)`, n)
			harness.Must(t, err)
			defer connectTo(t, server).Exec(t.Context(), `DELETE FROM sql_sessions`) //nolint:errcheck // the next try would fail
			return post("/api/2.0/sql/sessions", `{"warehouse_id": "w"}`)
		}, "10000 sessions open"},
	} {
		if err := c.try(c.limit); err != nil {
			t.Errorf("%s, at %d: %.300v", c.name, c.limit, err)
		}
		if err := c.try(c.limit + 1); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s, past %d: got %.300v, want %q", c.name, c.limit, err, c.want)
		}
	}
	admin.Fails("SELECT '"+strings.Repeat("x", 1<<20)+"' a, "+series(9000, "a", ", "), "constants may take at most")
	if peak := harness.PeakMemory(t, server.PID()); peak > 2<<30 {
		t.Errorf("the server took %d MiB", peak>>20)
	}
}

func connectTo(t *testing.T, server *harness.Server) *pgx.Conn {
	t.Helper()
	database, err := pgx.Connect(t.Context(), server.Database)
	harness.Must(t, err)
	t.Cleanup(func() { database.Close(context.Background()) })
	return database
}

// Planned term by term, the first of these would take DuckDB 8 GB.
func TestLongChainsOfConditionsTakeLittleMemory(t *testing.T) {
	t.Parallel()
	admin := harness.Serve(t, "--query-memory", "512MiB").Admin
	admin.SQL("CREATE CATALOG main; CREATE SCHEMA main.default; CREATE TABLE t AS SELECT * FROM VALUES (1, 'v1'), (5000, 'v2'), (NULL, 'v3') t(a, b)")
	admin.Expect("SELECT a FROM t WHERE "+series(4000, "a <> %i", " AND "), "5000")
	admin.Expect("SELECT b FROM t WHERE ("+series(1000, "a = %i AND b = 'v%i'", " OR ")+") IS NULL", "v3")
	admin.Expect("SELECT count(*) FROM range(1000000) l, range(1000000) r WHERE "+series(600, "l.id <> %i", " AND ")+" AND l.id = r.id", "999400")
	admin.SQL("CREATE VIEW v AS SELECT * FROM t WHERE " + series(600, "a <> %i", " AND "))
	admin.Expect("SELECT a FROM v WHERE 1 / (a - 1) > 0", "5000")
}
