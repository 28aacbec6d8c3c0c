//go:build stores

package federation_test

import (
	"fmt"
	"net"
	"strings"
	"sync"
	"testing"

	"tarn/internal/client"
	"tarn/tests/databases"
	"tarn/tests/harness"
)

func serverOf(s *source) *databases.Server {
	if s.catalog == "mysql" {
		return maria
	}
	return postgres
}

var twoDatabases = map[string]attacher{"postgres": attachPostgres, "mysql": attachMySQL}

func TestTLSIsVerifiedAndSecretsStayWithTheirAddress(t *testing.T) {
	onEach(t, func(t *testing.T, admin *harness.User, s *source) {
		s.people("people")
		stranger, _, err := databases.NewCertificate()
		must(t, err)
		password, trusted := ", password "+literal(databases.Password), ", ca_certificate "+literal(serverOf(s).Certificate)
		for _, step := range []struct{ options, failure string }{
			{"host '127.0.0.1'" + trusted + ", read_timeout 100", ""},
			{"host '127.0.0.1'" + password, "certificate is not trusted"},
			{"host '127.0.0.1', ca_certificate " + literal(stranger) + password, "certificate is not trusted"},
			{"host 'localhost'" + trusted + password, "certificate is not trusted"},
			{"host 'localhost', sslmode 'verify-ca'" + trusted + password, ""},
			{"host 'localhost', sslmode 'verify-ca', ca_certificate " + literal(stranger) + password, "certificate is not trusted"},
			{"host '127.0.0.1', sslmode 'require'" + password, ""},
			{"host '127.0.0.1', sslmode 'disable'", "has no secret"},
			{"host '127.0.0.1', sslmode 'disable', password 'wrong'", "[FOREIGN_LOGIN_FAILED]"},
			{"host '127.0.0.1', sslmode 'disable'" + password, ""},
		} {
			admin.SQL(fmt.Sprintf("ALTER CONNECTION %s OPTIONS (port %s, user 'reader', %s)", s.catalog, serverOf(s).Port, step.options))
			if query := s.here("SELECT count(*) FROM $s.people"); step.failure == "" {
				admin.Expect(query, "3")
			} else {
				admin.Fails(query, step.failure)
			}
		}
	}, twoDatabases)
}

// slow makes a view that never ends, and returns how many of its queries the source is running.
func slow(s *source) (running func() int) {
	sleep, sessions := "pg_sleep(3000)::text", "pg_stat_activity WHERE state = 'active' AND query"
	if s.catalog == "mysql" {
		sleep, sessions = "sleep(3000)", "information_schema.processlist WHERE info"
	}
	s.exec("CREATE VIEW $s.slow AS SELECT " + sleep + " AS n")
	return func() (count int) {
		must(s.t, serverOf(s).Admin.QueryRowContext(s.t.Context(), "SELECT count(*) FROM "+sessions+" LIKE 'SELECT _n_ FROM _"+s.schema+"_._slow_%'").Scan(&count))
		return count
	}
}

func TestASourceThatHangsHoldsUpNothingElseAndIsCanceled(t *testing.T) {
	onEach(t, func(t *testing.T, admin *harness.User, s *source) {
		running := slow(s)
		s.people("people")
		var statements []string
		for range 14 { // more than the engine runs at once
			var started struct {
				ID string `json:"statement_id"`
			}
			admin.Call("POST", "/api/2.0/sql/statements", map[string]any{"statement": s.here("SELECT n FROM $s.slow"), "warehouse_id": "w", "wait_timeout": "0s"}, &started)
			statements = append(statements, started.ID)
		}
		harness.Eventually(t, "the source has its share of queries", func() bool { return running() == 6 })
		admin.Expect("SELECT sum(id) FROM range(4)", "6")
		admin.Expect(s.here("SHOW COLUMNS IN $s.people"), "id\nssn\nregion")
		for _, id := range statements {
			admin.Call("POST", client.Path("/api/2.0/sql/statements", id, "cancel"), nil, nil)
		}
		harness.Eventually(t, "the source has stopped", func() bool { return running() == 0 })

		admin.SQL("ALTER CONNECTION " + s.catalog + " OPTIONS (" + databaseOptions(serverOf(s)) + ", read_timeout 1)")
		admin.Fails(s.here("SELECT n FROM $s.slow"), "did not answer within 1s (the connection's read_timeout)")
		harness.Eventually(t, "the source has stopped again", func() bool { return running() == 0 })
	}, twoDatabases)
}

// silentPort accepts connections, and says nothing.
func silentPort(t *testing.T) string {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
}

func TestASourceThatIsDownIsNamedAndCanStillBeGoverned(t *testing.T) {
	onEach(t, func(t *testing.T, admin *harness.User, s *source) {
		s.people("people")
		admin.NewUser("ana")
		bob := admin.NewUser("bob")
		admin.SQL("GRANT USE CATALOG ON CATALOG " + s.catalog + " TO bob")
		admin.SQL(hide + s.here("; GRANT SELECT ON $s.people TO ana; ALTER TABLE $s.people ALTER COLUMN ssn SET MASK home.s.hide"))
		closed, err := harness.ReservePort()
		must(t, err)
		for _, down := range [][3]string{{silentPort(t), "did not answer", "1"}, {closed, "nothing listens at its address", "60"}} {
			address := "uri 'https://127.0.0.1:" + down[0] + "'"
			if providerConnectors[s.catalog] == nil {
				address = "host '127.0.0.1', user 'reader', port " + down[0]
			}
			admin.SQL("ALTER CONNECTION " + s.catalog + " OPTIONS (connect_timeout " + down[2] + ", " + address + ")")
			for _, text := range []string{"[FOREIGN_SOURCE_UNAVAILABLE]", "catalog " + s.catalog, down[1]} {
				admin.Fails(s.here("SELECT * FROM $s.people"), text)
			}
		}
		for _, name := range []string{"people", "missing"} {
			bob.Fails(s.here("GRANT SELECT ON $s."+name+" TO bob"), "[FOREIGN_SOURCE_UNAVAILABLE]")
		}
		admin.Expect("SELECT table_name FROM system.information_schema.tables WHERE table_type = 'FOREIGN'", "people")
		admin.SQL("REVOKE USE CATALOG ON CATALOG " + s.catalog + " FROM bob")
		admin.Expect(s.here("REVOKE SELECT ON $s.people FROM ana; ALTER TABLE $s.people ALTER COLUMN ssn DROP MASK; SHOW GRANTS ON $s.people"), "")
	}, databaseConnectors, providerConnectors)
}

func TestARestartedSourceServesAtOnce(t *testing.T) {
	t.Parallel()
	server, err := databases.Postgres(t.Context())
	must(t, err)
	defer server.Close()
	admin := harness.Serve(t).Admin
	s := attachDatabase(t, admin, server, "POSTGRESQL")
	s.people("people")
	for range 3 {
		admin.Expect(s.here("SELECT count(*) FROM $s.people"), "3")
	}
	var sessions int
	if must(t, server.Admin.QueryRowContext(t.Context(), "SELECT count(*) FROM pg_stat_activity WHERE usename = 'reader'").Scan(&sessions)); sessions != 1 {
		t.Errorf("queries in turn have left %d connections", sessions)
	}
	must(t, server.Stop())
	must(t, server.Start(t.Context()))
	admin.Expect(s.here("SELECT count(*) FROM $s.people"), "3")
}

func TestALargeScanTakesBoundedMemory(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t, "--query-memory", "512MiB")
	s := attachPostgres(t, server.Admin)
	s.exec("CREATE VIEW $s.large AS SELECT n, repeat(md5(n::text), 16) AS filler FROM generate_series(1, 1600000) n")
	server.Admin.Expect(s.here("SELECT sum(length(filler)) FROM $s.large"), "819200000")
	if peak := harness.PeakMemory(t, server.PID()); peak > 500<<20 {
		t.Errorf("the server took %d MiB for a scan of 800", peak>>20)
	}
}

func TestManyNewTablesAreFoundAtOnceOnEveryReplica(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t)
	s := attachPostgres(t, server.Admin)
	var selects []string
	for i := range 12 {
		s.exec(fmt.Sprintf("CREATE TABLE $s.t%d AS SELECT %[1]d AS n", i))
		selects = append(selects, fmt.Sprintf("SELECT n FROM $s.t%d", i))
	}
	var readers sync.WaitGroup
	for _, reader := range []*harness.User{server.Admin, server.Admin, server.Admin.At(server.Replica(t))} {
		readers.Go(func() {
			if sum, err := reader.Try(s.here("SELECT sum(n) FROM (" + strings.Join(selects, " UNION ALL ") + ")")); sum != "66" {
				t.Errorf("got %q, %v", sum, err)
			}
		})
	}
	readers.Wait()
}
