package engine

import (
	"regexp"
	"strings"

	"tarn/internal/errs"
)

// TagsParameter is the session's parameter that holds tags for the query history, as [ParseTags] reads them.
const TagsParameter = "query_tags"

const (
	maxTags     = 20
	maxTagBytes = 128
)

var (
	tagPair   = regexp.MustCompile(`(?s)((?:\\.|[^\\:,])+)(?::((?:\\.|[^\\,])*))?`)
	tagEscape = regexp.MustCompile(`(?s)\\(.)`)
)

// ParseTags reads "key:value,key:value", in which a backslash escapes what follows it. It stops at the first tag too many.
func ParseTags(text string) map[string]string {
	tags := map[string]string{}
	for _, pair := range tagPair.FindAllStringSubmatch(text, maxTags+1) {
		tags[strings.TrimSpace(tagEscape.ReplaceAllString(pair[1], "$1"))] = tagEscape.ReplaceAllString(pair[2], "$1")
	}
	return tags
}

// CheckTags refuses more than the query history takes for a statement.
func CheckTags(tags map[string]string) error {
	for key, value := range tags {
		if len(tags) > maxTags || max(len(key), len(value)) > maxTagBytes {
			return errs.BadValuef("A statement may have %d query_tags, with keys and values of at most %d bytes.", maxTags, maxTagBytes)
		}
	}
	return nil
}
