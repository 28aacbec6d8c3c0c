package catalog

import "tarn/catalog/datatype"

// Context is what gave the SQL of a view or function its meaning when it was defined.
type Context struct {
	Catalog  string `json:"catalog,omitempty"`
	Schema   string `json:"schema,omitempty"`
	TimeZone string `json:"time_zone,omitempty"`
}

// Dependencies are what a client says that a definition uses. No decision rests on them.
type Dependencies struct {
	Tables    []string `json:"tables,omitempty"`
	Functions []string `json:"functions,omitempty"`
}

// Query is the definition of a view, or of a table that a pipeline keeps.
type Query struct {
	SQL string `json:"sql"`
	// Statement is all that declares such a table.
	Statement string `json:"statement,omitempty"`
	Context
	// Outputs names the query's columns as they were at first, so that a * does not follow later ones.
	Outputs []string `json:"outputs,omitempty"`
	Dependencies
	// Metrics, if set, stands in the place of the SQL.
	Metrics MetricSource `json:"metrics,omitzero"`
}

// TemporaryView belongs to one session, and is read with its user's own rights.
type TemporaryView struct {
	Query   Query            `json:"query"`
	Columns []datatype.Field `json:"columns"`
}
