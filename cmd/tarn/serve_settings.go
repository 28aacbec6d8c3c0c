package main

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"go.yaml.in/yaml/v3"
)

// serverCommand takes the flags of tarn serve. Each that is not given comes from the environment, or else from --config.
func serverCommand(use, short string, args cobra.PositionalArgs, run func(*cobra.Command, *serveOptions, []string) error) *cobra.Command {
	var options serveOptions
	flags := pflag.NewFlagSet(use, pflag.ContinueOnError)
	options.bind(flags)
	file := flags.String("config", "", "YAML file of flags, each under its name")
	cmd := &cobra.Command{Use: use, Short: short, Args: args, RunE: func(cmd *cobra.Command, args []string) error {
		if err := setFromEnvironment(flags); err != nil {
			return err
		}
		if *file != "" {
			if err := setFromFile(flags, *file); err != nil {
				return fmt.Errorf("--config %s: %w", *file, err)
			}
		}
		return run(cmd, &options, args)
	}}
	cmd.Flags().AddFlagSet(flags)
	return cmd
}

func setFromEnvironment(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		variable := "TARN_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		values := []string{os.Getenv(variable)}
		if _, repeats := flag.Value.(pflag.SliceValue); repeats {
			values = strings.Split(values[0], ",")
		}
		if err == nil && values[0] != "" {
			if err = setUnlessGiven(flags, flag, values); err != nil {
				err = fmt.Errorf("$%s: %w", variable, err)
			}
		}
	})
	return err
}

func setFromFile(flags *pflag.FlagSet, path string) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var settings map[string]yaml.Node
	if err := yaml.Unmarshal(content, &settings); err != nil {
		return err
	}
	for name, node := range settings {
		flag, values := flags.Lookup(name), []string{node.Value}
		if flag == nil || name == "config" {
			return fmt.Errorf("line %d: there is no setting %q", node.Line, name)
		}
		if _, repeats := flag.Value.(pflag.SliceValue); repeats && node.Kind == yaml.SequenceNode {
			err = node.Decode(&values)
		} else {
			err = node.Decode(&values[0])
		}
		if err == nil {
			err = setUnlessGiven(flags, flag, values)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func setUnlessGiven(flags *pflag.FlagSet, flag *pflag.Flag, values []string) error {
	if flag.Changed {
		return nil
	}
	for _, value := range values {
		if err := flags.Set(flag.Name, value); err != nil {
			return err
		}
	}
	return nil
}
