package bundle

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxNodes bounds what aliases or substitutions expand to.
const maxNodes = 1_000_000

// A tree is an object, a list of trees ([]any), a scalar or nil.
type object = map[string]any

// scalar keeps its spelling, since 1.10 may turn out to be text, and its file, since it may turn out to be a relative path.
type scalar struct {
	text string
	// value is set for a number or a boolean.
	value any
	file  string
	line  int
}

func text(s string) scalar { return scalar{text: s} }

func textOf(tree any) string {
	s, _ := tree.(scalar)
	return s.text
}

func (s scalar) errorf(format string, args ...any) error {
	if s.file == "" {
		return fmt.Errorf(format, args...)
	}
	return fmt.Errorf("%s:%d: %w", s.file, s.line, fmt.Errorf(format, args...))
}

// at follows keys, and gives nil where they lead nowhere.
func at(tree any, keys ...string) any {
	for _, key := range keys {
		switch parent := tree.(type) {
		case object:
			tree = parent[key]
		case []any:
			i, err := strconv.Atoi(key)
			if err != nil || i < 0 || i >= len(parent) {
				return nil
			}
			tree = parent[i]
		default:
			return nil
		}
	}
	return tree
}

func objectAt(tree any, keys ...string) object {
	found, _ := at(tree, keys...).(object)
	return found
}

func listAt(tree any, keys ...string) []any {
	found, _ := at(tree, keys...).([]any)
	return found
}

// readTree reads a YAML or JSON file, whose name is relative to the bundle's folder.
func readTree(dir, file string) (object, error) {
	content, err := os.ReadFile(filepath.Join(dir, file))
	if err != nil {
		return nil, err
	}
	var document yaml.Node
	if err := yaml.Unmarshal(content, &document); err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	if err := document.Decode(new(any)); err != nil { // it refuses repeated keys, and aliases that loop or explode
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	switch tree := treeOf(&document, file).(type) {
	case nil:
		return object{}, nil
	case object:
		return tree, nil
	}
	return nil, fmt.Errorf("%s: the file must hold a mapping", file)
}

func treeOf(node *yaml.Node, file string) any {
	switch node.Kind {
	case yaml.DocumentNode:
		return treeOf(node.Content[0], file)
	case yaml.AliasNode:
		return treeOf(node.Alias, file)
	case yaml.SequenceNode:
		list := make([]any, len(node.Content))
		for i, item := range node.Content {
			list[i] = treeOf(item, file)
		}
		return list
	case yaml.MappingNode:
		mapping, inherited := object{}, []any(nil)
		for pair := range slices.Chunk(node.Content, 2) {
			if value := treeOf(pair[1], file); pair[0].ShortTag() == "!!merge" {
				inherited = append(listAt(value), value)
			} else {
				mapping[pair[0].Value] = value
			}
		}
		for _, other := range inherited {
			setDefaults(mapping, objectAt(other))
		}
		return mapping
	}
	s := scalar{text: node.Value, file: file, line: node.Line}
	switch node.ShortTag() {
	case "!!null":
		return nil
	case "!!int", "!!float", "!!bool":
		_ = node.Decode(&s.value) // the whole document has been decoded
	}
	return s
}

func setDefaults(target, defaults object) {
	for key, value := range defaults {
		if target[key] == nil {
			target[key] = value
		}
	}
}

// itemKeys name the items of the lists that merge item by item. Other lists are joined.
var itemKeys = map[string]string{"tasks": "task_key", "job_clusters": "job_cluster_key", "parameters": "name", "environments": "environment_key"}

// merge lays one tree over another, and changes neither. Key is where they stand in their parent.
func merge(under, over any, key string) any {
	switch over := over.(type) {
	case nil:
		return under
	case object:
		merged := object{}
		setDefaults(merged, objectAt(under))
		for key, value := range over {
			merged[key] = merge(merged[key], value, key)
		}
		return merged
	case []any:
		merged := append([]any{}, listAt(under)...)
		for _, item := range over {
			name := textOf(at(item, itemKeys[key]))
			if i := slices.IndexFunc(listAt(under), func(old any) bool { return name != "" && textOf(at(old, itemKeys[key])) == name }); i >= 0 {
				merged[i] = merge(merged[i], item, "")
			} else {
				merged = append(merged, item)
			}
		}
		return merged
	}
	return over
}

// plain gives a tree as values that encode as JSON. Each scalar takes the type of its place in shape, if it has one there.
func plain(tree any, shape reflect.Type) any {
	for shape != nil && shape.Kind() == reflect.Pointer {
		shape = shape.Elem()
	}
	switch tree := tree.(type) {
	case object:
		values := make(map[string]any, len(tree))
		for key, value := range tree {
			if value != nil {
				values[key] = plain(value, shapeOf(shape, key))
			}
		}
		return values
	case []any:
		values := make([]any, len(tree))
		for i, value := range tree {
			values[i] = plain(value, shapeOf(shape, ""))
		}
		return values
	case scalar:
		if shape != nil && shape.Kind() != reflect.String {
			if typed := reflect.New(shape); yaml.Unmarshal([]byte(tree.text), typed.Interface()) == nil && (typed.Elem().CanInt() || shape.Kind() == reflect.Bool) && tree.text != "" {
				return typed.Elem().Interface()
			}
		}
		if tree.value == nil || shape != nil && shape.Kind() == reflect.String {
			return tree.text
		}
		return tree.value
	}
	return nil
}

// shapeOf is the type of what a list or a map holds, or of a struct's field by its name in JSON.
func shapeOf(parent reflect.Type, key string) reflect.Type {
	switch {
	case parent == nil:
	case parent.Kind() == reflect.Map, parent.Kind() == reflect.Slice && parent.Elem().Kind() != reflect.Uint8:
		return parent.Elem()
	case parent.Kind() == reflect.Struct:
		for _, field := range reflect.VisibleFields(parent) {
			if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name == key {
				return field.Type
			}
		}
	}
	return nil
}
