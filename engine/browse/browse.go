// Package browse answers what drivers ask about the catalog, in JDBC's terms: objects by pattern, their types and
// their keys. Flight SQL, Thrift and SHOW all ask here. Its functions run inside [metastore.Call.Run].
package browse

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"tarn/catalog"
	"tarn/internal/errs"
	"tarn/metastore"
)

// Pattern chooses names, in any case. The zero value takes all.
type Pattern struct{ compiled *regexp.Regexp }

// Matches reports whether the pattern takes a name.
func (p Pattern) Matches(name string) bool { return p.compiled == nil || p.compiled.MatchString(name) }

const maxPatternBytes = 1 << 20

func compile(given, expression string) (Pattern, error) {
	if expression == ".*" {
		return Pattern{}, nil
	}
	if len(given) <= maxPatternBytes {
		if compiled, err := regexp.Compile("(?is)^(?:" + expression + ")$"); err == nil {
			return Pattern{compiled}, nil
		}
	}
	return Pattern{}, errs.BadValuef("The pattern %.100q is not valid.", given)
}

var likePart = regexp.MustCompile(`(?s)\\.|.`)

// Like reads a pattern of LIKE, if there is one.
func Like(pattern *string) (Pattern, error) {
	if pattern == nil {
		return Pattern{}, nil
	}
	return compile(*pattern, likePart.ReplaceAllStringFunc(*pattern, func(part string) string {
		switch {
		case part == "%":
			return ".*"
		case part == "_":
			return "."
		case len(part) > 1:
			part = strings.TrimPrefix(part, `\`)
		}
		return regexp.QuoteMeta(part)
	}))
}

// Starred reads a pattern of SHOW, if there is one: a regular expression in which * is any text.
func Starred(pattern *string) (Pattern, error) {
	if pattern == nil {
		return Pattern{}, nil
	}
	return compile(*pattern, strings.ReplaceAll(strings.TrimSpace(*pattern), "*", ".*"))
}

// Filter chooses objects. The zero value takes all.
type Filter struct {
	Catalog *string
	Schema  Pattern
	// Name is for what lies inside a schema.
	Name Pattern
}

// Find returns, by full name, the objects of a kind that the caller sees. Tables come with views. An unseen catalog has none.
func Find(ctx context.Context, call *metastore.Call, kind catalog.Kind, filter Filter) ([]metastore.Info, error) {
	found, err := find(ctx, call, kind, filter)
	for _, object := range found {
		call.Shown(object.Object)
	}
	return found, err
}

func find(ctx context.Context, call *metastore.Call, kind catalog.Kind, filter Filter) (found []metastore.Info, err error) {
	search := func(containerKind catalog.Kind, container catalog.Name) error {
		more, err := call.Search(ctx, kind, containerKind, container)
		found = append(found, more...)
		return errs.Ignore(err, errs.NotFound)
	}
	wanted := filter.Name
	if kind == catalog.Schema {
		wanted = filter.Schema
	}
	switch {
	case kind.Spec().Parent == catalog.Schema && filter.Schema != Pattern{}: // tools ask for one table's columns again and again
		var schemas []metastore.Info
		schemas, err = find(ctx, call, catalog.Schema, filter)
		for i := 0; err == nil && i < len(schemas); i++ {
			err = search(catalog.Schema, schemas[i].FullName())
		}
	case filter.Catalog != nil:
		err = search(catalog.Catalog, catalog.Name{*filter.Catalog})
	default:
		err = search(catalog.Metastore, nil)
	}
	return slices.DeleteFunc(found, func(object metastore.Info) bool { return !wanted.Matches(object.Name) }), err
}

// Row is the parts of an object's full name, and then the rest.
func Row(object *catalog.Object, rest ...any) (row []any) {
	for _, part := range object.FullName() {
		row = append(row, part)
	}
	return append(row, rest...)
}
