package syntax

import (
	"strconv"
	"strings"

	"tarn/catalog/datatype"
)

// CopyInto is COPY INTO. Its Query reads the files as a stream.
type CopyInto struct {
	On
	// Columns, if given, are those that the query's own go to, in order.
	Columns []string
	Query   *Query
	// Selects is set if the statement has a SELECT of its own.
	Selects      bool
	Path, Format string
	Files        []string
	Pattern      string
	// The options' names are in lowercase.
	FormatOptions, CopyOptions map[string]string
	// Validate is set if nothing is to be written. Rows, unless it is 0, is how many to check.
	Validate bool
	Rows     int64
}

func (p *parser) copyInto() *CopyInto {
	c := &CopyInto{On: On{p.objectName()}, FormatOptions: map[string]string{}, CopyOptions: map[string]string{}}
	if p.at("(") {
		c.Columns = parenthesizedList(p, p.identifier)
	}
	p.accept("BY NAME")
	p.refuseAfter("COPY INTO …", "BY POSITION")
	p.expect("FROM")
	at := p.pos()
	selected := &Select{Pos: at, Items: []SelectItem{{Expr: &Star{Pos: at}}}}
	if c.Selects = p.accept("( SELECT"); c.Selects {
		selected.Items = commaList(p, p.selectItem)
		p.expect("FROM")
	}
	path := &Literal{Pos: p.pos(), Kind: TypedLiteral, Type: datatype.String, Text: p.copyPath()}
	if c.Path = path.Text; p.at("WITH (") {
		panic(p.unsupported("A credential or key in COPY INTO, which reads through a volume or an external location,"))
	}
	files := &TableFunction{Call: &Call{Pos: at, Name: []string{"read_files"}, Args: []Expr{path}}}
	if c.Selects {
		if files.Alias = p.alias(); p.accept("WHERE") {
			selected.Where = p.expression()
		}
		p.expect(")")
	}
	selected.From, c.Query = &Stream{Relation: files, Options: map[string]string{}}, &Query{Pos: at, Body: selected}
	p.expect("FILEFORMAT")
	p.accept("=")
	for c.Format = strings.ToUpper(p.principal()); p.copyClause(c); { // a word, or else text
		continue
	}
	if c.Files != nil && c.Pattern != "" {
		panic(p.source.Errorf(at, "PARSE_SYNTAX_ERROR", "COPY INTO takes FILES or PATTERN, but not both."))
	}
	return c
}

func (p *parser) copyPath() string {
	at, path := p.pos(), p.joinedText("COPY INTO")
	if path == "" {
		panic(p.source.Errorf(at, "INVALID_EMPTY_LOCATION", "A location cannot be empty."))
	}
	return path
}

func (p *parser) copyClause(c *CopyInto) bool {
	options := c.CopyOptions
	switch p.acceptAny("VALIDATE", "FILES", "PATTERN", "FORMAT_OPTIONS", "COPY_OPTIONS") {
	case "":
		return false
	case "VALIDATE":
		if c.Validate = true; !p.accept("ALL") && p.peek().kind == tokenNumber {
			c.Rows = p.rowCount()
		}
	case "FILES":
		p.accept("=")
		c.Files = parenthesizedList(p, p.text)
	case "PATTERN":
		p.accept("=")
		c.Pattern = p.copyPath()
	case "FORMAT_OPTIONS":
		options = c.FormatOptions
		fallthrough
	default:
		for name, value := range p.properties() {
			options[strings.ToLower(name)] = value
		}
	}
	return true
}

func (p *parser) rowCount() int64 {
	at := p.pos()
	count, err := strconv.ParseInt(p.take().text, 10, 64)
	if err != nil || count < 1 {
		panic(p.source.Errorf(at, "PARSE_SYNTAX_ERROR", "The number of rows must be whole, and at least 1."))
	}
	p.expect("ROWS")
	return count
}

// Hint gives a type to a column, or to a part of one.
type Hint struct {
	Path []string
	Type datatype.Type
}

// ParseHints reads the option schemaHints, as in "day DATE, user.id BIGINT, tags.element STRING".
func ParseHints(text string) ([]Hint, error) {
	return parseAll(Source(text), func(p *parser) []Hint {
		p.allNullable = true
		return commaList(p, func() Hint {
			path := []string{p.identifier()}
			for p.accept(".") {
				path = append(path, p.identifier())
			}
			p.accept(":")
			hint := Hint{path, p.dataType()}
			p.accept("NOT NULL")
			return hint
		})
	})
}
