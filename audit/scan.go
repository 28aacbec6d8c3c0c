package audit

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"

	"tarn/internal/postgres"
)

// Filter spares a scan records that its caller would drop. The scan may still give some of them.
type Filter struct {
	// From and To are inclusive, and zero if there is no such bound.
	From, To time.Time
	// Each list is nil if any value will do.
	Objects, Principals, Actions []string
}

func (f Filter) where() (sql string, args []any) {
	terms := []string{"true"}
	add := func(wanted bool, term string, arg any) {
		if wanted {
			args = append(args, arg)
			terms = append(terms, fmt.Sprintf(term, len(args)))
		}
	}
	add(!f.From.IsZero(), "event_time >= $%d", f.From)
	add(!f.To.IsZero(), "event_time <= $%d", f.To)
	for column, values := range map[string][]string{"params[2]": f.Objects, "principal": f.Principals, "action": f.Actions} {
		add(values != nil, column+" = ANY($%d)", slices.DeleteFunc(slices.Clone(values), unstorable))
	}
	return strings.Join(terms, " AND "), args
}

// unstorable is text that no record can hold, and that Postgres would refuse.
func unstorable(text string) bool { return !utf8.ValidString(text) || strings.Contains(text, "\x00") }

func (f Filter) overlaps(day time.Time) bool {
	return f.From.Before(day.AddDate(0, 0, 1)) && (f.To.IsZero() || !f.To.Before(day))
}

// Scan visits the records, archived ones too, in no set order. The record is reused between visits.
func (l *Log) Scan(ctx context.Context, filter Filter, visit func(*Record) error) error {
	var archives []string
	err := l.reading(ctx, func(tx pgx.Tx) (err error) {
		if archives, err = documents(ctx, tx, "audit_archives"); err != nil {
			return err
		}
		where, args := filter.where()
		// A plan that is made for these very values can leave out days, and use the index on objects.
		return scan(ctx, tx, visit, "audit_events WHERE "+where, append([]any{pgx.QueryExecModeDescribeExec}, args...)...)
	})
	for i := 0; err == nil && i < len(archives); i++ {
		var archive Archive
		if err = l.keys.open(archives[i], &archive); err == nil && filter.overlaps(archive.Day) {
			err = l.scanArchive(ctx, archive, filter.Objects, visit)
		}
	}
	return err
}

// reading gives read one view of the log, in which no day moves to the archive.
func (l *Log) reading(ctx context.Context, read func(pgx.Tx) error) (readErr error) {
	err := pgx.BeginTxFunc(ctx, l.pool, pgx.TxOptions{IsoLevel: pgx.RepeatableRead}, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `LOCK ONLY audit_events IN ACCESS SHARE MODE; SET LOCAL idle_in_transaction_session_timeout = 0`)
		if err == nil {
			readErr = read(tx)
		}
		return err
	})
	if readErr != nil {
		return readErr
	}
	return postgres.Translate(err)
}

type querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
}

func documents(ctx context.Context, db querier, table string) ([]string, error) {
	rows, _ := db.Query(ctx, `SELECT document FROM `+table+` ORDER BY number`) // CollectRows returns the error
	signed, err := pgx.CollectRows(rows, pgx.RowTo[string])
	return signed, postgres.Translate(err)
}

// selected lets an array that Tarn would not write, which can hold the same texts and yet escape a filter, fail its hash.
var selected = strings.Replace(strings.Join(columns, ", "), "params", `CASE
	WHEN params = '{}' OR array_ndims(params) = 1 AND array_lower(params, 1) = 1 AND params @> params AND cardinality(params) % 2 = 0
	THEN params ELSE '{altered, true}' END`, 1)

func scan(ctx context.Context, db querier, visit func(*Record) error, from string, args ...any) error {
	var r Record
	var visitErr error
	rows, _ := db.Query(ctx, "SELECT "+selected+" FROM "+from, args...) // ForEachRow returns the error
	_, err := pgx.ForEachRow(rows, []any{
		&r.Stream, &r.Sequence, &r.Time, &r.Status, &r.RequestID, &r.SourceIP, &r.UserAgent, &r.Principal,
		&r.Service, &r.Action, &r.Params, &r.Error, &r.Hash, &r.Seal,
	}, func() error {
		visitErr = visit(&r)
		return visitErr
	})
	if visitErr != nil {
		return visitErr
	}
	return postgres.Translate(err)
}
