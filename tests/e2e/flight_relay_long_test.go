//go:build long

package e2e

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/flight"
	"google.golang.org/grpc/codes"

	"tarn/tests/harness"
)

func TestLargeFlightResultsArriveWholeByEveryWay(t *testing.T) {
	t.Parallel()
	const rows = 3_000_000
	first, second := flightAddress(t), flightAddress(t)
	server := harness.Serve(t, "--flight-listen", first)
	server.Replica(t, "--flight-listen", second)
	admin, ana := server.Admin, server.Admin.NewUser("ana")
	admin.SQL(oneTable + "; GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG c TO ana")
	here, there, asAna := dialFlight(t, first), dialFlight(t, second), asBearer(t, ana)

	submit := func(value string) *flight.Ticket {
		info, err := here.Execute(asAna, fmt.Sprintf("SELECT %s, repeat('x', 40) FROM range(%d) WHERE EXISTS (TABLE c.s.t)", value, rows))
		harness.Must(t, err)
		return info.Endpoint[0].Ticket
	}
	// count reads the numbers from zero on. It calls midway after the first batch.
	count := func(batches *flight.Reader, err error, midway func()) (next int64, _ error) {
		for err == nil && batches.Next() {
			if next == 0 {
				midway()
			}
			for _, number := range batches.RecordBatch().Column(0).(*array.Int64).Int64Values() {
				if next++; number != next-1 {
					t.Fatalf("row %d holds %d", next-1, number)
				}
			}
		}
		if err == nil {
			err = batches.Err()
		}
		return next, err
	}
	expectAll := func(way string, batches *flight.Reader, err error, midway func()) {
		t.Helper()
		if got, err := count(batches, err, midway); got != rows || err != nil {
			t.Errorf("%s: %d rows, %v", way, got, err)
		}
	}
	statements := func(status string) string {
		return admin.SQL("SELECT count(*) FROM system.query.history WHERE executed_by = 'ana' AND execution_status = '" + status + "'")
	}

	// The query cannot end while its reader stalls, unless the rest is stored.
	ticket := submit("id")
	batches, err := here.DoGet(asAna, ticket)
	expectAll("a reader who stalls", batches, err, func() {
		admin.Expect("SELECT count(*) > 0 FROM system.access.audit WHERE user_identity.email = 'ana' AND request_params.full_name_arg = 'c.s.t'", "true")
		harness.Eventually(t, "the query has ended", func() bool { return statements("FINISHED") == "1" })
	})
	// On a slow machine the offer lapses and all is stored. But no second reader ever gets a part.
	batches, err = here.DoGet(asAna, ticket)
	if got, err := count(batches, err, func() {}); got != rows {
		expectStatus(t, err, codes.NotFound, "has been fetched")
		if left := harness.Files(t, filepath.Join(server.Storage, "results"), ""); len(left) > 0 {
			t.Errorf("these chunks are left: %v", left)
		}
	}

	batches, err = here.DoGet(asAna, submit("id"))
	expectAll("a quick reader", batches, err, func() {})
	batches, err = there.DoGet(asAna, submit("id"))
	expectAll("another replica", batches, err, func() {})
	admin.Expect("SELECT DISTINCT produced_rows FROM system.query.history WHERE executed_by = 'ana'", fmt.Sprint(rows))

	batches, err = here.DoGet(asAna, submit(fmt.Sprintf("if(id < %d, id, raise_error('at the last row'))", rows-1)))
	_, err = count(batches, err, func() {})
	expectStatus(t, err, codes.InvalidArgument, "at the last row")

	ticket = submit("id")
	_, err = here.DoGet(asBearer(t, admin), ticket)
	expectStatus(t, err, codes.NotFound, "is not yours")
	admin.SQL("REVOKE SELECT ON CATALOG c FROM ana")
	_, err = here.DoGet(asAna, ticket)
	expectStatus(t, err, codes.NotFound, "TABLE_OR_VIEW_NOT_FOUND")
}

// A query that fails stores nothing, so what still arrives afterwards is what the server held for the reader.
func TestAStalledFlightReaderHoldsLittleOfWideRows(t *testing.T) {
	t.Parallel()
	const rowBytes, mostHeld = 4000, 80 << 20
	address := flightAddress(t)
	admin := harness.Serve(t, "--flight-listen", address).Admin
	client, asAdmin := dialFlight(t, address), asBearer(t, admin)
	info, err := client.Execute(asAdmin, fmt.Sprintf("SELECT if(id < 40000, repeat('x', %d) || id, raise_error('too far')) FROM range(50000)", rowBytes))
	harness.Must(t, err)
	batches, err := client.DoGet(asAdmin, info.Endpoint[0].Ticket)
	harness.Eventually(t, "the query has failed", func() bool {
		return admin.SQL("SELECT count(*) FROM system.query.history WHERE execution_status = 'FAILED'") == "1"
	})
	var held int64
	if err == nil { // or else the offer has lapsed
		for batches.Next() {
			held += batches.RecordBatch().NumRows() * rowBytes
		}
		err = batches.Err()
	}
	expectStatus(t, err, codes.InvalidArgument, "too far")
	if held > mostHeld {
		t.Errorf("%d MiB were held", held>>20)
	}
}
