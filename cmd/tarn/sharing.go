package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/xhit/go-str2duration/v2"

	"tarn/catalog"
	"tarn/internal/client"
	"tarn/openapi/sharesapi"
)

var (
	shares     = noun{kind: catalog.Share, collection: "shares", listKey: "shares", columns: []string{"name", "owner", "comment"}}
	recipients = noun{
		kind: catalog.Recipient, collection: "recipients", listKey: "recipients", flags: recipientFlags,
		columns: []string{"name", "owner", "activated", "activation_url", "comment"},
	}
	sharedColumns = []string{"shared_as", "data_object_type", "name", "history_data_sharing_status", "status"}
)

func sharingCommands() []*cobra.Command {
	return []*cobra.Command{
		group("share", "Manage shares: what recipients outside read over Delta Sharing",
			shares.list(), shares.get(), shares.create(), shares.update(), shares.delete(), addToShareCommand(),
			clientCommand("remove SHARE OBJECT", "Take a table, view or schema out of a share", cobra.ExactArgs(2), func(ctx context.Context, c console, args []string) error {
				return updateShare(ctx, c, args[0], "REMOVE", sharesapi.SharedObject{Name: args[1]})
			}),
			shares.named("contents", "List what a share holds", func(ctx context.Context, c console, name catalog.Name) error {
				return showContents(ctx, c, http.MethodGet, shares.path(name.Last())+"?include_shared_data=true", nil)
			}),
			shareGrantCommand("grant", "Let recipients read a share", "add"), shareGrantCommand("revoke", "Take a share from recipients", "remove"),
		),
		group("recipient", "Manage the recipients of shares, and their tokens",
			recipients.list(), recipients.get(), recipients.create(), updateRecipientCommand(), recipients.delete(), recipientProfileCommand(), rotateCommand()),
	}
}

func showContents(ctx context.Context, c console, method, path string, in any) error {
	var share struct{ Objects []object }
	if err := c.Do(ctx, method, path, in, &share); err != nil {
		return err
	}
	return showObjects(c, append([]object{}, share.Objects...), sharedColumns, share.Objects...)
}

func updateShare(ctx context.Context, c console, share, action string, shared sharesapi.SharedObject) error {
	if strings.Count(shared.Name, ".") == 1 {
		shared.DataObjectType = string(catalog.Schema)
	}
	change := sharesapi.ShareChange{Updates: []sharesapi.SharedObjectUpdate{{Action: action, DataObject: shared}}}
	return showContents(ctx, c, http.MethodPatch, shares.path(share), change)
}

func addToShareCommand() *cobra.Command {
	var shared sharesapi.SharedObject
	var partitions []string
	cmd := clientCommand("add SHARE OBJECT", "Share a table or view (catalog.schema.name), or a schema (catalog.schema)", cobra.ExactArgs(2),
		func(ctx context.Context, c console, args []string) error {
			for _, partition := range partitions {
				var values []sharesapi.SharedPartitionValue
				for pair := range strings.SplitSeq(partition, ",") {
					column, value, ok := strings.Cut(pair, "=")
					if !ok {
						return fmt.Errorf("--partition takes COLUMN=VALUE[,COLUMN=VALUE], not %q", partition)
					}
					values = append(values, sharesapi.SharedPartitionValue{Name: column, Value: &value})
				}
				shared.Partitions = append(shared.Partitions, sharesapi.SharedPartition{Values: values})
			}
			shared.Name = args[1]
			return updateShare(ctx, c, args[0], "ADD", shared)
		})
	cmd.Flags().StringVar(&shared.SharedAs, "as", "", "the schema.table, or schema, that recipients see")
	cmd.Flags().StringVar(&shared.Comment, "comment", "", "why it is shared")
	cmd.Flags().BoolVar(&shared.CdfEnabled, "history", false, "also share earlier versions, deleted rows and the change feed")
	cmd.Flags().Int64Var(&shared.StartVersion, "start-version", 0, "the oldest version of the history that is shared")
	cmd.Flags().StringArrayVar(&partitions, "partition", nil, "share only this partition, such as year=2026,region=eu (repeatable)")
	return cmd
}

func shareGrantCommand(verb, short, field string) *cobra.Command {
	return clientCommand(verb+" SHARE RECIPIENT...", short, cobra.MinimumNArgs(2), func(ctx context.Context, c console, args []string) error {
		var changes []object
		for _, recipient := range args[1:] {
			changes = append(changes, object{"principal": recipient, field: []string{"SELECT"}})
		}
		return c.Do(ctx, http.MethodPatch, shares.path(args[0], "permissions"), object{"changes": changes}, nil)
	})
}

// lifetimeFlag returns what puts the expiry into a request.
func lifetimeFlag(cmd *cobra.Command) func(object) (object, error) {
	lifetime := cmd.Flags().String("lifetime", "", "how long the token lasts from now, such as 30d (a new one: 90d)")
	return func(request object) (object, error) {
		duration, err := parseDuration("lifetime", cmp.Or(*lifetime, "0s"))
		if *lifetime != "" {
			request["expiration_time"] = time.Now().Add(duration).UnixMilli()
		}
		return request, err
	}
}

func parseDuration(flag, text string) (time.Duration, error) {
	duration, err := str2duration.ParseDuration(text)
	if err != nil {
		return 0, fmt.Errorf("--%s must be a duration such as 12h or 30d, not %q", flag, text)
	}
	return duration, nil
}

func recipientFlags(cmd *cobra.Command) func(object) (object, error) {
	expire := lifetimeFlag(cmd)
	addresses := cmd.Flags().StringSlice("allow", nil, `the only addresses and CIDR ranges that it may come from; "" allows all`)
	properties := cmd.Flags().StringToString("property", nil, "KEY=VALUE, for current_recipient() (repeatable); these replace all earlier ones")
	return func(request object) (object, error) {
		if cmd.Flags().Changed("allow") {
			request["ip_access_list"] = sharesapi.Allowlist{AllowedIPAddresses: *addresses}
		}
		if cmd.Flags().Changed("property") {
			request["properties_kvpairs"] = sharesapi.RecipientProperties{Properties: *properties}
		}
		return expire(request)
	}
}

func updateRecipientCommand() (cmd *cobra.Command) {
	var complete func(object) (object, error)
	fields := []string{"new-name", "owner", "comment"}
	cmd = recipients.named("update", "Change one recipient", func(ctx context.Context, c console, name catalog.Name) error {
		request, err := complete(object{})
		if err != nil {
			return err
		}
		for _, field := range fields {
			if cmd.Flags().Changed(field) {
				request[strings.ReplaceAll(field, "-", "_")] = cmd.Flag(field).Value.String()
			}
		}
		return fetchObject(ctx, c, recipients.columns, http.MethodPatch, recipients.path(name.Last()), request)
	})
	for _, field := range fields {
		cmd.Flags().String(field, "", "new "+strings.TrimPrefix(field, "new-"))
	}
	complete = recipientFlags(cmd)
	cmd.MarkFlagsOneRequired(append(fields, "lifetime", "allow", "property")...)
	return cmd
}

func recipientProfileCommand() *cobra.Command {
	var expire func(object) (object, error)
	cmd := recipients.named("profile", "Issue one more token, and print its profile file; it cannot be shown again", func(ctx context.Context, c console, name catalog.Name) error {
		request, err := expire(object{})
		if err != nil {
			return err
		}
		var profile sharesapi.RecipientProfile
		if err := c.Do(ctx, http.MethodPost, client.Path(client.Tarn, "recipients", name.Last(), "profile"), request, &profile); err != nil {
			return err
		}
		return json.NewEncoder(c.out).Encode(profile)
	})
	expire = lifetimeFlag(cmd)
	return cmd
}

func rotateCommand() *cobra.Command {
	var grace string
	cmd := recipients.named("rotate", "Make a new activation link, and end the earlier tokens", func(ctx context.Context, c console, name catalog.Name) error {
		left, err := parseDuration("grace", grace)
		if err != nil {
			return err
		}
		rotation := sharesapi.TokenRotation{ExistingTokenExpireInSeconds: int64(left.Seconds())}
		return fetchObject(ctx, c, recipients.columns, http.MethodPost, recipients.path(name.Last(), "rotate-token"), rotation)
	})
	cmd.Flags().StringVar(&grace, "grace", "0s", "how long the earlier tokens still work, such as 7d")
	return cmd
}
