package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"

	"github.com/spf13/cobra"

	"tarn/internal/client"
	"tarn/openapi/tarnapi"
)

func offboardCommand() *cobra.Command {
	var heir string
	var yes, dryRun bool
	var cmd *cobra.Command
	cmd = clientCommand("offboard NAME --to GROUP", "Preview, then give all it owns to a group, revoke its tokens and disable it", cobra.ExactArgs(1),
		func(ctx context.Context, c console, args []string) error {
			path := client.Path(client.Tarn, "offboarding", args[0]) + "?" + url.Values{"to": {heir}}.Encode()
			method := http.MethodGet
			if yes {
				method = http.MethodPost
			}
			var changes tarnapi.Offboarding
			if err := c.Do(ctx, method, path, nil, &changes); err != nil {
				return err
			}
			if err := showOffboarding(c, changes); err != nil {
				return err
			}
			summary := func() string {
				return fmt.Sprintf("Objects to %s: %d. Tokens revoked: %d.", heir, len(changes.Transfers), changes.Tokens)
			}
			if dryRun {
				return c.say("%s This is a preview; nothing was changed.", summary())
			}
			if !yes {
				if !confirmed(cmd, fmt.Sprintf("%s Offboard %s?", summary(), args[0])) {
					return errors.New("nothing was changed; --yes goes ahead without asking")
				}
				if err := c.Do(ctx, http.MethodPost, path, nil, &changes); err != nil {
					return err
				}
			}
			return c.say("Offboarded %s. %s", args[0], summary())
		})
	cmd.Flags().StringVar(&heir, "to", "", "group that becomes the owner")
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask first")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "only preview")
	cmd.MarkFlagsOneRequired("to")
	cmd.MarkFlagsMutuallyExclusive("yes", "dry-run")
	return cmd
}

func showOffboarding(c console, changes tarnapi.Offboarding) error {
	rows := make([][]string, len(changes.Transfers))
	for i, transfer := range changes.Transfers {
		rows[i] = []string{transfer.Kind, transfer.FullName, strconv.FormatBool(transfer.Dropped)}
	}
	return c.show(changes, []string{"kind", "name", "dropped"}, rows...)
}
