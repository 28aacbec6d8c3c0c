package metastore

import (
	"context"
	"slices"
	"strings"

	"tarn/catalog"
	"tarn/federation"
	"tarn/internal/errs"
	"tarn/lineage"
)

// kafkaScheme starts the path that lineage knows a connection's topics by.
const kafkaScheme = "kafka://"

// ReadKafka authorizes and audits reading topics through a connection. It returns their path too.
func (c *Call) ReadKafka(ctx context.Context, topics *federation.KafkaRead) (_ *federation.Cluster, path string, err error) {
	name := catalog.Name{topics.Connection}
	if topics.Connection == "" {
		if name, err = c.connectionTo(ctx, topics.Servers); err != nil {
			return nil, "", err
		}
	}
	attempted := c.useAction(catalog.Connection, name, "READ")
	attempted.params = append(attempted.params, "topics", topics.Subject)
	cluster, err := read(c, attempted, func() (*federation.Cluster, error) {
		connection, err := c.find(catalog.Connection, name)
		if err == nil {
			err = c.useConnection(connection)
		}
		if err != nil {
			return nil, err
		}
		if path = kafkaScheme + connection.Name + "/" + topics.Subject; connection.Format != federation.Kafka {
			return nil, errs.Invalidf("WRONG_COMMAND_FOR_OBJECT_TYPE", "read_kafka needs a connection of the type KAFKA, and %s is none.", name.SQL())
		}
		body, err := c.m.body(ctx, connection)
		if err != nil {
			return nil, err
		}
		if topics.Servers != nil && !reaches(body, topics.Servers) {
			return nil, errs.BadValuef("The bootstrapServers are not those of the connection %s.", name.SQL())
		}
		target := federation.Target{Catalog: connection.FullName().SQL()}
		if target.Connection, err = c.m.unsealConnection(connection, body); err != nil {
			return nil, err
		}
		return federation.OpenCluster(target, c.m.sources.guard)
	})
	return cluster, path, err
}

func (c *Call) useConnection(connection *catalog.Object) error {
	claim, err := c.subject.UseConnection(connection)
	if err == nil {
		c.permits = append(c.permits, claim)
	}
	return err
}

func reaches(connection *catalog.Body, servers []string) bool {
	return slices.ContainsFunc(federation.Brokers(connection.Options["bootstrap_servers"]), func(broker string) bool { return slices.Contains(servers, broker) })
}

// connectionTo finds the one connection that the caller may use for some of a cluster's servers.
func (c *Call) connectionTo(ctx context.Context, servers []string) (name catalog.Name, _ error) {
	for connection := range c.snapshot.Children(c.snapshot.Root(), catalog.Connection, "") {
		if connection.Format != federation.Kafka || !c.subject.Held(connection).Has(catalog.UseConnection) {
			continue
		}
		switch body, err := c.m.body(ctx, connection); {
		case err != nil:
			return nil, err
		case !reaches(body, servers):
		case name != nil:
			return nil, errs.BadValuef("Several connections have these bootstrapServers. Name one, as in connection => '%s'.", name)
		default:
			name = connection.FullName()
		}
	}
	if name == nil {
		return nil, c.record(action{catalogService, "getConnection", []string{"operation", "READ"}}, errs.New(errs.NotFound, "CONNECTION_NOT_FOUND",
			"No connection that you may use has these bootstrapServers. Make one: CREATE CONNECTION name TYPE kafka OPTIONS (bootstrap_servers '…')."))
	}
	return name, nil
}

// topicsNode is a dataset that its connection governs.
func (c *Call) topicsNode(path string) (_ lineage.Node, known bool) {
	name, _, _ := strings.Cut(strings.TrimPrefix(path, kafkaScheme), "/")
	connection := c.snapshot.Find(catalog.Connection, catalog.Name{name})
	if connection == nil {
		return lineage.Node{}, false
	}
	return lineage.Node{ID: connection.ID, Type: lineage.DatasetType, Path: path}, true
}
