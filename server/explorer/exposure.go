package explorer

import (
	"cmp"

	"tarn/metastore"
)

type exposureView struct {
	Tag     string
	Exposed []metastore.Exposed
	Total   int
	Next    string
}

func exposurePage(v *visit) (response, error) {
	view := exposureView{Tag: cmp.Or(v.field("tag"), "pii")}
	all, err := v.Call.Exposure(v.ctx, view.Tag)
	view.Total = len(all)
	view.Exposed, view.Next = pageOf(v, all)
	return page{Title: "Personal data", Section: "catalog", Body: partial{"exposure", view}}, err
}
