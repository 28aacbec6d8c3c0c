package metastore

import (
	"context"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"

	"tarn/audit"
	"tarn/catalog"
	"tarn/internal/errs"
	"tarn/storage"
)

// AuditConfig says how the audit log is kept.
type AuditConfig struct {
	// Interval is between checkpoints, and Retention how long records stay in Postgres.
	Interval, Retention time.Duration
	// Delivery, unless it is zero, gets the records as JSON.
	Delivery storage.Location
}

func (m *Metastore) openAudit(ctx context.Context) error {
	home := m.config.StorageRoot.Child("audit")
	files, err := m.storeFor(ctx, nil, home)
	m.log = m.newAuditLog(audit.Folder{Store: files, Root: home})
	m.changeLog = m.log.NewStream()
	return err
}

// auditDelivery is nil if there is none. In an object store, an external location's credential opens it.
func (m *Metastore) auditDelivery(ctx context.Context) (*audit.Folder, error) {
	root := m.config.Audit.Delivery
	if root.IsZero() {
		return nil, nil
	}
	if root.Scheme() == "file" {
		return &audit.Folder{Store: storage.Local{Base: root, Shared: true}, Root: root}, nil
	}
	snapshot, err := m.store.Current()
	if err != nil {
		return nil, err
	}
	files, err := m.storeFor(ctx, snapshot, root)
	if err != nil {
		return nil, errs.Invalidf("AUDIT_DELIVERY_FAILED", "%s, which --audit-delivery names, cannot be opened. %s", root, errs.From(err).Message)
	}
	return &audit.Folder{Store: files, Root: root}, nil
}

func (m *Metastore) keepAudit(ctx context.Context) (checkpoint int64, _ error) {
	return m.log.Keep(ctx, audit.Upkeep{Delivery: m.auditDelivery, Retention: m.config.Audit.Retention})
}

type auditJob struct{}

func (auditJob) Kind() string { return "keep_audit" }

func (m *Metastore) scheduleAudit(workers *river.Workers) *river.PeriodicJob {
	river.AddWorker(workers, river.WorkFunc(func(ctx context.Context, _ *river.Job[auditJob]) error {
		_, err := m.keepAudit(ctx)
		return err
	}))
	// While one waits for its turn, another would only take up a worker.
	options := &river.InsertOpts{MaxAttempts: 1, UniqueOpts: river.UniqueOpts{ByPeriod: 10 * time.Minute, ByState: []rivertype.JobState{
		rivertype.JobStateAvailable, rivertype.JobStatePending, rivertype.JobStateRunning, rivertype.JobStateScheduled,
	}}}
	return river.NewPeriodicJob(river.PeriodicInterval(m.config.Audit.Interval), func() (river.JobArgs, *river.InsertOpts) { return auditJob{}, options }, nil)
}

func (v *view) requireAuditor() error {
	return v.subject.Require(v.snapshot.Find(catalog.Table, catalog.Name{systemCatalog, "access", "audit"}), catalog.Select)
}

// VerifyAudit checks the whole audit log, for a caller who may read it.
func (c *Call) VerifyAudit(ctx context.Context) (audit.Verification, error) {
	return read(c, action{service: catalogService, name: "verifyAudit"}, func() (audit.Verification, error) {
		if err := c.requireAuditor(); err != nil {
			return audit.Verification{}, err
		}
		delivery, err := c.m.auditDelivery(ctx)
		if err != nil {
			return audit.Verification{}, err
		}
		return c.m.log.Verify(ctx, delivery)
	})
}

// CheckpointAudit does now what the background would soon, for a caller who may read the audit log. It returns the latest
// checkpoint's number, and the key that checks it.
func (c *Call) CheckpointAudit(ctx context.Context) (number int64, publicKey string, err error) {
	number, err = read(c, action{service: catalogService, name: "checkpointAudit"}, func() (int64, error) {
		if err := c.requireAuditor(); err != nil {
			return 0, err
		}
		return c.m.keepAudit(ctx)
	})
	return number, c.m.log.PublicKey(), err
}
