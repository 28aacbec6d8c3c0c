//go:build stores

// Package federation_test runs Tarn against real foreign sources on loopback: PostgreSQL, MariaDB (scripts/install-mariadb) and a
// second Tarn, whose Iceberg tables are in the S3 store that scripts/install-stores puts into $TARN_STORES.
package federation_test

import (
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"tarn/internal/postgres/pgtest"
	"tarn/tests/databases"
	"tarn/tests/harness"
)

var (
	must                   = harness.Must
	postgres, maria, store *databases.Server
	schemas                atomic.Int64
)

func TestMain(m *testing.M) {
	harness.Binary()
	for server, start := range map[**databases.Server]func(context.Context) (*databases.Server, error){
		&postgres: func(ctx context.Context) (*databases.Server, error) { return databases.Postgres(ctx) }, &maria: databases.MariaDB,
	} {
		var err error
		if *server, err = start(context.Background()); err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
		defer (*server).Close()
	}
	defer func() {
		if store != nil {
			store.Close()
		}
	}()
	pgtest.Main(m)
}

// lake starts the S3 store when a test first needs it, and returns its credential.
var lake = sync.OnceValues(func() (credential string, err error) {
	store, credential, err = databases.SeaweedFS(context.Background())
	return credential, err
})

// source is a schema in a foreign system, which the Tarn under test knows as a catalog.
type source struct {
	t *testing.T
	// catalog is also the name of its connection.
	catalog, schema string
	// run executes SQL at the source, where $s is the schema.
	run func(sql string) error
	// types spells, and using follows the columns of, a table that every source can have.
	types *strings.Replacer
	using string
}

func (s *source) exec(sql string) {
	s.t.Helper()
	if err := s.run(strings.ReplaceAll(sql, "$s", s.schema)); err != nil {
		s.t.Fatalf("%.300s: %v", sql, err)
	}
}

// here puts the schema's name in Tarn in the place of $s.
func (s *source) here(sql string) string {
	return strings.ReplaceAll(sql, "$s", s.catalog+"."+s.schema)
}

func literal(text string) string {
	return "'" + strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(text) + "'"
}

func databaseOptions(server *databases.Server) string {
	return fmt.Sprintf("host '127.0.0.1', port %s, user 'reader', password %s, ca_certificate %s", server.Port, literal(databases.Password), literal(server.Certificate))
}

func attachDatabase(t *testing.T, admin *harness.User, server *databases.Server, connectionType string) *source {
	s := &source{t: t, catalog: strings.ToLower(connectionType), schema: fmt.Sprintf("s%d", schemas.Add(1))}
	s.run = func(sql string) error { _, err := server.Admin.ExecContext(t.Context(), sql); return err }
	s.types = strings.NewReplacer("STRING", "VARCHAR(50)", "DOUBLE", "DOUBLE PRECISION", "TIMESTAMP_NTZ", "TIMESTAMP(6)")
	database := "postgres"
	if connectionType == "MYSQL" {
		database, s.types = s.schema, strings.NewReplacer("STRING", "VARCHAR(50)", "TIMESTAMP_NTZ", "DATETIME(6)")
	}
	s.exec("CREATE SCHEMA $s")
	admin.SQL(fmt.Sprintf("CREATE CONNECTION %s TYPE %s OPTIONS (%s); CREATE FOREIGN CATALOG %[1]s USING CONNECTION %[1]s OPTIONS (database '%[4]s')",
		s.catalog, connectionType, databaseOptions(server), database))
	return s
}

func attachPostgres(t *testing.T, admin *harness.User) *source {
	return attachDatabase(t, admin, postgres, "POSTGRESQL")
}
func attachMySQL(t *testing.T, admin *harness.User) *source {
	return attachDatabase(t, admin, maria, "MYSQL")
}

// attachRedshift has PostgreSQL stand in for Redshift, which cannot be run here.
func attachRedshift(t *testing.T, admin *harness.User) *source {
	return attachDatabase(t, admin, postgres, "REDSHIFT")
}

type attacher func(*testing.T, *harness.User) *source

var (
	databaseConnectors = map[string]attacher{"postgres": attachPostgres, "redshift": attachRedshift, "mysql": attachMySQL}
	providerConnectors = map[string]attacher{"share": attachShare, "iceberg": attachIceberg}
)

// onEach runs a test on a new Tarn, once for each connector.
func onEach(t *testing.T, test func(t *testing.T, admin *harness.User, s *source), connectors ...map[string]attacher) {
	t.Parallel()
	for _, group := range connectors {
		for name, attach := range group {
			t.Run(name, func(t *testing.T) {
				admin := harness.Serve(t).Admin
				test(t, admin, attach(t, admin))
			})
		}
	}
}
