//go:build stores

// Package faults_test runs two replicas under mixed load, with faults or for a long time, and checks Tarn's promises.
// It mounts small disks of its own, so run it through make. docs/testing.md has the method.
package faults_test

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"tarn/internal/postgres"
	"tarn/tests/databases"
	"tarn/tests/harness"
)

var seed = flag.Uint64("seed", 1, "the seed of the faults and of the load")

var must = harness.Must

// cluster is two replicas, and all that they depend on.
type cluster struct {
	t *testing.T
	// rng belongs to the test's own goroutine.
	rng      *rand.Rand
	replicas [2]*replica
	database *postgres.Private
	// lake is a local folder that holds tables.
	databaseDisk, lake disk
	store              *storeProxy
	answers            answers
	admin, ana, bob    *harness.User
	// workloads counts those so far.
	workloads int
}

type replica struct {
	*harness.Process
	// id is that of its row in the table replicas.
	id, metricsURL string
	disk           disk
	link           *harness.DatabaseProxy
}

func newCluster(t *testing.T, flags ...string) *cluster {
	dir := t.TempDir()
	c := &cluster{t: t, rng: rand.New(rand.NewPCG(*seed, 0)), databaseDisk: newDisk(t, dir, "database"), lake: newDisk(t, dir, "lake")}
	var err error
	c.database, err = postgres.StartPrivate(t.Context(), filepath.Join(c.databaseDisk.dir, "postgres"))
	must(t, err)
	t.Cleanup(func() { must(t, c.database.Close()) })
	credential := c.startStore()
	flags = append(flags, "--key-file", filepath.Join(dir, "key"), "--storage-root", "s3://lake/root", "--storage-credential", credential,
		"--allow-path", c.lake.dir, "--undrop-window", "1s", "--query-memory", "1GiB")
	for i, name := range []string{"first", "second"} {
		c.replicas[i] = c.newReplica(newDisk(t, dir, name), flags)
	}

	c.admin = harness.AdminOf(t, c.replicas[0].Process)
	c.ana, c.bob = c.admin.NewUser("ana"), c.admin.NewUser("bob")
	c.admin.NewGroup("readers")
	_, err = c.admin.CLI("credential", "create", "store", "--file", credential)
	must(t, err)
	c.admin.SQL(`CREATE EXTERNAL LOCATION outside URL 's3://lake/outside' WITH (STORAGE CREDENTIAL store);
		CREATE EXTERNAL LOCATION lake URL 'file://` + c.lake.dir + `/open'`)
	return c
}

// startStore returns the file of a credential that leads through the proxy.
func (c *cluster) startStore() string {
	store, credential, err := databases.SeaweedFS(c.t.Context())
	must(c.t, err)
	c.t.Cleanup(func() { _ = store.Close() }) // which reports that it was killed
	var direct struct{ Endpoint string }
	must(c.t, json.Unmarshal([]byte(credential), &direct))
	c.store = newStoreProxy(c.t, direct.Endpoint)
	return harness.TempFile(c.t, "credential.json", strings.ReplaceAll(credential, direct.Endpoint, c.store.URL))
}

func (c *cluster) newReplica(data disk, flags []string) *replica {
	port, err := harness.ReservePort()
	must(c.t, err)
	r := &replica{disk: data, link: harness.NewDatabaseProxy(c.t, c.database.URL()), metricsURL: "http://127.0.0.1:" + port}
	r.Process = &harness.Process{
		DataDir: data.dir, Flags: append([]string{"--database-url", r.link.URL, "--metrics-listen", "127.0.0.1:" + port}, flags...),
	}
	c.start(r)
	c.t.Cleanup(func() {
		if r.id == "" { // the test has ended while it was down
			_ = r.Stop(syscall.SIGKILL)
		} else if err := errors.Join(r.Stop(syscall.SIGTERM), r.Races()); err != nil {
			c.t.Errorf("a replica's exit: %v; its log:\n%s", err, r.Log())
		}
		if c.t.Failed() {
			must(c.t, os.WriteFile(filepath.Join(c.t.ArtifactDir(), filepath.Base(data.dir)+".log"), []byte(r.WholeLog()), 0o600))
		}
	})
	return r
}

// start also ends the lease of the replica's last life, for which VACUUM would wait.
func (c *cluster) start(r *replica) {
	var known []string
	if c.replicas[0] != nil {
		c.query(`WITH ended AS (DELETE FROM replicas WHERE id::text = $1) SELECT array_agg(id::text) FROM replicas`, []any{r.id}, &known)
	}
	r.id = ""
	must(c.t, r.Start(c.t.Context()))
	c.query(`SELECT id::text FROM replicas WHERE id::text <> ALL (coalesce($1::text[], '{}'))`, []any{known}, &r.id)
}

// query scans one row from Postgres, past the proxies.
func (c *cluster) query(sql string, args []any, into ...any) {
	c.t.Helper()
	must(c.t, c.tryQuery(sql, args, into...))
}

func (c *cluster) tryQuery(sql string, args []any, into ...any) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, c.database.URL())
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	return conn.QueryRow(ctx, sql, args...).Scan(into...)
}

func oneOf[T any](rng *rand.Rand, items ...T) T { return items[rng.IntN(len(items))] }
