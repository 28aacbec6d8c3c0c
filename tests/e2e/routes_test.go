package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"tarn/catalog"
	"tarn/internal/client"
	"tarn/openapi"
	"tarn/tests/harness"
)

// TestEveryRouteAgainstEveryPrivilege calls each operation of the API documents with no token, as each
// probe, and as an admin whom a guardrail denies everything. Exactly those whom routeRules names must
// succeed, and each answer must have its audit record.
func TestEveryRouteAgainstEveryPrivilege(t *testing.T) {
	t.Parallel()
	w := newRouteWorld(t)
	guarded := slices.DeleteFunc(slices.Sorted(maps.Keys(w.routes)), func(id string) bool { return routeRules[id].needs == public })
	// Operations on guardrails leave some behind, which would slow the rest.
	slices.SortStableFunc(guarded, func(a, b string) int { return strings.Count(a, "Guardrail") - strings.Count(b, "Guardrail") })
	for _, id := range guarded {
		w.checkRoute(id, routeRules[id])
	}
	w.checkAuditRecords()
}

type routeWorld struct {
	t      *testing.T
	server *harness.Server
	// routes has the method and path of each operation.
	routes map[string]string
	// probes has the token of a user for each set of privileges that is worth trying.
	probes map[catalog.Privileges]string
	values map[string]string
	// answers has, by request id, those that must be in the audit log.
	answers map[string]routeAnswer
}

type routeAnswer struct {
	what, body, requestID string
	status                int
}

var useBoth = catalog.SetOf(catalog.UseCatalog, catalog.UseSchema)

func (r routeRule) alternatives(t *testing.T) (sets []catalog.Privileges) {
	switch r.needs {
	case public, adminOnly:
		return nil
	case anyone:
		return []catalog.Privileges{0}
	}
	for alternative := range strings.SplitSeq(r.needs, "|") {
		var set catalog.Privileges
		names := strings.Split(alternative, "+")
		if names[0] == "USE" {
			set, names = useBoth, names[1:]
		}
		named, err := catalog.ParsePrivileges(names)
		harness.Must(t, err)
		sets = append(sets, set|named)
	}
	return sets
}

func (r routeRule) allows(t *testing.T, held catalog.Privileges) bool {
	if held.Has(catalog.AllPrivileges) {
		held |= ^catalog.OutsideAll &^ catalog.Metastore.Spec().Grantable
	}
	return slices.ContainsFunc(r.alternatives(t), func(needed catalog.Privileges) bool { return needed&^held == 0 })
}

// probeSets is no privilege, each single one with USE, each that a rule asks for together, and those less any one.
func (r routeRule) probeSets(t *testing.T) []catalog.Privileges {
	sets := []catalog.Privileges{0}
	for privilege := range (^catalog.Privileges(1)).All() {
		sets = append(sets, useBoth|catalog.SetOf(privilege))
	}
	for _, needed := range r.alternatives(t) {
		sets = append(sets, needed)
		for privilege := range needed.All() {
			sets = append(sets, needed&^catalog.SetOf(privilege))
		}
	}
	slices.Sort(sets)
	return slices.Compact(sets)
}

func probeName(set catalog.Privileges) string { return fmt.Sprintf("probe%x", uint64(set)) }

func newRouteWorld(t *testing.T) *routeWorld {
	w := &routeWorld{t: t, routes: map[string]string{}, probes: map[catalog.Privileges]string{}, answers: map[string]routeAnswer{}}
	api, err := openapi.Load()
	harness.Must(t, err)
	for route, operation := range api.Operations {
		w.routes[operation.ID] = route
		if rule, ok := routeRules[operation.ID]; !ok || (rule.needs == public) != operation.Public {
			t.Errorf("%s (%s) needs a rule in routeRules that agrees with its document", operation.ID, route)
		}
	}
	if t.Failed() || len(routeRules) != len(api.Operations) {
		t.Fatalf("there are %d rules for %d operations", len(routeRules), len(api.Operations))
	}
	w.server = harness.Serve(t)
	w.values = map[string]string{"N": "0", "LAKE": w.server.Lake}
	for _, rule := range routeRules {
		for _, set := range rule.probeSets(t) {
			if w.probes[set] == "" {
				w.probes[set] = w.server.Admin.NewUser(probeName(set)).Token
			}
		}
	}
	w.arrange(routeFixture)
	w.server.Admin.SQL("GRANT EXTERNAL USE SCHEMA ON CATALOG c TO admin; GRANT EXTERNAL USE LOCATION ON EXTERNAL LOCATION l0 TO admin")
	return w
}

var routeVariable, routeParameter = regexp.MustCompile(`\$[A-Z][A-Z_]*`), regexp.MustCompile(`\{[\w-]+\}`)

func (w *routeWorld) expand(text string) string {
	return routeVariable.ReplaceAllStringFunc(text, func(name string) string { return w.values[name[1:]] })
}

// arrange takes steps as the admin: "sql STATEMENTS", "grant TYPE NAME" to give each probe its privileges
// there, or an operation with its call. The fields of an operation's answer become variables, such as $ID.
func (w *routeWorld) arrange(steps []string) {
	for _, step := range steps {
		switch verb, rest, _ := strings.Cut(w.expand(step), " "); verb {
		case "sql":
			w.server.Admin.SQL(rest)
		case "grant":
			w.grantToProbes(strings.Fields(rest))
		default:
			answer := w.send(verb, rest, w.server.Admin.Token)
			if answer.status >= http.StatusMultipleChoices {
				w.t.Fatalf("%s: %s", step, answer.body)
			}
			var fields map[string]any
			decoder := json.NewDecoder(strings.NewReader(answer.body))
			decoder.UseNumber()
			_ = decoder.Decode(&fields) // some answers are empty
			for name, value := range fields {
				w.values[strings.ToUpper(strings.ReplaceAll(name, "-", "_"))] = fmt.Sprint(value)
			}
		}
	}
}

func (w *routeWorld) grantToProbes(typeAndName []string) {
	kind, err := catalog.ParseKind(typeAndName[0])
	harness.Must(w.t, err)
	var changes []map[string]any
	for set := range w.probes {
		if given := set & kind.Spec().Grantable; given != 0 {
			changes = append(changes, map[string]any{"principal": probeName(set), "add": slices.Collect(given.All())})
		}
	}
	w.server.Admin.Call("PATCH", client.Path(client.Unity+"/permissions", typeAndName...), map[string]any{"changes": changes}, nil)
}

func (w *routeWorld) send(id, call, token string) routeAnswer {
	method, path, _ := strings.Cut(w.routes[id], " ")
	call, body := w.expand(call), ""
	if at := strings.IndexAny(call, "{["); at >= 0 {
		call, body = call[:at], call[at:]
	}
	args := strings.Fields(call)
	path = routeParameter.ReplaceAllStringFunc(path, func(string) (arg string) {
		arg, args = args[0], args[1:]
		return arg
	})
	request, err := http.NewRequestWithContext(w.t.Context(), method, w.server.URL+path+strings.Join(args, ""), strings.NewReader(body))
	harness.Must(w.t, err)
	request.Header.Set("Content-Type", "application/json")
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultClient.Do(request)
	harness.Must(w.t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	harness.Must(w.t, err)
	return routeAnswer{body: string(content), status: response.StatusCode, requestID: response.Header.Get("X-Request-Id")}
}

func (w *routeWorld) checkRoute(id string, rule routeRule) {
	renew := func() {
		n, _ := strconv.Atoi(w.values["N"])
		w.values["N"] = strconv.Itoa(n + 1)
		w.arrange(rule.given)
	}
	try := func(who, token string, want bool) (succeeded bool) {
		answer := w.send(id, rule.call, token)
		answer.what = id + " as " + who
		good := answer.status < http.StatusMultipleChoices
		succeeded = good && strings.Contains(answer.body, rule.shows)
		if refused := answer.status == http.StatusForbidden || answer.status == http.StatusNotFound; succeeded != want || !good && !refused {
			w.t.Errorf("%s: got %d %.300s; should succeed: %t", answer.what, answer.status, answer.body, want)
		}
		if !constantRoutes[id] {
			w.answers[answer.requestID] = answer
		}
		return succeeded
	}
	renew()
	if answer := w.send(id, rule.call, ""); answer.status != http.StatusUnauthorized {
		w.t.Errorf("%s with no token: got %d %.300s", id, answer.status, answer.body)
	}
	for _, set := range rule.probeSets(w.t) {
		if try("a holder of ["+set.String()+"]", w.probes[set], rule.allows(w.t, set)) && !strings.HasPrefix(w.routes[id], "GET ") {
			renew()
		}
	}
	if !strings.Contains(id, "Guardrail") && !constantRoutes[id] {
		withGuardrail(w.server.Admin, "deny := true", func() { try("a denied admin", w.server.Admin.Token, false) })
	}
	// Coming last, this also shows that no refused call has used up what was given.
	try("the admin", w.server.Admin.Token, true)
}

func (w *routeWorld) checkAuditRecords() {
	recorded := map[string]bool{}
	for row := range strings.SplitSeq(w.server.Admin.SQL("SELECT request_id, response.status_code FROM system.access.audit"), "\n") {
		id, _, _ := strings.Cut(row, " | ")
		recorded[id], recorded[row] = true, true
	}
	for id, answer := range w.answers {
		if answer.status >= http.StatusMultipleChoices {
			id += " | 403"
		}
		if !recorded[id] {
			w.t.Errorf("%s: the answer %d has no audit record %q", answer.what, answer.status, id)
		}
	}
	w.t.Logf("checked %d answers of %d operations", len(w.answers), len(w.routes))
}
