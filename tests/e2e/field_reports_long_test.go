//go:build long

package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"tarn/internal/client"
	"tarn/openapi/unityapi"
	"tarn/tests/harness"
)

// TestFaultsOfOtherCatalogs rules out some that their users have met. They share a server, whose log the last one reads.
func TestFaultsOfOtherCatalogs(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t, "--log-level", "debug")
	admin, ana := server.Admin, server.Admin.NewUser("ana")
	admin.SQL("CREATE CATALOG c; CREATE SCHEMA c.s; GRANT EXTERNAL USE SCHEMA ON CATALOG c TO admin; GRANT USE CATALOG, CREATE SCHEMA ON CATALOG c TO ana")
	acme, c := newRecipient(t, admin, "acme", ""), icebergClient{admin, t}

	aCreatorSeesTheirSchema(t, ana)
	usingIsNoRightToForceADrop(admin, ana)
	noGrantOutlivesItsObjectOrHolder(t, admin, ana)
	aPropertyMakesNobodyAnOwner(c, ana)
	existenceChecksHaveNoBody(t, c)
	expiringSnapshotsKeepsTheRows(t, c)
	aDeltaClientGetsTheChangesOfADeletionVector(t, admin, acme)
	aColumnWithoutStatisticsRulesNothingOut(t, server, acme)

	admin.WithToken(ana.Token+"x").Refused("GET", whoamiPath, nil, http.StatusUnauthorized, "")
	recorded := server.Log() + admin.SQL("SELECT * FROM system.access.audit")
	for _, token := range []string{admin.Token, ana.Token, acme.BearerToken} {
		if strings.Contains(recorded, token) || !strings.Contains(server.Log(), "status=401") {
			t.Error("a token was logged, or no request was")
		}
	}
}

func aCreatorSeesTheirSchema(t *testing.T, ana *harness.User) {
	ana.Expect("CREATE SCHEMA c.mine; SHOW SCHEMAS IN c", "information_schema\nmine")
	var all unityapi.SchemaList
	var mine unityapi.SchemaInfo
	ana.Call("GET", client.Unity+"/schemas?catalog_name=c", nil, &all)
	ana.Call("GET", client.Unity+"/schemas/c.mine", nil, &mine)
	same(t, "the last schema listed, and its owner", []string{all.Schemas[len(all.Schemas)-1].Name, mine.Owner}, "[mine ana]")
}

func usingIsNoRightToForceADrop(admin, ana *harness.User) {
	admin.SQL("CREATE CATALOG d; CREATE SCHEMA d.s; CREATE TABLE d.s.t AS SELECT 1 AS x; GRANT USE CATALOG, USE SCHEMA, SELECT, MODIFY ON CATALOG d TO ana")
	for path, statement := range map[string]string{"/catalogs/d": "DROP CATALOG d CASCADE", "/schemas/d.s": "DROP SCHEMA d.s CASCADE"} {
		ana.Refused("DELETE", client.Unity+path+"?force=true", nil, http.StatusForbidden, "MANAGE")
		ana.Fails(statement, "[INSUFFICIENT_PERMISSIONS]")
	}
	ana.Expect("SELECT * FROM d.s.t", "1")
}

func noGrantOutlivesItsObjectOrHolder(t *testing.T, admin, ana *harness.User) {
	const create = "CREATE CATALOG e; CREATE SCHEMA e.s; CREATE TABLE e.s.t AS SELECT 1 AS x; GRANT USE CATALOG, USE SCHEMA ON CATALOG e TO ana; "
	admin.SQL(create + "GRANT SELECT ON SCHEMA e.s TO ana; GRANT SELECT ON e.s.t TO ana")
	ana.Expect("SELECT * FROM e.s.t", "1")
	admin.Expect("DROP CATALOG e CASCADE; "+create+"SHOW GRANTS ON e.s.t", "")
	ana.Fails("SELECT * FROM e.s.t", "NOT_FOUND]")

	admin.NewGroup("readers", "ana")
	admin.SQL("GRANT SELECT ON e.s.t TO readers")
	ana.Expect("SELECT * FROM e.s.t", "1")
	tarnSays(t, admin, "group", "delete", "readers")
	admin.NewGroup("readers", "ana")
	ana.Fails("SELECT * FROM e.s.t", "NOT_FOUND]")
}

func aPropertyMakesNobodyAnOwner(c icebergClient, ana *harness.User) {
	c.must("POST", icebergViews, `{"name":"v",`+icebergView+`}`)
	c.create("owned")
	for _, path := range []string{icebergViews + "/v", icebergTables + "/owned"} {
		c.must("POST", path, icebergCommit("", setIcebergProperty("owner", "ana")))
	}
	c.must("POST", "namespaces/s/properties", `{"updates":{"owner":"ana"}}`)
	c.Expect("SELECT table_name, table_owner FROM c.information_schema.tables WHERE table_schema = 's' ORDER BY 1", "owned | admin\nv | admin")
	ana.Fails("DROP SCHEMA c.s CASCADE", "NOT_FOUND]")
}

func existenceChecksHaveNoBody(t *testing.T, c icebergClient) {
	c.create("present")
	present, absent := c.send("HEAD", icebergTables+"/present", ""), c.send("HEAD", icebergTables+"/absent", "")
	same(t, "the answers", []any{present.status, absent.status, len(present.text + absent.text)}, "[204 404 0]")
}

func expiringSnapshotsKeepsTheRows(t *testing.T, c icebergClient) {
	c.SQL(`USE c.s; CREATE TABLE aged (id INT) USING ICEBERG; INSERT INTO aged VALUES (9); INSERT OVERWRITE aged VALUES (1), (2), (3);
		DELETE FROM aged WHERE id = 2; INSERT INTO aged VALUES (4); INSERT INTO aged VALUES (5)`)
	log := c.load("aged").Metadata.Log
	left := c.commit("aged", fmt.Sprintf(`{"action":"remove-snapshots","snapshot-ids":[%d,%d,%d]}`, log[0].ID, log[1].ID, log[2].ID)).Metadata
	same(t, "what is left", []any{len(left.Snapshots), left.Log}, []any{2, log[3:]})
	c.Expect("VACUUM c.s.aged; SELECT id FROM c.s.aged ORDER BY 1", "1\n3\n4\n5")
}

func aDeltaClientGetsTheChangesOfADeletionVector(t *testing.T, admin *harness.User, acme recipient) {
	admin.SQL(`CREATE TABLE c.s.fed (id INT) TBLPROPERTIES ('delta.enableChangeDataFeed' = true, 'delta.enableDeletionVectors' = true);
		INSERT INTO c.s.fed VALUES (1), (2), (3), (4); DELETE FROM c.s.fed WHERE id = 3; ALTER SHARE sh ADD TABLE c.s.fed WITH HISTORY`)
	changes := acme.with(deltaCapabilities).ask("fed/changes?startingVersion=0", "")
	changes.columns = acme.ask("fed/metadata", "").columns
	for i, file := range changes.files {
		for kind, action := range file.DeltaSingleAction {
			size := int64(len(fetch(t, "GET", action.Path, "").body))
			changes.files[i] = sharedFile{URL: action.Path, Size: size, Version: file.Version, action: strings.Replace(kind, "cdc", "cdf", 1)}
		}
	}
	same(t, "the changes", acme.read(changes, false), "1 | insert | 1\n2 | insert | 1\n3 | delete | 2\n3 | insert | 1\n4 | insert | 1")
}

func aColumnWithoutStatisticsRulesNothingOut(t *testing.T, server *harness.Server, acme recipient) {
	rows := "SELECT"
	for i := range 32 { // as many as have statistics
		rows += fmt.Sprintf(" id AS a%d,", i)
	}
	rows += " id + 1 AS b FROM range(3)"
	server.Admin.SQL("CREATE TABLE c.s.wide AS " + rows)
	for version := range 100 {
		server.Admin.SQL(fmt.Sprintf("ALTER TABLE c.s.wide SET TBLPROPERTIES (k = '%d')", version))
	}
	harness.Eventually(t, "there is a checkpoint", func() bool { return harness.Files(t, server.Storage, ".checkpoint.parquet") != nil })
	server.Admin.SQL("INSERT INTO c.s.wide " + rows + "; ALTER SHARE sh ADD TABLE c.s.wide")
	fresh := server.Replica(t)
	server.Admin.At(fresh).Expect("SELECT count(*) FROM c.s.wide WHERE b > 0", "6")
	acme.Endpoint = fresh.URL + "/delta-sharing"
	files := acme.ask("wide/query", `{"predicateHints":["b > 0"]}`).files
	if len(files) != 2 || strings.Contains(files[0].Stats+files[1].Stats, `"b"`) {
		t.Errorf("want two files without statistics for b: %+v", files)
	}
}
