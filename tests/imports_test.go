// Package tests holds the checks that span the whole module. Its folders hold the suites that run Tarn.
package tests

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// layers lists the top-level folders. Each may import its own layer and those below.
var layers = [][]string{
	{"tests"},
	{"cmd"},
	{"server", "importer"},
	{"pipeline", "monitor", "sharing"},
	{"engine"},
	{"metastore"},
	{"federation", "format"},
	{"authz", "audit", "lineage", "identity"},
	{"dialect"},
	{"catalog"},
	{"storage"},
	{"internal"},
	{"migrations", "openapi"},
}

func layerOf(path string) int {
	folder, _, _ := strings.Cut(strings.TrimPrefix(path, "tarn/"), "/")
	return slices.IndexFunc(layers, func(layer []string) bool { return slices.Contains(layer, folder) })
}

func within(path, root string) bool { return path == root || strings.HasPrefix(path, root+"/") }

// objection says why a package may not import another, if it may not.
func objection(from, to string) string {
	switch {
	case strings.HasPrefix(to, "github.com/duckdb/") && from != "tarn/engine/duck":
		return "only engine/duck may import DuckDB"
	case within(to, "tarn/engine/duck") && !within(from, "tarn/engine/duck") && layerOf(from) > layerOf("tarn/cmd"):
		return "DuckDB runs in the worker, which only cmd wires up"
	case within(from, "tarn/dialect") && slices.Contains([]string{"os", "net", "net/http", "tarn/catalog/store", "tarn/storage"}, to):
		return "the dialect does no I/O"
	case within(to, "tarn") && layerOf(to) < layerOf(from):
		return "imports point down the layers"
	}
	return ""
}

func TestImportsPointDown(t *testing.T) {
	listing, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "tarn/...").Output()
	if err != nil || !strings.Contains(string(listing), "tarn/metastore ") {
		t.Fatalf("go list: %v\n%s", err, listing)
	}
	for line := range strings.Lines(string(listing)) {
		paths := strings.Fields(line)
		if layerOf(paths[0]) < 0 {
			t.Errorf("%s is in no layer", paths[0])
		}
		for _, imported := range paths[1:] {
			if reason := objection(paths[0], imported); reason != "" {
				t.Errorf("%s imports %s, but %s", paths[0], imported, reason)
			}
		}
	}
}

func TestWrongImportsAreFound(t *testing.T) {
	for from, to := range map[string]string{
		"tarn/catalog/store":  "tarn/authz",
		"tarn/metastore":      "tarn/engine/worker",
		"tarn/internal/batch": "tarn/storage",
		"tarn/engine":         "tarn/engine/duck",
		"tarn/cmd/tarn":       "github.com/duckdb/duckdb-go-bindings",
		"tarn/dialect/syntax": "os",
	} {
		if objection(from, to) == "" {
			t.Errorf("%s may import %s", from, to)
		}
	}
}
