// Package syntax parses Databricks SQL into a tree. It resolves no names and does no I/O.
//
// Start at [Parse]. The parser is a recursive descent that unwinds by panicking with an *errs.Error; the
// exported functions turn that back into a returned error.
package syntax

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"tarn/catalog/datatype"
	"tarn/internal/errs"
)

// Limits on a statement.
const (
	MaxLength = 16 << 20
	// MaxDepth counts parentheses, calls and chained operators other than AND and OR.
	MaxDepth = 400
	// MaxColumns bounds a select list and GROUP BY.
	MaxColumns = 10_000
)

// Source is the text of a statement.
type Source string

// Pos is a byte offset into a [Source].
type Pos int

// Position implements [Node].
func (p Pos) Position() Pos { return p }

// Node is anything with a place in the source.
type Node interface{ Position() Pos }

// Errorf reports a problem with the line and column, both from 1, of a node.
func (s Source) Errorf(at Node, class, format string, args ...any) *errs.Error {
	before := string(s[:min(int(at.Position()), len(s))])
	line := strings.Count(before, "\n") + 1
	column := utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1
	return errs.Invalidf(class, "%s (line %d, column %d)", fmt.Sprintf(format, args...), line, column)
}

// Parse reads one statement, with or without a closing semicolon.
func Parse(source Source) (Statement, error) { return ParseWith(source, nil) }

// ParseWith is [Parse] for a statement whose names may come from parameters.
func ParseWith(source Source, bindings Bindings) (Statement, error) {
	return parseAll(source, func(p *parser) Statement {
		p.bindings = bindings
		return p.wholeStatement()
	})
}

func (p *parser) wholeStatement() Statement {
	statement := p.statement()
	for p.accept(";") {
		continue
	}
	return statement
}

// ParseType reads a data type, such as DECIMAL(10,2).
func ParseType(text string) (datatype.Type, error) { return parseAll(Source(text), (*parser).dataType) }

// ParseSchema reads a data type, or a list of names and types that stands for a struct. As in Spark, NOT NULL
// in the schema of a file or a document promises nothing.
func ParseSchema(text string) (t datatype.Type, err error) {
	for _, parse := range []func(*parser) datatype.Type{(*parser).dataType, (*parser).structType} {
		if t, err = parseAll(Source(text), func(p *parser) datatype.Type { p.allNullable = true; return parse(p) }); err == nil {
			break
		}
	}
	return t, err
}

func parseAll[T any](source Source, parse func(*parser) T) (result T, err error) {
	defer errs.Catch(&err)
	if len(source) > MaxLength {
		return result, errs.Limitf("A statement may be at most %d bytes long.", MaxLength)
	}
	if !utf8.ValidString(string(source)) {
		return result, errs.Invalidf("PARSE_SYNTAX_ERROR", "The statement is not valid UTF-8.")
	}
	p := &parser{lexer: lexer{source: source}}
	result = parse(p)
	if p.peek().kind != tokenEnd {
		panic(p.unexpected("the end of the statement"))
	}
	return result, nil
}

// Split cuts a script into statements at its semicolons, and drops the empty ones. The last one is
// complete if a semicolon ended it. Text that cannot be read stays with the last, for Parse to report.
func Split(script string) (statements []string, complete bool) {
	l := lexer{source: Source(script)}
	start, empty := 0, true
	err := func() (err error) {
		defer errs.Catch(&err)
		for t := l.next(); t.kind != tokenEnd; t = l.next() {
			if t.key != ";" {
				empty = false
				continue
			}
			if !empty {
				statements = append(statements, strings.TrimSpace(script[start:t.start]))
			}
			start, empty = t.end, true
		}
		return nil
	}()
	if empty && err == nil {
		return statements, true
	}
	return append(statements, strings.TrimSpace(script[start:])), false
}

type parser struct {
	lexer
	ahead []token
	// previousEnd is where the last consumed token ends.
	previousEnd int
	depth       int
	bindings    Bindings
	parameters  parameters
	// plainNames is set for the text of IDENTIFIER, which cannot hold another.
	plainNames bool
	// allNullable passes over NOT NULL in a struct.
	allNullable bool
}

func (p *parser) peekAt(n int) token {
	if p.tokenAt(0).key == "IDENTIFIER" && !p.plainNames {
		p.expandIdentifier()
	}
	return p.tokenAt(n)
}

func (p *parser) tokenAt(n int) token {
	for len(p.ahead) <= n {
		p.ahead = append(p.ahead, p.next())
	}
	return p.ahead[n]
}

func (p *parser) peek() token { return p.peekAt(0) }

func (p *parser) pos() Pos { return Pos(p.peek().start) }

func (p *parser) take() token {
	t := p.peek()
	p.ahead, p.previousEnd = slices.Delete(p.ahead, 0, 1), t.end
	return t
}

// at reports whether the given keywords and symbols, separated by spaces, come next.
func (p *parser) at(phrase string) bool {
	for n := 0; phrase != ""; n++ {
		var key string
		if key, phrase, _ = strings.Cut(phrase, " "); p.peekAt(n).key != key {
			return false
		}
	}
	return true
}

// accept consumes a phrase if it comes next.
func (p *parser) accept(phrase string) bool {
	if !p.at(phrase) {
		return false
	}
	for range strings.Count(phrase, " ") + 1 {
		p.take()
	}
	return true
}

// acceptAny consumes and returns the first of the phrases that comes next, or returns "".
func (p *parser) acceptAny(phrases ...string) string {
	if i := slices.IndexFunc(phrases, p.accept); i >= 0 {
		return phrases[i]
	}
	return ""
}

// expect consumes and returns one of the phrases.
func (p *parser) expect(phrases ...string) string {
	phrase := p.acceptAny(phrases...)
	if phrase == "" {
		panic(p.unexpected("'" + strings.Join(phrases, "' or '") + "'"))
	}
	return phrase
}

func (p *parser) unexpected(expected string) *errs.Error {
	t := p.peek()
	found := fmt.Sprintf("at or near '%.60s'", p.source[t.start:t.end])
	if t.kind == tokenEnd {
		found = "at the end of the input"
	} else if definesConnection(string(p.source)) {
		found = "at text that may be a secret"
	}
	return p.source.Errorf(p.pos(), "PARSE_SYNTAX_ERROR", "Syntax error %s: expected %s.", found, expected)
}

// refuse names whichever of the phrases comes next as valid SQL that Tarn does not run.
func (p *parser) refuse(phrases ...string) {
	if i := slices.IndexFunc(phrases, p.at); i >= 0 {
		panic(p.unsupported(strings.TrimSuffix(phrases[i], " (")))
	}
}

func (p *parser) unsupported(what string) *errs.Error {
	return p.source.Errorf(p.pos(), "UNSUPPORTED_FEATURE", "%s is not supported.", what)
}

// descend counts a level of the tree. Callers restore p.depth when they return.
func (p *parser) descend() {
	if p.depth++; p.depth > MaxDepth {
		panic(p.source.Errorf(p.pos(), "LIMIT_EXCEEDED", "The statement is nested more than %d levels deep.", MaxDepth))
	}
}

func (p *parser) restoreDepth(depth int) { p.depth = depth }

func commaList[T any](p *parser, item func() T) []T {
	items := []T{item()}
	for p.accept(",") {
		items = append(items, item())
	}
	return items
}

func parenthesized[T any](p *parser, inner func() T) T {
	p.expect("(")
	result := inner()
	p.expect(")")
	return result
}

func parenthesizedList[T any](p *parser, item func() T) []T {
	return parenthesized(p, func() []T { return commaList(p, item) })
}

func (p *parser) atIdentifier() bool {
	return p.peek().kind == tokenWord || p.peek().kind == tokenQuotedName
}

func (p *parser) identifier() string {
	if !p.atIdentifier() {
		panic(p.unexpected("a name"))
	}
	return p.take().text
}

// objectName reads a dotted name outside expressions, where a hyphen can only be a missing backtick.
func (p *parser) objectName() *Name {
	name := &Name{Pos: p.pos(), Parts: []string{p.identifier()}}
	for p.accept(".") {
		name.Parts = append(name.Parts, p.identifier())
	}
	p.refuseHyphen()
	return name
}

func (p *parser) refuseHyphen() {
	if p.at("-") && p.peek().start == p.previousEnd {
		panic(p.source.Errorf(p.pos(), "INVALID_IDENTIFIER", "A name with a hyphen must be put in backticks, as in `my-name`."))
	}
}

// text reads a string literal. Adjacent ones are joined.
func (p *parser) text() string {
	if p.peek().kind != tokenString {
		panic(p.unexpected("a string in quotes"))
	}
	var text strings.Builder
	for p.peek().kind == tokenString {
		text.WriteString(p.take().text)
	}
	return text.String()
}

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}
