package explorer

import (
	"tarn/catalog"
	"tarn/metastore"
)

func sharingPage(v *visit) (response, error) {
	return v.overview("sharing", "Sharing", "Tables that people outside this metastore read over Delta Sharing.", catalog.Share, catalog.Recipient)
}

type shareView struct {
	*object
	Contents []metastore.SharedInfo
	Next     string
}

func sharedTab(v *visit, o *object) (partial, error) {
	view := shareView{object: o}
	view.Contents, view.Next = pageOf(v, v.Call.SharedIn(o.Info))
	return partial{"with-details", withDetails{o, partial{"shared", view}}}, nil
}

type grantsView struct {
	*object
	Grants []metastore.Grant
}

func recipientsTab(v *visit, o *object) (partial, error) {
	grants, err := v.Call.Grants(o.Kind, o.FullName(), "", false)
	return partial{"recipients", grantsView{o, grants}}, err
}

func receivedTab(v *visit, o *object) (partial, error) {
	grants, err := v.Call.RecipientGrants(o.FullName())
	return partial{"with-details", withDetails{o, partial{"received", grantsView{o, grants}}}}, err
}
