package metastore

import (
	"context"
	"slices"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/catalog/store"
)

// TextSearch asks for the catalogs, schemas and objects in them that hold every word of a text.
type TextSearch struct {
	Text string
	// Kind is empty for all. Tables come with views.
	Kind        catalog.Kind
	Skip, Limit int
}

// Match is an object that a search found, and its columns that hold a word.
type Match struct {
	Info
	MatchingColumns []datatype.Field
}

// Matches is a page of them, best first and then by name.
type Matches struct {
	Items []Match
	More  bool
	// Words are what was looked for, folded.
	Words []string
}

// SearchText looks through the names, columns, comments and tags of all that the caller sees. Names and tags are in
// the snapshot. The rest is looked up for all bodies at once, so that only those on the page are loaded.
func (c *Call) SearchText(ctx context.Context, search TextSearch) (Matches, error) {
	return read(c, action{catalogService, "searchCatalog", []string{"query", search.Text}}, func() (found Matches, _ error) {
		terms, err := parseSearch(search.Text)
		if err != nil {
			return found, err
		}
		for _, term := range terms {
			found.Words = append(found.Words, term.word)
		}
		r := ranking{view: &c.view, terms: terms, kind: search.Kind, byRank: make([][]*catalog.Object, len(terms)*noMatch)}
		if slices.ContainsFunc(terms, func(t searchTerm) bool { return t.reads("column") || t.reads("comment") }) {
			if r.hits, err = c.m.store.SearchBodies(ctx, found.Words); err != nil {
				return found, err
			}
		}
		r.walk(c.snapshot.Root(), "")
		page := r.page(search.Skip, search.Limit+1)
		found.More = len(page) > search.Limit
		infos, err := c.describe(ctx, page[:min(len(page), search.Limit)]...)
		for _, info := range infos {
			found.Items = append(found.Items, Match{info, matchingColumns(terms, info)})
		}
		return found, err
	})
}

var searchedKinds = map[catalog.Kind][]catalog.Kind{
	catalog.Metastore: {catalog.Catalog},
	catalog.Catalog:   {catalog.Schema},
	catalog.Schema:    {catalog.Table, catalog.Volume, catalog.Function, catalog.Model},
}

type ranking struct {
	*view
	terms  []searchTerm
	kind   catalog.Kind
	hits   map[catalog.ID]store.Hits
	byRank [][]*catalog.Object
}

// walk leaves out information schemas, which would match in every catalog.
func (r *ranking) walk(container *catalog.Object, prefix string) {
	for _, kind := range searchedKinds[container.Kind] {
		wanted, holds := r.kind == "" || r.kind.Namespace() == kind, searchedKinds[kind] != nil
		if !wanted && !holds {
			continue
		}
		for object := range r.snapshot.Children(container, kind, "") {
			if object.Virtual || holds && !r.subject.Sees(object) {
				continue
			}
			if rank, matches := rankOf(r.terms, object, prefix, r.hitsOf(object)); wanted && matches {
				r.byRank[rank] = append(r.byRank[rank], object)
			}
			if holds {
				r.walk(object, prefix+object.Name+".")
			}
		}
	}
}

func (r *ranking) hitsOf(object *catalog.Object) store.Hits {
	if table := systemTableOf(object); table != nil {
		return hitsIn(r.terms, catalog.SearchTextOf(table.body.Comment, table.body.Columns...))
	}
	return r.hits[object.Revision]
}

// page asks who sees what only now, so that guardrails judge a page of objects and not the whole catalog.
func (r *ranking) page(skip, limit int) (page []*catalog.Object) {
	for _, objects := range r.byRank {
		for _, object := range objects {
			if !r.subject.Sees(object) {
				continue
			}
			if skip--; skip < 0 {
				if page = append(page, object); len(page) == limit {
					return page
				}
			}
		}
	}
	return page
}
