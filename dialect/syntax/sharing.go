package syntax

import (
	"slices"

	"tarn/catalog"
)

// SharingCommand is a statement on shares or recipients that other kinds of object do not have.
type SharingCommand interface {
	Statement
	// Target is the share or recipient.
	Target() Securable
}

type sharing struct{ Securable }

// CreateRecipient is CREATE RECIPIENT.
type CreateRecipient struct {
	sharing
	IfNotExists bool
	Comment     string
	Properties  map[string]string
}

// AlterShare is ALTER SHARE with ADD, ALTER or REMOVE.
type AlterShare struct {
	sharing
	Verb string
	// Object is what is shared. REMOVE also takes the name that it is shared as.
	Object Securable
	Terms  catalog.Shared
	// StatesHistory is set for WITH HISTORY and WITHOUT HISTORY.
	StatesHistory bool
}

// ShowShared is SHOW ALL IN SHARE.
type ShowShared struct{ sharing }

// ShowRecipientGrants is SHOW GRANTS TO RECIPIENT.
type ShowRecipientGrants struct{ sharing }

// DescribeRecipient is DESCRIBE RECIPIENT.
type DescribeRecipient struct{ sharing }

// Target implements [SharingCommand].
func (s sharing) Target() Securable { return s.Securable }

func (sharing) statement() {}

// sharingCommand is nil if the statement is none.
func (p *parser) sharingCommand() SharingCommand {
	switch verb := p.peek().key; {
	case p.accept("CREATE RECIPIENT"):
		return p.createRecipient()
	case p.at("ALTER SHARE") && slices.Contains([]string{"ADD", "ALTER", "REMOVE"}, p.peekAt(3).key):
		p.expect("ALTER SHARE")
		return p.alterShare(p.sharing(catalog.Share), p.take().key)
	case p.accept("SHOW ALL IN SHARE"):
		return &ShowShared{p.sharing(catalog.Share)}
	case p.acceptAny("SHOW GRANTS TO RECIPIENT", "SHOW GRANT TO RECIPIENT") != "":
		return &ShowRecipientGrants{p.sharing(catalog.Recipient)}
	case (verb == "DESCRIBE" || verb == "DESC") && p.at(verb+" RECIPIENT") && (p.peekAt(2).kind == tokenWord || p.peekAt(2).kind == tokenQuotedName):
		p.expect(verb + " RECIPIENT")
		return &DescribeRecipient{p.sharing(catalog.Recipient)}
	}
	return nil
}

func (p *parser) sharing(kind catalog.Kind) sharing { return sharing{Securable{kind, p.objectName()}} }

func (p *parser) createRecipient() *CreateRecipient {
	create := &CreateRecipient{IfNotExists: p.accept("IF NOT EXISTS")}
	create.sharing = p.sharing(catalog.Recipient)
	for {
		switch p.refuseAfter("CREATE RECIPIENT …", "USING ID"); {
		case p.accept("COMMENT"):
			create.Comment = p.text()
		case p.accept("PROPERTIES"):
			create.Properties = p.properties()
		default:
			return create
		}
	}
}

// alterShare follows the share's name and the verb.
func (p *parser) alterShare(share sharing, verb string) *AlterShare {
	p.refuseAfter("ALTER SHARE … "+verb, "MATERIALIZED VIEW", "VOLUME", "MODEL", "NOTEBOOK FILE")
	alter := &AlterShare{sharing: share, Verb: verb, Object: Securable{Kind: catalog.Table}}
	if kind := p.optionalKind("TABLE", "VIEW", "SCHEMA", "DATABASE"); kind != "" {
		alter.Object.Kind = kind
	}
	for alter.Object.Name = p.objectName(); verb != "REMOVE"; {
		switch {
		case p.accept("COMMENT"):
			alter.Terms.Comment = p.text()
		case p.accept("PARTITION"):
			alter.Terms.Partitions = commaList(p, func() catalog.Partition { return parenthesizedList(p, p.partitionValue) })
		case p.accept("AS"):
			alter.Terms.As = p.objectName().Parts
		case p.acceptAny("WITH HISTORY", "WITH CHANGE DATA FEED") != "":
			alter.Terms.History, alter.StatesHistory = true, true
		case p.accept("WITHOUT HISTORY"):
			alter.Terms.History, alter.StatesHistory = false, true
		default:
			return alter
		}
	}
	return alter
}

func (p *parser) partitionValue() catalog.PartitionValue {
	value := catalog.PartitionValue{Column: p.identifier(), Like: p.expect("=", "LIKE") == "LIKE"}
	switch {
	case p.accept("CURRENT_RECIPIENT"):
		value.Property = parenthesized(p, p.text)
	case p.accept("NULL"):
	case p.accept("-"):
		value.Value = new("-" + p.partitionLiteral())
	default:
		value.Value = new(p.partitionLiteral())
	}
	return value
}

func (p *parser) partitionLiteral() string {
	if p.peek().kind == tokenNumber || p.at("TRUE") || p.at("FALSE") {
		return p.take().text
	}
	p.acceptAny("DATE", "TIMESTAMP")
	return p.text()
}
