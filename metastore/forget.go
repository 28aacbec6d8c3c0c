package metastore

import (
	"time"

	"tarn/catalog"
	"tarn/internal/memo"
)

const forgetInterval = 15 * time.Second

// Copies holds tables' rows outside the metastore.
type Copies interface {
	// ForgetFiles is called with the files that VACUUM deletes, on any replica, before that VACUUM ends.
	ForgetFiles(locations []string)
	// ForgetTables is called now and then. Dropped takes a table's [Rows.Scope].
	ForgetTables(dropped func(scope string) bool)
}

// UseCopies has copies told what to let go of.
func (m *Metastore) UseCopies(copies Copies) { m.scans.copies.Store(&copies) }

func (m *Metastore) forgetCopies(files []string) {
	if len(files) == 0 {
		return
	}
	if copies := m.scans.copies.Load(); copies != nil {
		(*copies).ForgetFiles(files)
	}
	if m.scans.cache != nil {
		m.scans.cache.Forget(files)
	}
}

// forgetObsolete frees what this replica holds of dropped tables and replaced metadata. The rest stays
// however long it lies unused, since it is costly to read again.
func (m *Metastore) forgetObsolete() {
	current, err := m.store.Current()
	if err != nil {
		return // until the next sweep
	}
	dropped := func(id catalog.ID) bool { return id != "" && current.Object(id) == nil }
	memo.Forget(m.scans.tables, func(key tableKey) bool { return dropped(key.id) })
	memo.Forget(m.icebergStates.snapshots, dropped)
	memo.Forget(m.icebergStates.Cache, func(key stateKey) bool {
		table := current.Object(key.table)
		return table == nil || table.Metadata != key.metadata
	})
	if copies := m.scans.copies.Load(); copies != nil {
		(*copies).ForgetTables(func(scope string) bool { return dropped(catalog.ID(scope)) })
	}
}
