package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"tarn/internal/backup"
)

func backupCommand() *cobra.Command {
	return serverCommand("backup FOLDER", "Copy a stopped server's database, master key and local storage", cobra.ExactArgs(1),
		func(cmd *cobra.Command, o *serveOptions, args []string) error {
			if _, err := os.Stat(o.keyPath()); err != nil {
				return fmt.Errorf("no server has run with this --data-dir and --key-file: %w", err)
			}
			return o.whileStopped(cmd.Context(), func(server backup.Server) error {
				if err := server.Write(cmd.Context(), args[0]); err != nil {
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
		return o.whileStopped(cmd.Context(), func(server backup.Server) error {
			if err := server.Restore(cmd.Context(), args[0]); err != nil {
				return err
			}
			cmd.Println("Restored. Tokens work as they did; for a new one of the admin's, serve with --new-admin-token.")
			return nil
		})
	})
}

func (o *serveOptions) whileStopped(ctx context.Context, work func(backup.Server) error) error {
	lock, err := o.lockDataDir()
	if err != nil {
		return err
	}
	defer lock.Close()
	root, err := o.storage.location(o.dataDir)
	if err != nil {
		return err
	}
	pool, closeDatabase, err := o.openDatabase(ctx)
	if err != nil {
		return err
	}
	defer closeDatabase()
	server := backup.Server{Pool: pool, DatabaseURL: pool.Config().ConnString(), KeyFile: o.keyPath()}
	if root.Scheme() == "file" {
		server.StorageRoot = root.Path()
	}
	return work(server)
}
