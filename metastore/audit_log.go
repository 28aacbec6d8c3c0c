package metastore

import (
	"context"
	"slices"
	"time"

	"tarn/audit"
	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/bounds"
)

var auditTable = systemTable{
	body: catalog.Body{
		Comment: "Every access, change and denial.",
		Columns: []datatype.Field{
			{Name: "event_id", Type: datatype.String},
			{Name: "event_time", Type: datatype.Timestamp},
			{Name: "event_date", Type: datatype.Date},
			{Name: "request_id", Type: datatype.String},
			{Name: "source_ip_address", Type: datatype.String},
			{Name: "user_agent", Type: datatype.String},
			{Name: "service_name", Type: datatype.String},
			{Name: "action_name", Type: datatype.String},
			{Name: "user_identity", Type: datatype.Struct(datatype.Field{Name: "email", Type: datatype.String})},
			{Name: "request_params", Type: datatype.Map(datatype.String, datatype.String)},
			{Name: "response", Type: datatype.Struct(
				datatype.Field{Name: "status_code", Type: datatype.Int},
				datatype.Field{Name: "error_message", Type: datatype.String},
				datatype.Field{Name: "result", Type: datatype.String},
			)},
		},
	},
	needed: func(ctx context.Context, c *Call, _ *catalog.Object, condition bounds.Condition, add func(...any) error) error {
		var filter audit.Filter
		narrowAudit(&filter, condition)
		return c.m.log.Scan(ctx, filter, func(r *audit.Record) error {
			return add(r.ID(), r.Time, r.Time, r.RequestID, r.SourceIP, r.UserAgent, r.Service, r.Action,
				[]any{datatype.NullIfEmpty(r.Principal)}, r.Params, []any{r.Status, datatype.NullIfEmpty(r.Error), nil})
		})
	},
}

// The positions of the columns that narrow a scan.
const auditTime, auditDate, auditAction, auditIdentity, auditParams = 1, 2, 7, 8, 9

// narrowAudit adds to a filter what it can express of a condition.
func narrowAudit(filter *audit.Filter, condition bounds.Condition) {
	switch {
	case condition.Operator == bounds.And:
		for _, term := range condition.Terms {
			narrowAudit(filter, term)
		}
	case condition.Path == nil:
	case condition.Path[0] == auditTime:
		narrowAuditTime(filter, condition, time.Microsecond)
	case condition.Path[0] == auditDate:
		narrowAuditTime(filter, condition, 24*time.Hour)
	case condition.Operator == bounds.Entry && condition.Path[0] == auditParams && condition.Values[0] == "full_name_arg":
		filter.Objects = textsIn(condition.Terms[0], filter.Objects)
	case condition.Path[0] == auditAction:
		filter.Actions = textsIn(condition, filter.Actions)
	case slices.Equal(condition.Path, []int{auditIdentity, 0}):
		filter.Principals = textsIn(condition, filter.Principals)
	}
}

// narrowAuditTime takes a condition on a count of units since 1970.
func narrowAuditTime(filter *audit.Filter, condition bounds.Condition, unit time.Duration) {
	at := func(value any, plus int64) time.Time { // no record lies outside these years, and Postgres knows them all
		count := min(max(value.(int64), 0), time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC).UnixMicro()/unit.Microseconds())
		return time.UnixMicro((count + plus) * unit.Microseconds())
	}
	if slices.Contains([]bounds.Operator{bounds.In, bounds.Greater, bounds.AtLeast}, condition.Operator) {
		if from := at(condition.Values[0], 0); from.After(filter.From) {
			filter.From = from
		}
	}
	if slices.Contains([]bounds.Operator{bounds.In, bounds.Less, bounds.AtMost}, condition.Operator) {
		if to := at(condition.Values[len(condition.Values)-1], 1).Add(-time.Microsecond); filter.To.IsZero() || to.Before(filter.To) {
			filter.To = to
		}
	}
}

func textsIn(condition bounds.Condition, otherwise []string) (texts []string) {
	if condition.Operator != bounds.In {
		return otherwise
	}
	for _, value := range condition.Values {
		texts = append(texts, value.(string))
	}
	return texts
}
