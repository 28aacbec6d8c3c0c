package bundle

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
)

const rootFile = `
bundle: {name: shop}
include: [resources/*.yml]
variables:
  catalog: {default: main}
  retries: {default: 1}
  version: {default: 1.10}
  warehouse_id: {lookup: {warehouse: Starter}}
  times: {type: complex, default: {quartz_cron_expression: "0 0 6 * * ?", timezone_id: UTC}}
targets:
  dev: {default: true, mode: development}
  prod:
    mode: production
    variables: {catalog: live}
    run_as: {service_principal_name: etl}
    resources:
      jobs:
        a_load:
          tasks:
            - {task_key: book, timeout_seconds: 60}
            - {task_key: more, run_job_task: {job_id: "${resources.jobs.b_other.id}"}}
`

const resourceFile = `
resources:
  schemas:
    s: {catalog_name: "${var.catalog}", name: sales}
  volumes:
    v: {catalog_name: "${var.catalog}", schema_name: sales, name: in}
  pipelines:
    p:
      catalog: ${var.catalog}
      target: sales
      configuration: {from: "${resources.volumes.v.volume_path}", on: true}
      libraries: [{glob: {include: ../src/**}}]
  jobs:
    b_other: {name: other}
    a_load:
      name: load ${bundle.target}
      schedule: ${var.times}
      email_notifications: {on_failure: [a@example.com]}
      parameters: [{name: version, default: "${var.version}"}, {name: day, default: 2026-01-31}]
      tasks:
        - &first
          task_key: book
          max_retries: ${var.retries}
          notebook_task: {notebook_path: ../src/a, warehouse_id: "${var.warehouse_id}"}
        - {<<: *first, task_key: again}
        - {task_key: inline, sql_task: {query: {query_text: "SELECT ${day}, '${var.times.timezone_id}'"}}}
`

func load(t *testing.T, options Options, save func(string) string) (*Bundle, error) {
	dir := t.TempDir()
	for name, content := range map[string]string{
		"databricks.yml": rootFile, "resources/all.yml": resourceFile, "src/a.sql": "SELECT 1", "src/deep/b.sql": "SELECT 2", "src/notes.md": "", "other/c.py": "",
	} {
		file := filepath.Join(dir, name)
		if os.MkdirAll(filepath.Dir(file), 0o700) != nil || os.WriteFile(file, []byte(save(content)), 0o600) != nil {
			t.Fatal("cannot write " + file)
		}
	}
	options.Dir, options.User, options.URL = filepath.Join(dir, "src"), "ana.b@example.com", "http://127.0.0.1:1"
	options.Getenv = func(name string) string { return map[string]string{"BUNDLE_VAR_retries": "2"}[name] }
	return Load(options)
}

// expect takes pairs of a resource with a path in its request, and the JSON there.
func expect(t *testing.T, b *Bundle, wanted map[string]string) {
	t.Helper()
	documents := map[string][]byte{}
	for _, r := range b.Resources {
		documents[r.Key], _ = r.document(func(needed string) string {
			if _, key, _ := strings.Cut(needed, "."); documents[key] == nil {
				t.Errorf("%s comes before %s", r, needed)
			}
			return "42"
		})
	}
	for where, want := range wanted {
		key, path, _ := strings.Cut(where, " ")
		if got := gjson.GetBytes(documents[key], path).Raw; got != want {
			t.Errorf("%s: got %s, want %s", where, got, want)
		}
	}
}

func TestDevelopmentMode(t *testing.T) {
	const files = `"/Workspace/Users/ana.b@example.com/.bundle/shop/dev/files/src/`
	for _, save := range []func(string) string{
		strings.TrimSpace, func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") },
	} {
		b, err := load(t, Options{}, save)
		if err != nil || len(b.Warnings) != 1 || len(b.files) != 2 {
			t.Fatalf("%+v, %v", b, err)
		}
		expect(t, b, map[string]string{
			"a_load name": `"[dev ana_b] load dev"`, "a_load schedule.pause_status": `"PAUSED"`, "a_load max_concurrent_runs": "4", "a_load tags.dev": `"ana_b"`,
			"a_load parameters.#.default": `["1.10","2026-01-31"]`, "a_load tasks.#.max_retries": "[2,2]", "a_load run_as.user_name": `"ana.b@example.com"`,
			"a_load tasks.1.notebook_task.notebook_path": files + `a.sql"`, "a_load tasks.2.sql_task.query.query_text": `"SELECT ${day}, 'UTC'"`,
			"s name": `"dev_ana_b_sales"`, "v schema_name": `"dev_ana_b_sales"`, "p target": `"dev_ana_b_sales"`, "p development": "true",
			"p configuration": `{"from":"/Volumes/main/dev_ana_b_sales/in","on":"true"}`, "p libraries.#.file.path": "[" + files + `a.sql",` + files + `deep/b.sql"]`,
		})
	}
}

func TestATargetIsLaidOverTheRest(t *testing.T) {
	b, err := load(t, Options{Target: "prod", Variables: map[string]string{"retries": "3"}}, strings.TrimSpace)
	if err != nil {
		t.Fatal(err)
	}
	expect(t, b, map[string]string{
		"a_load name": `"load prod"`, "a_load schedule.pause_status": "", "a_load run_as": `{"service_principal_name":"etl"}`, "p catalog": `"live"`, "s name": `"sales"`,
		"a_load tasks.#.task_key": `["book","again","inline","more"]`, "a_load tasks.0.max_retries": "3", "a_load tasks.0.timeout_seconds": "60",
		"a_load tasks.3.run_job_task.job_id": "42",
	})
}

func TestFaultsAreNamed(t *testing.T) {
	for _, c := range [][3]string{
		{"notebook_task:", "python_wheel_task:", `resources.jobs.a_load: [UNSUPPORTED_TASK_TYPE] The task "book" is a python_wheel_task`},
		{"../src/a,", "../other/c.py,", "resources/all.yml:23: [UNSUPPORTED_TASK_TYPE] Tarn runs only .sql files"},
		{"../src/**", "../other/**", "other/c.py is not one"},
		{"../src/a,", "../src/z.sql,", "there is no file src/z.sql"},
		{"../src/a,", "../../a.sql,", "outside the bundle's folder"},
		{"SELECT 2", "-- MAGIC %python", "%python, in cell 1"},
		{"${var.version}", "${var.verison}", "${var.verison} names nothing"},
		{"default: main", `default: "${resources.schemas.s.catalog_name}"`, "go in a circle"},
		{"{default: main}", "{description: x}", `"catalog" has no value`},
		{"  volumes:", "  dashboards:", "${resources.volumes.v.volume_path} names nothing"},
		{"  schemas:", "  apps:", "resources.apps: Tarn deploys"},
		{"b_other: {name: other}", `b_other: {name: "${resources.jobs.b_other.id}"}`, "need each other's ids"},
		{"b_other: {name: other}", "b_other: {permissions: [{level: CAN_FLY, user_name: x}]}", "CAN_FLY"},
		{"b_other: {name: other}", "b_other: {permissions: [{level: CAN_VIEW, group_name: users}]}", `"account users"`},
		{"b_other: {name: other}", "a_load: {}", "already defined"},
		{"include: [", "resources: {jobs: {b_other: {}}}\ninclude: [", "another file also defines resources.jobs.b_other"},
		{"include: [", "artifacts: {}\ninclude: [", `the section "artifacts"`},
		{"include: [", "include: [gone.yml, ", `"gone.yml" matches no file`},
		{"include: [", "workspace: {host: 'http://127.0.0.1:2'}\ninclude: [", "is for the server"},
		{"default: true, ", "", "choose one of the targets dev, prod"},
		{"0 0 6 * * ?", "0 6 * * *", "INVALID_CRON_EXPRESSION"},
	} {
		_, err := load(t, Options{}, func(text string) string { return strings.TrimSpace(strings.Replace(text, c[0], c[1], 1)) })
		if err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s: got %v, want %q", c[1], err, c[2])
		}
	}
}
