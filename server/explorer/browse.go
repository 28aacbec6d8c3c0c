package explorer

import (
	"slices"

	"tarn/catalog"
	"tarn/internal/errs"
	"tarn/metastore"
)

const (
	pageSize = 100
	// treeSize is how many objects of a kind the tree shows in one container.
	treeSize = 50
)

// listing is a page of the objects of one kind in a container.
type listing struct {
	metastore.Listing
	Kind catalog.Kind
	// Next and First lead to other pages, if there are any.
	Next, First string
	// Example is a statement that would create one.
	Example string
}

var examples = map[catalog.Kind]func(container string) string{
	catalog.Catalog: func(string) string { return "CREATE CATALOG my_catalog" },
	catalog.Schema:  func(in string) string { return "CREATE SCHEMA " + in + ".my_schema" },
	catalog.Table:   func(in string) string { return "CREATE TABLE " + in + ".my_table (id BIGINT, name STRING)" },
	catalog.Volume:  func(in string) string { return "CREATE VOLUME " + in + ".my_volume" },
	catalog.Function: func(in string) string {
		return "CREATE FUNCTION " + in + ".my_function(x INT) RETURN x + 1"
	},
	catalog.Share:     func(string) string { return "CREATE SHARE my_share" },
	catalog.Recipient: func(string) string { return "CREATE RECIPIENT my_partner" },
	catalog.ExternalLocation: func(string) string {
		return "CREATE EXTERNAL LOCATION my_lake URL 's3://bucket/path' WITH (STORAGE CREDENTIAL my_credential)"
	},
}

func (v *visit) list(kind catalog.Kind, container catalog.Name) (_ partial, err error) {
	l, after := listing{Kind: kind}, v.r.Form.Get("after")
	if l.Listing, err = v.Call.List(v.ctx, kind, container, metastore.Page{After: after, Limit: pageSize}); l.More {
		l.Next = v.here("after", l.Items[len(l.Items)-1].Name)
	}
	if after != "" {
		l.First = v.here("after", "")
	}
	if example := examples[kind]; example != nil {
		l.Example = example(container.SQL())
	}
	return partial{"listing", l}, err
}

// overview is a page of the objects that lie directly in the metastore, with a tab for each of some kinds.
type overview struct {
	Title, Lead string
	Tabs        []tabLink
	Content     partial
}

func (v *visit) overview(section, title, lead string, kinds ...catalog.Kind) (_ page, err error) {
	view := overview{Title: title, Lead: lead}
	shown := kinds[max(0, slices.IndexFunc(kinds, func(kind catalog.Kind) bool { return slug(kind) == v.field("kind") }))]
	for _, kind := range kinds {
		view.Tabs = append(view.Tabs, tabLink{sentence(kind) + "s", v.here("kind", slug(kind), "after", ""), kind == shown})
	}
	view.Content, err = v.orFailure(v.list(shown, nil))
	return page{Title: title, Section: section, Body: partial{"overview", view}}, err
}

func homePage(v *visit) (response, error) {
	p, err := v.overview("catalog", "Catalog", "All the data that you may see. Press / to search it.", catalog.Catalog)
	if err == nil {
		p.Body = partial{"home", p.Body}
		p.Tree, err = v.tree(nil, catalog.Metastore, nil)
	}
	return p, err
}

func storagePage(v *visit) (response, error) {
	return v.overview("storage", "Storage", "The buckets and other systems that Tarn reaches, and what it reaches them with.",
		catalog.ExternalLocation, catalog.StorageCredential, catalog.Connection)
}

// branch is an entry of the tree. Without an object, it leads to the rest of a long list.
type branch struct {
	Object   *catalog.Object
	Rest     string
	Open     bool
	Current  bool
	Children []branch
}

var treeKinds = map[catalog.Kind][]catalog.Kind{
	catalog.Metastore: {catalog.Catalog}, catalog.Catalog: {catalog.Schema}, catalog.Schema: {catalog.Table, catalog.Volume},
}

// tree lists a container, and opens only the way to the current object, so that its cost does not grow with the catalog.
func (v *visit) tree(current *catalog.Object, containerKind catalog.Kind, container catalog.Name) (branches []branch, _ error) {
	for _, kind := range treeKinds[containerKind] {
		listed, err := v.Call.List(v.ctx, kind, container, metastore.Page{Limit: treeSize})
		if errs.Is(err, errs.Conflict) { // any other failure, such as a foreign source's, only leaves the branch bare
			return nil, err
		}
		for _, info := range listed.Items {
			branches = append(branches, branch{Object: info.Object})
		}
		if listed.More {
			rest := root + "/"
			if container != nil {
				rest = address(containerKind, container) + "/" + slug(kind) + "s"
			}
			branches = append(branches, branch{Rest: withQuery(rest, "after", listed.Items[len(listed.Items)-1].Name)})
		}
	}
	onTheWay := current
	for onTheWay != nil && onTheWay.Kind.Spec().Parent != containerKind {
		onTheWay = onTheWay.Container
	}
	if onTheWay == nil {
		return branches, nil
	}
	at := slices.IndexFunc(branches, func(b branch) bool { return b.Object != nil && b.Object.ID == onTheWay.ID })
	if at < 0 {
		at, branches = 0, slices.Insert(branches, 0, branch{Object: onTheWay})
	}
	children, err := v.tree(current, onTheWay.Kind, onTheWay.FullName())
	branches[at] = branch{Object: onTheWay, Open: true, Current: onTheWay == current, Children: children}
	return branches, err
}
