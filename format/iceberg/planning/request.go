// Package planning plans Iceberg scans for clients: it finds the files of a table that a scan needs, or words the scan
// as a query for a reader who gets copies.
package planning

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/apache/iceberg-go"

	"tarn/internal/errs"
)

// Request is a scan, as a client asks for it. It can be stored as JSON.
type Request struct {
	// Snapshot is nil for the current one. If After is set, the scan is of what was appended after that snapshot, up to this one.
	Snapshot, After   *int64
	UseSnapshotSchema bool
	// Select is nil for all columns.
	Select, StatsFields []string
	Filter              json.RawMessage `json:",omitempty"`
	CaseSensitive       bool
}

func (r Request) findField(schema *iceberg.Schema, name string) (iceberg.NestedField, error) {
	field, found := schema.FindFieldByName(name)
	if !found && !r.CaseSensitive {
		field, found = schema.FindFieldByNameCaseInsensitive(name)
	}
	if !found {
		return field, errs.Invalidf("UNRESOLVED_COLUMN", "The table has no column %.200q.", name)
	}
	return field, nil
}

// fieldIDs leaves out metadata columns, such as _file, which readers make themselves.
func (r Request) fieldIDs(schema *iceberg.Schema, names []string) (ids []int, _ error) {
	for _, name := range names {
		if field, err := r.findField(schema, name); err == nil {
			ids = append(ids, field.ID)
		} else if !strings.HasPrefix(name, "_") {
			return nil, err
		}
	}
	return ids, nil
}

// selected is nil for all columns.
func (r Request) selected(schema *iceberg.Schema) ([]int, error) {
	if slices.Contains(r.Select, "*") {
		return nil, nil
	}
	return r.fieldIDs(schema, r.Select)
}
