//go:build bench

package e2e

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"tarn/internal/client"
	"tarn/tests/harness"
)

const importedTables, importsSideBySide = 3000, 64

// slowLake is an S3 bucket of tables that are all copies of a few local ones. It answers each request after a delay.
type slowLake struct {
	originals string
	delay     time.Duration
	mutex     sync.Mutex
	requests  []*http.Request
}

var lakeFormats = []string{"delta", "iceberg", "parquet"}

type bucketListing struct {
	XMLName        xml.Name `xml:"ListBucketResult"`
	Contents       []bucketEntry
	CommonPrefixes []bucketEntry
}

type bucketEntry struct {
	Key, Prefix, LastModified string `xml:",omitempty"`
	Size                      int64
}

func (l *slowLake) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	l.mutex.Lock()
	l.requests = append(l.requests, r)
	l.mutex.Unlock()
	time.Sleep(l.delay)
	key := strings.TrimPrefix(strings.TrimPrefix(r.URL.Path, "/lake"), "/") + r.URL.Query().Get("prefix")
	table, inner, _ := strings.Cut(key, "/")
	format, _, _ := strings.Cut(table, "_")
	original, written := filepath.Join(l.originals, format, inner), time.Unix(1e9, 0).UTC()
	var listing bucketListing
	switch {
	case !r.URL.Query().Has("list-type"):
		content, err := os.ReadFile(original)
		if err != nil {
			http.Error(w, "<Error><Code>NoSuchKey</Code></Error>", http.StatusNotFound)
			return
		}
		if strings.HasSuffix(key, ".metadata.json") {
			content = bytes.ReplaceAll(content, []byte("file://"+filepath.Join(l.originals, format)), []byte("s3://lake/"+table))
		}
		http.ServeContent(w, r, "", written, bytes.NewReader(content))
		return
	case key == "":
		for i := range importedTables {
			listing.CommonPrefixes = append(listing.CommonPrefixes, bucketEntry{Prefix: fmt.Sprintf("%s_%d/", lakeFormats[i%len(lakeFormats)], i)})
		}
	default:
		entries, _ := os.ReadDir(original) // a missing folder is empty
		for _, entry := range entries {
			if info, err := entry.Info(); err != nil || info.IsDir() {
				listing.CommonPrefixes = append(listing.CommonPrefixes, bucketEntry{Prefix: path.Join(key, entry.Name()) + "/"})
			} else {
				listing.Contents = append(listing.Contents, bucketEntry{Key: path.Join(key, entry.Name()), Size: info.Size(), LastModified: written.Format(time.RFC3339)})
			}
		}
	}
	_ = xml.NewEncoder(w).Encode(listing) // the import would fail
}

// replay sends the requests that the lake has had again, with nothing in between.
func (l *slowLake) replay(t *testing.T, endpoint string) (requests int, took time.Duration) {
	l.mutex.Lock()
	sent := l.requests
	l.mutex.Unlock()
	var group errgroup.Group
	group.SetLimit(importsSideBySide)
	web, start := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: importsSideBySide}}, time.Now()
	for _, earlier := range sent {
		group.Go(func() error {
			request, err := http.NewRequestWithContext(t.Context(), earlier.Method, endpoint+earlier.URL.RequestURI(), nil)
			if err != nil {
				return err
			}
			response, err := web.Do(request)
			if err != nil {
				return err
			}
			defer response.Body.Close()
			_, err = io.Copy(io.Discard, response.Body)
			return err
		})
	}
	harness.Must(t, group.Wait())
	return len(sent), time.Since(start)
}

// TestImportSpeed compares an import with the storage requests that it makes, alone.
func TestImportSpeed(t *testing.T) {
	for _, delay := range []time.Duration{0, 30 * time.Millisecond} {
		server := harness.Serve(t, "--upkeep-interval", "0")
		admin, lake := server.Admin, &slowLake{originals: server.Lake, delay: delay}
		admin.SQL(fmt.Sprintf("CREATE CATALOG main; CREATE SCHEMA main.default; CREATE EXTERNAL LOCATION originals URL 'file://%s'", server.Lake))
		for _, format := range lakeFormats {
			admin.SQL(fmt.Sprintf("CREATE TABLE %s USING %s LOCATION 'file://%s/%[1]s' AS SELECT id, id * 2 AS twice, 'text' AS note FROM range(100); "+
				"INSERT INTO %[1]s VALUES (1, 2, 'a'); INSERT INTO %[1]s VALUES (2, 4, 'b')", format, strings.Replace(format, "parquet", "delta", 1), server.Lake))
		}
		harness.Must(t, os.RemoveAll(filepath.Join(server.Lake, "parquet", "_delta_log")))
		store := httptest.NewServer(lake)
		defer store.Close()
		admin.Call("POST", client.Unity+"/credentials", map[string]any{
			"name": "lake", "endpoint": store.URL, "aws_access_key": map[string]string{"access_key_id": "test", "secret_access_key": "test"},
		}, nil)
		admin.SQL("CREATE EXTERNAL LOCATION lake URL 's3://lake' WITH (STORAGE CREDENTIAL lake)")
		timed := func(outcome string) time.Duration {
			start := time.Now()
			report, err := admin.CLI("import", "path", "s3a://lake", "--target", "lake.raw", "--parallel", fmt.Sprint(importsSideBySide))
			if err != nil || !strings.Contains(report, "3,000 "+outcome) {
				t.Fatalf("%v: %s", err, report[max(0, len(report)-2000):])
			}
			return time.Since(start)
		}
		took := timed("imported")
		requests, floor := lake.replay(t, store.URL)
		t.Logf("%v a request: %d tables in %.1f s; their %d storage requests alone %.1f s (%.2fx); again %.1f s",
			delay, importedTables, took.Seconds(), requests, floor.Seconds(), took.Seconds()/floor.Seconds(), timed("present").Seconds())
		for i, format := range lakeFormats {
			admin.Expect(fmt.Sprintf("SHOW COLUMNS IN lake.raw.%s_%d", format, i), "id\ntwice\nnote")
		}
	}
}
