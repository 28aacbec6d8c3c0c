package metastore

import (
	"cmp"
	"context"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"

	"tarn/catalog"
	"tarn/catalog/metrics"
	"tarn/internal/errs"
)

// MonitorSpec asks for a monitor.
type MonitorSpec struct {
	catalog.MonitorSettings
	// Output is the schema of the metric tables. Baseline may be nil.
	Output, Baseline catalog.Name
	// Due is the first time of the schedule, or zero.
	Due time.Time
}

// MonitorInfo is what a caller may know of a table's monitor. The name of an object that they do not see is nil.
type MonitorInfo struct {
	*catalog.Monitor
	Table                                  *catalog.Object
	OwnerName                              string
	ProfilesName, DriftsName, BaselineName catalog.Name
	// Last is the latest refresh that has ended, or nil.
	Last *Refresh
}

func monitorAction(name string, table catalog.Name, params ...string) action {
	attempted := objectAction("", catalog.Table, table, append([]string{"securable_type", string(catalog.Table)}, params...)...)
	attempted.name = name
	return attempted
}

func errNoMonitor(table *catalog.Object) error {
	return errs.New(errs.NotFound, "MONITOR_NOT_FOUND", "%s has no monitor.", table.SQL())
}

// findMonitored returns a table with a monitor, which the caller manages or, unless that is asked, may read.
func (v *view) findMonitored(name catalog.Name, manage bool) (*catalog.Object, error) {
	table, err := v.find(catalog.Table, name)
	switch {
	case err != nil:
	case manage || v.subject.Manages(table):
		err = v.subject.RequireManager(table)
	default:
		err = v.subject.Require(table, catalog.Select)
	}
	if err == nil && table.Monitor == nil {
		err = errNoMonitor(table)
	}
	return table, err
}

// Monitor describes a table's monitor to its readers and managers.
func (c *Call) Monitor(ctx context.Context, name catalog.Name) (MonitorInfo, error) {
	return read(c, monitorAction("getMonitor", name), func() (MonitorInfo, error) {
		table, err := c.findMonitored(name, false)
		if err != nil {
			return MonitorInfo{}, err
		}
		info := c.monitorInfo(table)
		last, err := c.refreshes(ctx, table, `ended_at IS NOT NULL ORDER BY id DESC LIMIT 1`)
		if len(last) > 0 {
			info.Last = &last[0]
		}
		return info, err
	})
}

func (v *view) monitorInfo(table *catalog.Object) MonitorInfo {
	seenName := func(id catalog.ID) catalog.Name {
		if object := v.snapshot.Object(id); object != nil && v.subject.Sees(object) {
			return object.FullName()
		}
		return nil
	}
	monitor := table.Monitor
	return MonitorInfo{
		Monitor: monitor, Table: table, OwnerName: v.snapshot.PrincipalName(monitor.Owner),
		ProfilesName: seenName(monitor.Profiles), DriftsName: seenName(monitor.Drifts), BaselineName: seenName(monitor.Baseline),
	}
}

// SaveMonitor creates a table's monitor and starts its first refresh, or replaces its settings. The caller becomes its owner, since
// the settings hold SQL that runs with the owner's rights. Validate runs once they are known to manage the table.
func (c *Call) SaveMonitor(name catalog.Name, spec MonitorSpec, create bool, validate func() error) (MonitorInfo, error) {
	attempted := monitorAction(map[bool]string{true: "createMonitor", false: "updateMonitor"}[create], name)
	authorize := func(v *view) (*catalog.Object, error) {
		table, err := v.findChangeable(catalog.Table, name)
		switch {
		case err != nil:
			return nil, err
		case table.Kind != catalog.Table || table.Foreign:
			return nil, errs.Unsupportedf("A monitor on a view or a foreign table")
		case create && table.Monitor != nil:
			return nil, errs.New(errs.Exists, "MONITOR_ALREADY_EXISTS", "%s has a monitor already.", table.SQL())
		case !create && table.Monitor == nil:
			return nil, errNoMonitor(table)
		case spec.OnChange && table.External && table.Metadata == "":
			return nil, errs.BadValuef("Other programs change %s without telling Tarn. Give its monitor a schedule.", table.SQL())
		}
		return table, v.subject.Require(table, catalog.Select)
	}
	if err := c.rehearse(attempted, func() error { _, err := authorize(&c.view); return err }); err != nil {
		return MonitorInfo{}, err
	}
	if err := validate(); err != nil {
		return MonitorInfo{}, c.record(attempted, err)
	}
	var saved *catalog.Object
	err := c.change(attempted, func(ctx context.Context, e *edit) error {
		table, err := authorize(&e.view)
		if err != nil {
			return err
		}
		saved = &catalog.Object{Securable: table.Clone(), Container: table.Container}
		if saved.Monitor, err = c.m.newMonitor(ctx, e, table, spec); err != nil {
			return err
		}
		e.draft.Put(saved.Securable)
		e.effects = append(e.effects, func(ctx context.Context, tx pgx.Tx) error {
			err := c.m.ScheduleWork(ctx, tx, monitorWork(MonitorWork{Table: table.ID}), spec.Due)
			if err == nil && create {
				_, err = c.m.queueRefresh(ctx, tx, table.ID, RefreshManual, 0)
			}
			return err
		})
		return e.recheck(c.permits)
	})
	if err != nil {
		return MonitorInfo{}, err
	}
	return c.monitorInfo(saved), nil
}

func (m *Metastore) newMonitor(ctx context.Context, e *edit, table *catalog.Object, spec MonitorSpec) (monitor *catalog.Monitor, err error) {
	before := cmp.Or(table.Monitor, &catalog.Monitor{Version: -1})
	monitor = &catalog.Monitor{Owner: e.subject.Principal.ID, Version: before.Version + 1, MonitorSettings: spec.MonitorSettings}
	if spec.Baseline != nil {
		baseline, err := e.find(catalog.Table, spec.Baseline)
		if err != nil {
			return nil, err
		}
		monitor.Baseline = baseline.ID
	}
	if monitor.Profiles, err = m.metricTable(ctx, e, table, spec.Output, before.Profiles, false); err == nil {
		monitor.Drifts, err = m.metricTable(ctx, e, table, spec.Output, before.Drifts, true)
	}
	return monitor, err
}

// metricTable returns one of a table's two in a schema, and creates it unless it is there. Present is the one that its monitor has.
func (m *Metastore) metricTable(ctx context.Context, e *edit, table *catalog.Object, schema catalog.Name, present catalog.ID, drift bool) (catalog.ID, error) {
	body := &catalog.Body{Comment: "Profiles that a monitor has recorded.", Columns: metrics.ProfileColumns}
	name := schema.Child(table.Name + "_profile_metrics")
	if drift {
		body = &catalog.Body{Comment: "Drift that a monitor has recorded.", Columns: metrics.DriftColumns}
		name = schema.Child(table.Name + "_drift_metrics")
	}
	body.Query = catalog.Query{SQL: "-- A monitor records these rows.", Metrics: catalog.MetricSource{Table: table.ID, Drift: drift}}
	for _, found := range []*catalog.Object{e.snapshot.Object(present), e.snapshot.Find(catalog.Table, name)} {
		if found == nil || found.Container.FullName().String() != schema.String() || !e.subject.Knows(found) {
			continue
		}
		if has, err := m.body(ctx, found); err != nil || has.Query.Metrics == body.Query.Metrics {
			return found.ID, err
		}
	}
	created, err := e.prepare(catalog.View, name, body)
	if err != nil {
		return "", err
	}
	e.draft.PutWithBody(created.Securable, body)
	e.audited = append(e.audited, objectAction("create", catalog.View, name))
	return created.ID, nil
}

// DeleteMonitor stops a table's monitor. What it has recorded stays, unless purge is set, which a later call may do too.
func (c *Call) DeleteMonitor(name catalog.Name, purge bool) error {
	return c.change(monitorAction("deleteMonitor", name, "purge", strconv.FormatBool(purge)), func(_ context.Context, e *edit) error {
		table, err := e.findChangeable(catalog.Table, name)
		if err != nil {
			return err
		}
		if table.Monitor == nil && !purge {
			return errNoMonitor(table)
		}
		edited := table.Clone()
		edited.Monitor = nil
		e.draft.Put(edited)
		e.effects = append(e.effects, func(ctx context.Context, tx pgx.Tx) error {
			err := cmp.Or(c.m.ScheduleWork(ctx, tx, monitorWork(MonitorWork{Table: table.ID}), time.Time{}), c.m.cancelRefreshes(ctx, tx, table.ID, nil))
			if err == nil && purge {
				_, err = tx.Exec(ctx, `DELETE FROM monitor_refreshes WHERE table_id = $1`, table.ID)
			}
			return err
		})
		return nil
	})
}
