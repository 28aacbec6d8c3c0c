//go:build long

package e2e

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"tarn/dialect/syntax"
	"tarn/tests/harness"
)

func TestManualReferencesAreCurrent(t *testing.T) {
	for name, want := range map[string]string{"cli.md": shellIn(t, folderWithTarn(t), "tarn reference"), "api.md": apiReference(t)} {
		path := filepath.Join(repository, "docs", name)
		if *rewrite {
			harness.Must(t, os.WriteFile(path, []byte(want), 0o644))
		}
		if got, err := os.ReadFile(path); err != nil || string(got) != want {
			t.Errorf("docs/%s is out of date (%v). Run: make references", name, err)
		}
	}
}

const apiHead = "# HTTP API\n\n<!-- Generated from openapi/ by: make references -->\n\n" +
	"A server's `/openapi.json` has the parameters and bodies of these routes. Each takes a principal's token as `Authorization: Bearer TOKEN`.\n" +
	"Those marked † take none, or another credential, such as a recipient's. [Thrift](drivers.md) and [Flight SQL](flight.md) are not listed.\n"

func apiReference(t *testing.T) string {
	paths, err := filepath.Glob(filepath.Join(repository, "openapi", "*.yaml"))
	harness.Must(t, err)
	sections := map[string]string{}
	for _, path := range paths {
		var document struct {
			Info  struct{ Title string }
			Paths map[string]map[string]any
		}
		content, err := os.ReadFile(path)
		harness.Must(t, cmp.Or(err, yaml.Unmarshal(content, &document)))
		for _, route := range slices.Sorted(maps.Keys(document.Paths)) {
			for _, method := range []string{"get", "head", "post", "put", "patch", "delete"} {
				if operation, served := document.Paths[route][method].(map[string]any); served {
					summary := strings.NewReplacer("|", `\|`, "<", "&lt;", "\n", " ").Replace(strings.TrimSpace(fmt.Sprint(operation["summary"])))
					mark := map[bool]string{true: " †"}[operation["security"] != nil]
					sections[document.Info.Title] += fmt.Sprintf("| `%s %s`%s | %s |\n", strings.ToUpper(method), route, mark, summary)
				}
			}
		}
	}
	reference := apiHead
	for _, title := range slices.Sorted(maps.Keys(sections)) {
		reference += "\n## " + title + "\n\n| Route | Does |\n|---|---|\n" + sections[title]
	}
	return reference
}

func TestManualHasEveryStatement(t *testing.T) {
	shown := map[string]bool{"On": true} // which is only a part of others
	for _, block := range readPage(t, "docs/sql-statements.md").blocks {
		statements, _ := syntax.Split(block.code)
		for _, text := range statements {
			statement, err := syntax.Parse(syntax.Source(text))
			harness.Must(t, err)
			shown[reflect.TypeOf(statement).Elem().Name()] = true
		}
	}
	all := statementTypes(t)
	if !all["Query"] || !all["Refresh"] {
		t.Fatalf("these are not all the statements: %v", all)
	}
	for name := range all {
		if token.IsExported(name) && !shown[name] {
			t.Errorf("docs/sql-statements.md has no example of syntax.%s", name)
		}
	}
}

// statementTypes are those of package syntax that have the method statement, or embed one that has.
func statementTypes(t *testing.T) map[string]bool {
	paths, err := filepath.Glob(filepath.Join(repository, "dialect", "syntax", "*.go"))
	harness.Must(t, err)
	nameOf := func(expr ast.Expr) string {
		if pointer, ok := expr.(*ast.StarExpr); ok {
			expr = pointer.X
		}
		return fmt.Sprint(expr)
	}
	embedders, pending := map[string][]string{}, []string{}
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		harness.Must(t, err)
		for node := range ast.Preorder(file) {
			if method, ok := node.(*ast.FuncDecl); ok && method.Name.Name == "statement" && method.Type.Results == nil {
				pending = append(pending, nameOf(method.Recv.List[0].Type))
			} else if declared, ok := node.(*ast.TypeSpec); ok {
				if structure, ok := declared.Type.(*ast.StructType); ok {
					for _, field := range structure.Fields.List {
						if field.Names == nil {
							embedders[nameOf(field.Type)] = append(embedders[nameOf(field.Type)], declared.Name.Name)
						}
					}
				}
			}
		}
	}
	found := map[string]bool{}
	for ; len(pending) > 0; pending = pending[1:] {
		found[pending[0]], pending = true, append(pending, embedders[pending[0]]...)
	}
	return found
}
