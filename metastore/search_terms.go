package metastore

import (
	"slices"
	"strings"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/catalog/store"
	"tarn/internal/errs"
)

const (
	maxSearchTerms = 8
	maxSearchBytes = 1024
)

// A match's rank, best first. An object's is the sum over the terms.
const (
	rankExactName = iota
	rankNamePrefix
	rankName
	rankTag
	rankColumn
	rankComment
	rankContainer
	noMatch
)

// searchTerm is a word that must occur somewhere, or with a field only there.
type searchTerm struct{ field, word string }

func parseSearch(text string) (terms []searchTerm, _ error) {
	words := strings.Fields(catalog.SearchForm(text))
	if len(text) > maxSearchBytes || len(words) > maxSearchTerms {
		return nil, errs.Limitf("A search may have at most %d words and %d bytes.", maxSearchTerms, maxSearchBytes)
	}
	for _, word := range words {
		term := searchTerm{word: word}
		if field, rest, ok := strings.Cut(word, ":"); ok && slices.Contains([]string{"name", "column", "comment", "tag"}, field) {
			term = searchTerm{field, rest}
		}
		if term.word != "" {
			terms = append(terms, term)
		}
	}
	if terms == nil {
		return nil, errs.BadValuef("There is no word to search for.")
	}
	return terms, nil
}

func (t searchTerm) reads(field string) bool { return t.field == "" || t.field == field }

func (t searchTerm) inTags(tags catalog.Tags) bool {
	for key, value := range tags {
		if t.reads("tag") && strings.Contains(catalog.SearchForm(key+"="+value), t.word) {
			return true
		}
	}
	return false
}

func (t searchTerm) inAnyTags(object *catalog.Object) bool {
	for _, tags := range object.ColumnTags {
		if t.inTags(tags) {
			return true
		}
	}
	return t.inTags(object.Tags)
}

// rank takes the start of the object's full name, and whether its body holds the word.
func (t searchTerm) rank(object *catalog.Object, prefix string, inColumns, inComments bool) int {
	at, dotted := -1, false
	if t.reads("name") {
		at, dotted = strings.Index(object.Name, t.word), strings.Contains(t.word, ".")
	}
	switch {
	case at == 0 && object.Name == t.word:
		return rankExactName
	case at == 0:
		return rankNamePrefix
	case at > 0:
		return rankName
	case dotted && strings.HasSuffix("."+prefix+object.Name, "."+t.word):
		return rankExactName
	case t.inAnyTags(object):
		return rankTag
	case t.reads("column") && inColumns:
		return rankColumn
	case t.reads("comment") && inComments:
		return rankComment
	case t.reads("name") && strings.Contains(prefix, t.word), dotted && strings.Contains(prefix+object.Name, t.word):
		return rankContainer
	}
	return noMatch
}

func rankOf(terms []searchTerm, object *catalog.Object, prefix string, hits store.Hits) (sum int, matches bool) {
	for i, term := range terms {
		rank := term.rank(object, prefix, hits.Columns>>i&1 == 1, hits.Comments>>i&1 == 1)
		if rank == noMatch {
			return 0, false
		}
		sum += rank
	}
	return sum, true
}

// hitsIn is what the store would say of a text that it does not hold.
func hitsIn(terms []searchTerm, text catalog.SearchText) (hits store.Hits) {
	for i, term := range terms {
		if term.reads("column") && strings.Contains(text.Columns, term.word) {
			hits.Columns |= 1 << i
		}
		if term.reads("comment") && strings.Contains(text.Comments, term.word) {
			hits.Comments |= 1 << i
		}
	}
	return hits
}

func matchingColumns(terms []searchTerm, info Info) []datatype.Field {
	return slices.DeleteFunc(slices.Clone(info.Columns), func(column datatype.Field) bool {
		tagged := func(term searchTerm) bool { return term.inTags(info.ColumnTags[catalog.Fold(column.Name)]) }
		return hitsIn(terms, catalog.SearchTextOf("", column)) == store.Hits{} && !slices.ContainsFunc(terms, tagged)
	})
}
