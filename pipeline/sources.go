package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/analyze"
	"tarn/dialect/syntax"
	"tarn/engine"
	"tarn/internal/errs"
	"tarn/metastore"
	"tarn/pipeline/notebook"
)

// load reads the graph of an update and, unless that only validates, retires the flows that it lacks.
func (p *Plan) load(ctx context.Context, call *metastore.Call) (g *graph, err error) {
	if p.Standalone != nil {
		g, err = p.Standalone.graph(p.Pipeline)
	} else {
		var sources []metastore.Source
		for _, library := range p.Spec.Paths() {
			found, err := call.Sources(ctx, library)
			if err != nil {
				return nil, err
			}
			sources = append(sources, found...)
		}
		g, err = p.Spec.graph(p.Pipeline, sources)
	}
	if err == nil && !p.ValidateOnly {
		err = g.retireFlows(ctx, call)
	}
	if err != nil {
		return nil, err
	}
	return g, g.choose(p.UpdateRequest)
}

func (s *Spec) graph(pipeline catalog.ID, sources []metastore.Source) (*graph, error) {
	g := &graph{pipeline: pipeline, home: engine.Session{Namespace: s.namespace()}, byName: map[string]*dataset{}}
	for _, name := range slices.Sorted(maps.Keys(s.Configuration)) {
		if err := configure(&g.home, name, s.Configuration[name]); err != nil {
			return nil, err
		}
	}
	if s.Notifications != nil {
		g.warnings = append(g.warnings, "Tarn sends no e-mail, so the pipeline's notifications have no effect.")
	}
	read := map[string]bool{}
	for _, source := range sources {
		if !read[source.Path] { // libraries may overlap
			if err := g.addFile(source, s.Configuration); err != nil {
				return nil, err
			}
		}
		read[source.Path] = true
	}
	if log := s.EventLog; log != nil {
		name := catalog.Name{cmp.Or(log.Catalog, g.home.Namespace.Catalog), cmp.Or(log.Schema, g.home.Namespace.Schema), log.Name}
		view := fmt.Sprintf("CREATE VIEW %s AS SELECT * FROM event_log('%s')", name.SQL(), pipeline)
		if err := g.addFile(metastore.Source{Path: "event_log", Content: []byte(view)}, nil); err != nil {
			return nil, err
		}
	}
	return g, g.link()
}

func (g *graph) addFile(source metastore.Source, configuration map[string]string) error {
	script, ignored, err := notebook.Script(source.Path, source.Content)
	if err != nil {
		return err
	}
	at := origin{file: path.Base(source.Path), session: g.home}
	for _, language := range ignored {
		g.warnings = append(g.warnings, fmt.Sprintf("A %%%s cell in %s is left out: a pipeline runs no magic commands.", language, at.file))
	}
	declarations, err := syntax.ParsePipeline(script, configuration)
	if err != nil {
		return at.locate(err)
	}
	for _, declaration := range declarations {
		at.source = declaration.Source
		if at.session, err = g.add(declaration.Statement, at); err != nil {
			return err
		}
	}
	if len(g.datasets)+len(g.flows) > 2*syntax.MaxDeclarations {
		return errs.Limitf("A pipeline may have at most %d datasets with their flows.", syntax.MaxDeclarations)
	}
	return nil
}

// parameters are the values of :name in the update's queries.
func (p *Plan) parameters() map[string]*analyze.Literal {
	values := map[string]*analyze.Literal{}
	for _, given := range []map[string]string{p.Spec.Parameters, p.Parameters} {
		for name, value := range given {
			values[name] = &analyze.Literal{DataType: datatype.String, Value: value}
		}
	}
	return values
}
