package statement

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"tarn/dialect/analyze"
	"tarn/dialect/scalar"
	"tarn/dialect/syntax"
	"tarn/internal/errs"
)

// TextParameter is a parameter whose value is yet to be read as its type, in the session's time zone.
type TextParameter struct {
	// Type is STRING if it is empty.
	Type string
	// Value is nil for NULL.
	Value *string
	// Items are the elements of the type ARRAY, or the keys and values, in turn, of the type MAP.
	Items []TextParameter
}

// NameParameters keys values by their names or, if none has one, by number.
func NameParameters(names []string, values []TextParameter) (map[string]TextParameter, error) {
	parameters := map[string]TextParameter{}
	for i, given := range names {
		name := cmp.Or(given, strconv.Itoa(i+1))
		switch _, repeated := parameters[name]; {
		case (given == "") != (names[0] == ""):
			return nil, errs.BadValuef("Either all parameters have a name, or none.")
		case repeated:
			return nil, errs.BadValuef("The parameter %.100q is given twice.", name)
		}
		parameters[name] = values[i]
	}
	return parameters, nil
}

func (r Request) allParameters(zone *time.Location) (_ map[string]*analyze.Literal, err error) {
	all := map[string]*analyze.Literal{}
	maps.Copy(all, r.Parameters)
	for _, name := range slices.Sorted(maps.Keys(r.TextParameters)) {
		if all[name], err = r.TextParameters[name].read(zone); err != nil {
			return nil, errs.BadValuef("The parameter %.100q is not valid: %s", name, err)
		}
	}
	return all, nil
}

func (p TextParameter) read(zone *time.Location) (_ *analyze.Literal, err error) {
	if function := strings.ToLower(p.Type); p.Value == nil && (function == "array" || function == "map") {
		collection := analyze.Collection{Function: function, Items: make([]*analyze.Literal, len(p.Items))}
		for i := 0; err == nil && i < len(p.Items); i++ {
			collection.Items[i], err = p.Items[i].read(zone)
		}
		return &analyze.Literal{Value: collection}, err
	}
	t, err := syntax.ParseType(cmp.Or(p.Type, "STRING"))
	literal := &analyze.Literal{DataType: t.Unconstrained()}
	if err == nil && p.Value != nil {
		literal.Value, err = scalar.ParseIn(*p.Value, t, zone)
	}
	return literal, err
}
