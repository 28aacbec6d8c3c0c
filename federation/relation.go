package federation

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/internal/errs"
)

// maxBatchBytes ends a batch of wide rows early.
const maxBatchBytes = 8 << 20

// database is a source that runs SQL.
type database interface {
	Source
	quote(name string) string
	// text is a string as a literal that compares with a column's key byte by byte.
	text(value string) string
	// moment is a date or timestamp, given in UTC, as a literal.
	moment(kind datatype.Kind, text string) string
	// order is an item of ORDER BY.
	order(key string, descending, nullsFirst bool) string
	// run adds a query's rows to a batcher.
	run(ctx context.Context, sql string, rows *batcher) error
}

// Relation plans the scans of a table. Only one in a database has more than its table.
type Relation struct {
	link    *link
	db      database
	table   *Table
	columns []column
}

// column says how a database gives and compares one column.
type column struct {
	datatype.Field
	origin catalog.ColumnOrigin
	// typeName is PostgreSQL's name for its type or, in an array, for its elements'.
	typeName string
	// read is the SQL of its value. It is empty if Tarn has no type for that.
	read string
	// key is the same value in a form that the source compares exactly as Tarn does, or empty if there is none.
	key string
	// unsorted is set if the source sorts and groups by only a part of the key.
	unsorted bool
	// holds, if set, says which values the key can be compared with.
	holds func(value any) bool
	// indexed, if set, gives a value as a literal that the bare column equals wherever the key does, or else nothing.
	// With that the source can use an index.
	indexed func(value string) string
}

// addColumn also starts a new table, if the last one has another name. Of columns that differ only in case, the lowercase one stays.
func addColumn(tables []*Table, l *link, db database, of Table, c column) []*Table {
	if len(tables) == 0 || tables[len(tables)-1].Name != of.Name {
		of.Relation = &Relation{link: l, db: db, table: &of}
		tables = append(tables, &of)
	}
	table := tables[len(tables)-1]
	at := datatype.FieldIndex(table.Columns, c.Name)
	if at < 0 {
		at = len(table.Columns)
		table.Columns, table.Origin.Columns = append(table.Columns, c.Field), append(table.Origin.Columns, c.origin)
		table.Relation.columns = append(table.Relation.columns, c)
	} else if c.Name < table.Columns[at].Name {
		return tables
	}
	if delete(table.Unreadable, at); c.read == "" {
		c.Type = datatype.String
		table.cannotRead(at, c.origin.Type)
	}
	table.Columns[at], table.Origin.Columns[at], table.Relation.columns[at] = c.Field, c.origin, c
	return tables
}

// named keeps the tables that were asked for. A database may match names more loosely, and gives all of a schema's for several.
func named(tables []*Table, names []string) (kept []*Table) {
	names = slices.Sorted(slices.Values(names))
	for _, table := range tables {
		if _, asked := slices.BinarySearch(names, table.Name); asked {
			kept = append(kept, table.checked())
		}
	}
	return kept
}

// Query is what a scan asks a database.
type Query struct {
	// Columns are those of its rows. There is at least one, even if the scan only counts.
	Columns []datatype.Field
	// Summarizes is set if the rows are those of the demand's summary.
	Summarizes bool

	relation              *Relation
	selected, where, rest string
	// about names the table's column behind each of its own.
	about []string
}

// SQL is the query's text. Without values, it shows only whether there is a filter.
func (q *Query) SQL(values bool) string {
	where := q.where
	if where != "" && !values {
		where = " WHERE …"
	}
	table, db := q.relation.table, q.relation.db
	return "SELECT " + q.selected + " FROM " + db.quote(table.Schema) + "." + db.quote(table.Name) + where + q.rest
}

// Batches streams the query's rows, each time that it is called.
func (q *Query) Batches(ctx context.Context, emit func(arrow.RecordBatch) error) error {
	r := q.relation
	watched, waiting, stop := r.link.watch(ctx)
	defer stop()
	var emitErr error
	rows := &batcher{query: q, RecordBuilder: array.NewRecordBuilder(memory.DefaultAllocator, datatype.ArrowSchema(q.Columns))}
	rows.emit = func(batch arrow.RecordBatch) error {
		waiting(false)
		defer waiting(true)
		emitErr = emit(batch)
		return emitErr
	}
	rows.progress = func() { waiting(true) }
	defer rows.Release()
	err := r.db.run(watched, q.SQL(true), rows)
	if err == nil {
		err = rows.flush()
	}
	switch {
	case emitErr != nil:
		return emitErr
	case err != nil:
		return r.link.explain(watched, err)
	}
	return r.confirm(ctx)
}

// confirm refuses rows that may have come from another column or table than the one whose masks apply.
func (r *Relation) confirm(ctx context.Context) error {
	now, err := r.db.Describe(ctx, r.table.Schema, r.table.Name)
	if err == nil && (len(now) == 0 || !now[0].SameAs(r.table)) {
		return r.link.changed(r.table.Name)
	}
	return err
}

// batcher gathers a query's rows into batches.
type batcher struct {
	*array.RecordBuilder
	query       *Query
	emit        func(arrow.RecordBatch) error
	progress    func()
	rows, bytes int
}

// endRow follows the values of each row, which took about that many bytes.
func (b *batcher) endRow(bytes int) error {
	if b.rows, b.bytes = b.rows+1, b.bytes+bytes; b.rows == datatype.BatchRows || b.bytes > maxBatchBytes {
		err := b.flush()
		b.Reserve(datatype.BatchRows)
		return err
	}
	if b.rows%64 == 1 { // a slow source is not a silent one
		b.progress()
	}
	return nil
}

func (b *batcher) flush() error {
	if b.rows == 0 {
		return nil
	}
	batch := b.NewRecordBatch()
	defer batch.Release()
	b.rows, b.bytes = 0, 0
	return b.emit(batch)
}

var errMalformed = errors.New("it is malformed")

// unfit reports a value that the column's type cannot hold. It does not quote the value, which may be hidden.
func (b *batcher) unfit(i int, why error) error {
	return errs.Invalidf("FOREIGN_VALUE_OUT_OF_RANGE", "A value of the column %s in the foreign table %s cannot be read as %s: %s.",
		datatype.QuoteName(b.query.about[i]), datatype.QuoteName(b.query.relation.table.Name), b.query.Columns[i].Type.Upper(), why)
}

// wideDecimal holds a source's decimals that have too many digits, or no stated number, as in Spark.
func wideDecimal(scale int) datatype.Type {
	return datatype.Decimal(datatype.MaxPrecision, min(scale, 18))
}

func rounded(value string, to datatype.Type) string {
	return fmt.Sprintf("round(%s, %d)", value, to.Scale)
}
