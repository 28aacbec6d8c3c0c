package store

import (
	"bytes"
	"context"
	"encoding/json"
	"time"

	"github.com/jackc/pgx/v5"

	"tarn/catalog"
	"tarn/internal/postgres"
)

// accessOf keeps what decides access of a record, and returns the name of a securable too. It is nil for other records.
// A table's commits change none of it, and so add no history.
func accessOf(record catalog.Record) (document []byte, name string) {
	switch r := record.(type) {
	case *catalog.Securable:
		if r.DroppedAt.IsZero() {
			document, _ = json.Marshal(catalog.Securable{ // plain data always encodes
				ID: r.ID, Kind: r.Kind, Parent: r.Parent, Name: r.Name, Owner: r.Owner, Grants: r.Grants, Builtin: r.Builtin, Foreign: r.Foreign,
			})
		}
		return document, r.Name
	case *catalog.Principal:
		document, _ = json.Marshal(catalog.Principal{ID: r.ID, Kind: r.Kind, Name: r.Name, Groups: r.Groups, Profile: catalog.Profile{Disabled: r.Disabled}})
	}
	return document, ""
}

// queueHistory notes a change to a record, either side of which may be nil, if it bears on access.
func queueHistory(statements *pgx.Batch, version int64, before, after catalog.Record) {
	was, _ := accessOf(before)
	is, name := accessOf(after)
	if bytes.Equal(was, is) {
		return
	}
	if after == nil {
		after = before
	}
	statements.Queue(`INSERT INTO access_history VALUES ($1, $2, clock_timestamp(), $3, $4, $5)`, after.RecordID(), version, catalog.TypeOf(after), name, is)
}

// Past returns as much of the catalog at a time as decided access to some securables: the one with an id, those with a
// folded name, their containers, and all principals.
func (s *Store) Past(ctx context.Context, at time.Time, id catalog.ID, name string) (*catalog.Snapshot, error) {
	rows, _ := s.pool.Query(ctx, `
		WITH RECURSIVE wanted(id) AS (
			SELECT id FROM access_history WHERE type = 'principal' OR id = nullif($2, '')::uuid OR type = 'securable' AND name = $3
			UNION
			SELECT (document->>'parent')::uuid FROM wanted JOIN access_history USING (id)
		)
		SELECT DISTINCT ON (id) type, document FROM wanted JOIN access_history USING (id) WHERE since <= $1 ORDER BY id, version DESC`,
		at, id, name) // ForEachRow returns the error
	var recordType string
	var document []byte
	past := new(catalog.Snapshot).Edit()
	_, err := pgx.ForEachRow(rows, []any{&recordType, &document}, func() error {
		record, err := catalog.NewRecord(recordType)
		if err == nil && document != nil {
			err = json.Unmarshal(document, record)
			past.Put(record)
		}
		return err
	})
	return past.Snapshot, postgres.Translate(err)
}
