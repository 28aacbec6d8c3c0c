package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"tarn/internal/client"
)

func bindConnection(flags *pflag.FlagSet) {
	flags.String("profile", "", "saved login to use (default: $TARN_PROFILE, or \""+defaultProfile+"\")")
}

// console is what a client command works with.
type console struct {
	*client.Client
	printer
}

// clientCommand is a command that calls the server.
func clientCommand(use, short string, args cobra.PositionalArgs, run func(context.Context, console, []string) error) *cobra.Command {
	checkArgs := func(cmd *cobra.Command, given []string) error {
		if args(cmd, given) != nil {
			return fmt.Errorf("usage: %s", cmd.UseLine())
		}
		return nil
	}
	return &cobra.Command{Use: use, Short: short, Args: checkArgs, RunE: func(cmd *cobra.Command, given []string) error {
		c, err := openConsole(cmd)
		if err != nil {
			return err
		}
		return run(cmd.Context(), c, given)
	}}
}

func openConsole(cmd *cobra.Command) (console, error) {
	out, err := newPrinter(cmd.OutOrStdout(), cmd.Flag("output").Value.String())
	if err != nil {
		return console{}, err
	}
	api, err := connect(cmd)
	if err != nil {
		return console{}, err
	}
	return console{api, out}, checkServerURL(api.URL)
}

// confirmed asks a question. No answer is a no.
func confirmed(cmd *cobra.Command, question string) bool {
	cmd.PrintErr(question + " [y/N] ")
	answer, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n')
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "y" || answer == "yes"
}

func checkServerURL(url string) error {
	if !strings.HasPrefix(url, "http://") && !strings.HasPrefix(url, "https://") {
		return fmt.Errorf("the server's URL must start with http:// or https://, and %q does not", url)
	}
	return nil
}

// connect takes the server and the token from the environment, and what is missing there from the profile.
func connect(cmd *cobra.Command) (*client.Client, error) {
	api := &client.Client{URL: os.Getenv("TARN_URL"), Token: os.Getenv("TARN_TOKEN")}
	if api.URL != "" && api.Token != "" {
		return api, nil
	}
	name := profileName(cmd)
	saved, err := readProfile(name)
	if err != nil {
		return nil, err
	}
	api.URL = cmp.Or(api.URL, saved.URL, "http://"+defaultListen)
	switch {
	case saved.URL == "" && name != defaultProfile:
		return nil, fmt.Errorf("there is no profile %q: make it with tarn login URL --profile %s", name, name)
	case api.Token != "":
		return api, nil
	case saved.Token == "":
		return nil, errors.New("run tarn login or set TARN_TOKEN; the admin's token is in admin.token, in the server's data folder")
	case strings.TrimSuffix(api.URL, "/") != saved.URL:
		return nil, fmt.Errorf("TARN_URL is %s, but the token of the profile %q is for %s: set TARN_TOKEN too", api.URL, name, saved.URL)
	}
	api.Token, err = saved.freshToken(cmd.Context(), name)
	return api, err
}
