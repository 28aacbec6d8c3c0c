// Package monitor owns what a table's monitor computes: profiles of its columns, its freshness, and drift.
//
// A refresh runs on the background queue, with the rights of the monitor's owner, as SQL on one version of the table.
// Drift is worked out from two profiles, so it needs no earlier version's files. Package metastore keeps monitors and their
// metrics, and decides who sees those. Start at [Save] and [StartWorkers].
package monitor

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"tarn/catalog"
	"tarn/engine"
	"tarn/internal/errs"
	"tarn/metastore"
	"tarn/pipeline/quartz"
)

const (
	maxSlices     = 10
	maxSliceBytes = 1000
	maxRest       = 7 * 24 * time.Hour
	// atOnce is how many refreshes one replica runs.
	atOnce = 2
)

// Save creates or updates a table's monitor, inside [metastore.Call.Run]. It refuses settings that a refresh would.
func Save(ctx context.Context, e *engine.Engine, call *metastore.Call, name catalog.Name, spec metastore.MonitorSpec, create bool) (metastore.MonitorInfo, error) {
	var scheduleErr error
	spec.Due, scheduleErr = nextTime(spec.MonitorSettings)
	return call.SaveMonitor(name, spec, create, func() error {
		switch {
		case scheduleErr != nil:
			return scheduleErr
		case len(spec.Slices) > maxSlices || slices.ContainsFunc(spec.Slices, func(slice string) bool { return len(slice) > maxSliceBytes }):
			return errs.Limitf("A monitor may have %d slicing expressions, each of at most %d bytes.", maxSlices, maxSliceBytes)
		case repeats(spec.Slices) || repeats(spec.Granularities):
			return errs.BadValuef("A slicing expression or a granularity is given twice.")
		case (spec.TimestampColumn == "") != (len(spec.Granularities) == 0):
			return errs.BadValuef("A time series needs a timestamp column and at least one granularity.")
		case spec.Rest < 0 || spec.Rest > maxRest:
			return errs.BadValuef("The interval between refreshes must be from 0 seconds to a week.")
		}
		_, _, err := open(ctx, e, call, name, spec.Baseline, spec.MonitorSettings)
		return err
	})
}

func repeats(texts []string) bool {
	return len(slices.Compact(slices.Sorted(slices.Values(texts)))) < len(texts)
}

// nextTime is zero for a monitor that is paused, or has no schedule.
func nextTime(settings catalog.MonitorSettings) (time.Time, error) {
	if settings.Cron == "" {
		return time.Time{}, nil
	}
	schedule, err := quartz.Parse(settings.Cron, settings.Zone)
	if err != nil || settings.Paused {
		return time.Time{}, err
	}
	return schedule.Next(time.Now()), nil
}

// StartWorkers has this replica take part in refreshes, each of which may take up to timeout.
func StartWorkers(m *metastore.Metastore, e *engine.Engine, timeout time.Duration) error {
	return m.HandleWork(metastore.MonitorQueue, atOnce, func(ctx context.Context, queued metastore.Work) error {
		var work metastore.MonitorWork
		if err := json.Unmarshal(queued.Args, &work); err != nil {
			return err
		}
		if work.Refresh == 0 {
			return m.TickMonitor(ctx, work, nextTime)
		}
		return m.RunRefresh(ctx, work, func(run *metastore.MonitorRun) error {
			limited, cancel := context.WithTimeout(ctx, timeout)
			defer cancel()
			err := refresh(limited, e, run)
			if err != nil && limited.Err() != nil && ctx.Err() == nil {
				return errs.Limitf("The refresh took longer than the %s that a statement may.", timeout)
			}
			return err
		})
	})
}
