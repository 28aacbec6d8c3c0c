package syntax

import (
	"cmp"
	"strings"

	"tarn/catalog"
	"tarn/catalog/datatype"
)

func (p *parser) create() Statement {
	create := &Create{OrReplace: p.accept("OR REPLACE")}
	if p.accept("POLICY") {
		return p.createPolicy(create.OrReplace)
	}
	temporary := p.acceptAny("TEMPORARY", "TEMP") != ""
	if temporary && !p.at("VIEW") {
		panic(p.unsupported("CREATE TEMPORARY " + p.peek().key))
	}
	p.refuseAfter("CREATE", "GLOBAL", "MODEL", "STORAGE CREDENTIAL")
	p.refuseAfter("CREATE", "EXTERNAL MATERIALIZED VIEW", "EXTERNAL STREAMING TABLE")
	create.External = !p.at("EXTERNAL LOCATION") && p.accept("EXTERNAL")
	create.Kind = p.kind()
	replaceable := create.Kind.Namespace() == catalog.Table || create.Kind == catalog.Function
	if create.OrReplace && (!replaceable || p.at("IF NOT EXISTS")) {
		panic(p.source.Errorf(p.pos(), "PARSE_SYNTAX_ERROR", "OR REPLACE does not go with IF NOT EXISTS, or with a %s.", create.Kind.Lower()))
	}
	create.IfNotExists = p.accept("IF NOT EXISTS")
	switch create.Name = p.objectName(); create.Kind {
	case catalog.View:
		return p.createView(*create, temporary)
	case catalog.Function:
		return p.createFunction(*create)
	}
	if create.Kind == catalog.Table && p.at("(") && !queryWords[p.peekAt(1).key] {
		for p.expect("("); ; p.expect(",") {
			if !p.tableKey(create) && !p.tableCheck(&create.Rules) {
				create.Columns = append(create.Columns, p.maskedColumn(create))
			}
			if p.accept(")") {
				break
			}
		}
	}
	for p.createClause(create) {
		continue
	}
	create.requirePrimary()
	if create.Kind == catalog.Table && (p.accept("AS") || p.atQuery() || p.at("(")) {
		create.Query = p.query()
	}
	return create
}

var locationPhrases = map[catalog.Kind]string{
	catalog.Catalog: "MANAGED LOCATION", catalog.Schema: "MANAGED LOCATION",
	catalog.Table: "LOCATION", catalog.Volume: "LOCATION", catalog.ExternalLocation: "URL",
}

func (p *parser) location() string {
	at, location := p.pos(), p.text()
	if location == "" {
		panic(p.source.Errorf(at, "INVALID_EMPTY_LOCATION", "A location cannot be empty."))
	}
	return location
}

// createClause reads one of the clauses that may come in any order.
func (p *parser) createClause(create *Create) bool {
	p.refuseAfter("CREATE TABLE …", "CLUSTERED BY", "LIKE")
	switch {
	case locationPhrases[create.Kind] != "" && p.accept(locationPhrases[create.Kind]):
		create.Location = p.location()
	case create.Kind == catalog.ExternalLocation && p.accept("WITH ("):
		p.expect("STORAGE CREDENTIAL", "CREDENTIAL")
		create.Credential = p.identifier()
		p.expect(")")
	case create.Kind == catalog.Table && p.accept("PARTITIONED BY"):
		create.PartitionBy = parenthesizedList(p, func() string {
			if p.atPartitionField() {
				return p.partitionField().String()
			}
			create.Columns = append(create.Columns, p.columnDefinition(create))
			return create.Columns[len(create.Columns)-1].Name
		})
	case create.Kind == catalog.Table && p.accept("CLUSTER BY"):
		create.ClusterBy = p.clusterColumns()
	case create.Kind == catalog.Table && p.accept("OPTIONS"):
		create.Options = p.properties()
	case create.Kind == catalog.Table && p.acceptAny("WITH ROW FILTER", "ROW FILTER") != "":
		create.Attachments = append(create.Attachments, p.rowFilter())
	case p.accept("COMMENT"):
		create.Comment = p.text()
	case p.acceptAny("TBLPROPERTIES", "WITH DBPROPERTIES", "WITH PROPERTIES") != "":
		create.Properties = p.properties()
	case create.Kind == catalog.Table && p.accept("USING"):
		create.Format = strings.ToUpper(p.identifier())
	default:
		return false
	}
	return true
}

func (p *parser) maskedColumn(create *Create) datatype.Field {
	column := p.columnDefinition(create)
	if p.accept("MASK") {
		create.Attachments = append(create.Attachments, p.mask(column.Name))
		column.Comment = cmp.Or(p.optionalComment(), column.Comment)
	}
	return column
}

func (p *parser) columnDefinition(create *Create) datatype.Field {
	p.refuse("CONSTRAINT", "UNIQUE (")
	column := datatype.Field{Name: p.identifier()}
	p.refuseHyphen()
	column.Type = p.dataType()
	for {
		switch p.refuse("CHECK", "COLLATE", "UNIQUE"); {
		case p.atKey("PRIMARY KEY", "FOREIGN KEY", "REFERENCES"):
			create.Keys = append(create.Keys, p.key(column.Name))
		case p.columnRule(column.Name, &create.Rules):
		case p.accept("NOT NULL"):
			column.NotNull = true
		case p.accept("COMMENT"):
			column.Comment = p.text()
		default:
			return column
		}
	}
}

// properties reads (key = value, …). A key without a value gets an empty one.
func (p *parser) properties() map[string]string {
	properties := map[string]string{}
	p.expect("(")
	for more := true; more; more = p.accept(",") {
		at, key, value := p.pos(), p.propertyKey(), ""
		if _, repeated := properties[key]; repeated {
			panic(p.source.Errorf(at, "DUPLICATE_KEY", "The key %q appears twice.", key))
		}
		switch assigned := p.accept("="); {
		case p.peek().kind == tokenNumber || p.at("TRUE") || p.at("FALSE"):
			value = strings.ToLower(p.take().text)
		case assigned || p.peek().kind == tokenString:
			value = p.text()
		}
		properties[key] = value
	}
	p.expect(")")
	return properties
}

func (p *parser) propertyKey() string {
	if p.peek().kind == tokenString {
		return p.take().text
	}
	return strings.Join(p.objectName().Parts, ".")
}

func (p *parser) drop() Statement {
	if p.accept("POLICY") {
		return &DropPolicy{IfExists: p.accept("IF EXISTS"), PolicyName: p.policyName()}
	}
	drop := &Drop{Securable: Securable{Kind: p.kind()}, IfExists: p.accept("IF EXISTS")}
	drop.Name = p.objectName()
	suffix := p.acceptAny("CASCADE", "FORCE", "RESTRICT")
	drop.Cascade, drop.Purge = suffix == "CASCADE" || suffix == "FORCE", drop.Kind == catalog.Table && p.accept("PURGE")
	return drop
}

func (p *parser) alter() Statement {
	alter := &Alter{Securable: Securable{p.kind(), p.objectName()}}
	switch {
	case alter.Kind == catalog.View && p.accept("AS"):
		view := &CreateView{Create: Create{Securable: alter.Securable}, Alter: true}
		view.Query, view.SQL = spelled(p, p.query)
		return view
	case alter.Kind == catalog.Table && p.accept("SET ROW FILTER"):
		return &Attach{alter.Securable, p.rowFilter()}
	case alter.Kind == catalog.Table && p.accept("DROP ROW FILTER"):
		return &Attach{Securable: alter.Securable}
	}
	p.refuseAfter("ALTER …", "ADD", "DROP", "RENAME COLUMN", "SET ROW FILTER", "SET LOCATION", "SET MANAGED LOCATION")
	changes := []string{"SET TAGS", "UNSET TAGS"}
	switch {
	case p.acceptAny("ALTER", "CHANGE") != "":
		p.accept("COLUMN")
		alter.Column, changes = p.identifier(), append(changes, "COMMENT")
		switch {
		case alter.Kind == catalog.Table && p.accept("SET MASK"):
			return &Attach{alter.Securable, p.mask(alter.Column)}
		case alter.Kind == catalog.Table && p.accept("DROP MASK"):
			return &Attach{alter.Securable, Attachment{Column: alter.Column}}
		}
		p.refuseAfter("ALTER COLUMN …", "TYPE", "SET MASK", "DROP", "SET NOT NULL", "SET DEFAULT")
	case alter.Kind == catalog.ExternalLocation:
		changes = []string{"RENAME TO", "OWNER TO", "SET OWNER TO", "SET URL", "SET STORAGE CREDENTIAL"}
	default:
		changes = append(changes, "RENAME TO", "OWNER TO", "SET OWNER TO",
			"SET TBLPROPERTIES", "UNSET TBLPROPERTIES", "SET DBPROPERTIES", "SET PROPERTIES", "UNSET PROPERTIES")
	}
	change := p.expect(changes...)
	switch alter.Tags = strings.HasSuffix(change, "TAGS"); {
	case change == "RENAME TO":
		alter.RenameTo = p.objectName()
	case strings.HasSuffix(change, "OWNER TO"):
		alter.Owner = p.principal()
	case change == "COMMENT":
		alter.Comment = new(p.text())
	case change == "SET URL":
		alter.Location = p.location()
	case change == "SET STORAGE CREDENTIAL":
		alter.Credential = p.identifier()
	case strings.HasPrefix(change, "SET"):
		alter.Set = p.properties()
	default:
		p.accept("IF EXISTS")
		alter.Unset = parenthesizedList(p, p.propertyKey)
	}
	return alter
}

func (p *parser) commentOn() *Alter {
	alter := p.objectOrColumn()
	alter.Comment = new("")
	if p.expect("IS"); !p.accept("NULL") {
		*alter.Comment = p.text()
	}
	return alter
}

// objectOrColumn starts a change to an object of any kind, or to COLUMN table.column.
func (p *parser) objectOrColumn() *Alter {
	if !p.accept("COLUMN") {
		return &Alter{Securable: Securable{p.kind(), p.objectName()}}
	}
	name := p.objectName()
	last := len(name.Parts) - 1
	if last == 0 {
		panic(p.unexpected("'.' and the column, after its table"))
	}
	return &Alter{Securable: Securable{catalog.Table, &Name{name.Pos, name.Parts[:last]}}, Column: name.Parts[last]}
}
