package store

import (
	"context"
	"errors"
	"runtime"
	"sync"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"tarn/catalog"
)

// decodedAtOnce is how many records a core is handed at a time.
const decodedAtOnce = 1024

func (s *Store) reload(ctx context.Context) (*state, error) {
	loaded := new(state)
	var records []catalog.Record
	options := pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}
	err := pgx.BeginTxFunc(ctx, s.pool, options, func(tx pgx.Tx) (err error) {
		if loaded.head, err = s.scanHead(tx.QueryRow(ctx, selectHead)); err == nil {
			records, err = readRecords(ctx, tx)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	loaded.snapshot = catalog.Load(records)
	return loaded, nil
}

// readRecords returns them all, in any order. Decoding is most of a start, so every core takes part.
func readRecords(ctx context.Context, tx pgx.Tx) (records []catalog.Record, _ error) {
	var collecting sync.Mutex
	var decoders errgroup.Group
	decoders.SetLimit(runtime.GOMAXPROCS(0))
	decode := func(rows []change) {
		decoders.Go(func() (err error) {
			decoded := make([]catalog.Record, len(rows))
			for i := 0; err == nil && i < len(rows); i++ {
				decoded[i], err = rows[i].record()
			}
			collecting.Lock()
			defer collecting.Unlock()
			records = append(records, decoded...)
			return err
		})
	}
	var row change
	var pending []change
	rows, _ := tx.Query(ctx, `SELECT id::text, type, document FROM records`) // ForEachRow returns the error
	_, err := pgx.ForEachRow(rows, []any{(*string)(&row.ID), &row.Type, (*[]byte)(&row.Document)}, func() error {
		if pending = append(pending, row); len(pending) == decodedAtOnce {
			decode(pending)
			pending = make([]change, 0, decodedAtOnce)
		}
		return nil
	})
	decode(pending)
	err = errors.Join(err, decoders.Wait())
	return records, err
}
