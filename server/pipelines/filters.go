package pipelines

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"tarn/dialect/syntax"
	"tarn/internal/errs"
	"tarn/metastore"
	"tarn/pipeline"
)

// test is a field, an operator and some texts, as in level IN ('WARN', 'ERROR').
type test struct {
	field, operator string
	values          []string
}

func errFilter(filter string) error { return errs.Unsupportedf("The filter %.200q", filter) }

// parseFilter reads tests that are joined by AND.
func parseFilter(filter string) (tests []test, _ error) {
	if strings.TrimSpace(filter) == "" {
		return nil, nil
	}
	condition, err := syntax.ParseRule(syntax.Source(filter))
	if err != nil {
		return nil, err
	}
	terms := []syntax.Expr{condition}
	if call, ok := condition.(*syntax.Call); ok && call.Name[0] == "and" {
		terms = call.Args
	}
	for _, term := range terms {
		call, ok := term.(*syntax.Call)
		if !ok || len(call.Args) < 2 {
			return nil, errFilter(filter)
		}
		t := test{field: strings.ToLower(syntax.Label(call.Args[0])), operator: call.Name[0]}
		for _, arg := range call.Args[1:] {
			value, ok := arg.(*syntax.Literal)
			if !ok {
				return nil, errFilter(filter)
			}
			t.values = append(t.values, value.Text)
		}
		tests = append(tests, t)
	}
	return tests, nil
}

var likePart = regexp.MustCompile(`(?s)\\?.`)

func pipelineFilter(filter string) (func(pipeline.Spec) bool, error) {
	tests, err := parseFilter(filter)
	switch {
	case tests == nil:
		return func(pipeline.Spec) bool { return true }, err
	case len(tests) > 1:
	case tests[0].field == "notebook" && tests[0].operator == "=":
		return func(spec pipeline.Spec) bool { return slices.Contains(spec.Paths(), tests[0].values[0]) }, nil
	case tests[0].field == "name" && tests[0].operator == "like":
		pattern, err := regexp.Compile("(?is)^" + likePart.ReplaceAllStringFunc(tests[0].values[0], func(part string) string {
			if wildcard, is := map[string]string{"%": ".*", "_": "."}[part]; is {
				return wildcard
			}
			return regexp.QuoteMeta(strings.TrimPrefix(part, `\`))
		}) + "$")
		if err == nil {
			return func(spec pipeline.Spec) bool { return pattern.MatchString(spec.Name) }, nil
		}
	}
	return nil, errFilter(filter)
}

func eventFilter(filter string) (query metastore.EventQuery, _ error) {
	tests, err := parseFilter(filter)
	for _, t := range tests {
		if t.field == "level" && query.Levels == nil && (t.operator == "=" || t.operator == "in") {
			query.Levels = t.values
			continue
		}
		at, err := time.Parse(time.RFC3339Nano, t.values[0])
		if t.field != "timestamp" || err != nil {
			return query, errFilter(filter)
		}
		switch t.operator {
		case ">":
			query.From = at.Add(time.Microsecond)
		case ">=":
			query.From = at
		case "<":
			query.Until = at.Add(-time.Microsecond)
		case "<=":
			query.Until = at
		case "=":
			query.From, query.Until = at, at
		default:
			return query, errFilter(filter)
		}
	}
	return query, err
}
