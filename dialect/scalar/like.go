package scalar

import (
	"regexp"
	"strings"
)

var likeWildcards = strings.NewReplacer(`\\\\`, `\\`, `\\%`, "%", `\\_`, "_", "%", ".*", "_", ".")

// LikePattern compiles a pattern of LIKE whose escape character is the backslash.
func LikePattern(pattern string) (*regexp.Regexp, error) {
	return regexp.Compile("(?s)^" + likeWildcards.Replace(regexp.QuoteMeta(pattern)) + "$")
}
