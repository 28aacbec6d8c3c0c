package statements

import (
	"cmp"
	"slices"
	"time"

	"tarn/dialect/analyze"
	"tarn/engine/result"
	"tarn/engine/statement"
	"tarn/internal/errs"
	api "tarn/openapi/sqlapi"
)

func decodeRequest(body *api.StatementRequest) (r statement.Request, err error) {
	r = statement.Request{
		SQL: body.Statement, SessionID: body.SessionID, Namespace: analyze.Namespace{Catalog: body.Catalog, Schema: body.Schema},
		Result: result.Options{
			Format: cmp.Or(result.Format(body.Format), result.JSON), Disposition: cmp.Or(result.Disposition(body.Disposition), result.Inline),
			RowLimit: body.RowLimit, ByteLimit: body.ByteLimit,
		},
	}
	r.Wait, err = time.ParseDuration(cmp.Or(body.WaitTimeout, "10s"))
	r.CancelAfterWait = body.OnWaitTimeout == "CANCEL" && r.Wait > 0
	switch format, disposition := r.Result.Format, r.Result.Disposition; {
	case err != nil || r.Wait != 0 && (r.Wait < 5*time.Second || r.Wait > 50*time.Second):
		return r, errs.BadValuef("wait_timeout must be 0s, or 5s to 50s.")
	case !slices.Contains([]string{"", "CONTINUE", "CANCEL"}, body.OnWaitTimeout):
		return r, errs.BadValuef("on_wait_timeout must be CONTINUE or CANCEL.")
	case !slices.Contains([]result.Disposition{result.Inline, result.Links, result.InlineIfSmall}, disposition):
		return r, errs.BadValuef("disposition must be INLINE, EXTERNAL_LINKS or INLINE_OR_EXTERNAL_LINKS.")
	case format != result.JSON && (format != result.Arrow && format != result.CSV || disposition == result.Inline):
		return r, errs.BadValuef("format must be JSON_ARRAY or, with the disposition EXTERNAL_LINKS, ARROW_STREAM or CSV.")
	case body.RowLimit < 0 || body.ByteLimit < 0:
		return r, errs.BadValuef("row_limit and byte_limit cannot be negative.")
	case r.SessionID != "" && r.Namespace != analyze.Namespace{}:
		return r, errs.BadValuef("A statement with a session_id takes its catalog and schema from the session. Run USE to change them.")
	}
	r.Tags = map[string]string{}
	for _, tag := range body.QueryTags {
		r.Tags[tag.Key] = tag.Value
	}
	names, values := make([]string, len(body.Parameters)), make([]statement.TextParameter, len(body.Parameters))
	for i, parameter := range body.Parameters {
		names[i], values[i] = parameter.Name, statement.TextParameter{Type: parameter.Type, Value: parameter.Value}
	}
	r.TextParameters, err = statement.NameParameters(names, values)
	return r, err
}
