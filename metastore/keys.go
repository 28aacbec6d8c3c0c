package metastore

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/internal/errs"
)

const maxKeys, maxKeyColumns = 100, 32

// Key is a key that the caller may know of.
type Key struct {
	catalog.Key
	// Parent is the table that a foreign key refers to.
	Parent *catalog.Object
}

// String is the key's definition, as SQL. Tools that read it expect every name in backticks.
func (k Key) String() string {
	quoted := func(names []string, separator string) string {
		names = slices.Clone(names)
		for i, name := range names {
			names[i] = datatype.Backquote(name)
		}
		return strings.Join(names, separator)
	}
	if k.Parent == nil {
		return "PRIMARY KEY (" + quoted(k.Columns, ", ") + ")"
	}
	return "FOREIGN KEY (" + quoted(k.Columns, ", ") + ") REFERENCES " + quoted(k.Parent.FullName(), ".") +
		" (" + quoted(k.Parent.PrimaryKey().Columns, ", ") + ")"
}

// Keys returns those of a table that the caller sees, but for the ones that refer to a table that they do not see.
func (v *view) Keys(table *catalog.Object) (keys []Key) {
	for _, key := range table.Keys {
		if parent := v.parentOf(table, key); key.Table == "" || parent != nil && v.subject.Sees(parent) {
			keys = append(keys, Key{key, parent})
		}
	}
	return keys
}

// parentOf returns the table that a foreign key refers to, while that has the primary key.
func (v *view) parentOf(table *catalog.Object, key catalog.Key) *catalog.Object {
	parent := table
	if key.Table != table.ID {
		parent = v.snapshot.Object(key.Table)
	}
	if parent == nil || parent.PrimaryKey() == nil || parent.PrimaryKey().Primary != key.Primary {
		return nil
	}
	return parent
}

// AddKeys gives a table that the caller manages more keys.
func (c *Call) AddKeys(name catalog.Name, keys ...catalog.KeyDefinition) error {
	return c.changeKeys(name, "ADD CONSTRAINT", func(e *edit, table *catalog.Object, body *catalog.Body) error {
		return e.addKeys(table, body.Columns, keys)
	})
}

// DropKey takes the first key that is wanted from a table that the caller manages.
func (c *Call) DropKey(name catalog.Name, wanted func(catalog.Key) bool, ifExists bool) error {
	return c.changeKeys(name, "DROP CONSTRAINT", func(e *edit, table *catalog.Object, _ *catalog.Body) error {
		e.forgetEndedKeys(table)
		if i := slices.IndexFunc(table.Keys, wanted); i >= 0 {
			table.Keys = slices.Delete(table.Keys, i, i+1)
		} else if !ifExists {
			return errs.Invalidf("CONSTRAINT_DOES_NOT_EXIST", "%s has no such key.", name.SQL())
		}
		return nil
	})
}

// HasKey reports whether a table that the caller sees has a key of that name. It serves to choose an operation, which then decides.
func (c *Call) HasKey(table catalog.Name, name string) bool {
	found, err := c.find(catalog.Table, table)
	return err == nil && slices.ContainsFunc(found.Keys, func(key catalog.Key) bool { return key.Name == catalog.Fold(name) })
}

func (c *Call) changeKeys(name catalog.Name, operation string, change func(*edit, *catalog.Object, *catalog.Body) error) error {
	return c.change(objectAction("update", catalog.Table, name, "operation", operation), func(ctx context.Context, e *edit) error {
		table, err := e.findChangeable(catalog.Table, name)
		if err != nil {
			return err
		}
		if table.Kind == catalog.View {
			return errNotTable(table, "have keys")
		}
		if table.Mirrors() {
			return e.subject.RequireLocal(table)
		}
		body, err := c.m.body(ctx, table)
		if err != nil {
			return err
		}
		table = &catalog.Object{Securable: table.Clone(), Container: table.Container}
		if err = change(e, table, body); err == nil {
			table.Updated = e.stamp()
			e.draft.Put(table.Securable)
		}
		return err
	})
}

// forgetEndedKeys frees the names of foreign keys whose primary key is gone. The table is the caller's own copy.
func (v *view) forgetEndedKeys(table *catalog.Object) {
	table.Keys = slices.DeleteFunc(slices.Clone(table.Keys), func(key catalog.Key) bool { return key.Table != "" && v.parentOf(table, key) == nil })
}

// addKeys edits a table that is the caller's own copy. The primary key goes first, since the others may refer to it.
func (v *view) addKeys(table *catalog.Object, columns []datatype.Field, definitions []catalog.KeyDefinition) error {
	if len(definitions) == 0 {
		return nil
	}
	v.forgetEndedKeys(table)
	if len(table.Keys)+len(definitions) > maxKeys {
		return errs.Limitf("A table may have at most %d keys.", maxKeys)
	}
	byParent := func(a, b catalog.KeyDefinition) int { return cmp.Compare(len(a.Parent), len(b.Parent)) }
	for _, definition := range slices.SortedStableFunc(slices.Values(definitions), byParent) {
		key, err := v.defineKey(table, columns, definition)
		if err != nil {
			return err
		}
		if slices.ContainsFunc(table.Keys, func(other catalog.Key) bool { return other.Name == key.Name }) {
			return errs.Invalidf("CONSTRAINT_ALREADY_EXISTS", "The table already has a key %s.", datatype.QuoteName(key.Name))
		}
		table.Keys = append(table.Keys, key)
	}
	return nil
}

func (v *view) defineKey(table *catalog.Object, columns []datatype.Field, definition catalog.KeyDefinition) (key catalog.Key, err error) {
	if len(definition.Columns) > maxKeyColumns {
		return key, errs.Limitf("A key may have at most %d columns.", maxKeyColumns)
	}
	for _, name := range definition.Columns {
		i := datatype.FieldIndex(columns, name)
		if i < 0 {
			return key, errNoColumn(name)
		}
		if slices.Contains(key.Columns, columns[i].Name) {
			return key, errs.BadValuef("The key names the column %s twice.", datatype.QuoteName(name))
		}
		key.Columns = append(key.Columns, columns[i].Name)
	}
	if definition.Name != "" {
		if err := catalog.CheckName("constraint", definition.Name, ""); err != nil {
			return key, err
		}
	}
	if definition.Parent != nil {
		key.Name = catalog.Fold(cmp.Or(definition.Name, table.Name+"_"+strings.Join(key.Columns, "_")+"_fk"))
		return v.refer(table, key, definition)
	}
	if table.PrimaryKey() != nil {
		return key, errs.Invalidf("MULTIPLE_PRIMARY_KEYS", "A table can have only one primary key.")
	}
	key.Name, key.Primary = catalog.Fold(cmp.Or(definition.Name, table.Name+"_pk")), catalog.NewID()
	return key, nil
}

// refer leads a foreign key to its parent's primary key, and puts its columns in that key's order.
func (v *view) refer(table *catalog.Object, key catalog.Key, definition catalog.KeyDefinition) (_ catalog.Key, err error) {
	parent := table
	if catalog.Fold(definition.Parent.String()) != table.FullName().String() {
		if parent, err = v.find(catalog.Table, definition.Parent); err != nil {
			return key, err
		}
	}
	mismatch := errs.Invalidf("FOREIGN_KEY_MISMATCH", "A foreign key must refer to the whole primary key of %s, column for column.", parent.FullName().SQL())
	primary := parent.PrimaryKey()
	if primary == nil || len(primary.Columns) != len(key.Columns) || definition.ParentColumns != nil && len(definition.ParentColumns) != len(key.Columns) {
		return key, mismatch
	}
	if given := slices.Clone(key.Columns); definition.ParentColumns != nil {
		for i, column := range primary.Columns {
			at := slices.IndexFunc(definition.ParentColumns, func(name string) bool { return catalog.Fold(name) == catalog.Fold(column) })
			if at < 0 {
				return key, mismatch
			}
			key.Columns[i] = given[at]
		}
	}
	key.Table, key.Primary = parent.ID, primary.Primary
	return key, nil
}
