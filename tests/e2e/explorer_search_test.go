package e2e

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"tarn/tests/harness"
)

// TestSearchAgreesWithAModel compares search with a plain look through each view's texts.
func TestSearchAgreesWithAModel(t *testing.T) {
	t.Parallel()
	admin := harness.Serve(t).Admin
	ana, random := admin.NewUser("ana"), rand.New(rand.NewPCG(8, 1))
	words := []string{"Öre", "order", "border", "mail", "EMail", "a_b", "axb", "100%", "net"}
	word := func() string { return words[random.IntN(len(words))] }
	type described struct {
		texts   map[string]string
		granted bool
	}
	views, script := map[string]described{}, "CREATE CATALOG c; CREATE SCHEMA c.s; GRANT USE CATALOG, USE SCHEMA ON CATALOG c TO ana;"
	for i := range 45 {
		name, column, field, comment, key, value := fmt.Sprint(word(), i), word(), word(), word()+" "+word(), word(), word()
		script += fmt.Sprintf("CREATE VIEW c.s.`%[1]s` COMMENT 'stale' AS SELECT named_struct('%s', 1) AS `%s`; COMMENT ON TABLE c.s.`%[1]s` IS '%[4]s';"+
			"ALTER VIEW c.s.`%[1]s` SET TAGS ('%[5]s' = '%s');", name, field, column, comment, key, value)
		if i%3 > 0 {
			script += fmt.Sprintf("GRANT SELECT ON c.s.`%s` TO ana;", name)
		}
		texts := map[string]string{"name": "c.s." + name, "column": column + " " + field, "comment": comment, "tag": key + "=" + value}
		texts[""] = texts["name"] + " " + texts["column"] + " " + comment + " " + texts["tag"]
		views["c.s."+url.PathEscape(strings.ToLower(name))] = described{texts, i%3 > 0}
	}
	admin.SQL(script + "CREATE VIEW c.s.dropped COMMENT 'order mail' AS SELECT 1; DROP VIEW c.s.dropped")
	steward, reader := signInAs(t, admin), signInAs(t, ana)
	for range 30 {
		var terms [][2]string
		var text string
		for range 1 + random.IntN(2) {
			term := [2]string{[]string{"", "", "name", "column", "comment", "tag"}[random.IntN(6)], word()}
			terms, text = append(terms, term), text+" "+strings.TrimPrefix(term[0]+":"+strings.ToUpper(term[1]), ":")
		}
		for who, v := range map[string]visitor{"admin": steward, "ana": reader} {
			var want []string
			for name, view := range views {
				missing := func(term [2]string) bool {
					return !strings.Contains(strings.ToLower(view.texts[term[0]]), strings.ToLower(term[1]))
				}
				if (view.granted || who == "admin") && !slices.ContainsFunc(terms, missing) {
					want = append(want, name)
				}
			}
			got := v.gather("/search?q="+url.QueryEscape(text+" name:c.s."), searchResult)
			if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
				t.Fatalf("%s finds for%s:\n%q\nwant\n%q", who, text, got, want)
			}
		}
	}
	steward.get("/search?q=stale").shows(http.StatusOK, "Nothing found")
	steward.get("/search?q=%00%ff").shows(http.StatusOK, "Nothing found")
	steward.get("/search?q="+strings.Repeat("a+", 9)).shows(http.StatusOK, "at most 8 words")

	admin.SQL(`USE c.s; CREATE VIEW a COMMENT 'zed' AS SELECT 1; CREATE VIEW b AS SELECT 1 AS zed; CREATE VIEW c_zed AS SELECT 1;
		CREATE VIEW zed_d AS SELECT 1; CREATE VIEW zed AS SELECT 1`)
	ranked := func(want string) {
		t.Helper()
		if got := strings.Join(steward.gather("/search?q=zed", searchResult), " "); got != want {
			t.Errorf("the ranking is %q, want %q", got, want)
		}
	}
	ranked("c.s.zed c.s.zed_d c.s.c_zed c.s.b c.s.a")
	withGuardrail(admin, `deny contains "no" if input.object.name == "zed_d"`, func() { ranked("c.s.zed c.s.c_zed c.s.b c.s.a") })
}
