package metastore

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"tarn/catalog"
	"tarn/catalog/store"
	"tarn/internal/errs"
)

// SharedTable is a table or view as one recipient meets it in one share.
type SharedTable struct {
	*catalog.Object
	Share *catalog.Object
	// Terms has the schema and table that the recipient sees.
	Terms catalog.Shared

	call *Call
	// audited are the details of the answer.
	audited []string
	// resumed is what an earlier answer left to go on with.
	resumed *Bookmark
}

// recipientAction is one of those that Databricks names, such as deltaSharingListShares.
func (c *Call) recipientAction(verb string, params ...string) action {
	return action{catalogService, "deltaSharing" + verb, append(params, "recipient_name", c.request.visit.recipient.Name)}
}

// ReceivedShares lists, by name, the shares that are granted to the call's recipient.
func (c *Call) ReceivedShares() ([]*catalog.Object, error) {
	return read(c, c.recipientAction("ListShares"), func() (shares []*catalog.Object, _ error) {
		for _, grant := range c.grantsTo(c.request.visit.recipient) {
			shares = append(shares, grant.On)
		}
		return shares, nil
	})
}

// enterShare makes the call act with the rights of the owner of a share that is granted to its recipient.
func (c *Call) enterShare(ctx context.Context, share *catalog.Object, name string) ([]catalog.Shared, error) {
	v := c.request.visit
	if share == nil || !slices.ContainsFunc(share.Grants, func(g catalog.Grant) bool { return heldBy(v.recipient)(g) && catalog.Live(g.Expires, c.now) }) {
		missing := catalog.Share.NotFound(catalog.Name{name})
		missing.Concealed = share != nil
		return nil, missing
	}
	bodies, err := c.m.bodies(ctx, share, v.recipient)
	if err != nil {
		return nil, err
	}
	c.subject, v.properties = c.ownerOf(share), bodies[1].Properties
	c.guard()
	return bodies[0].Shared, nil
}

// Received is what a recipient can read in a share, sorted by the names that it sees.
type Received struct {
	Share   *catalog.Object
	Schemas []string
	Tables  []SharedTable
}

// Received lists a share for the call's recipient. Verb says what for.
func (c *Call) Received(ctx context.Context, verb, name string) (Received, error) {
	share, attempted := c.snapshot.Find(catalog.Share, catalog.Name{name}), c.recipientAction(verb, "share", name)
	held, err := c.enterShare(ctx, share, name)
	if err != nil {
		return Received{}, c.record(attempted, err)
	}
	received, err := read(c, attempted, func() (Received, error) { return c.readableIn(share, held), nil })
	return received, forRecipient(err)
}

func (v *view) readableIn(share *catalog.Object, held []catalog.Shared) Received {
	received := Received{Share: share}
	readable := func(object *catalog.Object) bool {
		return object != nil && v.subject.Sees(object) && v.subject.RequireShareable(object) == nil
	}
	for _, shared := range held {
		object := v.snapshot.Object(shared.Object)
		if !readable(object) {
			continue
		}
		if received.Schemas = append(received.Schemas, shared.As[0]); object.Kind != catalog.Schema {
			received.Tables = append(received.Tables, SharedTable{Object: object, Share: share, Terms: shared})
			continue
		}
		for table := range v.snapshot.Children(object, catalog.Table, "") {
			if readable(table) {
				received.Tables = append(received.Tables, SharedTable{Object: table, Share: share, Terms: catalog.Shared{As: shared.As.Child(table.Name)}})
			}
		}
	}
	slices.Sort(received.Schemas)
	slices.SortFunc(received.Tables, func(a, b SharedTable) int { return slices.Compare(a.Terms.As, b.Terms.As) })
	received.Schemas = slices.Compact(received.Schemas)
	return received
}

// RefuseShared audits a recipient's request that makes no sense, and passes the fault on.
func (c *Call) RefuseShared(name catalog.Name, fault error) error {
	return c.record(c.recipientAction("RejectRequest", "share", name[0], "shared_as", name[1:].String()), fault)
}

// ReadShared authorizes and audits what answer does with a table that the call's recipient names as share.schema.table.
// Answer runs with the rights of the share's owner, and its errors reach the recipient only if they tell of nothing else.
func (c *Call) ReadShared(ctx context.Context, verb string, name catalog.Name, answer func(*SharedTable) error) error {
	attempted := c.recipientAction(verb, "share", name[0], "shared_as", name[1:].String())
	table, err := c.findSharedTable(ctx, c.snapshot.Find(catalog.Share, name[:1]), name)
	if err != nil {
		return c.record(attempted, err)
	}
	attempted.params = append(attempted.params, "full_name_arg", table.FullName().String(), "securable_type", string(catalog.Table))
	err = c.guard().during(attempted, func() error {
		return errs.Guard(func() error {
			if err := c.subject.RequireShareable(table.Object); err != nil {
				return err
			}
			if err := answer(table); err != nil {
				return err
			}
			return c.requireNothingProtected()
		})
	})
	if err == nil {
		attempted.params = append(attempted.params, table.audited...)
	}
	if err != nil && errs.Is(err, errs.Invalid) && !toldToRecipients(err) { // a view's failure may quote its rows
		_ = c.record(attempted, withoutMessage(err))
	} else {
		_ = c.record(attempted, err)
	}
	return forRecipient(err)
}

func (c *Call) findSharedTable(ctx context.Context, share *catalog.Object, name catalog.Name) (*SharedTable, error) {
	held, err := c.enterShare(ctx, share, name[0])
	if err != nil {
		return nil, err
	}
	wanted, missing := catalog.Shared{As: catalog.Name{catalog.Fold(name[1]), catalog.Fold(name[2])}}, catalog.Table.NotFound(name)
	for _, shared := range held {
		if shared.As[0] != wanted.As[0] || !shared.Overlaps(wanted) {
			continue
		}
		object := c.snapshot.Object(shared.Object)
		if object != nil && object.Kind == catalog.Schema {
			schema := object
			if object = c.snapshot.Child(schema, catalog.Table, name[2]); object != nil {
				// Nobody chose to show this table, so one that cannot be read is not known to be there.
				if missing.Concealed = c.subject.RequireShareable(schema) != nil || c.subject.RequireShareable(object) != nil; missing.Concealed {
					return nil, missing
				}
			}
		}
		if shared.As = wanted.As; object != nil {
			return &SharedTable{Object: object, Share: share, Terms: shared, call: c}, nil
		}
	}
	return nil, missing
}

// requireNothingProtected refuses a view, at any depth, over a table that the share's owner could not share itself. The
// table's filter or mask would judge the owner, and not the recipient.
func (c *Call) requireNothingProtected() error {
	for _, claim := range c.permits {
		if object := c.snapshot.Object(claim.Object); object != nil && c.subject.RequireUnprotected(object, "") != nil {
			return errs.Deniedf("Sharing is refused while a row filter or column mask on %s binds %s.", object.FullName().SQL(), c.Caller().Name)
		}
	}
	return nil
}

// Note adds details to the answer's audit record, as keys and values.
func (t *SharedTable) Note(params ...string) { t.audited = append(t.audited, params...) }

// until is when the recipient will lose the table because a token, a grant or a membership expires.
func (t *SharedTable) until() time.Time {
	v := t.call.request.visit
	grant := t.Share.Grants[slices.IndexFunc(t.Share.Grants, heldBy(v.recipient))]
	return earliest(v.token.Expires, grant.Expires, t.call.subject.Until(t.Object, catalog.Select))
}

// recipientClasses are those of the errors that name nothing but what the recipient has asked for.
var recipientClasses = []string{
	"SHARING_", "RECIPIENT_", "LIMIT_EXCEEDED", "DELTA_VERSION_", "DELTA_TIMESTAMP_", "DELTA_INVALID_CDC_RANGE", "DELTA_MISSING_CHANGE_DATA",
	"DELTA_CHANGE_DATA_FEED_", "TABLE_SCHEMA_CHANGED",
}

func toldToRecipients(err error) bool {
	return slices.ContainsFunc(recipientClasses, func(prefix string) bool { return strings.HasPrefix(errs.From(err).Class, prefix) })
}

// forRecipient hides the provider's names, paths and values.
func forRecipient(err error) error {
	if err == nil || errors.Is(err, store.ErrSuperseded) {
		return err
	}
	failure := errs.From(err)
	switch {
	case failure.Class == missingPropertyClass:
		return errMissingProperty()
	case toldToRecipients(err):
		return err
	case failure.Code == errs.Denied || failure.Code == errs.NotFound:
		return errs.Deniedf("The provider does not let you read this at present. Its audit log has the reason.")
	}
	return errs.New(failure.Code, "SHARED_TABLE_UNREADABLE", "This cannot be read at present. The provider's audit log has the reason.").Because(failure.Cause)
}
