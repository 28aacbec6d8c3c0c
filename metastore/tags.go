package metastore

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"unicode/utf8"

	"tarn/catalog"
	"tarn/catalog/datatype"
	"tarn/internal/errs"
)

const (
	maxTags           = 50
	maxTagValueLength = 1000
)

// TagChange sets and unsets tags on an object, or on one of its columns.
type TagChange struct {
	Column string
	Set    catalog.Tags
	Unset  []string
	// Check, if given, may refuse the change by the tags that are there before it.
	Check func(catalog.Tags) error
}

// TagsOf returns the tags on a described object, or on its column if one is named.
func (i Info) TagsOf(column string) (catalog.Tags, error) {
	if column == "" {
		return i.Tags, nil
	}
	// A column that its source has dropped keeps its tags, which close the table until they are unset.
	if datatype.FieldIndex(i.Columns, column) < 0 && len(i.ColumnTags[catalog.Fold(column)]) == 0 {
		return nil, errs.New(errs.NotFound, "COLUMN_NOT_FOUND", "%s has no column %s.", i.SQL(), datatype.QuoteName(column))
	}
	return i.ColumnTags[catalog.Fold(column)], nil
}

func (t TagChange) action(kind catalog.Kind, name catalog.Name) action {
	summary, _ := json.Marshal(map[string]any{"set": t.Set, "unset": t.Unset}) // strings always encode
	return objectAction("tag", kind, name, "column", t.Column, "changes", string(summary))
}

// UpdateTags changes tags, for a caller with APPLY TAG.
func (c *Call) UpdateTags(kind catalog.Kind, name catalog.Name, change TagChange) error {
	return c.change(change.action(kind, name), func(ctx context.Context, e *edit) error {
		object, err := e.find(kind, name)
		if err != nil {
			return err
		}
		if !object.Kind.Spec().Grantable.Has(catalog.ApplyTag) {
			return errs.Unsupportedf("Tagging a %s", object.Kind.Lower())
		}
		if err := errors.Join(e.subject.RequireChangeable(object), e.subject.Require(object, catalog.ApplyTag)); err != nil {
			return err
		}
		body, err := c.m.body(ctx, object)
		if err != nil {
			return err
		}
		edited := &catalog.Object{Securable: object.Clone(), Container: object.Container}
		err = e.retag(edited, body.Columns, change)
		e.draft.Put(edited.Securable)
		return err
	})
}

// retag changes the tags in a record that is being edited.
func (v *view) retag(edited *catalog.Object, columns []datatype.Field, change TagChange) error {
	for _, key := range slices.AppendSeq(slices.Clone(change.Unset), maps.Keys(change.Set)) {
		if err := v.requireMayTag(edited, change.Column != "", key); err != nil {
			return err
		}
	}
	tags, err := Info{Object: edited, Body: &catalog.Body{Columns: columns}}.TagsOf(change.Column)
	if err == nil {
		tags, err = change.appliedTo(tags)
	}
	if change.Column == "" {
		edited.Tags = tags
	} else {
		edited.ColumnTags = merged(edited.ColumnTags, map[string]catalog.Tags{catalog.Fold(change.Column): tags}, nil)
	}
	return err
}

func (t TagChange) appliedTo(tags catalog.Tags) (catalog.Tags, error) {
	if t.Check != nil {
		if err := t.Check(tags); err != nil {
			return nil, err
		}
	}
	for key, value := range t.Set {
		if err := catalog.CheckName("tag", key, ""); err != nil {
			return nil, err
		}
		if utf8.RuneCountInString(value) > maxTagValueLength {
			return nil, errs.Limitf("A tag's value may be at most %d characters long.", maxTagValueLength)
		}
	}
	if tags = merged(tags, t.Set, t.Unset); len(tags) > maxTags {
		return nil, errs.Limitf("An object or column may have at most %d tags.", maxTags)
	}
	return tags, nil
}

// merged is a copy of base with set added and unset removed.
func merged[M ~map[string]V, V any](base, set M, unset []string) M {
	result := M{}
	maps.Copy(result, base)
	maps.Copy(result, set)
	for _, key := range unset {
		delete(result, key)
	}
	return result
}

// keptColumnTags returns the tags of the columns that a table still has.
func keptColumnTags(tags map[string]catalog.Tags, columns []datatype.Field) map[string]catalog.Tags {
	kept := maps.Clone(tags)
	maps.DeleteFunc(kept, func(column string, _ catalog.Tags) bool { return datatype.FieldIndex(columns, column) < 0 })
	return kept
}
