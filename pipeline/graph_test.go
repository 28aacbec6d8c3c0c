package pipeline

import (
	"fmt"
	"strings"
	"testing"

	"tarn/metastore"
)

// outline has a line for each flow: its type, name, target and inputs.
func outline(files ...string) (string, error) {
	var sources []metastore.Source
	for i, content := range files {
		sources = append(sources, metastore.Source{Path: fmt.Sprintf("/Shared/%d.sql", i), Content: []byte(content)})
	}
	g, err := (&Spec{Catalog: "c", Schema: "s", Configuration: map[string]string{"app.raw": "c.raw", "suffix": "dev"}}).graph("id", sources)
	if err != nil {
		return "", err
	}
	_, flows := g.describe()
	var lines []string
	for _, flow := range flows {
		lines = append(lines, fmt.Sprint(flow.Type, " ", flow.Name, " > ", flow.Target, " ", flow.Inputs))
	}
	return strings.Join(append(lines, g.warnings...), "\n"), nil
}

func TestSourcesAsPeopleWriteThem(t *testing.T) {
	for _, c := range []struct {
		files []string
		want  string
	}{
		{[]string{
			"create or replace live table Gold as select * from LIVE.silver join v using (id)",
			"CREATE OR REFRESH TEMPORARY INCREMENTAL LIVE TABLE silver AS SELECT * FROM STREAM(${app.raw}.t); CREATE LIVE VIEW v AS TABLE `silver`;;",
		}, "APPEND c.s.silver > c.s.silver []\nMATERIALIZED_VIEW c.s.gold > c.s.gold [c.s.silver v]"},
		{[]string{ // a name that a query defines is no dataset's, except inside its own definition
			`CREATE MATERIALIZED VIEW a AS WITH b AS (SELECT * FROM b), a AS (SELECT 1) SELECT (SELECT max(n) FROM c.s.d) FROM a, b;
			CREATE MATERIALIZED VIEW b AS SELECT * FROM table_changes('d', 0); CREATE MATERIALIZED VIEW d AS SELECT 1`,
		}, "MATERIALIZED_VIEW c.s.d > c.s.d []\nMATERIALIZED_VIEW c.s.b > c.s.b [c.s.d]\nMATERIALIZED_VIEW c.s.a > c.s.a [c.s.b c.s.d]"},
		{[]string{ // USE and SET last until the end of their file
			"USE CATALOG x; USE SCHEMA y; SET suffix = prod; SET spark.sql.shuffle.partitions = 8; CREATE LIVE TABLE t_${suffix} AS SELECT * FROM live.t_dev",
			"CREATE LIVE TABLE t_${suffix} AS SELECT ';' /* ${unset}; */ -- ${unset}",
		}, "MATERIALIZED_VIEW c.s.t_dev > c.s.t_dev []\nMATERIALIZED_VIEW x.y.t_prod > x.y.t_prod [c.s.t_dev]"},
		{[]string{`-- Databricks notebook source
-- DBTITLE 1,It's the target
CREATE OR REFRESH STREAMING TABLE t (
  id INT NOT NULL COMMENT 'key' PRIMARY KEY, CONSTRAINT a EXPECT (id > 0) AND (id < 9) CONSTRAINT b EXPECT (true) ON VIOLATION FAIL UPDATE,
  CONSTRAINT fk FOREIGN KEY (id) REFERENCES other (id)) CLUSTER BY AUTO TBLPROPERTIES (pipelines.autoOptimize.managed = true)

-- COMMAND ----------

-- MAGIC %python
-- MAGIC print("it's")

-- COMMAND ----------

APPLY CHANGES INTO LIVE.t FROM changes KEYS (id) WHERE id > 0 SEQUENCE BY at, n COLUMNS (id) STORED AS SCD TYPE 1

-- COMMAND ----------

CREATE FLOW once AS AUTO CDC ONCE INTO t FROM stream x y KEYS (id) SEQUENCE BY (at, n)`,
		}, "CHANGE c.s.t > c.s.t []\nCHANGE once > c.s.t []\nA %python cell in 0.sql is left out: a pipeline runs no magic commands."},
	} {
		if got, err := outline(c.files...); got != c.want || err != nil {
			t.Errorf("%s\ngot %v\n%s\nwant\n%s", c.files, err, got, c.want)
		}
	}
}

func TestFaultsInSourcesAreNamed(t *testing.T) {
	const table, view = "CREATE STREAMING TABLE t;\n", "CREATE MATERIALIZED VIEW v AS SELECT 1;\n"
	for source, want := range map[string]string{
		"-- nothing":                         "[NO_TABLES_IN_PIPELINE]",
		table:                                "No query or flow writes c.s.t. (0.sql, line 1, column 24)",
		view + view:                          "defines c.s.v twice. (0.sql, line 2, column 26)",
		view + "  DROP TABLE v":              "only streaming tables, materialized views, views, flows, SET and USE. (0.sql, line 2, column 3)",
		view + "CREATE LIVE TABLE w AS\nSEL": "(0.sql, line 3, column 1)",
		view + "\nSET a = '${b}'":            "${b} has no value. Put it in the pipeline's configuration, or SET it. (0.sql, line 3, column 10)",
		view + "SET ansi_mode = false":       "[UNSUPPORTED_FEATURE]",

		"CREATE LIVE TABLE a AS TABLE b; CREATE LIVE VIEW b AS TABLE d; CREATE LIVE TABLE d AS TABLE a": "cycle: c.s.a reads b reads c.s.d reads c.s.a.",
		"CREATE MATERIALIZED VIEW v SCHEDULE EVERY 1 DAY AS SELECT 1":                                   "no SCHEDULE of its own",
		"CREATE MATERIALIZED VIEW v (a INT, b) AS SELECT 1, 2":                                          "Either all columns have types",
		"CREATE MATERIALIZED VIEW v LOCATION '/x' AS SELECT 1":                                          "LOCATION is not supported",

		view + "CREATE FLOW f AS INSERT INTO v BY NAME SELECT 1":                                           "[FLOW_TARGET_NOT_FOUND]",
		table + "APPLY CHANGES INTO t FROM s KEYS (k)":                                                     "needs KEYS and SEQUENCE BY",
		table + "APPLY CHANGES INTO t FROM s KEYS (k) SEQUENCE BY n TRACK HISTORY ON a":                    "needs STORED AS SCD TYPE 2",
		table + strings.Repeat("APPLY CHANGES INTO t FROM s KEYS (k) SEQUENCE BY n;", 2):                   "[DUPLICATE_FLOW]",
		table + "AUTO CDC INTO t FROM s KEYS (k) SEQUENCE BY n; CREATE FLOW f AS INSERT INTO t SELECT 1 k": "[INCOMPATIBLE_FLOWS]",
	} {
		if _, err := outline(source); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\ngot %v\nwant %s", source, err, want)
		}
	}
}
