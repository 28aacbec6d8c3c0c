package engine

import (
	"context"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/analyze"
	"tarn/dialect/syntax"
	"tarn/internal/errs"
	"tarn/metastore"
)

// Examination is a table at one version, for any number of queries that gather its statistics.
type Examination struct {
	Name catalog.Name
	Rows metastore.Rows
	// Columns leaves out those that are masked for the caller.
	Columns []datatype.Field

	x     *execution
	table *analyze.Table
}

// Examine opens a table as the caller, inside [metastore.Call.Run], until ctx ends. A row filter refuses it.
func (e *Engine) Examine(ctx context.Context, call *metastore.Call, name catalog.Name) (*Examination, error) {
	x := &execution{Engine: e, call: call}
	x.Namespace = within(name)
	table, err := x.openTable(ctx, name)
	if err != nil {
		return nil, err
	}
	rows := rowsOf(table)
	permit, err := rows.Profiles()
	if err != nil {
		return nil, err
	}
	columns := slices.DeleteFunc(slices.Clone(table.Columns), func(column datatype.Field) bool {
		return !permit.Shows([]string{catalog.Fold(column.Name)}, false)
	})
	return &Examination{Name: name, Rows: rows, Columns: columns, x: x, table: table}, nil
}

func (m *Examination) analyze(sql string, env *analyze.Environment) (analyze.Plan, error) {
	query, err := syntax.ParseQuery(syntax.Source(sql))
	if err != nil {
		return nil, err
	}
	return analyze.Query(syntax.Source(sql), query, env)
}

// Inputs returns the folded names of the columns that an expression reads. It refuses one that is more than a
// function of one row's open columns, since its values are shown to the table's other readers.
func (m *Examination) Inputs(ctx context.Context, expression string) (names []string, _ error) {
	if _, err := syntax.ParseRule(syntax.Source(expression)); err != nil {
		return nil, err
	}
	refusal := errs.Invalidf("MONITOR_INVALID_SLICE", "The expression %.200q may use only the row's columns and built-in functions.", expression)
	opened := false
	plan, err := m.analyze("SELECT CAST(("+expression+"\n) AS STRING) FROM "+m.Name.SQL()+" GROUP BY 1", &analyze.Environment{
		Namespace: m.x.Namespace, Zone: m.x.Zone(), Now: m.x.environment(ctx).Now,
		OpenTable: func(catalog.Name) (*analyze.Table, error) {
			if opened {
				return nil, refusal
			}
			opened = true
			return &analyze.Table{Name: m.Name, Columns: m.Columns}, nil
		},
		OpenFunction: func(catalog.Name) (*analyze.Stored, error) { return nil, refusal },
		OpenFiles:    func(string, map[string]string) (*analyze.Table, error) { return nil, refusal },
		OpenKafka:    func(map[string]string) (*analyze.Table, error) { return nil, refusal },
		OpenPast:     func(*analyze.Table, catalog.Past) (*analyze.Table, error) { return nil, refusal },
		Evaluate:     func(analyze.Plan) ([]any, error) { return nil, refusal },
		Identity:     func() (string, []string, error) { return "", nil, refusal },
	})
	if err != nil {
		return nil, err
	}
	scans := 0
	analyze.Walk(plan, func(node any) bool {
		if _, isScan := node.(*analyze.Scan); isScan {
			scans++
		}
		return true
	})
	if scans != 1 {
		return nil, refusal
	}
	for _, source := range analyze.Flow(plan, analyze.Fields(plan)) {
		for _, link := range source.Links {
			names = append(names, catalog.Fold(link.From))
		}
	}
	return names, nil
}

// Query runs a query in which the table's name means this version. A value is nil, an int64, a float64, or else text.
func (m *Examination) Query(ctx context.Context, sql string, visit func(row []any) error) error {
	ctx = onBehalf(ctx, m.x.call)
	env := m.x.environment(ctx)
	openOther := env.OpenTable // for the mapping tables of masks
	env.OpenTable = func(name catalog.Name) (*analyze.Table, error) {
		if name.String() != m.Name.String() {
			return openOther(name)
		}
		table := m.x.relation(name, m.table.Columns, m.Rows)
		table.Protections = m.table.Protections
		return table, nil
	}
	plan, err := m.analyze(sql, env)
	if err != nil {
		return err
	}
	query, err := compile(plan)
	if err != nil {
		return err
	}
	_, err = m.x.run(ctx, query, func(batch arrow.RecordBatch) (err error) {
		for i := 0; err == nil && i < int(batch.NumRows()); i++ {
			row := make([]any, batch.NumCols())
			for at, column := range batch.Columns() {
				row[at] = plainValue(column, i)
			}
			err = visit(row)
		}
		return err
	})
	return err
}

func plainValue(column arrow.Array, i int) any {
	if column.IsNull(i) {
		return nil
	}
	switch column := column.(type) {
	case *array.Int64:
		return column.Value(i)
	case *array.Float64:
		return column.Value(i)
	}
	return strings.Clone(column.ValueStr(i))
}
