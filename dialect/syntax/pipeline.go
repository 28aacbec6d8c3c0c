package syntax

import (
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"tarn/internal/errs"
)

// MaxDeclarations bounds the statements of a pipeline.
const MaxDeclarations = 2000

// Declaration is a statement of a pipeline's source file.
type Declaration struct {
	Statement Statement
	// Source is the statement with its parameters filled in, on the line that it has in the file.
	Source Source
}

var placeholder = regexp.MustCompile(`\$\{[\w.:-]+\}`)

// ParsePipeline reads the statements of a pipeline's source file. Outside comments, ${name} stands for the text of a
// parameter, or of what an earlier SET in the file has given that name.
func ParsePipeline(script string, given map[string]string) (declarations []Declaration, err error) {
	defer errs.Catch(&err)
	values := map[string]string{}
	maps.Copy(values, given)
	blanked := lexer{source: Source(placeholder.ReplaceAllStringFunc(script, func(found string) string { return strings.Repeat("_", len(found)) }))}
	var text strings.Builder
	for end, total := 0, 0; ; {
		t := blanked.next()
		if t.kind != tokenEnd && t.key != ";" {
			if text.Len() == 0 {
				before := script[:t.start]
				text.WriteString(strings.Repeat("\n", strings.Count(before, "\n")))
				text.WriteString(strings.Repeat(" ", utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:])))
			} else {
				text.WriteString(script[end:t.start])
			}
			fillIn(&text, Source(script), t, values)
			end = t.end
			continue
		}
		if total += text.Len(); total > 4*MaxLength || len(declarations) == MaxDeclarations {
			return nil, errs.Limitf("A pipeline may have at most %d statements, and its files must be of a moderate size.", MaxDeclarations)
		}
		if source := Source(text.String()); source != "" {
			statement, err := parseAll(source, func(p *parser) Statement { return p.declaration(values) })
			if err != nil {
				return nil, err
			}
			declarations = append(declarations, Declaration{statement, source})
		}
		if text.Reset(); t.kind == tokenEnd {
			return declarations, nil
		}
	}
}

func fillIn(text *strings.Builder, script Source, t token, values map[string]string) {
	written, copied := string(script[t.start:t.end]), 0
	for _, at := range placeholder.FindAllStringIndex(written, -1) {
		name := written[at[0]+len("${") : at[1]-len("}")]
		value, known := values[name]
		if !known {
			panic(script.Errorf(Pos(t.start+at[0]), "UNBOUND_SQL_PARAMETER", "The parameter ${%s} has no value. Put it in the pipeline's configuration, or SET it.", name))
		}
		if text.WriteString(written[copied:at[0]] + value); text.Len() > MaxLength {
			panic(errs.Limitf("A statement may be at most %d bytes long.", MaxLength))
		}
		copied = at[1]
	}
	text.WriteString(written[copied:])
}

// declaration notes in values what a SET gives, as it is written: with its quotes.
func (p *parser) declaration(values map[string]string) Statement {
	if command := p.datasetCommand(true); command != nil {
		return command
	}
	statement := p.statement()
	if set, ok := statement.(*Set); ok && set.Value != nil {
		_, written, _ := strings.Cut(string(p.source), "=")
		values[set.Name] = strings.TrimSpace(written)
	}
	return statement
}

// Reads lists the tables and views that a query names, without those that it defines itself.
func Reads(query *Query) (names []*Name) {
	var walk func(node reflect.Value, defined []string)
	walk = func(node reflect.Value, defined []string) {
		switch node.Kind() {
		case reflect.Interface:
			walk(node.Elem(), defined)
		case reflect.Slice:
			for i := range node.Len() {
				walk(node.Index(i), defined)
			}
		case reflect.Struct:
			for i := range node.NumField() {
				if node.Type().Field(i).IsExported() {
					walk(node.Field(i), defined)
				}
			}
		case reflect.Pointer:
			switch node := node.Interface().(type) {
			case *TableRef:
				if len(node.Parts) > 1 || !slices.Contains(defined, strings.ToLower(node.Parts[0])) {
					names = append(names, node.Name)
				}
			case *TableFunction:
				names = append(names, node.changedTable()...)
			case *Query:
				if node == nil {
					return
				}
				for _, cte := range node.With {
					outer := defined
					if defined = append(slices.Clip(defined), strings.ToLower(cte.Name)); node.Recursive {
						outer = defined
					}
					walk(reflect.ValueOf(cte.Query), outer)
				}
				walk(reflect.ValueOf([]any{node.Body, node.OrderBy}), defined)
				return
			}
			walk(node.Elem(), defined)
		}
	}
	walk(reflect.ValueOf(query), nil)
	return names
}

// changedTable is the table that a call of table_changes names, if it is one.
func (f *TableFunction) changedTable() []*Name {
	if !slices.Equal(f.Name, []string{"table_changes"}) || f.Args == nil {
		return nil
	}
	if text, ok := f.Args[0].(*Literal); ok {
		if parts, err := ParseName(text.Text); err == nil {
			return []*Name{{text.Pos, parts}}
		}
	}
	return nil
}
