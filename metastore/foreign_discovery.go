package metastore

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"tarn/catalog"
	"tarn/catalog/store"
	"tarn/federation"
	"tarn/internal/errs"
)

// maxDiscoveries bounds how often a call starts again because it found a foreign table to be new or changed.
const maxDiscoveries = 1000

// discovered is what a call has learned from foreign sources.
type discovered struct {
	// tables has each one's latest description, by full name.
	tables   map[string]*federation.Table
	restarts int
}

func (d *discovered) remember(foreign *catalog.Object, found *findings) {
	if d.tables == nil {
		d.tables = map[string]*federation.Table{}
	}
	for _, table := range found.described {
		d.tables[catalog.Name{foreign.Name, table.Schema, table.Name}.String()] = table
	}
}

// reach is how much of a foreign catalog a survey takes in.
type reach int

const (
	// justNamed is the schema or table that a name gives, and children those directly inside it too.
	justNamed reach = iota
	children
	descendants
)

// discover brings the records of the foreign objects that an action is about in line with their source, before the
// action runs. So they appear without a sync, and no operation needs code of its own for that. Whatever only governs
// an object that is known leaves the source alone, and works while that is down.
func (c *Call) discover(attempted action) error {
	dotted, _ := attempted.param("full_name_arg")
	top, _, _ := strings.Cut(dotted, ".")
	foreign := c.snapshot.Child(c.snapshot.Root(), catalog.Catalog, top)
	if foreign == nil || !foreign.Foreign || !c.subject.Knows(foreign) {
		return nil
	}
	name := catalog.Name(strings.Split(dotted, "."))
	kind := map[int]catalog.Kind{1: catalog.Catalog, 2: catalog.Schema, 3: catalog.Table}[len(name)]
	if kind == "" || kind == catalog.Catalog && !slices.Contains([]string{"listSchemas", "searchCatalog", "refreshCatalog"}, attempted.name) {
		return nil
	}
	ctx, object := context.Background(), c.snapshot.Find(kind, name) // each look-up has its connection's time limit
	if object != nil && !c.subject.Knows(object) {                   // or a source that is down would tell it from a missing one
		object = nil
	}
	_, wholeSchema := attempted.param("all_tables")
	var err error
	switch verb := strings.TrimSuffix(attempted.name, kind.Spec().Noun); {
	case object != nil && object.Virtual:
		if _, reads := attempted.param("operation"); reads {
			err = c.survey(ctx, foreign, name[:1], descendants)
		}
	case attempted.name == "listSchemas" || attempted.name == "listTables" || wholeSchema:
		err = c.survey(ctx, foreign, name, children)
	case verb == "search" || verb == "refresh":
		err = c.survey(ctx, foreign, name, descendants)
	case strings.HasSuffix(attempted.name, "Function"): // a call, in a session whose current schema is foreign
	case object != nil && c.discovered.tables[dotted] != nil: // before the call started again, or for an earlier step
	case verb == "get" || object == nil:
		err = c.survey(ctx, foreign, name, justNamed)
	case kind == catalog.Table && (verb == "update" || verb == "tag"): // it may name a new column
		if err = c.survey(ctx, foreign, name, justNamed); !errors.Is(err, store.ErrSuperseded) {
			return nil
		}
	}
	if err != nil {
		return c.record(attempted, err)
	}
	return nil
}

// RefreshForeign takes in all that a foreign catalog, schema or table has at its source, for a caller who sees it.
func (c *Call) RefreshForeign(kind catalog.Kind, name catalog.Name) error {
	_, err := read(c, objectAction("refresh", kind, name), func() (*catalog.Object, error) {
		object, err := c.find(kind, name)
		if err == nil && !object.Foreign {
			err = errs.Invalidf("WRONG_COMMAND_FOR_OBJECT_TYPE", "%s is not foreign.", object.SQL())
		}
		return object, err
	})
	return err
}

// findings are what a survey saw at a source. Names are the source's, keyed by their folded form.
type findings struct {
	source federation.Source
	// schemas is nil if they were not listed. So are a schema's tables.
	schemas   map[string]string
	tables    map[string]map[string]string
	described []*federation.Table
}

func (c *Call) survey(ctx context.Context, foreign *catalog.Object, name catalog.Name, far reach) (err error) {
	found := &findings{tables: map[string]map[string]string{}}
	if found.source, err = c.m.sourceOf(ctx, c.snapshot, foreign); err != nil {
		return err
	}
	if err := found.gather(ctx, c.snapshot, name, far); err != nil {
		return err
	}
	defer c.discovered.remember(foreign, found)
	trial := c.snapshot.Edit()
	if _, err := c.m.mirror(ctx, trial, foreign.ID, found); err != nil || len(trial.Changed) == 0 {
		return err
	}
	if err := found.checkProtected(ctx, c.snapshot, foreign); err != nil {
		return err
	}
	var mirrorErr error // the records that were made before it are whole
	err = c.m.changeAsSystem(func(draft *catalog.Draft) (done []action) {
		done, mirrorErr = c.m.mirror(ctx, draft, foreign.ID, found)
		return done
	})
	if err = cmp.Or(err, mirrorErr); err != nil {
		return err
	}
	if len(c.permits) > 0 || c.subject != c.subject.Caller() { // what it has opened so far belongs to its snapshot
		c.discovered.restarts = min(c.discovered.restarts+1, maxDiscoveries)
		return store.ErrSuperseded
	}
	return c.refresh()
}

// gather takes one look-up for a table that is known, and still there.
func (f *findings) gather(ctx context.Context, snapshot *catalog.Snapshot, name catalog.Name, far reach) (err error) {
	if known := snapshot.Find(catalog.Table, name); known != nil {
		if f.described, err = f.source.Describe(ctx, known.Container.Spelling, known.Spelling); err != nil || len(f.described) > 0 {
			return err
		}
	}
	if err := f.listSchemas(ctx); err != nil || len(name) == 1 && far < descendants || len(name) == 2 && far == justNamed {
		return err
	}
	for _, schema := range slices.Sorted(maps.Keys(f.schemas)) {
		if len(name) > 1 && schema != catalog.Fold(name[1]) {
			continue
		}
		if err := f.listTables(ctx, schema); err != nil {
			return err
		}
		var wanted []string
		for folded, spelled := range f.tables[schema] {
			if len(name) < 3 || folded == catalog.Fold(name[2]) {
				wanted = append(wanted, spelled)
			}
		}
		if wanted == nil {
			continue
		}
		described, err := f.source.Describe(ctx, f.schemas[schema], wanted...)
		if f.described = append(f.described, described...); err != nil {
			return err
		}
	}
	return nil
}

func (f *findings) listSchemas(ctx context.Context) error {
	if f.schemas != nil {
		return nil
	}
	names, err := f.source.Schemas(ctx)
	f.schemas = nameable(catalog.Schema, names)
	delete(f.schemas, "information_schema")
	return err
}

func (f *findings) listTables(ctx context.Context, schema string) error {
	if f.tables[schema] != nil || f.schemas[schema] == "" {
		return nil
	}
	names, err := f.source.Tables(ctx, f.schemas[schema])
	f.tables[schema] = nameable(catalog.Table, names)
	return err
}

// nameable leaves out the names that Tarn's cannot be. Of those that differ only in case it keeps the last, which is the lowercase one.
func nameable(kind catalog.Kind, names []string) map[string]string {
	byFolded := map[string]string{}
	for _, name := range slices.Sorted(slices.Values(names)) {
		if kind.CheckName(name) == nil {
			byFolded[catalog.Fold(name)] = name
		}
	}
	return byFolded
}

// checkProtected finds out whether the tables with filters, masks or tags are still there, since a new one may be one of them.
// If one has gone, it takes in the whole catalog: a table that is made later is not that one.
func (f *findings) checkProtected(ctx context.Context, snapshot *catalog.Snapshot, foreign *catalog.Object) error {
	for _, table := range protectedTables(snapshot, foreign) {
		if table.Gone {
			continue
		}
		if err := f.listSchemas(ctx); err != nil {
			return err
		}
		if err := f.listTables(ctx, table.Container.Name); err != nil {
			return err
		}
		if f.tables[table.Container.Name][table.Name] == "" {
			f.described = nil
			return f.gather(ctx, snapshot, foreign.FullName(), descendants)
		}
	}
	return nil
}
