package syntax

import (
	"slices"
	"strconv"
)

// TableCommand is a statement on the rows, columns or history of one table.
type TableCommand interface {
	Statement
	// Subject is that table's name.
	Subject() *Name
}

// On is embedded in each [TableCommand].
type On struct{ Table *Name }

func (On) statement() {}

// Subject implements [TableCommand].
func (o On) Subject() *Name { return o.Table }

// Moment is VERSION AS OF or TIMESTAMP AS OF.
type Moment struct {
	Timestamp bool
	Value     Expr
}

// AsOf is a table as it was.
type AsOf struct {
	*TableRef
	Moment
}

// Truncate is TRUNCATE TABLE.
type Truncate struct{ On }

// Convert is CONVERT TO DELTA.
type Convert struct{ On }

// Restore is RESTORE.
type Restore struct {
	On
	Moment
}

// History is DESCRIBE HISTORY.
type History struct {
	On
	Limit int64
}

// Detail is DESCRIBE DETAIL.
type Detail struct{ On }

// Clone is CREATE TABLE … CLONE.
type Clone struct {
	On
	OrReplace, IfNotExists bool
	Shallow                bool
	Location               string
	Source                 *Name
	Moment                 *Moment
	Properties             map[string]string
}

// tableCommand returns nil, and consumes nothing, at any other statement.
func (p *parser) tableCommand() TableCommand {
	switch {
	case p.accept("UPDATE"):
		return p.update()
	case p.accept("DELETE"):
		return p.delete()
	case p.accept("COPY INTO"):
		return p.copyInto()
	case p.accept("MERGE"):
		return p.merge()
	case p.accept("TRUNCATE"):
		p.expect("TABLE")
		truncate := &Truncate{On{p.objectName()}}
		p.refuseAfter("TRUNCATE …", "PARTITION")
		return truncate
	case p.accept("CONVERT TO DELTA"):
		convert := &Convert{On{p.objectName()}}
		p.accept("NO STATISTICS")
		return convert
	case p.accept("RESTORE"):
		p.optionalKind("TABLE")
		restore := &Restore{On: On{p.objectName()}}
		if p.accept("TO"); !p.atMoment() {
			panic(p.unexpected("'VERSION AS OF' or 'TIMESTAMP AS OF'"))
		}
		restore.Moment = p.moment()
		return restore
	}
	// These start as other statements do.
	for _, parse := range []func() TableCommand{p.describeTable, p.replaceWhere, p.replaceOn, p.alterKeys, p.insertPartition, p.clone, p.alterPartitions, p.alterColumns, p.upkeep} {
		before := *p
		before.ahead, before.parameters = slices.Clone(p.ahead), parameters{}
		if command := parse(); command != nil {
			return command
		}
		*p = before
	}
	return nil
}

func (p *parser) describeTable() TableCommand {
	if p.acceptAny("DESCRIBE", "DESC") == "" || p.peekAt(1).kind != tokenWord && p.peekAt(1).kind != tokenQuotedName {
		return nil
	}
	switch {
	case p.accept("DETAIL"):
		return &Detail{On{p.objectName()}}
	case p.accept("HISTORY"):
		history := &History{On{p.objectName()}, -1}
		if p.accept("LIMIT") {
			history.Limit = p.signedNumber()
		}
		return history
	}
	return nil
}

func (p *parser) signedNumber() int64 {
	sign := p.acceptAny("-")
	number, err := strconv.ParseInt(sign+p.peek().text, 10, 64)
	if err != nil || p.peek().kind != tokenNumber {
		panic(p.unexpected("a whole number"))
	}
	p.take()
	return number
}

func (p *parser) clone() TableCommand {
	if !p.accept("CREATE") {
		return nil
	}
	clone := &Clone{OrReplace: p.accept("OR REPLACE")}
	if !p.accept("TABLE") {
		return nil
	}
	clone.IfNotExists = !clone.OrReplace && p.accept("IF NOT EXISTS")
	clone.Table = p.objectName()
	if clone.Shallow = p.accept("SHALLOW CLONE"); !clone.Shallow && p.acceptAny("DEEP CLONE", "CLONE") == "" {
		return nil
	}
	if clone.Source = p.objectName(); p.atMoment() {
		clone.Moment = new(p.moment())
	}
	if p.accept("TBLPROPERTIES") {
		clone.Properties = p.properties()
	}
	if p.accept("LOCATION") {
		clone.Location = p.location()
	}
	return clone
}

var momentPhrases = []string{
	"VERSION AS OF", "FOR VERSION AS OF", "SYSTEM_VERSION AS OF", "FOR SYSTEM_VERSION AS OF",
	"TIMESTAMP AS OF", "FOR TIMESTAMP AS OF", "SYSTEM_TIME AS OF", "FOR SYSTEM_TIME AS OF",
}

func (p *parser) atMoment() bool {
	return p.atMomentSuffix() || slices.ContainsFunc(momentPhrases, p.at)
}

func (p *parser) moment() Moment {
	if p.atMomentSuffix() {
		return p.suffixMoment()
	}
	return Moment{slices.Index(momentPhrases, p.expect(momentPhrases...)) >= len(momentPhrases)/2, p.expression()}
}

// ParseName reads a dotted name.
func ParseName(text string) ([]string, error) {
	return parseAll(Source(text), func(p *parser) []string { return p.objectName().Parts })
}
