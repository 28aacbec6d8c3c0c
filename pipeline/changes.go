package pipeline

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/analyze"
	"tarn/dialect/syntax"
	"tarn/format"
	"tarn/internal/errs"
)

// AUTO CDC takes two commits. The first appends a batch of events to the table's journal, a private table, with the flow's
// progress. The second works out the rows of the keys that have new events from all of their events, and merges those. So the
// table is a function of the journal, whatever order events have come in, and a crash in between only leaves it behind.

// The marks of AUTO CDC.
const (
	// journalMark says from which journal, and which of its full refreshes, a table's rows are. AppliedMark is that journal's version.
	journalMark, appliedMark = "journal", "applied"
	// keptMark is how many events a journal had after it was last pruned.
	keptMark = "kept"
)

// rulesOf is what all flows into a table must agree on. It is nil for one that appends.
func rulesOf(changes *syntax.Changes) *syntax.Changes {
	if changes == nil {
		return nil
	}
	rules := *changes
	rules.Columns, rules.Truncates = syntax.ColumnChoice{}, false
	return &rules
}

// rules is [rulesOf] for a table.
func (d *dataset) rules() *syntax.Changes {
	rules := rulesOf(d.flows[0].Changes)
	rules.Truncates = slices.ContainsFunc(d.flows, func(f *flow) bool { return f.Changes.Truncates })
	return rules
}

func (b *batch) journalName() catalog.Name {
	return catalog.JournalName(b.Pipeline, b.flow.target.stored)
}

// journal is the batch of a flow with AUTO CDC.
func (b *batch) journal() error {
	d := b.flow.target
	if err := b.call.RequireKeepable(d.stored, d.Type); err != nil {
		return err
	}
	if err := b.open(b.journalName(), catalog.Dataset{Type: catalog.StreamingTable, Private: true}, "STREAMING UPDATE"); err != nil {
		return err
	}
	if b.write.Creates() && b.call.Kept(d.stored) != nil && !d.full {
		return b.write.Fail(d.errNeedsFullRefresh("AUTO CDC does not have the events that they came from"))
	}
	events, err := b.nextRows(func() (analyze.Plan, error) { return b.events(b.write.Version() + 1) })
	if events == nil {
		return err
	}
	columns, err := d.journalColumns(analyze.Fields(events))
	if err == nil {
		_, err = b.define(declaration{Definition: format.Definition{Format: format.Delta, Columns: columns}, shape: []any{d.rules()}}, false)
	}
	var counts Counts
	if err == nil {
		counts, err = b.judge()
	}
	if err != nil {
		return b.write.Fail(err)
	}
	if b.write.Untraced(); counts.Expectations != nil {
		b.write.Step = func(ctx context.Context, tx pgx.Tx, _ map[string]int64) error {
			return b.saveReport(ctx, tx, b.flow.name, report{status: Running, counts: &counts})
		}
	}
	if _, err = b.Write(b.write, events); err != nil && strings.Contains(errs.From(err).Message, nullSequence) {
		return errs.Invalidf("NULL_SEQUENCE", "%s, so its place among the others is not known.", nullSequence)
	}
	return err
}

// events is the flow's rows as the journal holds them.
func (b *batch) events(number int64) (analyze.Plan, error) {
	f := b.flow
	rows, err := analyze.Query(f.source, f.Query, b.environment(f.session))
	if err != nil {
		return nil, err
	}
	if part := analyze.NeedsState(rows); part != "" {
		return nil, errNeedsState(part, "it feeds AUTO CDC")
	}
	given := analyze.Fields(rows)
	sequence := given[datatype.FieldIndex(given, syntax.SequenceColumn)]
	columns, err := chosen(given[:len(given)-3], f.Changes.Columns, "COLUMNS")
	if err != nil {
		return nil, err
	}
	sql, err := newChangeSQL(f.Changes, append(columns, sequence))
	if err != nil {
		return nil, err
	}
	input := map[string]func() analyze.Plan{"input": func() analyze.Plan { return rows }}
	if rows, err = b.over(classifySQL, input); err != nil {
		return nil, err
	}
	if rows, err = b.expect(f.target, rows, rows.Columns()[len(rows.Columns())-1]); err != nil {
		return nil, err
	}
	b.sources = analyze.Flow(rows, analyze.Fields(rows))
	return b.over(sql.journal(number), input)
}

// chosen picks among columns, in the order of the list if there is one.
func chosen(columns []datatype.Field, choice syntax.ColumnChoice, clause string) (picked []datatype.Field, _ error) {
	for _, name := range slices.Concat(choice.Only, choice.Except) {
		i := datatype.FieldIndex(columns, name)
		if i < 0 {
			return nil, errs.Invalidf("UNRESOLVED_COLUMN.WITHOUT_SUGGESTION", "%s names %s, which is not among the columns of the changes.", clause, datatype.QuoteName(name))
		}
		picked = append(picked, columns[i])
	}
	if choice.Only != nil {
		return picked, nil
	}
	return without(columns, picked), nil
}

func without(columns, others []datatype.Field) []datatype.Field {
	return slices.DeleteFunc(slices.Clone(columns), func(column datatype.Field) bool { return datatype.FieldIndex(others, column.Name) >= 0 })
}

// journalColumns gives events the types that their table lists, so that both tell the same values apart.
func (d *dataset) journalColumns(events []datatype.Field) ([]datatype.Field, error) {
	if !d.listsTypes() {
		return events, nil
	}
	listed := d.Definition.Columns
	for _, column := range d.tableColumns(events) {
		i, own := datatype.FieldIndex(listed, column.Name), datatype.FieldIndex(events, column.Name)
		if i < 0 {
			return nil, errs.Invalidf("UNRESOLVED_COLUMN.WITHOUT_SUGGESTION", "AUTO CDC writes the column %s, which %s does not list.", datatype.QuoteName(column.Name), d.name.SQL())
		}
		if own >= 0 {
			events[own].Type = listed[i].Type
		} else if _, misfit := analyze.Evolved(listed, []datatype.Field{column}); misfit != "" {
			return nil, errs.Invalidf("DATATYPE_MISMATCH", "The column %s must have the type of SEQUENCE BY, which is %s.", column.Name, column.Type.Upper())
		}
	}
	return events, nil
}

// tableColumns are those that AUTO CDC writes, given the journal's.
func (d *dataset) tableColumns(journal []datatype.Field) []datatype.Field {
	columns := without(journal, datatype.FieldsOf(datatype.Null, syntax.SequenceColumn, operationColumn, batchColumn))
	if d.flows[0].Changes.History {
		return append(columns, datatype.FieldsOf(journal[datatype.FieldIndex(journal, syntax.SequenceColumn)].Type, startColumn, endColumn)...)
	}
	return columns
}

// applyChanges brings a table up to its journal. Sources are what the flow has read.
func (r *run) applyChanges(ctx context.Context, f *flow, sources []*analyze.Source) error {
	var state applied
	for state.again = true; state.again; {
		if _, err := r.commit(ctx, f, nil, func(b *batch) (err error) {
			b.sources = sources
			state, err = b.apply()
			return err
		}); err != nil {
			return err
		}
	}
	if !state.prunes {
		return nil
	}
	var kept int64
	_, err := r.commit(ctx, f, nil, func(b *batch) (err error) { kept, err = b.prune(); return err })
	if err == nil {
		_, err = r.commit(ctx, f, nil, func(b *batch) error { return b.noteKept(kept) })
	}
	return err
}

type applied struct {
	// again is set if the commit has only changed the table's definition, and prunes if the journal has outgrown the table.
	again, prunes bool
}

// openJournal returns what reads the journal. It has no name, so that lineage leads past it.
func (b *batch) openJournal() (sql changeSQL, read map[string]func() analyze.Plan, record *catalog.Object, events int64, err error) {
	journal, record, events, err := b.KeptTable(b.journalName())
	if err != nil {
		return sql, nil, nil, 0, err
	}
	journal.Name = nil
	sql, err = newChangeSQL(b.flow.target.rules(), without(journal.Columns, datatype.FieldsOf(datatype.Null, operationColumn, batchColumn)))
	return sql, map[string]func() analyze.Plan{"journal": func() analyze.Plan { return analyze.NewScan(journal) }}, record, events, err
}

func (b *batch) apply() (state applied, _ error) {
	sql, journal, record, events, err := b.openJournal()
	if err == nil {
		err = b.openTarget("MERGE")
	}
	if err != nil {
		return state, err
	}
	d, generation := b.flow.target, digest(record.ID, record.Dataset.Marks[resetMark])
	if b.marks()[journalMark] != generation {
		b.write.Replace()
		b.afresh, b.marks()[journalMark] = true, generation
	}
	columns := d.tableColumns(sql.columns)
	if state.again, err = b.define(d.declaration(columns, d.rules()), false); err != nil {
		return state, b.write.Fail(err)
	}
	if state.again = state.again && !b.afresh; state.again {
		_, err := b.write.Apply(b.ctx, format.Change{})
		return state, err
	}
	version, before := strconv.FormatInt(record.Version, 10), b.marks()[appliedMark]
	if before == version && !b.afresh {
		return state, b.write.Skip()
	}
	b.marks()[appliedMark] = version
	b.write.Trace(relinked(b.sources, columns))
	b.reportWith(Running, Counts{})
	var rows int64
	if b.afresh {
		rows, err = b.rebuild(sql, journal)
	} else {
		rows, err = b.merge(sql.merge(before), journal)
	}
	kept, _ := strconv.ParseInt(record.Dataset.Marks[keptMark], 10, 64) // zero at first
	return applied{prunes: !sql.History && events > 2*max(kept, rows)}, err
}

func (b *batch) rebuild(sql changeSQL, journal map[string]func() analyze.Plan) (int64, error) {
	rows, err := b.over(sql.table(), journal)
	if err != nil {
		return 0, b.write.Fail(err)
	}
	return b.Write(b.write, rows)
}

// merge returns about how many rows the table had.
func (b *batch) merge(sql string, journal map[string]func() analyze.Plan) (int64, error) {
	table, _, rows, err := b.KeptTable(b.flow.target.stored)
	if err != nil {
		return 0, err
	}
	return rows, withoutPosition(b.Merge(b.write, table, sql, b.closedEnvironment(journal)))
}

// relinked has the lineage of events lead to their table's columns.
func relinked(sources []*analyze.Source, columns []datatype.Field) (traced []*analyze.Source) {
	for _, source := range sources {
		source, links := *source, source.Links
		source.Links = nil
		for _, link := range links {
			targets := []string{link.To}
			if link.To == syntax.SequenceColumn {
				targets = []string{startColumn, endColumn}
			}
			for _, link.To = range targets {
				if datatype.FieldIndex(columns, link.To) < 0 {
					link.To = ""
				}
				source.Links = append(source.Links, link)
			}
		}
		slices.SortFunc(source.Links, analyze.Link.Compare)
		source.Links = slices.Compact(source.Links)
		traced = append(traced, &source)
	}
	return traced
}

// prune takes the events out of a journal that can no longer decide a row. All of them must have been applied.
func (b *batch) prune() (kept int64, _ error) {
	sql, journal, record, _, err := b.openJournal()
	if err == nil {
		err = b.open(b.journalName(), *record.Dataset, "PRUNE")
	}
	if err != nil {
		return 0, err
	}
	rows, err := b.over(sql.pruned(), journal)
	if err != nil {
		return 0, b.write.Fail(err)
	}
	b.write.Untraced()
	b.write.Overwrite()
	return b.Write(b.write, rows)
}

func (b *batch) noteKept(events int64) error {
	if err := b.open(b.journalName(), catalog.Dataset{Type: catalog.StreamingTable, Private: true}, "PRUNE"); err != nil {
		return err
	}
	b.marks()[keptMark] = strconv.FormatInt(events, 10)
	return b.write.Skip()
}
