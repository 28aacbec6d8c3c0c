package metastore

import (
	"context"
	"slices"
	"strconv"

	"tarn/catalog"
)

// ListIceberg names the schemas, or the tables or the views that Iceberg's clients can load, which the caller sees.
func (c *Call) ListIceberg(ctx context.Context, kind catalog.Kind, container catalog.Name, page Page) (Listing, error) {
	return read(c, listAction(kind, container), func() (Listing, error) {
		parent, err := c.find(kind.Spec().Parent, container)
		if err != nil {
			return Listing{}, err
		}
		var listing Listing
		var pending []*catalog.Object
		// Bodies are fetched a page at a time, until enough of them have passed.
		sift := func() error {
			infos, err := c.describe(ctx, pending...)
			pending = nil
			listing.Items = append(listing.Items, slices.DeleteFunc(infos, func(info Info) bool {
				return kind != catalog.Schema && !servedAsIceberg(info.Object, info.Body)
			})...)
			listing.More = page.Limit > 0 && len(listing.Items) > page.Limit
			return err
		}
		for object := range c.snapshot.Children(parent, kind.Namespace(), page.After) {
			if object.Kind == kind && !object.Builtin && c.subject.Sees(object) {
				pending = append(pending, object)
			}
			if page.Limit > 0 && len(pending) > page.Limit {
				if err := sift(); err != nil || listing.More {
					listing.Items = listing.Items[:min(page.Limit, len(listing.Items))]
					return listing, err
				}
			}
		}
		if err = sift(); listing.More {
			listing.Items = listing.Items[:page.Limit]
		}
		return listing, err
	})
}

// FindIceberg fails unless the caller sees a table, or a view, of that name that Iceberg's clients can load.
func (c *Call) FindIceberg(ctx context.Context, kind catalog.Kind, name catalog.Name) error {
	_, err := read(c, objectAction("get", kind, name), func() (*catalog.Object, error) { return c.m.findServed(ctx, &c.view, kind, name) })
	return err
}

func (m *Metastore) findServed(ctx context.Context, v *view, kind catalog.Kind, name catalog.Name) (*catalog.Object, error) {
	if object, err := v.find(kind, name); err == nil && object.Kind == kind {
		if body, err := m.body(ctx, object); err != nil || servedAsIceberg(object, body) || m.loadsUnlisted(ctx, v, object) {
			return object, err
		}
	}
	return v.findIceberg(kind, name)
}

// DropIceberg is [Call.Drop] or [Call.Purge] for an Iceberg table or view, and for nothing else of that name.
func (c *Call) DropIceberg(kind catalog.Kind, name catalog.Name, purge bool) error {
	attempted := objectAction("delete", kind, name, "purge", strconv.FormatBool(purge))
	return c.drop(attempted, func(v *view) (*catalog.Object, error) { return v.findChangeableIceberg(kind, name) }, false, purge)
}

func (v *view) findChangeableIceberg(kind catalog.Kind, name catalog.Name) (*catalog.Object, error) {
	if _, err := v.findIceberg(kind, name); err != nil {
		return nil, err
	}
	return v.findChangeable(kind, name)
}

// RenameIceberg renames an Iceberg table or view, or moves it to another schema.
func (c *Call) RenameIceberg(ctx context.Context, kind catalog.Kind, from, to catalog.Name) error {
	alteration := Alteration{Name: to}
	err := c.rehearse(alteration.action(kind, from), func() error {
		if _, err := c.findIceberg(kind, from); err != nil || from.String() != to.String() {
			return err
		}
		return kind.AlreadyExists(to)
	})
	if err == nil {
		_, err = c.Alter(ctx, kind, from, alteration)
	}
	return err
}

// ReportIceberg puts what an engine says of a scan or a commit into the audit log, as pairs of names and values.
func (c *Call) ReportIceberg(ctx context.Context, name catalog.Name, metrics ...string) error {
	_, err := read(c, objectAction("measure", catalog.Table, name, metrics...), func() (*catalog.Object, error) {
		table, err := c.m.findServed(ctx, &c.view, catalog.Table, name)
		if err == nil {
			err = c.subject.Require(table, catalog.Select)
		}
		return table, err
	})
	return err
}
