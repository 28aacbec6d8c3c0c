package pipeline

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"tarn/catalog"
	"tarn/dialect/analyze"
	"tarn/internal/errs"
)

const (
	intervalSetting = "pipelines.trigger.interval"
	defaultInterval = 5 * time.Second
)

// Spec is a pipeline's settings, in Databricks' JSON.
type Spec struct {
	Name    string `json:"name"`
	Catalog string `json:"catalog,omitempty"`
	Schema  string `json:"schema,omitempty"`
	// Target is the older name of Schema.
	Target    string    `json:"target,omitempty"`
	Libraries []Library `json:"libraries"`
	// Configuration gives the text of ${name}, and Parameters the values of :name.
	Configuration map[string]string `json:"configuration,omitempty"`
	Parameters    map[string]string `json:"parameters,omitempty"`
	Continuous    bool              `json:"continuous,omitempty"`
	// Development keeps a continuous pipeline from starting by itself.
	Development bool      `json:"development,omitempty"`
	EventLog    *EventLog `json:"event_log,omitempty"`
	Kept
}

// Kept is the settings that Tarn keeps for clients, and that have no effect.
type Kept struct {
	ID                  string          `json:"id,omitempty"`
	Tags                json.RawMessage `json:"tags,omitempty"`
	Deployment          json.RawMessage `json:"deployment,omitempty"`
	RootPath            string          `json:"root_path,omitempty"`
	ParentPath          string          `json:"parent_path,omitempty"`
	Serverless          bool            `json:"serverless,omitempty"`
	ServerlessComputeID string          `json:"serverless_compute_id,omitempty"`
	Photon              bool            `json:"photon,omitempty"`
	Channel             string          `json:"channel,omitempty"`
	Edition             string          `json:"edition,omitempty"`
	Clusters            json.RawMessage `json:"clusters,omitempty"`
	Environment         json.RawMessage `json:"environment,omitempty"`
	RestartWindow       json.RawMessage `json:"restart_window,omitempty"`
	BudgetPolicyID      string          `json:"budget_policy_id,omitempty"`
	UsagePolicyID       string          `json:"usage_policy_id,omitempty"`
	// Notifications are never sent, of which each update warns.
	Notifications []json.RawMessage `json:"notifications,omitempty"`
}

// Library is a source file, or a folder of them.
type Library struct {
	File     *LibraryPath `json:"file,omitempty"`
	Notebook *LibraryPath `json:"notebook,omitempty"`
	Glob     *LibraryGlob `json:"glob,omitempty"`
}

// LibraryPath is a path in the workspace or in a volume.
type LibraryPath struct {
	Path string `json:"path"`
}

// LibraryGlob is a file, or a folder that may end in /**.
type LibraryGlob struct {
	Include string `json:"include"`
}

// EventLog names a view that shows the pipeline's event log.
type EventLog struct {
	Catalog string `json:"catalog,omitempty"`
	Schema  string `json:"schema,omitempty"`
	Name    string `json:"name"`
}

// Settings is a request to create or edit a pipeline.
type Settings struct {
	Spec
	RunAs struct {
		User             string `json:"user_name,omitempty"`
		ServicePrincipal string `json:"service_principal_name,omitempty"`
	} `json:"run_as,omitzero"`
	AllowDuplicateNames bool `json:"allow_duplicate_names,omitempty"`
	DryRun              bool `json:"dry_run,omitempty"`
	// ExpectedLastModified, in milliseconds, refuses an edit if there has been another.
	ExpectedLastModified int64  `json:"expected_last_modified,omitempty"`
	PipelineID           string `json:"pipeline_id,omitempty"`
}

// decode refuses a field that Tarn does not know by its name.
func decode(document []byte, what string, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(document))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if err == nil {
		return nil
	}
	if field, unknown := strings.CutPrefix(err.Error(), "json: unknown field "); unknown {
		return errs.Unsupportedf("In %s, the field %.100s", what, field)
	}
	return errs.BadValuef("There is a fault in %s: %.300s.", what, err)
}

// ParseSettings reads and checks a request to create or edit a pipeline.
func ParseSettings(document []byte) (settings Settings, _ error) {
	if err := decode(document, "a pipeline's settings", &settings); err != nil {
		return settings, err
	}
	return settings, settings.Check()
}

// ParseUpdateRequest reads a request to start an update.
func ParseUpdateRequest(document []byte) (UpdateRequest, error) {
	var request struct {
		UpdateRequest
		Development bool `json:"development"` // which is about clusters
	}
	err := decode(document, "the request for an update", &request)
	return request.UpdateRequest, err
}

// Check refuses settings that no update could run with.
func (s *Spec) Check() error {
	switch {
	case s.Schema != "" && s.Target != "":
		return errs.BadValuef("A pipeline has a schema or a target, not both.")
	case s.Schema == "" && s.Target == "":
		return errs.BadValuef("A pipeline needs the schema that its tables go to.")
	case len(s.Libraries) == 0 || slices.Contains(s.Paths(), ""):
		return errs.BadValuef("A pipeline needs libraries, each with a file, a notebook or a glob.")
	}
	_, err := interval(s.Configuration, defaultInterval)
	namespace := s.namespace()
	return cmp.Or(catalog.CheckName("pipeline", s.Name, ""), catalog.Catalog.CheckName(namespace.Catalog), catalog.Schema.CheckName(namespace.Schema), err)
}

func (s *Spec) namespace() analyze.Namespace {
	return analyze.Namespace{Catalog: catalog.Fold(cmp.Or(s.Catalog, analyze.DefaultNamespace.Catalog)), Schema: catalog.Fold(cmp.Or(s.Schema, s.Target))}
}

// Paths are those of the libraries.
func (s *Spec) Paths() (paths []string) {
	for _, library := range s.Libraries {
		paths = append(paths, cmp.Or(cmp.Or(library.File, library.Notebook, &LibraryPath{}).Path, cmp.Or(library.Glob, &LibraryGlob{}).Include))
	}
	return paths
}

var units = map[string]time.Duration{
	"millisecond": time.Millisecond, "second": time.Second, "minute": time.Minute, "hour": time.Hour, "day": 24 * time.Hour, "week": 7 * 24 * time.Hour,
}

func unit(name string) time.Duration { return units[strings.TrimSuffix(strings.ToLower(name), "s")] }

// interval is how long a continuous update waits before it looks for new rows again.
func interval(settings map[string]string, otherwise time.Duration) (time.Duration, error) {
	text, given := settings[intervalSetting]
	if !given {
		return otherwise, nil
	}
	number, name, _ := strings.Cut(strings.TrimSpace(text), " ")
	count, err := strconv.ParseUint(number, 10, 12)
	if err != nil || count == 0 || unit(name) == 0 {
		return 0, errs.BadValuef("%s must be a time such as '10 seconds', not %.100q.", intervalSetting, text)
	}
	return time.Duration(count) * unit(name), nil
}
