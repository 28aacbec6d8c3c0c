package syntax

import (
	"regexp"
	"strings"

	"tarn/catalog/datatype"
)

// momentSuffix follows a table's name: @v and a version, or @yyyyMMddHHmmssSSS.
var momentSuffix = regexp.MustCompile(`^@(?:[vV]\d+|(\d{4})(\d\d)(\d\d)(\d\d)(\d\d)(\d\d)(\d{3}))\b`)

func (p *parser) atMomentSuffix() bool { return strings.HasPrefix(p.peek().key, "@") }

func (p *parser) suffixMoment() Moment {
	at, text := p.pos(), p.take().key
	if version, ok := strings.CutPrefix(strings.ToLower(text), "@v"); ok {
		return Moment{Value: &Literal{Pos: at, Kind: NumberLiteral, Text: version}}
	}
	return Moment{true, &Literal{Pos: at, Kind: TypedLiteral, Text: momentSuffix.ReplaceAllString(text, "$1-$2-$3 $4:$5:$6.$7"), Type: datatype.String}}
}
