// Package flight serves Arrow Flight SQL, the protocol of ADBC and of Arrow's JDBC driver.
//
// It keeps no state, so any replica can take any call. Statements, results and sessions are those of
// engine/statement: a ticket is a statement's id, and a prepared statement's handle holds its own text.
package flight

import (
	"crypto/tls"
	"time"

	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/keepalive"

	"tarn/engine"
	"tarn/engine/statement"
	"tarn/metastore"
	"tarn/server/httpx"
	"tarn/server/proxy"
)

// writeBuffer takes a few batches in one system call, where the default needs several for each.
const writeBuffer = 512 << 10

type service struct {
	flightsql.BaseServer
	engine *engine.Engine
	runner *statement.Runner
}

// protocol is the library's dispatch of calls to a service, with the few that Tarn takes itself.
type protocol struct {
	flight.FlightServer
	service *service
}

// New returns a server that is ready to serve. It speaks TLS if secure is not nil.
func New(
	m *metastore.Metastore, e *engine.Engine, runner *statement.Runner, secure *tls.Config, proxies proxy.Trusted, more ...grpc.ServerOption,
) (*grpc.Server, error) {
	s := &service{BaseServer: flightsql.BaseServer{Alloc: memory.DefaultAllocator}, engine: e, runner: runner}
	for id, value := range sqlInfo {
		if err := s.RegisterSqlInfo(id, value); err != nil {
			return nil, err
		}
	}
	door := gate{metastore: m, proxies: proxies}
	options := []grpc.ServerOption{
		grpc.InTapHandle(makeAbortable), grpc.StreamInterceptor(door.stream), grpc.WaitForHandlers(true),
		grpc.MaxRecvMsgSize(httpx.MaxBody), grpc.MaxHeaderListSize(httpx.MaxHeaders),
		grpc.WriteBufferSize(writeBuffer),
		// Pings find the clients that have vanished, whose statements are then canceled.
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: time.Minute, MaxConnectionIdle: 5 * time.Minute}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: 5 * time.Second, PermitWithoutStream: true}),
	}
	if secure != nil {
		options = append(options, grpc.Creds(credentials.NewTLS(secure)))
	}
	server := grpc.NewServer(append(options, more...)...)
	server.RegisterService(allStreams(), protocol{flightsql.NewFlightServer(s), s})
	return server, nil
}
