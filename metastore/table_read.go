package metastore

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/maypok86/otter/v2"

	"tarn/authz"
	"tarn/catalog"
	"tarn/dialect/bounds"
	"tarn/federation"
	"tarn/format"
	"tarn/format/delta"
	"tarn/format/folder"
	"tarn/internal/memo"
	"tarn/storage"
	"tarn/storage/cache"
)

// cachedFiles bounds the table cache by the number of data files that its snapshots list.
const cachedFiles = 500_000

type tableKey struct {
	id    catalog.ID
	epoch int64
	// root tells apart the tables that are read by path: under one location's grants, or with no id.
	root storage.Location
}

// ScanConfig bounds what reading tables keeps on this machine.
type ScanConfig struct {
	// CacheDir holds at most CacheSize bytes of remote files. It is emptied at start.
	CacheDir  string
	CacheSize int64
}

type scans struct {
	tables  memo.Cache[tableKey, *delta.Snapshot]
	footers format.Footers
	cache   *cache.Cache
	turns   turns
	survey  Surveyor
	copies  atomic.Pointer[Copies]
}

func (m *Metastore) openScans(context.Context) (err error) {
	m.scans.tables = otter.Must(&otter.Options[tableKey, *delta.Snapshot]{
		MaximumWeight: cachedFiles,
		Weigher:       func(_ tableKey, table *delta.Snapshot) uint32 { return uint32(table.Weight() + 10) },
	})
	m.scans.footers = format.NewFooters()
	if config := m.config.Scans; config.CacheDir != "" {
		m.scans.cache, err = cache.Open(config.CacheDir, config.CacheSize)
	}
	return err
}

// Rows is where a table's rows are: in files, or in batches that Tarn makes.
type Rows struct {
	*format.Table
	// Reading is set for files without a log.
	Reading *folder.Reading
	Store   storage.Store
	// Cache is set if the files are not on this machine. Scope is theirs in it.
	Cache *cache.Cache
	Scope string
	// Copies is that cache wherever the files are, for those that the engine cannot read as they are stored.
	Copies *cache.Cache
	// WrongSizes holds the real size of files that were seen to have another than the table says. They must not be read.
	WrongSizes map[storage.Location]int64
	// Misdated holds the stored names of each file's columns that are in Spark's legacy calendar, with values that this changes.
	Misdated map[storage.Location][]string
	// WholeDigits bounds the digits before the point in some numeric columns of the files.
	WholeDigits map[string]int
	// Batches, if set, emits all rows each time that it is called.
	Batches func(ctx context.Context, emit func(arrow.RecordBatch) error) error
	// Narrowed, if set, gives batches that may lack the rows for which a condition cannot hold.
	Narrowed func(bounds.Condition) Rows
	// KnownEmpty, if set, tells cheaply whether there are no batches.
	KnownEmpty func(context.Context) bool
	// First, if set, gives batches that end after a number of rows.
	First func(count int64) Rows
	// Relation is set for a foreign table. One in a database can be asked for fewer rows, and its Scope is its connection.
	Relation *federation.Relation

	// permit is nil for a path. A table that keeps versions has snapshot if the rows are its current ones, or else perhaps earlier.
	permit            *authz.ReadPermit
	root              storage.Location
	snapshot, earlier format.Snapshot
}

// Scan is the only way to a table's rows. It gives those of the version that the permit was issued for.
func (c *Call) Scan(ctx context.Context, permit authz.ReadPermit) (Rows, error) {
	table, err := permit.Table()
	if err != nil {
		return Rows{}, err
	}
	if system := systemTableOf(table); system != nil {
		return system.scan(c, table, bounds.Condition{}), nil
	}
	if table.Foreign {
		return c.scanForeign(ctx, permit, table)
	}
	if table.Format == format.Iceberg {
		return c.scanIceberg(ctx, permit, table)
	}
	log, err := c.m.tableLog(ctx, c.snapshot, table.Securable)
	if err != nil {
		return Rows{}, err
	}
	rows := c.m.rowsAt(log.Store, log.Root, table.ID)
	if rows.permit = &permit; table.External {
		body, err := c.m.body(ctx, table)
		if err == nil {
			spec := folder.Spec{Format: table.Format, Columns: body.Columns, PartitionBy: body.PartitionBy, Options: body.Options}
			err = c.m.externalRows(ctx, &rows, spec)
		}
		return rows, cmp.Or(c.pinCurrent(ctx, rows), err)
	}
	if rows.snapshot, err = delta.Versioned(c.m.tableSnapshot(ctx, log, table.Securable)); err == nil {
		rows.Table, err = rows.snapshot.Read(ctx, rows.Store)
		rows.WholeDigits = rows.snapshot.WholeDigits()
	}
	if err == nil && (table.CatalogManaged || table.Loans != nil) {
		err = c.m.vouch(ctx, &rows)
	}
	return rows, cmp.Or(c.pinCurrent(ctx, rows), err)
}

// rowsAt is yet to be told its files. Scope is the table, or the external location of a path.
func (m *Metastore) rowsAt(store storage.Store, root storage.Location, scope catalog.ID) Rows {
	rows := Rows{Store: store, Scope: string(scope), Copies: m.scans.cache, root: root}
	if root.Scheme() != "file" {
		rows.Cache = m.scans.cache
	}
	return rows
}

// newestSnapshot returns a Delta table at the version that its record names, or a later one.
func (m *Metastore) newestSnapshot(ctx context.Context, log delta.Log, table *catalog.Securable) (*delta.Snapshot, error) {
	if table.External {
		return m.externalSnapshot(ctx, log, table.ID)
	}
	if known, ok := m.scans.tables.GetIfPresent(tableKey{table.ID, m.store.Epoch(), log.Root}); ok && known.Version >= table.Version {
		return known, nil
	}
	return m.tableSnapshot(ctx, log, table)
}

// tableSnapshot returns a managed table at the version that its record names.
func (m *Metastore) tableSnapshot(ctx context.Context, log delta.Log, table *catalog.Securable) (*delta.Snapshot, error) {
	key := tableKey{table.ID, m.store.Epoch(), log.Root}
	known, _ := m.scans.tables.GetIfPresent(key)
	snapshot, err := log.Read(ctx, known, table.Version)
	if errors.Is(err, fs.ErrNotExist) { // decided, but its writer has not published it yet, or died
		if err = m.publish(ctx, log, table.ID); err == nil {
			snapshot, err = log.Read(ctx, known, table.Version)
		}
	}
	if errors.Is(err, fs.ErrNotExist) && known != nil { // the commits after known were cleaned up
		snapshot, err = log.Read(ctx, nil, table.Version)
	}
	if err == nil && (known == nil || known.Version < snapshot.Version) {
		m.scans.tables.Set(key, snapshot)
	}
	return snapshot, err
}
