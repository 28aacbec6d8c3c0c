package metadata

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"
	"github.com/google/uuid"

	"tarn/internal/errs"
)

// maxClockLead bounds how far ahead a snapshot may be dated. No later commit could be dated before it.
const maxClockLead = 10 * time.Minute

// maxUpdates bounds a commit, since the builder looks through the earlier updates for each one.
const maxUpdates = 20_000

var errTooManyUpdates = errs.Limitf("A commit may have at most %d updates.", maxUpdates)

// Definition is what a table starts with. Its field ids are given anew.
type Definition struct {
	Schema     *iceberg.Schema
	Partitions *iceberg.PartitionSpec
	Order      *table.SortOrder
	// Properties may hold format-version.
	Properties map[string]string
}

// NewTable returns the metadata of an empty table.
func NewTable(definition Definition, id, location string) (*Table, error) {
	if definition.Schema == nil {
		return nil, Malformed(errors.New("a table needs a schema"))
	}
	order, properties := table.UnsortedSortOrder, iceberg.Properties{table.ParquetCompressionKey: "zstd"}
	if definition.Order != nil {
		order = *definition.Order
	}
	maps.Copy(properties, definition.Properties)
	return guarded(func() (*Table, error) {
		built, err := table.NewMetadataWithUUID(definition.Schema, definition.Partitions, order, location, properties, uuid.MustParse(id))
		if err != nil {
			return nil, Malformed(err)
		}
		if err := checkDefinition(nil, built); err != nil {
			return nil, err
		}
		return EncodeTable(built)
	})
}

// Commit is a change to a table, and what it takes for granted.
type Commit struct {
	Requirements table.Requirements
	Updates      table.Updates
}

// Creates reports whether the commit is a table's first.
func (c Commit) Creates() bool {
	return slices.ContainsFunc(c.Requirements, func(r table.Requirement) bool { return r.GetType() == table.AssertCreate().GetType() })
}

// Location is where the commit puts the table, or empty if it does not say.
func (c Commit) Location() (location string) {
	for _, update := range c.Updates {
		if update.Action() == table.UpdateSetLocation {
			location = fieldsOf(update).Location
		}
	}
	return location
}

type updateFields struct {
	Location  string
	Snapshots []int64 `json:"snapshot-ids"`
}

// fieldsOf looks into an update, whose own type is not exported.
func fieldsOf(update table.Update) (fields updateFields) {
	content, _ := json.Marshal(update) // it came from JSON
	_ = json.Unmarshal(content, &fields)
	return fields
}

// joinRemovals makes one update of each run that removes snapshots. Some clients send one for each snapshot, and
// each goes through them all.
func joinRemovals(updates table.Updates) (joined table.Updates) {
	var removed []int64
	for i, update := range updates {
		if update.Action() != table.UpdateRemoveSnapshots {
			joined = append(joined, update)
			continue
		}
		removed = append(removed, fieldsOf(update).Snapshots...)
		if i+1 == len(updates) || updates[i+1].Action() != table.UpdateRemoveSnapshots {
			joined, removed = append(joined, table.NewRemoveSnapshotsUpdate(removed, false)), nil
		}
	}
	return joined
}

// Apply returns the metadata that follows base, which is nil for a table's first commit. If nothing changes, that
// is base itself. An error's code is Conflict if the commit may succeed once it is made anew.
func (c Commit) Apply(base *Table) (*Table, error) {
	if c.Updates = joinRemovals(c.Updates); len(c.Updates) > maxUpdates {
		return nil, errTooManyUpdates
	}
	var current table.Metadata
	if base != nil {
		current = base.Metadata
	}
	return guarded(func() (*Table, error) {
		for _, requirement := range c.Requirements {
			if err := requirement.Validate(current); err != nil {
				return nil, failedRequirement(err)
			}
		}
		if base != nil && c.onlyAppends() {
			// A failure may come from a snapshot that was left out, so the whole history decides.
			if next, err := c.applyTo(base, base.Recent(), base.Extended); err == nil {
				return next, nil
			}
		}
		return c.applyTo(base, current, EncodeTable)
	})
}

// onlyAppends reports whether the commit is one for [Table.Extended].
func (c Commit) onlyAppends() bool {
	adds := c.Updates
	if last := len(adds) - 1; last > 0 && adds[last].Action() == table.UpdateSetSnapshotRef {
		adds = adds[:last]
	}
	return len(adds) > 0 && !slices.ContainsFunc(adds, func(u table.Update) bool { return u.Action() != table.UpdateAddSnapshot })
}

// applyTo builds on current, which stands for base, and has finish encode the result.
func (c Commit) applyTo(base *Table, current table.Metadata, finish func(table.Metadata) (*Table, error)) (*Table, error) {
	builder, err := c.builder(base, current)
	if err != nil {
		return nil, err
	}
	for _, update := range c.Updates {
		if err := explainUpdate(update, update.Apply(builder)); err != nil {
			return nil, err
		}
	}
	if base != nil && !builder.HasChanges() {
		return base, nil
	}
	built, err := builder.Build()
	switch {
	case err != nil:
		return nil, Malformed(err)
	case base != nil && base.TableUUID() != uuid.Nil && built.TableUUID() != base.TableUUID():
		return nil, Malformed(errors.New("a table's UUID cannot change"))
	case built.LastUpdatedMillis() > time.Now().Add(maxClockLead).UnixMilli():
		return nil, Malformed(errors.New("a snapshot is dated in the future; check the writer's clock"))
	case base != nil && built.LastSequenceNumber() < base.LastSequenceNumber(): // the builder lets a branch's first snapshot through
		return nil, errOtherBranch(errors.New("a later sequence number is taken"))
	}
	if err := cmp.Or(checkDefinition(base, built), checkEvolution(base, built)); err != nil {
		return nil, err
	}
	return finish(built)
}

func (c Commit) builder(base *Table, current table.Metadata) (*table.MetadataBuilder, error) {
	if base != nil {
		return table.MetadataBuilderFromBase(current, base.File)
	}
	if slices.ContainsFunc(c.Updates, func(u table.Update) bool { return u.Action() == table.UpdateUpgradeFormatVersion }) {
		return table.NewMetadataBuilder(1)
	}
	return table.NewMetadataBuilder(table.DefaultFormatVersion)
}

// RequirementClass marks a commit that was made on metadata which has changed since.
const RequirementClass = "ICEBERG_REQUIREMENT_FAILED"

// javaWording is how Iceberg's own catalogs put it, which clients look for.
var javaWording = strings.NewReplacer(
	"requirement failed", "Requirement failed", "UUID mismatch", "UUID does not match", "current schema id has changed", "current schema changed",
	"default spec id has changed", "default partition spec changed", "sort order id has changed", "sort order changed", " id has changed", " id changed",
)

func failedRequirement(cause error) error {
	return errs.New(errs.Conflict, RequirementClass, "%.500s", javaWording.Replace(cause.Error()))
}

func errOtherBranch(cause error) error {
	return errs.New(errs.Conflict, RequirementClass, "Requirement failed: another branch was written meanwhile: %.300s", cause)
}

// explainUpdate sorts the builder's errors, which only their text tells apart.
func explainUpdate(update table.Update, err error) error {
	switch {
	case update.Action() == table.UpdateAddEncryptionKey:
		return errs.Unsupportedf("Iceberg's table encryption")
	case err == nil, update.Action() == table.UpdateRemoveSnapshotRef: // a ref that is missing is gone
		return nil
	case strings.Contains(err.Error(), "than last sequence number"), strings.Contains(err.Error(), "behind table next-row-id"):
		return errOtherBranch(err)
	}
	return Malformed(errors.New(update.Action() + ": " + err.Error()))
}

// Defaulting gives a new table the id and the location, unless the commit has its own.
func (c Commit) Defaulting(id, location string) Commit {
	c.Updates = append(table.Updates{table.NewAssignUUIDUpdate(uuid.MustParse(id)), table.NewSetLocationUpdate(location)}, c.Updates...)
	return c
}
