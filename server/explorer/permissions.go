package explorer

import (
	"fmt"
	"slices"
	"time"

	"tarn/authz"
	"tarn/catalog"
	"tarn/internal/errs"
	"tarn/metastore"
)

type permissionsView struct {
	*object
	Caller    string
	Grantable []catalog.Privilege
	// Usual is the privilege that people mostly ask about on this kind.
	Usual  catalog.Privilege
	Grants []metastore.Grant
	// Reaches is one page of ReachCount.
	Reaches    []metastore.Reach
	ReachCount int
	Next       string
	Why        *partial
}

var usualPrivileges = []catalog.Privilege{
	catalog.UseCatalog, catalog.UseSchema, catalog.Select, catalog.ReadVolume, catalog.Execute, catalog.ReadFiles, catalog.UseConnection, catalog.CanView, catalog.Manage,
}

func permissionsTab(v *visit, o *object) (_ partial, err error) {
	grantable := o.Grantable()
	view := permissionsView{object: o, Caller: v.Call.Caller().Name, Grantable: slices.Collect(grantable.All())}
	view.Usual = usualPrivileges[max(0, slices.IndexFunc(usualPrivileges, grantable.Has))]
	whose := view.Caller
	if o.Manages {
		all, err := v.Call.WhoReaches(o.Kind, o.FullName())
		if err != nil {
			return partial{}, err
		}
		whose, view.ReachCount = "", len(all)
		view.Reaches, view.Next = pageOf(v, all)
	}
	if view.Grants, err = v.Call.EffectiveGrants(o.Kind, o.FullName(), whose); err == nil && v.field("who") != "" {
		view.Why = new(partial)
		*view.Why, err = v.explain(o)
	}
	return partial{"permissions", view}, err
}

type explanationView struct {
	metastore.Explanation
	Subject   *object
	Privilege catalog.Privilege
}

// Allowed reports whether nothing is missing.
func (e explanationView) Allowed() bool {
	return !e.Principal.Disabled && !slices.ContainsFunc(e.Steps, func(step authz.Step) bool { return step.Chain == nil })
}

func (v *visit) explain(o *object) (_ partial, err error) {
	view := explanationView{Subject: o}
	if view.Privilege, err = catalog.ParsePrivilege(v.field("can")); err == nil {
		view.Explanation, err = v.Call.ExplainAccess(v.ctx, v.field("who"), view.Privilege, o.Kind, o.FullName())
	}
	if err != nil && isRefusal(err) {
		return partial{"problem", errs.From(err)}, nil
	}
	return partial{"explanation", view}, err
}

// changeGrants grants or revokes on the page's object or, if the form names one, on another, such as its schema. After
// a grant the page explains it, which shows any USE that is still missing.
func changeGrants(v *visit) (next redirect, _ error) {
	kind, name, err := v.securable()
	if err == nil && v.field("on") != "" {
		kind, name, err = catalog.ParseSecurable(v.field("on_kind"), v.r.Form.Get("on"))
	}
	if err != nil {
		return next, err
	}
	change := metastore.GrantChange{Principal: v.field("principal")}
	privileges, err := catalog.ParsePrivileges(v.r.Form["privilege"])
	switch {
	case err != nil:
		return next, err
	case privileges == 0:
		return next, errs.BadValuef("Choose at least one privilege.")
	case v.r.Form.Has("revoke"):
		change.Remove = privileges
		next = redirect{v.here(), fmt.Sprintf("Revoked %s on %s from %s.", privileges, name, change.Principal)}
	default:
		if change.Expires, err = v.time("until", time.DateOnly); err != nil {
			return next, err
		}
		change.Add = privileges
		next = redirect{v.here(), fmt.Sprintf("Granted %s on %s to %s.", privileges, name, change.Principal)}
		if v.field("on") == "" && kind != catalog.Share {
			next.to = v.here("who", change.Principal, "can", v.r.Form.Get("privilege"))
		}
	}
	_, err = v.Call.UpdateGrants(kind, name, []metastore.GrantChange{change})
	return next, err
}
