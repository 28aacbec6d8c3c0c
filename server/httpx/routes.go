package httpx

import (
	"net/http"

	"github.com/go-chi/chi/v5"
)

// Middleware wraps a route.
type Middleware = func(http.Handler) http.Handler

// Routes are those of one OpenAPI document, which Handlers must serve.
type Routes[Handlers any] struct {
	mount func(router chi.Router, handlers Handlers, middlewares []Middleware, fail failure)
}

type failure = func(http.ResponseWriter, *http.Request, error)

// Mount puts the routes behind the gate. Inner middlewares run after it, the last one first.
func (r Routes[Handlers]) Mount(router chi.Router, gate Gate, handlers Handlers, inner ...Middleware) {
	if gate.Fail == nil {
		gate.Fail = Fail
	}
	r.mount(router, handlers, append(inner, gate.Enter), gate.Fail)
}

// Generated takes a package's NewStrictHandlerWithOptions and HandlerWithOptions. The type parameters stand for the
// types that each generated package declares anew.
func Generated[
	Handlers, Server any,
	Wrapper ~func(http.Handler) http.Handler,
	Strict ~struct{ RequestErrorHandlerFunc, ResponseErrorHandlerFunc failure },
	Routing ~struct {
		BaseURL          string
		BaseRouter       chi.Router
		Middlewares      []Wrapper
		ErrorHandlerFunc failure
	},
](decode func(Handlers, []func(Handler, string) Handler, Strict) Server, route func(Server, Routing) http.Handler) Routes[Handlers] {
	return Routes[Handlers]{func(router chi.Router, handlers Handlers, middlewares []Middleware, fail failure) {
		reject := func(w http.ResponseWriter, r *http.Request, err error) { fail(w, r, Malformed(err)) }
		server := decode(handlers, []func(Handler, string) Handler{Run}, Strict{RequestErrorHandlerFunc: reject, ResponseErrorHandlerFunc: fail})
		wrappers := Map(middlewares, func(m Middleware) Wrapper { return m })
		route(server, Routing{BaseRouter: router, Middlewares: wrappers, ErrorHandlerFunc: reject})
	}}
}
