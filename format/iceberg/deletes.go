package iceberg

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
	"github.com/apache/iceberg-go/table/dv"

	"tarn/format"
	"tarn/internal/errs"
	"tarn/storage"
)

// The columns of a position delete file.
const deletedPathID, deletedPositionID = 2147483546, 2147483545

// bytesPerKey is what a map takes for an entry, besides its key's bytes.
const bytesPerKey = 48

// deleteIndex holds delete files by what they are about: a data file's location, a partition's key, or nil for all.
type deleteIndex map[any][]*entry

func (e *entry) isVector() bool {
	return e.file.FileFormat() == iceberg.PuffinFile && e.file.ContentType() == iceberg.EntryContentPosDeletes
}

func (e *entry) isEquality() bool { return e.file.ContentType() == iceberg.EntryContentEqDeletes }

// identity tells apart the files of a table, and the vectors in one file.
func (e *entry) identity() string {
	return fmt.Sprint(e.location.Path(), "@", valueOr(e.file.ContentOffset(), 0))
}

func (x deleteIndex) add(e *entry, metadata table.Metadata) error {
	var scope any = e.partition
	switch spec := metadata.PartitionSpecByID(int(e.file.SpecID())); {
	case spec == nil:
		return corrupt("the delete file %s has an unknown partition spec", e.location)
	case !e.target.IsZero():
		scope = e.target
	case e.isVector():
		return corrupt("a deletion vector in %s names no data file", e.location)
	case e.isEquality() && spec.IsUnpartitioned():
		scope = nil
	}
	x[scope] = append(x[scope], e)
	return nil
}

// of applies the spec's rules. Equality deletes are about older rows only, and a vector replaces all position deletes.
func (x deleteIndex) of(data *entry) []*entry {
	if len(x) == 0 {
		return nil
	}
	deletes := slices.DeleteFunc(slices.Concat(x[data.location], x[data.partition], x[nil]), func(e *entry) bool {
		return e.SequenceNum() < data.SequenceNum() || e.isEquality() && e.SequenceNum() == data.SequenceNum()
	})
	if slices.ContainsFunc(deletes, (*entry).isVector) {
		deletes = slices.DeleteFunc(deletes, func(e *entry) bool { return !e.isVector() && !e.isEquality() })
	}
	if len(deletes) == 0 {
		return nil
	}
	return deletes
}

// deletesKey is the same wherever the file has the same delete files.
func (f *dataFile) deletesKey() string {
	names := make([]string, len(f.deletes))
	for i, e := range f.deletes {
		names[i] = e.identity()
	}
	slices.Sort(names)
	return fmt.Sprintf("%s %x", f.location.Path(), sha256.Sum256(fmt.Appendf(nil, "%q", names)))
}

// Positions implements [format.Deletions]. Equality deletes become positions too, so that no reader of rows knows of them.
func (f *dataFile) Positions(ctx context.Context, store storage.Store) (*roaring64.Bitmap, error) {
	all, err := remember(&f.snapshot.Origin, "deleted "+f.deletesKey(), func() (*roaring64.Bitmap, int, error) {
		all, byColumns := roaring64.New(), map[string][]*entry{}
		for _, e := range f.deletes {
			if e.isEquality() {
				columns := fmt.Sprint(e.file.EqualityFieldIDs())
				byColumns[columns] = append(byColumns[columns], e)
			} else if err := f.addPositions(ctx, store, e, all); err != nil {
				return nil, 0, format.Unreadable(e.location, err, "it is missing, corrupt or not a delete file")
			}
		}
		for _, deletes := range byColumns {
			if err := f.addEqual(ctx, store, deletes, all); err != nil {
				return nil, 0, err
			}
		}
		all.RemoveRange(uint64(f.file.Count()), 1<<64-1)
		all.RunOptimize()
		return all, int(all.GetSizeInBytes()), nil
	})
	if err != nil {
		return nil, err
	}
	return all.Clone(), nil
}

func (f *dataFile) addPositions(ctx context.Context, store storage.Store, deletes *entry, into *roaring64.Bitmap) error {
	if deletes.isVector() {
		return errs.Guard(func() error { return addVector(ctx, store, deletes, into) })
	}
	byFile, err := remember(&f.snapshot.Origin, "positions "+deletes.identity(), func() (map[storage.Location]*roaring64.Bitmap, int, error) {
		return f.snapshot.readPositions(ctx, store, deletes)
	})
	if positions := byFile[f.location]; err == nil && positions != nil {
		into.Or(positions.Clone()) // Or marks what it shares
	}
	return err
}

func addVector(ctx context.Context, store storage.Store, vector *entry, into *roaring64.Bitmap) error {
	content, err := store.Open(ctx, vector.location)
	if err != nil {
		return err
	}
	defer content.Close()
	if _, err := content.Seek(valueOr(vector.file.ContentOffset(), 0), io.SeekStart); err != nil {
		return err
	}
	blob, err := io.ReadAll(io.LimitReader(content, valueOr(vector.file.ContentSizeInBytes(), 0)))
	if err != nil {
		return err
	}
	positions, err := dv.DeserializeDV(blob, vector.file.Count())
	if err != nil {
		return err
	}
	for position := range positions.Positions() {
		into.Add(position)
	}
	return nil
}

func (s *Snapshot) readPositions(ctx context.Context, store storage.Store, deletes *entry) (_ map[storage.Location]*roaring64.Bitmap, size int, _ error) {
	byFile, path := map[storage.Location]*roaring64.Bitmap{}, ""
	var positions *roaring64.Bitmap
	err := s.eachRow(ctx, store, deletes.location, []int{deletedPathID, deletedPositionID}, make([]any, 2), func(row []any) error {
		if positions == nil || row[0].(string) != path {
			at, err := Folder{Root: s.Root}.Locate(row[0].(string))
			if err != nil {
				return err
			}
			if byFile[at] == nil {
				byFile[at] = roaring64.New()
			}
			path, positions = row[0].(string), byFile[at]
		}
		positions.Add(uint64(row[1].(int64)))
		return nil
	})
	for at, positions := range byFile {
		size += len(at.Path()) + bytesPerKey + int(positions.GetSizeInBytes())
	}
	return byFile, size, err
}

// addEqual finds the rows that equality delete files with the same columns name.
func (f *dataFile) addEqual(ctx context.Context, store storage.Store, deletes []*entry, into *roaring64.Bitmap) error {
	s, ids := f.snapshot, deletes[0].file.EqualityFieldIDs()
	if len(ids) == 0 {
		return corrupt("the equality delete file %s names no column", deletes[0].location)
	}
	var sets []map[string]bool
	for _, e := range deletes {
		if !f.mayShareKeys(e) {
			continue
		}
		keys, err := remember(&s.Origin, fmt.Sprint("keys ", ids, e.identity()), func() (keys map[string]bool, size int, _ error) {
			keys = map[string]bool{}
			err := s.eachRow(ctx, store, e.location, ids, nil, func(row []any) error {
				key := appendKey(nil, row)
				keys[string(key)], size = true, size+len(key)+bytesPerKey
				return nil
			})
			return keys, size, err
		})
		if err != nil {
			return format.Unreadable(e.location, err, "it is missing, corrupt or not a delete file")
		}
		sets = append(sets, keys)
	}
	if sets == nil {
		return nil
	}
	absent, err := f.absentValues(ids)
	if err != nil {
		return err
	}
	keys, position, key := union(sets), uint64(0), []byte{}
	err = s.eachRow(ctx, store, f.location, ids, absent, func(row []any) error {
		if key = appendKey(key[:0], row); keys[string(key)] {
			into.Add(position)
		}
		position++
		return nil
	})
	if err != nil {
		return format.Unreadable(f.location, err, "it is missing, corrupt or not Parquet")
	}
	return nil
}

func union(sets []map[string]bool) map[string]bool {
	if len(sets) == 1 {
		return sets[0]
	}
	all := map[string]bool{}
	for _, set := range sets {
		for key := range set {
			all[key] = true
		}
	}
	return all
}

// anyField finds a field in the newest schema that has it. Deletes by a column outlive the column.
func (s *Snapshot) anyField(id int) (iceberg.NestedField, bool) {
	if field, ok := s.schema.FindFieldByID(id); ok {
		return field, true
	}
	for _, schema := range slices.Backward(s.Metadata.Schemas()) {
		if field, ok := schema.FindFieldByID(id); ok {
			return field, true
		}
	}
	return iceberg.NestedField{}, false
}

// absentValues are what fields are if the file lacks them.
func (f *dataFile) absentValues(ids []int) (values []any, err error) {
	for _, id := range ids {
		field, known := f.snapshot.anyField(id)
		if !known {
			return nil, corrupt("an equality delete file names the field %d, which no schema has", id)
		}
		value, partitioned := f.identityValue(field)
		if !partitioned {
			if value, err = defaultOf(field, field.InitialDefault); err != nil {
				return nil, err
			}
		}
		values = append(values, value)
	}
	return values, nil
}
