package thrift

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"

	"tarn/catalog"
	"tarn/dialect/analyze"
	"tarn/engine/statement"
	"tarn/internal/errs"
)

// secretBytes is the length that drivers expect. It guards nothing here: a handle serves only the principal that it was given to.
const secretBytes = 16

func identifierOf(id string, secret []byte) identifier {
	guid := uuid.MustParse(id)
	return identifier{GUID: guid[:], Secret: append(secret, make([]byte, secretBytes-len(secret))...)}
}

// String is the id of a session or statement. A malformed one names none.
func (i identifier) String() string {
	id, _ := uuid.FromBytes(i.GUID)
	return id.String()
}

// parameters lists, in order, the settings that are a session's. Drivers add some of the protocol's own, which their requests repeat.
func parameters(configuration map[string]string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(configuration)), func(name string) bool { return strings.HasPrefix(name, "spark.thriftserver.") })
}

func (x exchange) openSession(ctx context.Context, request openSessionRequest) (opened openSessionReply, _ error) {
	session := statement.SessionIn(analyze.Namespace{Catalog: catalog.Fold(request.Namespace.Catalog), Schema: catalog.Fold(request.Namespace.Schema)})
	for _, name := range parameters(request.Configuration) {
		if err := session.Set(name, request.Configuration[name]); err != nil {
			return opened, err
		}
	}
	for _, info := range request.Infos {
		opened.Infos = append(opened.Infos, infoValue{infos[info]})
	}
	id, err := x.runner.OpenSession(ctx, x.call, session)
	opened.Protocol, opened.MultipleCatalogs, opened.Configuration = protocolVersion, true, map[string]string{}
	opened.Session, opened.Namespace = &sessionHandle{identifierOf(id, nil)}, &namespace{session.Namespace.Catalog, session.Namespace.Schema}
	return opened, err
}

func (x exchange) closeSession(ctx context.Context, request sessionRequest) (reply, error) {
	return reply{}, errs.Ignore(x.runner.CloseSession(ctx, x.call, request.Session.ID.String()), errs.NotFound) // one that has expired is as good as closed
}

// infos has ODBC's numbers for the server's name, the escape in patterns, the product, its version and the quote around names.
var infos = map[int32]string{13: "Tarn", 14: `\`, 17: "Tarn", 18: "1", 29: "`"}

func (x exchange) info(_ context.Context, request infoRequest) (infoReply, error) {
	const action = "getThriftInfo"
	err := x.call.AdmitStatement(action)
	if err == nil && infos[request.Info] == "" {
		err = errs.Unsupportedf("The info type %d", request.Info)
	}
	x.call.NoteStatement(action, "", err)
	return infoReply{Value: infoValue{infos[request.Info]}}, err
}
