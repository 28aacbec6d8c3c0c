package analyze

import (
	"slices"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/internal/errs"
)

// identityFunctions describe the caller, in views, functions and policies too.
var identityFunctions = []function{
	{names: "current_user user session_user", build: func(inv *invocation) Expr {
		name, _ := inv.identity()
		return text(name)
	}},
	{names: "is_account_group_member is_member", params: "string", build: func(inv *invocation) Expr {
		_, groups := inv.identity()
		if literal, ok := inv.args[0].(*Literal); ok && literal.Value != nil {
			return boolean(slices.Contains(groups, catalog.Fold(literal.Value.(string))))
		}
		list := []Expr{inv.use("lower", inv.args[0])}
		for _, group := range groups {
			list = append(list, text(group))
		}
		if len(groups) == 0 { // as for a recipient
			return inv.use("if", inv.use("isnull", inv.args[0]), &Literal{DataType: datatype.Boolean}, boolean(false))
		}
		return inv.use("in", list...)
	}},
	{names: "current_recipient", params: "string", build: func(inv *invocation) Expr {
		key, ok := inv.args[0].(*Literal)
		if !ok || key.Value == nil || inv.RecipientProperty == nil {
			panic(errs.Unsupportedf("current_recipient with anything but a property's name in quotes, or in a table's own rules,"))
		}
		if value := must(inv.RecipientProperty(key.Value.(string))); value != nil {
			return text(*value)
		}
		return &Literal{DataType: datatype.String}
	}},
}

func (inv *invocation) identity() (name string, groups []string) {
	name, groups, err := inv.Identity()
	return must(name, err), groups
}
