package catalog

import (
	"encoding/json"
	"slices"

	"tarn/catalog/datatype"
	"tarn/internal/errs"
)

// Limits on what a securable carries.
const (
	MaxColumns         = 10_000
	MaxTypeDepth       = 32
	MaxCommentBytes    = 64 << 10
	MaxDefinitionBytes = 1 << 20
	MaxPropertyBytes   = 1 << 20 // all keys and values together
)

// Body is the bulky part of a securable, which snapshots leave out. It is immutable once stored.
type Body struct {
	Comment    string            `json:"comment,omitempty"`
	Properties map[string]string `json:"properties,omitempty"`
	Columns    []datatype.Field  `json:"columns,omitempty"`
	// PartitionBy and Options describe the files of an external table that has no log.
	PartitionBy []string          `json:"partition_by,omitempty"`
	Options     map[string]string `json:"options,omitempty"`
	// Settings is what may be shown of a storage credential or a connection, and Sealed the rest, encrypted.
	Settings json.RawMessage `json:"settings,omitempty"`
	Sealed   []byte          `json:"sealed,omitempty"`
	Origin   Origin          `json:"origin,omitzero"`
	Routine  Routine         `json:"routine,omitzero"`
	Query    Query           `json:"query,omitzero"`
	Model    ModelVersions   `json:"model,omitzero"`
	Shared   []Shared        `json:"shared,omitempty"`
	// Sources are the paths of the code of a job or pipeline. All else about one is in Settings.
	Sources []string `json:"sources,omitempty"`
	// Iceberg is all that the body named by [Securable.Metadata] holds.
	Iceberg IcebergDocument `json:"iceberg,omitzero"`
}

// IcebergDocument is compressed metadata, and the file that has a copy of it.
type IcebergDocument struct {
	File   string `json:"file,omitempty"`
	Packed []byte `json:"packed"`
}

// Check validates b against the limits and the rules for column names.
func (b *Body) Check() error {
	size := 0
	for key, value := range b.Properties {
		if key == "" {
			return errs.BadValuef("A property's key is empty.")
		}
		size += len(key) + len(value)
	}
	definition, _ := json.Marshal([]any{b.Routine, b.Query, b.Options}) // plain data always encodes
	switch {
	case len(definition) > MaxDefinitionBytes:
		return errs.Limitf("The definition of a view or function, or a table's options, may be at most %d bytes long.", MaxDefinitionBytes)
	case size > MaxPropertyBytes:
		return errs.Limitf("An object's properties may hold at most %d bytes.", MaxPropertyBytes)
	case len(b.Comment) > MaxCommentBytes || slices.ContainsFunc(b.Columns, hasLongComment):
		return errs.Limitf("A comment may be at most %d bytes long.", MaxCommentBytes)
	case len(b.Columns) > MaxColumns:
		return errs.Limitf("A table may have at most %d columns.", MaxColumns)
	}
	return checkType(datatype.Struct(b.Columns...), 0)
}

func hasLongComment(column datatype.Field) bool { return len(column.Comment) > MaxCommentBytes }

func checkType(t datatype.Type, depth int) error {
	if depth > MaxTypeDepth {
		return errs.Limitf("A column's type may be nested at most %d levels deep.", MaxTypeDepth)
	}
	seen := make(map[string]bool, len(t.Fields))
	for _, field := range t.Fields {
		if err := CheckName("column", field.Name, ""); err != nil {
			return err
		}
		if seen[Fold(field.Name)] {
			return errs.Invalidf("COLUMN_ALREADY_EXISTS", "The column %s appears twice.", datatype.QuoteName(field.Name))
		}
		seen[Fold(field.Name)] = true
	}
	for _, child := range t.Children() {
		if err := checkType(child, depth+1); err != nil {
			return err
		}
	}
	return nil
}
