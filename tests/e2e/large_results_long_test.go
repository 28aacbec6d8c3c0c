//go:build long

package e2e

import (
	"fmt"
	"testing"

	"tarn/openapi/sqlapi"
	"tarn/tests/harness"
)

func TestLargeResultsStreamInBoundedMemory(t *testing.T) {
	const (
		rows, width = 5_000_000, 200
		allowed     = rows * width / 2
	)
	address := flightAddress(t)
	server := harness.Serve(t, "--flight-listen", address)
	query := fmt.Sprintf("SELECT repeat(string(1000000000 + id), %d) FROM range(%d)", width/10, rows)
	check := func(way string, got int64) {
		t.Helper()
		ofServer, ofWorker := harness.PeakMemory(t, server.PID()), harness.PeakMemory(t, server.Child("worker"))
		t.Logf("%s: the server has peaked at %d MiB, and the worker at %d MiB", way, ofServer>>20, ofWorker>>20)
		if got != rows || max(ofServer, ofWorker) > allowed {
			t.Errorf("%s gave %d rows of %d, and memory may peak at %d MiB", way, got, rows, allowed>>20)
		}
	}

	client, asAdmin := dialFlight(t, address), asBearer(t, server.Admin)
	info, err := client.Execute(asAdmin, query)
	harness.Must(t, err)
	batches, err := client.DoGet(asAdmin, info.Endpoint[0].Ticket)
	harness.Must(t, err)
	var streamed int64
	for batches.Next() {
		streamed += batches.RecordBatch().NumRows()
	}
	harness.Must(t, batches.Err())
	check("Flight", streamed)

	for _, format := range []string{"ARROW_STREAM", "JSON_ARRAY"} {
		path, reply := finishStatement(t, server.Admin, sqlapi.StatementRequest{Statement: query, Disposition: "EXTERNAL_LINKS", Format: format})
		if reply.Manifest == nil {
			t.Fatal(outcomeOf(reply))
		}
		var linked, bytes int64
		for index := range reply.Manifest.Chunks {
			var chunk sqlapi.ResultData
			server.Admin.Call("GET", fmt.Sprintf("%s/result/chunks/%d", path, index), nil, &chunk)
			linked, bytes = linked+chunk.RowCount, bytes+int64(len(followLink(t, server.Process, &chunk)))
		}
		if check(format, linked); bytes < rows*width {
			t.Errorf("%s: the links gave only %d bytes", format, bytes)
		}
		server.Admin.Call("DELETE", path, nil, nil)
	}
}
