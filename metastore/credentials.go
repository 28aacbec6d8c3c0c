package metastore

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"tarn/authz"
	"tarn/catalog"
	"tarn/internal/errs"
	"tarn/storage/remote"
)

// CredentialChange lists what to set in a storage credential. Nil fields stay as they are.
type CredentialChange struct {
	Identity                                *remote.Identity
	Endpoint, TokenEndpoint, Region, KMSKey *string
	ReadOnly, AllowUncheckedCopies          *bool
}

// AppliedTo returns a credential with the change made. A secret goes only to the endpoints that it was given for.
func (c CredentialChange) AppliedTo(old remote.Credential) (remote.Credential, error) {
	next := old
	next.Endpoint, next.TokenEndpoint = *cmp.Or(c.Endpoint, &old.Endpoint), *cmp.Or(c.TokenEndpoint, &old.TokenEndpoint)
	next.Region, next.KMSKey, next.ReadOnly = *cmp.Or(c.Region, &old.Region), *cmp.Or(c.KMSKey, &old.KMSKey), *cmp.Or(c.ReadOnly, &old.ReadOnly)
	next.AllowUncheckedCopies = *cmp.Or(c.AllowUncheckedCopies, &old.AllowUncheckedCopies)
	if next.Endpoints != old.Endpoints {
		next.Secret = ""
	}
	switch given := c.Identity; {
	case given == nil:
	case given.Cloud == remote.AWS && old.Cloud == remote.AWS:
		// The role and the key change apart, so that a new role never swaps the key for the server's identity.
		next.Role, next.ExternalID = cmp.Or(given.Role, old.Role), cmp.Or(given.ExternalID, old.ExternalID)
		if !given.Ambient {
			next.Ambient, next.Client, next.Secret = false, given.Client, given.Secret
		}
	default:
		next.Identity = *given
	}
	if next.Cloud == "" {
		return next, errs.BadValuef("A storage credential needs an identity, such as aws_iam_role, aws_access_key, " +
			"azure_service_principal, azure_managed_identity or gcp_service_account_key.")
	}
	return next, next.Check()
}

// Settings is what may be shown of a storage credential.
func Settings(body *catalog.Body) (credential remote.Credential, err error) {
	err = json.Unmarshal(body.Settings, &credential)
	return credential, err
}

// CreateCredential makes a storage credential, owned by the caller.
func (c *Call) CreateCredential(name, comment string, change CredentialChange) (Info, error) {
	body := &catalog.Body{Comment: comment}
	attempted := objectAction("create", catalog.StorageCredential, catalog.Name{name})
	return c.create(attempted, catalog.StorageCredential, catalog.Name{name}, body, func(e *edit, created *catalog.Object) error {
		return c.m.putCredential(e, created, body, remote.Credential{}, change)
	})
}

// AlterCredential changes a storage credential that the caller manages, wholly or not at all.
func (c *Call) AlterCredential(name string, alteration Alteration, change CredentialChange) (Info, error) {
	var altered *catalog.Object
	var body *catalog.Body
	err := c.change(alteration.action(catalog.StorageCredential, catalog.Name{name}), func(ctx context.Context, e *edit) error {
		object, err := e.findManaged(catalog.StorageCredential, catalog.Name{name})
		if err != nil {
			return err
		}
		altered = &catalog.Object{Securable: object.Clone(), Container: object.Container}
		altered.Updated = e.stamp()
		if err := errors.Join(e.rename(altered, alteration.Name), e.transfer(altered, alteration.Owner)); err != nil {
			return err
		}
		if body, err = c.m.body(ctx, object); err != nil {
			return err
		}
		old, err := c.m.stores.unseal(object.ID, body)
		if err != nil {
			return err
		}
		if body, err = alteration.appliedTo(*body); err != nil {
			return err
		}
		return c.m.putCredential(e, altered, body, old, change)
	})
	if err != nil {
		return Info{}, err
	}
	return c.info(altered, body), nil
}

// putCredential authorizes and validates a change, and stores the result in a body that is not shared yet.
func (m *Metastore) putCredential(e *edit, object *catalog.Object, body *catalog.Body, old remote.Credential, change CredentialChange) error {
	next, err := change.AppliedTo(old)
	if err != nil {
		return err
	}
	if next.Role != "" {
		// A role that asks for this id serves no other credential, even one of the same server.
		next.ExternalID = cmp.Or(next.ExternalID, string(object.ID))
	}
	if err := authorizeCredential(e.subject, old, next); err != nil {
		return err
	}
	if body.Settings, err = json.Marshal(next); err != nil {
		return err
	}
	body.Sealed = m.stores.secrets.Seal(nil, nil, []byte(next.Secret), sealedFor(object.ID, next))
	e.draft.PutWithBody(object.Securable, body)
	e.audited[0].params = append(e.audited[0].params, "cloud", string(next.Cloud), "server_identity", strconv.FormatBool(next.Ambient),
		"role", next.Role, "endpoint", next.Endpoint, "token_endpoint", next.TokenEndpoint, "read_only", strconv.FormatBool(next.ReadOnly))
	return nil
}

// authorizeCredential keeps for admins what would lend out the server's own rights, or its place in the network.
func authorizeCredential(subject *authz.Subject, old, next remote.Credential) error {
	switch {
	case subject.IsAdmin() || next == old:
		return nil
	case next.Ambient:
		return errs.Deniedf("Only a metastore admin may set up a credential that uses the server's own identity. Give a key instead.")
	case next.Endpoints != old.Endpoints:
		return errs.Deniedf("Only a metastore admin may set a credential's endpoints, since the server connects to them.")
	}
	return nil
}

// sealedFor ties a secret to its record and its endpoints, so that it opens nowhere else.
func sealedFor(id catalog.ID, credential remote.Credential) []byte {
	return fmt.Appendf(nil, "%s %q %q", id, credential.Endpoint, credential.TokenEndpoint)
}

func (s *stores) unseal(id catalog.ID, body *catalog.Body) (remote.Credential, error) {
	credential, err := Settings(body)
	if err != nil {
		return credential, err
	}
	secret, err := s.secrets.Open(nil, nil, body.Sealed, sealedFor(id, credential))
	if err != nil {
		return credential, fmt.Errorf("decrypt the storage credential %s: %w", id, err)
	}
	credential.Secret = remote.Secret(secret)
	return credential, nil
}
