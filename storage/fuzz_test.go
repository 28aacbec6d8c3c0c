package storage_test

import (
	"path"
	"testing"

	"tarn/internal/fuzztest"
	"tarn/storage"
)

func FuzzLocation(f *testing.F) {
	f.Add("s3a://Bucket/a//b%20c/", "d/e")
	f.Add("abfss://box@account.dfs.core.windows.net/a", `b\..\c`)
	f.Add("file:///a/%2E%2E/b", "../c")
	f.Add("/a/é ?#%", "%2e%2e/")
	f.Add("gs://b", "")
	f.Fuzz(func(t *testing.T, text, relative string) {
		base, err := storage.ParseLocation(text)
		if fuzztest.Refused(t, err) {
			return
		}
		requireCanonical(t, base)
		joined, err := base.Join(relative)
		if fuzztest.Refused(t, err) {
			return
		}
		requireCanonical(t, joined)
		if !base.Contains(joined) || !joined.Overlaps(base) || joined.Contains(base) != (joined == base) {
			t.Errorf("%q leads from %s to %s", relative, base, joined)
		}
		if sibling, err := storage.ParseLocation(base.String() + "x"); err == nil && base.Contains(sibling) {
			t.Errorf("%s contains %s", base, sibling)
		}
	})
}

func requireCanonical(t *testing.T, l storage.Location) {
	t.Helper()
	if again, err := storage.ParseLocation(l.String()); err != nil || again != l {
		t.Errorf("%s comes back as %s: %v", l, again, err)
	}
	if l.Path() != "" && path.Clean(l.Path()) != l.Path() {
		t.Errorf("%s has the path %q", l, l.Path())
	}
}
