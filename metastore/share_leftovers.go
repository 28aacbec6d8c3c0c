package metastore

import (
	"context"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"tarn/catalog/datatype"
	"tarn/format"
	"tarn/format/delta"
	"tarn/storage"
)

// Withheld is the files that hold deleted rows or dropped columns which no shared version has. They must not go out as they are.
type Withheld map[storage.Location]bool

func (l *SharedLog) sharesAllHistory() bool {
	return l.table.Terms.History && l.table.Terms.StartVersion == 0
}

// WithheldAt judges some of a version's files.
func (l *SharedLog) WithheldAt(ctx context.Context, version *delta.Snapshot, files []format.File) (Withheld, error) {
	if l.sharesAllHistory() {
		return nil, nil
	}
	suspects, err := l.withLeftovers(ctx, version, files)
	if err != nil {
		return nil, err
	}
	return l.withhold(ctx, suspects, version.Version, false)
}

// WithheldIn judges the files that commits add and remove. The change feed's own hold only their commit's changes.
func (l *SharedLog) WithheldIn(ctx context.Context, commits []delta.Changed) (Withheld, error) {
	if l.sharesAllHistory() {
		return nil, nil
	}
	var suspects []format.File
	for _, commit := range commits {
		var files []format.File
		for _, file := range commit.Files {
			if file.Action != "cdc" {
				files = append(files, file.File)
			}
		}
		found, err := l.withLeftovers(ctx, commit.Snapshot, files)
		if err != nil {
			return nil, err
		}
		suspects = append(suspects, found...)
	}
	return l.withhold(ctx, suspects, commits[len(commits)-1].Version, true)
}

// withhold clears the suspects of which some shared version, up to last, has every row and column. Among changes, the
// rows that the start version deletes are shared too.
func (l *SharedLog) withhold(ctx context.Context, suspects []format.File, last int64, changes bool) (Withheld, error) {
	withheld := make(Withheld, len(suspects))
	for _, file := range suspects {
		withheld[file.Location] = true
	}
	if !l.table.Terms.History || len(suspects) == 0 {
		return withheld, nil
	}
	history, err := l.history(ctx)
	if err != nil {
		return nil, err
	}
	return withheld, history.EachWhole(ctx, l.table.Terms.StartVersion, last, changes, suspects, func(version *delta.Snapshot, whole []format.File) error {
		wider, err := l.withDroppedColumns(ctx, version, whole)
		for _, file := range whole {
			delete(withheld, file.Location)
		}
		for _, file := range wider {
			withheld[file.Location] = true
		}
		return err
	})
}

// withLeftovers returns the files that hold more than a version shows.
func (l *SharedLog) withLeftovers(ctx context.Context, version *delta.Snapshot, files []format.File) ([]format.File, error) {
	found, err := l.withDroppedColumns(ctx, version, files)
	for _, file := range files {
		if file.Deleted != nil {
			found = append(found, file)
		}
	}
	return found, err
}

// withDroppedColumns returns the files that hold a column which a version does not have.
func (l *SharedLog) withDroppedColumns(ctx context.Context, version *delta.Snapshot, files []format.File) (found []format.File, _ error) {
	layout, err := version.Layout()
	if err != nil {
		return nil, err
	}
	unknown, fits := delta.NotKnownToFit(layout, files)
	schemas, err := l.table.call.m.scans.footers.Schemas(ctx, l.rows.Store, l.rows.Scope, unknown)
	if err != nil {
		return nil, err
	}
	stored := map[string]datatype.Type{}
	for _, column := range layout.Columns {
		stored[strings.ToLower(column.Stored.Name)] = column.Stored.Type
	}
	for i, schema := range schemas {
		if slices.ContainsFunc(schema.Fields(), func(field arrow.Field) bool {
			t, err := datatype.FromArrow(field.Type)
			shown, known := stored[strings.ToLower(field.Name)]
			return !isBookkeeping(field.Name) && (err != nil || !known || exceeds(t, shown))
		}) {
			found = append(found, unknown[i])
		} else {
			fits(unknown[i])
		}
	}
	return found, nil
}

func isBookkeeping(column string) bool {
	return column == format.ChangeType.Name || strings.HasPrefix(column, "_row-id-col-") || strings.HasPrefix(column, "_row-commit-version-col-")
}

// exceeds reports whether a type has a field, at any depth, that another lacks.
func exceeds(t, other datatype.Type) bool {
	if t.IsNested() && t.Kind != other.Kind {
		return true
	}
	others := other.Children()
	for i, child := range t.Children() {
		if t.Kind == datatype.KindStruct {
			i = datatype.FieldIndex(other.Fields, t.Fields[i].Name)
		}
		if i < 0 || exceeds(child, others[i]) {
			return true
		}
	}
	return false
}
