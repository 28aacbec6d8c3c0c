package metadata

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
)

// checkDefinition refuses what the builder lets through and no engine can use. base is nil for a new table.
func checkDefinition(base *Table, next table.Metadata) error {
	schema, spec, order := next.CurrentSchema(), next.PartitionSpec(), next.SortOrder()
	if base != nil && base.CurrentSchema().ID == schema.ID && base.DefaultPartitionSpec() == spec.ID() && base.DefaultSortOrder() == order.OrderID() {
		return nil
	}
	if schema.NumFields() == 0 {
		return Malformed(errors.New("a table needs at least one column"))
	}
	var err error
	check := func(transform iceberg.Transform, source int) {
		if field, found := schema.FindFieldByID(source); found && !transform.CanTransform(field.Type) {
			err = Malformed(fmt.Errorf("the transform %s does not apply to %q, whose type is %s", transform, field.Name, field.Type))
		}
	}
	for _, field := range spec.Fields() {
		check(field.Transform, field.SourceID())
	}
	for _, field := range order.Fields() {
		check(field.Transform, field.SourceID())
	}
	return err
}

// checkEvolution refuses a schema that cannot read the rows which a branch keeps. A table whose rows are all replaced
// may get any schema; its other branches are then left as they are, as in Iceberg's own catalogs.
func checkEvolution(base *Table, next table.Metadata) error {
	if base == nil {
		return nil
	}
	from, to := base.CurrentSchema(), next.CurrentSchema()
	was, main := base.CurrentSnapshot(), inheritance(base, next, next.CurrentSnapshot(), 1)
	replaces, returns := was != nil && len(main) == 0, len(main) > 0 && (was == nil || main[0].SnapshotID != was.SnapshotID)
	if from.ID == to.ID && !returns {
		return nil
	}
	for name, ref := range next.Refs() {
		isMain := name == table.MainBranch
		if ref.SnapshotRefType != table.BranchRef || !isMain && replaces {
			continue
		}
		for _, written := range schemasOf(base, inheritance(base, next, next.SnapshotByID(ref.SnapshotID), -1)) {
			if err := (evolution{written, from, to, isMain && returns, next.Version()}).check(); err != nil {
				return Malformed(fmt.Errorf("the branch %q has rows, so %w", name, err))
			}
		}
	}
	return nil
}

// inheritance lists, newest first, the snapshots of base whose files head may still have. A negative limit is none.
func inheritance(base *Table, next table.Metadata, head *table.Snapshot, limit int) (inherited []*table.Snapshot) {
	for walked := map[int64]bool{}; head != nil && !walked[head.SnapshotID] && len(inherited) != limit; {
		var total, added string
		if walked[head.SnapshotID] = true; head.Summary != nil {
			total, added = head.Summary.Properties["total-data-files"], cmp.Or(head.Summary.Properties["added-data-files"], "0")
		}
		if total != "0" && base.SnapshotByID(head.SnapshotID) != nil {
			inherited = append(inherited, head)
		}
		if total == added || head.ParentSnapshotID == nil {
			break
		}
		parent := *head.ParentSnapshotID
		if head = base.SnapshotByID(parent); head == nil {
			head = next.SnapshotByID(parent)
		}
	}
	return inherited
}

// schemasOf takes the current schema for a snapshot that does not name its own.
func schemasOf(base *Table, snapshots []*table.Snapshot) []*iceberg.Schema {
	schemas, used := base.Schemas(), map[int]bool{}
	known, current := map[int]bool{}, base.CurrentSchema().ID
	for _, schema := range schemas {
		known[schema.ID] = true
	}
	for _, snapshot := range snapshots {
		if id := snapshot.SchemaID; id != nil && known[*id] {
			used[*id] = true
		} else {
			used[current] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(schemas), func(schema *iceberg.Schema) bool { return !used[schema.ID] })
}

// evolution takes a table from one schema to another, while it has files of the schema written.
type evolution struct {
	written, from, to *iceberg.Schema
	// returning is set if the files are coming back, so that from has not been shown to read them.
	returning     bool
	formatVersion int
}

func (e evolution) check() error {
	fields, err := iceberg.IndexByID(e.to)
	parents, parentsErr := iceberg.IndexParents(e.to)
	oldParents, oldErr := iceberg.IndexParents(e.written)
	if err := cmp.Or(err, parentsErr, oldErr); err != nil {
		return err
	}
	for _, id := range slices.Sorted(maps.Keys(fields)) {
		field := fields[id]
		name, _ := e.to.FindColumnName(id)
		old, stored := e.written.FindFieldByID(id)
		current, present := e.from.FindFieldByID(id)
		_, parentStored := e.written.FindFieldByID(parents[id])
		settled, becomesRequired := present && !e.returning && current.Type.Equals(field.Type), field.Required && !current.Required
		switch {
		case stored && !settled && !e.promotes(old.Type, field.Type):
			return fmt.Errorf("the field %q (id %d) cannot change from %s to %s", name, id, old.Type, field.Type)
		case stored && parents[id] != oldParents[id]:
			return fmt.Errorf("the field %q (id %d) cannot move into or out of another", name, id)
		case stored && becomesRequired && !old.Required:
			return fmt.Errorf("the optional field %q cannot become required", name)
		case !stored && becomesRequired && field.InitialDefault == nil && (parents[id] == 0 || parentStored):
			return fmt.Errorf("the new field %q cannot be required without an initial default", name)
		}
	}
	return nil
}

// promotes follows the specification. iceberg.PromoteType allows more, such as binary to string.
func (e evolution) promotes(from, to iceberg.Type) bool {
	switch from := from.(type) {
	case iceberg.NestedType:
		return from.Type() == to.Type() // its fields are judged one by one
	case iceberg.Int32Type, iceberg.Float32Type, iceberg.DecimalType, iceberg.UnknownType:
		if _, err := iceberg.PromoteType(from, to); err == nil {
			return true
		}
	case iceberg.DateType:
		if e.formatVersion >= 3 && (to.Equals(iceberg.TimestampType{}) || to.Equals(iceberg.TimestampNsType{})) {
			return true
		}
	}
	return from.Equals(to)
}
