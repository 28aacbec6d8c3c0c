package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"tarn/catalog"
	"tarn/internal/client"
)

// object is a Unity Catalog object as JSON.
type object = map[string]any

// noun is the commands for one kind of securable.
type noun struct {
	kind catalog.Kind
	// collection is its path in the API, and listKey the field that holds a listing.
	collection, listKey string
	// columns are the fields that a table shows.
	columns []string
	// flags adds those of create, and returns what puts them into the request.
	flags func(*cobra.Command) func(request object) (object, error)
}

var nouns = []noun{
	{catalog.Catalog, "catalogs", "catalogs", []string{"full_name", "owner", "storage_root", "comment"}, catalogFlags},
	{catalog.Schema, "schemas", "schemas", []string{"full_name", "owner", "storage_root", "comment"}, containerFlags},
	{catalog.Table, "tables", "tables", []string{"full_name", "table_type", "data_source_format", "owner", "comment"}, tableFlags},
	{catalog.Volume, "volumes", "volumes", []string{"full_name", "volume_type", "owner", "storage_location", "comment"}, volumeFlags},
	{catalog.Function, "functions", "functions", []string{"full_name", "full_data_type", "routine_body", "owner", "comment"}, functionFlags},
	{catalog.Model, "models", "registered_models", []string{"full_name", "owner", "comment"}, nil},
}

func objectCommands() []*cobra.Command {
	commands := []*cobra.Command{filesCommand(), connectionCommand()}
	for _, n := range nouns {
		word := n.kind.Lower()
		cmd := group(word, "List, describe, create, change and drop "+word+"s", n.list(), n.get(), n.create(), n.update(), n.delete())
		if n.kind == catalog.Model {
			cmd.AddCommand(versionCommand(), aliasCommand())
		}
		commands = append(commands, cmd)
	}
	return commands
}

var nameFields = []string{"catalog_name", "schema_name"}

// placeholder is how help writes a full name of the given kind.
func placeholder(kind catalog.Kind) string {
	switch kind.Depth() {
	case 0:
		return ""
	case 1:
		return strings.ReplaceAll(string(kind), " ", "_")
	}
	return placeholder(kind.Spec().Parent) + "." + string(kind)
}

func showObjects(c console, answer any, columns []string, objects ...object) error {
	rows := make([][]string, len(objects))
	for i, found := range objects {
		for _, column := range columns {
			cell := ""
			if found[column] != nil {
				cell = fmt.Sprint(found[column])
			}
			rows[i] = append(rows[i], cell)
		}
	}
	return c.show(answer, columns, rows...)
}

// fetchObject makes a request, and shows the object that it answers with.
func fetchObject(ctx context.Context, c console, columns []string, method, path string, in any) error {
	var found object
	if err := c.Do(ctx, method, path, in, &found); err != nil {
		return err
	}
	return showObjects(c, found, columns, found)
}

// fetchList shows the objects under one key of a listing.
func fetchList(ctx context.Context, c console, columns []string, path, key string) error {
	var listing map[string][]object
	if err := c.Do(ctx, http.MethodGet, path, nil, &listing); err != nil {
		return err
	}
	return showObjects(c, listing[key], columns, listing[key]...)
}

func (n noun) path(segments ...string) string {
	return client.Path(client.Unity+"/"+n.collection, segments...)
}

func (n noun) list() *cobra.Command {
	parent := n.kind.Spec().Parent
	return clientCommand(strings.TrimSpace("list "+placeholder(parent)), "List the "+n.kind.Lower()+"s that you see", cobra.ExactArgs(min(parent.Depth(), 1)),
		func(ctx context.Context, c console, args []string) error {
			container, err := catalog.ParseName(parent, strings.Join(args, ""))
			if err != nil {
				return err
			}
			query := url.Values{}
			for i, part := range container {
				query.Set(nameFields[i], part)
			}
			return fetchList(ctx, c, n.columns, n.path()+"?"+query.Encode(), n.listKey)
		})
}

// named is a command that takes the object's full name.
func (n noun) named(verb, short string, run func(ctx context.Context, c console, name catalog.Name) error) *cobra.Command {
	return clientCommand(verb+" "+placeholder(n.kind), short, cobra.ExactArgs(1), func(ctx context.Context, c console, args []string) error {
		name, err := catalog.ParseName(n.kind, args[0])
		if err != nil {
			return err
		}
		return run(ctx, c, name)
	})
}

func (n noun) get() *cobra.Command {
	return n.named("get", "Describe one "+n.kind.Lower()+"; --output json shows all of it", func(ctx context.Context, c console, name catalog.Name) error {
		return fetchObject(ctx, c, n.columns, http.MethodGet, n.path(name.String()), nil)
	})
}

func (n noun) create() *cobra.Command {
	var comment string
	complete := func(request object) (object, error) { return request, nil }
	cmd := n.named("create", "Create a "+n.kind.Lower(), func(ctx context.Context, c console, name catalog.Name) error {
		request := object{"name": name.Last(), "comment": comment}
		for i, part := range name.Parent() {
			request[nameFields[i]] = part
		}
		request, err := complete(request)
		if err != nil {
			return err
		}
		return fetchObject(ctx, c, n.columns, http.MethodPost, n.path(), request)
	})
	cmd.Flags().StringVar(&comment, "comment", "", "what it is for")
	if n.flags != nil {
		complete = n.flags(cmd)
	}
	return cmd
}

// updateFlag is a flag that sets one field of an update.
type updateFlag struct{ name, field, usage string }

func (n noun) update(flags ...updateFlag) (cmd *cobra.Command) {
	flags = append(flags, updateFlag{"new-name", "new_name", "new name, without the catalog and schema"},
		updateFlag{"owner", "owner", "new owner"}, updateFlag{"comment", "comment", "new comment"})
	cmd = n.named("update", "Change one "+n.kind.Lower(), func(ctx context.Context, c console, name catalog.Name) error {
		request := object{}
		for _, flag := range flags {
			if cmd.Flags().Changed(flag.name) {
				request[flag.field] = cmd.Flag(flag.name).Value.String()
			}
		}
		return fetchObject(ctx, c, n.columns, http.MethodPatch, n.path(name.String()), request)
	})
	var names []string
	for _, flag := range flags {
		cmd.Flags().String(flag.name, "", flag.usage)
		names = append(names, flag.name)
	}
	cmd.MarkFlagsOneRequired(names...)
	return cmd
}

func (n noun) delete() *cobra.Command {
	var force bool
	cmd := n.named("delete", "Drop one "+n.kind.Lower(), func(ctx context.Context, c console, name catalog.Name) error {
		return c.Do(ctx, http.MethodDelete, fmt.Sprintf("%s?force=%t", n.path(name.String()), force), nil, nil)
	})
	if n.kind.Depth() < 3 || n.kind == catalog.Model {
		cmd.Flags().BoolVar(&force, "force", false, "drop it even if it holds anything")
	}
	return cmd
}

func containerFlags(cmd *cobra.Command) func(object) (object, error) {
	location := cmd.Flags().String("managed-location", "", "URL under which its managed tables and volumes go")
	properties := cmd.Flags().StringToString("property", nil, "KEY=VALUE (repeatable)")
	return func(request object) (object, error) {
		request["storage_root"], request["properties"] = *location, *properties
		return request, nil
	}
}

func volumeFlags(cmd *cobra.Command) func(object) (object, error) {
	location := cmd.Flags().String("location", "", "URL of its files, which makes it external")
	return func(request object) (object, error) {
		request["storage_location"] = *location
		return request, nil
	}
}

func tableFlags(cmd *cobra.Command) func(object) (object, error) {
	locate := volumeFlags(cmd)
	format := cmd.Flags().String("format", "delta", "format of an external table's files")
	definitions := cmd.Flags().StringArray("column", nil, "NAME:TYPE, such as total:decimal(9,2) (repeatable)")
	return func(request object) (object, error) {
		var columns []object
		for position, definition := range *definitions {
			name, typeText, ok := strings.Cut(definition, ":")
			if !ok {
				return nil, fmt.Errorf("--column takes NAME:TYPE, not %q", definition)
			}
			columns = append(columns, object{"name": name, "type_text": typeText, "position": position})
		}
		request["columns"], request["data_source_format"] = columns, *format
		return locate(request)
	}
}

func functionFlags(cmd *cobra.Command) func(object) (object, error) {
	file := cmd.Flags().String("file", "", "JSON file with the function's definition, as get --output json prints it")
	return func(request object) (object, error) {
		if *file == "" {
			return nil, errors.New("pass the definition with --file")
		}
		content, err := os.ReadFile(*file)
		if err != nil {
			return nil, err
		}
		definition := object{}
		if err := json.Unmarshal(content, &definition); err != nil || definition == nil {
			return nil, fmt.Errorf("%s does not hold a JSON object: %w", *file, err)
		}
		maps.DeleteFunc(request, func(_ string, value any) bool { return value == "" })
		maps.Copy(definition, request)
		return object{"function_info": definition}, nil
	}
}
