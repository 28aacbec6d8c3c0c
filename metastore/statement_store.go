package metastore

import (
	"context"
	"crypto/cipher"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"tarn/audit"
	"tarn/internal/batch"
	"tarn/internal/postgres"
)

// statementWrite is what a statement adds to the database at one step of its life.
type statementWrite struct {
	queue  func(*pgx.Batch)
	events []audit.Event
}

// openStatements starts the group commit in which statements' outcomes become durable with their audit records.
func (m *Metastore) openStatements(context.Context) error {
	stream := m.log.NewStream()
	m.statementWrites = batch.NewQueue(maxBatch, func(writes []statementWrite) (struct{}, error) {
		ctx, cancel := context.WithTimeout(context.Background(), postgres.Timeout)
		defer cancel()
		var group pgx.Batch
		var events []audit.Event
		for _, write := range writes {
			write.queue(&group)
			events = append(events, write.events...)
		}
		err := stream.Append(ctx, pipeline{&group}, events)
		if err == nil {
			err = m.config.Pool.SendBatch(ctx, &group).Close()
		}
		if err != nil {
			stream.Abandon()
		}
		return struct{}{}, postgres.Translate(err)
	})
	return nil
}

// pipeline puts audit records into a batch, which unlike COPY is one transaction in one round trip.
type pipeline struct{ *pgx.Batch }

func (p pipeline) CopyFrom(_ context.Context, table pgx.Identifier, columns []string, rows pgx.CopyFromSource) (n int64, _ error) {
	markers := slices.Clone(columns)
	for i := range markers {
		markers[i] = "$" + strconv.Itoa(i+1)
	}
	insert := fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s)", table.Sanitize(), strings.Join(columns, ", "), strings.Join(markers, ", "))
	for ; rows.Next(); n++ {
		values, err := rows.Values()
		if err != nil {
			return n, err
		}
		p.Queue(insert, values...)
	}
	return n, rows.Err()
}

// queryRow scans a query's first row, and reports whether it has one.
func (m *Metastore) queryRow(ctx context.Context, sql string, args []any, into ...any) (found bool, _ error) {
	ctx, cancel := context.WithTimeout(ctx, postgres.Timeout)
	defer cancel()
	rows, _ := m.config.Pool.Query(ctx, sql, args...) // ForEachRow returns the error
	_, err := pgx.ForEachRow(rows, into, func() error { found = true; return nil })
	return found, postgres.Translate(err)
}

// exec reports whether a change has met a row.
func (m *Metastore) exec(ctx context.Context, sql string, args ...any) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, postgres.Timeout)
	defer cancel()
	done, err := m.config.Pool.Exec(ctx, sql, args...)
	return done.RowsAffected() > 0, postgres.Translate(err)
}

// sealer encrypts what belongs to one statement or session. Each has a key of its own.
type sealer struct {
	aead    cipher.AEAD
	purpose string
	retired []retiredKey
}

func (m *Metastore) sealerFor(id string) sealer {
	return sealer{m.config.Key.Cipher("sql " + id), "sql " + id, m.retired}
}

// seal binds content to the name of its part, so that no part can stand in for another.
func (s sealer) seal(part string, content []byte) []byte {
	return s.aead.Seal(nil, nil, content, []byte(part))
}

// unseal may overwrite sealed.
func (s sealer) unseal(part string, sealed []byte) ([]byte, error) {
	if s.retired == nil {
		return s.aead.Open(sealed[:0], nil, sealed, []byte(part))
	}
	opened, err := s.aead.Open(nil, nil, sealed, []byte(part))
	for i := 0; err != nil && i < len(s.retired); i++ {
		opened, err = s.retired[i].key().Cipher(s.purpose).Open(nil, nil, sealed, []byte(part))
	}
	return opened, err
}
