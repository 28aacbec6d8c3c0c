// Package e2e drives the real tarn program, on a real Postgres, through its API and CLI.
package e2e

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"tarn/internal/client"
	"tarn/internal/postgres/pgtest"
	"tarn/tests/harness"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

var (
	rewrite  = flag.Bool("rewrite", false, "write the scripts' actual outcomes into them; review the difference")
	stepHead = regexp.MustCompile(`^(?:#.*\n)*(\w+)( types)?> `)
)

// TestScripts runs each file in testdata on a server of its own, where ana is in analysts, and ben and
// analysts are in staff. Blank lines separate steps:
//
//	ana> SELECT 1         who, then statements; "ana types>" also shows the result's types
//	----
//	1                     the last rows, "ok" for none, or "error" and the message
//
// $LAKE stands for a folder that is open to external locations.
func TestScripts(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.sql")
	if err != nil || len(paths) == 0 {
		t.Fatal("no scripts", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			runScriptFile(t, path)
		})
	}
}

func runScriptFile(t *testing.T, path string) {
	server := harness.Serve(t)
	sessions := map[string]*client.Session{"admin": {Client: server.Admin.Client}}
	for _, name := range []string{"ana", "ben", "cy"} {
		sessions[name] = &client.Session{Client: server.Admin.NewUser(name).Client}
	}
	server.Admin.NewGroup("analysts", "ana")
	server.Admin.NewGroup("staff", "analysts", "ben")
	runSteps(t, path, sessions, server.Lake)
}

func runSteps(t *testing.T, path string, sessions map[string]*client.Session, lake string) {
	content, err := os.ReadFile(path)
	harness.Must(t, err)
	steps := strings.Split(strings.TrimSpace(string(content)), "\n\n")
	for i, step := range steps {
		input, want, _ := strings.Cut(step, "\n----\n")
		head := stepHead.FindStringSubmatch(input)
		if head == nil || sessions[head[1]] == nil {
			t.Fatalf("this step names no user:\n%s", step)
		}
		got, types, err := harness.RunScript(t.Context(), sessions[head[1]], strings.ReplaceAll(input[len(head[0]):], "$LAKE", lake))
		switch {
		case err != nil:
			got = "error " + err.Error()
		case head[2] != "":
			got = strings.TrimSpace(types + "\n" + got)
		case got == "":
			got = "ok"
		}
		if got = strings.ReplaceAll(got, lake, "$LAKE"); got != want && !*rewrite {
			t.Errorf("%s\ngot:\n%s\nwant:\n%s", input, got, want)
		}
		steps[i] = input + "\n----\n" + got
	}
	if *rewrite {
		harness.Must(t, os.WriteFile(path, []byte(strings.Join(steps, "\n\n")+"\n"), 0o644))
	}
}
