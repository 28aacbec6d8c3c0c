package syntax

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"tarn/catalog"
	"tarn/internal/errs"
)

func (p *parser) statement() Statement {
	if command := p.datasetCommand(false); command != nil {
		return command
	}
	if command := p.tableCommand(); command != nil {
		return command
	}
	if command := p.federation(); command != nil {
		return command
	}
	if command := p.sharingCommand(); command != nil {
		return command
	}
	if p.at("CACHE SELECT") && p.accept("CACHE") {
		return &CacheSelect{p.query()}
	}
	p.refuse("DENY", "DECLARE", "EXECUTE IMMEDIATE", "ANALYZE", "REFRESH", "CACHE", "BEGIN")
	switch {
	case p.at("EXPLAIN"):
		return p.explain()
	case p.at("SET TAG ON") || p.at("UNSET TAG ON"):
		return p.tagOn()
	case p.at("SET") || p.at("RESET"):
		return p.set()
	case p.atQuery() || p.at("("):
		return p.query()
	case p.accept("CREATE"):
		return p.create()
	case p.accept("DROP"):
		return p.drop()
	case p.accept("ALTER"):
		return p.alter()
	case p.accept("COMMENT ON"):
		return p.commentOn()
	case p.accept("UNDROP TABLE"):
		return &Undrop{Securable{catalog.Table, p.objectName()}}
	case p.accept("LIST"):
		return &List{p.text()}
	case p.accept("INSERT"):
		return p.insert()
	case p.at("GRANT") || p.at("REVOKE"):
		return p.grant()
	case p.accept("SHOW"):
		return p.show()
	case p.acceptAny("DESCRIBE", "DESC") != "":
		return p.describe()
	case p.accept("USE"):
		return &Use{Securable{cmp.Or(p.optionalKind("CATALOG", "SCHEMA", "DATABASE"), catalog.Schema), p.objectName()}}
	}
	panic(p.unexpected("a statement, such as SELECT, INSERT, CREATE, DROP, GRANT or SHOW"))
}

// refuseAfter is [parser.refuse] for phrases that make sense only after their statement's first words.
func (p *parser) refuseAfter(start string, phrases ...string) {
	if i := slices.IndexFunc(phrases, p.at); i >= 0 {
		panic(p.unsupported(start + " " + phrases[i]))
	}
}

var kindPhrases = []string{
	"CATALOG", "SCHEMA", "DATABASE", "TABLE", "VIEW", "VOLUME", "FUNCTION", "MODEL", "STORAGE CREDENTIAL", "EXTERNAL LOCATION",
	"SHARE", "RECIPIENT",
	"CONNECTION", "MATERIALIZED VIEW", "STREAMING TABLE",
}

// optionalKind reads one of the phrases as a kind, unless it is the object's own name.
func (p *parser) optionalKind(phrases ...string) catalog.Kind {
	if next := p.peekAt(1); next.kind != tokenWord && next.kind != tokenQuotedName {
		return ""
	}
	kind, _ := catalog.ParseKind(p.acceptAny(phrases...)) // no phrase gives no kind
	return kind
}

func (p *parser) kind() catalog.Kind {
	kind, _ := catalog.ParseKind(p.expect(kindPhrases...)) // every phrase is a kind
	return kind
}

// securable reads an object whose kind may be left out if it is a table.
func (p *parser) securable() Securable {
	if p.peekAt(1).key != "." && p.accept("METASTORE") {
		return Securable{Kind: catalog.Metastore}
	}
	if p.peekAt(1).kind == tokenQuotedName && (p.at("JOB") || p.at("PIPELINE")) { // their ids need quotes, and tables may have these names
		return Securable{p.optionalKind("JOB", "PIPELINE"), p.objectName()}
	}
	return Securable{cmp.Or(p.optionalKind(kindPhrases...), catalog.Table), p.objectName()}
}

func (p *parser) insert() *Insert {
	insert := &Insert{Overwrite: p.expect("INTO", "OVERWRITE") == "OVERWRITE"}
	p.optionalKind("TABLE")
	insert.Table = p.objectName()
	return p.insertRows(insert)
}

func (p *parser) insertRows(insert *Insert) *Insert {
	if p.at("(") && !queryWords[p.peekAt(1).key] && p.peekAt(1).key != "(" {
		insert.Columns = parenthesizedList(p, p.identifier)
	} else {
		insert.ByName = p.accept("BY NAME")
	}
	insert.Query = p.query()
	return insert
}

func (p *parser) grant() *Grant {
	grant := &Grant{Revoke: p.take().key == "REVOKE", Privileges: catalog.SetOf(commaList(p, p.privilege)...)}
	p.expect("ON")
	if grant.AllTables = p.accept("ALL TABLES IN SCHEMA"); grant.AllTables {
		grant.On = Securable{catalog.Schema, p.objectName()}
	} else {
		grant.On = p.securable()
	}
	if grant.Revoke {
		p.expect("FROM")
	} else {
		p.expect("TO")
	}
	if grant.On.Kind == catalog.Share {
		p.expect("RECIPIENT")
	}
	grant.Principals = commaList(p, p.principal)
	if !grant.Revoke && p.accept("UNTIL") {
		p.accept("TIMESTAMP")
		grant.Until = p.text()
	}
	p.refuse("WITH GRANT OPTION")
	return grant
}

func (p *parser) privilege() catalog.Privilege {
	at := p.pos()
	var words []string
	for p.peek().kind == tokenWord && !p.at("ON") && !p.at("TO") && !p.at("FROM") {
		words = append(words, p.take().key)
	}
	if words == nil {
		panic(p.unexpected("a privilege"))
	}
	name := strings.Join(words, " ")
	if name == "ALL" {
		return catalog.AllPrivileges
	}
	privilege, err := catalog.ParsePrivilege(name)
	if err != nil {
		panic(p.source.Errorf(at, errs.From(err).Class, "%s", errs.From(err).Message))
	}
	return privilege
}

func (p *parser) principal() string {
	if p.peek().kind == tokenString {
		return p.text()
	}
	defer p.refuseHyphen()
	return p.identifier()
}

var listedKinds = map[string]catalog.Kind{
	"CATALOGS": catalog.Catalog, "SCHEMAS": catalog.Schema, "DATABASES": catalog.Schema, "TABLES": catalog.Table,
	"VIEWS": catalog.View, "VOLUMES": catalog.Volume, "USER FUNCTIONS": catalog.Function, "MODELS": catalog.Model,
	"EXTERNAL LOCATIONS": catalog.ExternalLocation, "STORAGE CREDENTIALS": catalog.StorageCredential,
	"SHARES": catalog.Share, "RECIPIENTS": catalog.Recipient, "CONNECTIONS": catalog.Connection,
}

func (p *parser) show() Statement {
	if show := p.showDetails(); show != nil {
		return show
	}
	switch {
	case p.accept("TBLPROPERTIES"):
		show := &ShowProperties{Securable: Securable{catalog.Table, p.objectName()}}
		if p.at("(") {
			show.Key = parenthesized(p, p.propertyKey)
		}
		return show
	case p.acceptAny("COLUMNS IN", "COLUMNS FROM") != "":
		return &ShowColumns{Securable{catalog.Table, p.objectName()}}
	case p.at("POLICIES ON") || p.at("EFFECTIVE POLICIES ON"):
		show := &ShowPolicies{Effective: p.accept("EFFECTIVE")}
		p.expect("POLICIES ON")
		show.On = Securable{p.kind(), p.objectName()}
		return show
	case p.accept("TABLES DROPPED"):
		return p.showWhere(&Show{Kind: catalog.Table, Dropped: true})
	case p.acceptAny("FUNCTIONS", "ALL FUNCTIONS") != "":
		return p.showWhere(&Show{Kind: catalog.Function, Builtin: true})
	}
	p.refuseAfter("SHOW", "PARTITIONS")
	phrase := p.expect(append(slices.Sorted(maps.Keys(listedKinds)), "GRANTS", "GRANT")...)
	show := &Show{Kind: listedKinds[phrase]}
	if show.Kind == "" {
		grants := &ShowGrants{}
		if !p.at("ON") {
			grants.Principal = p.principal()
		}
		p.expect("ON")
		grants.On = p.securable()
		return grants
	}
	return p.showWhere(show)
}

func (p *parser) showWhere(show *Show) *Show {
	if show.Kind.Depth() > 1 && p.acceptAny("IN", "FROM") != "" {
		show.In = p.objectName()
	}
	if p.accept("LIKE") || p.peek().kind == tokenString {
		show.Pattern = new(p.text())
	}
	return show
}
