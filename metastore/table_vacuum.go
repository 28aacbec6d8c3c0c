package metastore

import (
	"context"
	"maps"
	"strconv"
	"time"

	"tarn/catalog"
	"tarn/format"
	"tarn/format/iceberg"
	"tarn/internal/errs"
	"tarn/storage"
)

// minOrphanAge covers the writers that Tarn does not time, such as another engine's job that renews its credential.
const minOrphanAge = 24 * time.Hour

// vacuuming is one VACUUM of a table.
type vacuuming struct {
	*TableWrite
	retention time.Duration
	// cutoff is when the oldest version that stays whole was still current.
	cutoff  time.Time
	history format.History
	garbage format.Garbage
}

// Vacuum deletes the files that no retained version needs, and cleans up the log. Hours, if set, replaces the
// table's retention. It returns the data files that go, unless a row filter or mask binds the caller.
func (c *Call) Vacuum(ctx context.Context, name catalog.Name, hours *float64, dryRun bool) ([]storage.Location, error) {
	v := &vacuuming{}
	attempted := objectAction("vacuum", catalog.Table, name, "dry_run", strconv.FormatBool(dryRun))
	write, err := c.beginWrite(ctx, name, &TableWrite{attempted: attempted, authorize: v.authorizeCaller})
	if err != nil {
		return nil, err
	}
	if v.TableWrite, v.retention = write, write.base.State().Retention; hours != nil {
		v.retention = time.Duration(min(*hours, format.Forever.Hours()) * float64(time.Hour))
	}
	if err := c.rehearse(attempted, func() error { return v.authorizeCaller(&c.view, v.table) }); err != nil {
		return nil, err
	}
	switch err = v.survey(ctx); {
	case err != nil:
		err = v.Fail(err)
	case dryRun:
		err = v.Skip()
	default:
		err = v.sweep(ctx)
	}
	if err != nil || v.Protected() {
		return nil, err
	}
	v.leaveBorrowed()
	return v.garbage.Files(), nil
}

func (v *vacuuming) authorizeCaller(at *view, table *catalog.Object) error {
	if err := at.subject.RequireUpkeep(table); err != nil || v.TableWrite == nil || v.retention >= v.base.State().Retention {
		return err
	}
	return at.subject.RequireManager(table)
}

// orphanAge outlasts every statement and credential.
func (m *Metastore) orphanAge() time.Duration {
	return max(minOrphanAge, m.config.Upkeep.StatementTimeout+m.config.Storage.CredentialLifetime)
}

func (v *vacuuming) survey(ctx context.Context) (err error) {
	if table, isIceberg := v.base.(*iceberg.Snapshot); isIceberg && v.table.External {
		if err := requireSoleCatalog(ctx, v.store, table); err != nil {
			return err
		}
	}
	m, now := v.call.m, time.Now()
	retention := v.retention
	if v.table.CatalogManaged && v.table.Format != format.Iceberg { // an outside writer pins nothing, and may hold a credential from before a file's removal
		retention = max(retention, m.config.Storage.CredentialLifetime)
	}
	v.cutoff = now.Add(-retention)
	if v.history, err = v.base.History(ctx, v.store); err == nil {
		v.garbage, err = v.history.Garbage(ctx, v.cutoff, now.Add(-max(retention, m.orphanAge())))
	}
	if err == nil {
		err = v.ledger.checkComplete(ctx)
	}
	if err == nil {
		err = v.spareLent(ctx)
	}
	return err
}

func (v *vacuuming) sweep(ctx context.Context) error {
	c, m, base := v.call, v.call.m, v.base.State()
	v.attempted.params = append(v.attempted.params, "retain_hours", strconv.FormatFloat(v.retention.Hours(), 'f', -1, 64))
	if err := v.ledger.release(ctx, v.cutoff); err != nil {
		return err
	}
	for file, released := range v.garbage { // a release may have made a version, and an orphan may be what the last one had to spare
		if released > base.Version {
			v.garbage[file] = v.base.State().Version
		} else if released == 0 && v.table.Format == format.Iceberg {
			v.garbage[file] = v.table.Vacuumed.Before
		}
	}
	base = v.base.State()
	var table *catalog.Object
	err := c.change(v.attempted, func(ctx context.Context, e *edit) (err error) {
		if table, err = v.decide(ctx, e); err != nil {
			return err
		}
		if mark := (catalog.Vacuumed{Log: base.ID, Before: v.garbage.FirstWhole()}); mark.Before > 0 &&
			(mark.Log != table.Vacuumed.Log || mark.Before > table.Vacuumed.Before) {
			table.Vacuumed, table.Updated = mark, e.snapshot.Securable(table.ID).Updated
			e.draft.Put(table.Securable)
		}
		return nil
	})
	if err != nil {
		return err
	}
	// From here on nothing new can come to need the garbage. An earlier RESTORE is either still running when the
	// replicas are asked, or in the log after that.
	oldest := base.Version
	use, used, err := m.askReplicas(ctx, v.root, nil)
	if err != nil {
		return err
	} else if used {
		oldest = min(oldest, use.Oldest)
	}
	newest, err := v.ledger.newest(ctx, table.Securable)
	if err != nil {
		return err
	}
	if newest.State().ID != base.ID || newest.State().Version < base.Version {
		return errs.Invalidf("DELTA_METADATA_CHANGED", "Another writer replaced the table while VACUUM ran. Nothing was deleted.")
	}
	if err := v.history.Spare(ctx, v.garbage, newest); err != nil {
		return err
	}
	maps.DeleteFunc(v.garbage, func(_ storage.Location, released int64) bool { return released > oldest })
	if err := v.spareLent(ctx); err != nil { // a CLONE, too, is either running when the replicas are asked, or in the catalog after that
		return err
	}
	v.leaveBorrowed()
	if err := v.erase(ctx); err != nil {
		return err
	}
	return v.cleanLog(ctx, oldest)
}

func (v *vacuuming) erase(ctx context.Context) error {
	files := v.garbage.Files()
	if len(files) > 0 { // the copies go first, since no later VACUUM would know of them
		if _, _, err := v.call.m.askReplicas(ctx, v.root, files); err != nil {
			return err
		}
		if err := v.call.m.eraseMaterializations(ctx, v.root, v.garbage.FirstWhole()); err != nil {
			return err
		}
	}
	return format.Erase(ctx, v.store, files)
}

func (v *vacuuming) expiredLog(ctx context.Context, keep int64) ([]storage.Location, error) {
	return v.history.Expired(ctx, time.Now().Add(-max(v.base.State().LogRetention, v.retention, v.call.m.orphanAge())), keep)
}

// cleanLog deletes oldest first, so that what is left never has a gap.
func (v *vacuuming) cleanLog(ctx context.Context, keep int64) error {
	files, err := v.expiredLog(ctx, keep)
	for i := 0; err == nil && i < len(files); i++ {
		err = v.store.DeleteFile(ctx, files[i])
	}
	return err
}
