package importer

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// Selection picks objects by their names at the source. A pattern has a glob for each part, as in sales.orders_*,
// and one that names a container stands for all in it.
type Selection struct{ Include, Exclude []string }

// Check refuses a pattern that is not valid, or that has more parts than the source's names.
func (s Selection) Check(depth int) error {
	for _, pattern := range slices.Concat(s.Include, s.Exclude) {
		if _, err := path.Match(pattern, ""); err != nil {
			return fmt.Errorf("the pattern %q is not valid", pattern)
		}
		if strings.Count(pattern, ".") >= depth {
			return fmt.Errorf("the pattern %q has more parts than the %d of a table's name at this source", pattern, depth)
		}
	}
	return nil
}

// wants holds for a selected table, and for a container that may hold one.
func (s Selection) wants(name ...string) bool {
	agrees := func(pattern string) bool {
		for i, glob := range strings.Split(strings.ToLower(pattern), ".") {
			if i < len(name) {
				if matches, _ := path.Match(glob, strings.ToLower(name[i])); !matches { // Check has seen to errors
					return false
				}
			}
		}
		return true
	}
	covers := func(pattern string) bool { return strings.Count(pattern, ".") < len(name) && agrees(pattern) }
	return (len(s.Include) == 0 || slices.ContainsFunc(s.Include, agrees)) && !slices.ContainsFunc(s.Exclude, covers)
}
