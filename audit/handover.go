package audit

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"tarn/internal/keyfile"
)

// RetiredKey is an earlier master key. It may have leaked, so it vouches only for what it had signed when it was replaced.
type RetiredKey struct {
	Key keyfile.Key
	At  time.Time
	// Signed is what [Log.Conclude] returned.
	Signed string
}

type retiredKeys struct {
	keys
	RetiredKey
}

// Conclude signs a last checkpoint, and returns a digest of all that the log's key has signed. Nobody else may be writing.
func (l *Log) Conclude(ctx context.Context) (string, error) {
	if _, err := l.checkpoint(ctx); err != nil {
		return "", err
	}
	checkpoints, err := documents(ctx, l.pool, "audit_checkpoints")
	if err != nil {
		return "", err
	}
	archives, err := documents(ctx, l.pool, "audit_archives")
	return l.keys.digestOfOwn(checkpoints, archives), err
}

func (k keys) digestOfOwn(checkpoints, archives []string) string {
	digest := sha256.New()
	for _, signed := range slices.Concat(checkpoints, archives) {
		if k.openOwn(signed, new(struct{})) == nil {
			fmt.Fprintln(digest, signed)
		}
	}
	return hex.EncodeToString(digest.Sum(nil))
}

// HandOver seals the deliveries' cursors with the next log's key, or each delivery would start again.
func (l *Log) HandOver(ctx context.Context, tx pgx.Tx, next *Log) error {
	var updates pgx.Batch
	var folder string
	var number int64
	var seal []byte
	rows, _ := tx.Query(ctx, `SELECT folder, checkpoint, seal FROM audit_deliveries`) // ForEachRow returns the error
	_, err := pgx.ForEachRow(rows, []any{&folder, &number, &seal}, func() error {
		if hmac.Equal(seal, l.keys.sealDelivery(number, folder)) {
			updates.Queue(`UPDATE audit_deliveries SET seal = $2 WHERE folder = $1`, folder, next.keys.sealDelivery(number, folder))
		}
		return nil
	})
	if err != nil {
		return err
	}
	return tx.SendBatch(ctx, &updates).Close()
}

// retirements finds what a key has signed since it was replaced.
func (c *checker) retirements(checkpoints, archives []string) {
	for _, old := range c.keys.retired {
		if old.digestOfOwn(checkpoints, archives) != old.Signed {
			c.report("the checkpoints and archives under the key that was replaced on %s are not those that it had signed by then", old.At.Format(time.DateOnly))
		}
	}
}

// sealed takes a retired key's seal only on a record that a checkpoint covers.
func (c *checker) sealed(r *Record) bool {
	return c.keys.sealed(r) ||
		r.Sequence <= c.signed[r.Stream].Last && slices.ContainsFunc(c.keys.retired, func(old retiredKeys) bool { return old.sealed(r) })
}
