package iceberg

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/apache/iceberg-go"

	"tarn/catalog/datatype"
	"tarn/format"
	"tarn/internal/errs"
	"tarn/storage"
)

// The ids of the columns in which a row that has moved keeps its lineage.
const rowIDField, updatedField = 2147483540, 2147483539

// listing is a snapshot's files.
type listing struct {
	table *format.Table
	// data follows table.Files.
	data   []*dataFile
	digits map[string]int
}

// dataFile is a data file as one snapshot has it.
type dataFile struct {
	*entry
	snapshot *Snapshot
	// deletes are the delete files that may be about it.
	deletes []*entry
}

// ownName matches the files that Tarn has written: the fingerprint of their columns, and their cube if they are sorted.
var ownName = regexp.MustCompile(`^tarn-([0-9a-f]+)-(?:([0-9a-f]+)-([A-Z2-7]+)-)?part-`)

// ownParts is nil for another writer's file.
func (e *entry) ownParts() []string { return ownName.FindStringSubmatch(e.location.Name()) }

func (s *Snapshot) list(ctx context.Context, store storage.Store) (_ *listing, err error) {
	s.reading.Lock()
	defer s.reading.Unlock()
	if s.listed == nil {
		s.listed, err = s.listFiles(ctx, store)
	}
	return s.listed, err
}

func (s *Snapshot) listFiles(ctx context.Context, store storage.Store) (*listing, error) {
	manifests, err := s.manifests(ctx, store, s.head)
	if err != nil {
		return nil, err
	}
	entries, err := s.entries(ctx, store, manifests)
	if err != nil {
		return nil, err
	}
	return s.listEntries(ctx, store, entries)
}

// listEntries describes the files that some manifests list, newest first.
func (s *Snapshot) listEntries(ctx context.Context, store storage.Store, entries [][]*entry) (*listing, error) {
	layout, err := s.Layout()
	if err != nil {
		return nil, err
	}
	l, deletes := &listing{table: new(*layout)}, deleteIndex{}
	for _, manifest := range slices.Backward(entries) {
		for _, e := range manifest {
			if kind := e.file.FileFormat(); kind != iceberg.ParquetFile && !e.isVector() {
				return nil, errs.Unsupportedf("Reading an Iceberg table with a file in the format %s", kind)
			} else if e.file.KeyMetadata() != nil {
				return nil, errs.Unsupportedf("Reading an Iceberg table with encrypted files")
			} else if e.file.ContentType() == iceberg.EntryContentData {
				l.data = append(l.data, &dataFile{entry: e, snapshot: s})
			} else if err := deletes.add(e, s.Metadata); err != nil {
				return nil, err
			}
		}
	}
	slices.SortStableFunc(l.data, func(a, b *dataFile) int { return cmp.Compare(a.SequenceNum(), b.SequenceNum()) })
	own := "tarn-" + fingerprint(layout) + "-"
	l.table.Uniform, l.table.Files = true, make([]format.File, len(l.data))
	for i, file := range l.data {
		l.table.Files[i] = format.File{
			Location: file.location, Number: i, Size: file.file.FileSizeBytes(), Rows: file.file.Count(), Partition: []string{file.partition},
			Statistics: file,
		}
		if file.deletes = deletes.of(file.entry); file.deletes != nil {
			l.table.Files[i].Deleted = file
		}
		l.table.Uniform = l.table.Uniform && strings.HasPrefix(file.location.Name(), own)
	}
	l.digits = l.wholeDigits(s.schema.Fields())
	return l, s.mapImported(ctx, store, l)
}

// WholeDigits implements [format.Snapshot].
func (s *Snapshot) WholeDigits() map[string]int {
	s.reading.Lock()
	defer s.reading.Unlock()
	if s.listed == nil {
		return nil
	}
	return s.listed.digits
}

// Arrange implements [format.Snapshot].
func (s *Snapshot) Arrange(ctx context.Context, store storage.Store) (format.Arrangement, error) {
	l, err := s.list(ctx, store)
	if err != nil {
		return format.Arrangement{}, err
	}
	a := format.Arrangement{Files: make([]format.KeptFile, len(l.data)), FileSize: int64(max(s.properties().GetInt(fileSizeProperty, 0), 0))}
	if s.Metadata.Version() >= vectorsFrom {
		a.Carried = lineageColumns
	}
	current, evolved := fingerprint(l.table), len(s.Metadata.Schemas()) > 1
	return a, format.Each(ctx, l.data, func(ctx context.Context, i int, file *dataFile) error {
		kept, own := format.KeptFile{File: l.table.Files[i]}, file.ownParts()
		if kept.Spare = evolved && (own == nil || own[1] != current); own != nil {
			kept.Cube = format.Cube{Order: own[2], ID: own[3]}
		}
		deleted, err := format.Deleted(ctx, store, kept.Deleted)
		if err == nil {
			kept.DeletedRows = int64(deleted.GetCardinality())
		}
		a.Files[i] = kept
		return err
	})
}

var lineageColumns = []format.Column{
	lineageColumn("_row_id", rowIDField, true, func(e *entry) *int64 { return e.file.FirstRowID() }),
	lineageColumn("_last_updated_sequence_number", updatedField, false, func(e *entry) *int64 { return new(e.SequenceNum()) }),
}

func lineageColumn(name string, id int, counts bool, inherited func(*entry) *int64) format.Column {
	field := datatype.Field{Name: name, Type: datatype.Long}
	return format.Column{Field: field, Stored: field, FieldID: format.FieldID{ID: id}, Inherited: &format.Inheritance{
		Counts: counts, From: func(file format.File) *int64 { return inherited(file.Statistics.(*dataFile).entry) },
	}}
}
