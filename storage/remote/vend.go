package remote

import (
	"context"
	"time"

	"tarn/internal/errs"
	"tarn/storage"
)

// Scope is what a temporary credential may reach.
type Scope struct {
	Folder storage.Location
	Write  bool
	// AlsoReads is a second folder, or zero. Only S3 heeds it.
	AlsoReads storage.Location
	// Holder names the principal in the cloud's own logs, where it can.
	Holder string
	// Expires is when the credential should end. A cloud's own limits may make that later, but never
	// later than Deadline, unless that is zero.
	Expires, Deadline time.Time
}

func (s Scope) permits(end time.Time) bool { return s.Deadline.IsZero() || !end.After(s.Deadline) }

// Temporary is a short-lived credential. Token is a session token on AWS, a SAS on Azure and an OAuth
// token on GCP. One for a local folder has no keys.
type Temporary struct {
	Folder      storage.Location
	Expires     time.Time
	AccessKeyID string
	SecretKey   Secret
	Token       Secret
}

// SameStore reports whether a bucket's name means the same to both clients. Other may be nil.
func (c *Client) SameStore(other *Client) bool {
	return other != nil && c.credential.Cloud == other.credential.Cloud && c.credential.Endpoint == other.credential.Endpoint
}

// Vend has the cloud issue a credential for one folder. It authorizes nothing.
func (c *Client) Vend(ctx context.Context, scope Scope) (Temporary, error) {
	temporary, err := c.issue(ctx, scope)
	if err == nil {
		err = c.checkScope(ctx, temporary)
	}
	if err == nil && scope.Write && !c.credential.AllowUncheckedCopies {
		err = c.checkCopies(ctx, temporary)
	}
	if err != nil {
		return Temporary{}, err
	}
	return temporary, nil
}

func (c *Client) issue(ctx context.Context, scope Scope) (Temporary, error) {
	if err := c.admit(scope.Folder, scope.Write); err != nil {
		return Temporary{}, err
	}
	temporary, err := c.driver.vend(ctx, scope)
	if err != nil {
		return Temporary{}, c.explain(err, vending, scope.Folder)
	}
	temporary.Folder = scope.Folder
	return temporary, nil
}

// CannotVendClass marks a location for which no temporary credential can be had.
const CannotVendClass = "CREDENTIAL_VENDING_UNAVAILABLE"

func cannotVend(reason string) error {
	return errs.Invalidf(CannotVendClass, "Tarn cannot vend a credential for this location: %s.", reason)
}
