package explorer

import (
	"tarn/catalog"
	"tarn/metastore"
)

const searchPageSize = 30

type searchView struct {
	metastore.Matches
	Text, Next string
}

type searchFrame struct {
	Text    string
	Tabs    []tabLink
	Content partial
}

func searchPage(v *visit) (_ response, err error) {
	search := metastore.TextSearch{Text: v.field("q"), Skip: v.offset(), Limit: searchPageSize}
	view := searchFrame{Text: search.Text, Content: partial{"search-help", nil}}
	view.Tabs = []tabLink{{"All", v.here("kind", "", "skip", ""), v.field("kind") == ""}}
	for _, kind := range []catalog.Kind{catalog.Table, catalog.Volume, catalog.Function, catalog.Model, catalog.Schema, catalog.Catalog} {
		if slug(kind) == v.field("kind") {
			search.Kind = kind
		}
		view.Tabs = append(view.Tabs, tabLink{sentence(kind) + "s", v.here("kind", slug(kind), "skip", ""), search.Kind == kind})
	}
	if search.Text != "" {
		view.Content, err = v.orFailure(v.search(search))
	}
	return page{Title: "Search", Section: "catalog", Query: search.Text, Body: partial{"search", view}}, err
}

func (v *visit) search(search metastore.TextSearch) (partial, error) {
	found, err := v.Call.SearchText(v.ctx, search)
	return partial{"matches", searchView{found, search.Text, v.nextPage(found.More, searchPageSize)}}, err
}
