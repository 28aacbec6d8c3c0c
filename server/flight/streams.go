package flight

import (
	"context"
	"slices"
	"time"

	generated "github.com/apache/arrow-go/v18/arrow/flight/gen/flight"
	"google.golang.org/grpc"
	"google.golang.org/grpc/tap"
)

// allStreams is Flight's service with each unary method as a stream, which looks the same on the wire. gRPC reads a unary
// call's message before any interceptor runs, so a stranger could fill the memory, or stall for ever.
func allStreams() *grpc.ServiceDesc {
	service := generated.FlightService_ServiceDesc
	service.Streams = slices.Clone(service.Streams)
	for _, method := range service.Methods {
		service.Streams = append(service.Streams, grpc.StreamDesc{
			StreamName: method.MethodName, ServerStreams: true,
			Handler: func(server any, stream grpc.ServerStream) error {
				reply, err := method.Handler(server, stream.Context(), stream.RecvMsg, nil)
				if err != nil {
					return err
				}
				return stream.SendMsg(reply)
			},
		})
	}
	service.Methods = nil
	return &service
}

type abortKey struct{}

// makeAbortable runs before a stream exists, the only time at which gRPC takes a context that can interrupt its reads and writes.
func makeAbortable(ctx context.Context, _ *tap.Info) (context.Context, error) {
	ctx, abort := context.WithCancel(ctx)
	return context.WithValue(ctx, abortKey{}, abort), nil
}

// admittedStream is aborted if its client takes too long over one message.
type admittedStream struct {
	grpc.ServerStream
	ctx context.Context
}

func (s admittedStream) Context() context.Context { return s.ctx }

func (s admittedStream) RecvMsg(message any) error {
	defer s.countdown().Stop()
	return s.ServerStream.RecvMsg(message)
}

func (s admittedStream) SendMsg(message any) error {
	defer s.countdown().Stop()
	return s.ServerStream.SendMsg(message)
}

func (s admittedStream) countdown() *time.Timer {
	return time.AfterFunc(from(s.ctx).patience, s.ctx.Value(abortKey{}).(context.CancelFunc))
}
