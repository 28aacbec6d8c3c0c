package job

import (
	"regexp"
	"strings"

	"tarn/catalog/datatype"
	"tarn/dialect/analyze"
	"tarn/internal/errs"
)

const (
	quoted  = `'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|` + "`[^`]*`"
	comment = `--[^\n]*|/\*.*?\*/`
)

var (
	// widget declares a parameter of a notebook, with its default.
	widget = regexp.MustCompile(`(?is)\A(?:\s|` + comment + `)*(?:REMOVE\s+WIDGET\s|CREATE\s+WIDGET\s+\w+\s+` + "`?(\\w+)`?" + `\s+DEFAULT\s+(` + quoted + `))`)
	// lexeme is text in which a placeholder means something else, or a placeholder outside such text.
	lexeme = regexp.MustCompile(`(?is)` + quoted + `|` + comment + `|(\bUSE\s+(?:(?:CATALOG|SCHEMA|DATABASE)\s+)?)?\{\{\s*(\w+)\s*\}\}|\$\{[\w.-]+\}`)
	// placeholder is replaced by a parameter's text.
	placeholder = regexp.MustCompile(`\$\{([\w.-]+)\}|\{\{\s*(\w+)\s*\}\}`)
	// plain text cannot leave a string or start a comment, and outside a string it is one name, number or time.
	plain = regexp.MustCompile(`^(?:[\w.]+|\d[\d:.TZ]*(?:-[\d:.TZ]+)*)$`)
)

// script gives a task's statements their parameters.
type script map[string]Value

// declare takes the default of a widget, and reports whether the statement is about one.
func (s script) declare(statement string) bool {
	found := widget.FindStringSubmatch(statement)
	if found == nil {
		return false
	}
	if _, given := s[found[1]]; !given && found[1] != "" {
		s[found[1]] = Value{strings.NewReplacer(`\\`, `\`, `\'`, `'`, `\"`, `"`).Replace(found[2][1 : len(found[2])-1]), true}
	}
	return true
}

// bind turns {{name}} into the marker :name, and replaces ${name}, and either inside quotes, by the value's text.
func (s script) bind(statement string) (_ string, _ map[string]*analyze.Literal, err error) {
	statement = lexeme.ReplaceAllStringFunc(statement, func(text string) string {
		switch found := lexeme.FindStringSubmatch(text); {
		case strings.HasPrefix(text, "--"), strings.HasPrefix(text, "/*"):
			return text
		case found[1] != "":
			return found[1] + "IDENTIFIER(:" + found[2] + ")"
		case found[2] != "":
			return " :" + found[2]
		}
		return placeholder.ReplaceAllStringFunc(text, func(match string) string {
			name := strings.Trim(match, "${} \t\n")
			value, given := s[name]
			switch inString := match != text; {
			case !given && inString:
				return match
			case !given:
				err = errs.Invalidf("UNBOUND_SQL_PARAMETER", "The task has no parameter %q.", name)
			case !value.Trusted && !plain.MatchString(value.Text):
				err = errs.New(errs.Denied, "UNSAFE_PARAMETER", "The value of %q would become SQL, but is not from the principal that the job runs as. Use the marker :%s.", name, name)
			}
			return value.Text
		})
	})
	literals := make(map[string]*analyze.Literal, len(s))
	for name, value := range s {
		literals[name] = &analyze.Literal{DataType: datatype.String, Value: value.Text}
	}
	return statement, literals, err
}
