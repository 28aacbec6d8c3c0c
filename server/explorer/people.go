package explorer

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"tarn/catalog"
	"tarn/metastore"
)

var principalKinds = []catalog.PrincipalKind{catalog.User, catalog.Group, catalog.ServicePrincipal}

func principalAddress(p *catalog.Principal) string {
	return link("/people/" + slug(p.Kind) + "/" + string(p.ID))
}

func (v *visit) principalRef() metastore.PrincipalRef {
	at := slices.IndexFunc(principalKinds, func(kind catalog.PrincipalKind) bool { return slug(kind) == v.segment("kind") })
	return metastore.PrincipalRef{Kind: principalKinds[max(0, at)], ID: catalog.ID(v.segment("id"))}
}

type peopleView struct {
	metastore.PrincipalPage
	Kind catalog.PrincipalKind
	Tabs []tabLink
	Form url.Values
	Next string
}

// peoplePage shows those who may not list principals their own page.
func peoplePage(v *visit) (_ response, err error) {
	if !v.Call.IsAdmin() {
		return v.showPrincipal(v.Call.Me())
	}
	view := peopleView{Kind: v.principalRef().Kind, Form: v.r.Form}
	for _, kind := range principalKinds {
		view.Tabs = append(view.Tabs, tabLink{sentence(kind) + "s", link("/people/" + slug(kind)), kind == view.Kind})
	}
	query := metastore.PrincipalQuery{Kind: view.Kind, Skip: v.offset(), Limit: pageSize}
	if wanted := catalog.Fold(v.field("q")); wanted != "" {
		query.Match = func(p metastore.PrincipalInfo) bool {
			return strings.Contains(catalog.Fold(p.Name+"\n"+p.DisplayName+"\n"+p.Email), wanted)
		}
	}
	view.PrincipalPage, err = v.Call.Principals(query)
	view.Next = v.nextPage(query.Skip+pageSize < view.Total, pageSize)
	return page{Title: "People", Section: "people", Body: partial{"people", view}}, err
}

func createPrincipal(v *visit) (redirect, error) {
	created, err := v.Call.CreatePrincipal(v.principalRef().Kind, metastore.PrincipalSpec{Name: v.field("name")})
	if err != nil {
		return redirect{}, err
	}
	return redirect{principalAddress(created.Principal), fmt.Sprintf("Created %s.", created.Name)}, nil
}

type principalView struct {
	metastore.PrincipalInfo
	CanEdit     bool
	Form        url.Values
	MemberCount int
	Next        string
}

// HasEveryone reports whether it is the group that needs no memberships.
func (p principalView) HasEveryone() bool { return p.ID == catalog.AccountUsers }

func principalPage(v *visit) (response, error) {
	return v.showPrincipal(v.Call.Principal(v.principalRef()))
}

func (v *visit) showPrincipal(info metastore.PrincipalInfo, err error) (response, error) {
	if err != nil {
		return nil, err
	}
	view := principalView{PrincipalInfo: info, CanEdit: v.Call.IsAdmin(), Form: v.r.Form, MemberCount: len(info.Members)}
	view.Members, view.Next = pageOf(v, info.Members)
	return page{Title: cmp.Or(info.DisplayName, info.Name), Section: "people", Body: partial{"principal", view}}, nil
}

func changePrincipal(v *visit) (redirect, error) {
	group, member := v.field("group"), v.field("member")
	switch change := v.field("change"); change {
	case "disable", "enable":
		changed, err := v.Call.UpdatePrincipal(v.principalRef(), func(spec *metastore.PrincipalSpec) error {
			spec.Disabled = change == "disable"
			return nil
		})
		if err != nil {
			return redirect{}, err
		}
		return redirect{v.here(), fmt.Sprintf("%s is %sd.", changed.Name, change)}, nil
	case "remove":
		return redirect{v.here(), fmt.Sprintf("Removed %s from %s.", member, group)}, v.Call.RemoveMember(group, member)
	}
	until, err := v.time("until", time.DateOnly)
	if err != nil {
		return redirect{}, err
	}
	return redirect{v.here(), fmt.Sprintf("Added %s to %s.", member, group)}, v.Call.AddMember(group, member, until)
}
