package catalog

import "time"

// Monitor says how and when a table is profiled.
type Monitor struct {
	// Owner is the principal whose rights each refresh has: whoever last saved the monitor.
	Owner   ID  `json:"owner"`
	Version int `json:"version"`
	// Profiles and Drifts are the metric tables.
	Profiles ID `json:"profiles"`
	Drifts   ID `json:"drifts"`
	Baseline ID `json:"baseline,omitempty"`
	MonitorSettings
}

// MonitorSettings are those that name no other object.
type MonitorSettings struct {
	// TimestampColumn adds a profile for each window of each granularity. Slices add one for each value of each expression.
	TimestampColumn string   `json:"timestamp_column,omitempty"`
	Granularities   []string `json:"granularities,omitempty"`
	Slices          []string `json:"slices,omitempty"`
	// Cron is a Quartz expression.
	Cron   string `json:"cron,omitempty"`
	Zone   string `json:"zone,omitempty"`
	Paused bool   `json:"paused,omitempty"`
	// OnChange has commits start refreshes, at least Rest apart.
	OnChange bool          `json:"on_change,omitempty"`
	Rest     time.Duration `json:"rest,omitempty"`
}

// MetricSource makes a view a metric table, whose rows are those that a table's monitor has recorded.
type MetricSource struct {
	Table ID   `json:"table"`
	Drift bool `json:"drift,omitempty"`
}
