package audit

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"tarn/storage"
)

const (
	archiveFolder   = "archive"
	partitionFormat = "audit_events_2006_01_02"
	lockNotFree     = "55P03"
)

// Archive describes a day's records in a Parquet file. It is kept signed, and so vouches for the file.
type Archive struct {
	Day    time.Time `json:"day"`
	File   string    `json:"file"`
	SHA256 string    `json:"sha256"`
	Spans  []Span    `json:"spans"`
	// Records and Problems are what verification found when the day was archived.
	Records  int64    `json:"records"`
	Problems []string `json:"problems,omitempty"`
}

func (l *Log) locate(archive Archive) storage.Location {
	return l.home.Root.Child(archiveFolder, archive.File)
}

// archive moves out of Postgres, oldest first, the days that had ended by a time.
func (l *Log) archive(ctx context.Context, endedBy time.Time) error {
	rows, _ := l.pool.Query(ctx, `SELECT relname FROM pg_inherits JOIN pg_class ON oid = inhrelid
		WHERE inhparent = 'audit_events'::regclass ORDER BY 1`) // CollectRows returns the error
	partitions, err := pgx.CollectRows(rows, pgx.RowTo[string])
	for i := 0; err == nil && i < len(partitions); i++ {
		day, parseErr := time.Parse(partitionFormat, partitions[i])
		if parseErr != nil || day.AddDate(0, 0, 1).After(endedBy) {
			return parseErr
		}
		err = l.archiveDay(ctx, day)
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == lockNotFree { // the next round tries again
		return nil
	}
	return err
}

func (l *Log) archiveDay(ctx context.Context, day time.Time) error {
	partition, archive := day.Format(partitionFormat), Archive{Day: day, File: day.Format(time.DateOnly) + "-" + uuid.NewString() + ".parquet"}
	tx, err := l.pool.Begin(ctx)
	if err != nil {
		return err
	}
	defer tx.Rollback(ctx) //nolint:errcheck // it matters only after another error
	// Writers queue up behind a DROP that waits for a reader, so it must not wait long.
	_, err = tx.Exec(ctx, `SET LOCAL lock_timeout = '100ms'; SET LOCAL idle_in_transaction_session_timeout = 0; LOCK `+partition+` IN SHARE MODE`)
	if err != nil {
		return err
	}
	if err := l.describe(ctx, tx, partition, &archive); err != nil {
		return err
	}
	digest := sha256.New()
	err = l.home.write(ctx, l.locate(archive), func(w io.Writer) error { return writeArchive(ctx, tx, partition, io.MultiWriter(w, digest)) })
	if err != nil {
		return err
	}
	archive.SHA256 = hex.EncodeToString(digest.Sum(nil))
	signed, err := l.keys.sign(archive)
	if err == nil {
		_, err = tx.Exec(ctx, `INSERT INTO audit_archives (document) VALUES ($1)`, signed)
	}
	if err == nil {
		_, err = tx.Exec(ctx, `DROP TABLE `+partition)
	}
	if err != nil {
		return errors.Join(err, l.home.Store.Delete(context.WithoutCancel(ctx), l.locate(archive)))
	}
	return tx.Commit(ctx)
}

// describe verifies a day, as the continuation of those that are archived already.
func (l *Log) describe(ctx context.Context, tx pgx.Tx, partition string, archive *Archive) error {
	earlier, err := documents(ctx, tx, "audit_archives")
	if err != nil {
		return err
	}
	check := l.newChecker()
	if l.keys.retired != nil { // their seals count only under a checkpoint
		checkpoints, err := documents(ctx, l.pool, "audit_checkpoints")
		if err != nil {
			return err
		}
		check.checkpoints(checkpoints, nil)
	}
	check.archives(earlier)
	check.Verification = Verification{}
	archive.Spans, err = check.records(ctx, tx, partition)
	archive.Records, archive.Problems = check.Records, check.Problems
	return err
}
