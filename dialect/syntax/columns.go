package syntax

import (
	"tarn/catalog"
	"tarn/catalog/datatype"
)

// AddColumns is ALTER TABLE … ADD COLUMNS.
type AddColumns struct {
	On
	Columns []NewColumn
	Masks   []Attachment
}

// NewColumn is a column, or a field of the struct at Parent.
type NewColumn struct {
	datatype.Field
	Parent []string
	Place
}

// Place is last, unless it is First or After another column.
type Place struct {
	First bool
	After string
}

// MoveColumn is ALTER COLUMN … FIRST or AFTER.
type MoveColumn struct {
	On
	Path []string
	Place
}

// SetType is ALTER COLUMN … TYPE.
type SetType struct {
	On
	Path []string
	Type datatype.Type
}

// DropColumns is ALTER TABLE … DROP COLUMNS.
type DropColumns struct {
	On
	IfExists bool
	Paths    [][]string
}

// RenameColumn is ALTER TABLE … RENAME COLUMN.
type RenameColumn struct {
	On
	Path []string
	To   string
}

// SetNotNull is ALTER COLUMN … SET NOT NULL, or DROP NOT NULL.
type SetNotNull struct {
	On
	Column  string
	NotNull bool
}

// SetDefault is ALTER COLUMN … SET DEFAULT or, without SQL, DROP DEFAULT.
type SetDefault struct {
	On
	Column, SQL string
}

// AddCheck is ALTER TABLE … ADD CONSTRAINT.
type AddCheck struct {
	On
	Name, SQL string
}

// DropCheck is ALTER TABLE … DROP CONSTRAINT.
type DropCheck struct {
	On
	IfExists bool
	Name     string
}

// ParseRule reads the expression of a constraint, a default or a generated column.
func ParseRule(source Source) (Expr, error) { return parseAll(source, (*parser).expression) }

func (p *parser) alterColumns() TableCommand {
	if !p.accept("ALTER TABLE") {
		return nil
	}
	on := On{p.objectName()}
	switch {
	case p.acceptAny("ADD COLUMNS", "ADD COLUMN") != "":
		add := &AddColumns{On: on}
		add.Columns = bareOrParenthesized(p, func() NewColumn { return p.newColumn(add) })
		return add
	case p.acceptAny("DROP COLUMNS", "DROP COLUMN") != "":
		return &DropColumns{on, p.accept("IF EXISTS"), bareOrParenthesized(p, p.columnPath)}
	case p.accept("RENAME COLUMN"):
		from := p.columnPath()
		p.expect("TO")
		return &RenameColumn{on, from, p.identifier()}
	case p.accept("ADD CONSTRAINT"):
		name, condition := p.check()
		return &AddCheck{on, name, condition}
	case p.accept("DROP CONSTRAINT"):
		defer p.accept("CASCADE")
		return &DropCheck{on, p.accept("IF EXISTS"), p.identifier()}
	case p.acceptAny("ALTER", "CHANGE") == "":
		return nil
	}
	p.accept("COLUMN")
	path := p.columnPath()
	switch {
	case p.acceptAny("TYPE", "SET DATA TYPE") != "":
		return &SetType{on, path, p.dataType()}
	case p.at("FIRST") || p.at("AFTER"):
		return &MoveColumn{on, path, p.place()}
	case len(path) > 1:
		panic(p.unsupported("Altering anything but the type, name or place of a field inside a column"))
	}
	switch column, change := path[0], p.acceptAny("SET NOT NULL", "DROP NOT NULL", "SET DEFAULT", "DROP DEFAULT"); change {
	case "":
		return nil
	case "SET DEFAULT":
		return &SetDefault{on, column, p.rule()}
	case "DROP DEFAULT":
		return &SetDefault{on, column, ""}
	default:
		return &SetNotNull{on, column, change == "SET NOT NULL"}
	}
}

func bareOrParenthesized[T any](p *parser, item func() T) []T {
	if p.at("(") {
		return parenthesizedList(p, item)
	}
	return commaList(p, item)
}

func (p *parser) columnPath() []string { return p.objectName().Parts }

func (p *parser) place() (place Place) {
	if place.First = p.accept("FIRST"); !place.First && p.accept("AFTER") {
		place.After = p.identifier()
	}
	return place
}

func (p *parser) newColumn(add *AddColumns) (column NewColumn) {
	path := p.columnPath()
	if column.Parent, column.Name = path[:len(path)-1:len(path)-1], path[len(path)-1]; len(path) > 1 {
		column.Type = p.innerType()
	} else {
		column.Type = p.dataType()
	}
	p.refuseAfter("ADD COLUMN with", "NOT NULL", "DEFAULT", "GENERATED")
	if p.accept("COMMENT") {
		column.Comment = p.text()
	}
	if len(path) == 1 && p.accept("MASK") {
		add.Masks = append(add.Masks, p.mask(column.Name))
	}
	column.Place = p.place()
	return column
}

// rule returns an expression's text, which the table keeps.
func (p *parser) rule() string {
	_, text := spelled(p, p.expression)
	return text
}

func (p *parser) check() (name, condition string) {
	name = catalog.Fold(p.identifier())
	p.refuse("UNIQUE")
	p.expect("CHECK")
	return name, parenthesized(p, p.rule)
}

// tableCheck reads a CONSTRAINT among the columns of CREATE TABLE, if one comes next.
func (p *parser) tableCheck(rules *catalog.TableRules) bool {
	if !p.accept("CONSTRAINT") {
		return false
	}
	at := p.pos()
	name, condition := p.check()
	if rules.Checks[name] != "" {
		panic(p.source.Errorf(at, "DELTA_CONSTRAINT_ALREADY_EXISTS", "The constraint %s is defined twice.", datatype.QuoteName(name)))
	}
	*rules = rules.WithCheck(name, condition)
	return true
}

// columnRule reads DEFAULT or GENERATED in a column's definition, if one comes next.
func (p *parser) columnRule(column string, rules *catalog.TableRules) bool {
	var rule catalog.ColumnRule
	switch _, has := rules.Columns[catalog.Fold(column)]; {
	case has:
		return false
	case p.accept("DEFAULT"):
		rule.Default = p.rule()
	case p.accept("GENERATED ALWAYS AS IDENTITY"):
		rule.Identity = p.identity(false)
	case p.accept("GENERATED BY DEFAULT AS IDENTITY"):
		rule.Identity = p.identity(true)
	case p.accept("GENERATED ALWAYS AS"):
		rule.Generated = parenthesized(p, p.rule)
	default:
		return false
	}
	*rules = rules.WithColumn(column, rule)
	return true
}

func (p *parser) identity(byDefault bool) *catalog.Identity {
	identity := &catalog.Identity{Start: 1, Step: 1, ByDefault: byDefault}
	for open := p.accept("("); open; open = !p.accept(")") {
		if p.expect("START WITH", "INCREMENT BY") == "START WITH" {
			identity.Start = p.signedNumber()
		} else {
			identity.Step = p.signedNumber()
		}
	}
	return identity
}
