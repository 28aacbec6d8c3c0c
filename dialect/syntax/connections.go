package syntax

import (
	"strings"

	"tarn/catalog"
)

// Federation is a command on a connection or a foreign catalog.
type Federation struct {
	// Verb is CREATE, ALTER or REFRESH.
	Verb string
	Securable
	IfNotExists bool
	// Type is a new connection's, in capitals. Connection is a new catalog's.
	Type, Connection string
	Comment          string
	Options          map[string]string
}

func (*Federation) statement() {}

// federation returns nil for any other statement. What all kinds share, such as DROP, is parsed with them.
func (p *parser) federation() *Federation {
	command := &Federation{Verb: p.peek().key}
	switch {
	case p.accept("CREATE CONNECTION"):
		command.IfNotExists = p.accept("IF NOT EXISTS")
		command.Securable = Securable{catalog.Connection, p.objectName()}
		p.expect("TYPE")
		command.Type = strings.ToUpper(p.identifier())
	case p.accept("CREATE FOREIGN CATALOG"):
		command.IfNotExists = p.accept("IF NOT EXISTS")
		command.Securable = Securable{catalog.Catalog, p.objectName()}
		p.expect("USING CONNECTION")
		command.Connection = p.identifier()
	case p.at("ALTER CONNECTION") && p.peekAt(3).key == "OPTIONS":
		p.expect("ALTER CONNECTION")
		command.Securable = Securable{catalog.Connection, p.objectName()}
		p.expect("OPTIONS")
		command.Options = p.properties()
		return command
	case p.accept("REFRESH FOREIGN"):
		command.Kind, _ = catalog.ParseKind(p.expect("CATALOG", "SCHEMA", "TABLE")) // every phrase is a kind
		command.Name = p.objectName()
		return command
	default:
		return nil
	}
	for {
		switch {
		case p.accept("COMMENT"):
			command.Comment = p.text()
		case command.Options == nil && p.accept("OPTIONS"):
			command.Options = p.properties()
		default:
			return command
		}
	}
}

// definesConnection holds for a statement that may hold a secret under any name, since a key can be misspelled.
func definesConnection(sql string) bool {
	if verb := Verb(sql); verb != "CREATE" && verb != "ALTER" {
		return false
	}
	tokens, _ := firstTokens(sql, 4) // CREATE OR REPLACE is refused, but still recorded
	for _, t := range tokens {
		if t.key == "CONNECTION" || t.key == "FOREIGN" {
			return true
		}
	}
	return false
}
