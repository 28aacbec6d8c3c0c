package e2e

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"tarn/tests/harness"
)

func init() {
	const newWebhook = `{"name":"w$N","url":"http://127.0.0.1:1","actions":["none"]}`
	maps.Copy(routeRules, map[string]routeRule{
		"checkpointAudit": {needs: adminOnly},
		"listWebhooks":    {needs: adminOnly},
		"createWebhook":   {needs: adminOnly, call: newWebhook},
		"deleteWebhook":   {needs: adminOnly, call: "w$N", given: []string{"createWebhook " + newWebhook}},
	})
}

func TestTheLogIsDeliveredInTheBackground(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	admin := harness.Serve(t, "--audit-interval", "1s", "--audit-delivery", folder).Admin
	admin.SQL("CREATE CATALOG delivered")
	harness.Eventually(t, "the record is delivered", func() (found bool) {
		files, err := filepath.Glob(filepath.Join(folder, "records", "*", "*.json"))
		for _, file := range files {
			content, _ := os.ReadFile(file)
			found = found || strings.Contains(string(content), `"request_params":{"full_name_arg":"delivered"`)
		}
		return found && err == nil
	})
	expectIntactAudit(t, admin)
}

func TestNarrowedScansOfTheLogLoseNothing(t *testing.T) {
	t.Parallel()
	admin := harness.Serve(t).Admin
	admin.SQL(oneTable + "; SELECT * FROM c.s.t; CREATE TABLE c.s.log AS SELECT * FROM system.access.audit")
	middle := "TIMESTAMP '" + admin.SQL("SELECT event_time FROM c.s.log WHERE action_name = 'createSchema' AND request_params['full_name_arg'] = 'c.s'") + "'"
	for _, condition := range []string{
		"event_time > " + middle, "event_time >= " + middle, "event_time < " + middle, "event_time <= " + middle, "event_time = " + middle,
		"event_time <> " + middle, "event_date = date(" + middle + ")", "event_date > DATE '0001-01-01'", "event_date < DATE '9999-12-31'",
		"request_params['full_name_arg'] IN ('c', 'c.s.t')", "request_params.full_name_arg <> 'c'", "request_params['full_name_arg'] IS NULL",
		"request_params['operation'] = 'READ'", "NOT request_params['full_name_arg'] = 'c'", "action_name = 'getTable' OR user_identity.email = 'admin'",
		"user_identity.email = 'admin' AND action_name IN ('createCatalog', '\\0')",
	} {
		want := admin.SQL("SELECT count(*) FROM c.s.log WHERE " + condition)
		if want == "0" {
			t.Errorf("no record has %s", condition)
		}
		admin.Expect("SELECT count(*) FROM system.access.audit WHERE ("+condition+") AND event_id IN (SELECT event_id FROM c.s.log)", want)
	}
}

func TestWhoHadAccessThen(t *testing.T) {
	t.Parallel()
	admin := harness.Serve(t).Admin
	ana := admin.NewUser("ana")
	admin.NewUser("ben")
	admin.NewGroup("staff", "ben")
	after := func(script string) string {
		admin.SQL(script)
		return " --at " + time.Now().UTC().Format(time.RFC3339Nano)
	}
	unborn := after("SELECT 1")
	granted := after(oneTable + "; GRANT USE CATALOG, USE SCHEMA ON CATALOG c TO `account users`; GRANT SELECT ON SCHEMA c.s TO staff")
	moved := after("GRANT SELECT ON c.s.t TO ana; REVOKE SELECT ON SCHEMA c.s FROM staff; ALTER TABLE c.s.t RENAME TO c.s.u")
	_, err := admin.CLI("group", "delete", "staff")
	harness.Must(t, err)
	expectCLI(t, admin, 1, "access who c.s.u"+granted, "admin", "ben")
	expectCLI(t, admin, 1, "access who c.s.u"+moved, "admin", "ana")
	refused := func(user *harness.User, command, want string) {
		t.Helper()
		if _, err := user.CLI(strings.Fields(command)...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("tarn %s: %v", command, err)
		}
	}
	refused(admin, "access who c.s.u"+unborn, "did not exist at")
	refused(admin, "access who c.s.u --at 0001-01-01", "did not exist at")
	refused(admin, "access who c.s.u --at 9999-01-01", "yet to come")
	refused(ana, "access who c.s.u"+moved, "lacks MANAGE")
	admin.SQL("DROP CATALOG c CASCADE")
	expectCLI(t, admin, 1, "access who c.s.t"+granted, "admin", "ben")
	refused(ana, "access who c.s.u"+moved, "TABLE_OR_VIEW_NOT_FOUND")
}
