package metastore

import (
	"errors"

	"tarn/authz"
	"tarn/catalog"
	"tarn/catalog/store"
)

// Receipt records what a call has read, for deciding later who may have what came of it. It can be stored as JSON.
type Receipt struct{ Reads []authz.Claim }

// Receipt describes the call so far.
func (c *Call) Receipt() Receipt { return Receipt{c.permits} }

// Shown adds to the call's receipt that its result names an object.
func (c *Call) Shown(object *catalog.Object) {
	c.permits = append(c.permits, authz.Claim{Object: object.ID})
}

// Recheck refuses if the caller can no longer read all that a receipt lists.
func (c *Call) Recheck(receipt Receipt) error { return c.recheck(receipt.Reads) }

func (v *view) recheck(claims []authz.Claim) error {
	for _, claim := range claims {
		if err := v.subject.Uphold(claim); err != nil {
			return err
		}
	}
	return nil
}

// recheck has the statement start again if it would now be shown something else.
func (e *edit) recheck(claims []authz.Claim) error {
	err := e.view.recheck(claims)
	if errors.Is(err, authz.ErrTermsChanged) {
		return store.ErrSuperseded
	}
	return err
}

// again finds, by id, an object from an older snapshot.
func (v *view) again(object *catalog.Object) (*catalog.Object, error) {
	if current := v.snapshot.Object(object.ID); current != nil {
		return current, nil
	}
	return nil, object.Kind.NotFound(object.FullName())
}
