package metastore

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"tarn/catalog/store"
	"tarn/internal/errs"
	"tarn/internal/postgres"
)

// IdempotencyLifetime is how long a client may go on repeating a request under one key.
const IdempotencyLifetime = 30 * time.Minute

// Idempotency tells a repeated request from a new one. Keys are each principal's own.
type Idempotency struct {
	Key uuid.UUID
	// Digest is the request's.
	Digest []byte
}

var errRepeated = errs.New(errs.Conflict, "CONCURRENT_MODIFICATION", "The same request has just been answered.")

// Once runs work, which makes one change, unless a request with the key was answered before. Then it returns that
// one's refusal, or reports that it was done. A success is remembered in the change's own transaction.
func (c *Call) Once(ctx context.Context, request Idempotency, work func() error) (done bool, _ error) {
	id := uuid.NewSHA1(request.Key, []byte(c.Caller().ID))
	if answered, err := c.recall(ctx, id, request); answered || err != nil {
		return err == nil, err
	}
	remember := func(ctx context.Context, exec func(context.Context, string, ...any) (pgconn.CommandTag, error), refusal *errs.Error) error {
		inserted, err := exec(ctx, `INSERT INTO idempotency_keys VALUES ($1, $2, $3, now() + $4::interval) ON CONFLICT DO NOTHING`,
			id, request.Digest, refusal, 2*IdempotencyLifetime)
		if err == nil && inserted.RowsAffected() == 0 {
			return errRepeated
		}
		return postgres.Translate(err)
	}
	c.lastStep = func(ctx context.Context, tx pgx.Tx) error { return remember(ctx, tx.Exec, nil) }
	err := work()
	if c.lastStep = nil; err == nil || c.changed || errors.Is(err, store.ErrSuperseded) {
		return false, err
	}
	refusal := *errs.From(err)
	if refusal.Cause = nil; refusal.Code.Status() >= http.StatusInternalServerError || refusal.Code == errs.Canceled {
		return false, err
	}
	if raced := remember(ctx, c.m.config.Pool.Exec, &refusal); !errors.Is(raced, errRepeated) {
		return false, cmp.Or(raced, err)
	}
	// Its twin came first, and may be the very reason for the refusal.
	_, err = c.recall(ctx, id, request)
	return err == nil, err
}

func (c *Call) recall(ctx context.Context, id uuid.UUID, request Idempotency) (answered bool, _ error) {
	ctx, cancel := context.WithTimeout(ctx, postgres.Timeout)
	defer cancel()
	var digest []byte
	var refusal *errs.Error
	err := c.m.config.Pool.QueryRow(ctx, `SELECT digest, refusal FROM idempotency_keys WHERE id = $1`, id).Scan(&digest, &refusal)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return false, nil
	case err != nil:
		return false, postgres.Translate(err)
	case !bytes.Equal(digest, request.Digest):
		err = errs.Invalidf("IDEMPOTENCY_KEY_REUSED", "The idempotency key was already used for another request.")
	case refusal != nil:
		err = refusal
	default: // the change may be newer than the call's snapshot
		err = c.refresh()
		c.guard()
	}
	return true, c.record(action{catalogService, "repeatRequest", []string{"idempotency_key", request.Key.String()}}, err)
}
