package explorer

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"tarn/catalog"
	"tarn/engine/statement"
)

const auditQuery = `SELECT event_id, event_time, user_identity.email AS who, action_name, request_params, request_id, source_ip_address,
  user_agent, response.status_code AS status, response.error_message AS error
FROM system.access.audit
WHERE %s
ORDER BY event_time DESC, event_id DESC
LIMIT %d`

const browserTime = "2006-01-02T15:04"

type period struct {
	Name, Label string
	length      time.Duration
}

var periods = []period{
	{"day", "24 hours", 24 * time.Hour}, {"hour", "1 hour", time.Hour}, {"week", "7 days", 7 * 24 * time.Hour},
	{"month", "30 days", 30 * 24 * time.Hour}, {"year", "1 year", 366 * 24 * time.Hour},
}

var outcomes = map[string]string{"allowed": "= 200", "denied": "IN (401, 403)", "failed": "NOT IN (200, 401, 403)"}

// topic is a choice of records. The first leaves out what every page of the Explorer adds for its tree.
type topic struct{ Name, Label, condition string }

var topics = []topic{
	{"", "All but listings", "NOT (startswith(action_name, 'list') AND response.status_code = 200)"},
	{"all", "Everything", "true"},
	{"rows", "Rows read or written", "request_params['operation'] IN ('READ', 'WRITE')"},
	{"grants", "Grants and revokes", "action_name = 'updatePermissions'"},
	{"sign-ins", "Sign-ins", "action_name IN ('login', 'logout', 'tokenLogin', 'oidcLogin', 'mintOAuthToken')"},
}

type auditView struct {
	Form    url.Values
	Topics  []topic
	Periods []period
	Content partial
}

type auditRecords struct {
	Records      []record
	Period, Next string
}

func auditPage(v *visit) (_ response, err error) {
	view := auditView{Form: v.r.Form, Topics: topics, Periods: periods}
	view.Content, err = v.orFailure(v.searchAudit())
	return page{Title: "Audit log", Section: "audit", Body: partial{"audit", view}}, err
}

// searchAudit reads the log as anyone else does, by SQL. What was typed goes in as parameters.
func (v *visit) searchAudit() (partial, error) {
	until, err := v.time("until", browserTime)
	if err != nil {
		return partial{}, err
	}
	request := statement.Request{TextParameters: map[string]statement.TextParameter{}}
	conditions := []string{topics[max(0, slices.IndexFunc(topics, func(t topic) bool { return t.Name == v.field("what") }))].condition}
	where := func(condition, name, sqlType, value string) {
		if value != "" {
			conditions, request.TextParameters[name] = append(conditions, condition), statement.TextParameter{Type: sqlType, Value: &value}
		}
	}
	length := periods[max(0, slices.IndexFunc(periods, func(p period) bool { return p.Name == v.field("period") }))].length
	where("event_time >= :since", "since", "TIMESTAMP", cmp.Or(until, time.Now()).UTC().Add(-length).Format(time.RFC3339))
	if !until.IsZero() {
		where("event_time < :until", "until", "TIMESTAMP", until.Format(time.RFC3339))
	}
	where("request_params['full_name_arg'] = :object", "object", "", catalog.Fold(v.field("object")))
	where("lower(user_identity.email) = :who", "who", "", catalog.Fold(v.field("who")))
	if where("contains(lower(action_name), :action)", "action", "", catalog.Fold(v.field("action"))); v.field("action") != "" && v.field("what") == "" {
		conditions = conditions[1:] // the action may be a listing
	}
	if at, id, paged := strings.Cut(v.field("before"), " "); paged {
		where("event_time <= :at", "at", "TIMESTAMP", at)
		where("(event_time < :at OR event_id < :id)", "id", "", id)
	}
	if test, ok := outcomes[v.field("outcome")]; ok {
		conditions = append(conditions, "response.status_code "+test)
	}
	request.SQL = fmt.Sprintf(auditQuery, strings.Join(conditions, " AND "), pageSize+1)
	rows, err := v.query(request)
	if err != nil {
		return partial{}, err
	}
	found := auditRecords{Records: rows.records(), Period: v.field("period")}
	if len(found.Records) > pageSize {
		last := rows.Cells[pageSize-1]
		found.Records, found.Next = found.Records[:pageSize], v.here("before", *last[1]+" "+*last[0])
	}
	return partial{"audit-records", found}, nil
}
