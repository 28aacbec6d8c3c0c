package e2e

import (
	"encoding/json"
	"maps"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"tarn/openapi/sharesapi"
	"tarn/tests/harness"
)

func init() {
	share := []string{`createShare {"name":"sh$N"}`, `createRecipient {"name":"r$N"}`}
	maps.Copy(routeRules, map[string]routeRule{
		"createShare":            {needs: "CREATE SHARE", call: `{"name":"sh$N"}`},
		"listShares":             {needs: adminOnly, shows: `"owner":"admin"`, given: share},
		"getShare":               {needs: adminOnly, call: "sh$N", given: share},
		"updateShare":            {needs: adminOnly, call: `sh$N {"updates":[{"action":"ADD","data_object":{"name":"c.s.t0"}}]}`, given: share},
		"deleteShare":            {needs: adminOnly, call: "sh$N", given: share},
		"getSharePermissions":    {needs: adminOnly, call: "sh$N", given: share},
		"updateSharePermissions": {needs: adminOnly, call: `sh$N {"changes":[{"principal":"r$N","add":["SELECT"]}]}`, given: share},
		"createRecipient":        {needs: "CREATE RECIPIENT", call: `{"name":"r$N"}`},
		"listRecipients":         {needs: adminOnly, shows: `"owner":"admin"`, given: share},
		"getRecipient":           {needs: adminOnly, call: "r$N", given: share},
		"updateRecipient":        {needs: adminOnly, call: "r$N" + recomment, given: share},
		"deleteRecipient":        {needs: adminOnly, call: "r$N", given: share},
		"rotateRecipientToken":   {needs: adminOnly, call: "r$N {}", given: share},
		"getRecipientShares":     {needs: adminOnly, call: "r$N", given: share},
		"issueRecipientProfile":  {needs: adminOnly, call: "r$N {}", given: share},
	})
	// No principal calls these. The tests of sharing call them with and without a recipient's token.
	for id := range strings.FieldsSeq(`activateRecipient checkActivation listReceivedShares getReceivedShare listReceivedSchemas listAllReceivedTables
		listReceivedTables headReceivedTable getReceivedVersion getReceivedMetadata queryReceivedTable getReceivedChanges readReceivedFile statReceivedFile`) {
		routeRules[id] = routeRule{needs: public}
	}
}

func TestRecipientsTokens(t *testing.T) {
	server, _ := serveShares(t)
	admin := server.Admin
	cli := func(line string) string {
		t.Helper()
		out, err := admin.CLI(strings.Fields(line)...)
		harness.Must(t, err)
		return out
	}
	info := func(line string) (recipient sharesapi.RecipientInfo) {
		t.Helper()
		harness.Must(t, json.Unmarshal([]byte(cli(line+" -o json")), &recipient))
		return recipient
	}
	holder := func(profile []byte) recipient {
		t.Helper()
		r := recipient{t: t}
		harness.Must(t, json.Unmarshal(profile, &r.RecipientProfile))
		return r
	}
	admin.SQL("CREATE TABLE c.s.t (id INT, p INT) PARTITIONED BY (p); INSERT INTO c.s.t VALUES (1, 1), (2, 2)")
	link := info("recipient create partner --lifetime 1d").ActivationURL
	cli("share add sh c.s.t --partition p=1")
	cli("share grant sh partner")
	admin.Expect("SHOW GRANTS TO RECIPIENT partner", "sh | SELECT")
	if described := admin.SQL("DESCRIBE RECIPIENT partner"); !strings.Contains(described, link) {
		t.Errorf("no activation link in %s", described)
	}

	// A preview leaves the link whole, and of several who race for it, one gets the token.
	fetch(t, "GET", link, "", "Accept", "text/html,*/*").expect(t, http.StatusOK, "<button")
	fetch(t, "GET", link[:len(link)-1], "").expect(t, http.StatusNotFound, "ACTIVATION_LINK")
	var racers sync.WaitGroup
	var winners atomic.Int32
	var first recipient
	for range 6 {
		racers.Go(func() {
			if answer := fetch(t, "GET", link, ""); answer.status == http.StatusOK && winners.Add(1) == 1 {
				first = holder(answer.body)
			}
		})
	}
	racers.Wait()
	same(t, "tokens given out", winners.Load(), 1)
	same(t, "the link that is left", info("recipient get partner").ActivationURL, "")
	file := first.ask("t/query", "{}").files[0]
	first.expect("t/query", "{}", "1 | 1")

	cli("recipient update partner --allow 192.0.2.0/24,2001:db8::1")
	first.refused("/shares", "", http.StatusForbidden, "allowlist")
	fetch(t, "GET", file.URL, "", "X-Forwarded-For", "192.0.2.1").expect(t, http.StatusForbidden, "allowlist")
	link = info("recipient rotate partner --grace 10m").ActivationURL
	fetch(t, "GET", link, "").expect(t, http.StatusForbidden, "allowlist")
	cli("recipient update partner --allow 127.0.0.1")
	second := holder(fetch(t, "GET", link, "").expect(t, http.StatusOK, "").body)
	// No URL outlasts its token.
	if expires := time.UnixMilli(first.ask("t/query", "{}").files[0].ExpirationTimestamp); time.Until(expires) > 10*time.Minute {
		t.Errorf("a URL lasts until %s", expires)
	}
	third := holder([]byte(cli("recipient profile partner")))
	second.expect("t/query", "{}", "1 | 1")
	third.expect("t/query", "{}", "1 | 1")
	unused := info("recipient rotate partner").ActivationURL
	for _, ended := range []recipient{first, second, third, {t: t, RecipientProfile: sharesapi.RecipientProfile{Endpoint: first.Endpoint}}} {
		for _, path := range []string{"/shares", "/shares/sh", "/shares/sh/schemas", "/shares/sh/all-tables", "/shares/sh/schemas/s/tables", "t/version", "t/metadata", "t/changes"} {
			ended.refused(path, "", http.StatusUnauthorized, "UNAUTHENTICATED")
		}
	}
	fetch(t, "GET", file.URL, "").expect(t, http.StatusForbidden, "expired")
	cli("recipient rotate partner")
	fetch(t, "GET", unused, "").expect(t, http.StatusNotFound, "ACTIVATION_LINK")
	admin.Refused("PATCH", "/api/2.1/unity-catalog/recipients/partner", json.RawMessage(`{"ip_access_list":{"allowed_ip_addresses":["office"]}}`), 400, "CIDR")
	admin.Refused("PATCH", "/api/2.1/unity-catalog/recipients/partner", json.RawMessage(`{"expiration_time":1}`), 400, "future")
	admin.Expect("SELECT count(*) FROM system.access.audit WHERE CAST(request_params AS STRING) LIKE '%tarn_share_%'", "0")
}
