package syntax

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"tarn/internal/errs"
)

const (
	// MaxRecorded is the most that [Redact] keeps of a statement.
	MaxRecorded = 64 << 10
	redacted    = "<REDACTED>"
)

var (
	// secretWords are, in lowercase, what a secret is named by or starts with.
	secretWords = strings.Fields(`secret password passwd pwd passphrase token credential authorization bearer aes_ sig= signature=
		accesskey access_key access.key accountkey account_key account.key apikey api_key api-key privatekey private_key -----begin`)
	// secretValue is a password in a URL, a signed URL, or one of Tarn's tokens.
	secretValue = regexp.MustCompile(`://[^/\s]*:[^/\s]*@|[?&-](?i:sig|signature)=|tarn_[\w.-]{20}`)
)

func mentionsSecret(text string) bool {
	lower := strings.ToLower(text)
	return slices.ContainsFunc(secretWords, func(word string) bool { return strings.Contains(lower, word) }) ||
		(strings.Contains(text, "://") || strings.Contains(text, "tarn_")) && secretValue.MatchString(text)
}

// Redact returns a statement as others may see it, and whether it hid anything. A statement that mentions a
// secret loses its literals and comments. So does one that cannot be parsed. It also ends where parsing did,
// or at the first mention, since one stray quote turns the strings after it into words.
func Redact(sql string, succeeded bool) (_ string, hidden bool) {
	understood, whole := len(sql), true
	if !succeeded {
		understood, whole = understoodLength(sql)
	}
	text := sql[:min(understood, MaxRecorded)]
	if whole && !mentionsSecret(text) && !definesConnection(text) {
		if len(text) < len(sql) {
			return strings.ToValidUTF8(text, "") + " …", false
		}
		return text, false
	}
	tokens, _ := firstTokens(text, len(text))
	suspect := func(t token) bool { return mentionsSecret(t.text) || strings.Contains(t.text, "://") }
	if i := slices.IndexFunc(tokens, suspect); i >= 0 && !whole {
		tokens = tokens[:i+1]
	}
	kept, end := withoutValues(text, tokens)
	if end < len(sql) {
		kept += " " + redacted
	}
	return strings.TrimSpace(kept), true
}

// understoodLength is how much of a statement that may have failed is known for what it is.
func understoodLength(sql string) (_ int, whole bool) {
	_, err := Parse(Source(sql))
	understood := len(sql)
	if err != nil {
		p := &parser{}
		_, _ = parseAll(Source(sql), func(started *parser) Statement { p = started; return p.statement() }) // to learn where it stops
		understood = p.previousEnd
	}
	if name, _, assigns := strings.Cut(sql[:understood], "="); assigns && Verb(sql) == "SET" {
		return len(name) + 1, false // an unknown parameter may be another engine's key
	}
	return understood, err == nil
}

// withoutValues keeps the words and symbols among text's first tokens, and says where those end.
func withoutValues(text string, tokens []token) (_ string, end int) {
	var out strings.Builder
	for i, t := range tokens {
		if gap := text[end:t.start]; strings.TrimSpace(gap) == "" {
			out.WriteString(gap)
		} else { // a comment
			out.WriteByte(' ')
		}
		if end = t.end; t.kind == tokenString || t.kind == tokenNumber || secretValue.MatchString(t.text) || isBareSecret(tokens, i) {
			out.WriteString(redacted)
		} else {
			out.WriteString(text[t.start:t.end])
		}
	}
	return out.String(), end
}

// isBareSecret finds the x in password = x, and in (password x).
func isBareSecret(tokens []token, i int) bool {
	if i < 2 || tokens[i].kind != tokenWord && tokens[i].kind != tokenQuotedName {
		return false
	}
	if key := tokens[i-1].key; key == "=" || key == "=>" {
		return mentionsSecret(tokens[i-2].text)
	}
	return i+1 < len(tokens) && (tokens[i+1].key == "," || tokens[i+1].key == ")") && mentionsSecret(tokens[i-1].text)
}

var (
	verbs       = wordSet("ALTER ANALYZE COPY CREATE DELETE DESCRIBE DROP EXPLAIN GRANT INSERT MERGE OPTIMIZE REVOKE SELECT SET SHOW TRUNCATE UPDATE USE")
	verbAliases = map[string]string{"WITH": "SELECT", "VALUES": "SELECT", "TABLE": "SELECT", "FROM": "SELECT", "(": "SELECT", "DESC": "DESCRIBE", "RESET": "SET"}
)

// Verb is a statement's type as Databricks names it, such as SELECT, or else OTHER.
func Verb(sql string) string {
	if first, _ := firstTokens(sql, 1); first != nil {
		if verb := cmp.Or(verbAliases[first[0].key], first[0].key); verbs[verb] {
			return verb
		}
	}
	return "OTHER"
}

// firstTokens returns at most n tokens. With an error, they are those before it.
func firstTokens(text string, n int) (tokens []token, err error) {
	defer errs.Catch(&err)
	for l := (lexer{source: Source(text)}); l.rest() != "" && len(tokens) < n; {
		tokens = append(tokens, l.next())
	}
	return tokens, nil
}
