package patch

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"

	"tarn/catalog/datatype"
	"tarn/internal/fuzztest"
)

// FuzzSource checks that a damaged file is declined, or else becomes one with a footer and one row less.
func FuzzSource(f *testing.F) {
	stored := table{
		[]datatype.Field{{Name: "n", Type: datatype.Long}, {Name: "s", Type: datatype.String}}, [][]string{{"1", "a"}, {null, "b"}, {"3", "a"}},
	}
	dir := f.TempDir()
	source, target := filepath.Join(dir, "old"), filepath.Join(dir, "new")
	for _, layout := range []parquet.WriterProperty{parquet.WithDictionaryDefault(false), parquet.WithCompression(compress.Codecs.Snappy)} {
		f.Add(must(os.ReadFile(stored.write(source, 10, layout))))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		check(os.WriteFile(source, content, 0o600))
		defer os.Remove(target)
		defer fuzztest.Bounded(t, len(content))()
		result := must(New(1<<24).Run(t.Context(), &Request{Schema: datatype.Struct(stored.fields...), Files: []File{{
			Source: source, Target: target, Rows: 3, Dropped: Positions{roaring64.BitmapOf(1)}, Updated: Positions{roaring64.New()},
		}}}))[0]
		patched, err := os.ReadFile(target)
		if result.Declined != "" && err == nil || result.Declined == "" && (result.Rows != 2 || !strings.HasSuffix(string(patched), magic)) {
			t.Errorf("%+v, and the file %q", result, patched)
		}
	})
}
