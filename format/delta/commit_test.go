package delta

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/bounds"
	"tarn/dialect/scalar"
	"tarn/format"
	"tarn/storage"
)

var idOnly = []datatype.Field{{Name: "id", Type: datatype.Long}}

func (l testLog) newFile(low, high string) format.NewFile {
	path := filepath.Join(filepath.Dir(l.Root.Path()), rand.Text())
	l.must(os.WriteFile(path, []byte("x"), 0o600))
	return format.NewFile{Path: path, Size: 1, Rows: 10, Observed: func([]string) (format.ColumnStats, bool) {
		return format.ColumnStats{Bounded: true, Min: low, Max: high}, true
	}}
}

func (l testLog) define(base *Snapshot, definition format.Definition) *Snapshot {
	l.Helper()
	draft, err := base.Define(definition, false)
	l.must(err)
	return draft
}

func (l testLog) publish(commit *Commit) *Snapshot {
	l.Helper()
	l.must(l.Stage(l.Context(), commit))
	content, err := l.Encode(l.Context(), commit, commit.Base)
	l.must(err)
	l.must(l.Publish(l.Context(), commit.Base.Version+1, content))
	snapshot, err := l.Read(l.Context(), nil, commit.Base.Version+1)
	l.must(err)
	return snapshot
}

func (l testLog) files(snapshot *Snapshot) []format.File {
	table, err := snapshot.Table()
	l.must(err)
	return table.Files
}

func TestTheProtocolIsTheLowestThatServes(t *testing.T) {
	on := func(key, value string) format.Definition {
		return format.Definition{Columns: idOnly, Properties: map[string]string{key: value}}
	}
	both := on(mappingModeProperty, "name")
	both.Properties["delta.enableDeletionVectors"] = "true"
	for want, definition := range map[string]format.Definition{
		"{1 2 [] []}": on("delta.enableChangeDataFeed", "false"),
		"{1 3 [] []}": {Columns: idOnly, Rules: catalog.TableRules{}.WithCheck("c", "id > 0")},
		"{1 4 [] []}": on("delta.enableChangeDataFeed", "true"),
		"{2 5 [] []}": on(mappingModeProperty, "id"),
		"{1 7 [] [appendOnly invariants allowColumnDefaults]}": {
			Columns: idOnly, Rules: catalog.TableRules{}.WithColumn("id", catalog.ColumnRule{Default: "1"}),
		},
		"{3 7 [deletionVectors columnMapping] [appendOnly deletionVectors invariants columnMapping]}": both,
	} {
		if got := fmt.Sprint(newLog(t).define(Unborn("t", storage.Location{}), definition).Protocol); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestConflicts(t *testing.T) {
	reads := func(low int64) func(format.File) bool {
		return func(file format.File) bool { return file.Statistics.Range([]string{"id"}, datatype.Long).Min == low }
	}
	// Each is given the two files of the base, whose ids start at 1 and 2.
	type change func(testLog, []format.File) format.Change
	adds := func(low string, read func(format.File) bool) change {
		return func(l testLog, _ []format.File) format.Change {
			return format.Change{Read: read, Add: []format.NewFile{l.newFile(low, low)}}
		}
	}
	removes := func(i int, read func(format.File) bool) change {
		return func(_ testLog, files []format.File) format.Change {
			return format.Change{Read: read, Remove: files[i : i+1]}
		}
	}
	thins := func(_ testLog, files []format.File) format.Change {
		return format.Change{Read: reads(1), Thin: []format.Thinned{{File: files[0], Positions: roaring64.BitmapOf(3)}}}
	}
	empties := func(testLog, []format.File) format.Change { return format.Change{RemoveAll: true} }
	for i, c := range []struct {
		first, second change
		isolation     string
		want          string
	}{
		{adds("1", nil), adds("1", nil), "Serializable", ""},
		{empties, adds("1", nil), "", ""},
		{adds("1", nil), removes(0, reads(1)), "", ""},
		{adds("1", nil), removes(0, reads(1)), "Serializable", "CONCURRENT_APPEND"},
		{adds("1", nil), empties, "", "CONCURRENT_APPEND"},
		{adds("1", reads(9)), adds("1", reads(1)), "", "CONCURRENT_APPEND"},
		{adds("3", reads(9)), adds("1", reads(1)), "", ""},
		{removes(1, reads(2)), removes(0, reads(1)), "", ""},
		{removes(0, reads(1)), removes(0, nil), "", "DELETE_DELETE"},
		{thins, thins, "", "DELETE_DELETE"},
		{thins, adds("5", reads(1)), "", "DELETE_READ"},
		{removes(1, reads(2)), removes(0, reads(2)), "", "DELETE_READ"},
	} {
		l, properties := newLog(t), map[string]string{"delta.enableDeletionVectors": "true"}
		if c.isolation != "" {
			properties[isolationProperty] = c.isolation
		}
		unborn := Unborn("t", l.Root)
		base := l.publish(&Commit{
			Base: unborn, Defined: l.define(unborn, format.Definition{Columns: idOnly, Properties: properties}),
			Change: format.Change{Add: []format.NewFile{l.newFile("1", "1"), l.newFile("2", "2")}},
		})
		latest, second := l.publish(&Commit{Base: base, Change: c.first(l, l.files(base))}), &Commit{Base: base, Change: c.second(l, l.files(base))}
		l.must(l.Stage(t.Context(), second))
		if err := second.Conflict(latest); (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("case %d: got %v, want %q", i, err, c.want)
		}
		altered := l.publish(&Commit{Base: latest, Defined: l.define(latest, format.Definition{Columns: idOnly, Comment: "new"})})
		if err := second.Conflict(altered); err == nil || !strings.Contains(err.Error(), "METADATA_CHANGED") {
			t.Errorf("case %d: a new definition gave %v", i, err)
		}
	}
}

func TestOtherWritersStateOutlivesCommitsAndCheckpoints(t *testing.T) {
	l := newLog(t)
	l.commit(0, `{"commitInfo":{"inCommitTimestamp":9000000000000}}`,
		`{"protocol":{"minReaderVersion":3,"minWriterVersion":7,"readerFeatures":["catalogManaged","deletionVectors"],`+
			`"writerFeatures":["catalogManaged","deletionVectors","inCommitTimestamp","rowTracking","domainMetadata"]}}`,
		metadataOf(`"delta.enableInCommitTimestamps":"true","delta.enableDeletionVectors":"true","delta.theirs":"1"`,
			`{"name":"id","type":"long","nullable":true,"metadata":{"theirs":12345678901234567890}}`),
		`{"txn":{"appId":"app","version":7}}`, added("theirs", `,"baseRowId":0,"defaultRowCommitVersion":0,"stats":"{\"numRecords\":5}"`),
		`{"domainMetadata":{"domain":"delta.rowTracking","configuration":"{\"rowIdHighWaterMark\":4}","removed":false}}`)
	snapshot, err := l.Read(t.Context(), nil, 0)
	l.must(err)
	definition, err := snapshot.Definition()
	l.must(err)
	definition.Columns[0].Comment = "ours"
	snapshot = l.publish(&Commit{Base: snapshot, Defined: l.define(snapshot, definition)})
	thinned := format.Thinned{File: l.files(snapshot)[0], Positions: roaring64.BitmapOf(1, 3)}
	snapshot = l.publish(&Commit{Base: snapshot, Change: format.Change{Thin: []format.Thinned{thinned}}})
	snapshot = l.publish(&Commit{Base: snapshot, Change: format.Change{Add: []format.NewFile{l.newFile("1", "2")}}})
	l.must(l.writeCheckpoint(t.Context(), snapshot.Version))
	for version := range snapshot.Version {
		l.must(os.Remove(l.commitFile(version).Path()))
	}
	snapshot, err = l.Read(t.Context(), nil, snapshot.Version)
	l.must(err)
	snapshot = l.publish(&Commit{Base: snapshot, Change: format.Change{Add: []format.NewFile{l.newFile("1", "2")}}})

	var firstIDs []int64
	for file := range snapshot.files() {
		firstIDs = append(firstIDs, *file.BaseRowID)
	}
	deleted, err := format.Deleted(t.Context(), l.Store, l.files(snapshot)[0].Deleted)
	l.must(err)
	if !slices.Equal(firstIDs, []int64{0, 5, 15}) || snapshot.Timestamp != 9000000000004 || !deleted.Equals(roaring64.BitmapOf(1, 3)) ||
		!strings.Contains(snapshot.Metadata.SchemaString, `"theirs":12345678901234567890`) || snapshot.Metadata.Configuration["delta.theirs"] != "1" {
		t.Errorf("got row ids %v, the time %d, deleted rows %v and %v", firstIDs, snapshot.Timestamp, deleted, snapshot.Metadata)
	}
	start, err := l.newestCheckpoint(t.Context(), snapshot.Version)
	l.must(err)
	var kept []transaction
	l.must(l.readCheckpoint(t.Context(), start.parts, allFiles, func(entry action) {
		if entry.Transaction != nil {
			kept = append(kept, *entry.Transaction)
		}
	}))
	if !slices.Equal(kept, []transaction{{AppID: "app", Version: 7}}) {
		t.Errorf("the checkpoint has the transactions %v", kept)
	}
}

func TestWhatCannotBeWrittenIsRefusedByName(t *testing.T) {
	for want, actions := range map[string][]string{
		`"icebergCompatV1"`: {`{"protocol":{"minReaderVersion":1,"minWriterVersion":7,"writerFeatures":["icebergCompatV1"]}}`, metadataOf("", idColumn)},
		"writer version 8":  {`{"protocol":{"minReaderVersion":1,"minWriterVersion":8}}`, metadataOf("", idColumn)},
		"invariants":        {plainProtocol, metadataOf("", `{"name":"id","type":"long","metadata":{"delta.invariants":"{}"}}`)},
	} {
		l := newLog(t)
		l.commit(0, actions...)
		if err := l.expect(nil).CheckWritable(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestOtherWritersBoundsHoldWhatTheyRoundAway(t *testing.T) {
	for _, c := range []struct {
		t                 datatype.Type
		low, high         any
		inside, elsewhere string
	}{
		{datatype.String, "abc", "abc", "abcz", "abd"},
		{datatype.String, "abc", "abc\ufffd", "abc\U0001f600", "abb"},
		{datatype.String, "ab\ufffd", "b", "ab\ue000", "c"},
		{datatype.Double, 1.0, 2.0, "NaN", "0.5"},
		{datatype.Double, 0.7, 0.7, "0.699999988079071", "0.6"},
		{datatype.Decimal(38, 3), 1.2345678901234568e+34, 1.2345678901234568e+34, "12345678901234567890123456789012345.678", "1"},
		{datatype.Timestamp, "2024-01-01T00:00:00.000Z", "2024-01-01T01:00:00.000+01:00", "2024-01-01 00:00:00.000999", "2024-01-01 00:00:00.001"},
		{datatype.Timestamp, "1900-01-01T00:00:00.000+00:19", "1999-01-01T00:00:00Z", "1899-12-31 23:40:28", "2000-01-01"},
		{datatype.TimestampNTZ, "2024-01-01", "2024-01-02", "2024-01-02 00:00:00", "2024-01-03"},
		{datatype.Long, "5", 7, "1", "8"},
		{datatype.Long, 5, 7.5, "8", "4"},
	} {
		stats, err := json.Marshal(Stats{NumRecords: 2, MinValues: map[string]any{"v": c.low}, MaxValues: map[string]any{"v": c.high}})
		if err != nil {
			t.Fatal(err)
		}
		file := &dataFile{add: add{Stats: string(stats)}}
		for text, want := range map[string]bool{c.inside: true, c.elsewhere: false} {
			value, err := scalar.Parse(text, c.t)
			equals := bounds.Condition{Operator: bounds.In, Values: []any{value}}
			if got := equals.MayHold(func([]int) bounds.Range { return file.Range([]string{"v"}, c.t) }); err != nil || got != want {
				t.Errorf("%s may hold %q: got %t, %v", stats, text, got, err)
			}
		}
		if r := file.Range([]string{"other"}, c.t); r != (bounds.Range{}) {
			t.Errorf("a column without statistics has %v", r)
		}
	}
}

func TestAnEmptyListOfFeaturesIsStillWritten(t *testing.T) {
	const want = `{"minReaderVersion":3,"minWriterVersion":7,"readerFeatures":[],"writerFeatures":["appendOnly"]}`
	if got := encode(Protocol{MinReaderVersion: 3, MinWriterVersion: 7}.with(appendOnly)); got != want {
		t.Errorf("got %s", got)
	}
}
