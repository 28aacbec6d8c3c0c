//go:build stores

package storage_test

import (
	"strings"
	"testing"
	"time"

	"tarn/storage"
	"tarn/storage/remote"
)

// testPresigning needs a store that verifies signatures.
func testPresigning(t *testing.T, store *remote.Client, bucket storage.Location) {
	shared, other := bucket.Child("shared", "p=a b+%2F&é", "rows.parquet"), bucket.Child("shared", "p=a b+%2F&é", "more.parquet")
	for _, file := range []storage.Location{shared, other} {
		must(t, store.Put(t.Context(), file, strings.NewReader("all rows"), storage.Overwrite))
	}
	presign, err := store.Presigner(t.Context(), bucket, time.Now().Add(45*time.Minute))
	must(t, err)
	url, err := presign(shared)
	must(t, err)
	if got := send(t, "GET", url, ""); string(got) != "all rows" {
		t.Errorf("the file holds %q", got)
	}
	for _, misuse := range [][2]string{{"GET", strings.Replace(url, "rows.parquet", "more.parquet", 1)}, {"PUT", url}, {"DELETE", url}} {
		_, err := request(t, misuse[0], misuse[1], "", "x-ms-blob-type", "BlockBlob")
		failsWith(t, err, "403")
	}
}
