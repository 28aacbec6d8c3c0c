package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// referenceCommand prints docs/cli.md.
func referenceCommand() *cobra.Command {
	return &cobra.Command{Use: "reference", Hidden: true, Args: cobra.NoArgs, Run: func(cmd *cobra.Command, _ []string) {
		out, root := cmd.OutOrStdout(), cmd.Root()
		fmt.Fprintf(out, "# Command line\n\n<!-- Generated from the commands by: make references -->\n\n%s Every command takes `--help`, and:\n\n```text\n", root.Long)
		describeFlags(out, root.PersistentFlags())
		fmt.Fprintln(out, "```")
		for _, top := range root.Commands() {
			if top.IsAvailableCommand() {
				var text strings.Builder
				describeCommand(&text, top)
				fmt.Fprintf(out, "\n## %s\n\n```text\n%s\n```\n", top.CommandPath(), strings.TrimSpace(text.String()))
			}
		}
	}}
}

// describeCommand writes a command, and those beneath it.
func describeCommand(out io.Writer, cmd *cobra.Command) {
	text := strings.TrimSpace(cmp.Or(cmd.Long, cmd.Short))
	if cmd.Name() == "completion" { // whose own commands have pages of cobra's advice
		fmt.Fprintf(out, "%s {bash | fish | powershell | zsh}\n    %s\n", cmd.CommandPath(), cmd.Short)
		return
	}
	fmt.Fprintf(out, "%s %s\n", cmd.Parent().CommandPath(), cmd.Use)
	for line := range strings.SplitSeq(text, "\n") {
		fmt.Fprintln(out, strings.TrimRight("    "+line, " "))
	}
	describeFlags(out, cmd.LocalFlags())
	fmt.Fprintln(out)
	for _, inner := range cmd.Commands() {
		if inner.IsAvailableCommand() {
			describeCommand(out, inner)
		}
	}
}

func describeFlags(out io.Writer, flags *pflag.FlagSet) {
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden {
			return
		}
		value, usage := pflag.UnquoteUsage(flag)
		name := strings.TrimSpace("--" + flag.Name + " " + value)
		if flag.Shorthand != "" {
			name = "-" + flag.Shorthand + ", " + name
		}
		if !slices.Contains([]string{"", "0", "0s", "false", "[]"}, flag.DefValue) {
			usage += " (default " + flag.DefValue + ")"
		}
		fmt.Fprintf(out, "    %-32s %s\n", name, usage)
	})
}
