package metastore

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/jackc/pgx/v5"

	"tarn/authz"
	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/catalog/metrics"
	"tarn/internal/errs"
	"tarn/internal/postgres"
	"tarn/lineage"
)

type storedMetric struct {
	drift, retired bool
	uses           []string
	baseline       catalog.ID
	body           []byte
}

func (s storedMetric) profile() (*metrics.Profile, error) {
	profile := &metrics.Profile{Head: metrics.Head{Uses: s.uses, Retired: s.retired}}
	return profile, json.Unmarshal(s.body, profile)
}

func (s storedMetric) driftRow() (*metrics.Drift, error) {
	drift := &metrics.Drift{Head: metrics.Head{Uses: s.uses, Retired: s.retired}}
	return drift, json.Unmarshal(s.body, drift)
}

// eachMetric visits the rows of a table's metrics that a condition selects, oldest first. Its arguments are numbered from $2.
// It authorizes nothing.
func (m *Metastore) eachMetric(ctx context.Context, table catalog.ID, condition string, visit func(storedMetric) error, args ...any) error {
	rows, _ := m.config.Pool.Query(ctx, `
		SELECT drift, retired, uses, coalesce(baseline::text, ''), body FROM monitor_metrics JOIN monitor_refreshes r ON r.id = refresh_id
		WHERE r.table_id = $1 AND r.state = 'SUCCESS' AND (`+condition+`) ORDER BY refresh_id, position`,
		append([]any{table}, args...)...) // ForEachRow returns the error
	var stored storedMetric
	_, err := pgx.ForEachRow(rows, []any{&stored.drift, &stored.retired, &stored.uses, &stored.baseline, &stored.body}, func() error { return visit(stored) })
	return postgres.Translate(err)
}

// metricReader is a caller's access to what a table's monitor has recorded. It is decided when the metrics are read, so a
// filter or mask binds those from before it too.
type metricReader struct {
	m               *Metastore
	table, baseline authz.ProfilePermit
}

func (c *Call) openMetrics(ctx context.Context, table *catalog.Object) (reader metricReader, err error) {
	reader.m = c.m
	if reader.table, err = c.permitProfiles(ctx, table); err != nil || table.Monitor == nil {
		return reader, err
	}
	if baseline := c.snapshot.Object(table.Monitor.Baseline); baseline != nil {
		// Whoever may not read the baseline does without the rows that compare with it.
		if reader.baseline, err = c.permitProfiles(ctx, baseline); errs.Is(err, errs.Denied) || errs.Is(err, errs.NotFound) || errs.Is(err, errs.Invalid) {
			return reader, nil
		}
	}
	return reader, err
}

func (c *Call) permitProfiles(ctx context.Context, table *catalog.Object) (none authz.ProfilePermit, _ error) {
	permit, err := c.subject.Read(table)
	if err != nil {
		return none, err
	}
	body, err := c.m.body(ctx, table)
	if err != nil {
		return none, err
	}
	columns := body.Columns
	if table.External && permit.Masked() { // another program may have renamed a column
		rows, err := c.Scan(ctx, permit)
		if err != nil {
			return none, withoutMessage(err)
		}
		columns = rows.Fields()
	}
	profiles, err := permit.Profiles(columns)
	if err == nil {
		c.permits = append(c.permits, permit.Claim)
	}
	return profiles, err
}

// Profiles issues the permit for the statistics of a table's rows.
func (r Rows) Profiles() (authz.ProfilePermit, error) {
	if r.permit == nil || r.Table == nil || r.Relation != nil {
		return authz.ProfilePermit{}, errs.Unsupportedf("Profiling a view or a foreign table")
	}
	return r.permit.Profiles(r.Fields())
}

func (r metricReader) each(ctx context.Context, condition string, visit func(storedMetric) error, args ...any) error {
	return r.m.eachMetric(ctx, r.table.Table().ID, condition, func(stored storedMetric) error {
		comparesOpenly := stored.baseline == "" || r.baseline.Shows(stored.uses, stored.retired) && r.baseline.Table().ID == stored.baseline
		if comparesOpenly && r.table.Shows(stored.uses, stored.retired) {
			return visit(stored)
		}
		return nil
	}, args...)
}

// metricRows opens a metric table that the caller may read. They must also be able to read the monitored table.
func (c *Call) metricRows(ctx context.Context, view *catalog.Object, source catalog.MetricSource) ([]datatype.Field, *Rows, error) {
	table := c.snapshot.Object(source.Table)
	if table == nil || !c.subject.Knows(table) || c.subject != c.subject.Caller() && c.subject.Missing(table, catalog.Select) != nil {
		return nil, nil, errs.Deniedf("%s is closed: the table that it describes has been dropped, or you may not read that.", view.FullName().SQL())
	}
	reader, err := c.openMetrics(ctx, table)
	columns := metrics.ProfileColumns
	if source.Drift {
		columns = metrics.DriftColumns
	}
	return columns, &Rows{Batches: func(ctx context.Context, emit func(arrow.RecordBatch) error) error {
		writer := datatype.NewRowWriter(columns, emit)
		err := reader.each(ctx, `drift = $2`, func(stored storedMetric) (err error) {
			var row interface{ Row() []any }
			if stored.drift {
				row, err = stored.driftRow()
			} else {
				row, err = stored.profile()
			}
			if err != nil {
				return err
			}
			return writer.Add(row.Row()...)
		}, source.Drift)
		if err != nil {
			return err
		}
		return writer.Flush()
	}}, err
}

// MonitorMetrics returns, oldest first and without slices, the last profile and drift of each column, and all that is kept of the
// whole table and of one column.
func (c *Call) MonitorMetrics(ctx context.Context, name catalog.Name, column string) (profiles []*metrics.Profile, drifts []*metrics.Drift, err error) {
	_, err = read(c, monitorAction("getMonitorMetrics", name), func() (none struct{}, _ error) {
		table, err := c.find(catalog.Table, name)
		if err != nil {
			return none, err
		}
		reader, err := c.openMetrics(ctx, table)
		if err != nil {
			return none, err
		}
		return none, reader.each(ctx, `NOT sliced AND (column_name = ANY($2) OR NOT windowed AND refresh_id = (`+lastProfiled+`))`, func(stored storedMetric) error {
			if stored.drift {
				drift, err := stored.driftRow()
				drifts = append(drifts, drift)
				return err
			}
			profile, err := stored.profile()
			profiles = append(profiles, profile)
			return err
		}, []string{"", column})
	})
	return profiles, drifts, err
}

// retireMetrics marks those of the columns that are renamed or dropped, since masks go by name.
func retireMetrics(ctx context.Context, tx pgx.Tx, table catalog.ID, change lineage.Reshaping) error {
	var names []string
	for _, column := range change.Before {
		if change.Restores || datatype.FieldIndex(change.After, column.Name) < 0 {
			names = append(names, catalog.Fold(column.Name))
		}
	}
	for to, from := range change.Renamed {
		names = slices.Concat(names, []string{catalog.Fold(to), catalog.Fold(from)})
	}
	if names == nil {
		return nil
	}
	batch := &pgx.Batch{}
	const retire = `UPDATE monitor_metrics SET retired = true WHERE NOT retired AND uses && $2 AND `
	batch.Queue(retire+`refresh_id IN (SELECT id FROM monitor_refreshes WHERE table_id = $1)`, table, names)
	batch.Queue(retire+`baseline = $1`, table, names)
	return tx.SendBatch(ctx, batch).Close()
}

// HasHistory reports whether [Rows.Versions] can tell of the table.
func (r Rows) HasHistory() bool { return r.snapshot != nil }
