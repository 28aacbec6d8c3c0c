package delta

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"tarn/catalog/datatype"
	"tarn/format"
	"tarn/storage"
)

const (
	plainProtocol = `{"protocol":{"minReaderVersion":1,"minWriterVersion":2}}`
	idColumn      = `{"name":"id","type":"long","nullable":true,"metadata":{}}`
)

func metadataOf(configuration string, fields ...string) string {
	schema := `{"type":"struct","fields":[` + strings.Join(fields, ",") + `]}`
	return fmt.Sprintf(`{"metaData":{"id":"t","format":{"provider":"parquet"},"schemaString":%q,"configuration":{%s}}}`, schema, configuration)
}

func withFeature(name string) string {
	return fmt.Sprintf(`{"protocol":{"minReaderVersion":3,"minWriterVersion":7,"readerFeatures":[%q]}}`, name)
}

func added(path string, more ...string) string {
	return fmt.Sprintf(`{"add":{"path":%q,"size":1%s}}`, path, strings.Join(more, ""))
}

func removed(path string, more ...string) string {
	return fmt.Sprintf(`{"remove":{"path":%q%s}}`, path, strings.Join(more, ""))
}

func vector(kind, path string, size, rows int) string {
	return fmt.Sprintf(`,"deletionVector":{"storageType":%q,"pathOrInlineDv":%q,"offset":1,"sizeInBytes":%d,"cardinality":%d}`, kind, path, size, rows)
}

type testLog struct {
	Log
	*testing.T
}

func newLog(t *testing.T) testLog {
	root, err := storage.LocalLocation(filepath.Join(t.TempDir(), "table"))
	l := testLog{Log{Store: storage.Local{}, Root: root}, t}
	l.must(err)
	return l
}

func (l testLog) must(err error) {
	l.Helper()
	if err != nil {
		l.Fatal(err)
	}
}

func (l testLog) put(name string, content []byte) {
	l.must(l.Store.Put(l.Context(), l.Root.Child(name), bytes.NewReader(content), storage.Overwrite))
}

func (l testLog) commit(version int, actions ...string) {
	l.put(fmt.Sprintf("_delta_log/%020d.json", version), []byte(strings.Join(actions, "\n")))
}

func (l testLog) checkpoint(version int, suffix string, rows ...object) {
	content, err := encodeCheckpoint(rows)
	l.must(err)
	l.put(fmt.Sprintf("_delta_log/%020d.checkpoint.%s", version, suffix), content.Bytes())
}

func (l testLog) names(snapshot *Snapshot) (names []string) {
	l.Helper()
	table, err := snapshot.Table()
	l.must(err)
	for _, file := range table.Files {
		names = append(names, strings.TrimPrefix(file.Location.Path(), l.Root.Path()+"/"))
	}
	return names
}

func (l testLog) expect(known *Snapshot, want ...string) *Snapshot {
	l.Helper()
	snapshot, err := l.Latest(l.Context(), known)
	l.must(err)
	if got := l.names(snapshot); !slices.Equal(got, want) {
		l.Fatalf("got the files %q, want %q", got, want)
	}
	return snapshot
}

func TestLatestFollowsALogLikeAModel(t *testing.T) {
	l, random := newLog(t), rand.New(rand.NewPCG(1, 2))
	l.commit(0, plainProtocol, metadataOf("", idColumn))
	var live []string
	var known *Snapshot
	for version := 1; version < 60; version++ {
		name := fmt.Sprintf("a b/%d", random.IntN(8))
		spelled := []string{"", l.Root.String() + "/", "file:" + l.Root.Path() + "/"}[random.IntN(3)] + strings.ReplaceAll(name, " ", "%20")
		if live = slices.DeleteFunc(live, func(other string) bool { return other == name }); random.IntN(3) == 0 {
			l.commit(version, `{"commitInfo":{"timestamp":"any shape"}}`, removed(spelled), "")
		} else {
			live = append(live, name)
			l.commit(version, added(spelled))
		}
		if random.IntN(2) == 0 {
			known = l.expect(known, live...)
			l.expect(nil, live...)
		}
	}
	if known = l.expect(known, live...); l.expect(known, live...) != known {
		t.Error("a table that had not changed was read again")
	}
}

func TestLatestNoticesAReplacedTable(t *testing.T) {
	l := newLog(t)
	write := func(names ...string) {
		l.must(os.RemoveAll(l.Root.Path()))
		for version, name := range names {
			l.commit(version, plainProtocol, metadataOf("", idColumn), added(name))
			l.must(os.Chtimes(l.commitFile(int64(version)).Path(), time.Unix(1, 0), time.Unix(1, 0)))
		}
	}
	var known *Snapshot
	for _, names := range [][]string{{"a", "b"}, {"c", "d"}, {"e", "f", "g"}, {"h"}} {
		write(names...)
		known = l.expect(known, names...)
	}
	write()
	if _, err := l.Latest(t.Context(), known); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a deleted table gave %v", err)
	}
}

func TestLatestStartsFromTheNewestWholeCheckpoint(t *testing.T) {
	l := newLog(t)
	file := func(name string) object { return object{"add": object{"path": name, "size": 1}} }
	protocol := object{"protocol": Protocol{MinReaderVersion: 1, MinWriterVersion: 2}}
	metadata := object{"metaData": object{"format": object{"provider": "parquet"}, "schemaString": `{"type":"struct","fields":[` + idColumn + `]}`}}
	l.checkpoint(3, "parquet", protocol, metadata, file("a"), object{"remove": object{"path": "a"}})
	l.commit(4, added("b"))
	known := l.expect(nil, "a", "b")

	l.checkpoint(9, "0000000001.0000000002.parquet", protocol, file("c"))
	l.expect(nil, "a", "b")
	l.checkpoint(9, "0000000002.0000000002.parquet", metadata, file("d"))
	l.must(os.Remove(l.commitFile(4).Path()))
	l.expect(known, "c", "d")

	content, err := encodeCheckpoint([]object{file("e")})
	l.must(err)
	l.put("_delta_log/_sidecars/one.parquet", content.Bytes())
	l.put("_delta_log/00000000000000000012.checkpoint.3a0d65cd-4056-49b8-937b-95f9e3ee90e5.json", []byte(strings.Join(
		[]string{withFeature("v2Checkpoint"), metadataOf("", idColumn), `{"sidecar":{"path":"one.parquet"}}`}, "\n")))
	l.commit(13, added("f"))
	l.expect(nil, "e", "f")
}

func TestWhatCannotBeReadIsRefusedByName(t *testing.T) {
	start := func(l testLog, more ...string) {
		l.commit(0, append([]string{plainProtocol, metadataOf("", idColumn)}, more...)...)
	}
	with := func(actions ...string) func(testLog) { return func(l testLog) { start(l, actions...) } }
	cases := []struct {
		want  string
		write func(testLog)
	}{
		{`"catalogManaged"`, with(withFeature("catalogManaged"))},
		{"reader version 4", with(`{"protocol":{"minReaderVersion":4}}`)},
		{`mode "other"`, with(withFeature("columnMapping"), metadataOf(`"delta.columnMapping.mode":"other"`, idColumn))},
		{"no physical name", with(withFeature("columnMapping"), metadataOf(`"delta.columnMapping.mode":"name"`, idColumn))},
		{"from DOUBLE to INT", with(metadataOf("", `{"name":"n","type":"integer","metadata":{"delta.typeChanges":[{"fromType":"double","toType":"integer"}]}}`))},
		{"commit 0 is not valid JSON", with(`{"add":`)},
		{"no protocol", func(l testLog) { l.commit(0, added("a")) }},
		{"commit 1 is missing", func(l testLog) { start(l); l.commit(2, added("a")) }},
		{"checkpoint.parquet is missing or corrupt", func(l testLog) { l.put("_delta_log/00000000000000000001.checkpoint.parquet", []byte("PAR1")) }},
		{"OUTSIDE", with(added("../other/a"))},
		{"OUTSIDE", with(added("%2E%2E/other/a"))},
		{"OUTSIDE", with(added("s3://bucket/a"))},
		{"OUTSIDE", func(l testLog) { start(l, added(l.Root.Path()+"2/a")) }},
		{"OUTSIDE", func(l testLog) { start(l, added("a", vector("p", l.Root.String()+"2/a", 1, 1))) }},
		{"OUTSIDE", with(added("a", vector("u", ".."+strings.Repeat("0", 20), 1, 1)))},
		{`storage type "x"`, with(added("a", vector("x", "", 1, 1)))},
		{"OUTSIDE", func(l testLog) {
			l.put("_delta_log/00000000000000000001.checkpoint.3a0d65cd-4056-49b8-937b-95f9e3ee90e5.json", []byte(`{"sidecar":{"path":"../../../a"}}`))
		}},
	}
	for i, c := range cases {
		l := newLog(t)
		c.write(l)
		snapshot, err := l.Latest(t.Context(), nil)
		if err == nil {
			_, err = snapshot.Table()
		}
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("case %d: got %v, want %q", i, err, c.want)
		}
	}
}

func TestDeletionVectors(t *testing.T) {
	l, want := newLog(t), []uint64{0, 7, 70_000, 1 << 33}
	bitmap, err := roaring64.BitmapOf(want...).MarshalBinary()
	l.must(err)
	data := append(binary.LittleEndian.AppendUint32(nil, vectorMagic), bitmap...)
	stored := binary.BigEndian.AppendUint32(append(binary.BigEndian.AppendUint32([]byte{1}, uint32(len(data))), data...), crc32.ChecksumIEEE(data))
	const name = "ab/deletion_vector_864fd26f-b559-f75b-864f-d26fb559f75b.bin"
	l.put(name, stored)
	inline := encodeZ85(append(data, make([]byte, -len(data)&3)...))
	// Z85's own test vector spells HelloWorld.
	relative, stale := vector("u", "abHelloWorldHelloWorld", len(data), 4), vector("i", "stale", 1, 1)
	l.commit(0, withFeature("deletionVectors"), metadataOf("", idColumn), added("a", stale), added("b"))
	l.commit(1, added("a", relative), removed("a", stale), removed("b"), added("b", vector("i", inline, len(data), 4)),
		added("c", vector("p", l.Root.String()+"/"+name, len(data), 4)))
	table, err := l.expect(nil, "a", "b", "c").Table()
	l.must(err)
	for _, file := range table.Files {
		if got, err := file.Deleted.Positions(t.Context(), l.Store); err != nil || !slices.Equal(got.ToArray(), want) {
			t.Errorf("%s: got %v, %v", file.Location.Name(), got, err)
		}
	}
	stored[len(stored)-5]++
	l.put(name, stored)
	if _, err := table.Files[0].Deleted.Positions(t.Context(), l.Store); err == nil || !strings.Contains(err.Error(), name) {
		t.Errorf("a changed vector gave %v", err)
	}
}

func TestZ85(t *testing.T) {
	for text, want := range map[string]string{
		"HelloWorld": "864fd26fb559f75b", "Hello##012": "864fd26f0057", "%nSc0": "ffffffff",
		"%nSc1": "", "##012Hello": "", "###ff": "", "#####": "", "Hell": "", "Hell~": "",
	} {
		if got := fmt.Sprintf("%x", decodeZ85(text)); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestOutsideStatisticsBoundNothing(t *testing.T) {
	l := newLog(t)
	l.commit(0, plainProtocol, metadataOf("", idColumn), added("a", `,"stats":"{\"minValues\":{\"id\":1},\"maxValues\":{\"id\":2}}"`))
	if digits := l.expect(nil, "a").WholeDigits(); len(digits) > 0 {
		t.Errorf("got %v", digits)
	}
}

func TestManagedTablesOpenFromTheirCheckpoints(t *testing.T) {
	l, columns := newLog(t), []datatype.Field{{Name: "n", Type: datatype.Decimal(20, 2)}}
	snapshot := Unborn("t", l.Root)
	const last = 2*checkpointInterval + 1
	for version := range int64(last + 1) {
		commit := &Commit{Base: snapshot, Change: format.Change{RemoveAll: version == 50, Add: []format.NewFile{l.newFile("1.00", "123.00")}}}
		if version == 0 {
			commit.Defined = l.define(snapshot, format.Definition{Columns: columns, Properties: map[string]string{"k": "v"}})
		}
		snapshot = l.publish(commit)
	}
	for version := range int64(last) {
		l.must(os.Remove(l.commitFile(version).Path()))
	}
	cold, err := l.Read(t.Context(), nil, last)
	l.must(err)
	if !slices.Equal(l.names(cold), l.names(snapshot)) || cold.WholeDigits()["n"] != 3 || cold.Metadata.Configuration["k"] != "v" {
		t.Errorf("got %q, %v and %v", l.names(cold), cold.WholeDigits(), cold.Metadata)
	}
	start, err := l.newestCheckpoint(t.Context(), last)
	tombstones := 0
	l.must(errors.Join(err, l.readCheckpoint(t.Context(), start.parts, allFiles, func(entry action) {
		if entry.Remove != nil {
			tombstones++
		}
	})))
	if tombstones != 50 {
		t.Errorf("the checkpoint has %d tombstones, want 50", tombstones)
	}
}
