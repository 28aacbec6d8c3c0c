package syntax

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"tarn/internal/errs"
)

type tokenKind uint8

const (
	tokenEnd tokenKind = iota
	tokenWord
	tokenQuotedName
	tokenNumber
	tokenString
	tokenSymbol
)

type token struct {
	kind tokenKind
	// text is without quotes and escapes. key is what the parser matches: a symbol, or a word in capitals.
	text, key  string
	start, end int
}

// Longer symbols come before their prefixes.
var symbols = strings.Fields(`<=> <> <= >= != == => -> || :: ( ) [ ] , . ; : + - * / % = < > & | ^ ~ ! ?`)

type lexer struct {
	source Source
	offset int
	// tokens counts those of the current statement.
	tokens int
}

// maxTokens bounds the memory of a statement's tree, which can be a hundred times that of its text.
const maxTokens = 2_500_000

func (l *lexer) count(tokens int) {
	if l.tokens += tokens; l.tokens > maxTokens {
		panic(errs.Limitf("A statement may have at most %d words, values and symbols. Load that much data from a file.", maxTokens))
	}
}

func (l *lexer) rest() string { return string(l.source[l.offset:]) }

func (l *lexer) next() token {
	l.skipSpace()
	t := token{start: l.offset}
	rest := l.rest()
	first, _ := utf8.DecodeRuneInString(rest)
	switch {
	case rest == "":
	case first == '`':
		t.kind, t.text = tokenQuotedName, l.quoted(false)
	case first == '\'' || first == '"':
		t.kind, t.text = tokenString, l.quoted(true)
	case (first == 'r' || first == 'R') && len(rest) > 1 && (rest[1] == '\'' || rest[1] == '"'):
		l.offset++
		t.kind, t.text = tokenString, l.quoted(false)
	case l.numberLength() > 0:
		t.kind, t.text = tokenNumber, rest[:l.numberLength()]
		l.offset += len(t.text)
	case isWordRune(first):
		t.kind, t.text = tokenWord, rest[:len(rest)-len(strings.TrimLeftFunc(rest, isWordRune))]
		t.key = strings.ToUpper(t.text)
		l.offset += len(t.text)
	default:
		t.kind, t.text = tokenSymbol, l.symbol(first)
		t.key = t.text
	}
	if t.end = l.offset; t.key == ";" {
		l.tokens = 0
	}
	l.count(1)
	return t
}

func isWordRune(r rune) bool { return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) }

func (l *lexer) symbol(first rune) string {
	if first == '@' && momentSuffix.MatchString(l.rest()) {
		suffix := momentSuffix.FindString(l.rest())
		l.offset += len(suffix)
		return suffix
	}
	for _, symbol := range symbols {
		if strings.HasPrefix(l.rest(), symbol) {
			l.offset += len(symbol)
			return symbol
		}
	}
	panic(l.source.Errorf(Pos(l.offset), "PARSE_SYNTAX_ERROR",
		"Syntax error: unexpected character %q. A name that holds it must be put in backticks.", first))
}

func (l *lexer) skipSpace() {
	for {
		rest := strings.TrimLeftFunc(l.rest(), func(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' })
		l.offset = len(l.source) - len(rest)
		switch {
		case strings.HasPrefix(rest, "--"):
			l.offset = len(l.source) - len(strings.TrimLeftFunc(rest, func(r rune) bool { return r != '\n' && r != '\r' }))
		case strings.HasPrefix(rest, "/*"):
			l.skipComment()
		default:
			return
		}
	}
}

func (l *lexer) skipComment() {
	start := l.offset
	for depth := 0; l.offset < len(l.source); {
		switch rest := l.rest(); {
		case strings.HasPrefix(rest, "/*"):
			depth, l.offset = depth+1, l.offset+2
		case strings.HasPrefix(rest, "*/"):
			if depth, l.offset = depth-1, l.offset+2; depth == 0 {
				return
			}
		default:
			l.offset++
		}
	}
	panic(l.source.Errorf(Pos(start), "UNCLOSED_BRACKETED_COMMENT", "The comment has no closing */."))
}

// numberLength measures the number at the lexer's position, with its suffix. Digits that run into other
// letters start a name instead, as in 1st_place.
func (l *lexer) numberLength() int {
	rest := l.rest()
	digits := func(from int) int { return len(rest) - len(strings.TrimLeft(rest[from:], "0123456789")) }
	n := digits(0)
	if strings.HasPrefix(rest[n:], ".") && (n > 0 || digits(1) > 1) {
		n = digits(n + 1)
	}
	if n == 0 {
		return 0
	}
	if n+1 < len(rest) && (rest[n] == 'e' || rest[n] == 'E') {
		exponent := n + 1
		if rest[exponent] == '+' || rest[exponent] == '-' {
			exponent++
		}
		if digits(exponent) > exponent {
			n = digits(exponent)
		}
	}
	end := len(rest) - len(strings.TrimLeftFunc(rest[n:], isWordRune))
	switch strings.ToUpper(rest[n:end]) {
	case "", "L", "S", "Y", "D", "F", "BD":
		return end
	}
	return 0
}

// quoted reads up to the closing quote. A doubled quote stands for one.
func (l *lexer) quoted(escapes bool) string {
	start, quote := l.offset, l.source[l.offset]
	var text strings.Builder
	for l.offset++; l.offset < len(l.source); {
		rest := l.rest()
		switch {
		case rest[0] == quote && (len(rest) == 1 || rest[1] != quote):
			l.offset++
			return text.String()
		case rest[0] == quote:
			text.WriteByte(quote)
			l.offset += 2
		case rest[0] == '\\' && escapes && len(rest) > 1:
			value, width := unescape(rest)
			text.WriteString(value)
			l.offset += width
		default:
			text.WriteByte(rest[0])
			l.offset++
		}
	}
	panic(l.source.Errorf(Pos(start), "PARSE_SYNTAX_ERROR", "Syntax error: expected a closing %c for this one.", quote))
}

// LIKE needs to see \% and \_, so they keep their backslash.
var escapes = map[byte]string{'0': "\x00", 'b': "\b", 'n': "\n", 'r': "\r", 't': "\t", 'Z': "\x1a", '%': `\%`, '_': `\_`}

// unescape decodes the backslash sequence that text starts with.
func unescape(text string) (value string, width int) {
	code := func(prefix string, from, digits, base int) (rune, bool) {
		rest, ok := strings.CutPrefix(text[min(from, len(text)):], prefix)
		if !ok || len(rest) < digits {
			return 0, false
		}
		parsed, err := strconv.ParseUint(rest[:digits], base, 31)
		return rune(parsed), err == nil
	}
	if r, ok := code(`\u`, 0, 4, 16); ok {
		if low, ok := code(`\u`, 6, 4, 16); ok && utf16.IsSurrogate(r) {
			return string(utf16.DecodeRune(r, low)), 12
		}
		return string(r), 6
	}
	if r, ok := code(`\U`, 0, 8, 16); ok {
		return string(r), 10
	}
	if r, ok := code(`\`, 0, 3, 8); ok && r < utf8.RuneSelf {
		return string(r), 4
	}
	if value, ok := escapes[text[1]]; ok {
		return value, 2
	}
	return text[1:2], 2
}
