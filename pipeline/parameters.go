package pipeline

import (
	"strings"

	"tarn/catalog/datatype"
	"tarn/dialect/analyze"
	"tarn/dialect/scalar"
	"tarn/dialect/syntax"
	"tarn/engine"
	"tarn/internal/errs"
)

var escaping = strings.NewReplacer(`\`, `\\`, `'`, `\'`)

// withValues is a statement with literals for its parameters, since later refreshes have only its text.
func withValues(statement engine.Statement) (string, error) {
	return syntax.Inline(syntax.Source(statement.SQL), analyze.Bindings(statement.Parameters), func(name string) (string, error) {
		given := statement.Parameters[name]
		if given == nil {
			return "", errs.Invalidf("UNBOUND_SQL_PARAMETER", "The parameter :%s has no value.", name)
		}
		t, text := given.DataType, "NULL"
		if t.Kind != datatype.KindNull && t.Kind != datatype.KindString && t.Kind != datatype.KindBoolean && t.Kind != datatype.KindDate && !t.IsNumeric() {
			return "", errs.Unsupportedf("A parameter of type %s in the statement of a streaming table or a materialized view", t.Upper())
		}
		if given.Value != nil {
			text = "'" + escaping.Replace(scalar.Format(given.Value, t)) + "'"
		}
		if t.Kind == datatype.KindNull || t.Kind == datatype.KindString && given.Value != nil {
			return text, nil
		}
		return "CAST(" + text + " AS " + t.Upper() + ")", nil
	})
}
