package scim

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	filter "github.com/scim2/filter-parser/v2"

	"tarn/catalog"
	"tarn/internal/errs"
	"tarn/metastore"
)

const (
	add     = "add"
	remove  = "remove"
	replace = "replace"
)

// Directories send these by default. They are accepted and not kept, and none of them confers anything.
var ignored = strings.Fields(`id meta schemas password nickname profileurl title usertype preferredlanguage locale timezone
	phonenumbers ims photos addresses entitlements roles x509certificates description manager`)

// Change is one operation on one attribute, parsed outside the version lock.
type Change struct {
	op    string
	path  filter.Path
	value any
}

// Changes parses an operation of a PATCH request. Without a path, each field of value names its own.
func Changes(op, path string, value any) ([]Change, error) {
	if op = strings.ToLower(op); op != add && op != remove && op != replace {
		return nil, errs.Invalidf("MALFORMED_REQUEST", "An operation must be add, remove or replace, not %.50q.", op)
	}
	fields, isObject := value.(Resource)
	switch {
	case path != "" && op != remove && value == nil:
		// databricks-sdk leaves a false value out, and disabling someone must not quietly do nothing.
		return nil, errs.BadValuef(`The operation on %.200q has no value. If the client dropped a false, send "false".`, path)
	case path != "":
		fields = Resource{path: value}
	case op == remove || !isObject:
		return nil, errs.Invalidf("NO_TARGET", "The operation %s needs a path, unless it sets the fields of an object.", op)
	}
	var changes []Change
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if lower := strings.ToLower(name); strings.HasPrefix(lower, "urn:") && !strings.HasPrefix(lower, corePrefix) {
			continue // an extension, such as the enterprise user
		}
		parsed, ok := parse(name, filter.ParsePath)
		if !ok {
			return nil, errs.Invalidf("INVALID_PATH", "%.200q is not the path of a SCIM attribute.", name)
		}
		// Groups come back in the bodies of clients that read, edit and write, and are read-only.
		if path != "" || !strings.EqualFold(name, "groups") {
			changes = append(changes, Change{op, parsed, fields[name]})
		}
	}
	return changes, nil
}

// Assignments parses a whole resource.
func Assignments(resource Resource) ([]Change, error) { return Changes(replace, "", resource) }

// New decodes the body of a POST: the principal, and the groups to put it into.
func (t Type) New(resource Resource) (spec metastore.PrincipalSpec, groups []catalog.ID, _ error) {
	changes, err := Assignments(resource)
	if err == nil {
		err = t.Apply(&spec, changes)
	}
	if err != nil {
		return spec, nil, err
	}
	if t == ServicePrincipals {
		spec.Name = cmp.Or(spec.Name, string(catalog.NewID()))
	}
	spec.Name = cmp.Or(spec.Name, spec.Email) // Unity Catalog's clients send no userName
	groups, err = ids(attribute(resource, "groups"))
	return spec, groups, err
}

// Clear prepares for a PUT. Leaving out a name, an external id or active changes none of them: the client
// surely does not mean to cut a user off from their logins, or to enable one.
func Clear(spec *metastore.PrincipalSpec) {
	*spec = metastore.PrincipalSpec{Name: spec.Name, Profile: catalog.Profile{External: spec.External, Disabled: spec.Disabled}}
}

// Apply makes the changes, in order.
func (t Type) Apply(spec *metastore.PrincipalSpec, changes []Change) error {
	for _, change := range changes {
		if err := t.apply(spec, change); err != nil {
			return err
		}
	}
	return nil
}

func (t Type) apply(spec *metastore.PrincipalSpec, c Change) error {
	switch name := strings.ToLower(c.path.AttributePath.AttributeName); {
	case strings.EqualFold(name, t.nameAttribute):
		return c.setText(&spec.Name, c.value)
	case name == "displayname":
		return c.setText(&spec.DisplayName, c.value)
	case name == "externalid":
		spec.Issuer = ""
		return c.setText(&spec.ExternalID, c.value)
	case name == "active":
		return c.setActive(spec)
	case name == "name":
		return c.setName(spec)
	case name == "emails":
		return c.setEmail(spec)
	case name == "members" && t == Groups:
		return c.setMembers(spec)
	case name == "groups":
		return errs.Invalidf("READ_ONLY_ATTRIBUTE", "The attribute groups is read-only. Change the group's members instead.")
	case slices.Contains(ignored, name):
		return nil
	}
	return errs.Invalidf("INVALID_PATH", "A %s has no attribute %.100q.", t.name, c.path.AttributePath.AttributeName)
}

func (c Change) subAttribute() string {
	return strings.ToLower(cmp.Or(c.path.SubAttributeName(), c.path.AttributePath.SubAttributeName()))
}

// single unwraps [{"value": x}], which is how Databricks' documents have clients write x.
func single(value any) any {
	if list := items(value); len(list) == 1 {
		return plain(list[0])
	}
	return value
}

func (c Change) setText(field *string, value any) error {
	text, ok := single(value).(string)
	if c.op == remove {
		text = ""
	} else if !ok && value != nil {
		return errs.BadValuef("The attribute %s must be a string.", c.path.AttributePath)
	}
	*field = text
	return nil
}

func (c Change) setActive(spec *metastore.PrincipalSpec) error {
	if c.value == nil && c.op != remove {
		return nil
	}
	active := strings.ToLower(fmt.Sprint(single(c.value))) // Entra ID sends "False"
	if c.op == remove || active != "true" && active != "false" {
		return errs.BadValuef("The attribute active must be true or false.")
	}
	spec.Disabled = active == "false"
	return nil
}

func (c Change) setName(spec *metastore.PrincipalSpec) error {
	for part, field := range map[string]*string{"givenname": &spec.GivenName, "familyname": &spec.FamilyName} {
		var err error
		switch given := attribute(c.value, part); {
		case c.subAttribute() == part:
			err = c.setText(field, c.value)
		case c.subAttribute() == "" && (given != nil || c.op == remove):
			err = c.setText(field, given)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// setEmail keeps one address, which is shown as the primary one, for work.
func (c Change) setEmail(spec *metastore.PrincipalSpec) error {
	kept := Resource{"value": spec.Email, "type": "work", "primary": true}
	if sub := c.subAttribute(); sub != "" && sub != "value" || c.path.ValueExpression != nil && !matches(c.path.ValueExpression, kept) {
		return nil
	}
	emails := items(c.value)
	primary := slices.IndexFunc(emails, func(email any) bool { return strings.EqualFold(fmt.Sprint(attribute(email, "primary")), "true") })
	switch {
	case len(emails) == 0:
		return c.setText(&spec.Email, nil)
	case c.op == add && c.subAttribute() == "" && primary < 0 && spec.Email != "":
		return nil
	}
	return c.setText(&spec.Email, emails[max(primary, 0)])
}

func (c Change) setMembers(spec *metastore.PrincipalSpec) error {
	selection := c.path.ValueExpression
	given, err := ids(c.value)
	if selection != nil {
		given, err = selectedIDs(selection)
	}
	switch {
	case err != nil:
		return err
	case c.subAttribute() != "" || selection != nil && c.op != remove:
		return errs.Invalidf("INVALID_PATH", "Members can be added, removed or replaced, but not edited.")
	case c.op == add:
		spec.Members = append(spec.Members, given...)
	case c.op == replace || c.value == nil && selection == nil:
		spec.Members = given
	default: // Okta names the members to remove in the path, and Entra ID in the value
		slices.Sort(given)
		spec.Members = slices.DeleteFunc(spec.Members, func(id catalog.ID) bool {
			_, listed := slices.BinarySearch(given, id)
			return listed
		})
	}
	return nil
}

// selectedIDs refuses any selection but a list of ids, so that a removal cannot quietly miss.
func selectedIDs(selection filter.Expression) ([]catalog.ID, error) {
	if e, ok := selection.(*filter.AttributeExpression); ok && e.Operator == filter.EQ && strings.EqualFold(e.AttributePath.String(), "value") {
		return []catalog.ID{catalog.ID(operand(e))}, nil
	}
	if e, ok := selection.(*filter.LogicalExpression); ok && e.Operator == filter.OR {
		left, leftErr := selectedIDs(e.Left)
		right, rightErr := selectedIDs(e.Right)
		return append(left, right...), cmp.Or(leftErr, rightErr)
	}
	return nil, errs.Invalidf("INVALID_PATH", `Select members by their ids, as in members[value eq "ID"].`)
}

func ids(value any) (found []catalog.ID, _ error) {
	for _, item := range items(value) {
		id, _ := plain(item).(string)
		if id == "" {
			return nil, errs.BadValuef(`Each member or group must be an object such as {"value": "ID"}.`)
		}
		found = append(found, catalog.ID(id))
	}
	return found, nil
}
