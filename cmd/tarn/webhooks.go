package main

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"tarn/internal/client"
	"tarn/openapi/auditapi"
)

const webhooksPath = client.Tarn + "/webhooks"

func webhookCommand() *cobra.Command {
	var actions []string
	create := clientCommand("create NAME URL", "Add a webhook, and print the secret that checks its signatures", cobra.ExactArgs(2),
		func(ctx context.Context, c console, args []string) error {
			var created auditapi.CreatedWebhook
			if err := c.Do(ctx, http.MethodPost, webhooksPath, auditapi.NewWebhook{Name: args[0], URL: args[1], Actions: actions}, &created); err != nil {
				return err
			}
			_, err := fmt.Fprintln(c.out, created.Secret)
			return err
		})
	create.Flags().StringSliceVar(&actions, "actions", nil, "only these, such as createTable,updatePermissions (default: all)")
	return group("webhook", "Have the catalog's changes posted to other systems", create,
		clientCommand("list", "List webhooks, and how their deliveries are going", cobra.NoArgs, listWebhooks),
		clientCommand("delete NAME", "Delete a webhook", cobra.ExactArgs(1), func(ctx context.Context, c console, args []string) error {
			return c.Do(ctx, http.MethodDelete, client.Path(webhooksPath, args[0]), nil, nil)
		}))
}

func listWebhooks(ctx context.Context, c console, _ []string) error {
	var list auditapi.WebhookList
	if err := c.Do(ctx, http.MethodGet, webhooksPath, nil, &list); err != nil {
		return err
	}
	rows := make([][]string, len(list.Webhooks))
	for i, w := range list.Webhooks {
		rows[i] = []string{w.Name, w.URL, cmp.Or(strings.Join(w.Actions, ", "), "all"), fmt.Sprint(w.Pending), fmt.Sprint(w.Abandoned), w.LastError}
	}
	return c.show(list.Webhooks, []string{"name", "url", "actions", "pending", "abandoned", "last_error"}, rows...)
}
