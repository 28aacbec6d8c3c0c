package delta

import (
	"context"

	"tarn/internal/errs"
	"tarn/storage"
)

// CheckRestorable refuses a proposal that brings back a file which only the versions before whole had. VACUUM has
// deleted such a file, or is about to.
func (l Log) CheckRestorable(ctx context.Context, base *Snapshot, whole int64, proposal *Proposal) error {
	if whole == 0 || proposal.Operation != "RESTORE" {
		return nil
	}
	restored := map[storage.Location]bool{}
	err := l.eachNamed(proposal.Content, func(entry action, file storage.Location) {
		if entry.Add != nil && !file.IsZero() {
			restored[file] = true
		}
	})
	if err != nil {
		return err
	}
	history, err := l.History(ctx, base)
	if err == nil {
		err = history.EachNeeded(ctx, whole, func(file storage.Location) { delete(restored, file) })
	}
	if err == nil && len(restored) > 0 {
		return errs.Invalidf("DELTA_VERSION_VACUUMED", "VACUUM has deleted files that the restored version needs. The table is whole from version %d on.", whole)
	}
	return err
}
