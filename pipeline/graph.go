package pipeline

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"tarn/catalog"
	"tarn/dialect/syntax"
	"tarn/engine"
	"tarn/internal/errs"
)

// changeFlow is the type of a flow with AUTO CDC.
const changeFlow = "CHANGE"

// graph is what a pipeline's statements declare.
type graph struct {
	pipeline catalog.ID
	// home is the session in which each file starts. Standalone is set if there is one statement, in which LIVE is no keyword.
	home       engine.Session
	standalone bool
	// datasets are in the order of their statements until they are linked, and then each follows its inputs.
	datasets []*dataset
	byName   map[string]*dataset
	flows    []*flow
	warnings []string
}

// origin is where a statement stands.
type origin struct {
	file    string
	source  syntax.Source
	session engine.Session
}

// dataset is a table, a view that only the pipeline sees or, if published is set, a view of the catalog.
type dataset struct {
	*syntax.Dataset
	origin
	published *syntax.CreateView
	// name is full, unless only the pipeline sees the view. Stored is a table's in the catalog.
	name, stored catalog.Name
	flows        []*flow
	inputs       []*dataset
	// excluded and full are as the update asks. A continuous one runs the dataset once in an interval at most.
	excluded, full bool
	interval       time.Duration
}

type flow struct {
	*syntax.Flow
	origin
	// name is for people, and key for the flow's progress.
	name, key string
	target    *dataset
	inputs    []*dataset
}

func (d *dataset) isView() bool { return d.Type == "" && d.published == nil }

func (o origin) errorf(at syntax.Node, class, format string, args ...any) error {
	return o.locate(o.source.Errorf(at, class, format, args...))
}

// locate adds the file to an error that has a line.
func (o origin) locate(err error) error {
	if err == nil || o.file == "" {
		return err
	}
	failure := *errs.From(err)
	if at := strings.LastIndex(failure.Message, " (line "); at >= 0 && strings.HasSuffix(failure.Message, ")") {
		failure.Message = failure.Message[:at] + " (" + o.file + ", " + failure.Message[at+len(" ("):]
		return &failure
	}
	return err
}

// withoutLive takes away the schema by which older pipelines name their own datasets.
func (g *graph) withoutLive(parts []string) (_ []string, live bool) {
	if !g.standalone && len(parts) == 2 && strings.EqualFold(parts[0], "live") {
		return parts[1:], true
	}
	return parts, false
}

// find returns the dataset that a name means in a session, or nil.
func (g *graph) find(parts []string, in engine.Session) *dataset {
	parts, live := g.withoutLive(parts)
	name, _ := in.Namespace.Qualify(catalog.Table, parts) // a name that is too long is no dataset's
	found := cmp.Or(g.byName[catalog.Name(parts).SQL()], g.byName[name.SQL()])
	if found == nil && live {
		return g.find(parts, g.home)
	}
	return found
}

// add takes a statement, and returns the session for the next one in its file.
func (g *graph) add(statement syntax.Statement, at origin) (_ engine.Session, err error) {
	switch s := statement.(type) {
	case *syntax.Dataset:
		err = g.declare(&dataset{Dataset: s, origin: at})
	case *syntax.CreateView:
		view := &syntax.Dataset{Definition: s.Create, Flow: &syntax.Flow{Query: s.Query}}
		err = g.declare(&dataset{Dataset: view, origin: at, published: s})
	case *syntax.Flow:
		g.flows = append(g.flows, &flow{Flow: s, origin: at})
	case *syntax.Set:
		if s.Value != nil {
			err = configure(&at.session, s.Name, *s.Value)
		}
	case *syntax.Use:
		var name catalog.Name
		if name, err = at.session.Namespace.Qualify(s.Kind, s.Name.Parts); err == nil {
			name = name.Child(at.session.Namespace.Schema)
			at.session.Namespace.Catalog, at.session.Namespace.Schema = catalog.Fold(name[0]), catalog.Fold(name[1])
		}
	default:
		start := syntax.Pos(len(at.source) - len(strings.TrimLeft(string(at.source), "\n ")))
		err = at.errorf(start, "UNSUPPORTED_PIPELINE_STATEMENT", "A pipeline holds only streaming tables, materialized views, views, flows, SET and USE.")
	}
	return at.session, err
}

// configure takes a setting. One that no session has is a parameter, or tunes Spark.
func configure(session *engine.Session, name, value string) error {
	if err := session.Set(name, value); err != nil && errs.From(err).Class != "CONFIG_NOT_AVAILABLE" {
		return err
	}
	return nil
}

func (g *graph) declare(d *dataset) (err error) {
	written := d.Definition.Name
	if d.name, _ = g.withoutLive(written.Parts); !d.isView() {
		d.name, err = d.session.Namespace.Qualify(catalog.Table, d.name)
	} else if len(d.name) > 1 {
		return d.errorf(written, "TEMP_VIEW_NAME_TOO_MANY_NAME_PARTS", "A temporary view's name has one part.")
	}
	if err == nil {
		err = catalog.Table.CheckName(d.name.Last())
	}
	if err == nil {
		d.interval, err = interval(d.Definition.Properties, 0)
	}
	switch {
	case err != nil:
		return d.errorf(written, errs.From(err).Class, "%s", errs.From(err).Message)
	case g.byName[d.name.SQL()] != nil:
		return d.errorf(written, "DUPLICATE_DATASET", "The pipeline defines %s twice.", d.name.SQL())
	case d.Schedule != catalog.Schedule{} && !g.standalone:
		return d.errorf(written, "UNSUPPORTED_FEATURE", "A table in a pipeline has no SCHEDULE of its own. Run the pipeline from a job.")
	}
	if d.stored = d.name; d.Private && !d.isView() {
		d.stored = catalog.PrivateName(g.pipeline, d.name)
	}
	if g.byName[d.name.SQL()], g.datasets = d, append(g.datasets, d); d.Flow != nil {
		g.flows = append(g.flows, &flow{Flow: d.Flow, origin: d.origin, target: d})
	}
	return nil
}

// link joins flows to their targets and inputs, and orders the datasets.
func (g *graph) link() error {
	named := map[string]bool{}
	for _, f := range g.flows {
		if err := g.attach(f); err != nil {
			return err
		}
		if named[f.name] {
			return f.errorf(f.Query, "DUPLICATE_FLOW", "Two flows have the name %s. Give each its own, with CREATE FLOW.", f.name)
		}
		named[f.name] = true
		for _, read := range syntax.Reads(f.Query) {
			if input := g.find(read.Parts, f.session); input != nil {
				f.inputs, f.target.inputs = withOne(f.inputs, input), withOne(f.target.inputs, input)
			}
		}
	}
	for _, d := range g.datasets {
		if err := d.checkFlows(); err != nil {
			return err
		}
	}
	if !slices.ContainsFunc(g.datasets, func(d *dataset) bool { return !d.isView() }) {
		return errs.Invalidf("NO_TABLES_IN_PIPELINE", "The pipeline's sources define no streaming table or materialized view.")
	}
	return g.sort()
}

func withOne(datasets []*dataset, d *dataset) []*dataset {
	if slices.Contains(datasets, d) {
		return datasets
	}
	return append(datasets, d)
}

func (g *graph) attach(f *flow) error {
	if f.target == nil {
		if f.target = g.find(f.Table.Parts, f.session); f.target == nil || f.target.Type != catalog.StreamingTable {
			return f.errorf(f.Table, "FLOW_TARGET_NOT_FOUND", "A flow writes a streaming table of its pipeline, and %s is none.", catalog.Name(f.Table.Parts).SQL())
		}
	}
	// A flow with its table's name carries on where the table's own query has left off.
	if f.name, f.key = f.target.name.String(), catalog.Fold(f.target.name.Last()); f.Name != nil && catalog.Fold(catalog.Name(f.Name.Parts).Last()) != f.key {
		f.key = catalog.Fold(catalog.Name(f.Name.Parts).Last())
		f.name = f.key
	}
	f.target.flows = append(f.target.flows, f)
	return catalog.CheckName("flow", f.key, "")
}

func (d *dataset) checkFlows() error {
	if d.flows == nil {
		return d.errorf(d.Definition.Name, "DATASET_WITHOUT_FLOW", "No query or flow writes %s.", d.name.SQL())
	}
	for _, f := range d.flows {
		if !reflect.DeepEqual(rulesOf(f.Changes), rulesOf(d.flows[0].Changes)) {
			return f.errorf(f.Query, "INCOMPATIBLE_FLOWS",
				"The flows into %s must all append, or all be AUTO CDC with the same keys, SCD type, tracked columns and treatment of NULL.", d.name.SQL())
		}
	}
	return nil
}

func (g *graph) sort() error {
	var sorted, path []*dataset
	done := map[*dataset]bool{}
	var visit func(*dataset) error
	visit = func(d *dataset) error {
		if done[d] {
			return nil
		}
		if i := slices.Index(path, d); i >= 0 {
			return d.errorf(d.Definition.Name, "CYCLIC_DEPENDENCY", "The datasets form a cycle: %s.", strings.Join(namesOf(append(path[i:], d)), " reads "))
		}
		path = append(path, d)
		for _, input := range d.inputs {
			if err := visit(input); err != nil {
				return err
			}
		}
		path, sorted, done[d] = path[:len(path)-1], append(sorted, d), true
		return nil
	}
	for _, d := range g.datasets {
		if err := visit(d); err != nil {
			return err
		}
	}
	g.datasets = sorted
	return nil
}

func namesOf(datasets []*dataset) (names []string) {
	for _, d := range datasets {
		names = append(names, d.name.String())
	}
	return names
}

// choose marks the tables that an update leaves out, and those that it starts afresh.
func (g *graph) choose(request UpdateRequest) error {
	for _, d := range g.datasets {
		d.excluded, d.full = request.selects(), request.FullRefresh
	}
	for i, text := range slices.Concat(request.Refresh, request.FullRefreshOf) {
		parts, err := syntax.ParseName(text)
		if err != nil {
			parts = strings.Split(text, ".")
		}
		d := g.find(parts, g.home)
		if d == nil || d.isView() {
			return errs.Invalidf("DATASET_NOT_FOUND", "The pipeline has no table %.300q to refresh.", text)
		}
		d.excluded, d.full = false, d.full || i >= len(request.Refresh)
	}
	for _, d := range g.datasets {
		if d.full && strings.EqualFold(d.Definition.Properties["pipelines.reset.allowed"], "false") {
			d.full, g.warnings = false, append(g.warnings, fmt.Sprintf("%s keeps its rows, because pipelines.reset.allowed is false.", d.name))
		}
	}
	return nil
}

func (g *graph) describe() (datasets []DatasetRun, flows []FlowRun) {
	for _, d := range g.datasets {
		described := DatasetRun{Name: d.name.String(), Type: cmp.Or(d.Type.APIName(), "VIEW"), Private: d.Private || d.isView(), Inputs: namesOf(d.inputs)}
		if datasets = append(datasets, described); d.isView() {
			continue
		}
		for _, f := range d.flows {
			run := FlowRun{Name: f.name, Target: described.Name, Inputs: namesOf(f.inputs), Type: described.Type, Status: Queued}
			if f.Changes != nil {
				run.Type = changeFlow
			} else if d.Type == catalog.StreamingTable {
				run.Type = "APPEND"
			}
			if d.excluded {
				run.Status = Excluded
			}
			flows = append(flows, run)
		}
	}
	return datasets, flows
}
