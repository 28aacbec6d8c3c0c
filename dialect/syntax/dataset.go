package syntax

import (
	"slices"
	"strings"

	"tarn/catalog"
	"tarn/catalog/datatype"
)

// DatasetCommand is a statement on streaming tables, materialized views or their flows.
type DatasetCommand interface {
	TableCommand
	datasetCommand()
}

// datasetStatement is embedded in each [DatasetCommand].
type datasetStatement struct{ On }

func (datasetStatement) datasetCommand() {}

// Dataset declares a streaming table, a materialized view or, without a Type, a view that only its pipeline sees.
type Dataset struct {
	datasetStatement
	// Definition has no query. Its columns have no types if Untyped is set, and then name the query's by position.
	Definition         Create
	Type               catalog.DatasetType
	OrRefresh, Private bool
	Untyped            bool
	Expectations       []Expectation
	Schedule           catalog.Schedule
	// Flow is nil for a streaming table that only other statements' flows write.
	Flow *Flow
}

// Violation is what becomes of a row that fails an [Expectation].
type Violation uint8

// The ways to treat such a row.
const (
	KeepRow Violation = iota
	DropViolating
	FailUpdate
)

// Expectation is CONSTRAINT … EXPECT.
type Expectation struct {
	Name      string
	Condition Expr
	SQL       string
	Violation
}

// Refresh is REFRESH.
type Refresh struct {
	datasetStatement
	// AnyTable is set for REFRESH TABLE.
	AnyTable, Full, Async bool
}

// DropDataset is DROP for a table of one type.
type DropDataset struct {
	datasetStatement
	Type     catalog.DatasetType
	IfExists bool
}

// SetSchedule is ALTER … ADD, ALTER or DROP SCHEDULE.
type SetSchedule struct {
	datasetStatement
	Schedule catalog.Schedule
}

// datasetTypes holds today's spellings and the older ones. Views have no type.
var datasetTypes = []struct {
	phrase string
	catalog.DatasetType
}{
	{"MATERIALIZED VIEW", catalog.MaterializedView}, {"LIVE TABLE", catalog.MaterializedView},
	{"STREAMING TABLE", catalog.StreamingTable}, {"STREAMING LIVE TABLE", catalog.StreamingTable}, {"INCREMENTAL LIVE TABLE", catalog.StreamingTable},
	{"LIVE VIEW", ""}, {"STREAMING LIVE VIEW", ""}, {"INCREMENTAL LIVE VIEW", ""}, {"STREAMING VIEW", ""},
}

// datasetCommand returns nil, and consumes nothing, at any other statement.
func (p *parser) datasetCommand(inPipeline bool) DatasetCommand {
	switch {
	case p.at("CREATE FLOW") || p.at("APPLY CHANGES") || p.at("AUTO CDC"):
		return p.flow()
	case p.at("REFRESH") && !p.at("REFRESH FOREIGN") && !p.at("REFRESH FUNCTION"):
		return p.refresh()
	case p.at("DROP MATERIALIZED VIEW") || p.at("DROP STREAMING TABLE"):
		p.take()
		return &DropDataset{Type: catalog.DatasetType(p.expect("MATERIALIZED VIEW", "STREAMING TABLE")), IfExists: p.accept("IF EXISTS"), datasetStatement: p.datasetName()}
	case !p.at("CREATE") && !p.at("ALTER"):
		return nil
	}
	before := *p
	before.ahead, before.parameters = slices.Clone(p.ahead), parameters{}
	if p.take().key == "ALTER" {
		if set := p.setSchedule(); set != nil {
			return set
		}
	} else if dataset := p.dataset(inPipeline); dataset != nil {
		return dataset
	}
	*p = before
	return nil
}

func (p *parser) datasetName() datasetStatement { return datasetStatement{On{p.objectName()}} }

func (p *parser) refresh() *Refresh {
	p.expect("REFRESH")
	p.acceptAny("MATERIALIZED VIEW", "STREAMING TABLE")
	refresh := &Refresh{AnyTable: p.optionalKind("TABLE") != "", datasetStatement: p.datasetName(), Full: p.accept("FULL")}
	refresh.Async = p.acceptAny("SYNC", "ASYNC") == "ASYNC"
	return refresh
}

func (p *parser) setSchedule() *SetSchedule {
	if p.acceptAny("MATERIALIZED VIEW", "STREAMING TABLE") == "" {
		return nil
	}
	set := &SetSchedule{datasetStatement: p.datasetName()}
	switch p.refuse("ADD TRIGGER", "ALTER TRIGGER"); p.acceptAny("ADD SCHEDULE", "ALTER SCHEDULE", "DROP SCHEDULE") {
	case "":
		return nil
	case "ADD SCHEDULE", "ALTER SCHEDULE":
		set.Schedule = p.schedule()
	}
	return set
}

const maxScheduleUnits = 1000

func (p *parser) schedule() (schedule catalog.Schedule) {
	if p.accept("REFRESH"); p.expect("EVERY", "CRON") == "CRON" {
		at := p.pos()
		if schedule.Cron, schedule.Zone = p.text(), "UTC"; p.accept("AT TIME ZONE") {
			schedule.Zone = p.text()
		}
		if schedule.Cron == "" {
			panic(p.source.Errorf(at, "INVALID_SCHEDULE", "The schedule is empty."))
		}
		return schedule
	}
	at := p.pos()
	if schedule.Every = p.signedNumber(); schedule.Every < 1 || schedule.Every > maxScheduleUnits {
		panic(p.source.Errorf(at, "INVALID_SCHEDULE", "EVERY takes a number from 1 to %d.", maxScheduleUnits))
	}
	schedule.Unit = strings.TrimSuffix(p.expect("HOUR", "HOURS", "DAY", "DAYS", "WEEK", "WEEKS"), "S") + "S"
	return schedule
}

// dataset reads what follows CREATE, unless that declares something else.
func (p *parser) dataset(inPipeline bool) *Dataset {
	d := &Dataset{OrRefresh: p.accept("OR REFRESH")}
	create := &d.Definition
	create.Kind, create.OrReplace = catalog.Table, p.accept("OR REPLACE")
	d.Private = p.acceptAny("TEMPORARY", "TEMP", "PRIVATE") != ""
	known := inPipeline && d.Private && p.accept("VIEW")
	for _, spelling := range datasetTypes {
		if !known && p.accept(spelling.phrase) {
			known, d.Type = true, spelling.DatasetType
		}
	}
	if !known && d.OrRefresh {
		panic(p.unexpected("'MATERIALIZED VIEW' or 'STREAMING TABLE'"))
	} else if !known {
		return nil
	}
	create.IfNotExists = !create.OrReplace && !d.OrRefresh && p.accept("IF NOT EXISTS")
	d.datasetStatement = p.datasetName()
	if create.Name = d.Table; p.at("(") && !queryWords[p.peekAt(1).key] {
		p.datasetColumns(d)
	}
	for p.datasetClause(d) {
		continue
	}
	flow := &Flow{datasetStatement: d.datasetStatement}
	switch {
	case d.Type == catalog.StreamingTable && p.atStatementEnd():
		return d
	case d.Type == catalog.StreamingTable && p.accept("FLOW AUTO CDC"):
		p.changes(flow)
	default:
		if d.Type != catalog.StreamingTable || !p.accept("FLOW INSERT BY NAME") {
			p.accept("AS")
		}
		flow.Query, flow.SQL = spelled(p, p.query)
	}
	d.Flow = flow
	return d
}

func (p *parser) datasetClause(d *Dataset) bool {
	p.refuseAfter("In a streaming table or materialized view,", "LOCATION", "OPTIONS", "TRIGGER ON UPDATE", "REFRESH POLICY INCREMENTAL STRICT")
	switch {
	case p.accept("SCHEDULE"):
		d.Schedule = p.schedule()
	case p.acceptAny("CLUSTER BY AUTO", "REFRESH POLICY AUTO", "REFRESH POLICY FULL", "REFRESH POLICY INCREMENTAL") != "": // they leave the choice to Tarn
	default:
		return p.createClause(&d.Definition)
	}
	return true
}

func (p *parser) datasetColumns(d *Dataset) {
	at := p.pos()
	for p.expect("("); !p.accept(")"); {
		if p.at("CONSTRAINT") || p.at("PRIMARY KEY") || p.at("FOREIGN KEY") {
			p.datasetConstraint(d)
		} else {
			p.datasetColumn(d)
		}
		if !p.at(")") && !p.at("CONSTRAINT") {
			p.expect(",")
		}
	}
	if d.Untyped && slices.ContainsFunc(d.Definition.Columns, func(column datatype.Field) bool { return column.Type.Kind != datatype.KindNull }) {
		panic(p.source.Errorf(at, "PARSE_SYNTAX_ERROR", "Either all columns have types, or none has."))
	}
}

func (p *parser) datasetColumn(d *Dataset) {
	create, column := &d.Definition, datatype.Field{Name: p.identifier(), Type: datatype.Null}
	if p.refuseHyphen(); slices.ContainsFunc([]string{",", ")", "COMMENT", "MASK"}, p.at) {
		d.Untyped = true
	} else {
		column.Type = p.dataType()
	}
	for {
		switch {
		case p.columnRule(column.Name, &create.Rules):
		case p.atKey("PRIMARY KEY", "REFERENCES", "FOREIGN KEY"):
			create.Keys = append(create.Keys, p.key(column.Name))
		case p.accept("NOT NULL"):
			column.NotNull = true
		case p.accept("COMMENT"):
			column.Comment = p.text()
		case p.accept("MASK"):
			create.Attachments = append(create.Attachments, p.mask(column.Name))
		default:
			create.Columns = append(create.Columns, column)
			return
		}
	}
}

func (p *parser) datasetConstraint(d *Dataset) {
	if p.tableKey(&d.Definition) || p.peekAt(2).key == "CHECK" && p.tableCheck(&d.Definition.Rules) {
		return
	}
	p.expect("CONSTRAINT")
	at, expectation := p.pos(), Expectation{Name: p.identifier()}
	if slices.ContainsFunc(d.Expectations, func(other Expectation) bool { return strings.EqualFold(other.Name, expectation.Name) }) {
		panic(p.source.Errorf(at, "DUPLICATE_EXPECTATION", "The expectation %s is defined twice.", datatype.QuoteName(expectation.Name)))
	}
	if p.expect("EXPECT"); len(d.Expectations) == maxExpectations {
		panic(p.source.Errorf(at, "LIMIT_EXCEEDED", "A dataset may have at most %d expectations.", maxExpectations))
	}
	expectation.Condition, expectation.SQL = spelled(p, p.expression)
	if p.accept("ON VIOLATION") {
		expectation.Violation = map[string]Violation{"DROP ROW": DropViolating, "FAIL UPDATE": FailUpdate}[p.expect("DROP ROW", "FAIL UPDATE")]
	}
	d.Expectations = append(d.Expectations, expectation)
}

const maxExpectations = 1000
