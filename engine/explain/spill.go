package explain

import "github.com/dustin/go-humanize"

// A step that held less than this share of all that was held is not named among those that spilled.
const minSpillShare = 0.01

// holder is a step that keeps rows until it has seen them all, and so can spill.
type holder struct {
	step  *Step
	bytes float64
}

// held is the size of the rows that an operator keeps. It is zero for one that only passes rows on.
func (o *operator) held() int64 {
	switch o.Type {
	case "HASH_GROUP_BY":
		return o.output().Bytes
	case "ORDER_BY", "WINDOW", "CTE", "LEFT_DELIM_JOIN", "RIGHT_DELIM_JOIN":
		return o.Children[0].output().Bytes
	case "RECURSIVE_CTE":
		return o.Bytes
	case "IE_JOIN":
		return o.Children[0].output().Bytes + o.Children[1].output().Bytes
	case "HASH_JOIN", "NESTED_LOOP_JOIN", "BLOCKWISE_NL_JOIN", "PIECEWISE_MERGE_JOIN", "CROSS_PRODUCT":
		return o.Children[1].output().Bytes
	}
	return 0
}

// shareSpill divides what a query spilled among its steps, by what each held. The engine cannot do better:
// all steps draw on one pool of memory, and it writes out whichever pages have been idle longest.
func shareSpill(spilled uint64, holders []holder) {
	var total float64
	for _, h := range holders {
		total += h.bytes
	}
	for _, h := range holders {
		if share := h.bytes / total; spilled > 0 && share >= minSpillShare {
			fact := spillText(uint64(share * float64(spilled)))
			if share < 1 {
				fact = "about " + fact
			}
			h.step.facts = append(h.step.facts, fact)
		}
	}
}

func spillText(bytes uint64) string { return humanize.IBytes(bytes) + " spilled" }
