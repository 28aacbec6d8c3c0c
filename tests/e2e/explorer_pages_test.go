package e2e

import (
	"bytes"
	"fmt"
	"mime/multipart"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"tarn/tests/harness"
)

// oddName would break out of markup, an attribute, an address or SQL that did not escape it.
const oddName = `<x-odd>"'%41?#&\é`

// In oddObjects, @ stands for oddName, quoted, and $ for it as a string. Nothing that ana sees holds the word secret.
const oddObjects = `CREATE CATALOG @ COMMENT $; CREATE SCHEMA @.@; USE @.@;
CREATE TABLE @ (@ STRING COMMENT $, n INT) COMMENT $ TBLPROPERTIES ($ = $); INSERT INTO @ VALUES ($, 1), (NULL, NULL);
ALTER TABLE @ SET TAGS ($ = $); ALTER TABLE @ ALTER COLUMN @ SET TAGS ($ = $);
CREATE VIEW v AS SELECT @ FROM @; CREATE VOLUME @; CREATE FUNCTION @(@ STRING) RETURN concat(@, $);
CREATE POLICY @ ON SCHEMA @.@ COLUMN MASK @ TO ana FOR TABLES MATCH COLUMNS has_tag($) AS c ON COLUMN c;
CREATE TABLE secret_copy COMMENT 'secret' AS SELECT n AS secret_column FROM @; CREATE CATALOG secret_catalog;
CREATE SHARE @; ALTER SHARE @ ADD TABLE @; CREATE RECIPIENT @; GRANT SELECT ON SHARE @ TO RECIPIENT @;
GRANT USE CATALOG, USE SCHEMA, READ VOLUME ON CATALOG @ TO @; GRANT SELECT ON TABLE @ TO @`

func (v visitor) upload(path, name, content string, replace bool) shownPage {
	v.t.Helper()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	if replace {
		harness.Must(v.t, form.WriteField("replace", "on"))
	}
	file, err := form.CreateFormFile("file", name)
	harness.Must(v.t, err)
	fmt.Fprint(file, content)
	harness.Must(v.t, form.Close())
	return v.send("POST", path, http.Header{"Content-Type": {form.FormDataContentType()}}, &body)
}

// crawl visits every page that links lead to, but for the many of the system's own, and gives each to check.
func (v visitor) crawl(check func(shownPage)) (visited []string) {
	visited = []string{"/explorer/", "/explorer/search?q=e"}
	for i := 0; i < len(visited); i++ {
		page := v.get(visited[i])
		check(page)
		for _, link := range page.find(`href="(/explorer/[^"]*)"`) {
			dull := func(part string) bool { return strings.Contains(link, part) }
			if !slices.Contains(visited, link) && !slices.ContainsFunc([]string{"information_schema", "/system", "/audit?", "/sql?", "/static/"}, dull) {
				visited = append(visited, link)
			}
		}
	}
	return visited
}

func TestExplorerPages(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t)
	admin, ana := server.Admin, server.Admin.NewUser("ana")
	admin.NewGroup(oddName, "ana")
	quoted := strings.NewReplacer("@", "`"+oddName+"`", "$", "'"+strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(oddName)+"'")
	admin.SQL(quoted.Replace(oddObjects+"; CREATE EXTERNAL LOCATION @ URL ") + "'file://" + server.Lake + "'")
	fullName := oddName + "." + oddName + "." + oddName
	model := map[string]string{"catalog_name": oddName, "schema_name": oddName, "name": oddName, "comment": oddName}
	admin.Call("POST", "/api/2.1/unity-catalog/models", model, nil)
	model["model_name"], model["source"] = oddName, oddName
	admin.Call("POST", "/api/2.1/unity-catalog/models/versions", model, nil)
	table, volume := "/data/table/"+url.PathEscape(fullName), "/data/volume/"+url.PathEscape(fullName)+"/files"
	steward, reader := signInAs(t, admin), signInAs(t, ana)

	t.Run("files", func(t *testing.T) {
		steward.t, reader.t = t, t
		const name = `<x-odd> 100%é.html`
		folder := volume + "?path=a+b"
		steward.post(volume, "name", "a b").shows(http.StatusOK, "Created the folder a b.")
		steward.upload(folder, name, "first", false).shows(http.StatusOK, "Uploaded 1 file.", name)
		steward.upload(folder, name, "second", false).shows(http.StatusConflict, "already exists")
		reader.upload(folder, name, "third", true).shows(http.StatusForbidden, "WRITE VOLUME")
		download := reader.get(folder).find(`href="([^"]*/download[^"]*)"`)[0]
		if got := reader.get(download); got.body != "first" || !strings.HasPrefix(got.header.Get("Content-Disposition"), "attachment;") {
			t.Errorf("the download is %q, with %v", got.body, got.header)
		}
		steward.upload(folder, name, "fourth", true).shows(http.StatusOK)
		reader.get(download).shows(http.StatusOK, "fourth")
		reader.get(volume + "/download?path=../x").shows(http.StatusBadRequest)
		steward.post(volume, "name", "a b", "delete", "folder").shows(http.StatusBadRequest, "not empty")
		steward.upload(volume, "gone", "", false).shows(http.StatusOK)
		steward.post(volume, "name", "gone", "delete", "file").shows(http.StatusOK, "Deleted gone.")
	})

	t.Run("text stays text, and hidden stays hidden", func(t *testing.T) {
		steward.t, reader.t = t, t
		check := func(page shownPage) {
			if page.shows(http.StatusOK); strings.Contains(page.address, "/download") {
				return
			}
			if strings.Contains(page.body, "<x-odd") || !strings.HasPrefix(page.header.Get("Content-Security-Policy"), "default-src 'none'") {
				t.Errorf("%s is not safe:\n%v\n%s", page.address, page.header, page.body)
			}
		}
		all := steward.crawl(func(page shownPage) {
			if check(page); strings.Contains(page.body, `role="alert"`) {
				t.Errorf("%s shows a failure:\n%s", page.address, page.body)
			}
		})
		reader.crawl(func(page shownPage) {
			if check(page); strings.Contains(page.body, "secret") {
				t.Errorf("%s shows ana what is hidden:\n%s", page.address, page.body)
			}
		})
		for _, part := range []string{
			"/sample", "/history", "/lineage?show=columns", "/definition", "/contents", "/versions", "/details", "/exposure",
			"/people/group/", "secret_copy", "tag%3",
		} {
			if !slices.ContainsFunc(all, func(link string) bool { return strings.Contains(link, part) }) {
				t.Errorf("no link has %s: %q", part, all)
			}
		}
		reader.get("/data/catalog/secret_catalog").shows(http.StatusNotFound, "does not exist, or you may not see it")
		reader.get(table+"/sample").shows(http.StatusOK, "Masked", ">"+oddName+oddName+"<")
		reader.get("/audit").shows(http.StatusOK, "does not exist, or you may not see it")
	})

	t.Run("grants, tags and people", func(t *testing.T) {
		steward.t, reader.t = t, t
		permissions := table + "/permissions"
		steward.post("/people/user", "name", "bo").shows(http.StatusOK, "Created bo.")
		reader.post("/people/user", "name", "cy").shows(http.StatusForbidden)
		reader.post(permissions, "principal", "ana", "privilege", "MODIFY").shows(http.StatusForbidden)
		steward.post(permissions, "principal", "nobody", "privilege", "MODIFY").shows(http.StatusNotFound, `value="nobody"`, `value="MODIFY" checked`)
		steward.post(permissions, "principal", "bo", "privilege", "SELECT", "until", "2999-01-31").
			shows(http.StatusOK, "bo cannot use SELECT", "Grant USE CATALOG", "31 Jan 2999")
		group := steward.get("/people/group?q=ODD").find(`class="named" href="([^"]*)"`)
		steward.post(group[0], "group", oddName, "member", "bo").shows(http.StatusOK, "2 members")
		steward.get(permissions+"?who=bo&can=SELECT").shows(http.StatusOK, "bo can use SELECT", "bo is in "+oddName)
		steward.post(group[0], "group", oddName, "member", "bo", "change", "remove").shows(http.StatusOK, "1 member<")
		steward.post(permissions, "principal", "bo", "privilege", "SELECT", "revoke", "").shows(http.StatusOK, "Revoked SELECT")
		admin.Expect(quoted.Replace("SHOW GRANTS bo ON TABLE @.@.@"), "")
		steward.post(table, "column", "n", "key", "unit", "value", "kg").shows(http.StatusOK, "unit: <b>kg</b>")
		steward.post(table, "column", "n", "key", "unit", "remove", "").shows(http.StatusOK, "Removed the tag unit.")
		steward.get("/search?q=tag:unit").shows(http.StatusOK, "Nothing found")
	})

	t.Run("audit search", func(t *testing.T) {
		steward.t = t
		const eventID = `<dt>Record</dt><dd>([^<]*)`
		const newest = "SELECT event_id FROM system.access.audit WHERE user_identity.email = 'ana' %s ORDER BY event_time DESC, event_id DESC"
		for query, condition := range map[string]string{
			"what=all": "", "outcome=denied": "AND response.status_code = 403",
			"what=rows&object=" + url.QueryEscape(fullName): "AND request_params['operation'] = 'READ' AND request_params['full_name_arg'] LIKE '<%'",
		} {
			got, want := steward.gather("/audit?who=ANA&"+query, eventID), admin.SQL(fmt.Sprintf(newest, condition))
			if strings.Join(got, "\n") != want || want == "" || condition == "" && len(got) <= 100 {
				t.Errorf("%s finds\n%s\nwant\n%s", query, got, want)
			}
		}
		steward.get("/audit?until=2001-01-01T00:00").shows(http.StatusOK, "No records match")
	})

	t.Run("editor", func(t *testing.T) {
		steward.t, reader.t = t, t
		stopped := steward.post("/sql", "sql", "CREATE CATALOG c; CREATE SCHEMA c.s; USE c.s; CREATE TABLE t AS SELECT id FROM range(1500); SELECT 1/0; DROP TABLE t")
		session := stopped.shows(http.StatusOK, "DIVIDE_BY_ZERO", "statement 5 of 6").find(`data-session="([^"]*)"`)[0]
		steward.post("/sql", "session", session, "sql", "SELECT * FROM t").shows(http.StatusOK, "Cut at the limit", "1,000 rows")
		whole := steward.post("/sql", "session", session, "sql", "SELECT * FROM t", "limit", "100000").shows(http.StatusOK, "1,500 rows", "first 1000 are shown")
		if lines := strings.Count(steward.get(whole.find(`id="csv" href="([^"]*)"`)[0]).body, "\n"); lines != 1501 {
			t.Errorf("the file has %d lines", lines)
		}
		steward.post("/sql/profile", "session", session, "sql", "SELECT sum(id) FROM t").shows(http.StatusOK, "Scan c.s.t", ">1,500<", "<progress")

		ran := reader.post("/sql", "sql", quoted.Replace("SELECT '=1+1' AS `=x`, -n AS n, '' AS e FROM @.@.@ ORDER BY n DESC"))
		csv, chart := ran.find(`id="csv" href="([^"]*)"`)[0], ran.find(`action="([^"]*/chart)"`)[0]
		if got := reader.get(csv).body; got != "'=x,n,e\n'=1+1,-1,\"\"\n'=1+1,,\"\"\n" {
			t.Errorf("the file is %q", got)
		}
		reader.get(chart).shows(http.StatusOK, "<title>=1+1: -1</title>")
		steward.get(csv).shows(http.StatusNotFound)
		admin.SQL(quoted.Replace("REVOKE SELECT ON TABLE @.@.@ FROM @"))
		reader.get(csv).shows(http.StatusNotFound)
		reader.get(chart).shows(http.StatusNotFound)
	})
}
