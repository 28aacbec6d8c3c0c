package analyze

import (
	"hash/maphash"
	"slices"
)

// exprIndex is [indexOf] for a list that may be long, and is searched often.
type exprIndex struct {
	exprs     []Expr
	positions map[uint64][]int
}

func newExprIndex(exprs []Expr) *exprIndex {
	index := &exprIndex{positions: map[uint64][]int{}}
	for _, e := range exprs {
		index.add(e)
	}
	return index
}

func (x *exprIndex) add(e Expr) {
	key := fingerprint(e, fingerprintDepth)
	x.positions[key], x.exprs = append(x.positions[key], len(x.exprs)), append(x.exprs, e)
}

// find returns the position of the first that equals e, or -1.
func (x *exprIndex) find(e Expr) int {
	candidates := x.positions[fingerprint(e, fingerprintDepth)]
	if i := slices.IndexFunc(candidates, func(position int) bool { return equal(x.exprs[position], e) }); i >= 0 {
		return candidates[i]
	}
	return -1
}

const fingerprintDepth = 8

var fingerprintSeed = maphash.MakeSeed()

// fingerprint is the same for expressions that are equal. It covers the columns and plain constants near the top.
func fingerprint(e Expr, depth int) (sum uint64) {
	switch e := e.(type) {
	case *Column:
		return maphash.Comparable(fingerprintSeed, e)
	case *Literal:
		switch e.Value.(type) {
		case int64, string:
			return maphash.Comparable(fingerprintSeed, e.Value)
		}
	case *Call:
		for i := 0; depth > 0 && i < len(e.Args); i++ {
			sum = 31*sum + fingerprint(e.Args[i], depth-1)
		}
	}
	return sum
}
