package store

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"

	"tarn/catalog"
	"tarn/internal/errs"
	"tarn/internal/memo"
	"tarn/internal/postgres"
)

const (
	bodyCacheBytes = 128 << 20
	// sharedFetch is the most bodies in a query that requests share.
	sharedFetch = 64
	// A decoded body takes about this much besides its text, and so does each of its columns.
	bodyOverhead, columnOverhead = 768, 96
)

// ErrSuperseded means that a snapshot's body has since been replaced. The operation starts again on a
// newer snapshot, so that old grants never meet new columns.
var ErrSuperseded = errs.New(errs.Conflict, "CONCURRENT_MODIFICATION", "The object changed during the operation. Try again.")

type cachedBody struct {
	body *catalog.Body
	size int
}

func newBodyCache() memo.Cache[catalog.ID, cachedBody] {
	return memo.Recent(bodyCacheBytes, func(_ catalog.ID, cached cachedBody) uint32 {
		return uint32(cached.size + bodyOverhead + columnOverhead*len(cached.body.Columns))
	})
}

// Bodies returns the bodies with the given revisions, in order. Callers must not change them.
func (s *Store) Bodies(ctx context.Context, revisions ...catalog.ID) ([]*catalog.Body, error) {
	bodies := make([]*catalog.Body, len(revisions))
	var missing []catalog.ID
	for i, revision := range revisions {
		if revision == "" {
			bodies[i] = &catalog.Body{}
		} else if cached, ok := s.bodies.GetIfPresent(revision); ok {
			bodies[i] = cached.body
		} else {
			missing = append(missing, revision)
		}
	}
	if missing == nil {
		return bodies, nil
	}
	loaded, err := s.loadBodies(ctx, missing)
	if err != nil {
		return nil, postgres.Translate(err)
	}
	for i, revision := range revisions {
		if bodies[i] == nil {
			if bodies[i] = loaded[revision]; bodies[i] == nil {
				return nil, ErrSuperseded
			}
		}
	}
	return bodies, nil
}

func (s *Store) loadBodies(ctx context.Context, revisions []catalog.ID) (map[catalog.ID]*catalog.Body, error) {
	var documents bodyDocuments
	var err error
	if len(revisions) == 1 { // requests for one table each share a query
		documents, err = s.fetches.Do(revisions[0])
	} else {
		documents, err = s.fetchBodies(ctx, revisions)
	}
	if err != nil {
		return nil, err
	}
	loaded := make(map[catalog.ID]*catalog.Body, len(revisions))
	for _, revision := range revisions {
		document, found := documents[revision]
		if !found {
			continue
		}
		body := new(catalog.Body)
		if err := decode(document, body); err != nil {
			return nil, errUnreadable(fmt.Errorf("decode body %s: %w", revision, err))
		}
		loaded[revision] = body
		s.bodies.Set(revision, cachedBody{body, len(document)})
	}
	return loaded, nil
}

type bodyDocuments map[catalog.ID][]byte

func (s *Store) fetchBodies(ctx context.Context, revisions []catalog.ID) (bodyDocuments, error) {
	ctx, cancel := context.WithTimeout(ctx, postgres.Timeout)
	defer cancel()
	documents := make(bodyDocuments, len(revisions))
	var revision catalog.ID
	var document []byte
	rows, _ := s.pool.Query(ctx, // ForEachRow returns the error
		`SELECT revision::text, document FROM bodies WHERE revision = ANY ($1::text[]::uuid[])`, revisions)
	_, err := pgx.ForEachRow(rows, []any{&revision, &document}, func() error {
		documents[revision] = document
		return nil
	})
	return documents, err
}
