package metastore

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"tarn/catalog"
	"tarn/dialect/analyze"
	"tarn/lineage"
)

const (
	lineageRetention = 365 * 24 * time.Hour
	// runRetention is how long an outside job's run may be silent before its earlier events are forgotten.
	runRetention = 30 * 24 * time.Hour
)

// trace is lineage that waits for its statement to succeed.
type trace struct {
	sources []lineage.Source
	// target finds what was written, once it has been. It is nil for a read.
	target func(*catalog.Snapshot) *catalog.Object
}

// TraceRead has a statement's sources recorded with its outcome.
func (c *Call) TraceRead(sources []*analyze.Source) {
	if c.trace = nil; len(sources) > 0 {
		c.trace = &trace{sources: c.lineageSources(sources)}
	}
}

// TraceDefinition has a view's or function's sources recorded with the call's next change, which defines it.
func (c *Call) TraceDefinition(kind catalog.Kind, name catalog.Name, sources []*analyze.Source) {
	present := c.snapshot.Find(kind, name)
	for _, claim := range c.permits { // a function that runs no query leaves no mark in a plan, yet the definition needs it
		direct := claim.Through == "" || present != nil && claim.Through == present.ID
		if function := c.snapshot.Object(claim.Object); direct && function != nil && function.Kind == catalog.Function {
			sources = append(sources, &analyze.Source{Name: function.FullName(), Function: true})
		}
	}
	c.trace = &trace{c.lineageSources(sources), func(s *catalog.Snapshot) *catalog.Object { return s.Find(kind, name) }}
}

// Trace has the write's sources recorded with its commit. Only the first ones count.
func (w *TableWrite) Trace(sources []*analyze.Source) {
	if w.traced {
		return
	}
	w.traced = true
	// That an UPDATE reads its own table says nothing, unless values move within it.
	kept := slices.DeleteFunc(w.call.lineageSources(sources), func(source lineage.Source) bool {
		return source.ID == w.table.ID && !slices.ContainsFunc(source.Links, func(link lineage.Link) bool { return link.To != "" })
	})
	w.call.trace = &trace{kept, func(s *catalog.Snapshot) *catalog.Object { return s.Object(w.table.ID) }}
}

func (c *Call) lineageSources(named []*analyze.Source) (sources []lineage.Source) {
	for _, source := range named {
		node, known := c.lineageNode(source)
		if !known {
			continue
		}
		// A table may be named, and reached by its path too.
		if i := slices.IndexFunc(sources, func(other lineage.Source) bool { return other.Key() == node.Key() }); i >= 0 {
			sources[i].Links = append(sources[i].Links, source.Links...)
		} else {
			sources = append(sources, lineage.Source{Node: node, Links: source.Links})
		}
	}
	return sources
}

func (c *Call) lineageNode(source *analyze.Source) (_ lineage.Node, known bool) {
	if strings.HasPrefix(source.Path, kafkaScheme) {
		return c.topicsNode(source.Path)
	}
	if source.Path != "" {
		return c.pathNode(source.Path)
	}
	kind := catalog.Table
	if source.Function {
		kind = catalog.Function
	}
	object := c.snapshot.Find(kind, source.Name)
	if object == nil || object.Virtual {
		return lineage.Node{}, false
	}
	return lineage.NodeOf(object), true
}

func (c *Call) lineageEvent(id string, sources []lineage.Source, target *lineage.Node) lineage.Event {
	return lineage.Event{
		ID: id, Run: lineage.Run{At: time.Now().UTC(), By: c.Caller().Name}, Statement: c.statementID, Sources: sources, Target: target,
	}
}

func newLineageID() string { return uuid.Must(uuid.NewV7()).String() }

// commitTrace adds the call's lineage to the change that has written its target.
func (e *edit) commitTrace(c *Call) {
	if c.trace == nil || c.trace.target == nil {
		return
	}
	if target := c.trace.target(e.draft.Snapshot); target != nil {
		e.commitLineage(c.lineageEvent(newLineageID(), c.trace.sources, new(lineage.NodeOf(target))))
	}
}

// commitLineage goes before the change's other effects, since its links may start at columns that the change takes away.
func (e *edit) commitLineage(events ...lineage.Event) {
	e.effects = slices.Insert(e.effects, 0, func(ctx context.Context, tx pgx.Tx) error {
		var b pgx.Batch
		for _, event := range events {
			event.Queue(&b)
		}
		return tx.SendBatch(ctx, &b).Close()
	})
}

// queueReadTrace adds the lineage of a statement that has only read.
func (c *Call) queueReadTrace(b *pgx.Batch) {
	if c.trace != nil && c.trace.target == nil {
		c.lineageEvent(newLineageID(), c.trace.sources, nil).Queue(b)
	}
}

// followColumns keeps lineage in step with a change to a table's columns.
func (e *edit) followColumns(table *catalog.Object, change lineage.Reshaping) {
	e.effects = append(e.effects, func(ctx context.Context, tx pgx.Tx) error {
		return cmp.Or(change.Follow(ctx, tx, table.ID), retireMetrics(ctx, tx, table.ID, change))
	})
}
