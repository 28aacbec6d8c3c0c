package syntax

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"tarn/internal/errs"
)

// Bindings gives the text of a STRING parameter. The parser needs those that IDENTIFIER(…) names, and the path of COPY INTO.
type Bindings func(name string) (text string, bound bool)

// Parameters lists the names of a statement's parameters, in order of first use. Those written ? are "1", "2" and so on.
func Parameters(source Source) ([]string, error) {
	return parseAll(source, func(p *parser) []string {
		p.bindings = func(string) (string, bool) { return "name", true }
		p.wholeStatement()
		return p.parameters.names
	})
}

// Inline puts the SQL that spell gives in the place of each parameter of a statement.
func Inline(source Source, bindings Bindings, spell func(name string) (string, error)) (string, error) {
	markers, err := parseAll(source, func(p *parser) map[Pos]marker {
		p.bindings = bindings
		p.wholeStatement()
		return p.parameters.markers
	})
	if err != nil {
		return "", err
	}
	var text strings.Builder
	copied := 0
	for _, at := range slices.Sorted(maps.Keys(markers)) {
		value, err := spell(markers[at].name)
		if err != nil {
			return "", err
		}
		if text.WriteString(string(source[copied:at]) + " " + value); text.Len() > MaxLength {
			return "", errs.Limitf("With its parameters, a statement may be at most %d bytes long.", MaxLength)
		}
		copied = markers[at].end
	}
	return text.String() + string(source[copied:]), nil
}

// parameters are those that the parser has read so far.
type parameters struct {
	names      []string
	seen       map[string]bool
	positional bool
	// markers has each use, by where it starts.
	markers map[Pos]marker
}

type marker struct {
	name string
	end  int
}

func (p *parser) atParameter() bool { return p.at("?") || p.at(":") }

func (p *parser) parameter() *Parameter {
	known, at, positional := &p.parameters, p.pos(), p.take().key == "?"
	if known.names == nil {
		known.seen, known.markers, known.positional = map[string]bool{}, map[Pos]marker{}, positional
	}
	if positional != known.positional {
		panic(p.source.Errorf(at, "INVALID_QUERY_MIXED_QUERY_PARAMETERS", "A statement takes either ? or :name parameters, not both."))
	}
	name := strconv.Itoa(len(known.names) + 1)
	if !positional {
		name = p.identifier()
	}
	if !known.seen[name] {
		known.seen[name], known.names = true, append(known.names, name)
	}
	known.markers[at] = marker{name, p.previousEnd}
	return &Parameter{Pos: at, Name: name}
}

// expandIdentifier turns an IDENTIFIER(text) that comes next into the quoted names that its text spells, so that
// it serves wherever a name does, and can never be more than a name.
func (p *parser) expandIdentifier() {
	if first := p.tokenAt(2); p.tokenAt(1).key != "(" || first.kind != tokenString && first.key != ":" && first.key != "?" {
		return
	}
	defer p.restoreDepth(p.depth)
	p.descend()
	start, previousEnd := p.ahead[0].start, p.previousEnd
	p.ahead = slices.Delete(p.ahead, 0, 2)
	text := p.joinedText("IDENTIFIER")
	p.expect(")")
	name, err := parseAll(Source(text), func(inner *parser) *Name {
		inner.plainNames = true
		return inner.objectName()
	})
	if err != nil {
		panic(p.source.Errorf(Pos(start), "PARSE_SYNTAX_ERROR", "'%.100s' is not a name. Put parts that hold other characters in backticks.", text))
	}
	var tokens []token
	for _, part := range name.Parts {
		tokens = append(tokens, token{tokenSymbol, ".", ".", start, p.previousEnd}, token{tokenQuotedName, part, "", start, p.previousEnd})
	}
	p.ahead, p.previousEnd = slices.Insert(p.ahead, 0, tokens[1:]...), previousEnd
}

const maxJoinedText = 4096

// joinedText reads strings and parameters with || between them. Clause is for errors.
func (p *parser) joinedText(clause string) string {
	var text strings.Builder
	for at, more := p.pos(), true; more; more = p.accept("||") {
		if text.WriteString(p.boundText(clause)); text.Len() > maxJoinedText {
			panic(p.source.Errorf(at, "LIMIT_EXCEEDED", "%s takes a text of at most %d bytes.", clause, maxJoinedText))
		}
	}
	return text.String()
}

func (p *parser) boundText(clause string) string {
	if !p.atParameter() {
		return p.text()
	}
	parameter := p.parameter()
	if p.bindings != nil {
		if text, bound := p.bindings(parameter.Name); bound {
			return text
		}
	}
	panic(p.source.Errorf(parameter, "UNBOUND_SQL_PARAMETER", "%s needs a STRING for the parameter :%s.", clause, parameter.Name))
}
