package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"tarn/internal/client"
	api "tarn/openapi/monitorsapi"
)

const refreshPoll = 100 * time.Millisecond

func monitorPath(table string, more ...string) string {
	return client.Path(client.Path(client.Unity, "tables", strings.ReplaceAll(table, "`", ""), "monitor"), more...)
}

func monitorCommand() *cobra.Command {
	var noWait, purge bool
	refresh := clientCommand("refresh TABLE", "Profile the table now", cobra.ExactArgs(1), func(ctx context.Context, c console, args []string) error {
		return refreshMonitor(ctx, c, args[0], !noWait)
	})
	refresh.Flags().BoolVar(&noWait, "no-wait", false, "return once the refresh is queued")
	remove := clientCommand("delete TABLE", "Stop monitoring a table", cobra.ExactArgs(1), func(ctx context.Context, c console, args []string) error {
		return c.Do(ctx, http.MethodDelete, monitorPath(args[0])+"?purge="+strconv.FormatBool(purge), nil, nil)
	})
	remove.Flags().BoolVar(&purge, "purge", false, "also delete the metrics that it has recorded")
	return group("monitor", "Record a table's profiles, freshness and drift",
		saveMonitorCommand("create TABLE", "Monitor a table, and start the first refresh", http.MethodPost),
		saveMonitorCommand("update TABLE", "Change the settings that you name, and become the monitor's owner", http.MethodPut),
		clientCommand("get TABLE", "Describe a table's monitor", cobra.ExactArgs(1), func(ctx context.Context, c console, args []string) error {
			return showMonitor(ctx, c, http.MethodGet, args[0], nil)
		}),
		clientCommand("refreshes TABLE", "List the latest refreshes", cobra.ExactArgs(1), func(ctx context.Context, c console, args []string) error {
			var list api.MonitorRefreshList
			if err := c.Do(ctx, http.MethodGet, monitorPath(args[0], "refreshes"), nil, &list); err != nil {
				return err
			}
			return showRefreshes(c, list.Refreshes, list.Refreshes...)
		}),
		clientCommand("cancel TABLE REFRESH", "End a refresh", cobra.ExactArgs(2), func(ctx context.Context, c console, args []string) error {
			return c.Do(ctx, http.MethodPost, monitorPath(args[0], "refreshes", args[1], "cancel"), nil, nil)
		}),
		refresh, remove)
}

// monitorFlags are a monitor's settings, as options.
type monitorFlags struct {
	output, baseline, timestamp, cron, zone string
	granularities, slices                   []string
	paused, onChange                        bool
	rest                                    time.Duration
}

func saveMonitorCommand(use, short, method string) (cmd *cobra.Command) {
	var f monitorFlags
	cmd = clientCommand(use, short, cobra.ExactArgs(1), func(ctx context.Context, c console, args []string) error {
		var settings api.MonitorSettings
		if method == http.MethodPut {
			if err := c.Do(ctx, http.MethodGet, monitorPath(args[0]), nil, &settings); err != nil {
				return err
			}
		}
		if err := f.apply(&settings, cmd.Flags().Changed); err != nil {
			return err
		}
		return showMonitor(ctx, c, method, args[0], settings)
	})
	flags := cmd.Flags()
	flags.StringVar(&f.output, "output-schema", "", "CATALOG.SCHEMA of the metric tables (default: the table's own)")
	flags.StringVar(&f.baseline, "baseline", "", "table to compare each profile with")
	flags.StringArrayVar(&f.slices, "slice", nil, "expression whose values each get a profile, such as region or 'price > 100' (repeatable)")
	flags.StringVar(&f.timestamp, "timestamp-column", "", "column by which to profile windows of time too")
	flags.StringArrayVar(&f.granularities, "granularity", []string{"1 day"}, "length of those windows (repeatable)")
	flags.StringVar(&f.cron, "schedule", "", "Quartz expression, such as '0 0 6 * * ?'")
	flags.StringVar(&f.zone, "timezone", "UTC", "time zone of the schedule")
	flags.BoolVar(&f.paused, "paused", false, "keep the schedule, but do not follow it")
	flags.BoolVar(&f.onChange, "on-change", false, "refresh after each commit")
	flags.DurationVar(&f.rest, "min-interval", time.Minute, "least time between the refreshes that commits start")
	return cmd
}

// apply changes the settings whose options were given. An empty value removes one.
func (f monitorFlags) apply(s *api.MonitorSettings, given func(string) bool) error {
	if given("output-schema") {
		s.OutputSchemaName = f.output
	}
	if given("baseline") {
		s.BaselineTableName = f.baseline
	}
	if given("slice") {
		if s.SlicingExprs = f.slices; len(f.slices) == 1 && f.slices[0] == "" {
			s.SlicingExprs = nil
		}
	}
	series := cmp.Or(s.TimeSeries, &api.MonitorTimeSeries{Granularities: f.granularities})
	schedule := cmp.Or(s.Schedule, &api.MonitorSchedule{TimezoneID: f.zone})
	change := cmp.Or(s.OnChange, &api.MonitorOnChange{})
	onChange := s.OnChange != nil
	for flag, set := range map[string]func(){
		"timestamp-column": func() { series.TimestampCol = f.timestamp },
		"granularity":      func() { series.Granularities = f.granularities },
		"schedule":         func() { schedule.QuartzCronExpression = f.cron },
		"timezone":         func() { schedule.TimezoneID = f.zone },
		"paused":           func() { schedule.PauseStatus = map[bool]string{true: "PAUSED", false: "UNPAUSED"}[f.paused] },
		"on-change":        func() { onChange = f.onChange },
		"min-interval":     func() { change.MinIntervalSeconds = new(int32(min(f.rest.Seconds(), 1<<30))) },
	} {
		if given(flag) {
			set()
		}
	}
	s.Snapshot, s.TimeSeries, s.Schedule, s.OnChange = nil, nil, nil, nil
	if series.TimestampCol != "" {
		s.TimeSeries = series
	} else if given("granularity") {
		return errors.New("--granularity needs --timestamp-column")
	}
	if schedule.QuartzCronExpression != "" {
		s.Schedule = schedule
	} else if given("timezone") || given("paused") {
		return errors.New("--timezone and --paused need --schedule")
	}
	if onChange {
		s.OnChange = change
	} else if given("min-interval") {
		return errors.New("--min-interval needs --on-change")
	}
	return nil
}

func showMonitor(ctx context.Context, c console, method, table string, settings any) error {
	var m api.MonitorInfo
	if err := c.Do(ctx, method, monitorPath(table), settings, &m); err != nil {
		return err
	}
	rows := [][]string{{"table", m.TableName}, {"owner", m.Owner}}
	add := func(name, value string) {
		if value != "" {
			rows = append(rows, []string{name, value})
		}
	}
	add("profiles", m.ProfileMetricsTableName)
	add("drift", m.DriftMetricsTableName)
	add("baseline", m.BaselineTableName)
	add("slices", strings.Join(m.SlicingExprs, "; "))
	if series := m.TimeSeries; series != nil {
		add("windows", strings.Join(series.Granularities, ", ")+" by "+series.TimestampCol)
	}
	if schedule := m.Schedule; schedule != nil {
		add("schedule", fmt.Sprintf("%s (%s, %s)", schedule.QuartzCronExpression, schedule.TimezoneID, strings.ToLower(schedule.PauseStatus)))
	}
	if m.OnChange != nil {
		add("on change", fmt.Sprintf("at least %d seconds apart", *m.OnChange.MinIntervalSeconds))
	}
	add("last failure", m.LatestMonitorFailureMsg)
	return c.show(m, []string{"setting", "value"}, rows...)
}

func refreshMonitor(ctx context.Context, c console, table string, wait bool) error {
	var refresh api.MonitorRefresh
	err := c.Do(ctx, http.MethodPost, monitorPath(table, "refreshes"), nil, &refresh)
	for pause := refreshPoll; err == nil && wait && refresh.EndTimeMs == 0; pause = min(pause*5/4, 20*refreshPoll) {
		time.Sleep(pause)
		err = c.Do(ctx, http.MethodGet, monitorPath(table, "refreshes", fmt.Sprint(refresh.RefreshID)), nil, &refresh)
	}
	if err == nil && wait && refresh.State != "SUCCESS" {
		err = fmt.Errorf("the refresh ended as %s. %s", refresh.State, refresh.Message)
	}
	if err != nil {
		return err
	}
	return showRefreshes(c, refresh, refresh)
}

func showRefreshes(c console, answer any, refreshes ...api.MonitorRefresh) error {
	rows := make([][]string, len(refreshes))
	for i, r := range refreshes {
		took := ""
		if r.EndTimeMs != 0 {
			took = (time.Duration(r.EndTimeMs-r.StartTimeMs) * time.Millisecond).String()
		}
		rows[i] = []string{fmt.Sprint(r.RefreshID), r.State, r.Trigger, time.UnixMilli(r.StartTimeMs).UTC().Format(time.RFC3339), took, r.Message}
	}
	return c.show(answer, []string{"refresh", "state", "trigger", "started", "took", "message"}, rows...)
}
