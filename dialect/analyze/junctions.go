package analyze

import (
	"slices"
	"strings"
)

// DuckDB's time and memory for planning a chain of ANDs or ORs grow with the square of its length: 2,000 terms take 2 GB.
const maxPlannedTerms = 500

// Translation is c.SQL, but with each long run of a chain's terms inside a cast, which DuckDB does not look through.
// Terms that may join tables stay in its sight.
func (c *Call) Translation() string {
	width := len(c.Args)
	if width <= maxPlannedTerms {
		return c.SQL
	}
	for _, operator := range []string{" and ", " or "} {
		if c.SQL != "("+placeholders(0, width, operator)+")" {
			continue
		}
		var runs []string
		for from, to := 0, 0; from < width; from = to {
			to = width
			if joining := slices.IndexFunc(c.Args[from:], mayJoin); joining >= 0 {
				to = from + max(1, joining)
			}
			run := placeholders(from, to, operator)
			if to-from > maxPlannedTerms {
				run = "CAST(CAST(" + run + " AS TINYINT) AS BOOLEAN)"
			}
			runs = append(runs, run)
		}
		return "(" + strings.Join(runs, operator) + ")"
	}
	return c.SQL
}

// mayJoin reports whether e has a subquery, or an equality with columns on both sides.
func mayJoin(e Expr) bool {
	return hasSubquery(e) || contains(e, func(part Expr) bool {
		call, ok := part.(*Call)
		return ok && (call.SQL == equalsSQL || call.SQL == nullSafeEqualsSQL) && columnsOf(call.Args[0]) != nil && columnsOf(call.Args[1]) != nil
	})
}
