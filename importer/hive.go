package importer

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/apache/thrift/lib/go/thrift"
)

const (
	hivePort = "9083"
	// A metastore has a thread and a database connection for each of its clients.
	hiveConnections = 8
	hiveBatch       = 300
	// insertOnlyTables is a capability without which the metastore refuses a whole batch that has such a table.
	insertOnlyTables int32 = 2
)

// Hive is a Hive Metastore, from 2.3 on, that speaks Thrift's binary protocol without SASL. Its databases become schemas of Target.
type Hive struct {
	// Address is thrift://host:port.
	Address, Target string
	Framed          bool
}

type hiveClient struct {
	Hive
	// connections has a place for each, which is nil until it is needed.
	connections chan thrift.TTransport
}

func (h Hive) find(ctx context.Context, options Options, found func(*Object)) error {
	if h.Address = strings.TrimSuffix(strings.TrimPrefix(h.Address, "thrift://"), "/"); strings.ContainsAny(h.Address, "/,") {
		return fmt.Errorf("name one metastore as thrift://HOST:PORT, not %q", h.Address)
	}
	if _, _, err := net.SplitHostPort(h.Address); err != nil {
		h.Address = net.JoinHostPort(h.Address, hivePort)
	}
	// They last until the process ends, since partitions are read later.
	client := hiveClient{h, make(chan thrift.TTransport, hiveConnections)}
	for range hiveConnections {
		client.connections <- nil
	}
	return findInWarehouse(ctx, client, h.Target, options, found)
}

// call returns a method's result.
func (h hiveClient) call(ctx context.Context, method string, arguments record) (_ any, err error) {
	settings := &thrift.TConfiguration{ConnectTimeout: sourceTimeout, SocketTimeout: sourceTimeout}
	connection := <-h.connections
	defer func() { h.connections <- connection }()
	if connection == nil {
		socket, err := (&net.Dialer{Timeout: sourceTimeout}).DialContext(ctx, "tcp", h.Address)
		if err != nil {
			return nil, err
		}
		if connection = thrift.NewTSocketFromConnConf(socket, settings); h.Framed {
			connection = thrift.NewTFramedTransportConf(connection, settings)
		} else {
			connection = thrift.NewTBufferedTransport(connection, 64<<10)
		}
	}
	result, protocol := record{}, thrift.NewTBinaryProtocolConf(connection, settings)
	if _, err := thrift.NewTStandardClient(protocol, protocol).Call(ctx, method, arguments, result); err != nil {
		connection.Close()
		connection = nil
		return nil, fmt.Errorf("call %s at %s, which must be a Hive Metastore without Kerberos or TLS: %w", method, h.Address, err)
	}
	for id := range result {
		if id != 0 { // the others are exceptions
			return nil, fmt.Errorf("the metastore refused %s: %s", method, result.record(id).text(1))
		}
	}
	return result[0], nil
}

func (h hiveClient) databases(ctx context.Context) (all []database, _ error) {
	names, err := h.call(ctx, "get_all_databases", record{})
	if err != nil {
		return nil, err
	}
	for _, name := range listOf[string](names) {
		described, err := h.call(ctx, "get_database", record{1: name})
		if err != nil {
			return nil, err
		}
		all = append(all, database{Name: name, Description: as[record](described).text(2)})
	}
	return all, nil
}

func (h hiveClient) tables(ctx context.Context, database string, visit func(hiveTable)) error {
	names, err := h.call(ctx, "get_all_tables", record{1: database})
	if err != nil {
		return err
	}
	for batch := range slices.Chunk(listOf[string](names), hiveBatch) {
		request := record{1: database, 2: batch, 3: record{1: []int32{insertOnlyTables}}}
		answer, err := h.call(ctx, "get_table_objects_by_name_req", record{1: request})
		if err != nil {
			return err
		}
		for _, table := range listOf[record](as[record](answer)[1]) {
			visit(hiveTable{
				Name: table.text(1), StorageDescriptor: descriptorOf(table.record(7)), PartitionKeys: columnsOf(table[8]),
				Parameters: as[map[string]string](table[9]), TableType: table.text(12),
			})
		}
	}
	return nil
}

func (h hiveClient) partitions(ctx context.Context, database, table string, visit func(partition)) error {
	const all int16 = -1
	names, err := h.call(ctx, "get_partition_names", record{1: database, 2: table, 3: all})
	if err != nil {
		return err
	}
	for batch := range slices.Chunk(listOf[string](names), hiveBatch) {
		answer, err := h.call(ctx, "get_partitions_by_names", record{1: database, 2: table, 3: batch})
		if err != nil {
			return err
		}
		for _, p := range listOf[record](answer) {
			visit(partition{Values: listOf[string](p[1]), StorageDescriptor: descriptorOf(p.record(6))})
		}
	}
	return nil
}

func descriptorOf(r record) storageDescriptor {
	return storageDescriptor{
		Columns: columnsOf(r[1]), Location: r.text(2), InputFormat: r.text(3), SerdeInfo: serde{as[map[string]string](r.record(7)[3])},
	}
}

func columnsOf(list any) (columns []hiveColumn) {
	for _, column := range listOf[record](list) {
		columns = append(columns, hiveColumn{Name: column.text(1), Type: column.text(2), Comment: column.text(3)})
	}
	return columns
}
