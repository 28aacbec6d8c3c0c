package explorer

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"

	"tarn/catalog"
	"tarn/metastore"
)

// object is the subject of a page.
type object struct {
	metastore.Info
	metastore.Abilities
	Address string
	// Form is what was typed into the page.
	Form url.Values
}

// CanTag reports whether to offer a form for tags.
func (o *object) CanTag() bool { return o.Usable.Has(catalog.ApplyTag) && !o.Builtin }

// IsRelation reports whether it has rows.
func (o *object) IsRelation() bool { return o.Kind.Namespace() == catalog.Table }

// Containers lists those below the metastore, outermost first.
func (o *object) Containers() (containers []*catalog.Object) {
	for above := o.Container; above.Kind != catalog.Metastore; above = above.Container {
		containers = slices.Insert(containers, 0, above)
	}
	return containers
}

type tab struct {
	name, label string
	load        func(*visit, *object) (partial, error)
}

type tabLink struct {
	Label, Address string
	Current        bool
}

func contents(kind catalog.Kind) tab {
	return tab{slug(kind) + "s", sentence(kind) + "s", func(v *visit, o *object) (partial, error) {
		listed, err := v.list(kind, o.FullName())
		return partial{"with-details", withDetails{o, listed}}, err
	}}
}

// withDetails has an object's comment, owner and tags beside its content.
type withDetails struct {
	*object
	Content partial
}

func detailed(name, label, template string) tab {
	return tab{name, label, func(_ *visit, o *object) (partial, error) {
		return partial{"with-details", withDetails{o, partial{template, o}}}, nil
	}}
}

func tabsOf(o *object) []tab {
	columns, sample, lineage := tab{"columns", "Columns", columnsTab}, tab{"sample", "Sample", sampleTab}, tab{"lineage", "Lineage", lineageTab}
	policies, permissions := tab{"policies", "Policies", policiesTab}, tab{"permissions", "Permissions", permissionsTab}
	switch {
	case o.Virtual && o.IsRelation():
		return []tab{columns, sample}
	case o.Virtual:
		return []tab{contents(catalog.Table)}
	case o.Builtin && o.IsRelation():
		return []tab{columns, sample, permissions}
	}
	switch o.Kind {
	case catalog.Catalog:
		return []tab{contents(catalog.Schema), policies, permissions}
	case catalog.Schema:
		return []tab{contents(catalog.Table), contents(catalog.Volume), contents(catalog.Function), contents(catalog.Model), policies, permissions}
	case catalog.Table:
		tabs := []tab{columns, sample, lineage, policies, permissions}
		if !o.Foreign {
			tabs = append(tabs, tab{"history", "History", historyTab}, tab{"monitor", "Monitor", monitorTab})
		}
		return tabs
	case catalog.View:
		return []tab{columns, sample, lineage, permissions}
	case catalog.Volume:
		return []tab{{"files", "Files", filesTab}, permissions}
	case catalog.Share:
		return []tab{{"contents", "Contents", sharedTab}, {"permissions", "Recipients", recipientsTab}}
	case catalog.Recipient:
		return []tab{{"shares", "Shares", receivedTab}}
	case catalog.Function:
		return []tab{detailed("definition", "Definition", "function"), lineage, permissions}
	case catalog.Job:
		return []tab{{"runs", "Runs", runsTab}, permissions}
	case catalog.Pipeline:
		return []tab{{"updates", "Updates", updatesTab}, permissions}
	case catalog.Model:
		return []tab{detailed("versions", "Versions", "model"), permissions}
	}
	return []tab{{"details", "Details", func(_ *visit, o *object) (partial, error) { return partial{"details", o}, nil }}, permissions}
}

// securable is the object that the path names.
func (v *visit) securable() (catalog.Kind, catalog.Name, error) {
	kind, name, err := catalog.ParseSecurable(v.segment("kind"), v.segment("name"))
	if err == nil && kind == catalog.Metastore {
		_, err = noPage(v)
	}
	return kind, name, err
}

type objectView struct {
	*object
	// Section is empty for what is in the tree.
	Section string
	Tabs    []tabLink
	Content partial
}

var sections = map[catalog.Kind]string{
	catalog.ExternalLocation: "storage", catalog.StorageCredential: "storage", catalog.Connection: "storage",
	catalog.Share: "sharing", catalog.Recipient: "sharing", catalog.Job: "workflows", catalog.Pipeline: "workflows",
}

func objectPage(v *visit) (response, error) {
	kind, name, err := v.securable()
	if err != nil {
		return nil, err
	}
	info, err := v.Call.Get(v.ctx, kind, name)
	if err != nil {
		return nil, err
	}
	view := objectView{object: &object{info, v.Call.Abilities(info), address(kind, name), v.r.Form}, Section: sections[kind]}
	tabs := tabsOf(view.object)
	shown := slices.IndexFunc(tabs, func(t tab) bool { return t.name == v.segment("tab") || v.segment("tab") == "" })
	if shown < 0 {
		return noPage(v)
	}
	for i, t := range tabs {
		view.Tabs = append(view.Tabs, tabLink{t.label, view.Address + "/" + t.name, i == shown})
	}
	if view.Content, err = v.orFailure(tabs[shown].load(v, view.object)); err != nil {
		return nil, err
	}
	p := page{Title: cmp.Or(info.Title, name.String()) + " · " + tabs[shown].label, Section: view.Section, Body: partial{"object", view}}
	if p.Section == "" {
		p.Section = "catalog"
		p.Tree, err = v.tree(info.Object, catalog.Metastore, nil)
	}
	return p, err
}

func changeTag(v *visit) (redirect, error) {
	kind, name, err := v.securable()
	if err != nil {
		return redirect{}, err
	}
	change := metastore.TagChange{Column: v.r.Form.Get("column"), Set: catalog.Tags{v.field("key"): v.field("value")}}
	notice := fmt.Sprintf("Set the tag %s.", v.field("key"))
	if v.r.Form.Has("remove") {
		change.Set, change.Unset, notice = nil, []string{v.field("key")}, fmt.Sprintf("Removed the tag %s.", v.field("key"))
	}
	return redirect{address(kind, name), notice}, v.Call.UpdateTags(kind, name, change)
}
