package e2e

import (
	"encoding/json"
	"maps"
	"strings"
	"testing"

	"tarn/internal/client"
	"tarn/internal/postgres/pgtest"
	"tarn/tests/harness"
)

func init() {
	const (
		newConnection = `{"name":"link$N","connection_type":"MYSQL","options":{"host":"127.0.0.1","user":"u"}}`
		sees          = "MANAGE|USE CONNECTION|CREATE FOREIGN CATALOG"
	)
	given := []string{"createConnection " + newConnection, "grant connection link$N"}
	routeFixture = append(routeFixture, given...)
	maps.Copy(routeRules, map[string]routeRule{
		"createConnection": {needs: "CREATE CONNECTION", call: newConnection},
		"listConnections":  {needs: sees, shows: `"link0"`},
		"getConnection":    {needs: sees, call: "link0"},
		"updateConnection": {needs: manages, call: `link$N {"options":{"host":"127.0.0.1","user":"v"}}`, given: given},
		"deleteConnection": {needs: manages, call: "link$N", given: given},
	})
}

// No source is contacted here: tests/federation has the real ones.
func TestConnections(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t)
	admin, ana := server.Admin, server.Admin.NewUser("ana")
	const create, secret = "CREATE CONNECTION shop TYPE postgresql OPTIONS (host '127.0.0.1', user 'u'", "hunter2"
	for statement, failure := range map[string]string{
		create + ", pasword 'hunter2')":                                           "[CONNECTION_OPTION_NOT_ALLOWED]",
		create + ", sslrootcert '/no/such/file', password 'hunter2')":             "[CONNECTION_OPTION_NOT_ALLOWED]",
		create + ", ca_certificate '/no/such/file')":                              "PEM certificates, not a path",
		create + ", sslmode 'prefer')":                                            "verify-full, verify-ca, require or disable",
		create + ", port 70000)":                                                  "1 to 65535",
		create + ", HOST 'other')":                                                "[DUPLICATE_KEY]",
		create + ", pw 'hunter2'":                                                 "[PARSE_SYNTAX_ERROR]",
		"CREATE CONNECTION c TYPE postgresql OPTIONS (host '/no/such', user 'u')": "without a port or a path",
		"CREATE CONNECTION c TYPE mysql OPTIONS (host '127.0.0.1')":               "user is required",
		"CREATE CONNECTION c TYPE oracle":                                         "Use one of DELTA_SHARING",
		"CREATE CONNECTION c TYPE delta_sharing OPTIONS (uri 'file:///no/such')":  "https:// URL",
		"CREATE CONNECTION c TYPE delta_sharing OPTIONS (uri 'http://127.0.0.1')": "sslmode 'disable'",
	} {
		admin.Fails(statement, failure)
	}
	ana.Fails(create+")", "[INSUFFICIENT_PERMISSIONS]")
	admin.SQL(create + ", password 'hunter2') COMMENT 'The shop'; CREATE CONNECTION IF NOT EXISTS shop TYPE mysql")
	admin.Expect("SHOW CONNECTIONS", "shop | POSTGRESQL | admin | The shop")
	ana.Expect("SHOW CONNECTIONS", "")

	const foreign = "CREATE FOREIGN CATALOG far USING CONNECTION shop OPTIONS (database 'shop')"
	admin.SQL("GRANT CREATE CATALOG ON METASTORE TO ana")
	ana.Fails(foreign, "[CONNECTION_NOT_FOUND]")
	admin.SQL("GRANT USE CONNECTION ON CONNECTION shop TO ana")
	ana.Fails(foreign, "lacks CREATE FOREIGN CATALOG")
	ana.Fails("ALTER CONNECTION shop OPTIONS (host 'other', user 'u')", "[INSUFFICIENT_PERMISSIONS]")
	shown := ana.SQL("DESCRIBE CONNECTION shop")
	admin.SQL("REVOKE USE CONNECTION ON CONNECTION shop FROM ana; GRANT CREATE FOREIGN CATALOG ON CONNECTION shop TO ana")
	if !strings.Contains(shown, "Option host | 127.0.0.1") || strings.Contains(ana.SQL("DESCRIBE CONNECTION shop"), "127.0.0.1") {
		t.Errorf("the options must show exactly with USE CONNECTION:\n%s", shown)
	}
	ana.Fails("CREATE FOREIGN CATALOG far USING CONNECTION shop", "database is required")
	ana.SQL(foreign)
	ana.Fails("ALTER CATALOG far RENAME TO system", "[CATALOG_ALREADY_EXISTS]")
	admin.Fails("DROP CONNECTION shop", "[CONNECTION_IN_USE]")

	for _, command := range []string{
		"connection create mine --type mysql --option host=127.0.0.1 --option user=u --option-file password=-",
		"connection set-options mine --option host=127.0.0.1 --option user=v", "connection update mine --new-name ours",
		"catalog create near --connection ours --option database=d", "connection list", "connection get ours -o json", "catalog get near -o json",
	} {
		out, err := admin.Pipe(secret+"\n", strings.Fields(command)...)
		harness.Must(t, err)
		shown += out
	}
	for _, want := range []string{`"user": "v"`, `"catalog_type": "FOREIGN_CATALOG"`, `"connection_name": "ours"`} {
		if !strings.Contains(shown, want) {
			t.Errorf("the CLI did not show %s:\n%s", want, shown)
		}
	}
	var listed json.RawMessage
	admin.Call("GET", client.Unity+"/connections", nil, &listed)
	shown += string(listed) + admin.SQL("SELECT * FROM system.query.history") + admin.SQL("SELECT * FROM system.access.audit") + server.Log()
	if strings.Contains(shown, secret) {
		t.Errorf("the password shows:\n%s", shown)
	}
	pgtest.Exec(t, server.Database, `DO $$ BEGIN ASSERT NOT EXISTS (SELECT FROM bodies WHERE document::text LIKE '%`+secret+`%'
		OR document::text LIKE '%' || encode('`+secret+`', 'hex') || '%'); END $$`)

	admin.SQL("DROP CONNECTION shop FORCE")
	ana.Fails("SHOW SCHEMAS IN far", "The connection of the catalog far has been dropped")
	ana.SQL("DROP CATALOG far")
}
