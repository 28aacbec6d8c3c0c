package metastore

import (
	"context"
	"time"

	"github.com/riverqueue/river"

	"tarn/catalog"
	"tarn/format"
	"tarn/format/delta"
	"tarn/storage"
)

// unbornJob removes the folder of a managed table whose creation has crashed. No VACUUM would ever come there.
type unbornJob struct {
	ID   catalog.ID       `json:"id"`
	Root storage.Location `json:"root"`
}

func (unbornJob) Kind() string { return "remove_unborn" }

// expectBirth comes before the first file is put into a new table's folder.
func (w *TableWrite) expectBirth(ctx context.Context, change format.Change) error {
	if !w.creates || len(change.Add) == 0 {
		return nil
	}
	m := w.call.m
	_, err := m.background.queue.Insert(ctx, unbornJob{w.table.ID, w.root}, &river.InsertOpts{ScheduledAt: time.Now().Add(m.orphanAge())})
	return err
}

func (m *Metastore) removeUnborn(ctx context.Context, job *river.Job[unbornJob]) error {
	snapshot, err := m.store.Current()
	if err != nil || snapshot.Securable(job.Args.ID) != nil {
		return err
	}
	store, err := m.storeFor(ctx, snapshot, job.Args.Root)
	if err != nil {
		return err
	}
	// With a log, the table was created after all, and the database is from an older backup.
	if born, err := (delta.Log{Store: store, Root: job.Args.Root}).Has(ctx, 0); born || err != nil {
		return err
	}
	return store.Delete(ctx, job.Args.Root)
}
