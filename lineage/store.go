package lineage

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"tarn/catalog/datatype"
	"tarn/internal/postgres"
)

// Queue adds the writing of an event to a batch. One with a target must run under the catalog's version lock,
// which keeps the writers of edges from deadlocking.
func (e Event) Queue(b *pgx.Batch) {
	b.Queue(`INSERT INTO lineage_events (id, event_time, document) VALUES ($1, $2, $3) ON CONFLICT (id) DO UPDATE SET document = $3`,
		e.ID, e.At, encode(e))
	if e.Target == nil {
		return
	}
	target := e.Target.Key()
	if e.Target.IsDefinition() { // unlike a table, it keeps nothing of what it read before
		b.Queue(`DELETE FROM lineage_edges WHERE target = $1`, target)
	}
	for _, source := range e.Sources {
		var reference any
		if e.Target.IsDefinition() {
			reference = datatype.NullIfEmpty(source.reference())
		}
		b.Queue(`INSERT INTO lineage_edges (source, target, reference, document) VALUES ($1, $2, $3, $4)
			ON CONFLICT (source, target) DO UPDATE SET document = $4`,
			source.Key(), target, reference, encode(Edge{Source: source.Node, Target: *e.Target, Run: e.Run}))
		queueLinks(b, source.Key(), target, source.Links)
	}
}

func queueLinks(b *pgx.Batch, source, target string, links []Link) {
	from, to := make([]string, len(links)), make([]string, len(links))
	for i, link := range links {
		from[i], to[i] = storable(link.From), storable(link.To)
	}
	b.Queue(`INSERT INTO lineage_links SELECT $1, $2, * FROM unnest($3::text[], $4::text[]) ON CONFLICT DO NOTHING`, source, target, from, to)
}

func encode(document any) []byte {
	encoded, _ := json.Marshal(document) // plain data always encodes
	return encoded
}

// Store reads lineage. Writes go through their callers' transactions.
type Store struct{ Pool *pgxpool.Pool }

// Events visits every event, in no set order.
func (s Store) Events(ctx context.Context, visit func(*Event) error) error {
	var visitErr error
	var id string
	var document []byte
	rows, _ := s.Pool.Query(ctx, `SELECT id::text, document FROM lineage_events`) // ForEachRow returns the error
	_, err := pgx.ForEachRow(rows, []any{&id, &document}, func() error {
		event := &Event{ID: id}
		if visitErr = json.Unmarshal(document, event); visitErr == nil {
			visitErr = visit(event)
		}
		return visitErr
	})
	if visitErr != nil {
		return visitErr
	}
	return postgres.Translate(err)
}

// Edges returns those that end at the nodes, or with downstream those that start there, or at whatever had their names.
func (s Store) Edges(ctx context.Context, nodes []Node, downstream bool) ([]*Edge, error) {
	keys, references := make([]string, len(nodes)), make([]string, len(nodes))
	for i, node := range nodes {
		keys[i], references[i] = node.Key(), node.reference()
	}
	where, args := `target = ANY($1)`, []any{keys}
	if downstream {
		where, args = `source = ANY($1) OR reference = ANY($2)`, []any{keys, slices.Compact(references)}
	}
	rows, _ := s.Pool.Query(ctx, `
		SELECT document, sources, targets FROM lineage_edges AS e, LATERAL (
			SELECT array_agg(source_column), array_agg(target_column) FROM lineage_links AS l WHERE (l.source, l.target) = (e.source, e.target)
		) AS links(sources, targets) WHERE `+where, args...) // CollectRows returns the error
	edges, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (*Edge, error) {
		var document []byte
		var from, to []string
		if err := row.Scan(&document, &from, &to); err != nil {
			return nil, err
		}
		edge := &Edge{}
		for i := range from {
			edge.Links = append(edge.Links, Link{From: from[i], To: to[i]})
		}
		return edge, json.Unmarshal(document, edge)
	})
	return edges, postgres.Translate(err)
}
