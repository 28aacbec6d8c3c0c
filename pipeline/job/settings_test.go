package job

import (
	"strings"
	"testing"
	"time"
)

func TestBadSettingsAreNamed(t *testing.T) {
	const sql = `"sql_task":{"query":{"query_text":"SELECT 1"}}`
	for document, want := range map[string]string{
		`[]`:               "must be an object",
		`{"title_of":"x"}`: `unknown field "title_of"`,
		`{"tasks":[{"task_key":"a","spark_python_task":{}}]}`:                                               `[UNSUPPORTED_TASK_TYPE] The task "a" is a spark_python_task`,
		`{"tasks":[{"task_key":"a","sql_task":{"query":{"query_id":"1"}}}]}`:                                "saved query",
		`{"tasks":[{"task_key":"a"}]}`:                                                                      "exactly one of",
		`{"tasks":[null]}`:                                                                                  "task_key",
		`{"tasks":[{"task_key":"a",` + sql + `},{"task_key":"a",` + sql + `}]}`:                             "task_key of its own",
		`{"tasks":[{"task_key":"a",` + sql + `,"depends_on":[{"task_key":"a"}]}]}`:                          "CYCLIC_TASKS",
		`{"tasks":[{"task_key":"a",` + sql + `,"depends_on":[{"task_key":"b"}]}]}`:                          `depends on "b"`,
		`{"tasks":[{"task_key":"a",` + sql + `,"run_if":"MAYBE"}]}`:                                         "run_if",
		`{"tasks":[{"task_key":"a","notebook_task":{"notebook_path":"x.sql"}}]}`:                            "starts with /Workspace",
		`{"tasks":[{"task_key":"a","condition_task":{"op":"EQUAL_TO","left":"{{job.parameters.x}}"}}]}`:     "INVALID_REFERENCE",
		`{"tasks":[{"task_key":"a","condition_task":{"op":"EQUAL_TO","left":"{{tasks.a.result_state}}"}}]}`: "INVALID_REFERENCE",
		`{"parameters":[{"name":"a","default":"{{job.parameters.a}}"}]}`:                                    "INVALID_REFERENCE",
		`{"email_notifications":{"on_failure":["a@example.com"]}}`:                                          "email_notifications is not supported",
		`{"continuous":{}}`: "continuous is not supported",
		`{"schedule":{"quartz_cron_expression":"* * * * *","timezone_id":"UTC"}}`:                                   "INVALID_CRON_EXPRESSION",
		`{"trigger":{"file_arrival":{"url":"/Volumes/a/b/c"}}}`:                                                     "file_arrival",
		`{"email_notifications":{"no_alert_for_skipped_runs":true},"job_clusters":[{}],"webhook_notifications":{}}`: "",
	} {
		if _, err := Parse([]byte(document)); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", document, err, want)
		}
	}
}

func TestReferences(t *testing.T) {
	settings := &Settings{Parameters: []Parameter{{"day", "{{job.start_time.iso_date}}"}, {"given", ""}}, Tasks: []Task{{Key: "a-1"}, {Key: "b"}}}
	run := &Run{
		ID: 7, Job: 5, Settings: settings, Rounds: []*Round{{Status: Status{Start: time.Date(2026, 2, 1, 3, 4, 5, 0, time.UTC)}}},
		Overrides: Overrides{Job: map[string]Value{"given": {Text: "{{job.id}}"}}},
		Attempts:  []*Attempt{{Key: "a-1", Status: Status{Result: Success}}, {Key: "b", Number: 2}},
	}
	in := scope{run, run.Attempts[1], func(*Attempt) (Output, error) {
		return Output{Columns: []string{"n"}, Rows: [][]*string{{new("3")}}}, nil
	}}
	for text, want := range map[string]string{
		"{{job.parameters.day}}/{{ job.run_id }}":                       "2026-02-01/7",
		"{{job.parameters.given}}":                                      "{{job.id}}",
		"{{job.start_time.iso_weekday}} {{job.start_time.is_weekday}}":  "7 false",
		"{{task.name}} {{task.execution_count}} {{job_id}} {{other}}":   "b 3 5 {{other}}",
		"{{tasks.`a-1`.result_state}} {{tasks.a-1.output.first_row.n}}": "success 3",
		"{{tasks.a-1.output.rows}}":                                     `[{"n":"3"}]`,
	} {
		if got, err := in.expand(text); err != nil || got.Text != want || got.Trusted {
			t.Errorf("%s: got %+v, %v; want %q", text, got, err, want)
		}
	}
}

func TestOnlyTrustedTextBecomesSQL(t *testing.T) {
	values := script{"own": {"a, b", true}, "name": {Text: "shop.orders"}, "day": {Text: "2026-01-31"}, "quote": {Text: "x' OR 'a"}, "dashes": {Text: "1--"}}
	if !values.declare("-- a widget\nCREATE WIDGET TEXT region DEFAULT 'it\\'s'") || !values.declare(`CREATE WIDGET TEXT day DEFAULT ""`) || values.declare("SELECT 'CREATE WIDGET'") {
		t.Error("a widget was misread")
	}
	for statement, want := range map[string]string{
		"SELECT ${own} FROM ${name} WHERE d = '${day}' -- ${quote}": "SELECT a, b FROM shop.orders WHERE d = '2026-01-31' -- ${quote}",
		"USE CATALOG {{quote}}":                    "USE CATALOG IDENTIFIER(:quote)",
		"SELECT {{ quote }}, '${none}', ${region}": "SELECT  :quote, '${none}', it's",
		"SELECT '${quote}'":                        "UNSAFE_PARAMETER",
		"SELECT '{{quote}}'":                       "UNSAFE_PARAMETER",
		"SELECT ${dashes}":                         "UNSAFE_PARAMETER",
		"SELECT ${none}":                           "UNBOUND_SQL_PARAMETER",
	} {
		if got, _, err := values.bind(statement); err == nil && got != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %q, %v; want %q", statement, got, err, want)
		}
	}
}
