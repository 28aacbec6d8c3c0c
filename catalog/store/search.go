package store

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"tarn/catalog"
	"tarn/internal/postgres"
)

// Hits says which words a body holds. Bit i stands for word i.
type Hits struct{ Columns, Comments uint16 }

func queueSearchText(statements *pgx.Batch, revision catalog.ID, body *catalog.Body) {
	if text := catalog.SearchTextOf(body.Comment, body.Columns...); text != (catalog.SearchText{}) {
		statements.Queue(`INSERT INTO search_texts VALUES ($1, $2, $3)`, revision, text.Columns, text.Comments)
	}
}

// SearchBodies returns, by revision, the bodies that hold any of up to 16 words in [catalog.SearchForm].
func (s *Store) SearchBodies(ctx context.Context, words []string) (map[catalog.ID]Hits, error) {
	ctx, cancel := context.WithTimeout(ctx, postgres.Timeout)
	defer cancel()
	var arguments []any
	var bits []string
	for i, word := range words {
		arguments = append(arguments, word)
		bits = append(bits, fmt.Sprintf("((strpos(%%[1]s, $%d) > 0)::int << %d)", i+1, i))
	}
	mask := strings.Join(bits, " | ")
	// OFFSET 0 keeps Postgres from working each mask out twice.
	rows, _ := s.pool.Query(ctx, fmt.Sprintf( // ForEachRow returns the error
		`SELECT revision::text, columns, comments FROM (SELECT revision, %s AS columns, %s AS comments FROM search_texts OFFSET 0) AS masks
		WHERE columns | comments <> 0`, fmt.Sprintf(mask, "columns"), fmt.Sprintf(mask, "comments")), arguments...)
	found := map[catalog.ID]Hits{}
	var revision string
	var columns, comments int32
	_, err := pgx.ForEachRow(rows, []any{&revision, &columns, &comments}, func() error {
		found[catalog.ID(revision)] = Hits{uint16(columns), uint16(comments)}
		return nil
	})
	return found, postgres.Translate(err)
}
