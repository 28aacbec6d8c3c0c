package iceberg

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"tarn/format"
	"tarn/internal/errs"
	"tarn/internal/memo"
	"tarn/storage"
)

const (
	cacheBytes = 512 << 20
	// These are about what a manifest list's entry, a manifest's, and each column in the latter take in memory.
	listedBytes, entryBytes, columnBytes = 500, 1000, 150
)

// Cache remembers what was read from tables' manifests and delete files, which never change.
type Cache struct {
	read    memo.Cache[cacheKey, cached]
	footers format.Footers
}

type cacheKey struct{ scope, what string }

type cached struct {
	value any
	bytes int
}

// NewCache returns an empty, bounded memory.
func NewCache() *Cache {
	weigh := func(key cacheKey, c cached) uint32 { return uint32(min(len(key.what)+c.bytes, cacheBytes)) }
	return &Cache{memo.Recent(cacheBytes, weigh), format.NewFooters()}
}

// remember returns what read gave for what, which also tells the memory that this takes. Nobody may change it.
func remember[T any](origin *Origin, what string, read func() (T, int, error)) (T, error) {
	key := cacheKey{origin.Scope, what}
	if known, ok := origin.Cache.read.GetIfPresent(key); ok {
		return known.value.(T), nil
	}
	value, size, err := read()
	if err == nil {
		origin.Cache.read.Set(key, cached{value, size})
	}
	return value, err
}

// entry is a data or delete file that a manifest lists as part of the table.
type entry struct {
	iceberg.ManifestEntry
	file     iceberg.DataFile
	location storage.Location
	// partition is the same for the files of one partition of one spec.
	partition string
	// target is the only data file that a delete file is about, if there is one.
	target storage.Location

	ranges   sync.Map
	counting sync.Once
	digits   map[int]int
}

// unreadable reports a file of the table's own that cannot be used.
func unreadable(what, path string, cause error) error {
	if !errs.Is(cause, errs.Internal) {
		return cause
	}
	return corrupt("its %s %.300q is missing or not valid", what, path).Because(cause)
}

func (o *Origin) manifests(ctx context.Context, store storage.Store, snapshot *table.Snapshot) ([]iceberg.ManifestFile, error) {
	if snapshot == nil {
		return nil, nil
	}
	return remember(o, fmt.Sprint("list ", snapshot.SnapshotID, snapshot.ManifestList), func() (manifests []iceberg.ManifestFile, _ int, _ error) {
		err := errs.Guard(func() (err error) {
			manifests, err = snapshot.Manifests(Folder{store, o.Root}.IO(ctx))
			return err
		})
		if err != nil {
			return nil, 0, unreadable("manifest list", snapshot.ManifestList, err)
		}
		return manifests, len(manifests) * listedBytes, nil
	})
}

// entries returns what each of the manifests lists.
func (o *Origin) entries(ctx context.Context, store storage.Store, manifests []iceberg.ManifestFile) ([][]*entry, error) {
	listed := make([][]*entry, len(manifests))
	var unread []int
	keys := make([]string, len(manifests))
	for i, manifest := range manifests {
		// Entries inherit these from the list.
		keys[i] = fmt.Sprint("manifest ", manifest.FilePath(), " ", manifest.SequenceNum(), manifest.SnapshotID(), valueOr(manifest.FirstRowID(), -1))
		if known, ok := o.Cache.read.GetIfPresent(cacheKey{o.Scope, keys[i]}); ok {
			listed[i] = known.value.([]*entry)
		} else {
			unread = append(unread, i)
		}
	}
	return listed, format.Each(ctx, unread, func(ctx context.Context, _, i int) (err error) {
		listed[i], err = remember(o, keys[i], func() ([]*entry, int, error) { return readManifest(ctx, Folder{store, o.Root}, manifests[i]) })
		return err
	})
}

func valueOr[T any](value *T, otherwise T) T {
	if value == nil {
		return otherwise
	}
	return *value
}

func readManifest(ctx context.Context, folder Folder, manifest iceberg.ManifestFile) (entries []*entry, size int, _ error) {
	var listed []iceberg.ManifestEntry
	err := errs.Guard(func() error {
		content, err := folder.IO(ctx).(folderIO).ReadFile(manifest.FilePath())
		if err == nil {
			listed, err = iceberg.ReadManifest(manifest, bytes.NewReader(content), true)
		}
		return err
	})
	if err != nil {
		return nil, 0, unreadable("manifest", manifest.FilePath(), err)
	}
	for _, read := range listed {
		e := &entry{ManifestEntry: read, file: read.DataFile(), partition: partitionKey(read.DataFile())}
		if e.location, err = folder.Locate(e.file.FilePath()); err != nil {
			return nil, 0, err
		}
		if target := targetOf(e.file); target != "" {
			if e.target, err = folder.Locate(target); err != nil {
				return nil, 0, err
			}
		}
		if e.SequenceNum() < 0 {
			return nil, 0, corrupt("its file %s has no sequence number", e.location)
		}
		entries = append(entries, e)
	}
	if len(entries) > 0 {
		size = len(entries) * (entryBytes + columnBytes*len(entries[0].file.ValueCounts()))
	}
	return entries, size, nil
}

func partitionKey(file iceberg.DataFile) string {
	var key strings.Builder
	fmt.Fprint(&key, file.SpecID())
	values := file.Partition()
	for _, id := range slices.Sorted(maps.Keys(values)) {
		if value, _ := Value(values[id]); value != nil {
			fmt.Fprintf(&key, " %d=%q", id, fmt.Sprint(value))
		}
	}
	return key.String()
}

func targetOf(file iceberg.DataFile) string {
	if file.ContentType() != iceberg.EntryContentPosDeletes {
		return ""
	}
	if low := file.LowerBoundValues()[deletedPathID]; file.ReferencedDataFile() == nil && bytes.Equal(low, file.UpperBoundValues()[deletedPathID]) {
		return string(low)
	}
	return valueOr(file.ReferencedDataFile(), "")
}
