package syntax

import (
	"cmp"

	"tarn/catalog"
)

// Describe is DESCRIBE.
type Describe struct {
	Securable
	Extended, JSON bool
	// Column, if set, is all of a table that is described.
	Column string
}

// DescribeQuery is DESCRIBE QUERY.
type DescribeQuery struct{ Query *Query }

// ShowCreate is SHOW CREATE TABLE.
type ShowCreate struct{ Securable }

// ShowExtended is SHOW TABLE EXTENDED.
type ShowExtended struct{ Show }

// ShowAcross lists schemas, tables or their columns in one catalog or, if none is named, in all.
type ShowAcross struct {
	Kind    catalog.Kind
	Columns bool
	Catalog *string
	// Schema, Table and Column are patterns.
	Schema, Table, Column *string
}

func (*DescribeQuery) statement() {}
func (*ShowCreate) statement()    {}
func (*ShowAcross) statement()    {}

func (p *parser) describe() Statement {
	if p.peekAt(2).key == "ON" && p.accept("POLICY") {
		return &DescribePolicy{p.policyName()}
	}
	if next := p.peekAt(1); next.kind != tokenEnd && next.key != "." && next.key != ";" && (p.accept("QUERY") || p.at("SELECT") || p.at("WITH") || p.at("VALUES")) {
		return &DescribeQuery{p.query()}
	}
	kind := cmp.Or(p.optionalKind(kindPhrases...), catalog.Table)
	describe := &Describe{Extended: p.acceptAny("EXTENDED", "FORMATTED") != ""}
	if describe.Securable = (Securable{kind, p.objectName()}); kind.Namespace() != catalog.Table {
		return describe
	}
	p.refuseAfter("DESCRIBE …", "PARTITION (")
	if at := p.pos(); p.accept("AS JSON") {
		if describe.JSON = true; !describe.Extended {
			panic(p.source.Errorf(at, "DESCRIBE_JSON_NOT_EXTENDED", "AS JSON needs DESCRIBE EXTENDED."))
		}
	} else if p.atIdentifier() {
		describe.Column = p.identifier()
	}
	return describe
}

// showDetails returns nil, and consumes nothing, at any other kind of SHOW.
func (p *parser) showDetails() Statement {
	switch {
	case p.accept("CREATE TABLE"):
		return &ShowCreate{Securable{catalog.Table, p.objectName()}}
	case p.accept("TABLE EXTENDED"):
		show := &ShowExtended{*p.showWhere(&Show{Kind: catalog.Table})}
		p.refuseAfter("SHOW TABLE EXTENDED …", "PARTITION")
		return show
	}
	// "IN catalog" may also name a schema or table, perhaps with a pattern after it.
	oneCatalog := p.peekAt(2).key == "CATALOG" && (p.peekAt(3).kind == tokenQuotedName || p.peekAt(3).kind == tokenWord && p.peekAt(3).key != "LIKE")
	if p.peekAt(1).key != "IN" || !oneCatalog && (p.peekAt(2).key != "ALL" || p.peekAt(3).key != "CATALOGS") {
		return nil
	}
	what := p.expect("SCHEMAS IN", "TABLES IN", "COLUMNS IN")
	show := &ShowAcross{Kind: catalog.Table, Columns: what == "COLUMNS IN"}
	if p.expect("CATALOG", "ALL CATALOGS") == "CATALOG" {
		show.Catalog = new(p.identifier())
	}
	pattern := func(phrase string) *string {
		if !p.accept(phrase) {
			return nil
		}
		return new(p.text())
	}
	switch what {
	case "SCHEMAS IN":
		show.Kind, show.Schema = catalog.Schema, pattern("LIKE")
	case "TABLES IN":
		show.Schema, show.Table = pattern("SCHEMA LIKE"), pattern("LIKE")
	default:
		show.Schema, show.Table, show.Column = pattern("SCHEMA LIKE"), pattern("TABLE LIKE"), pattern("LIKE")
	}
	return show
}
