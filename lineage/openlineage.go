package lineage

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"tarn/catalog"
	"tarn/internal/errs"
	"tarn/internal/postgres"
)

const (
	maxDatasets = 1000
	maxNameSize = 2048
	maxLinks    = 100_000
)

// Identifier is OpenLineage's name of a dataset or a job.
type Identifier struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// String joins the parts as a URL would have them. A local file's namespace is just "file".
func (i Identifier) String() string {
	if i.Namespace == "file" {
		i.Namespace = "file://"
	}
	return i.Namespace + "/" + strings.TrimPrefix(i.Name, "/")
}

// Dataset is an input or output of a job.
type Dataset struct {
	Identifier
	Facets struct {
		Symlinks struct {
			Identifiers []Identifier `json:"identifiers,omitempty"`
		} `json:"symlinks,omitzero"`
		ColumnLineage struct {
			Fields map[string]struct {
				Inputs []inputField `json:"inputFields"`
			} `json:"fields,omitempty"`
			// Whole are the fields that bear on every row, as a filter's do.
			Whole []inputField `json:"dataset,omitempty"`
		} `json:"columnLineage,omitzero"`
	} `json:"facets,omitzero"`
}

type inputField struct {
	Identifier
	Field           string `json:"field"`
	Transformations []struct {
		Type string `json:"type"`
	} `json:"transformations,omitempty"`
}

func (f inputField) flows() bool {
	flows := len(f.Transformations) == 0
	for _, transformation := range f.Transformations {
		flows = flows || transformation.Type != "INDIRECT"
	}
	return flows
}

// Names are all that the dataset goes by, its own first.
func (d Dataset) Names() []Identifier {
	return append([]Identifier{d.Identifier}, d.Facets.Symlinks.Identifiers...)
}

// Links returns the columns that flow into the dataset, by the input that they come from.
func (d Dataset) Links() map[Identifier][]Link {
	links := map[Identifier][]Link{}
	for to, field := range d.Facets.ColumnLineage.Fields {
		for _, input := range field.Inputs {
			link := Link{From: input.Field}
			if input.flows() {
				link.To = to
			}
			links[input.Identifier] = append(links[input.Identifier], link)
		}
	}
	for _, input := range d.Facets.ColumnLineage.Whole {
		links[input.Identifier] = append(links[input.Identifier], Link{From: input.Field})
	}
	return links
}

// Report is what Tarn uses of an OpenLineage event.
type Report struct {
	Type string `json:"eventType,omitempty"`
	Run  struct {
		ID string `json:"runId"`
	} `json:"run,omitzero"`
	Job struct {
		Identifier
		Facets struct {
			JobType struct {
				Processing string `json:"processingType"`
			} `json:"jobType,omitzero"`
		} `json:"facets,omitzero"`
	} `json:"job,omitzero"`
	Inputs  []Dataset `json:"inputs,omitempty"`
	Outputs []Dataset `json:"outputs,omitempty"`
}

// ParseReport reads an event of a run, a job or a dataset.
func ParseReport(encoded []byte) (*Report, error) {
	var event struct {
		Report
		Time     string   `json:"eventTime"`
		Producer string   `json:"producer"`
		Dataset  *Dataset `json:"dataset"`
	}
	if err := json.Unmarshal(encoded, &event); err != nil {
		if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			return nil, malformed("%.200s cannot be a JSON %s", cmp.Or(mismatch.Field, "it"), mismatch.Value)
		}
		return nil, malformed("%.300s", err)
	}
	// Some clients leave the time zone out.
	switch _, err := time.Parse("2006-01-02T15:04", event.Time[:min(len(event.Time), 16)]); {
	case err != nil || event.Producer == "":
		return nil, malformed("it needs a producer, and an eventTime such as 2025-03-01T09:00:00Z")
	case event.Dataset == nil && event.Job.Name == "":
		return nil, malformed("it needs a job with a name, or a dataset")
	case !slices.Contains([]string{"", "START", "RUNNING", "COMPLETE", "ABORT", "FAIL", "OTHER"}, event.Type):
		return nil, malformed("there is no eventType %.50q", event.Type)
	case event.Type != "" && event.Run.ID == "":
		return nil, malformed("with an eventType it needs a run with a runId")
	}
	return &event.Report, event.check()
}

func malformed(reason string, args ...any) error {
	return errs.Invalidf("MALFORMED_LINEAGE_EVENT", "The OpenLineage event is not valid: "+reason+".", args...)
}

func (r *Report) check() error {
	links, names := 0, []Identifier{r.Job.Identifier, {Name: r.Run.ID}}
	for _, dataset := range slices.Concat(r.Inputs, r.Outputs) {
		if dataset.Namespace == "" || dataset.Name == "" {
			return malformed("each dataset needs a namespace and a name")
		}
		names = append(names, dataset.Names()...)
		for _, from := range dataset.Links() {
			links += len(from)
		}
	}
	if len(r.Inputs)+len(r.Outputs) > maxDatasets || links+len(r.Inputs)*len(r.Outputs) > maxLinks ||
		slices.ContainsFunc(names, func(name Identifier) bool { return len(name.Namespace)+len(name.Name) > maxNameSize }) {
		return errs.Limitf("A run may have %d datasets, %d links between them or their columns, and names of %d bytes.", maxDatasets, maxLinks, maxNameSize)
	}
	return nil
}

// Succeeded reports whether data has flowed. A stream never completes, and a job's event without a run just describes it.
func (r *Report) Succeeded() bool {
	return r.Type == "COMPLETE" || r.Run.ID == "" || r.Type == "RUNNING" && r.Job.Facets.JobType.Processing == "STREAMING"
}

// merge adds another event of the same run. Clients name each dataset in whichever event they first know of it.
func (r *Report) merge(other *Report) {
	if other.Succeeded() {
		r.Type, r.Job = other.Type, other.Job
	}
	for _, side := range []struct{ into, from *[]Dataset }{{&r.Inputs, &other.Inputs}, {&r.Outputs, &other.Outputs}} {
		for _, dataset := range *side.from {
			i := slices.IndexFunc(*side.into, func(known Dataset) bool { return known.Identifier == dataset.Identifier })
			if i < 0 {
				*side.into = append(*side.into, dataset)
				continue
			}
			known := &(*side.into)[i].Facets
			if known.Symlinks.Identifiers == nil {
				known.Symlinks = dataset.Facets.Symlinks
			}
			if known.ColumnLineage.Fields == nil {
				known.ColumnLineage = dataset.Facets.ColumnLineage
			}
		}
	}
}

// RunKey keeps one sender from adding to another's run.
func (r *Report) RunKey(sender catalog.ID) []byte {
	key := sha256.Sum256([]byte(string(sender) + " " + cmp.Or(r.Run.ID, r.Job.String())))
	return key[:]
}

// Gather merges a run's earlier events into the report, and keeps it for the later ones.
func (s Store) Gather(ctx context.Context, sender catalog.ID, report *Report) error {
	if report.Run.ID == "" {
		return nil
	}
	return postgres.Translate(pgx.BeginFunc(ctx, s.Pool, func(tx pgx.Tx) error {
		var document []byte
		var earlier Report
		err := tx.QueryRow(ctx, `INSERT INTO lineage_runs (id, document) VALUES ($1, '{}') ON CONFLICT (id) DO UPDATE SET reported_at = now()
			RETURNING document`, report.RunKey(sender)).Scan(&document)
		if err != nil {
			return err
		}
		if err := json.Unmarshal(document, &earlier); err != nil {
			return err
		}
		if earlier.Run.ID != "" {
			report.merge(&earlier)
		}
		if err := report.check(); err != nil {
			return err
		}
		_, err = tx.Exec(ctx, `UPDATE lineage_runs SET document = $2 WHERE id = $1`, report.RunKey(sender), encode(report))
		return err
	}))
}
