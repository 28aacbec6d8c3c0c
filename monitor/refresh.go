package monitor

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"tarn/catalog"
	"tarn/catalog/metrics"
	"tarn/engine"
	"tarn/metastore"
)

// searchedVersions is how far back the last change of a table's rows is looked for.
const searchedVersions = 100

// rowsStay holds the operations in a table's history that change no row. Iceberg calls a compaction REPLACE.
var rowsStay = strings.Split("OPTIMIZE,REPLACE,REORG,VACUUM START,VACUUM END,SET TBLPROPERTIES,UNSET TBLPROPERTIES,UPGRADE PROTOCOL,"+
	"ADD COLUMNS,DROP COLUMNS,RENAME COLUMN,CHANGE COLUMN,ADD CONSTRAINT,DROP CONSTRAINT,CLUSTER BY,CHANGE PARTITIONING", ",")

// open prepares the profiling of a table, and of its baseline if it has one.
func open(ctx context.Context, e *engine.Engine, call *metastore.Call, name, baselineName catalog.Name, settings catalog.MonitorSettings) (table, baseline *profiler, err error) {
	if table, err = newProfiler(ctx, e, call, name, settings); err == nil && baselineName != nil {
		baseline, err = newProfiler(ctx, e, call, baselineName, catalog.MonitorSettings{Slices: settings.Slices})
	}
	return table, baseline, err
}

func refresh(ctx context.Context, e *engine.Engine, run *metastore.MonitorRun) error {
	object, baselineObject, err := run.Subjects()
	if err != nil {
		return err
	}
	var baselineName catalog.Name
	if baselineObject != nil {
		baselineName = baselineObject.FullName()
	}
	table, baseline, err := open(ctx, e, run.Call, object.FullName(), baselineName, object.Monitor.MonitorSettings)
	if err != nil {
		return err
	}
	lastStamp, previous, err := run.Previous(ctx)
	if err != nil {
		return err
	}
	table.head.Refresh, table.head.Time = run.Refresh, time.Now().UTC()
	state := fmt.Append(nil, object.Revision, object.Monitor.Baseline, object.Monitor.MonitorSettings, table.state())
	if baseline != nil {
		state = fmt.Append(state, baselineObject.Revision, baseline.state())
	}
	stamp := fmt.Sprintf("%x", sha256.Sum256(state))
	if stamp == lastStamp && run.Trigger != metastore.RefreshManual && len(previous) > 0 {
		return run.Record(ctx, "", []*metrics.Profile{{Head: table.head, Count: previous[0].Count, Modified: table.modified}}, nil)
	}
	profiles, err := table.profile(ctx)
	var expected []*metrics.Profile
	if err == nil && baseline != nil {
		expected, err = baseline.profile(ctx)
	}
	if err != nil {
		return err
	}
	return run.Record(ctx, stamp, profiles, drifts(profiles, previous, expected))
}

// date finds the table's version, and when its rows last changed.
func (p *profiler) date(ctx context.Context) error {
	if !p.Rows.HasHistory() {
		for _, file := range p.Rows.Files {
			if at := file.Modified.UnixMicro(); p.modified == nil || at > *p.modified {
				p.modified = &at
			}
		}
		return nil
	}
	versions, err := p.Rows.Versions(ctx, searchedVersions)
	for i, version := range versions {
		if i == 0 {
			p.head.Version = &version.Number
		}
		if !slices.Contains(rowsStay, version.Operation) {
			p.modified, p.change = new(version.Time.UnixMicro()), fmt.Sprint(version.Number, version.Time.UnixMicro())
			break
		}
	}
	return err
}

// state changes whenever the table's profile may.
func (p *profiler) state() string {
	state := p.change
	if state == "" {
		state = p.Rows.Fingerprint()
	}
	for _, column := range p.Columns {
		state += fmt.Sprintf("%q%q", column.Name, column.Type)
	}
	return state
}
