package e2e

import (
	"bufio"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"tarn/internal/client"
	"tarn/tests/harness"
)

func TestDemoShowsARefusalAGrantAndTheirRecords(t *testing.T) {
	t.Parallel()
	demo := exec.CommandContext(t.Context(), harness.Binary(), "demo", "--listen", "127.0.0.1:0", "--scale", "0.01")
	output, err := demo.StdoutPipe()
	harness.Must(t, err)
	demo.Stderr = demo.Stdout
	harness.Must(t, demo.Start())
	var shown strings.Builder
	for lines := bufio.NewScanner(output); !strings.Contains(shown.String(), "/openapi.json") && lines.Scan(); {
		shown.WriteString(lines.Text() + "\n")
	}
	story := regexp.MustCompile(`(?s)INSUFFICIENT_PERMISSIONS.*admin> GRANT USE CATALOG.*revenue\n-.*getTable +403\n.*getTable +200\n` +
		`.*ba••••••.*/explorer/\n.*as the admin with: tarn_.*TARN_URL=(\S+).*as the analyst: (\S+)`).FindStringSubmatch(shown.String())
	if story == nil {
		t.Fatalf("the demo printed:\n%s", &shown)
	}
	analyst := &client.Session{Client: &client.Client{URL: story[1], Token: story[2]}}
	if rows, _, err := harness.RunScript(t.Context(), analyst, "SELECT count(*) FROM samples.tpch.nation"); rows != "25" {
		t.Errorf("the printed token reads %q, %v", rows, err)
	}
	harness.Must(t, demo.Process.Signal(syscall.SIGINT))
	harness.Must(t, demo.Wait())
}
