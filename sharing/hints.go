package sharing

import (
	"tarn/format"
	"tarn/sharing/hint"
)

// Hints say which rows a client needs. They only ever save it files: what cannot be understood is left out.
type Hints struct {
	// Predicates are SQL, and JSON is the protocol's tree. All must hold.
	Predicates []string
	JSON       string
	Limit      *int64
}

// enough ignores the limit beside predicates, since a file's rows need not meet them.
func (h Hints) enough(rows int64) bool {
	return h.Limit != nil && len(h.Predicates) == 0 && h.JSON == "" && rows >= *h.Limit
}

// filter is false only for a file that has no row which the client needs.
func (h Hints) filter(table *format.Table) func(format.File) bool {
	all := hint.Condition(h.Predicates, h.JSON, table.Fields())
	return func(file format.File) bool { return all.Always() || table.MayHold(file, all) }
}
