package syntax

import (
	"strings"
	"testing"
)

func TestSyntaxErrorsQuoteNoConnectionValue(t *testing.T) {
	for _, start := range []string{"CREATE CONNECTION k TYPE mysql OPTIONS (", "ALTER CONNECTION k OPTIONS (", "ALTER CONNECTION k SET OPTIONS ("} {
		for _, options := range []string{"password hunter2)", "password = hunter2)", "password 'a'hunter2'b')", "user 'u' password 'hunter2')"} {
			if _, err := Parse(Source(start + options)); err == nil || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("%s%s: %v", start, options, err)
			}
		}
	}
}
