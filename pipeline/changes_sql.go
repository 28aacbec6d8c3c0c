package pipeline

import (
	"fmt"
	"slices"
	"strings"

	"tarn/catalog/datatype"
	"tarn/dialect/analyze"
	"tarn/dialect/syntax"
	"tarn/internal/errs"
)

// A journal has the table's columns, the sequence, and these two. The operation is 0 for an upsert, 1 for a delete and 2 for a
// truncation. The batch is above the journal's version before the event came.
//
// Events count in the order of their sequence. At the same one, an upsert follows a delete, and of two upserts the later to
// arrive stands.
const (
	operationColumn, batchColumn = "__operation", "__batch"
	startColumn, endColumn       = "__START_AT", "__END_AT"
	nullSequence                 = "SEQUENCE BY is NULL for an event"
)

// classifySQL ends in whether an event is exempt from expectations, as those are that write no row.
const classifySQL = `SELECT *, CASE WHEN __truncates THEN 2 WHEN __deletes THEN 1 ELSE 0 END AS __operation,
	coalesce(__truncates OR __deletes, false) AS __exempt FROM input`

// changeSQL writes the queries of AUTO CDC.
type changeSQL struct {
	*syntax.Changes
	// columns are the keys, the values and the sequence. Tracked and filled are some of the values.
	columns, keys, values, tracked, filled []datatype.Field
}

func newChangeSQL(changes *syntax.Changes, columns []datatype.Field) (s changeSQL, err error) {
	s = changeSQL{Changes: changes, columns: columns}
	sequence := columns[datatype.FieldIndex(columns, syntax.SequenceColumn)]
	data := without(columns, []datatype.Field{sequence})
	if s.keys, err = chosen(data, syntax.ColumnChoice{Only: changes.Keys}, "KEYS"); err != nil {
		return s, err
	}
	for _, column := range append(slices.Clip(s.keys), sequence) {
		if !analyze.Comparable(column.Type) {
			return s, errs.Invalidf("DATATYPE_MISMATCH.INVALID_ORDERING_TYPE", "KEYS and SEQUENCE BY cannot have the type %s, which has no order.", column.Type.Upper())
		}
	}
	if s.tracked, err = chosen(data, changes.Tracked, "TRACK HISTORY"); err == nil && changes.KeepsOnNull != nil {
		s.filled, err = chosen(data, *changes.KeepsOnNull, "IGNORE NULL UPDATES")
	}
	s.values, s.tracked, s.filled = without(data, s.keys), without(s.tracked, s.keys), without(s.filled, s.keys)
	return s, err
}

// each fills in a pattern for every column, in which # is its name, and joins the results.
func each(columns []datatype.Field, pattern, separator string) string {
	parts := make([]string, len(columns))
	for i, column := range columns {
		parts[i] = strings.ReplaceAll(pattern, "#", datatype.Backquote(column.Name))
	}
	return strings.Join(parts, separator)
}

// same is true if all columns have the same value on two sides, which are patterns.
func same(columns []datatype.Field, left, right string) string {
	tests := []string{"true"}
	for i, column := range columns {
		pattern := "(" + left + ") <=> (" + right + ")"
		if !analyze.Comparable(column.Type) {
			pattern = "to_json(" + left + ") <=> to_json(" + right + ")"
		}
		tests = append(tests, each(columns[i:i+1], pattern, ""))
	}
	return strings.Join(tests, " AND ")
}

func (s changeSQL) keyList() string { return each(s.keys, "#", ", ") }

// onlyLatest holds if a key's last event alone decides its row.
func (s changeSQL) onlyLatest() bool { return !s.History && len(s.filled) == 0 }

// journal gives the events of a batch, without the values that they do not need, and without repeats.
func (s changeSQL) journal(batch int64) string {
	var items []string
	for i, column := range s.columns {
		pattern := "CASE WHEN __operation = 0 THEN # END AS #"
		if column.Name == syntax.SequenceColumn {
			pattern = "CASE WHEN # IS NULL THEN raise_error('" + nullSequence + "') ELSE # END AS #"
		} else if datatype.FieldIndex(s.keys, column.Name) >= 0 {
			pattern = "#"
		}
		items = append(items, each(s.columns[i:i+1], pattern, ""))
	}
	group := "__sequence, __operation"
	if s.onlyLatest() {
		group = "__operation = 2"
	}
	return fmt.Sprintf(`SELECT *, %dL AS __batch FROM (SELECT %s, __operation FROM input)
		QUALIFY row_number() OVER (PARTITION BY %s, %s ORDER BY __sequence DESC, __operation) = 1`, batch, strings.Join(items, ", "), s.keyList(), group)
}

// events defines all events of the keys that have one after a batch, or with none of every key. A truncation counts as a delete of each.
func (s changeSQL) events(after string) string {
	data := slices.Concat(s.keys, s.values)
	isNew, join := "true", ""
	if after != "" {
		isNew, join = "__batch > "+after, "SEMI JOIN touched t ON "+same(s.keys, "j.#", "t.#")
	}
	truncations := ""
	if s.Truncates {
		isNew += " OR EXISTS (SELECT 1 FROM journal WHERE __operation = 2 AND " + isNew + ")"
		truncations = fmt.Sprintf("UNION ALL SELECT %s%s, __sequence, 1, __batch FROM touched t CROSS JOIN journal j WHERE __operation = 2",
			each(s.keys, "t.#", ", "), each(s.values, ", j.#", ""))
	}
	return fmt.Sprintf(`touched AS (SELECT DISTINCT %s FROM journal WHERE __operation < 2 AND (%s)),
		events AS (SELECT %s, __sequence, __operation, __batch FROM journal j %s WHERE __operation < 2 %s)`,
		s.keyList(), isNew, each(data, "j.#", ", "), join, truncations)
}

// distinct defines the events without those that a later one has replaced.
func (s changeSQL) distinct(from string) string {
	return fmt.Sprintf(`distinct_events AS (SELECT * FROM %s
		QUALIFY row_number() OVER (PARTITION BY %s, __sequence, __operation ORDER BY __batch DESC) = 1)`, from, s.keyList())
}

const (
	inOrder     = "ORDER BY __sequence, __operation DESC"
	newestFirst = "ORDER BY __sequence DESC, __operation, __batch DESC"
	soFar       = "ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW"
)

// state gives the rows that the keys of [changeSQL.events] should have, with __keep. Those without it are rows that they may have had.
func (s changeSQL) state(after string) string {
	steps, from, byKey := []string{s.events(after)}, "events", "PARTITION BY "+s.keyList()
	if !s.onlyLatest() {
		steps, from = append(steps, s.distinct(from)), "distinct_events"
	}
	if len(s.filled) > 0 { // a NULL takes the last value since the key was deleted
		last := each(s.filled, "last_value(#) IGNORE NULLS OVER life AS #", ", ")
		steps, from = append(steps,
			fmt.Sprintf("lives AS (SELECT *, sum(__operation) OVER (%s %s %s) AS __life FROM %s)", byKey, inOrder, soFar, from),
			fmt.Sprintf("filled AS (SELECT * EXCEPT (%s), %s FROM lives WINDOW life AS (%s, __life %s %s))", each(s.filled, "#", ", "), last, byKey, inOrder, soFar),
		), "filled"
	}
	data := each(slices.Concat(s.keys, s.values), "#", ", ")
	if !s.History {
		return fmt.Sprintf("WITH %s SELECT %s, __operation = 0 AS __keep FROM %s QUALIFY row_number() OVER (%s %s) = 1",
			strings.Join(steps, ", "), data, from, byKey, newestFirst)
	}
	// A version runs from an event that starts one to the next that does, and has the values of its last event. Each of its
	// other events stands for the version that the following event may have started before.
	steps = append(steps,
		fmt.Sprintf(`marked AS (SELECT *, __operation = 1 OR coalesce(lag(__operation) OVER w, 1) = 1 OR NOT (%s) AS __starts FROM %s WINDOW w AS (%s %s))`,
			same(s.tracked, "#", "lag(#) OVER w"), from, byKey, inOrder),
		fmt.Sprintf(`spans AS (SELECT *, coalesce(lead(__starts) OVER w, true) AS __keep, lead(__sequence) OVER w AS __next,
			last_value(CASE WHEN __starts THEN __sequence END) IGNORE NULLS OVER (%[1]s %[2]s %[3]s) AS __first FROM marked WINDOW w AS (%[1]s %[2]s))`,
			byKey, inOrder, soFar))
	return fmt.Sprintf("WITH %s SELECT %s, CASE WHEN __keep THEN __first ELSE __next END AS %s, __next AS %s, __keep FROM spans WHERE __operation = 0",
		strings.Join(steps, ", "), data, startColumn, endColumn)
}

// table gives all of the table's rows.
func (s changeSQL) table() string {
	return "SELECT * EXCEPT (__keep) FROM (" + s.state("") + ") WHERE __keep"
}

// merge applies the events after a batch, and leaves alone the rows that stay as they are.
func (s changeSQL) merge(after string) string {
	identity, values := s.keys, s.values
	if s.History {
		identity, values = append(slices.Clip(identity), datatype.Field{Name: startColumn}), append(slices.Clip(values), datatype.Field{Name: endColumn})
	}
	update := ""
	if len(values) > 0 {
		update = fmt.Sprintf("WHEN MATCHED AND NOT (%s) THEN UPDATE SET %s", same(values, "t.#", "s.#"), each(values, "t.# = s.#", ", "))
	}
	all := slices.Concat(identity, values)
	return fmt.Sprintf(`MERGE INTO target t USING (%s) s ON %s WHEN MATCHED AND NOT s.__keep THEN DELETE %s
		WHEN NOT MATCHED AND s.__keep THEN INSERT (%s) VALUES (%s)`, s.state(after), same(identity, "t.#", "s.#"), update, each(all, "t.#", ", "), each(all, "s.#", ", "))
}

// pruned gives the events that can still decide a row of SCD type 1: the last truncation, and since then each key's last
// event, its last delete, and the upserts after that from which a column has its value.
func (s changeSQL) pruned() string {
	matters := "count(*) OVER w = 1"
	if len(s.filled) > 0 {
		matters += " OR __operation = 1 AND sum(__operation) OVER w = 1 OR sum(__operation) OVER w = 0 AND (" +
			each(s.filled, "# IS NOT NULL AND count(#) OVER w = 1", " OR ") + ")"
	}
	return fmt.Sprintf(`WITH %s, cut AS (SELECT * FROM journal WHERE __operation = 2 %[2]s LIMIT 1)
		SELECT * FROM cut UNION ALL
		SELECT * FROM (SELECT * FROM distinct_events e ANTI JOIN cut ON e.__sequence < cut.__sequence WHERE __operation < 2)
		WINDOW w AS (PARTITION BY %s %[2]s %[4]s) QUALIFY %s`, s.distinct("journal"), newestFirst, s.keyList(), soFar, matters)
}
