//go:build stores

package faults_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"time"

	"tarn/internal/client"
	"tarn/openapi/unityapi"
)

const workloadSetUp = `CREATE CATALOG $c; CREATE SCHEMA $c.s; CREATE SCHEMA $c.made; CREATE SCHEMA $c.near MANAGED LOCATION 'file://$lake/open/$c';
	GRANT EXTERNAL USE SCHEMA ON CATALOG $c TO admin; GRANT USE CATALOG, USE SCHEMA, EXTERNAL USE SCHEMA ON CATALOG $c TO ana;
	GRANT USE CATALOG, USE SCHEMA, EXTERNAL USE SCHEMA ON CATALOG $c TO bob;
	CREATE TABLE $c.s.guarded AS SELECT 1 AS id; GRANT SELECT ON TABLE $c.s.guarded TO readers`

// workloadTables holds names and clauses.
var workloadTables = [][2]string{
	{"s.delta", "TBLPROPERTIES (delta.enableDeletionVectors = true)"},
	{"s.iceberg", "USING ICEBERG"},
	{"s.outside", "LOCATION 's3://lake/outside/$c'"},
	{"near.delta", "PARTITIONED BY (id)"},
}

// workload is a catalog, and the clients that use it. A long run takes one after another, so that what is stored stays level.
type workload struct {
	*cluster
	catalog string
	// pause is between two requests of a client.
	pause      time.Duration
	tables     []string
	ledgers    []*ledger
	accesses   []*access
	stopUpkeep func()
}

func (c *cluster) newWorkload(pause time.Duration) *workload {
	c.workloads++
	w := &workload{cluster: c, catalog: fmt.Sprint("c", c.workloads), pause: pause}
	spell := strings.NewReplacer("$c", w.catalog, "$lake", c.lake.dir).Replace
	c.admin.SQL(spell(workloadSetUp))
	for _, table := range workloadTables {
		name := w.catalog + "." + table[0]
		c.admin.SQL(fmt.Sprintf("CREATE TABLE %s %s AS SELECT id, '' AS marks FROM range(1, 3)", name, spell(table[1])))
		w.tables, w.ledgers = append(w.tables, name), append(w.ledgers, c.tableLedger(name))
	}
	w.ledgers, w.accesses = append(w.ledgers, w.catalogLedgers()...), w.newAccesses()
	// VACUUM waits for the replicas' next beat, so it runs across rounds instead of holding each up.
	w.stopUpkeep = w.repeat(10*pause, w.keepUp)
	return w
}

func (w *workload) catalogLedgers() []*ledger {
	iceberg := client.Iceberg + "/v1/catalogs/" + w.catalog + "/namespaces/s/tables/iceberg"
	return []*ledger{
		{cluster: w.cluster, name: "schemas", copies: 1, read: statement("SHOW SCHEMAS IN %s", w.catalog), writes: []func(string) request{
			func(mark string) request {
				return request{method: "POST", path: client.Unity + "/schemas", body: fields{"catalog_name": w.catalog, "name": mark}}
			},
		}},
		{cluster: w.cluster, name: "tables", copies: 1, read: statement("SHOW TABLES IN %s.made", w.catalog), writes: []func(string) request{
			func(mark string) request {
				return statement("CREATE TABLE %s.made.%s AS SELECT 1 AS id", w.catalog, mark)
			},
			func(mark string) request {
				return statement("CREATE VIEW %s.made.%s AS SELECT 1 AS id", w.catalog, mark)
			},
		}},
		{cluster: w.cluster, name: "REST commits", copies: 1, read: request{method: "GET", path: iceberg}, writes: []func(string) request{
			func(mark string) request {
				return request{method: "POST", path: iceberg, body: fields{
					"requirements": []any{}, "updates": []any{fields{"action": "set-properties", "updates": fields{mark: "set"}}},
				}}
			},
		}},
	}
}

// newAccesses gives ana her right by a grant, and bob his through a group.
func (w *workload) newAccesses() []*access {
	name, membership := w.catalog+".s.guarded", client.Tarn+"/groups/readers/members/bob"
	var table unityapi.TableInfo
	w.admin.Call("GET", client.Unity+"/tables/"+name, nil, &table)
	w.admin.Call("PUT", membership, nil, nil)
	uses := []request{
		statement("SELECT * FROM %s", name),
		{method: "POST", path: client.Unity + "/temporary-table-credentials", body: fields{"table_id": table.TableID, "operation": "READ"}},
	}
	return []*access{
		{cluster: w.cluster, user: w.ana, uses: uses, grant: statement("GRANT SELECT ON %s TO ana", name), revoke: statement("REVOKE SELECT ON %s FROM ana", name)},
		{cluster: w.cluster, user: w.bob, uses: uses, grant: request{method: "PUT", path: membership}, revoke: request{method: "DELETE", path: membership}, held: true},
	}
}

// step is what a client does once, on a replica. Its error is a broken promise.
type step func(*rand.Rand, *replica) error

// repeat starts a client for each step. Stop waits for the steps that are under way.
func (w *workload) repeat(pause time.Duration, steps ...step) (stop func()) {
	ctx, cancel := context.WithCancel(w.t.Context())
	var clients sync.WaitGroup
	for _, step := range steps {
		rng := rand.New(rand.NewPCG(w.rng.Uint64(), 0))
		clients.Go(func() {
			for {
				select {
				case <-ctx.Done():
					return
				case <-time.After(time.Duration(rng.Int64N(2*int64(pause) + 1))):
				}
				if err := step(rng, oneOf(rng, w.replicas[:]...)); err != nil {
					w.t.Error(err)
				}
			}
		})
	}
	stop = func() { cancel(); clients.Wait() }
	w.t.Cleanup(stop)
	return stop
}

func (w *workload) readOrWrite(rng *rand.Rand, at *replica) error {
	switch l, lot := oneOf(rng, w.ledgers...), rng.IntN(40); {
	case lot == 0: // a result that is large enough to be stored
		w.send(at, w.admin, statement("SELECT repeat('x', 1000) FROM range(300)"))
		return nil
	case lot < 10:
		return l.check(at, w.send)
	default:
		return l.write(at, oneOf(rng, l.writes...))
	}
}

func (w *workload) changeAccess(rng *rand.Rand, at *replica) error {
	a := oneOf(rng, w.accesses...)
	a.toggle(at)
	return a.check(w.send, oneOf(rng, a.uses...))
}

func (w *workload) keepUp(rng *rand.Rand, at *replica) error {
	table := oneOf(rng, w.tables...)
	w.send(at, w.admin, oneOf(rng,
		statement("OPTIMIZE %s", table), statement("VACUUM %s RETAIN 0 HOURS", table), request{method: "POST", path: client.Tarn + "/audit/checkpoints"}))
	return nil
}

// round runs the clients for as long as meanwhile takes, and then checks every promise.
func (w *workload) round(meanwhile func()) error {
	stop := w.repeat(w.pause, w.readOrWrite, w.readOrWrite, w.readOrWrite, w.changeAccess)
	meanwhile()
	stop()
	return w.check()
}

func (w *workload) check() (problems error) {
	for _, l := range w.ledgers {
		for _, at := range w.replicas {
			problems = errors.Join(problems, l.check(at, w.insist))
		}
	}
	for _, a := range w.accesses {
		problems = errors.Join(problems, a.check(w.insist, a.uses...))
	}
	return errors.Join(problems, w.checkChain(), w.checkRecords())
}

// next drops the catalog, which is then purged under the next workload.
func (w *workload) next() *workload {
	w.stopUpkeep()
	must(w.t, w.check())
	w.admin.SQL("DROP CATALOG " + w.catalog + " CASCADE")
	return w.newWorkload(w.pause)
}
