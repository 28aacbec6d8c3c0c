package metastore

import (
	"time"

	"tarn/catalog"
	"tarn/identity"
	"tarn/internal/errs"
)

// visit is what a recipient's call knows of it. Inside a share, the call's subject is the share's owner.
type visit struct {
	// key finds the token.
	key       string
	recipient *catalog.Object
	token     catalog.RecipientToken
	// properties are loaded on the way into a share.
	properties map[string]string
}

// standIn is a recipient as audit records and guardrails meet it. It is nil for none.
func standIn(recipient *catalog.Object) *catalog.Principal {
	if recipient == nil {
		return nil
	}
	return &catalog.Principal{ID: recipient.ID, Kind: catalog.PrincipalKind(catalog.Recipient), Name: "recipient:" + recipient.Name}
}

// EnterAsRecipient is [Metastore.Enter] for Delta Sharing. The call can change nothing, since it has no principal's credential.
func (m *Metastore) EnterAsRecipient(request Request) (*Call, error) {
	return m.visit(request, request.Token.RecipientKey())
}

func (m *Metastore) visit(request Request, key string) (*Call, error) {
	request.visit, request.credential = &visit{key: key}, identity.Secret("")
	return m.admit(request)
}

func (c *Call) authenticateRecipient(snapshot *catalog.Snapshot, now time.Time) (err error) {
	v := c.request.visit
	if v.recipient, v.token, err = identity.AdmitRecipient(snapshot, v.key, c.request.SourceIP, now); err != nil {
		return c.m.turnAway(c.request, standIn(v.recipient), err)
	}
	c.view = viewFor(snapshot, standIn(v.recipient), now)
	return nil
}

// Actor names whoever made the request: its caller, or a recipient.
func (c *Call) Actor() string {
	if v := c.request.visit; v != nil {
		return standIn(v.recipient).Name
	}
	return c.Caller().Name
}

// RecipientProperty is a property of the recipient whose call this is, or nil for a principal's call.
func (c *Call) RecipientProperty(key string) (*string, error) {
	if c.request.visit == nil {
		return nil, nil
	}
	if err := c.requireOwnDefinitions(); err != nil {
		return nil, err
	}
	value, err := c.request.visit.property(key)
	return &value, err
}

func (v *visit) property(key string) (string, error) {
	if key == "databricks.name" {
		return v.recipient.Name, nil
	}
	if value, has := v.properties[key]; has {
		return value, nil
	}
	return "", errMissingProperty() // NULL could open rows, as in coalesce(current_recipient('region'), region) = region
}

const missingPropertyClass = "RECIPIENT_PROPERTY_NOT_FOUND"

func errMissingProperty() error {
	return errs.Invalidf(missingPropertyClass, "The recipient lacks a property that decides what it may read. The provider must set it.")
}

// Identity is whom current_user() and is_member() describe. A recipient is in no group.
func (c *Call) Identity() (name string, groups []string, _ error) {
	if c.request.visit == nil {
		return c.Actor(), c.CallerGroups(), nil
	}
	return c.Actor(), nil, c.requireOwnDefinitions()
}

// requireOwnDefinitions lets only the views and functions of the share's owner ask about a recipient. Another's could
// show it more than they show that owner, who chooses its name and properties.
func (c *Call) requireOwnDefinitions() error {
	for _, object := range c.entered {
		if !c.subject.Caller().Is(object.Owner) {
			return errs.Deniedf("%s depends on who reads it, so only its owner can share it.", object.SQL())
		}
	}
	return nil
}
