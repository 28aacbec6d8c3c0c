package delta

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/format"
	"tarn/internal/errs"
	"tarn/storage"
)

var feedColumns = []datatype.Field{
	format.ChangeType, {Name: "_commit_version", Type: datatype.Long}, {Name: "_commit_timestamp", Type: datatype.Timestamp},
}

func isFeedColumn(column datatype.Field) bool {
	return datatype.FieldIndex(feedColumns, column.Name) >= 0
}

// Changes describes the change feed between two moments as a table. It has the columns of the last version, then
// the type of change as a file holds it, the type that the log gives for a whole file, the version and its time.
func (h *History) Changes(ctx context.Context, from catalog.Moment, to *catalog.Moment) (*format.Table, error) {
	first, last, err := h.span(ctx, from, to)
	if err != nil {
		return nil, err
	}
	end, err := h.Find(ctx, catalog.Moment{Version: last})
	if err != nil {
		return nil, err
	}
	layout, err := end.Layout()
	if err != nil {
		return nil, err
	}
	f := &feed{history: h, layout: layout, state: &Snapshot{Version: -1, root: h.log.Root}}
	if first > 0 {
		if f.state, err = h.Find(ctx, catalog.Moment{Version: first - 1}); err != nil {
			return nil, err
		}
	}
	if err := h.log.eachCommit(ctx, first, last, func(commit []byte) error { return f.add(ctx, commit) }); err != nil {
		return nil, err
	}
	return feedTable(layout, f.files), nil
}

func feedTable(layout *format.Table, files []format.File) *format.Table {
	table := &format.Table{Encoding: format.Parquet, Files: files, ForeignVariants: holdsVariant(layout)}
	if layout.ByID { // the type of change has no id, so all columns are found by name, and files are checked for that
		table.NestedNames = maps.Clone(layout.NestedNames)
		for _, column := range layout.Columns {
			table.NestedNames[column.ID] = column.Stored.Name
		}
	}
	table.Columns = append(slices.Clone(layout.Columns), format.Column{Field: format.ChangeType, Stored: format.ChangeType})
	for _, field := range feedColumns {
		table.Columns = append(table.Columns, format.Column{Field: field, Partition: true})
	}
	return table
}

func (h *History) span(ctx context.Context, from catalog.Moment, to *catalog.Moment) (first, last int64, err error) {
	if first, last = from.Version, h.latest.Version; from.Time != nil {
		first, err = h.After(ctx, from.Time.Add(-time.Microsecond))
	}
	if to != nil && to.Time == nil {
		last = min(last, to.Version)
	} else if to != nil && err == nil {
		last, err = h.After(ctx, *to.Time)
		last--
	}
	switch {
	case err != nil:
	case first < h.Oldest || first > h.latest.Version:
		err = h.notFound(first)
	case first > last:
		err = errs.Invalidf("DELTA_INVALID_CDC_RANGE", "The changes would start at version %d, after their end at %d.", first, last)
	}
	return first, last, err
}

// feed gathers the files that tell what each commit changed.
type feed struct {
	history *History
	layout  *format.Table
	state   *Snapshot
	files   []format.File
}

// side is a file whose rows changed. Kind is empty if it says how itself.
type side struct {
	kind string
	file *dataFile
	// other is the same file with other deleted rows, if the commit changes only those.
	other *dataFile
}

func (f *feed) add(ctx context.Context, commit []byte) error {
	before, after := f.state, f.state.fork()
	if err := after.applyCommit(commit); err != nil {
		return err
	}
	f.state = after
	if err := requireFeed(after); err != nil {
		return err
	}
	sides, err := sidesOf(commit, before, after, true)
	if err != nil {
		return err
	}
	return f.addSides(ctx, before, sides)
}

func requireFeed(version *Snapshot) error {
	if version.enables(changeDataFeed) {
		return nil
	}
	return errs.Invalidf("DELTA_MISSING_CHANGE_DATA", "Version %d has no change feed. It starts once %s is true.",
		version.Version, features[changeDataFeed].property)
}

// addSides describes the files of the commit that the feed stands after.
func (f *feed) addSides(ctx context.Context, before *Snapshot, sides []side) error {
	after := f.state
	committed, err := f.history.Time(ctx, after.Version)
	if err != nil {
		return err
	}
	_, partitions := f.layout.Split()
	for _, side := range sides {
		writer := after
		if side.kind == "delete" {
			writer = before
		}
		if err := f.checkFits(writer); err != nil {
			return err
		}
		file, err := side.describe(after.root, partitions)
		if err != nil {
			return err
		}
		file.Partition = append(file.Partition, side.kind, strconv.FormatInt(after.Version, 10), committed.UTC().Format(time.RFC3339Nano))
		f.files = append(f.files, file)
	}
	return nil
}

// sidesOf returns the files that a commit adds and removes or, for the change feed, its change files if it has any.
func sidesOf(commit []byte, before, after *Snapshot, changeFeed bool) ([]side, error) {
	var written, implied []side
	imply := func(kind, path string, holder, other *Snapshot) {
		key, _ := holder.identify(path)
		if file, ok := holder.byPath.Get(key); ok {
			twin, _ := other.byPath.Get(key)
			implied = append(implied, side{kind, file, twin})
		}
	}
	err := eachAction(commit, func(entry action) {
		switch {
		case entry.Change != nil:
			_, location := after.identify(entry.Change.Path)
			written = append(written, side{file: &dataFile{
				add: add{Path: entry.Change.Path, PartitionValues: entry.Change.PartitionValues, Size: entry.Change.Size}, location: location,
			}})
		case entry.Add != nil && entry.Add.DataChange:
			imply("insert", entry.Add.Path, after, before)
		case entry.Remove != nil && entry.Remove.DataChange:
			imply("delete", entry.Remove.Path, before, after)
		}
	})
	if changeFeed && written != nil {
		return written, err
	}
	return implied, err
}

func (s side) describe(root storage.Location, partitions []format.Column) (format.File, error) {
	file, err := s.file.describe(root, partitions)
	if file.Statistics = nil; err != nil || s.other == nil {
		return file, err
	}
	twin, err := s.other.describe(root, nil)
	if file.Rows = cmp.Or(file.Rows, twin.Rows); err == nil && file.Rows == 0 {
		err = corrupt("the file %s has a deletion vector, but no count of rows", file.Location.Name())
	}
	file.Deleted = onlyHere{file.Rows, file.Deleted, twin.Deleted}
	return file, err
}

// checkFits refuses a version whose files would be misread with the last one's columns.
func (f *feed) checkFits(version *Snapshot) error {
	layout, err := version.Layout()
	if err != nil {
		return err
	}
	find := func(column format.Column) int {
		return slices.IndexFunc(layout.Columns, func(other format.Column) bool { return other.Stored.Name == column.Stored.Name })
	}
	unrelated := !slices.ContainsFunc(f.layout.Columns, func(column format.Column) bool { return find(column) >= 0 })
	for _, column := range f.layout.Columns {
		i := find(column)
		replaced := unrelated || datatype.FieldIndex(layout.Fields(), column.Name) >= 0
		if i < 0 && (column.Partition || replaced) ||
			i >= 0 && (layout.Columns[i].Partition != column.Partition || !readableAs(layout.Columns[i].Stored.Type, column.Stored.Type)) {
			return errs.Invalidf("DELTA_CHANGE_DATA_FEED_INCOMPATIBLE_DATA_SCHEMA",
				"The column %s has been replaced since version %d. Read the changes before and after that separately.", datatype.QuoteName(column.Name), version.Version)
		}
	}
	return nil
}

// readableAs reports whether a stored type has only been widened, or has gained or lost fields.
func readableAs(from, to datatype.Type) bool {
	switch {
	case !from.IsNested() && !to.IsNested():
		return format.Widens(from, to)
	case from.Kind != to.Kind:
		return false
	case from.Kind != datatype.KindStruct:
		return slices.EqualFunc(from.Children(), to.Children(), readableAs)
	}
	return !slices.ContainsFunc(from.Fields, func(field datatype.Field) bool {
		i := datatype.FieldIndex(to.Fields, field.Name)
		return i >= 0 && !readableAs(field.Type, to.Fields[i].Type)
	})
}

// onlyHere deletes all of a file's rows but those that one version has and another has not.
type onlyHere struct {
	rows        int64
	here, there format.Deletions
}

// Positions implements [format.Deletions].
func (o onlyHere) Positions(ctx context.Context, store storage.Store) (*roaring64.Bitmap, error) {
	here, err := format.Deleted(ctx, store, o.here)
	if err != nil {
		return nil, err
	}
	there, err := format.Deleted(ctx, store, o.there)
	if err != nil {
		return nil, err
	}
	there.AndNot(here)
	there.Flip(0, uint64(o.rows))
	return there, nil
}
