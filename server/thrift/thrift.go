// Package thrift serves TCLIService, the protocol that Databricks' SQL drivers speak by default: binary Thrift,
// one call to an HTTP POST.
//
// It keeps no state, so any replica can take any call. Sessions and operations are the sessions and statements of
// engine/statement, and so are the calls for metadata. Start at [calls].
package thrift

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"reflect"
	"strconv"

	wire "github.com/apache/thrift/lib/go/thrift"
	"github.com/go-chi/chi/v5"

	"tarn/engine/statement"
	"tarn/internal/errs"
	"tarn/metastore"
	"tarn/server/httpx"
)

// exchange is one authenticated call.
type exchange struct {
	runner *statement.Runner
	call   *metastore.Call
}

var calls = map[string]method{
	"OpenSession":          methodOf(exchange.openSession),
	"CloseSession":         methodOf(exchange.closeSession),
	"GetInfo":              methodOf(exchange.info),
	"ExecuteStatement":     methodOf(exchange.execute),
	"GetOperationStatus":   methodOf(exchange.state),
	"GetResultSetMetadata": methodOf(exchange.metadata),
	"FetchResults":         methodOf(exchange.fetch),
	"CancelOperation":      methodOf(exchange.cancel),
	"CloseOperation":       methodOf(exchange.closeOperation),
	"GetCatalogs":          methodOf(exchange.catalogs),
	"GetSchemas":           methodOf(exchange.schemas),
	"GetTables":            methodOf(exchange.tables),
	"GetColumns":           methodOf(exchange.columns),
	"GetFunctions":         methodOf(exchange.functions),
	"GetPrimaryKeys":       methodOf(exchange.primaryKeys),
	"GetCrossReference":    methodOf(exchange.references),
	"GetTableTypes":        methodOf(exchange.tableTypes),
	"GetTypeInfo":          methodOf(exchange.types),
}

// method decodes a call's arguments and answers it. The result is a message whether or not the call fails; report words that.
type method func(x exchange, d *decoder, report func(error) status) (result any)

func methodOf[Request, Reply any, Failable interface {
	*Reply
	fail(status)
}](handle func(exchange, context.Context, Request) (Reply, error)) method {
	return func(x exchange, d *decoder, report func(error) status) any {
		var arguments struct {
			Request Request `id:"1"`
		}
		var result struct {
			Reply Reply `id:"0"`
		}
		err := d.decode(reflect.ValueOf(&arguments).Elem(), 0)
		if err == nil {
			err = x.call.Run(func() (err error) {
				result.Reply, err = handle(x, d.ctx, arguments.Request)
				return err
			})
		} else if !errs.Is(err, errs.TooLarge) {
			err = httpx.Malformed(err)
		}
		if err != nil {
			result.Reply = *new(Reply)
			Failable(&result.Reply).fail(report(err))
		}
		return result
	}
}

// Mount adds the protocol's routes. Any warehouse will do.
func Mount(router chi.Router, gate httpx.Gate, runner *statement.Runner) {
	gate.Fail = refuse
	handler := gate.Enter(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := (exchange{runner, httpx.Call(r.Context())}).serve(w, r); err != nil {
			refuse(w, r, err)
		}
	}))
	router.Method(http.MethodPost, "/sql/1.0/warehouses/{id}", handler)
	router.Method(http.MethodPost, "/sql/1.0/endpoints/{id}", handler)
}

// refuse answers in HTTP's terms. Drivers show the header, and try again after a 429 or 503.
func refuse(w http.ResponseWriter, r *http.Request, err error) {
	quoted := strconv.QuoteToASCII(errs.From(err).Error())
	w.Header().Set("X-Thriftserver-Error-Message", quoted[1:len(quoted)-1])
	httpx.Fail(w, r, err)
}

func (x exchange) serve(w http.ResponseWriter, r *http.Request) error {
	ctx := r.Context()
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return httpx.Malformed(err)
	}
	in := wire.NewTBinaryProtocolConf(&wire.TMemoryBuffer{Buffer: bytes.NewBuffer(body)}, &wire.TConfiguration{MaxMessageSize: httpx.MaxBody})
	name, kind, sequence, err := in.ReadMessageBegin(ctx)
	if err != nil || kind != wire.CALL {
		return httpx.Malformed(errors.New("it is not a call in Thrift's binary protocol"))
	}
	if calls[name] == nil {
		return errs.Unsupportedf("The Thrift call %.100q", name)
	}
	var failure error
	result := calls[name](x, &decoder{ctx: ctx, in: in}, func(err error) status {
		// A fetch that has failed may have moved on, so it must not be repeated blindly.
		if errs.From(err).Code.Passing() && name != "FetchResults" {
			failure = err
			return status{}
		}
		return statusOf(httpx.Report(w, r, err))
	})
	if failure != nil {
		return failure
	}
	w.Header().Set("Content-Type", "application/x-thrift")
	out := wire.NewTBinaryProtocolConf(wire.NewStreamTransportW(w), nil)
	_ = out.WriteMessageBegin(ctx, name, wire.REPLY, sequence)
	encode(ctx, out, reflect.ValueOf(result))
	_ = out.Flush(ctx) // if this fails, the client has gone
	return nil
}

var sqlStates = map[errs.Code]string{
	errs.Invalid: "42000", errs.Denied: "42501", errs.NotFound: "42704", errs.Exists: "42710", errs.Conflict: "40001",
	errs.Unsupported: "0A000", errs.TooLarge: "54000", errs.Canceled: "HY008", errs.OutcomeUnknown: "40003",
}

func statusOf(failure *errs.Error) status {
	message := new(failure.Error())
	return status{Code: statusError, SQLState: new(cmp.Or(sqlStates[failure.Code], "HY000")), Message: message, DisplayMessage: message}
}
