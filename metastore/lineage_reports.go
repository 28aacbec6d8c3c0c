package metastore

import (
	"context"
	"slices"
	"strings"

	"github.com/google/uuid"

	"tarn/catalog"
	"tarn/lineage"
	"tarn/storage"
)

// catalogScheme starts the namespace of a dataset that is named as catalog.schema.table.
const catalogScheme = "unitycatalog:"

// ReportLineage takes an outside job's event. Once its run has succeeded, it joins the graph if the caller may
// read what it read and write what it wrote.
func (c *Call) ReportLineage(ctx context.Context, report *lineage.Report) error {
	attempted := action{catalogService, "reportLineage", []string{"job", report.Job.String(), "run_id", report.Run.ID}}
	err := c.rehearse(attempted, func() error { return c.m.lineage().Gather(ctx, c.Caller().ID, report) })
	switch {
	case err != nil:
		return err
	case !report.Succeeded() || len(report.Inputs)+len(report.Outputs) == 0:
		return c.record(attempted, nil)
	}
	return c.change(attempted, func(_ context.Context, e *edit) error {
		events, err := c.reportedEvents(&e.view, report)
		e.commitLineage(events...)
		return err
	})
}

func (c *Call) reportedEvents(v *view, report *lineage.Report) (events []lineage.Event, err error) {
	inputs := make([]lineage.Node, len(report.Inputs))
	for i, dataset := range report.Inputs {
		if inputs[i], err = c.m.datasetNode(v, dataset, false); err != nil {
			return nil, err
		}
	}
	add := func(target *lineage.Node, links map[lineage.Identifier][]lineage.Link) {
		var sources []lineage.Source
		for i, input := range inputs {
			// Nobody governs a flow between two outside datasets, so anyone could make one up.
			if input.ID != "" || target != nil && target.ID != "" {
				source := lineage.Source{Node: input}
				for _, name := range report.Inputs[i].Names() {
					source.Links = append(source.Links, links[name]...)
				}
				slices.SortFunc(source.Links, lineage.Link.Compare)
				sources = append(sources, source)
			}
		}
		if sources == nil && (target == nil || target.ID == "") {
			return
		}
		identity := report.RunKey(c.Caller().ID) // so that an event that is sent again replaces itself
		if target != nil {
			identity = append(identity, target.Key()...)
		}
		event := c.lineageEvent(uuid.NewSHA1(uuid.Nil, identity).String(), sources, target)
		event.Job, event.Statement = report.Job.String(), report.Run.ID
		events = append(events, event)
	}
	for _, dataset := range report.Outputs {
		target, err := c.m.datasetNode(v, dataset, true)
		if err != nil {
			return nil, err
		}
		add(&target, dataset.Links())
	}
	if len(report.Outputs) == 0 {
		add(nil, nil)
	}
	return events, nil
}

// datasetNode authorizes a dataset, by the first of its names that means something to the caller.
func (m *Metastore) datasetNode(v *view, dataset lineage.Dataset, written bool) (lineage.Node, error) {
	for _, name := range dataset.Names() {
		if strings.HasPrefix(name.Namespace, catalogScheme) {
			full, err := catalog.ParseName(catalog.Table, name.Name)
			if err != nil {
				return lineage.Node{}, err
			}
			table, err := v.find(catalog.Table, full)
			if err != nil {
				return lineage.Node{}, err
			}
			return lineage.NodeOf(table), v.requireFlow(table, written)
		}
		if location, err := storage.ParseLocation(name.String()); err == nil {
			// A path that is hidden from the caller counts as one that nothing governs.
			if governor := m.holderOf(v, location); governor != nil && v.subject.Knows(governor) {
				return nodeAt(governor, location.String()), v.requireFlow(governor, written)
			}
		}
	}
	return lineage.Node{Type: lineage.DatasetType, Path: dataset.String()}, nil
}

func (v *view) requireFlow(object *catalog.Object, written bool) error {
	switch {
	case object.Kind.Namespace() != catalog.Table:
		_, err := v.subject.Files(object, object.Location, written)
		return err
	case written:
		return v.subject.RequireWrite(object)
	}
	return v.subject.Require(object, catalog.Select)
}

// holderOf is like [view.governor], but also finds managed tables and volumes, whose folders are named by their ids.
func (m *Metastore) holderOf(v *view, location storage.Location) *catalog.Object {
	for segment := range strings.SplitSeq(location.Path(), "/") {
		if object := v.snapshot.Object(catalog.ID(segment)); object != nil && (object.Kind == catalog.Table || object.Kind == catalog.Volume) &&
			m.locate(object.Securable).Contains(location) {
			return object
		}
	}
	governor, _ := v.governor(location) // nil if there is none
	return governor
}

// nodeAt is the node for a path. All that is inside a table is that table.
func nodeAt(governor *catalog.Object, path string) lineage.Node {
	if governor.Kind == catalog.Table {
		return lineage.NodeOf(governor)
	}
	return lineage.Node{ID: governor.ID, Type: lineage.PathType, Path: path}
}

// pathNode is the node for a path that the call has read.
func (c *Call) pathNode(text string) (_ lineage.Node, known bool) {
	_, resolve := c.pathResolver(text, false)
	path, err := resolve()
	if err != nil {
		return lineage.Node{}, false
	}
	governor := c.snapshot.Object(path.Permit.Object)
	if location, _ := path.Permit.Path(false); governor.Kind != catalog.Volume { // it has just been issued
		text = location.String()
	}
	return nodeAt(governor, strings.TrimRight(strings.TrimPrefix(text, "dbfs:"), "/")), true
}
