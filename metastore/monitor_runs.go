package metastore

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"tarn/audit"
	"tarn/catalog"
	"tarn/catalog/metrics"
	"tarn/identity"
	"tarn/internal/errs"
	"tarn/internal/postgres"
)

const (
	keptRefreshes = 500
	// turnDelay is how long a refresh waits before it looks again whether the one before it has ended.
	turnDelay    = time.Second
	monitorAgent = "tarn-monitor"
)

// TickMonitor queues the refresh that a schedule is due for, and schedules the time that next gives.
func (m *Metastore) TickMonitor(ctx context.Context, work MonitorWork, next func(catalog.MonitorSettings) (time.Time, error)) error {
	snapshot, err := m.store.Current()
	if err != nil {
		return err
	}
	table := snapshot.Securable(work.Table)
	if table == nil || table.Monitor == nil {
		return nil
	}
	due, err := next(table.Monitor.MonitorSettings)
	if err != nil {
		return err
	}
	return m.InTransaction(ctx, func(ctx context.Context, tx pgx.Tx) error {
		if table.DroppedAt.IsZero() { // a dropped table's schedule runs idle, in case it comes back
			if _, err := m.queueRefresh(ctx, tx, table.ID, RefreshScheduled, 0); err != nil {
				return err
			}
		}
		return m.ScheduleWork(ctx, tx, monitorWork(work), due)
	})
}

// MonitorRun is a refresh that this replica is running, as the monitor's owner.
type MonitorRun struct {
	MonitorWork
	Call    *Call
	Trigger string
}

// RunRefresh has compute do a refresh, inside [Call.Run], once the table's earlier one has ended. Its failure becomes the refresh's.
func (m *Metastore) RunRefresh(ctx context.Context, work MonitorWork, compute func(*MonitorRun) error) error {
	run := &MonitorRun{MonitorWork: work}
	err := m.InTransaction(ctx, func(ctx context.Context, tx pgx.Tx) error {
		var waits bool
		err := tx.QueryRow(ctx, `
			SELECT trigger, EXISTS (SELECT FROM monitor_refreshes WHERE table_id = r.table_id AND state = 'RUNNING' AND id <> r.id)
			FROM monitor_refreshes r WHERE id = $1 AND ended_at IS NULL FOR UPDATE`, work.Refresh).Scan(&run.Trigger, &waits)
		switch {
		case errors.Is(err, pgx.ErrNoRows): // it was canceled
			return nil
		case err != nil:
			return err
		case waits:
			run.Trigger = ""
			return m.ScheduleWork(ctx, tx, monitorWork(work), time.Now().Add(turnDelay))
		}
		_, err = tx.Exec(ctx, `UPDATE monitor_refreshes SET state = 'RUNNING', started_at = now() WHERE id = $1`, work.Refresh)
		return err
	})
	if err != nil || run.Trigger == "" {
		return err
	}
	owner, failure := m.runAsOwner(ctx, run, compute)
	switch {
	case errors.Is(context.Cause(ctx), ErrInterrupted):
		failure = nil
	case failure != nil && (ctx.Err() != nil || errors.Is(failure, ErrWorkMoved)): // another replica, or the next start, goes on
		return failure
	}
	return m.InTransaction(ctx, func(ctx context.Context, tx pgx.Tx) error { return endRefresh(ctx, tx, work, owner, failure) })
}

func (m *Metastore) runAsOwner(ctx context.Context, run *MonitorRun, compute func(*MonitorRun) error) (owner catalog.ID, _ error) {
	snapshot, err := m.store.Current()
	if err != nil {
		return "", err
	}
	table := snapshot.Object(run.Table)
	if table == nil || table.Monitor == nil {
		return "", errMonitorGone
	}
	attempted := monitorAction("recordMonitorMetrics", table.FullName(), "refresh_id", strconv.FormatInt(run.Refresh, 10))
	owner = table.Monitor.Owner
	if principal := snapshot.Principal(owner); principal == nil || principal.Disabled {
		refusal := errs.New(errs.Denied, "MONITOR_OWNER_UNAVAILABLE", "The monitor's owner is disabled or deleted. A manager takes it over by updating it.")
		return owner, errors.Join(refusal, m.log.Record(attempted.event(audit.Origin{UserAgent: monitorAgent}, snapshot.PrincipalName(owner), refusal)))
	}
	if run.Call, err = m.EnterAs(ctx, identity.Delegation{On: table.ID, Principal: owner}, monitorAgent); err != nil {
		return owner, err
	}
	return owner, run.Call.Run(func() error {
		if err := compute(run); err != nil {
			_ = run.Call.record(attempted, withoutMessage(err))
			return err
		}
		return nil
	})
}

var errMonitorGone = errs.New(errs.NotFound, "MONITOR_NOT_FOUND", "The table or its monitor has been deleted, or the monitor has another owner now.")

// endRefresh records a failure, if there was one, and forgets what is no longer kept.
func endRefresh(ctx context.Context, tx pgx.Tx, work MonitorWork, owner catalog.ID, failure error) error {
	batch := &pgx.Batch{}
	if failure != nil {
		var reader any
		shown := errs.From(failure)
		if shown.Code == errs.Invalid && !strings.HasPrefix(shown.Class, "MONITOR_") {
			reader = owner
		}
		message := strings.ToValidUTF8(strings.ReplaceAll(shown.Error(), "\x00", ""), "")
		batch.Queue(`UPDATE monitor_refreshes SET state = 'FAILED', ended_at = now(), message = left($2, $3), only_for = $4 WHERE id = $1 AND state = 'RUNNING'`,
			work.Refresh, message, maxErrorBytes, reader)
	}
	batch.Queue(`DELETE FROM monitor_metrics USING monitor_refreshes r WHERE r.id = $1 AND r.state <> 'SUCCESS' AND refresh_id = r.id`, work.Refresh)
	batch.Queue(`
		DELETE FROM monitor_refreshes WHERE table_id = $1 AND id IS DISTINCT FROM (`+lastProfiled+`)
			AND id <= (SELECT id FROM monitor_refreshes WHERE table_id = $1 ORDER BY id DESC OFFSET $2 LIMIT 1)`, work.Table, keptRefreshes)
	return tx.SendBatch(ctx, batch).Close()
}

// lastProfiled selects the latest refresh of the table $1 that profiled its columns.
const lastProfiled = `SELECT max(id) FROM monitor_refreshes WHERE table_id = $1 AND state = 'SUCCESS' AND stamp IS NOT NULL`

// Subjects returns the monitored table and its baseline, which may be nil, as the call has them.
func (r *MonitorRun) Subjects() (table, baseline *catalog.Object, _ error) {
	c := r.Call
	if table = c.snapshot.Object(r.Table); table == nil || table.Monitor == nil || table.Monitor.Owner != c.Caller().ID {
		return nil, nil, errMonitorGone
	}
	if id := table.Monitor.Baseline; id != "" {
		if baseline = c.snapshot.Object(id); baseline == nil || c.subject.Missing(baseline, catalog.Select) != nil {
			return nil, nil, errs.Invalidf("MONITOR_BASELINE_UNAVAILABLE", "The baseline table has been dropped, or the monitor's owner may not read it.")
		}
	}
	return table, baseline, nil
}

// Previous returns the stamp and the profiles, windows aside, of the last refresh that profiled the table's columns.
func (r *MonitorRun) Previous(ctx context.Context) (stamp string, profiles []*metrics.Profile, _ error) {
	pool := r.Call.m.config.Pool
	err := pool.QueryRow(ctx, `SELECT coalesce((SELECT stamp FROM monitor_refreshes WHERE id = (`+lastProfiled+`)), '')`, r.Table).Scan(&stamp)
	if err != nil {
		return "", nil, postgres.Translate(err)
	}
	err = r.Call.m.eachMetric(ctx, r.Table, `NOT drift AND NOT windowed AND NOT retired AND refresh_id = (`+lastProfiled+`)`, func(stored storedMetric) error {
		profile, err := stored.profile()
		profiles = append(profiles, profile)
		return err
	})
	return stamp, profiles, err
}

// Record stores a refresh's metrics, and ends it. An empty stamp says that they are only the table's freshness.
func (r *MonitorRun) Record(ctx context.Context, stamp string, profiles []*metrics.Profile, drifts []*metrics.Drift) error {
	c := r.Call
	table, baseline, err := r.Subjects()
	if err != nil {
		return err
	}
	if err := c.m.InTransaction(ctx, func(ctx context.Context, tx pgx.Tx) error { return r.stage(ctx, tx, baseline, profiles, drifts) }); err != nil {
		return err
	}
	attempted := monitorAction("recordMonitorMetrics", table.FullName(), "refresh_id", strconv.FormatInt(r.Refresh, 10))
	return c.change(attempted, func(_ context.Context, e *edit) error {
		if err := e.recheck(c.permits); err != nil {
			return err
		}
		// A rename since the table was opened has not met the staged rows.
		reshaped := func(before *catalog.Object) bool {
			now := e.snapshot.Securable(before.ID)
			return now == nil || now.Revision != before.Revision
		}
		retired := reshaped(table) || baseline != nil && reshaped(baseline)
		e.effects = append(e.effects, func(ctx context.Context, tx pgx.Tx) error {
			_, err := tx.Exec(ctx, `
				WITH ended AS (
					UPDATE monitor_refreshes SET state = 'SUCCESS', ended_at = now(), stamp = CASE WHEN $4 THEN '' ELSE nullif($3, '') END
					WHERE id = $2 AND state = 'RUNNING' RETURNING id
				), retired AS (UPDATE monitor_metrics SET retired = true WHERE refresh_id = $2 AND $4 AND uses <> '{}')
				DELETE FROM monitor_metrics WHERE windowed AND $3 <> '' AND refresh_id = (`+lastProfiled+`) AND EXISTS (SELECT FROM ended)`,
				r.Table, r.Refresh, stamp, retired && stamp != "")
			return err
		})
		return nil
	})
}

// stage writes the rows outside the version lock, where they do not count yet.
func (r *MonitorRun) stage(ctx context.Context, tx pgx.Tx, baseline *catalog.Object, profiles []*metrics.Profile, drifts []*metrics.Drift) error {
	if _, err := tx.Exec(ctx, `DELETE FROM monitor_metrics WHERE refresh_id = $1`, r.Refresh); err != nil {
		return err
	}
	_, err := tx.CopyFrom(ctx, pgx.Identifier{"monitor_metrics"}, strings.Fields("refresh_id position drift column_name windowed sliced uses baseline body"),
		pgx.CopyFromSlice(len(profiles)+len(drifts), func(i int) ([]any, error) {
			var (
				head          *metrics.Head
				row, compared any
			)
			if i < len(profiles) {
				head, row = &profiles[i].Head, profiles[i]
			} else if drift := drifts[i-len(profiles)]; drift.Kind == metrics.Baseline {
				head, row, compared = &drift.Head, drift, string(baseline.ID)
			} else {
				head, row = &drift.Head, drift
			}
			body, err := json.Marshal(row)
			return []any{
				r.Refresh, i, i >= len(profiles), head.Column, head.Window != metrics.Window{}, head.Slice != metrics.Slice{},
				append([]string{}, head.Uses...), compared, body,
			}, err
		}))
	return err
}
