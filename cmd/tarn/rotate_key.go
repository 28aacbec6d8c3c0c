package main

import (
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
			oldFile, err := keyfile.Replace(o.keyPath(), func(next keyfile.Key) error {
				err := metastore.RotateKey(cmd.Context(), config, next, leaked)
				if errors.Is(err, metastore.ErrWrongKey) { // a run that was cut short may have committed, with or without --leaked
					config.Key, leaked = next, false
					return metastore.Check(cmd.Context(), config)
				}
				return err
			})
			if err != nil {
				return err
			}
			cmd.Printf("%s holds the new key: give it to every replica, and make a backup.\n", o.keyPath())
			cmd.Printf("%s holds the old one, which only the database's earlier backups need.\n", oldFile)
			if !leaked {
				cmd.Printf("Its sign-ins and links may work for up to %.0f more hours. If it has leaked, rotate again with --leaked.\n", metastore.KeyGrace.Hours())
			}
			return nil
		})
	})
	cmd.Flags().BoolVar(&leaked, "leaked", false, "end the sign-ins and links of all earlier keys at once")
	return cmd
}
