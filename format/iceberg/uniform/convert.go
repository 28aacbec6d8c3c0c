package uniform

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"

	iceberggo "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
	"github.com/google/uuid"
	"github.com/maypok86/otter/v2"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/format"
	"tarn/format/iceberg"
	"tarn/format/iceberg/metadata"
	"tarn/internal/errs"
	"tarn/internal/memo"
	"tarn/storage"
)

const (
	formatVersion = 2
	// versionBits is the part of a snapshot's id that holds its Delta version. The rest tells logs apart.
	versionBits = 40
	// filesPerRun is the average. A file's own path says whether it ends a run, so a commit changes only the runs that it touches.
	filesPerRun = 256
	// All files have one sequence number, so that a manifest can serve any version.
	fileSequence                    = 1
	rememberedRuns, rememberedFiles = 20_000, 200_000
)

// SnapshotID is that of a Delta version.
func SnapshotID(state format.State) int64 {
	return int64(crc32.ChecksumIEEE([]byte(state.ID))>>10|1)<<versionBits | state.Version
}

// VersionOf is the reverse of [SnapshotID].
func VersionOf(snapshotID int64) int64 { return snapshotID & (1<<versionBits - 1) }

// Source is a Delta table at one version.
type Source struct {
	Record *catalog.Securable
	State  format.State
	Table  *format.Table
	Data   iceberg.Folder
}

type digest = [sha256.Size]byte

// Memory knows what has been written of earlier versions. It is bounded, and safe for concurrent use.
type Memory struct {
	runs  memo.Cache[digest, run]
	files memo.Cache[digest, fileFacts]
}

// run is the manifests of some consecutive files.
type run struct {
	manifests                  []iceberggo.ManifestFile
	rows, deleteFiles, deleted int64
	strays                     []string
}

// NewMemory knows nothing.
func NewMemory() Memory {
	return Memory{
		otter.Must(&otter.Options[digest, run]{MaximumSize: rememberedRuns}), otter.Must(&otter.Options[digest, fileFacts]{MaximumSize: rememberedFiles}),
	}
}

// conversion is that of one version.
type conversion struct {
	Memory
	Source
	Shape
	into iceberg.Folder
	// basis is all that a file's description depends on, besides the file.
	basis digest
	// inspects is set unless every file is known to suit Iceberg's readers.
	inspects bool
}

// Convert writes a version's metadata into a folder, and uses again what it has written there for other versions.
func (m Memory) Convert(ctx context.Context, source Source, into iceberg.Folder) (*metadata.Table, error) {
	shape, err := ShapeOf(source.Table.Columns)
	if err != nil {
		return nil, err
	}
	_, partitions := source.Table.Split()
	if len(slices.DeleteFunc(partitions, func(column format.Column) bool { return column.Type.Kind != datatype.KindDecimal })) > 1 {
		return nil, errs.Unsupportedf("UniForm on a table with several DECIMAL partition columns") // iceberg-go gives them one name in Avro
	}
	basis, err := json.Marshal([]any{into.Root, source.State.ID, shape.Schema, shape.Spec, shape.Properties})
	if err != nil {
		return nil, err
	}
	row := datatype.Struct(source.Table.Fields()...)
	mayLackIDs := source.Table.Columns[0].ID != 0 && (row.Contains(datatype.KindArray) || row.Contains(datatype.KindMap))
	c := &conversion{m, source, shape, into, sha256.Sum256(basis), !source.Table.Uniform || mayLackIDs}
	parts := runsOf(source.Table.Files)
	runs := make([]run, len(parts))
	err = format.Each(ctx, parts, func(ctx context.Context, i int, files []format.File) (err error) {
		runs[i], err = c.run(ctx, files)
		return err
	})
	if err != nil {
		return nil, err
	}
	return c.finish(ctx, runs)
}

func runsOf(files []format.File) (runs [][]format.File) {
	start := 0
	for i, file := range files {
		if i == len(files)-1 || crc32.ChecksumIEEE([]byte(file.Location.Path()))%filesPerRun == 0 {
			runs, start = append(runs, files[start:i+1]), i+1
		}
	}
	return runs
}

func (c *conversion) draft() *iceberg.Draft {
	return &iceberg.Draft{Dir: c.into.Root, FormatVersion: formatVersion, SnapshotID: SnapshotID(c.State)}
}

func (c *conversion) keyOf(file format.File) digest {
	return sha256.Sum256(fmt.Appendf(c.basis[:], "%q %d %d %q %v", file.Location.Path(), file.Size, file.Modified.UnixNano(), file.Partition, file.Deleted))
}

func (c *conversion) run(ctx context.Context, files []format.File) (made run, err error) {
	all := sha256.New()
	for _, file := range files {
		key := c.keyOf(file)
		all.Write(key[:])
	}
	key := digest(all.Sum(nil))
	if known, ok := c.runs.GetIfPresent(key); ok {
		return known, nil
	}
	data, facts := make([]iceberggo.DataFile, len(files)), make([]fileFacts, len(files))
	err = format.Each(ctx, files, func(ctx context.Context, i int, file format.File) (err error) {
		data[i], facts[i], err = c.describe(ctx, file)
		return err
	})
	if err != nil {
		return made, err
	}
	var deletes []iceberggo.DataFile
	for _, file := range facts {
		if made.strays = append(made.strays, file.strays...); file.deletes != nil {
			deletes = append(deletes, file.deletes)
		}
	}
	made.strays = distinct(made.strays)
	draft := c.draft()
	for content, entries := range [][]iceberggo.DataFile{iceberggo.ManifestContentData: data, iceberggo.ManifestContentDeletes: deletes} {
		if len(entries) > 0 {
			manifest, err := draft.Manifest(c.Spec, c.Schema, iceberggo.ManifestContent(content), iceberg.Entries{Added: entries})
			if err != nil {
				return made, err
			}
			made.manifests = append(made.manifests, sequenced(manifest))
		}
	}
	if made.rows, made.deleteFiles = made.manifests[0].AddedRows(), int64(len(deletes)); len(deletes) > 0 {
		made.deleted = made.manifests[1].AddedRows()
	}
	if err = draft.Store(ctx, c.into.Store); err == nil {
		c.runs.Set(key, made)
	}
	return made, err
}

func sequenced(m iceberggo.ManifestFile) iceberggo.ManifestFile {
	return iceberggo.NewManifestFile(formatVersion, m.FilePath(), m.Length(), m.PartitionSpecID(), m.SnapshotID()).Content(m.ManifestContent()).
		SequenceNum(fileSequence, fileSequence).AddedFiles(m.AddedDataFiles()).AddedRows(m.AddedRows()).Partitions(m.Partitions()).Build()
}

func (c *conversion) finish(ctx context.Context, runs []run) (*metadata.Table, error) {
	var whole run
	for _, run := range runs {
		whole.manifests, whole.strays = append(whole.manifests, run.manifests...), append(whole.strays, run.strays...)
		whole.rows, whole.deleteFiles, whole.deleted = whole.rows+run.rows, whole.deleteFiles+run.deleteFiles, whole.deleted+run.deleted
	}
	properties, err := c.properties(whole.strays)
	if err != nil {
		return nil, err
	}
	draft, snapshot := c.draft(), table.Snapshot{SequenceNumber: c.State.Version + 1}
	if err := draft.List(&snapshot, 0, whole.manifests); err != nil {
		return nil, err
	}
	changed := c.Record.Created.At
	for _, file := range c.Table.Files {
		if file.Modified.After(changed) {
			changed = file.Modified
		}
	}
	totals := map[string]string{}
	for name, total := range map[string]int64{
		"total-records": whole.rows, "total-data-files": int64(len(c.Table.Files)), "total-files-size": format.TotalSize(c.Table.Files),
		"total-delete-files": whole.deleteFiles, "total-position-deletes": whole.deleted, "total-equality-deletes": 0, "delta-version": c.State.Version,
	} {
		totals[name] = strconv.FormatInt(total, 10)
	}
	file := c.into.Root.Child(fmt.Sprintf("%05d-%s.metadata.json", c.State.Version, uuid.NewString()))
	made, err := metadata.ReadOnly{
		UUID: string(c.Record.ID), Location: iceberg.Path(c.Data.Root), Schema: c.Schema, Specs: c.Specs(), Properties: properties, Totals: totals,
		Snapshot: draft.SnapshotID, Sequence: snapshot.SequenceNumber, Millis: changed.UnixMilli(), ManifestList: snapshot.ManifestList,
	}.Table(iceberg.Path(file))
	if err == nil {
		err = draft.Store(ctx, c.into.Store)
	}
	if err != nil {
		return nil, err
	}
	return made, c.into.Store.Put(ctx, file, bytes.NewReader(made.JSON), storage.IfAbsent)
}
