package metastore

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"tarn/catalog"
	"tarn/federation"
	"tarn/storage/remote"
)

// CreateConnection makes a connection of one of package federation's types, owned by the caller. It contacts nothing.
func (c *Call) CreateConnection(name catalog.Name, connectionType string, body catalog.Body) (Info, error) {
	given := body.Options
	return c.create(objectAction("create", catalog.Connection, name), catalog.Connection, name, &body, func(e *edit, created *catalog.Object) error {
		created.Format = connectionType
		e.draft.PutWithBody(created.Securable, &body)
		return c.m.sealConnection(e, created, &body, federation.Connection{Type: connectionType}, given)
	})
}

// AlterConnection changes a connection that the caller manages, wholly or not at all. Options, if there are any, replace
// all that it has. Its secret stays if they leave that out, unless they change its address.
func (c *Call) AlterConnection(ctx context.Context, name catalog.Name, alteration Alteration, options map[string]string) (Info, error) {
	if len(options) > 0 {
		alteration.amend = func(_ context.Context, e *edit, connection *catalog.Object, body *catalog.Body) error {
			old, err := c.m.unsealConnection(connection, body)
			if err != nil {
				return err
			}
			return c.m.sealConnection(e, connection, body, old, options)
		}
	}
	return c.Alter(ctx, catalog.Connection, name, alteration)
}

// sealConnection validates options, and stores them in a body that is not shared yet.
func (m *Metastore) sealConnection(e *edit, object *catalog.Object, body *catalog.Body, old federation.Connection, options map[string]string) error {
	next, err := old.With(options)
	if err != nil {
		return err
	}
	secrets := map[string]string{}
	for key, secret := range next.Secrets {
		secrets[key] = string(secret)
	}
	plain, _ := json.Marshal(secrets) // strings always encode
	body.Options, body.Sealed = next.Options, m.stores.secrets.Seal(nil, nil, plain, connectionSeal(object.ID, next))
	e.audited[0].params = append(e.audited[0].params, "connection_type", next.Type)
	for _, key := range slices.Sorted(maps.Keys(next.Options)) {
		e.audited[0].params = append(e.audited[0].params, key, next.Options[key])
	}
	return nil
}

// connectionSeal ties secrets to their record and address, so that they open nowhere else.
func connectionSeal(id catalog.ID, connection federation.Connection) []byte {
	return fmt.Appendf(nil, "connection %s %s", id, connection.Address())
}

func (m *Metastore) unsealConnection(object *catalog.Object, body *catalog.Body) (federation.Connection, error) {
	connection := federation.Connection{Type: object.Format, Options: body.Options, Secrets: map[string]remote.Secret{}}
	plain, err := m.stores.secrets.Open(nil, nil, body.Sealed, connectionSeal(object.ID, connection))
	if err != nil {
		return connection, fmt.Errorf("decrypt the connection %s: %w", object.ID, err)
	}
	return connection, json.Unmarshal(plain, &connection.Secrets)
}

// CreateForeignCatalog makes a catalog that shows what a connection reaches. It contacts nothing.
func (c *Call) CreateForeignCatalog(name catalog.Name, connectionName string, body catalog.Body) (Info, error) {
	given := body.Options
	attempted := objectAction("create", catalog.Catalog, name, "connection_name", connectionName)
	return c.create(attempted, catalog.Catalog, name, &body, func(e *edit, created *catalog.Object) error {
		connection, err := e.find(catalog.Connection, catalog.Name{connectionName})
		if err != nil {
			return err
		}
		if err := e.subject.Require(connection, catalog.CreateForeignCatalog); err != nil {
			return err
		}
		if body.Options, err = federation.CatalogOptions(connection.Format, given); err != nil {
			return err
		}
		created.Foreign, created.Connection = true, connection.ID
		e.draft.PutWithBody(created.Securable, &body)
		return nil
	})
}

// withConnection names a foreign catalog's connection, and keeps a connection's options for those who may use or manage it.
func (v *view) withConnection(info Info) Info {
	if info.Connection != "" {
		if connection := v.snapshot.Object(info.Connection); connection != nil && v.subject.Knows(connection) {
			info.ConnectionName = connection.Name
		}
	}
	if info.Kind == catalog.Connection && info.Body != nil && !v.subject.Held(info.Object).Has(catalog.UseConnection) && !v.subject.Manages(info.Object) {
		info.Body = &catalog.Body{Comment: info.Comment, Properties: info.Properties}
	}
	return info
}

// catalogsOn returns the foreign catalogs of a connection.
func (v *view) catalogsOn(connection *catalog.Object) (users []*catalog.Securable) {
	for user := range v.snapshot.Children(connection.Container, catalog.Catalog, "") {
		if user.Connection == connection.ID {
			users = append(users, user.Securable)
		}
	}
	return users
}
