package lineage

import (
	"context"

	"github.com/jackc/pgx/v5"

	"tarn/catalog"
	"tarn/catalog/datatype"
)

// Reshaping is a change to a table's columns.
type Reshaping struct {
	Before, After []datatype.Field
	// Renamed holds each earlier name by its new one.
	Renamed map[string]string
	// Restores is set if the columns come back with data that they had before.
	Restores bool
}

// retired marks the name of a column that has gone. Its links stay, since data has flowed through it, and RESTORE may bring it back.
const retired = "\x01"

// moves returns the names that each column's links go to, where they change.
func (r Reshaping) moves() map[string][]string {
	moves := map[string][]string{}
	for _, column := range r.Before {
		if name := storable(column.Name); datatype.FieldIndex(r.After, name) < 0 {
			moves[name] = []string{retired + name}
		}
	}
	for to, from := range r.Renamed {
		moves[storable(from)] = []string{to, retired + from}
	}
	for _, column := range r.After {
		if name := storable(retired + column.Name); r.Restores {
			moves[name] = []string{name, column.Name}
		}
	}
	return moves
}

// Follow moves a table's links with its columns. Those to views and functions stay, since these read columns by name.
func (r Reshaping) Follow(ctx context.Context, tx pgx.Tx, table catalog.ID) error {
	moves := r.moves()
	if len(moves) == 0 {
		return nil
	}
	namesOf := func(node, column string) []string {
		if node == string(table) && moves[column] != nil {
			return moves[column]
		}
		return []string{column}
	}
	rows, _ := tx.Query(ctx, `DELETE FROM lineage_links AS l USING lineage_edges AS e
		WHERE (l.source, l.target) = (e.source, e.target) AND (e.source = $1 OR e.target = $1) AND e.reference IS NULL
		RETURNING l.*`, table) // ForEachRow returns the error
	var ends [2]string
	var link Link
	links := map[[2]string][]Link{}
	_, err := pgx.ForEachRow(rows, []any{&ends[0], &ends[1], &link.From, &link.To}, func() error {
		for _, from := range namesOf(ends[0], link.From) {
			for _, to := range namesOf(ends[1], link.To) {
				links[ends] = append(links[ends], Link{From: from, To: to})
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	var b pgx.Batch
	for ends, between := range links {
		queueLinks(&b, ends[0], ends[1], between)
	}
	return tx.SendBatch(ctx, &b).Close()
}
