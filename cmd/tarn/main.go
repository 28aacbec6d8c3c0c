// Command tarn is the server (tarn serve), and a client of its REST API (every other command).
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"tarn/engine/duck"
)

const (
	defaultListen = "127.0.0.1:8080"
	workerCommand = "worker"
)

// version is set by scripts/release.
var version = "dev"

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal kills
	if err := rootCommand().ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "tarn:", printable(err.Error()))
		os.Exit(1)
	}
}

func rootCommand() *cobra.Command {
	root := group("tarn", "Tarn governs tables: who may see them, and who did.",
		serveCommand(), doctorCommand(), backupCommand(), restoreCommand(), rotateKeyCommand(),
		demoCommand(), sqlCommand(), loadCommand(), auditCommand(), webhookCommand(), lineageCommand(), classifyCommand(),
		connectCommand(), importCommand(), monitorCommand(),
		jobCommand(), bundleCommand(), pipelineCommand(), referenceCommand(),
		&cobra.Command{Use: workerCommand, Hidden: true, RunE: func(cmd *cobra.Command, _ []string) error { return duck.Serve(cmd.Context()) }},
	)
	root.AddCommand(slices.Concat(objectCommands(), storageCommands(), identityCommands(), accessCommands(), sharingCommands())...)
	bindConnection(root.PersistentFlags())
	root.Long = root.Short + "\n\nClient commands reach the server at $TARN_URL (default http://" + defaultListen + ") with the token in $TARN_TOKEN,\nor through a profile that tarn login saved."
	root.Version, root.SilenceErrors, root.SilenceUsage = version, true, true
	root.PersistentFlags().StringP("output", "o", "table", "output format: table, csv, raw-csv or json")
	return root
}

// group is a command that only holds others.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(commands...)
	return cmd
}
