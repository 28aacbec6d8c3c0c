//go:build long

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"tarn/dialect/syntax"
	"tarn/internal/client"
	"tarn/tests/harness"
)

// shellIn runs a script that must succeed, with bin/tarn of its folder on the PATH.
func shellIn(t *testing.T, dir, script string, env ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, append(env, "HOME="+dir, "PATH="+filepath.Join(dir, "bin")+":"+os.Getenv("PATH"), "AWS_EC2_METADATA_DISABLED=true")
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s\n%v:\n%s", script, err, output)
	}
	return string(output)
}

func folderWithTarn(t *testing.T) string {
	dir := t.TempDir()
	harness.Must(t, os.Mkdir(filepath.Join(dir, "bin"), 0o700))
	harness.Must(t, os.Symlink(harness.Binary(), filepath.Join(dir, "bin", "tarn")))
	return dir
}

func TestManualQuickStartRuns(t *testing.T) {
	t.Parallel()
	blocks := readPage(t, "README.md").blocks
	start := slices.IndexFunc(blocks, func(block codeBlock) bool { return strings.Contains(block.code, "tarn serve") })
	port, err := harness.ReservePort()
	harness.Must(t, err)
	// The program has been built, and the port 8080 may be taken.
	const around = "make() { :; }; trap 'kill $!; wait' EXIT\n"
	output := shellIn(t, folderWithTarn(t), around+blocks[start].code, "TARN_LISTEN=127.0.0.1:"+port, "TARN_URL=http://127.0.0.1:"+port)
	if !strings.Contains(output, "29.5") {
		t.Errorf("ana was not shown the sum:\n%s", output)
	}
}

func (b codeBlock) runs() bool { return b.language == "sql" && b.use == "" || b.use == "run" }

func TestManualExamplesRun(t *testing.T) {
	t.Parallel()
	setUp, err := os.ReadFile("testdata/manual.sh")
	harness.Must(t, err)
	for _, page := range readManual(t) {
		for _, block := range page.blocks {
			if block.language == "sql" && block.use == "parse" {
				if _, err := syntax.ParsePipeline(block.code, nil); err != nil {
					t.Errorf("%s: %v\n%s", page.path, err, block.code)
				}
			}
		}
		if slices.ContainsFunc(page.blocks, codeBlock.runs) {
			t.Run(page.path, func(t *testing.T) {
				t.Parallel()
				followPage(t, page, string(setUp))
			})
		}
	}
}

// followPage runs a page's blocks in order, as the admin of a new server. A local folder stands for the bucket s3://lake.
func followPage(t *testing.T, page manualPage, setUp string) {
	server, dir := harness.Serve(t), folderWithTarn(t)
	env := []string{"TARN_URL=" + server.URL, "TARN_TOKEN=" + server.Admin.Token, "LAKE=" + server.Lake, "PAGE=" + page.path}
	shellIn(t, dir, setUp, env...)
	session := &client.Session{Client: server.Admin.Client}
	for _, block := range page.blocks {
		code := strings.ReplaceAll(block.code, "s3://lake", "file://"+server.Lake)
		switch {
		case strings.Contains(block.use, "."):
			harness.Must(t, os.WriteFile(filepath.Join(dir, block.use), []byte(code), 0o600))
		case block.use == "run":
			shellIn(t, dir, code, env...)
		case block.runs():
			statements, _ := syntax.Split(code)
			for _, statement := range statements {
				if _, _, err := harness.RunScript(t.Context(), session, statement); err != nil {
					t.Errorf("%s\n%v", statement, err)
				}
			}
		}
	}
}
