package main

import (
	"context"
	"embed"
	"encoding/json"
	"net/http"
	"strings"
	"text/template"

	"github.com/spf13/cobra"

	"tarn/internal/client"
	"tarn/openapi/unityapi"
)

//go:embed connect
var settingFiles embed.FS

// settingEscapes keep a name text in each engine's kind of file.
var settingEscapes = template.FuncMap{
	"property":   strings.NewReplacer(`\`, `\\`, "=", `\=`, ":", `\:`).Replace,
	"literal":    func(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" },
	"identifier": func(text string) string { return `"` + strings.ReplaceAll(text, `"`, `""`) + `"` },
	// A string in JSON is one in YAML and in Python too.
	"json": func(text string) (string, error) {
		quoted, err := json.Marshal(text)
		return string(quoted), err
	},
}

func connectCommand() *cobra.Command {
	var iceberg bool
	spark := clientCommand("spark CATALOG...", "Print a Spark properties file for catalogs; the first is the default", cobra.MinimumNArgs(1),
		func(ctx context.Context, c console, catalogs []string) error {
			if iceberg {
				return printSettings("spark-iceberg.conf")(ctx, c, catalogs)
			}
			return printSettings("spark.conf")(ctx, c, catalogs)
		})
	spark.Flags().BoolVar(&iceberg, "iceberg", false, "use Iceberg's REST catalog, for Iceberg tables, instead of Delta")
	spark.Example = "  (umask 077; tarn connect spark shop > tarn.conf)\n  spark-sql --properties-file tarn.conf"
	return group("connect", "Print the settings with which another engine or tool uses Tarn", append(driverCommands(), spark,
		clientCommand("pyiceberg CATALOG...", "Print a .pyiceberg.yaml for catalogs", cobra.MinimumNArgs(1), printSettings("pyiceberg.yaml")),
		clientCommand("trino CATALOG", "Print a Trino catalog's properties file", cobra.ExactArgs(1), printSettings("trino.properties")),
		clientCommand("duckdb CATALOG...", "Print the SQL that attaches catalogs in DuckDB", cobra.MinimumNArgs(1), printSettings("duckdb.sql")),
	)...)
}

// printSettings fills in a file from the folder connect, for catalogs that the caller sees.
func printSettings(file string) func(context.Context, console, []string) error {
	return func(ctx context.Context, c console, catalogs []string) error {
		for i, name := range catalogs {
			var found unityapi.CatalogInfo
			if err := c.Do(ctx, http.MethodGet, client.Path(client.Unity+"/catalogs", name), nil, &found); err != nil {
				return err
			}
			catalogs[i] = found.Name
		}
		url := strings.TrimSuffix(c.URL, "/")
		return fillIn(c, file, map[string]any{"Catalogs": catalogs, "URL": url, "Iceberg": url + client.Iceberg, "Token": c.Token})
	}
}

func fillIn(c console, file string, values any) error {
	settings, err := template.New(file).Funcs(settingEscapes).ParseFS(settingFiles, "connect/"+file)
	if err != nil {
		return err
	}
	return settings.Execute(c.out, values)
}
