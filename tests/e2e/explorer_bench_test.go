//go:build bench

package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"tarn/tests/harness"
)

// TestExplorerWith100000Tables checks what pages show of a large catalog. With -v it also prints how long they take.
func TestExplorerWith100000Tables(t *testing.T) {
	const tables, schemas = 100_000, 10
	server := harness.Serve(t)
	admin, ana := server.Admin, server.Admin.NewUser("ana")
	admin.SQL("CREATE CATALOG big; GRANT USE CATALOG, USE SCHEMA ON CATALOG big TO ana; CREATE EXTERNAL LOCATION lake URL 'file://" + server.Lake + "'")
	for i := range schemas {
		admin.SQL(fmt.Sprintf("CREATE SCHEMA big.s%d", i))
	}
	http.DefaultTransport.(*http.Transport).MaxIdleConnsPerHost = 128
	creating, ctx := errgroup.WithContext(t.Context())
	creating.SetLimit(128)
	for i := range tables {
		creating.Go(func() error {
			var columns []map[string]any
			for position, name := range strings.Fields(fmt.Sprintf("id customer_id created_at status region channel amount currency notes metric_%d_value", i)) {
				columns = append(columns, map[string]any{"name": name, "type_text": "string", "position": position, "comment": "Holds the " + name})
			}
			return admin.Do(ctx, "POST", "/api/2.1/unity-catalog/tables", map[string]any{
				"catalog_name": "big", "schema_name": fmt.Sprint("s", i%schemas), "name": fmt.Sprintf("events_%06d", i), "columns": columns,
				"table_type": "EXTERNAL", "data_source_format": "PARQUET", "storage_location": fmt.Sprintf("file://%s/%d", server.Lake, i),
				"comment": fmt.Sprintf("Loaded each night by job%dx from the order system", i),
			}, nil)
		})
	}
	harness.Must(t, creating.Wait())
	admin.SQL("ALTER TABLE big.s7.events_077777 ALTER COLUMN notes SET TAGS ('pii' = 'email'); GRANT SELECT ON big.s9.events_099999 TO ana")

	// A new replica has nothing cached.
	replica := server.Replica(t)
	visitors := map[string]visitor{"admin": signInAs(t, admin.At(replica)), "ana": signInAs(t, ana.At(replica))}
	for _, c := range []struct {
		who, path, first string
		count            int
	}{
		{"admin", "/search?q=events_054321", "big.s1.events_054321", 1},
		{"admin", "/search?q=metric_4242_value", "big.s2.events_004242", 1},
		{"admin", "/search?q=job31337x", "big.s7.events_031337", 1},
		{"admin", "/search?q=tag:pii", "big.s7.events_077777", 1},
		{"admin", "/search?q=customer_id", "big.s0.events_000000", 30},
		{"admin", "/search?q=night+region+s3", "big.s3.events_000003", 30},
		{"ana", "/search?q=customer_id", "big.s9.events_099999", 1},
		{"admin", "/data/schema/big.s5", "big.s5.events_000005", 100},
		{"ana", "/data/schema/big.s9", "big.s9.events_099999", 1},
		{"admin", "/data/table/big.s9.events_099999", "", 0},
	} {
		var times []time.Duration
		for range 5 {
			start := time.Now()
			page := visitors[c.who].get(c.path)
			times = append(times, time.Since(start).Round(100*time.Microsecond))
			found := slices.Concat(page.shows(http.StatusOK).find(searchResult), page.find(`class="named" href="/explorer/data/table/([^"]*)"`))
			if len(found) != c.count || c.count > 0 && found[0] != c.first || len(page.body) > 200_000 {
				t.Fatalf("%s sees on %s, in %d bytes: %q", c.who, c.path, len(page.body), found)
			}
		}
		t.Logf("%-5s %-36s first %8s, median %8s", c.who, c.path, times[0], slices.Sorted(slices.Values(times))[2])
	}
}
