package metastore

import (
	"cmp"
	"context"

	"tarn/catalog"
	"tarn/internal/errs"
	"tarn/storage"
)

// Info is what a caller who sees an object may know of it.
type Info struct {
	*catalog.Object
	*catalog.Body
	OwnerName string
	// Storage is where the object's files are. It is zero for kinds that have none.
	Storage storage.Location
	// CredentialName is that of an external location's credential.
	CredentialName string
	// ConnectionName is that of a foreign catalog's connection, if the caller sees it.
	ConnectionName string
	// Attached are a table's own row filter and masks.
	Attached []Protection
	// published is set if the call has seen a Delta table's log reach this version.
	published bool
}

// Page asks for part of a listing. The zero value asks for all of it.
type Page struct {
	// After is the last name of the page before.
	After string
	Limit int
}

// Listing is one page of objects, by name.
type Listing struct {
	Items []Info
	// More reports whether there is another page.
	More bool
}

func (c *Call) describe(ctx context.Context, objects ...*catalog.Object) ([]Info, error) {
	bodies, err := c.m.bodies(ctx, objects...)
	if err != nil {
		return nil, err
	}
	infos := make([]Info, len(objects))
	for i, object := range objects {
		infos[i] = c.info(object, bodies[i])
	}
	return infos, nil
}

func (c *Call) info(object *catalog.Object, body *catalog.Body) Info {
	info := Info{Object: object, Body: body, OwnerName: c.snapshot.PrincipalName(object.Owner), Storage: c.m.locate(object.Securable)}
	if object.Kind == catalog.View { // an Iceberg view's folder holds no rows
		info.Storage = storage.Location{}
	}
	if object.Credential != "" {
		info.CredentialName = cmp.Or(c.snapshot.Securable(object.Credential), &catalog.Securable{}).Name
	}
	for _, binding := range object.Bindings {
		info.Attached = append(info.Attached, Protection{catalog.Protection{Binding: binding, Holder: object}, c.functionName(binding.Function, object)})
	}
	return c.withConnection(info)
}

// Get describes an object that the caller sees.
func (c *Call) Get(ctx context.Context, kind catalog.Kind, name catalog.Name) (Info, error) {
	return read(c, objectAction("get", kind, name), func() (Info, error) {
		object, err := c.find(kind, name)
		if err != nil {
			return Info{}, err
		}
		body, err := c.m.body(ctx, object)
		return c.info(object, body), err
	})
}

// listAction is in the plural, as in listTables.
func listAction(kind catalog.Kind, container catalog.Name, params ...string) action {
	attempted := objectAction("list", kind, container, params...)
	attempted.name += "s"
	return attempted
}

// List describes the objects of a kind that the caller sees in a container. Tables come with views.
func (c *Call) List(ctx context.Context, kind catalog.Kind, container catalog.Name, page Page) (Listing, error) {
	return read(c, listAction(kind, container), func() (listing Listing, err error) {
		parent, err := c.find(kind.Spec().Parent, container)
		if err != nil {
			return listing, err
		}
		var seen []*catalog.Object
		for object := range c.snapshot.Children(parent, kind, page.After) {
			if !c.subject.Sees(object) {
				continue
			}
			if listing.More = page.Limit > 0 && len(seen) == page.Limit; listing.More {
				break
			}
			seen = append(seen, object)
		}
		listing.Items, err = c.describe(ctx, seen...)
		return listing, err
	})
}

// CreateAt makes an object whose files, if it has any, need no preparing. The caller owns it.
func (c *Call) CreateAt(kind catalog.Kind, name catalog.Name, body *catalog.Body, placement Placement) (Info, error) {
	return c.create(placement.creation(kind, name), kind, name, body, func(e *edit, created *catalog.Object) error {
		if err := c.m.place(&e.view, created, placement); err != nil {
			return err
		}
		e.draft.PutWithBody(created.Securable, body)
		return nil
	})
}

// create authorizes and validates a new object under the version lock, and has put finish it and add it to the draft.
func (c *Call) create(attempted action, kind catalog.Kind, name catalog.Name, body *catalog.Body, put func(*edit, *catalog.Object) error) (Info, error) {
	var created *catalog.Object
	err := c.change(attempted, func(_ context.Context, e *edit) (err error) {
		if created, err = e.prepare(kind, name, body); err != nil {
			return err
		}
		return put(e, created)
	})
	if err != nil {
		return Info{}, err
	}
	return c.info(created, body), nil
}

func (p Placement) creation(kind catalog.Kind, name catalog.Name) action {
	if p.Location.IsZero() {
		return objectAction("create", kind, name)
	}
	return objectAction("create", kind, name, "location", p.Location.String())
}

// precheck decides a creation on the call's snapshot, and only then lets inspect touch storage for it.
// It audits a refusal; the creation itself decides again, and audits success.
func (c *Call) precheck(kind catalog.Kind, name catalog.Name, body *catalog.Body, placement Placement, inspect func(*catalog.Object) error) (object *catalog.Object, _ error) {
	err := c.rehearse(placement.creation(kind, name), func() (err error) {
		if object, err = c.prepare(kind, name, body); err == nil {
			err = c.m.place(&c.view, object, placement)
		}
		if err == nil && inspect != nil {
			err = inspect(object)
		}
		return err
	})
	return object, err
}

// findChangeable returns an object of exactly that kind, which the caller manages and Tarn does not.
func (v *view) findChangeable(kind catalog.Kind, name catalog.Name) (*catalog.Object, error) {
	object, err := v.findManaged(kind, name)
	if err != nil {
		return nil, err
	}
	if kind == catalog.View && object.Kind != kind {
		return nil, errs.Invalidf("WRONG_COMMAND_FOR_OBJECT_TYPE", "%s is a table, not a view.", name.SQL())
	}
	return object, v.subject.RequireChangeable(object)
}

// prepare authorizes and validates a creation, and returns the object that it would add.
func (v *view) prepare(kind catalog.Kind, name catalog.Name, body *catalog.Body) (*catalog.Object, error) {
	container, err := v.vacancy(kind, name)
	if err != nil {
		return nil, err
	}
	stamp := v.stamp()
	return &catalog.Object{Container: container, Securable: &catalog.Securable{
		ID: catalog.NewID(), Kind: kind, Parent: container.ID, Name: catalog.Fold(name.Last()), Spelling: name.Last(),
		Owner: v.subject.Principal.ID, Created: stamp, Updated: stamp,
	}}, body.Check()
}

// vacancy returns the container in which the caller may put an object under a valid, free name.
func (v *view) vacancy(kind catalog.Kind, name catalog.Name) (*catalog.Object, error) {
	container, err := v.find(kind.Spec().Parent, name.Parent())
	if err != nil {
		return nil, err
	}
	if err := v.subject.RequireCreate(container, kind); err != nil {
		return nil, err
	}
	return container, v.checkName(container, kind, name.Last())
}

func (v *view) checkName(container *catalog.Object, kind catalog.Kind, name string) error {
	if err := kind.CheckName(name); err != nil {
		return err
	}
	if v.snapshot.Child(container, kind, name) != nil {
		return kind.AlreadyExists(container.FullName().Child(name))
	}
	return nil
}

// Search describes, by full name, every object of a kind that the caller sees anywhere below a container.
func (c *Call) Search(ctx context.Context, kind, containerKind catalog.Kind, container catalog.Name) ([]Info, error) {
	return read(c, objectAction("search", containerKind, container, "kind", string(kind)), func() ([]Info, error) {
		top, err := c.find(containerKind, container)
		if err != nil {
			return nil, err
		}
		return c.describe(ctx, c.seenUnder(top, kind)...)
	})
}
