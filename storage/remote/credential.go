// Package remote owns the object stores (S3 and its likes, Azure and GCS): the credentials that open
// them, a [storage.Store] on each, and the short-lived credentials that are scoped to one folder.
//
// It is apart from package storage so that only those who open a store link the clouds' SDKs.
package remote

import (
	"net/url"
	"regexp"

	"tarn/internal/errs"
)

// Cloud is a family of stores, named by the scheme of its locations.
type Cloud string

// The clouds.
const (
	AWS   Cloud = "s3"
	Azure Cloud = "abfss"
	GCP   Cloud = "gs"
)

// Secret is text that neither prints nor encodes.
type Secret string

func (Secret) String() string { return "[redacted]" }

// GoString implements [fmt.GoStringer].
func (s Secret) GoString() string { return s.String() }

// MarshalText implements [encoding.TextMarshaler].
func (s Secret) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// Identity is who Tarn is to a cloud.
type Identity struct {
	Cloud Cloud `json:"cloud"`
	// Ambient uses the identity that the server runs as. A missing secret never implies it.
	Ambient bool `json:"ambient,omitempty"`
	// Client is an access key's id, an Azure application or managed identity, or a service account's email.
	// On Azure, a secret without a client is the storage account's key.
	Client string `json:"client,omitempty"`
	Secret Secret `json:"-"`
	// Tenant is an Azure application's directory.
	Tenant string `json:"tenant,omitempty"`
	// Role is assumed on AWS, with ExternalID.
	Role       string `json:"role,omitempty"`
	ExternalID string `json:"external_id,omitempty"`
}

// Endpoints replace a cloud's own addresses.
type Endpoints struct {
	Endpoint string `json:"endpoint,omitempty"`
	// TokenEndpoint is STS, Entra's authority, or Google's token service.
	TokenEndpoint string `json:"token_endpoint,omitempty"`
}

// Credential is all that it takes to open a store. Its JSON form holds no secret.
type Credential struct {
	Identity
	Endpoints
	Region string `json:"region,omitempty"`
	// KMSKey encrypts what Tarn writes: a KMS key on AWS and GCP, an encryption scope on Azure.
	KMSKey   string `json:"kms_key,omitempty"`
	ReadOnly bool   `json:"read_only,omitempty"`
	// AllowUncheckedCopies vends for writing even on a store that does not authorize the source of a copy.
	AllowUncheckedCopies bool `json:"allow_unchecked_copies,omitempty"`
}

const maxFieldBytes = 16 << 10

// The region and the tenant become part of an address, and the role's partition part of a policy.
var (
	namePattern = regexp.MustCompile(`^[a-zA-Z0-9-]*$`)
	rolePattern = regexp.MustCompile(`^arn:([a-z-]+):[a-z]+:[a-z0-9-]*:[^:\s]*:\S+$`)
)

// Check validates all but the secret, which may have been cleared.
func (c Credential) Check() error {
	for _, field := range []string{c.Client, string(c.Secret), c.Tenant, c.Role, c.ExternalID, c.Endpoint, c.TokenEndpoint, c.Region, c.KMSKey} {
		if len(field) > maxFieldBytes {
			return errs.Limitf("A field of a credential may be at most %d bytes long.", maxFieldBytes)
		}
	}
	switch {
	case !isEndpoint(c.Endpoint) || !isEndpoint(c.TokenEndpoint):
		return errs.BadValuef("An endpoint must be an http:// or https:// URL with no user, query or fragment.")
	case !namePattern.MatchString(c.Region) || !namePattern.MatchString(c.Tenant):
		return errs.BadValuef("A region or a directory id has only letters, digits and hyphens.")
	case c.Role != "" && !rolePattern.MatchString(c.Role):
		return errs.BadValuef("The role must be an ARN, such as arn:aws:iam::123456789012:role/lake.")
	}
	return nil
}

func isEndpoint(text string) bool {
	parsed, err := url.Parse(text)
	return text == "" || err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https") && parsed.Host != "" &&
		parsed.User == nil && parsed.RawQuery == "" && parsed.Fragment == ""
}
