package delta

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"tarn/dialect/bounds"
	"tarn/internal/fuzztest"
	"tarn/storage"
)

// checkSnapshot uses a snapshot as a query does. Nothing that it names may lie outside the table.
func checkSnapshot(t *testing.T, snapshot *Snapshot) {
	table, err := snapshot.Table()
	if fuzztest.Refused(t, err) {
		return
	}
	for _, file := range table.Files {
		if !snapshot.root.Contains(file.Location) || file.Location == snapshot.root {
			t.Errorf("the table has the file %s", file.Location)
		}
		if vector, ok := file.Deleted.(deletions); ok && !vector.file.IsZero() && !snapshot.root.Contains(vector.file) {
			t.Errorf("the table has the vector %s", vector.file)
		}
		for column := range table.Columns {
			table.MayHold(file, bounds.Condition{Operator: bounds.NotNull, Path: []int{column}})
		}
	}
}

func FuzzCommit(f *testing.F) {
	const mapped = `{"name":"p","type":"date","metadata":{"delta.columnMapping.id":1,"delta.columnMapping.physicalName":"x"}}`
	for _, actions := range [][]string{
		{plainProtocol, metadataOf("", idColumn), added("a%20b", `,"stats":"{\"numRecords\":2,\"minValues\":{\"id\":1},\"nullCount\":{\"id\":0}}"`), removed("c")},
		{withFeature("deletionVectors"), metadataOf("", idColumn), added("s3://b/t/a", vector("u", "abHelloWorldHelloWorld", 9, 1)), added("b", vector("p", "/t/v", 1, 1))},
		{
			`{"commitInfo":{"inCommitTimestamp":1}}`, withFeature("columnMapping"), added("a", `,"partitionValues":{"x":"2024-02-29"}`),
			strings.Replace(metadataOf(`"delta.columnMapping.mode":"name"`, mapped), `"id":"t"`, `"partitionColumns":["p"]`, 1),
		},
	} {
		f.Add([]byte(strings.Join(actions, "\n")))
	}
	root, _ := storage.ParseLocation("s3://b/t")
	f.Fuzz(func(t *testing.T, commit []byte) {
		defer fuzztest.Bounded(t, len(commit))()
		snapshot := &Snapshot{Version: -1, root: root}
		err := snapshot.applyCommit(commit)
		if proposal := (&Proposal{Content: commit, root: root}); !fuzztest.Refused(t, proposal.parse()) && err != nil {
			t.Errorf("an outside engine could commit what cannot be read: %v", err)
		}
		if !fuzztest.Refused(t, err) && !fuzztest.Refused(t, snapshot.checkReadable()) {
			checkSnapshot(t, snapshot)
		}
	})
}

func FuzzDeletionVector(f *testing.F) {
	runs := roaring64.BitmapOf(1 << 33)
	runs.AddRange(10, 70_000)
	runs.RunOptimize()
	sparse, _ := roaring64.BitmapOf(1, 7, 70_000).MarshalBinary()
	dense, _ := runs.MarshalBinary()
	f.Add(sparse, int64(3))
	f.Add(dense, int64(runs.GetCardinality()))
	f.Add(bytes.Replace(sparse, []byte{1, 0, 7, 0}, []byte{7, 0, 1, 0}, 1), int64(3))
	f.Fuzz(func(t *testing.T, bitmap []byte, rows int64) {
		defer fuzztest.Bounded(t, len(bitmap))()
		data := slices.Concat(binary.LittleEndian.AppendUint32(nil, vectorMagic), bitmap, make([]byte, -len(bitmap)&3))
		inline := deletions{deletionVector: &deletionVector{PathOrInline: encodeZ85(data), Cardinality: rows}}
		if decodeZ85(string(bitmap)); !bytes.Equal(decodeZ85(inline.PathOrInline), data) {
			t.Errorf("%x does not come back from Z85", data)
		}
		positions, err := inline.Positions(t.Context(), nil)
		if fuzztest.Refused(t, err) || rows > 1<<17 {
			return
		}
		listed := positions.ToArray()
		if int64(len(listed)) != rows || !slices.IsSorted(listed) || slices.ContainsFunc(listed, func(row uint64) bool { return !positions.Contains(row) }) {
			t.Errorf("a vector of %d rows holds %.100s", rows, fmt.Sprint(listed))
		}
	})
}

func FuzzCheckpoint(f *testing.F) {
	seed, err := encodeCheckpoint([]object{
		{"protocol": Protocol{MinReaderVersion: 1, MinWriterVersion: 2}}, {"add": object{"path": "a", "size": 1}},
		{"metaData": object{"format": object{"provider": "parquet"}, "schemaString": `{"type":"struct","fields":[` + idColumn + `]}`}},
	})
	if err != nil {
		f.Fatal(err)
	}
	f.Add(seed.Bytes())
	root, _ := storage.ParseLocation("s3://b/t")
	f.Fuzz(func(t *testing.T, checkpoint []byte) {
		log, at := Log{Store: memoryStore{content: checkpoint}, Root: root}, root.Child("checkpoint.parquet")
		defer fuzztest.Bounded(t, len(checkpoint))()
		snapshot := &Snapshot{root: root}
		if !fuzztest.Refused(t, log.readActions(t.Context(), at, allFiles, snapshot.apply)) && !fuzztest.Refused(t, snapshot.checkReadable()) {
			checkSnapshot(t, snapshot)
		}
	})
}

// memoryStore opens the same content at every location.
type memoryStore struct {
	storage.Store
	content []byte
}

type memoryFile struct{ *bytes.Reader }

func (memoryFile) Close() error { return nil }

func (s memoryStore) Open(context.Context, storage.Location) (io.ReadSeekCloser, error) {
	return memoryFile{bytes.NewReader(s.content)}, nil
}
