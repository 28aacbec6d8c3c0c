package engine

import (
	"slices"
	"strings"

	"tarn/catalog"
	"tarn/dialect/syntax"
)

// qualifiedKeys completes the names of the tables that keys refer to.
func (x *execution) qualifiedKeys(given ...catalog.KeyDefinition) (keys []catalog.KeyDefinition, err error) {
	for _, key := range given {
		if key.Parent != nil {
			if key.Parent, err = x.tableName(&syntax.Name{Parts: key.Parent}); err != nil {
				return nil, err
			}
		}
		keys = append(keys, key)
	}
	return keys, nil
}

// alterKeys reports whether the command is one on keys. Those are the catalog's alone, and make no version of the table.
func (x *execution) alterKeys(table catalog.Name, command syntax.TableCommand) (bool, error) {
	switch command := command.(type) {
	case *syntax.AddKey:
		keys, err := x.qualifiedKeys(command.Key)
		if err == nil {
			err = x.call.AddKeys(table, keys...)
		}
		return true, err
	case *syntax.DropKey:
		return true, x.call.DropKey(table, func(key catalog.Key) bool {
			if command.Columns == nil {
				return key.Table == ""
			}
			return key.Table != "" && slices.EqualFunc(key.Columns, command.Columns, strings.EqualFold)
		}, command.IfExists)
	case *syntax.DropCheck:
		if x.call.HasKey(table, command.Name) {
			return true, x.call.DropKey(table, func(key catalog.Key) bool { return key.Name == catalog.Fold(command.Name) }, command.IfExists)
		}
	}
	return false, nil
}
