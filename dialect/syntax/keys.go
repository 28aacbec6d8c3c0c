package syntax

import (
	"slices"

	"tarn/catalog"
	"tarn/catalog/datatype"
)

// AddKey is ALTER TABLE … ADD with a primary or foreign key. As in [Create], the parent's name may be partial.
type AddKey struct {
	On
	Key catalog.KeyDefinition
}

// DropKey is ALTER TABLE … DROP PRIMARY KEY or, with columns, DROP FOREIGN KEY.
type DropKey struct {
	On
	IfExists bool
	Columns  []string
}

// atKey looks past the key's name, if it has one.
func (p *parser) atKey(phrases ...string) bool {
	ahead := 0
	if p.at("CONSTRAINT") {
		ahead = 2
	}
	first := p.peekAt(ahead).key
	return slices.Contains(phrases, first) || slices.Contains(phrases, first+" "+p.peekAt(ahead+1).key)
}

func (p *parser) atTableKey() bool { return p.atKey("PRIMARY KEY", "FOREIGN KEY") }

// key reads a key of a table or, without its list of columns, of one column.
func (p *parser) key(column ...string) catalog.KeyDefinition {
	key := catalog.KeyDefinition{Columns: column}
	if p.accept("CONSTRAINT") {
		key.Name = p.identifier()
	}
	primary := p.acceptAny("PRIMARY KEY", "FOREIGN KEY") == "PRIMARY KEY"
	if column == nil {
		key.Columns = parenthesizedList(p, p.identifier)
	}
	if !primary {
		p.expect("REFERENCES")
		if key.Parent = p.objectName().Parts; p.at("(") {
			key.ParentColumns = parenthesizedList(p, p.identifier)
		}
	}
	// None of these has a bearing on a key that is neither enforced nor relied on.
	for p.acceptAny("NOT ENFORCED", "DEFERRABLE", "INITIALLY DEFERRED", "RELY", "NORELY", "ENABLE NOVALIDATE", "MATCH FULL",
		"ON UPDATE NO ACTION", "ON DELETE NO ACTION") != "" {
		continue
	}
	p.refuseAfter("A key with", "ENFORCED", "ON DELETE", "ON UPDATE")
	return key
}

// alterKeys returns nil, having consumed what it may, at any other change.
func (p *parser) alterKeys() TableCommand {
	if !p.accept("ALTER TABLE") {
		return nil
	}
	on := On{p.objectName()}
	if p.accept("ADD") {
		if !p.atTableKey() {
			return nil
		}
		return &AddKey{on, p.key()}
	}
	kind := p.acceptAny("DROP PRIMARY KEY", "DROP FOREIGN KEY")
	if kind == "" {
		return nil
	}
	drop := &DropKey{On: on, IfExists: p.accept("IF EXISTS")}
	if kind == "DROP FOREIGN KEY" {
		drop.Columns = parenthesizedList(p, p.identifier)
	}
	p.accept("CASCADE")
	return drop
}

// tableKey reads a key among the columns of CREATE TABLE, if one comes next.
func (p *parser) tableKey(create *Create) bool {
	if !p.atTableKey() {
		return false
	}
	create.Keys = append(create.Keys, p.key())
	return true
}

// requirePrimary makes the columns of a new table's primary key NOT NULL.
func (c *Create) requirePrimary() {
	for _, key := range c.Keys {
		for _, column := range key.Columns {
			if i := datatype.FieldIndex(c.Columns, column); i >= 0 && key.Parent == nil {
				c.Columns[i].NotNull = true
			}
		}
	}
}
