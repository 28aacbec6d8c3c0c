package metastore

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/catalog/store"
	"tarn/format"
	"tarn/identity"
	"tarn/internal/errs"
)

// Alteration lists what to change about an object. Zero fields stay as they are.
type Alteration struct {
	// Name is the new full name.
	Name    catalog.Name
	Owner   string
	Comment *string
	// Column makes Comment that column's.
	Column string
	// Properties replaces all properties. SetProperties and UnsetProperties change some.
	Properties, SetProperties map[string]string
	UnsetProperties           []string
	// Placement moves an external location, or gives it another credential.
	Placement Placement

	// amend makes the changes that only one kind has, first, to copies of the object and its body.
	amend func(context.Context, *edit, *catalog.Object, *catalog.Body) error
}

func (a Alteration) changesProperties() bool {
	return a.Properties != nil || a.SetProperties != nil || a.UnsetProperties != nil
}

func (a Alteration) changesBody() bool {
	return a.Comment != nil || a.changesProperties() || a.amend != nil
}

func (a Alteration) changesRecord() bool {
	return a.Name != nil || a.Owner != "" || a.Placement != Placement{}
}

func (a Alteration) action(kind catalog.Kind, name catalog.Name) action {
	var params []string
	for _, param := range [][]string{
		{"new_name", a.Name.String()}, {"owner", a.Owner}, {"column", a.Column},
		{"url", a.Placement.Location.String()}, {"credential_name", a.Placement.Credential},
	} {
		if param[1] != "" {
			params = append(params, param...)
		}
	}
	return objectAction("update", kind, name, params...)
}

// authorize lets a table's writers change its columns and properties. All else is for managers.
func (a Alteration) authorize(v *view, kind catalog.Kind, object *catalog.Object) error {
	if object.Mirrors() && (a.Name != nil || a.changesBody()) {
		return v.subject.RequireLocal(object)
	}
	forWriters := object.Kind == catalog.Table && object.Dataset == nil && (a.Column != "" || a.changesProperties())
	if forWriters {
		if err := v.subject.RequireWrite(object); err != nil {
			return err
		}
	}
	if forWriters && !a.changesRecord() && (a.Comment == nil || a.Column != "") {
		return nil
	}
	_, err := v.findChangeable(kind, object.FullName())
	return err
}

// Alter changes an object, wholly or not at all.
func (c *Call) Alter(ctx context.Context, kind catalog.Kind, name catalog.Name, alteration Alteration) (Info, error) {
	if table := c.snapshot.Find(kind, name); table != nil && table.Kind == catalog.Table && alteration.needsCommit(table) {
		return c.alterThroughLog(ctx, kind, name, alteration)
	}
	var altered *catalog.Object
	var body *catalog.Body
	err := c.change(alteration.action(kind, name), func(ctx context.Context, e *edit) error {
		object, err := e.find(kind, name)
		if err != nil {
			return err
		}
		if err := alteration.authorize(&e.view, kind, object); err != nil {
			return err
		}
		altered = &catalog.Object{Securable: object.Clone(), Container: object.Container}
		altered.Updated = e.stamp()
		if body, err = c.m.body(ctx, object); err == nil && alteration.amend != nil {
			body = new(*body)
			err = alteration.amend(ctx, e, altered, body)
		}
		if err != nil {
			return err
		}
		err = errors.Join(e.rename(altered, alteration.Name), e.transfer(altered, alteration.Owner), c.m.relocate(&e.view, altered, alteration.Placement))
		if err != nil {
			return err
		}
		e.handOver(object, object.Owner, altered.Owner)
		if err := e.requireMayShed(object.Protections(body.Columns), altered.Protections(body.Columns)); err != nil || !alteration.changesBody() {
			e.draft.Put(altered.Securable)
			return err
		}
		if object.Kind == catalog.View && object.Format == format.Iceberg {
			return errIcebergView(object)
		}
		if object.Kind == catalog.Table && (!object.External || object.Format == format.Iceberg) {
			return store.ErrSuperseded // it became a managed table after the call's snapshot
		}
		if body, err = alteration.appliedTo(*body); err == nil {
			e.draft.PutWithBody(altered.Securable, body)
		}
		return err
	})
	if err != nil {
		return Info{}, err
	}
	return c.info(altered, body), nil
}

// needsCommit holds for an external Delta table only if Delta itself reads the properties. Its others are the catalog's.
func (a Alteration) needsCommit(table *catalog.Object) bool {
	if !table.External || table.Format == format.Iceberg {
		return a.changesBody()
	}
	keys := slices.AppendSeq(slices.Clone(a.UnsetProperties), maps.Keys(a.SetProperties))
	return table.Format == DeltaFormat && slices.ContainsFunc(keys, func(key string) bool { return strings.HasPrefix(key, "delta.") })
}

// alterThroughLog changes a table's definition through a commit, so that its log says the same.
func (c *Call) alterThroughLog(ctx context.Context, kind catalog.Kind, name catalog.Name, alteration Alteration) (Info, error) {
	write, err := c.beginWrite(ctx, name, &TableWrite{
		attempted: alteration.action(kind, name), operation: "SET TBLPROPERTIES",
		authorize: func(v *view, table *catalog.Object) error { return alteration.authorize(v, kind, table) },
	})
	if err != nil {
		return Info{}, err
	}
	body, err := alteration.appliedTo(*write.body)
	if alteration.changesRecord() {
		err = errs.Unsupportedf("Changing a Delta table's name or owner together with its comment or properties")
	}
	if err != nil {
		return Info{}, write.Fail(err)
	}
	if !write.table.External {
		return write.Commit(ctx, body)
	}
	definition := write.Definition()
	write.body, definition.Properties = body, merged(definition.Properties, alteration.SetProperties, alteration.UnsetProperties)
	if err := write.Define(definition); err != nil {
		return Info{}, write.Fail(err)
	}
	return write.Apply(ctx, format.Change{})
}

func (a Alteration) appliedTo(body catalog.Body) (*catalog.Body, error) {
	comment := &body.Comment
	if a.Column != "" {
		index := datatype.FieldIndex(body.Columns, a.Column)
		if index < 0 {
			return nil, errNoColumn(a.Column)
		}
		body.Columns = slices.Clone(body.Columns)
		comment = &body.Columns[index].Comment
	}
	if a.Comment != nil {
		*comment = *a.Comment
	}
	if a.Properties != nil {
		body.Properties = a.Properties
	}
	body.Properties = merged(body.Properties, a.SetProperties, a.UnsetProperties)
	return &body, body.Check()
}

func (e *edit) rename(object *catalog.Object, name catalog.Name) error {
	if name == nil || name.String() == object.FullName().String() {
		return nil
	}
	moves := name.Parent().String() != object.Container.FullName().String()
	var err error
	switch {
	case object.Dataset != nil:
		return errs.Unsupportedf("Renaming a %s", object.Noun())
	case object.Kind.Namespace() != catalog.Table && moves:
		return errs.Unsupportedf("Moving a %s to another %s", object.Kind.Lower(), object.Container.Kind.Lower())
	case object.Kind.Namespace() != catalog.Table:
		err = e.checkName(object.Container, object.Kind, name.Last())
	case catalog.Fold(name[0]) != object.Ancestor(catalog.Catalog).Name:
		return errs.Unsupportedf("Moving a %s to another catalog", object.Kind.Lower())
	default:
		// Moving changes whose grants reach the table, so the schema that loses it has a say.
		if moves {
			if err := e.subject.RequireManager(object.Container); err != nil {
				return err
			}
		}
		object.Container, err = e.vacancy(object.Kind, name)
	}
	if err != nil {
		return err
	}
	object.Parent, object.Name, object.Spelling = object.Container.ID, catalog.Fold(name.Last()), name.Last()
	return nil
}

func (e *edit) transfer(object *catalog.Object, owner string) error {
	if owner == "" {
		return nil
	}
	principal, err := identity.Find(e.snapshot, owner)
	if err != nil {
		return err
	}
	if object.Kind == catalog.Share && principal.ID != object.Owner && !e.subject.IsAdmin() {
		return errs.Deniedf("Recipients read a share with its owner's rights, so only a metastore admin may change its owner.")
	}
	if (object.Kind.Spec().OwnersRights || object.Dataset.IsStandalone()) && !e.subject.Is(principal.ID) && !e.subject.IsAdmin() {
		return errs.Deniedf("A %s acts with its owner's rights, so only a metastore admin may give it to someone else. "+
			"You may give it to yourself or to one of your groups.", object.Noun())
	}
	object.Owner = principal.ID
	return nil
}
