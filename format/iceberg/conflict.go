package iceberg

import (
	"context"
	"maps"

	"tarn/internal/errs"
	"tarn/storage"
)

func overtaken(what string) error {
	return errs.New(errs.Conflict, "ICEBERG_CONCURRENT_MODIFICATION", "Another writer %s while the statement ran. Nothing was changed. Try again.", what)
}

// conflict refuses a commit that cannot follow latest, because of what has happened since its base.
func (c *Commit) conflict(ctx context.Context, store storage.Store, latest *Snapshot) error {
	base := c.Base
	switch {
	case latest.Version == base.Version:
		return nil
	case !latest.definedAs(base):
		return overtaken("changed the table's definition")
	case c.Appends() || latest.head != nil && base.head != nil && latest.head.SnapshotID == base.head.SnapshotID:
		return nil
	}
	before, err := base.list(ctx, store)
	if err != nil {
		return err
	}
	after, err := latest.list(ctx, store)
	if err != nil {
		return err
	}
	added, touched, whole := map[storage.Location]int{}, c.touched(), c.Exclusive || c.RemoveAll
	for i, file := range after.data {
		added[file.location] = i
	}
	for i, file := range before.data {
		now, stays := added[file.location]
		if delete(added, file.location); stays && len(file.deletes)+len(after.data[now].deletes) == 0 || stays && file.deletesKey() == after.data[now].deletesKey() {
			continue
		}
		if _, changed := touched[file.location]; changed || whole || c.Read != nil && c.Read(before.table.Files[i]) {
			return overtaken("changed files that it had read")
		}
	}
	serializable := base.properties()[isolationProperty(c.Operation)] != snapshotIsolation
	for _, i := range added {
		if whole || serializable && c.Read != nil && c.Read(after.table.Files[i]) {
			return overtaken("added rows that it would have read")
		}
	}
	return nil
}

// definedAs also compares what was last given out, since a draft's new ids must still be free.
func (s *Snapshot) definedAs(other *Snapshot) bool {
	a, b := s.Metadata, other.Metadata
	return a.Version() == b.Version() && s.schema.ID == other.schema.ID && a.DefaultPartitionSpec() == b.DefaultPartitionSpec() &&
		a.LastColumnID() == b.LastColumnID() && len(a.Schemas()) == len(b.Schemas()) && len(a.PartitionSpecs()) == len(b.PartitionSpecs()) &&
		a.Location() == b.Location() && maps.Equal(a.Properties(), b.Properties())
}
