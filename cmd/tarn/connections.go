package main

import (
	"context"
	"errors"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"tarn/catalog"
)

var connections = noun{catalog.Connection, "connections", "connections", []string{"name", "connection_type", "owner", "comment"},
	func(cmd *cobra.Command) func(object) (object, error) {
		kind, options := cmd.Flags().String("type", "", "postgresql, redshift, mysql, iceberg_rest or delta_sharing"), optionFlags(cmd)
		cmd.Example = "  tarn connection create shop --type postgresql --option host=db.example.com --option user=reader --option-file password=-"
		return func(request object) (_ object, err error) {
			request["connection_type"] = *kind
			request["options"], err = options()
			return request, err
		}
	}}

func connectionCommand() *cobra.Command {
	var options func() (map[string]string, error)
	set := connections.named("set-options", "Replace a connection's options; its secret stays unless the address changes",
		func(ctx context.Context, c console, name catalog.Name) error {
			given, err := options()
			if err != nil {
				return err
			}
			return fetchObject(ctx, c, connections.columns, http.MethodPatch, connections.path(name.String()), object{"options": given})
		})
	options = optionFlags(set)
	set.MarkFlagsOneRequired("option", "option-file")
	return group("connection", "Manage the connections that foreign catalogs are read through",
		connections.list(), connections.get(), connections.create(), connections.update(), set, connections.delete())
}

// optionFlags can take a value from a file, since arguments are visible to the machine's other users.
func optionFlags(cmd *cobra.Command) func() (map[string]string, error) {
	plain := cmd.Flags().StringArray("option", nil, "KEY=VALUE (repeatable)")
	files := cmd.Flags().StringArray("option-file", nil, "KEY=FILE, for a secret or a certificate; - is standard input (repeatable)")
	return func() (map[string]string, error) {
		options := map[string]string{}
		for i, pair := range append(*plain, *files...) {
			key, value, ok := strings.Cut(pair, "=")
			if !ok {
				return nil, errors.New("--option and --option-file take a key, then = and a value")
			}
			if options[key] = value; i >= len(*plain) {
				content, err := readInput(value)
				if err != nil {
					return nil, err
				}
				options[key] = strings.TrimRight(strings.TrimPrefix(string(content), "\ufeff"), "\r\n")
			}
		}
		return options, nil
	}
}

// readInput reads a file, or standard input for -.
func readInput(path string) ([]byte, error) {
	if path == "-" {
		return io.ReadAll(os.Stdin)
	}
	return os.ReadFile(path)
}

func catalogFlags(cmd *cobra.Command) func(object) (object, error) {
	complete, options := containerFlags(cmd), optionFlags(cmd)
	connection := cmd.Flags().String("connection", "", "connection that makes it a foreign catalog, with options such as database=shop")
	return func(request object) (_ object, err error) {
		request["connection_name"] = *connection
		if request["options"], err = options(); err != nil {
			return nil, err
		}
		return complete(request)
	}
}
