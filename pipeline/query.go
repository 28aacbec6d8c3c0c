package pipeline

import (
	"slices"
	"strings"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/analyze"
	"tarn/dialect/syntax"
	"tarn/engine"
	"tarn/internal/errs"
	"tarn/metastore"
)

// violationClass is that of an expectation which fails the update.
const violationClass = "EXPECTATION_VIOLATION"

// analysis is what a batch gathers while it reads its query.
type analysis struct {
	// recomputes names the part of a streaming query for which its streams are read whole.
	recomputes string
	// columns, while an update validates, stand in for the pipeline's tables.
	columns    map[*dataset][]datatype.Field
	checks     []check
	sources    []*analyze.Source
	readsClock bool
	expansions int
}

// check is the rows that a dataset's expectations judge.
type check struct {
	*dataset
	judged *analyze.Project
}

func (b *batch) environment(session engine.Session) *analyze.Environment {
	env := b.Environment(session)
	env.OnClock = func() { b.readsClock = true }
	env.Local = func(parts []string, streaming bool) (catalog.Name, analyze.Plan, error) {
		return b.resolve(parts, session, streaming)
	}
	if b.recomputes != "" {
		env.OpenStream = func(stream analyze.Stream) (*analyze.Table, error) {
			if !engine.StreamsWholeTable(stream) {
				return nil, errNeedsState(b.recomputes, "the stream is not all the rows of a table")
			}
			return stream.Table, nil
		}
	}
	return env
}

func (b *batch) resolve(parts []string, session engine.Session, streaming bool) (catalog.Name, analyze.Plan, error) {
	d := b.graph.find(parts, session)
	switch parts, live := b.graph.withoutLive(parts); {
	case d == nil && live:
		name, err := session.Namespace.Qualify(catalog.Table, parts)
		return name, nil, err
	case d == nil:
		return nil, nil, nil
	case b.columns[d] != nil:
		return nil, analyze.NewScan(&analyze.Table{Columns: b.columns[d], Streamed: streaming}), nil
	case d.Private && !d.isView() || live && !d.isView():
		return d.stored, nil, nil
	case !d.isView():
		return nil, nil, nil
	}
	if b.expansions++; b.expansions > metastore.MaxExpansions {
		return nil, nil, errs.Limitf("A query may go through views at most %d times.", metastore.MaxExpansions)
	}
	rows, err := b.rowsOf(d.flows[0])
	if err == nil && streaming && !analyze.ReadsStream(rows) {
		err = d.errorf(d.Definition.Name, "NOT_A_STREAM", "The view %s is read with STREAM, so its own query must read a stream.", d.name.SQL())
	}
	return nil, rows, err
}

func (b *batch) targetRows() (analyze.Plan, error) { return b.rowsOf(b.flow) }

// rowsOf is the rows of a flow without AUTO CDC that its dataset keeps.
func (b *batch) rowsOf(f *flow) (analyze.Plan, error) {
	rows, err := analyze.Query(f.source, f.Query, b.environment(f.session))
	if err != nil {
		return nil, f.locate(err)
	}
	d := f.target
	if listed := d.Definition.Columns; f.Flow == d.Flow && listed != nil && (d.Untyped || d.isView()) {
		if _, _, err := analyze.ViewColumns(rows, listed); err != nil {
			return nil, err
		}
		rows = analyze.Renamed(rows, listed)
	}
	return b.expect(d, rows, nil)
}

func (b *batch) expect(d *dataset, rows analyze.Plan, exempt *analyze.Column) (analyze.Plan, error) {
	if d.Expectations == nil {
		return rows, nil
	}
	kept, judged, err := analyze.Expect(d.source, rows, d.Expectations, exempt, b.environment(d.session))
	if !slices.ContainsFunc(b.checks, func(c check) bool { return c.dataset == d }) { // a view that is read twice counts once
		b.checks = append(b.checks, check{d, judged})
	}
	return kept, d.locate(err)
}

// judge counts the rows that meet each expectation, a view's before those of what reads it.
func (b *batch) judge() (counts Counts, _ error) {
	for _, c := range b.checks {
		rows, met, err := b.Count(c.judged, len(c.Expectations)+1)
		if err != nil {
			return counts, err
		}
		for i, expectation := range c.Expectations {
			counts.Expectations = append(counts.Expectations, Quality{expectation.Name, c.name.String(), met[i], rows - met[i]})
		}
		for i, expectation := range c.Expectations {
			if expectation.Violation == syntax.FailUpdate && met[i] < rows {
				b.last.counts = &counts
				return counts, errs.Invalidf(violationClass, "%d of %d rows fail the expectation %s of %s. None of them was written.",
					rows-met[i], rows, datatype.QuoteName(expectation.Name), c.name.SQL())
			}
		}
		counts.Dropped += rows - met[len(c.Expectations)]
	}
	return counts, nil
}

// over analyzes SQL of the pipeline's own making, in which each name is that of some rows.
func (b *batch) over(sql string, relations map[string]func() analyze.Plan) (analyze.Plan, error) {
	query, err := syntax.ParseQuery(syntax.Source(sql))
	if err != nil {
		return nil, withoutPosition(err)
	}
	rows, err := analyze.Query(syntax.Source(sql), query, b.closedEnvironment(relations))
	return rows, withoutPosition(err)
}

func (b *batch) closedEnvironment(relations map[string]func() analyze.Plan) *analyze.Environment {
	env := b.Environment(b.flow.session)
	env.Local = func(parts []string, _ bool) (catalog.Name, analyze.Plan, error) {
		return nil, relations[parts[0]](), nil
	}
	return env
}

// withoutPosition is for errors in text that the user has not written.
func withoutPosition(err error) error {
	if err == nil || !errs.Is(err, errs.Invalid) {
		return err
	}
	failure := *errs.From(err)
	if at := strings.LastIndex(failure.Message, " (line "); at >= 0 {
		failure.Message = failure.Message[:at]
	}
	return &failure
}

// printable is text that Postgres can keep as JSON.
func printable(text string) string {
	const maxMessage = 8 << 10
	return strings.ToValidUTF8(strings.ReplaceAll(text[:min(len(text), maxMessage)], "\x00", `\0`), "?")
}
