package authz_test

import (
	"slices"
	"strings"
	"time"
)

// model restates the access rules over plain names, with no sets, caches or code of the authorizer's.
type model struct {
	now         time.Time
	objects     map[string]*thing
	memberships []membership
}

type thing struct {
	kind, parent, owner string
	grants              []grant
}

type grant struct {
	to, privilege string
	expires       time.Time
}

type membership struct {
	member, group string
	expires       time.Time
}

const inSchema = "USE SCHEMA,CREATE TABLE,CREATE VOLUME,CREATE FUNCTION,CREATE MODEL,EXTERNAL USE SCHEMA," +
	"SELECT,MODIFY,REFRESH,APPLY TAG,READ VOLUME,WRITE VOLUME,EXECUTE"

func privilegesOf(kind string) []string {
	if kind == "METASTORE" {
		return strings.Split("CREATE CATALOG,CREATE CONNECTION,CREATE EXTERNAL LOCATION,CREATE STORAGE CREDENTIAL,CREATE SHARE,CREATE RECIPIENT", ",")
	}
	return strings.Split("MANAGE,ALL PRIVILEGES,"+map[string]string{
		"CATALOG": "USE CATALOG,CREATE SCHEMA,BROWSE," + inSchema, "SCHEMA": inSchema,
		"TABLE": "SELECT,MODIFY,APPLY TAG", "VIEW": "SELECT,APPLY TAG", "VOLUME": "READ VOLUME,WRITE VOLUME,APPLY TAG",
		"FUNCTION": "EXECUTE", "MODEL": "EXECUTE,APPLY TAG", "STORAGE CREDENTIAL": "CREATE EXTERNAL LOCATION",
		"EXTERNAL LOCATION": "READ FILES,WRITE FILES,CREATE EXTERNAL TABLE,CREATE EXTERNAL VOLUME,CREATE MANAGED STORAGE," +
			"EXTERNAL USE LOCATION,BROWSE",
	}[kind], ",")
}

func (m *model) live(expires time.Time) bool { return expires.IsZero() || expires.After(m.now) }

func (m *model) is(who, other string) bool {
	return who == other || other == "account users" || slices.ContainsFunc(m.memberships, func(in membership) bool {
		return in.member == who && m.live(in.expires) && m.is(in.group, other)
	})
}

func (m *model) grantedHere(who, privilege, name string) bool {
	return slices.ContainsFunc(m.objects[name].grants, func(g grant) bool {
		byAll := g.privilege == "ALL PRIVILEGES" && privilege != "MANAGE" && !strings.HasPrefix(privilege, "EXTERNAL USE")
		return (g.privilege == privilege || byAll) && m.live(g.expires) && m.is(who, g.to)
	})
}

// containers lists the catalog and schema that an object is in.
func (m *model) containers(name string) []string {
	if parent := m.objects[name].parent; parent != "" && parent != "metastore" {
		return append(m.containers(parent), parent)
	}
	return nil
}

func (m *model) holds(who, privilege, name string) bool {
	if m.is(who, m.objects[name].owner) && !strings.HasPrefix(privilege, "EXTERNAL USE") {
		return true
	}
	return slices.ContainsFunc(append(m.containers(name), name), func(on string) bool { return m.grantedHere(who, privilege, on) })
}

func (m *model) reaches(who, name string) bool {
	return !slices.ContainsFunc(m.containers(name), func(in string) bool { return !m.holds(who, "USE "+m.objects[in].kind, in) })
}

func (m *model) may(who, privilege, name string) bool {
	return m.holds(who, privilege, name) && m.reaches(who, name)
}

// canUse adds what the table of operations asks for besides the privilege itself.
func (m *model) canUse(who, privilege, name string) bool {
	kind := m.objects[name].kind
	companion := map[string]string{"MODIFY": "SELECT", "WRITE VOLUME": "READ VOLUME", "WRITE FILES": "READ FILES"}[privilege]
	switch {
	case privilege == "MANAGE":
		return m.manages(who, name)
	case companion != "" && !m.holds(who, companion, name):
		return false
	case (kind == "CATALOG" || kind == "SCHEMA") && privilege != "BROWSE" && privilege != "APPLY TAG" && !m.holds(who, "USE "+kind, name):
		return false
	}
	return m.may(who, privilege, name)
}

func (m *model) manages(who, name string) bool {
	return m.is(who, "metastore admins") || slices.ContainsFunc(append(m.containers(name), name), func(at string) bool {
		return (m.is(who, m.objects[at].owner) || m.grantedHere(who, "MANAGE", at)) && m.reaches(who, at)
	})
}

func (m *model) sees(who, name string) bool {
	kind, top := m.objects[name].kind, append(m.containers(name), name)[0]
	switch {
	case kind == "METASTORE" || m.manages(who, name) || m.objects[top].kind == "CATALOG" && m.holds(who, "BROWSE", top):
		return true
	case kind == "CATALOG" || kind == "SCHEMA":
		return m.may(who, "USE "+kind, name)
	}
	return slices.ContainsFunc(privilegesOf(kind), func(privilege string) bool { return m.may(who, privilege, name) })
}
