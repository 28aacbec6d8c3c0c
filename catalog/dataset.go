package catalog

import (
	"crypto/sha256"
	"fmt"
	"iter"
	"strings"
)

// DatasetType says how a pipeline keeps a table, spelled as in SQL.
type DatasetType string

// The types of table that a pipeline keeps.
const (
	StreamingTable   DatasetType = "STREAMING TABLE"
	MaterializedView DatasetType = "MATERIALIZED VIEW"
)

// Lower is t as prose spells it.
func (t DatasetType) Lower() string { return strings.ToLower(string(t)) }

// APIName is t as a table's type.
func (t DatasetType) APIName() string { return strings.ReplaceAll(string(t), " ", "_") }

// Dataset marks a table that only its pipeline writes. Replace it instead of changing it.
type Dataset struct {
	Type DatasetType `json:"type"`
	// Pipeline is the name of a pipeline or, with Standalone, an id that only this table and its journal have.
	Pipeline ID `json:"pipeline"`
	// Standalone marks a table that a single statement has declared. It is refreshed with its owner's rights.
	Standalone bool     `json:"standalone,omitempty"`
	Schedule   Schedule `json:"schedule,omitzero"`
	// Private tables are in no listing, and only their pipeline reads them.
	Private bool `json:"private,omitempty"`
	// Marks is what the pipeline remembers of the table. It changes with the table's commits.
	Marks map[string]string `json:"marks,omitempty"`
}

// IsStandalone is false for a table that is no dataset.
func (d *Dataset) IsStandalone() bool { return d != nil && d.Standalone }

// IsPrivate is false for a table that is no dataset.
func (d *Dataset) IsPrivate() bool { return d != nil && d.Private }

// Schedule says when a standalone table is refreshed: by a Quartz expression, every so many units, or on request.
type Schedule struct {
	Cron  string `json:"cron,omitempty"`
	Zone  string `json:"zone,omitempty"`
	Every int64  `json:"every,omitempty"`
	// Unit is HOURS, DAYS or WEEKS.
	Unit string `json:"unit,omitempty"`
}

func (s Schedule) String() string {
	switch {
	case s.Cron != "":
		return fmt.Sprintf("CRON '%s' AT TIME ZONE '%s'", s.Cron, s.Zone)
	case s.Every != 0:
		return fmt.Sprintf("EVERY %d %s", s.Every, s.Unit)
	}
	return "MANUAL"
}

// PrivateName is where a pipeline stores a private table, so that other pipelines and tables can have the same name.
func PrivateName(pipeline ID, table Name) Name { return hiddenName("private", pipeline, table) }

// JournalName is where a pipeline keeps the change events of a table that AUTO CDC maintains.
func JournalName(pipeline ID, table Name) Name { return hiddenName(journalRole, pipeline, table) }

const journalRole = "changes"

// IsJournal reports whether the securable has a [JournalName].
func (s *Securable) IsJournal() bool {
	return s.Dataset.IsPrivate() && strings.HasPrefix(s.Name, "__"+journalRole)
}

func hiddenName(role string, pipeline ID, table Name) Name {
	name := Fold(table.Last())
	digest := sha256.Sum256([]byte(string(pipeline) + name))
	return table.Parent().Child(fmt.Sprintf("__%s_%x_%.200s", role, digest[:6], name))
}

// Datasets yields the tables of a pipeline that are not dropped.
func (s *Snapshot) Datasets(pipeline ID) iter.Seq[*Securable] {
	return under[*Securable](s, "", "dataset", string(pipeline))
}

// Grantable is what may be granted on the securable.
func (s *Securable) Grantable() Privileges {
	switch {
	case s.Dataset == nil:
		return s.Kind.Spec().Grantable
	case s.Dataset.Private:
		return 0
	}
	return View.Spec().Grantable | SetOf(Refresh)
}

// Noun is what prose calls the securable.
func (s *Securable) Noun() string {
	if s.Dataset != nil {
		return s.Dataset.Type.Lower()
	}
	return s.Kind.Lower()
}
