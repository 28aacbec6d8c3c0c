package analyze

import "tarn/dialect/syntax"

// Bindings gives the parser a statement's parameters.
func Bindings(parameters map[string]*Literal) syntax.Bindings {
	return func(name string) (text string, bound bool) {
		if value := parameters[name]; value != nil && isString(value.DataType) {
			text, bound = value.Value.(string)
		}
		return text, bound
	}
}

// Collection is the value of a parameter that is an array or a map. The function of that name gives it its type.
type Collection struct {
	Function string
	Items    []*Literal
}

func (a *analyzer) parameter(at syntax.Node, value *Literal) Expr {
	collection, is := value.Value.(Collection)
	if !is {
		return value
	}
	items := make([]Expr, len(collection.Items))
	for i, item := range collection.Items {
		items[i] = a.parameter(at, item)
	}
	return a.apply(at, collection.Function, items...)
}
