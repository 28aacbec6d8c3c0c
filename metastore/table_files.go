package metastore

import (
	"context"
	"slices"
	"sync"

	"tarn/catalog"
	"tarn/format"
	"tarn/format/delta"
	"tarn/format/folder"
	"tarn/storage"
)

// externalRows describes what other programs have written, as it is now. It authorizes nothing.
func (m *Metastore) externalRows(ctx context.Context, rows *Rows, spec folder.Spec) (err error) {
	if spec.Format != format.Delta {
		rows.Table, rows.Reading, err = m.filesOf(*rows).Table(ctx, spec)
		return err
	}
	if rows.snapshot, err = delta.Versioned(m.externalSnapshot(ctx, delta.Log{Store: rows.Store, Root: rows.root}, catalog.ID(rows.Scope))); err != nil {
		return err
	}
	if rows.Table, err = rows.snapshot.Read(ctx, rows.Store); err != nil {
		return err
	}
	return m.vouch(ctx, rows)
}

func (m *Metastore) externalSnapshot(ctx context.Context, log delta.Log, scope catalog.ID) (*delta.Snapshot, error) {
	key := tableKey{id: scope, root: log.Root}
	known, _ := m.scans.tables.GetIfPresent(key)
	snapshot, err := log.Latest(ctx, known)
	if err == nil && snapshot != known {
		m.scans.tables.Set(key, snapshot)
	}
	return snapshot, err
}

// vouch refuses files, which other programs may have written, that the engine would misread. It opens local
// ones by itself, and would follow links.
func (m *Metastore) vouch(ctx context.Context, rows *Rows) (err error) {
	if rows.root.Scheme() == "file" {
		rows.WrongSizes, err = checkFiles(ctx, rows.Store, rows.Files)
	}
	if err == nil {
		rows.Misdated, err = m.findMisdated(ctx, rows)
	}
	if err != nil || rows.NestedNames == nil {
		return err
	}
	schemas, err := m.scans.footers.Schemas(ctx, rows.Store, rows.Scope, rows.Files)
	for i := 0; err == nil && i < len(schemas); i++ {
		err = rows.CheckMapped(rows.Files[i].Location, schemas[i])
	}
	return err
}

// findMisdated reads the footers of only the files whose statistics show very old values.
func (m *Metastore) findMisdated(ctx context.Context, rows *Rows) (map[storage.Location][]string, error) {
	var ancient []format.File
	for _, file := range rows.Files {
		if delta.AncientColumns(file) != nil {
			ancient = append(ancient, file)
		}
	}
	misdated := map[storage.Location][]string{}
	schemas, err := m.scans.footers.Schemas(ctx, rows.Store, rows.Scope, ancient)
	for i := 0; err == nil && i < len(ancient); i++ {
		for _, column := range schemas[i].Fields() {
			if format.InLegacyCalendar(column) && slices.Contains(delta.AncientColumns(ancient[i]), column.Name) {
				misdated[ancient[i].Location] = append(misdated[ancient[i].Location], column.Name)
			}
		}
	}
	return misdated, err
}

// listedFrom is how many files of one folder make listing it faster than asking for each.
const listedFrom = 64

// checkFiles also returns the wrong sizes that it comes across. A listing tells none.
func checkFiles(ctx context.Context, store storage.Store, files []format.File) (map[storage.Location]int64, error) {
	byFolder := map[storage.Location][]format.File{}
	for _, file := range files {
		byFolder[file.Location.Parent()] = append(byFolder[file.Location.Parent()], file)
	}
	var unseen []format.File
	for dir, wanted := range byFolder {
		var plain map[string]bool
		if len(wanted) >= listedFrom {
			plain = plainFiles(ctx, store, dir)
		}
		unseen = append(unseen, slices.DeleteFunc(wanted, func(file format.File) bool { return plain[file.Location.Name()] })...)
	}
	var noting sync.Mutex
	wrongSizes := map[storage.Location]int64{}
	return wrongSizes, format.Each(ctx, unseen, func(ctx context.Context, _ int, file format.File) error {
		switch entry, err := store.Stat(ctx, file.Location); {
		case err != nil || entry.IsDir:
			return format.Unreadable(file.Location, err, "it is missing")
		case entry.Size != file.Size && file.Size > 0:
			noting.Lock()
			defer noting.Unlock()
			wrongSizes[file.Location] = entry.Size
		}
		return nil
	})
}

// plainFiles names those in a folder, or some of them if it fails.
func plainFiles(ctx context.Context, store storage.Store, dir storage.Location) map[string]bool {
	if local, ok := store.(storage.Local); ok {
		names, _ := local.PlainFiles(dir)
		return names
	}
	names := map[string]bool{}
	entries, _ := store.List(ctx, dir)
	for _, entry := range entries {
		names[entry.Location.Name()] = !entry.IsDir && !entry.Special
	}
	return names
}
