package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"tarn/internal/client"
)

const (
	icebergSnapshots = 10_000
	icebergLoads     = 100
	icebergTables    = client.Iceberg + "/v1/catalogs/ice/namespaces/s/tables"
)

// timeIceberg compares loading a table that has a long history with fetching the same bytes from servers that do nothing else.
func (b *bench) timeIceberg(ctx context.Context, dir string) error {
	location, err := b.prepareIceberg(ctx)
	if err != nil {
		return err
	}
	var answer strings.Builder
	if _, err := fetch(ctx, b.admin, icebergTables+"/t", &answer); err != nil {
		return err
	}
	content := []byte(answer.String())
	if err := os.WriteFile(filepath.Join(dir, "file"), content, 0o600); err != nil {
		return err
	}
	routes := http.NewServeMux()
	routes.Handle("/file", http.FileServer(http.Dir(dir)))
	routes.HandleFunc("/memory", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", strconv.Itoa(len(content)))
		_, _ = w.Write(content) // the client reports a failure
	})
	static := httptest.NewServer(routes)
	defer static.Close()
	var loads, files, copies, commits []float64
	for range icebergLoads {
		load, loadErr := fetch(ctx, b.admin, icebergTables+"/t", io.Discard)
		file, fileErr := fetch(ctx, &client.Client{URL: static.URL}, "/file", io.Discard)
		copied, copyErr := fetch(ctx, &client.Client{URL: static.URL}, "/memory", io.Discard)
		if err := errors.Join(loadErr, fileErr, copyErr); err != nil {
			return err
		}
		loads, files, copies = append(loads, load), append(files, file), append(copies, copied)
	}
	for i := range *runs {
		start := time.Now()
		if err := b.commitSnapshots(ctx, location, icebergSnapshots+1+i, 1); err != nil {
			return err
		}
		commits = append(commits, time.Since(start).Seconds()*1000)
	}
	load, file, copied := quantile(loads, 0.5), quantile(files, 0.5), quantile(copies, 0.5)
	fmt.Printf("\nAn Iceberg table with %d snapshots (%.1f MB), medians of %d loads\nload table     %6.2f ms\n", icebergSnapshots, float64(len(content))/1e6, icebergLoads, load)
	fmt.Printf("static file    %6.2f ms  %.2fx\nstatic memory  %6.2f ms  %.2fx\none more commit %5.0f ms\n", file, load/file, copied, load/copied, quantile(commits, 0.5))
	return nil
}

// fetch returns the milliseconds until the last byte.
func fetch(ctx context.Context, from *client.Client, path string, to io.Writer) (float64, error) {
	start := time.Now()
	response, err := from.Send(ctx, http.MethodGet, path, nil)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	_, err = io.Copy(to, response.Body)
	return time.Since(start).Seconds() * 1000, err
}

func (b *bench) prepareIceberg(ctx context.Context) (location string, _ error) {
	if err := b.script(ctx, "CREATE CATALOG ice; CREATE SCHEMA ice.s; GRANT EXTERNAL USE SCHEMA ON CATALOG ice TO admin"); err != nil {
		return "", err
	}
	var created struct{ Metadata struct{ Location string } }
	const creation = `{"name":"t","schema":{"type":"struct","fields":[{"id":1,"name":"id","type":"long","required":false}]}}`
	if err := b.admin.Do(ctx, http.MethodPost, icebergTables, json.RawMessage(creation), &created); err != nil {
		return "", err
	}
	return created.Metadata.Location, b.commitSnapshots(ctx, created.Metadata.Location, 1, icebergSnapshots)
}

// commitSnapshots adds snapshots with the summary that Spark writes. No load reads their manifests.
func (b *bench) commitSnapshots(ctx context.Context, location string, first, count int) error {
	var updates []string
	for n := first; n < first+count; n++ {
		updates = append(updates, fmt.Sprintf(`{"action":"add-snapshot","snapshot":{"snapshot-id":%[1]d,"parent-snapshot-id":%[2]d,"sequence-number":%[1]d,
			"timestamp-ms":%[3]d,"schema-id":0,"manifest-list":"%[4]s/metadata/snap-%[1]d-1-%[5]s.avro","summary":{"operation":"append",
			"added-data-files":"1","added-records":"1000","added-files-size":"9000","changed-partition-count":"1","total-records":"%[1]d000",
			"total-files-size":"%[1]d000","total-data-files":"%[1]d","total-delete-files":"0","total-position-deletes":"0","total-equality-deletes":"0",
			"engine-name":"spark","engine-version":"4.1.1"}}}`, n, n-1, time.Now().UnixMilli(), location, uuid.New()))
	}
	updates = append(updates, fmt.Sprintf(`{"action":"set-snapshot-ref","ref-name":"main","type":"branch","snapshot-id":%d}`, first+count-1))
	return b.admin.Do(ctx, http.MethodPost, icebergTables+"/t", json.RawMessage(`{"updates":[`+strings.Join(updates, ",")+`]}`), nil)
}
