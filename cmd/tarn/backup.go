package main

import (
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/spf13/cobra"

	"tarn/internal/backup"
	"tarn/metastore"
	"tarn/storage"
)

func backupCommand() *cobra.Command {
	return serverCommand("backup FOLDER", "Copy a stopped server's database, master key and local storage", cobra.ExactArgs(1),
		func(cmd *cobra.Command, o *serveOptions, args []string) error {
			return o.onStoppedMetastore(cmd.Context(), func(config metastore.Config) error {
				server := o.stored(config.Pool, config.StorageRoot)
				if err := metastore.Check(cmd.Context(), config); err != nil {
					return err
				}
				if err := server.Write(cmd.Context(), args[0], metastore.Idle); err != nil {
					return err
				}
				if cmd.Printf("%s holds the backup. It has the master key, so keep it secret.\n", args[0]); server.StorageRoot == "" {
					cmd.Printf("It has nothing from %s: copy that before the server starts again.\n", o.storage.root)
				}
				return nil
			})
		})
}

func restoreCommand() *cobra.Command {
	return serverCommand("restore FOLDER", "Fill a new server from a backup", cobra.ExactArgs(1), func(cmd *cobra.Command, o *serveOptions, args []string) error {
		if err := backup.Check(args[0]); err != nil {
			return err
		}
		return o.whileStopped(cmd.Context(), func(pool *pgxpool.Pool) error {
			root, err := o.storage.location(o.dataDir)
			if err != nil {
				return err
			}
			if err := o.stored(pool, root).Restore(cmd.Context(), args[0]); err != nil {
				return err
			}
			cmd.Println("Restored. Tokens work as they did; for a new one of the admin's, serve with --new-admin-token.")
			return nil
		})
	})
}

func (o *serveOptions) stored(pool *pgxpool.Pool, root storage.Location) backup.Server {
	server := backup.Server{Pool: pool, KeyFile: o.keyPath()}
	if root.Scheme() == "file" {
		server.StorageRoot = root.Path()
	}
	return server
}
