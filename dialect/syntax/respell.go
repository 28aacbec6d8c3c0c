package syntax

import (
	"strings"

	"tarn/catalog/datatype"
	"tarn/internal/errs"
)

// Respell gives the names in an expression the case that they have among columns, since not every engine ignores it.
func Respell(expression string, columns []datatype.Field) (_ string, err error) {
	defer errs.Catch(&err)
	p, copied := &parser{lexer: lexer{source: Source(expression)}, plainNames: true}, 0
	var out strings.Builder
	for fields := columns; p.peek().kind != tokenEnd; {
		isName, t := p.atIdentifier(), p.take()
		i := datatype.FieldIndex(fields, t.text)
		switch {
		case t.key == ":": // the keys of a JSON path are no columns, and their case counts
			fields = nil
		case t.key == ".":
		case isName && i >= 0 && !p.at("("):
			out.WriteString(expression[copied:t.start])
			if copied = t.end; t.kind == tokenWord {
				out.WriteString(fields[i].Name)
			} else {
				out.WriteString(datatype.Backquote(fields[i].Name))
			}
			if fields = fields[i].Type.Fields; !p.at(".") {
				fields = columns
			}
		case p.at("."):
			fields = nil
		default:
			fields = columns
		}
	}
	return out.String() + expression[copied:], nil
}
