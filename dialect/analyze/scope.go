package analyze

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/dialect/syntax"
	"tarn/internal/errs"
)

const maxSuggestions = 5

// binding is a name by which an expression can be reached.
type binding struct {
	qualifier []string
	name      string
	value     Expr
	// shadowed marks a side's own copy of a USING column, which only a qualified name reaches.
	shadowed bool
}

// scope is the names that a part of a query can use.
type scope struct {
	outer    *scope
	bindings []binding
	// aliases are the select list's names. They lose to bindings, except in ORDER BY.
	aliases      []binding
	aliasesFirst bool
	ctes         map[string]*Definition
	windows      map[string]*syntax.Window
	// pivoted is the condition on the rows that aggregates see, in PIVOT.
	pivoted Expr
	// captures collects the columns that inner scopes find beyond this one.
	captures *[]*Column
	byName   map[string][]binding
}

func bind(qualifier []string, columns []*Column) []binding {
	bindings := make([]binding, len(columns))
	for i, column := range columns {
		bindings[i] = binding{qualifier: qualifier, name: column.Name, value: column}
	}
	return bindings
}

func (b binding) qualifiedBy(qualifier []string) bool {
	if len(qualifier) == 0 {
		return !b.shadowed
	}
	skipped := len(b.qualifier) - len(qualifier)
	return skipped >= 0 && slices.EqualFunc(b.qualifier[skipped:], qualifier, strings.EqualFold)
}

func (s *scope) named(name string) []binding {
	if s.byName == nil {
		s.byName = map[string][]binding{}
		for _, b := range s.bindings {
			s.byName[catalog.Fold(b.name)] = append(s.byName[catalog.Fold(b.name)], b)
		}
	}
	return s.byName[catalog.Fold(name)]
}

// matches returns what the start of a dotted name means in s alone, and how many parts that took.
func (s *scope) matches(parts []string) (found []Expr, used int) {
	collect := func(candidates []binding, n int) bool {
		for _, b := range candidates {
			if strings.EqualFold(b.name, parts[n-1]) && b.qualifiedBy(parts[:n-1]) && indexOf(found, b.value) < 0 {
				found, used = append(found, b.value), n
			}
		}
		return found != nil
	}
	if s.aliasesFirst && len(parts) == 1 && collect(s.aliases, 1) {
		return found, used
	}
	for n := len(parts); n > 0; n-- {
		if collect(s.named(parts[n-1]), n) {
			return found, used
		}
	}
	collect(s.aliases, 1)
	return found, used
}

// resolve returns what a name refers to, or nil.
func (a *analyzer) resolve(name *syntax.Name, s *scope) Expr {
	var crossed []*scope
	for ; s != nil; s = s.outer {
		found, used := s.matches(name.Parts)
		if len(found) > 1 {
			panic(a.errorf(name, "AMBIGUOUS_REFERENCE", "The name %s is ambiguous. Qualify it with its table.", quote(name.Parts[:used]...)))
		}
		if len(found) == 1 {
			for _, boundary := range crossed {
				*boundary.captures = append(*boundary.captures, columnsOf(found[0])...)
			}
			value := found[0]
			if column, ok := value.(*Column); ok {
				column.named = true
			}
			for _, field := range name.Parts[used:] {
				value = a.field(name, value, field)
			}
			return value
		}
		if s.captures != nil {
			crossed = append(crossed, s)
		}
	}
	return nil
}

func (a *analyzer) unresolved(name *syntax.Name, s *scope) *errs.Error {
	var names []string
	for _, b := range slices.Concat(s.bindings, s.aliases) {
		names = append(names, b.name)
	}
	if names == nil {
		return a.errorf(name, "UNRESOLVED_COLUMN.WITHOUT_SUGGESTION", "There is no column %s.", quote(name.Parts...))
	}
	wanted := catalog.Fold(name.Parts[len(name.Parts)-1])
	distance := map[string]int{}
	for _, candidate := range names {
		distance[candidate] = levenshtein.ComputeDistance(fmt.Sprintf("%.64s", wanted), fmt.Sprintf("%.64s", catalog.Fold(candidate)))
	}
	slices.SortFunc(names, func(x, y string) int { return cmp.Or(distance[x]-distance[y], strings.Compare(x, y)) })
	names = slices.Compact(names)
	return a.errorf(name, "UNRESOLVED_COLUMN.WITH_SUGGESTION", "There is no column %s. Did you mean one of `%s`?",
		quote(name.Parts...), strings.Join(names[:min(len(names), maxSuggestions)], "`, `"))
}

// expand lists what a star stands for.
func (a *analyzer) expand(star *syntax.Star, s *scope) []binding {
	var found []binding
	for _, b := range s.bindings {
		if b.qualifiedBy(star.Qualifier) && !b.hidden() {
			found = append(found, b)
		}
	}
	if found == nil && star.Qualifier != nil {
		if value := a.resolve(&syntax.Name{Pos: star.Pos, Parts: star.Qualifier}, s); value != nil {
			for i, field := range value.Type().Fields {
				found = append(found, binding{name: field.Name, value: fieldAt(value, i)})
			}
		}
	}
	for _, name := range star.Except {
		last := len(name.Parts) - 1
		kept := slices.DeleteFunc(slices.Clone(found), func(b binding) bool {
			return strings.EqualFold(b.name, name.Parts[last]) && b.qualifiedBy(name.Parts[:last])
		})
		if len(kept) == len(found) {
			i := slices.IndexFunc(kept, func(b binding) bool { return strings.EqualFold(b.name, name.Parts[0]) })
			if i < 0 || last == 0 {
				panic(a.unresolved(name, s))
			}
			kept[i].value = a.without(name, kept[i].value, name.Parts[1:])
		}
		found = kept
	}
	if len(found) == 0 {
		panic(a.errorf(star, "CANNOT_RESOLVE_STAR_EXPAND", "%s* stands for no columns.", strings.Join(append(star.Qualifier, ""), ".")))
	}
	return found
}

// without is a struct less the field at the end of a path.
func (a *analyzer) without(at syntax.Node, value Expr, path []string) Expr {
	fields := slices.Clone(value.Type().Fields)
	index := datatype.FieldIndex(fields, path[0])
	if index < 0 || len(path) == 1 && len(fields) == 1 {
		panic(a.errorf(at, "UNRESOLVED_COLUMN.WITHOUT_SUGGESTION", "%s has no field %s that can be left out.", value.Type(), quote(path[0])))
	}
	values := make([]Expr, len(fields))
	for i := range fields {
		values[i] = fieldAt(value, i)
	}
	if len(path) == 1 {
		fields, values = slices.Delete(fields, index, index+1), slices.Delete(values, index, index+1)
	} else {
		values[index] = a.without(at, values[index], path[1:])
		fields[index].Type = values[index].Type()
	}
	t := datatype.Struct(fields...)
	return newCall(t, "CASE WHEN $0 IS NOT NULL THEN $1 END", value, pack(t, values))
}

// field is value.name.
func (a *analyzer) field(at syntax.Node, value Expr, name string) Expr {
	switch t := value.Type(); {
	case t.Kind == datatype.KindMap:
		return a.apply(at, "[]", value, text(name))
	case t.Kind == datatype.KindArray && t.Elem.IsNested():
		return mapElements(value, func(element Expr) Expr { return a.field(at, element, name) })
	case t.Kind != datatype.KindStruct:
		panic(a.errorf(at, "INVALID_EXTRACT_BASE_FIELD_TYPE", "A value of type %s has no field %s.", t.Upper(), quote(name)))
	}
	index := datatype.FieldIndex(value.Type().Fields, name)
	if index < 0 {
		panic(a.errorf(at, "FIELD_NOT_FOUND", "There is no field %s in %s.", quote(name), value.Type()))
	}
	return fieldAt(value, index)
}
