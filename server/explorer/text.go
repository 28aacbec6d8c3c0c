package explorer

import (
	"fmt"
	"html/template"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"tarn/catalog"
)

var templateFunctions = template.FuncMap{
	"link": link, "address": address, "shorten": shorten, "count": count, "slug": slug, "sentence": sentence,
	"fold": catalog.Fold, "join": strings.Join, "mark": mark, "ago": humanize.Time, "principalAddress": principalAddress,
	"static": func(file string) string { return root + "/static/" + staticVersion() + "/" + file },
	"moment": func(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04:05 UTC") },
	"bytes":  func(n int64) string { return humanize.IBytes(uint64(n)) },
	"list":   func(items ...any) []any { return items },
	"has":    slices.Contains[[]string],
	"href":   func(object *catalog.Object) string { return address(object.Kind, object.FullName()) },
	"escape": url.PathEscape, "partitions": catalog.PartitionsSQL,
	"comma": humanize.Comma,
	"inc":   func(n int) int { return n + 1 },
}

// link is a page's address, with the pairs that have a value as its query.
func link(path string, pairs ...string) string { return withQuery(root+path, pairs...) }

func withQuery(address string, pairs ...string) string {
	query := url.Values{}
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			query.Add(pair[0], pair[1])
		}
	}
	return strings.TrimSuffix(address+"?"+query.Encode(), "?")
}

// address is an object's page.
func address(kind catalog.Kind, name catalog.Name) string {
	return root + "/data/" + slug(kind.Namespace()) + "/" + url.PathEscape(name.String())
}

// slug is a kind as it stands in addresses and names icons.
func slug(kind any) string { return strings.ToLower(strings.ReplaceAll(fmt.Sprint(kind), " ", "_")) }

// sentence turns a constant such as SERVICE_PRINCIPAL into prose.
func sentence(constant any) string {
	text := strings.ToLower(strings.ReplaceAll(fmt.Sprint(constant), "_", " "))
	if text == "" {
		return ""
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

func count(n int, noun string) string {
	return humanize.Comma(int64(n)) + " " + english.PluralWord(n, noun, "")
}

// shorten cuts text to at most limit characters.
func shorten(limit int, text string) string {
	if utf8.RuneCountInString(text) <= limit {
		return text
	}
	return fmt.Sprintf("%.*s…", limit-1, text)
}

// span is a stretch of text that a search has found, or has not.
type span struct {
	Text  string
	Found bool
}

// mark cuts text at the folded words in it.
func mark(words []string, text string) (spans []span) {
	letters, folded := []rune(text), catalog.SearchForm(text) // folding keeps the number of characters
	found := make([]bool, len(letters))
	for _, word := range words {
		if at := strings.Index(folded, word); at >= 0 {
			start := utf8.RuneCountInString(folded[:at])
			for i := range utf8.RuneCountInString(word) {
				found[start+i] = true
			}
		}
	}
	for start, end := 0, 1; end <= len(letters); end++ {
		if end == len(letters) || found[end] != found[start] {
			spans, start = append(spans, span{string(letters[start:end]), found[start]}), end
		}
	}
	return spans
}
