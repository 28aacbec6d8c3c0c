package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"tarn/internal/keyfile"
	"tarn/metastore"
	"tarn/migrations"
)

func rotateKeyCommand() *cobra.Command {
	var leaked bool
	cmd := serverCommand("rotate-key", "Replace a stopped server's master key", cobra.NoArgs, func(cmd *cobra.Command, o *serveOptions, _ []string) error {
		return o.onStoppedMetastore(cmd.Context(), func(config metastore.Config) error {
			if err := migrations.Apply(config.Pool); err != nil {
				return err
			}
			oldFile, err := keyfile.Replace(o.keyPath(), func(next keyfile.Key) error { return rotateKey(cmd.Context(), config, next, leaked) })
			if err != nil {
				return err
			}
			cmd.Printf("%s holds the new key: give it to every replica, and make a backup.\n", o.keyPath())
			cmd.Printf("%s holds the old one, which only the database's earlier backups need.\n", oldFile)
			if !leaked {
				cmd.Printf("Its sign-ins and links work for up to %.0f more hours. If it has leaked, rotate again with --leaked.\n", metastore.KeyGrace.Hours())
			}
			return nil
		})
	})
	cmd.Flags().BoolVar(&leaked, "leaked", false, "end the sign-ins and links of all earlier keys at once")
	return cmd
}

// rotateKey has nothing left to do if a run that was cut short has committed.
func rotateKey(ctx context.Context, config metastore.Config, next keyfile.Key, leaked bool) error {
	err := metastore.RotateKey(ctx, config, next, leaked)
	if config.Key = next; errors.Is(err, metastore.ErrWrongKey) {
		return metastore.Check(ctx, config)
	}
	return err
}
