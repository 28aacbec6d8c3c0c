package store

import (
	"bytes"
	"encoding/json"

	"tarn/internal/errs"
)

// ErrOutdated is the answer of a replica that started in another era than the database's.
var ErrOutdated = errs.New(errs.Unavailable, "REPLICA_OUTDATED",
	"This server must be started again: the database has a new master key, or was upgraded or restored.")

// EndEra makes every replica that is running when the batch commits outdated.
func (b *Batch) EndEra() { b.statements.Queue(`UPDATE catalog_head SET era = era + 1`) }

// requireEra takes the first era that it is given for this replica's.
func (s *Store) requireEra(era int64) error {
	if s.era.CompareAndSwap(0, era) || s.era.Load() == era {
		return nil
	}
	if s.onOutdated != nil {
		s.onOutdated(ErrOutdated)
	}
	return ErrOutdated
}

// decode refuses a field that it does not know, which may be a newer release's rule about access.
func decode(document []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(document))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

func errUnreadable(cause error) error {
	return errs.New(errs.Unavailable, "CATALOG_UNREADABLE", "This server cannot read a part of the catalog, which a newer Tarn may have written.").Because(cause)
}
