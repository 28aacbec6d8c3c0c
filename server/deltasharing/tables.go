package deltasharing

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"tarn/catalog"
	"tarn/internal/errs"
	api "tarn/openapi/sharingapi"
	"tarn/server/httpx"
	"tarn/sharing"
)

const capabilitiesHeader, versionHeader = "Delta-Sharing-Capabilities", "Delta-Table-Version"

// request decodes the parts of one, and keeps the first fault that it finds.
type request struct {
	sharing.Reader
	lines
	fault error
}

func (h handlers) request(ctx context.Context, name catalog.Name, capabilities, idScheme string) *request {
	r := &request{Reader: sharing.Reader{Engine: h.engine, Call: httpx.Call(ctx), Table: name}}
	asked := map[string][]string{}
	for capability := range strings.SplitSeq(strings.ReplaceAll(strings.ToLower(capabilities), " ", ""), ";") {
		key, values, _ := strings.Cut(capability, "=")
		asked[key] = strings.Split(values, ",")
	}
	formats := asked["responseformat"]
	r.Client = sharing.Client{
		Parquet: formats == nil || slices.Contains(formats, "parquet"), Delta: slices.Contains(formats, "delta"), Features: asked["readerfeatures"],
	}
	r.lines = lines{table: name.Last(), promisesEnd: slices.Contains(asked["includeendstreamaction"], "true"), idScheme: strings.ToLower(idScheme)}
	r.require(r.Client.Parquet || r.Client.Delta, "The responseformat is parquet or delta.")
	r.require(slices.Contains([]string{"", "parquet", "delta"}, r.idScheme), "The header fileidhash is parquet or delta.")
	return r
}

func (r *request) require(holds bool, message string) {
	if !holds && r.fault == nil {
		r.fault = errs.BadValuef("%s", message)
	}
}

// moment is nil if neither is given.
func (r *request) moment(version *int64, timestamp string) *catalog.Moment {
	r.require(version == nil || timestamp == "", "Give a version or a timestamp, not both.")
	if version != nil {
		r.require(*version >= 0, "A version cannot be negative.")
		return &catalog.Moment{Version: *version}
	}
	if timestamp == "" {
		return nil
	}
	parsed, err := time.Parse(time.RFC3339Nano, timestamp)
	r.require(err == nil, "A timestamp must be in ISO 8601, such as 2026-01-31T18:00:00Z.")
	return &catalog.Moment{Time: &parsed}
}

func (r *request) page(maxFiles *int, token string) sharing.Page {
	page := sharing.Page{Token: token}
	if maxFiles != nil {
		page.MaxFiles = *maxFiles
		r.require(*maxFiles > 0, "maxFiles must be positive.")
	}
	r.ends = r.ends || page != sharing.Page{}
	return page
}

func (r *request) answer(read func() (*sharing.Answer, error)) (_ *lines, err error) {
	if r.fault != nil {
		return nil, r.Call.RefuseShared(r.Table, r.fault)
	}
	r.Answer, err = read()
	return &r.lines, err
}

type versionResponse int64

func (v versionResponse) VisitGetReceivedVersionResponse(w http.ResponseWriter) error {
	w.Header().Set(versionHeader, strconv.FormatInt(int64(v), 10))
	return nil
}

func (v versionResponse) VisitHeadReceivedTableResponse(w http.ResponseWriter) error {
	return v.VisitGetReceivedVersionResponse(w)
}

func (h handlers) version(ctx context.Context, name catalog.Name, from string) (versionResponse, error) {
	r := h.request(ctx, name, "", "")
	moment := cmp.Or(r.moment(nil, from), &catalog.Moment{})
	if r.fault != nil {
		return 0, r.Call.RefuseShared(name, r.fault)
	}
	version, err := r.Version(ctx, moment.Time)
	return versionResponse(version), err
}

func (h handlers) HeadReceivedTable(ctx context.Context, in api.HeadReceivedTableRequestObject) (api.HeadReceivedTableResponseObject, error) {
	return h.version(ctx, catalog.Name{in.Share, in.Schema, in.Table}, "")
}

func (h handlers) GetReceivedVersion(ctx context.Context, in api.GetReceivedVersionRequestObject) (api.GetReceivedVersionResponseObject, error) {
	return h.version(ctx, catalog.Name{in.Share, in.Schema, in.Table}, in.Params.StartingTimestamp)
}

func (h handlers) GetReceivedMetadata(ctx context.Context, in api.GetReceivedMetadataRequestObject) (api.GetReceivedMetadataResponseObject, error) {
	r := h.request(ctx, catalog.Name{in.Share, in.Schema, in.Table}, in.Params.DeltaSharingCapabilities, "")
	at := r.moment(in.Params.Version, in.Params.Timestamp)
	return r.answer(func() (*sharing.Answer, error) { return r.Metadata(ctx, at) })
}

func (h handlers) QueryReceivedTable(ctx context.Context, in api.QueryReceivedTableRequestObject) (api.QueryReceivedTableResponseObject, error) {
	r := h.request(ctx, catalog.Name{in.Share, in.Schema, in.Table}, in.Params.DeltaSharingCapabilities, in.Params.Fileidhash)
	body := cmp.Or(in.Body, &api.ReceivedQuery{})
	query := sharing.Query{
		At: r.moment(body.Version, body.Timestamp), Page: r.page(body.MaxFiles, body.PageToken), RefreshToken: body.RefreshToken,
		Hints: sharing.Hints{Predicates: body.PredicateHints, JSON: body.JSONPredicateHints, Limit: body.LimitHint}, WantsRefresh: body.IncludeRefreshToken,
	}
	r.require(body.LimitHint == nil || *body.LimitHint >= 0, "limitHint cannot be negative.")
	r.require(body.RefreshToken == "" || query.At == nil && body.StartingVersion == nil, "A refresh token does not go with a version or a timestamp.")
	if r.ends = r.ends || body.IncludeRefreshToken; body.StartingVersion == nil {
		r.require(body.EndingVersion == nil, "endingVersion needs startingVersion.")
		return r.answer(func() (*sharing.Answer, error) { return r.Query(ctx, query) })
	}
	r.require(query.At == nil, "startingVersion does not go with a version or a timestamp.")
	r.versionsProtocols = body.IncludeHistoricalProtocol
	changes := sharing.Changes{From: *r.moment(body.StartingVersion, ""), To: r.moment(body.EndingVersion, ""), Metadata: true, Protocols: r.versionsProtocols}
	return r.answer(func() (*sharing.Answer, error) { return r.Changes(ctx, changes, query.Page) })
}

func (h handlers) GetReceivedChanges(ctx context.Context, in api.GetReceivedChangesRequestObject) (api.GetReceivedChangesResponseObject, error) {
	p := in.Params
	r := h.request(ctx, catalog.Name{in.Share, in.Schema, in.Table}, p.DeltaSharingCapabilities, p.Fileidhash)
	from, to, page := r.moment(p.StartingVersion, p.StartingTimestamp), r.moment(p.EndingVersion, p.EndingTimestamp), r.page(p.MaxFiles, p.PageToken)
	r.require(from != nil, "Give startingVersion or startingTimestamp.")
	r.versionsProtocols = p.IncludeHistoricalProtocol
	return r.answer(func() (*sharing.Answer, error) {
		return r.Changes(ctx, sharing.Changes{From: *from, To: to, Feed: true, Metadata: p.IncludeHistoricalMetadata, Protocols: r.versionsProtocols}, page)
	})
}
