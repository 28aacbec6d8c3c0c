package metadata

import (
	"fmt"

	"tarn/catalog"
)

// maxDepth leaves room for the deepest type of a column, at three levels of JSON for each struct.
const maxDepth = 3*catalog.MaxTypeDepth + 16

// CheckDepth refuses JSON that would take too long to decode: each level of a type scans all that is inside it again.
func CheckDepth(document []byte) error {
	depth, quoted := 0, false
	for i := 0; i < len(document); i++ {
		switch c := document[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == '}' || c == ']':
			depth--
		case c == '{' || c == '[':
			if depth++; depth > maxDepth {
				return Malformed(fmt.Errorf("it is nested more than %d levels deep", maxDepth))
			}
		}
	}
	return nil
}
