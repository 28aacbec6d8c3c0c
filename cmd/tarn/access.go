package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"tarn/internal/client"
	"tarn/openapi/accessapi"
)

const (
	accessPath = client.Tarn + "/access"
	objectHelp = `OBJECT is a full name, which is a catalog, schema or table by its number of parts, or a type and a name,
such as "volume shop.raw.files" or "external location lake", or "metastore".`
)

func accessCommands() []*cobra.Command {
	explain := clientCommand("explain PRINCIPAL PRIVILEGE OBJECT", "Show the groups and grants that allow an access, or what is missing",
		cobra.MinimumNArgs(3), explainAccess)
	explain.Example = "  tarn access explain ana SELECT shop.sales.orders\n  tarn access explain ana READ_VOLUME volume shop.raw.files"
	var at string
	who := clientCommand("who OBJECT", "List everyone who can reach an object", cobra.MinimumNArgs(1),
		func(ctx context.Context, c console, args []string) error { return listAccess(ctx, c, args, at) })
	who.Flags().StringVar(&at, "at", "", "an earlier time, such as 2025-03-01T09:00:00Z, or a date for its start in UTC")
	export := exportGrantsCommand()
	for _, cmd := range []*cobra.Command{explain, who, export} {
		cmd.Long = cmd.Short + ".\n\n" + objectHelp
	}
	return []*cobra.Command{guardrailCommand(), group("access", "Ask who may do what, and keep grants in a file", explain, who, export,
		grantFileCommand("plan", "Show what applying a grant file would change", "to apply"),
		grantFileCommand("apply", "Make a grant file's grants the only ones on its objects, wholly or not at all", "applied"),
	)}
}

// objectQuery reads an OBJECT, given as one argument or several.
func objectQuery(args []string) url.Values {
	text := strings.TrimSpace(strings.Join(args, " "))
	kind, name := []string{"catalog", "schema", "table"}[min(strings.Count(text, "."), 2)], text
	if space := strings.LastIndexByte(text, ' '); space >= 0 {
		kind, name = text[:space], text[space+1:]
	} else if len(args) == 0 || strings.EqualFold(text, "metastore") {
		kind, name = "metastore", ""
	}
	return url.Values{"securable_type": {kind}, "full_name": {name}}
}

func expiryText(expires time.Time) string {
	if expires.IsZero() {
		return "never"
	}
	return expires.Format(time.RFC3339)
}

func explainAccess(ctx context.Context, c console, args []string) error {
	query := objectQuery(args[2:])
	query.Set("principal", args[0])
	query.Set("privilege", args[1])
	var found accessapi.AccessExplanation
	if err := c.Do(ctx, http.MethodGet, accessPath+"/explanation?"+query.Encode(), nil, &found); err != nil {
		return err
	}
	verdict := "Allowed."
	switch asked := found.Steps[len(found.Steps)-1]; {
	case !asked.Held && asked.Privilege == "EXTERNAL USE SCHEMA":
		verdict = "Denied. The catalog's owner can run:"
	case !found.Allowed:
		verdict = "Denied. A manager can run:"
	case found.HasGuardrails:
		verdict = "Allowed, unless a guardrail denies the request."
	}
	rows := make([][]string, len(found.Steps))
	for i, step := range found.Steps {
		rows[i] = []string{step.Privilege + " on " + step.Object, strings.Join(step.Chain, " > "), "owns " + step.Source, expiryText(step.ExpiresAt)}
		if !step.Held {
			rows[i][2], rows[i][3] = "missing", ""
			verdict += "\n  " + printable(step.MissingGrant)
		} else if step.Granted != "" {
			rows[i][2] = "has " + step.Granted + " on " + step.Source
		}
	}
	if found.Disabled {
		verdict = "Denied: " + printable(found.Principal) + " is disabled."
	}
	for _, protection := range found.Protections {
		verdict += "\n" + printable(fmt.Sprintf("The %s is %s, from %s.", protection.Role, protection.Function, protection.Source))
	}
	if err := c.show(found, []string{"needs", "through", "because", "expires"}, rows...); err != nil {
		return err
	}
	return c.say("\n%s", verdict)
}

func listAccess(ctx context.Context, c console, args []string, at string) error {
	query := objectQuery(args)
	if at != "" {
		query.Set("at", at)
	}
	var list accessapi.AccessList
	if err := c.Do(ctx, http.MethodGet, accessPath+"/principals?"+query.Encode(), nil, &list); err != nil {
		return err
	}
	rows := make([][]string, len(list.Principals))
	for i, p := range list.Principals {
		rows[i] = []string{p.Principal, strings.Join(p.Privileges, ", "), strconv.FormatBool(p.Manages), strings.Join(p.Through, ", ")}
	}
	return c.show(list.Principals, []string{"principal", "privileges", "manages", "through"}, rows...)
}

func exportGrantsCommand() *cobra.Command {
	var empty bool
	cmd := clientCommand("export [OBJECT]", "Print the grants on all that you manage in an object, or anywhere, as a grant file", cobra.ArbitraryArgs,
		func(ctx context.Context, c console, args []string) error {
			query := objectQuery(args)
			query.Set("include_empty", strconv.FormatBool(empty))
			response, err := c.Send(ctx, http.MethodGet, accessPath+"/grants?"+query.Encode(), nil)
			if err != nil {
				return err
			}
			defer response.Body.Close()
			_, err = io.Copy(c.out, response.Body)
			return err
		})
	cmd.Flags().BoolVar(&empty, "include-empty", false, "also list objects without grants, so that plan notices new grants on them")
	return cmd
}

func grantFileCommand(verb, short, outcome string) *cobra.Command {
	var check bool
	cmd := clientCommand(verb+" FILE", short, cobra.ExactArgs(1), func(ctx context.Context, c console, args []string) error {
		file, err := os.Open(args[0])
		if err != nil {
			return err
		}
		defer file.Close()
		var found accessapi.GrantDifferences
		if err := c.Do(ctx, http.MethodPost, accessPath+"/"+verb, file, &found); err != nil {
			return err
		}
		if len(found.Changes) == 0 && c.format == "table" {
			return c.say("No changes.")
		}
		if err := showGrantDifferences(c, found.Changes); err != nil {
			return err
		}
		if check && len(found.Changes) > 0 {
			return fmt.Errorf("the catalog differs from %s", args[0])
		}
		return c.say("\nChanges %s: %d.", outcome, len(found.Changes))
	})
	if verb == "plan" {
		cmd.Flags().BoolVar(&check, "check", false, "fail if there are any changes")
	}
	return cmd
}

func showGrantDifferences(c console, changes []accessapi.GrantDifference) error {
	rows := make([][]string, len(changes))
	for i, d := range changes {
		expires := expiryText(d.ExpiresAt)
		switch d.Change {
		case "revoke":
			expires = ""
		case "update":
			expires += ", was " + expiryText(d.PreviousExpiresAt)
		}
		rows[i] = []string{d.Change, d.Privilege, d.Object, d.Principal, expires}
	}
	return c.show(changes, []string{"change", "privilege", "on", "principal", "expires"}, rows...)
}
