package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"tarn/internal/client"
	"tarn/openapi/tarnapi"
	"tarn/pipeline"
	"tarn/pipeline/bundle"
)

type bundleOptions struct {
	target, dir            string
	variables              []string
	autoApprove, forceLock bool
	run                    runOptions
}

func bundleCommand() *cobra.Command {
	var o bundleOptions
	deploy := o.change("deploy", "Upload a bundle's SQL, and create, update or delete its resources", (*bundle.Bundle).Deploy)
	destroy := o.change("destroy", "Delete all that a bundle's target has deployed", (*bundle.Bundle).Destroy)
	run := o.command("run [KEY]", "Run a deployed job or pipeline", cobra.MaximumNArgs(1), o.runResource)
	o.run.bind(run.Flags(), "only these tasks of a job, or tables of a pipeline")
	cmd := group("bundle", "Deploy a project that a databricks.yml describes",
		o.command("validate", "Check a bundle, and list its resources; -o json prints its whole configuration", cobra.NoArgs, showBundle), deploy, run, destroy)
	flags := cmd.PersistentFlags()
	flags.StringVarP(&o.target, "target", "t", "", "target to use (default: the bundle's)")
	flags.StringVarP(&o.dir, "dir", "C", ".", "the bundle's folder, or one inside it")
	flags.StringArrayVar(&o.variables, "var", nil, "a variable's value, as in catalog=shop; may be repeated")
	return cmd
}

func (o *bundleOptions) command(use, short string, args cobra.PositionalArgs, run func(*cobra.Command, console, *bundle.Bundle, []string) error) (cmd *cobra.Command) {
	cmd = clientCommand(use, short, args, func(ctx context.Context, c console, args []string) error {
		options := bundle.Options{Dir: o.dir, Target: o.target, Variables: map[string]string{}, Getenv: os.Getenv, URL: c.URL}
		for _, variable := range o.variables {
			name, value, ok := strings.Cut(variable, "=")
			if options.Variables[name] = value; !ok {
				return fmt.Errorf("--var takes NAME=VALUE, not %q", variable)
			}
		}
		var me tarnapi.Principal
		if err := c.Do(ctx, http.MethodGet, client.Tarn+"/me", nil, &me); err != nil {
			return err
		}
		options.User, options.Groups = me.Name, me.Groups
		b, err := bundle.Load(options)
		if several, ok := err.(interface{ Unwrap() []error }); ok {
			for _, problem := range several.Unwrap() {
				cmd.PrintErrln("Error:", printable(problem.Error()))
			}
			return errors.New("the bundle is not valid")
		} else if err != nil {
			return err
		}
		for _, warning := range b.Warnings {
			cmd.PrintErrln("Warning:", printable(warning))
		}
		return run(cmd, c, b, args)
	})
	return cmd
}

func showBundle(_ *cobra.Command, c console, b *bundle.Bundle, _ []string) error {
	var rows [][]string
	for _, r := range b.Resources {
		rows = append(rows, []string{r.String(), r.Name})
	}
	return errors.Join(c.say("The bundle %s is valid. Its target %s goes to %s\n", printable(b.Name), printable(b.Target), printable(b.Root)),
		c.show(b.Config(), []string{"resource", "name"}, rows...))
}

func (o *bundleOptions) change(use, short string, do func(*bundle.Bundle, context.Context, *client.Client, bundle.Operator) error) *cobra.Command {
	cmd := o.command(use, short, cobra.NoArgs, func(cmd *cobra.Command, c console, b *bundle.Bundle, _ []string) error {
		return do(b, cmd.Context(), c.Client, bundle.Operator{
			ForceLock: o.forceLock,
			Say:       func(line string) { _ = c.say("%s", printable(line)) }, // a closed pipe must not stop a deployment half way
			Approve: func(doomed []string) error {
				for _, line := range doomed {
					cmd.PrintErrln("This deletes", printable(line))
				}
				if !o.autoApprove && !confirmed(cmd, "Go ahead?") {
					return errors.New("nothing was changed; --auto-approve goes ahead without asking")
				}
				return nil
			},
		})
	})
	cmd.Flags().BoolVar(&o.autoApprove, "auto-approve", false, "delete without asking")
	cmd.Flags().BoolVar(&o.forceLock, "force-lock", false, "take over from a deployment that was killed, or that is someone else's")
	return cmd
}

func (o *bundleOptions) runResource(cmd *cobra.Command, c console, b *bundle.Bundle, args []string) error {
	r, err := b.Runnable(strings.Join(args, ""))
	if err != nil {
		return err
	}
	id, err := b.ID(cmd.Context(), c.Client, r)
	if err != nil {
		return err
	}
	if !r.IsJob() {
		request := pipeline.UpdateRequest{FullRefresh: o.run.fullRefresh, Refresh: o.run.tasks, Parameters: o.run.parameters}
		if request.FullRefresh && request.Refresh != nil {
			request.FullRefresh, request.Refresh, request.FullRefreshOf = false, nil, request.Refresh
		}
		return (&updateOptions{UpdateRequest: request, noWait: o.run.noWait}).start(cmd.Context(), c, id)
	}
	job, err := strconv.ParseInt(id, 10, 64)
	if err != nil {
		return err
	}
	return o.run.runJob(cmd.Context(), c, job)
}
