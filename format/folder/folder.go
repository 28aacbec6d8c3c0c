// Package folder reads tables that have no log: Parquet, CSV or JSON files under one path, perhaps in
// key=value folders. The table is whatever the listing shows at the time.
package folder

import (
	"context"
	"errors"
	"io/fs"
	"net/url"
	"slices"
	"strings"
	"time"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/format"
	"tarn/internal/errs"
	"tarn/storage"
)

const (
	maxFiles      = 500_000
	settlingTime  = 5 * time.Second
	nullPartition = "__HIVE_DEFAULT_PARTITION__"
)

// Folder is the files under Root, or the one file there.
type Folder struct {
	Store   storage.Store
	Root    storage.Location
	Footers format.Footers
	// Scope is as for [format.Footers.Schemas].
	Scope string
}

// Table lists the files, and reads them as spec says.
func (f Folder) Table(ctx context.Context, spec Spec) (_ *format.Table, err error) {
	table := &format.Table{Encoding: spec.Format}
	if table.CSV, err = spec.parse(); err != nil {
		return nil, err
	}
	if table.Files, err = f.list(ctx); err != nil {
		return nil, err
	}
	columns, partitionBy := spec.Columns, spec.PartitionBy
	if len(partitionBy) == 0 && len(table.Files) > 0 {
		partitionBy, _ = f.partitionsOf(table.Files[0])
	}
	if len(columns) == 0 {
		if columns, err = f.infer(ctx, table, partitionBy); err != nil {
			return nil, err
		}
	}
	for _, column := range columns {
		inPath := slices.ContainsFunc(partitionBy, sameName(column.Name))
		table.Columns = append(table.Columns, format.Column{Field: column, Stored: column, Partition: inPath})
	}
	if !slices.ContainsFunc(table.Columns, func(column format.Column) bool { return !column.Partition }) {
		return nil, errs.Invalidf("ALL_PARTITION_COLUMNS_NOT_ALLOWED", "The files at %s have no columns besides their partition columns.", f.Root)
	}
	if err := f.assignPartitions(table); err != nil {
		return nil, err
	}
	return table, f.checkFiles(ctx, table)
}

func sameName(name string) func(string) bool {
	return func(other string) bool { return strings.EqualFold(name, other) }
}

// list returns the data files by path. As in Spark, names that start with _ or . are not data.
func (f Folder) list(ctx context.Context) (files []format.File, _ error) {
	root, err := f.Store.Stat(ctx, f.Root)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for level := []storage.Entry{root}; err == nil && len(level) > 0; {
		inside := make([][]storage.Entry, len(level))
		level = slices.DeleteFunc(level, func(entry storage.Entry) bool {
			if !entry.IsDir && entry.Size > 0 {
				files = append(files, format.File{Location: entry.Location, Size: entry.Size, Modified: versionOf(entry)})
			}
			return !entry.IsDir
		})
		if len(files)+len(level) > maxFiles {
			return nil, errs.Limitf("A table without a log may have at most %d files.", maxFiles)
		}
		err = format.Each(ctx, level, func(ctx context.Context, i int, dir storage.Entry) (err error) {
			inside[i], err = f.visible(ctx, dir.Location)
			return err
		})
		level = slices.Concat(inside...)
	}
	slices.SortFunc(files, func(a, b format.File) int { return strings.Compare(a.Location.Path(), b.Location.Path()) })
	return files, err
}

// versionOf gives a file that was just written a time of its own, so that no cache takes it for an earlier
// one: stores keep whole seconds, and it may be written again within the same.
func versionOf(file storage.Entry) time.Time {
	if now := time.Now(); now.Sub(file.Modified).Abs() < settlingTime {
		return now
	}
	return file.Modified
}

func hidden(name string) bool {
	return name[0] == '.' || name[0] == '_' && !strings.Contains(name, "=") || strings.HasSuffix(name, "._COPYING_")
}

func (f Folder) visible(ctx context.Context, dir storage.Location) (shown []storage.Entry, _ error) {
	entries, err := f.Store.List(ctx, dir)
	for _, entry := range entries {
		switch name := entry.Location.Name(); {
		case name == "_delta_log" || name == "_spark_metadata" || name == ".hoodie":
			return nil, errs.Invalidf("DELTA_INVALID_FORMAT", "%s holds the log %s, so its files alone would give wrong rows. "+
				"Read a Delta table in the format DELTA.", dir, name)
		case hidden(name):
		case entry.Special:
			return nil, errs.Invalidf("INVALID_PATH", "%s is a symbolic link, device or pipe, which Tarn does not read.", entry.Location)
		default:
			if _, err := dir.Join(name); err != nil { // the engine's list of paths cannot hold such a name
				return nil, err
			}
			shown = append(shown, entry)
		}
	}
	return shown, err
}

// partitionsOf reads the key=value folders between the root and a file. NULL is empty.
func (f Folder) partitionsOf(file format.File) (keys, values []string) {
	segments := strings.Split(strings.TrimPrefix(file.Location.Path(), f.Root.Path()), "/")
	for _, segment := range segments[:len(segments)-1] {
		if key, value, ok := strings.Cut(segment, "="); ok && key != "" {
			if value == nullPartition {
				value = ""
			}
			keys, values = append(keys, unescape(key)), append(values, unescape(value))
		}
	}
	return keys, values
}

// unescape leaves alone a name whose writer did not escape its %.
func unescape(name string) string {
	if plain, err := url.PathUnescape(name); err == nil {
		return strings.ToValidUTF8(plain, "\uFFFD")
	}
	return name
}

func (f Folder) assignPartitions(table *format.Table) error {
	for i, file := range table.Files {
		keys, values := f.partitionsOf(file)
		for _, column := range table.Columns {
			switch at := slices.IndexFunc(keys, sameName(column.Name)); {
			case column.Partition && at >= 0:
				table.Files[i].Partition = append(table.Files[i].Partition, values[at])
			case column.Partition || at >= 0:
				return errs.Invalidf("CONFLICTING_DIRECTORY_STRUCTURES",
					"The folders of %s do not match the table's partition columns: see %s.", file.Location, datatype.QuoteName(column.Name))
			}
		}
	}
	return nil
}

// infer finds the columns that hold all that the files have. Partition columns come last.
func (f Folder) infer(ctx context.Context, table *format.Table, partitionBy []string) (columns []datatype.Field, err error) {
	if len(table.Files) == 0 {
		return nil, errs.Invalidf("PATH_NOT_FOUND", "There are no files at %s to take columns from.", f.Root)
	}
	if table.Encoding == format.Parquet {
		columns, err = f.inferParquet(ctx, table.Files)
	} else {
		columns, err = f.inferText(ctx, table)
	}
	if err != nil {
		return nil, err
	}
	for _, name := range partitionBy {
		found := datatype.Null
		for _, file := range table.Files {
			if keys, values := f.partitionsOf(file); slices.ContainsFunc(keys, sameName(name)) {
				found = merge(found, guess(values[slices.IndexFunc(keys, sameName(name))]))
			}
		}
		if datatype.FieldIndex(columns, name) < 0 {
			columns = append(columns, datatype.Field{Name: name, Type: found})
		}
	}
	columns = settled(datatype.Struct(columns...)).Fields
	return columns, (&catalog.Body{Columns: columns}).Check()
}

func (f Folder) checkFiles(ctx context.Context, table *format.Table) error {
	if table.Encoding == format.Parquet {
		return f.checkParquet(ctx, table)
	}
	for _, file := range table.Files {
		if err := checkCompression(file.Location); err != nil {
			return err
		}
	}
	return nil
}
