package e2e

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"tarn/tests/harness"
)

func TestADamagedFileIsNamedOnlyToThoseWhoSeeAllRows(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t)
	admin, ana := server.Admin, server.Admin.NewUser("ana")
	admin.SQL(strings.ReplaceAll(`CREATE CATALOG main; CREATE SCHEMA main.default; CREATE EXTERNAL LOCATION lake URL '$LAKE';
		CREATE TABLE t (id BIGINT, part INT) PARTITIONED BY (part) LOCATION '$LAKE/t'; INSERT INTO t SELECT id, id % 5 FROM range(5000);
		CREATE VIEW v AS SELECT * FROM t; GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG main TO ana;
		CREATE FUNCTION small(id BIGINT) RETURN id < 100;
		CREATE POLICY few ON TABLE t ROW FILTER small TO ana FOR TABLES USING COLUMNS (1);
		CREATE TABLE lines (a INT, b INT) USING CSV LOCATION '$LAKE/lines'`, "$LAKE", server.Lake))
	lake := strings.TrimPrefix(server.Lake, "file://")
	file := harness.Files(t, filepath.Join(lake, "t"), ".parquet")[3]
	whole, err := os.ReadFile(file)
	harness.Must(t, err)
	garbled := bytes.Clone(whole)
	copy(garbled[4:], bytes.Repeat([]byte{0xee}, 200))
	for _, content := range [][]byte{garbled, whole[:100], nil} {
		if harness.Must(t, os.Remove(file)); content != nil {
			harness.Must(t, os.WriteFile(file, content, 0o600))
		}
		admin.Fails("SELECT sum(id) FROM t", "[FAILED_READ_FILE] The file file://"+file)
		for _, query := range []string{"SELECT sum(id) FROM t", "SELECT sum(id) FROM v"} {
			if _, err := ana.Try(query); err == nil || !strings.Contains(err.Error(), "FAILED_READ_FILE") || strings.Contains(err.Error(), ".parquet") {
				t.Errorf("%s: %v", query, err)
			}
		}
	}
	harness.Must(t, os.MkdirAll(filepath.Join(lake, "lines"), 0o700))
	for name, content := range map[string]string{"good.csv": "1,2\n", "wide.csv": "1,2\n3,4,5\n"} {
		harness.Must(t, os.WriteFile(filepath.Join(lake, "lines", name), []byte(content), 0o600))
	}
	admin.Fails("SELECT * FROM lines", "wide.csv")
}

func TestAStrayFileDoesNotNameAHiddenPartition(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t)
	admin, ana := server.Admin, server.Admin.NewUser("ana")
	admin.SQL(strings.ReplaceAll(`CREATE CATALOG main; CREATE SCHEMA main.default; CREATE EXTERNAL LOCATION lake URL '$LAKE';
		CREATE TABLE texts LOCATION '$LAKE/texts' AS SELECT 'x' AS id;
		CREATE TABLE t (id BIGINT, client STRING, day INT) USING PARQUET PARTITIONED BY (client, day) LOCATION '$LAKE/t';
		CREATE VIEW v AS SELECT * FROM t WHERE client = 'own'; GRANT USE CATALOG, USE SCHEMA, SELECT ON CATALOG main TO ana;
		CREATE FUNCTION own(client STRING) RETURN client = 'own';
		CREATE POLICY few ON TABLE t ROW FILTER own TO ana FOR TABLES USING COLUMNS ('other')`, "$LAKE", server.Lake))
	lake := strings.TrimPrefix(server.Lake, "file://")
	content, err := os.ReadFile(harness.Files(t, filepath.Join(lake, "texts"), ".parquet")[0])
	harness.Must(t, err)
	hidden := filepath.Join(lake, "t", "client=secret")
	for _, stray := range []string{"too_high.parquet", "day=1/other_type.parquet", "day=1/_delta_log/0.json", "day=1/secret\t.parquet"} {
		file := filepath.Join(hidden, stray)
		harness.Must(t, os.MkdirAll(filepath.Dir(file), 0o700))
		harness.Must(t, os.WriteFile(file, content, 0o600))
		admin.Fails("SELECT * FROM t", "secret")
		for _, query := range []string{"SELECT * FROM t", "SELECT * FROM v"} {
			if _, err := ana.Try(query); err == nil || strings.Contains(err.Error(), "secret") {
				t.Errorf("%s, with %s: %v", query, stray, err)
			}
		}
		harness.Must(t, os.RemoveAll(hidden))
	}
}
