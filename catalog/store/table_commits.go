package store

import (
	"cmp"
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"tarn/catalog"
	"tarn/internal/postgres"
)

// TableCommit is a version of a managed table, in its format's own encoding.
type TableCommit struct {
	Table   catalog.ID
	Version int64
	Content []byte
}

// Hold keeps commits, as part of the batch, until they are published.
func (b *Batch) Hold(commits ...TableCommit) {
	for _, c := range commits {
		b.statements.Queue(`INSERT INTO unpublished_commits VALUES ($1, $2, $3)`, c.Table, c.Version, c.Content)
	}
}

// Unpublished returns a table's held commits, oldest first.
func (s *Store) Unpublished(ctx context.Context, table catalog.ID) ([]TableCommit, error) {
	rows, _ := s.pool.Query(ctx, // CollectRows returns the error
		`SELECT table_id::text, version, content FROM unpublished_commits WHERE table_id = $1 ORDER BY version`, table)
	commits, err := pgx.CollectRows(rows, pgx.RowToStructByPos[TableCommit])
	return commits, postgres.Translate(err)
}

// TablesWithUnpublished returns the tables that have held commits.
func (s *Store) TablesWithUnpublished(ctx context.Context) ([]catalog.ID, error) {
	rows, _ := s.pool.Query(ctx, `SELECT DISTINCT table_id::text FROM unpublished_commits`) // as above
	tables, err := pgx.CollectRows(rows, pgx.RowTo[catalog.ID])
	return tables, postgres.Translate(err)
}

// MarkPublished lets go of a table's commits up to and including version, in a transaction shared with other callers.
func (s *Store) MarkPublished(table catalog.ID, version int64) error {
	_, err := s.publications.Do(TableCommit{Table: table, Version: version})
	return postgres.Translate(err)
}

func (s *Store) markPublished(commits []TableCommit) (struct{}, error) {
	ctx, cancel := context.WithTimeout(context.Background(), postgres.Timeout)
	defer cancel()
	// One order for all keeps two replicas from waiting for each other.
	slices.SortFunc(commits, func(a, b TableCommit) int {
		return cmp.Or(cmp.Compare(a.Table, b.Table), cmp.Compare(a.Version, b.Version))
	})
	var statements pgx.Batch
	for _, c := range commits {
		statements.Queue(`DELETE FROM unpublished_commits WHERE table_id = $1 AND version <= $2`, c.Table, c.Version)
	}
	return struct{}{}, s.pool.SendBatch(ctx, &statements).Close()
}
