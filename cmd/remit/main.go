// Command remit is the gateway, and the command line for everyone who works with it.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"remit/gateway/client"
	"remit/gateway/plain"
	"remit/gateway/policy"
	"remit/gateway/reload"
)

func main() {
	switch err := root().ExecuteContext(context.Background()); {
	case errors.Is(err, errFound):
		os.Exit(1)
	case err != nil:
		fmt.Fprintln(os.Stderr, "remit:", plain.Text(err.Error()))
		os.Exit(2)
	}
}

// errFound ends a check that worked and found something, which it has printed.
var errFound = errors.New("the check did not pass")

func passes(ok bool) error {
	if !ok {
		return errFound
	}
	return nil
}

func root() *cobra.Command {
	cobra.EnableCommandSorting = false
	cmd := group("remit", "A gateway that judges, records and holds AI agents' tool calls")
	under := func(title string, commands ...*cobra.Command) {
		cmd.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, c := range commands {
			c.GroupID = title
			cmd.AddCommand(c)
		}
	}
	under("Running a gateway", demoCommand(), serveCommand(), runnerCommand(), doctorCommand(), healthCommand(), notifyCommand(), backupCommand(), restoreCommand())
	under("Setting up the team", applyCommand(), exportCommand(), connectionCommand(), secretCommand(), tokenCommand(), agentCommand(), engagementCommand(), polarionCommand())
	under("Supervising agents", loginCommand(), logoutCommand(), heldCommand(), standingCommand(), taskCommand(), runCommand(), chatCommand(), memoryCommand(), sandboxCommand())
	under("Rules and records", policyCommand(), ledgerCommand(), auditCommand())
	under("Acting as an agent", connectCommand(), callCommand(), mcpCommand())
	cmd.AddCommand(versionCommand())
	cmd.Long = cmd.Short + `.

Commands that need the gateway read REMIT_URL (default ` + defaultURL + `), and REMIT_TOKEN or else your login.
The exit status is 1 when a check finds something, and 2 for an error.`
	cmd.SilenceErrors, cmd.SilenceUsage = true, true
	cmd.PersistentFlags().Bool("json", false, "print JSON")
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	return cmd
}

// group returns a command that only has others under it.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.ArbitraryArgs, SuggestionsMinimumDistance: 2}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return cmd.Help()
		}
		if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
			return fmt.Errorf("%s has no command %q; did you mean %s?", cmd.CommandPath(), args[0], near[0])
		}
		return fmt.Errorf("%s has no command %q; see %[1]s --help", cmd.CommandPath(), args[0])
	}
	cmd.AddCommand(commands...)
	return cmd
}

// An invocation is one run of a command.
type invocation struct {
	context.Context
	*printer
	cmd  *cobra.Command
	args []string
}

// local returns a command that needs no gateway. Each word of use after the
// first is an argument, and optional if it is in brackets.
func local(use, short string, run func(invocation) error) *cobra.Command {
	words := strings.Fields(use)[1:]
	required := len(words) - strings.Count(use, "[")
	return &cobra.Command{
		Use: use, Short: short,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) < required || len(args) > len(words) || cmd.ValidateRequiredFlags() != nil {
				return usage(cmd)
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			asJSON, _ := cmd.Flags().GetBool("json")
			args = append(args, make([]string, len(words)-len(args))...)
			p := &printer{out: cmd.OutOrStdout(), notes: cmd.ErrOrStderr(), asJSON: asJSON}
			return cmp.Or(run(invocation{cmd.Context(), p, cmd, args}), p.err)
		},
	}
}

// usage is the error that shows the least that a command needs.
func usage(cmd *cobra.Command) error {
	line := cmd.Parent().CommandPath() + " " + cmd.Use
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if f.Annotations[cobra.BashCompOneRequiredFlag] != nil || leadsRequiredGroup(f) {
			value, _ := pflag.UnquoteUsage(f)
			line += fmt.Sprintf(" --%s %s", f.Name, strings.ToUpper(value))
		}
	})
	return fmt.Errorf("usage: %s; see %s --help", line, cmd.CommandPath())
}

// leadsRequiredGroup reports whether f is the first of some flags of which one is required.
func leadsRequiredGroup(f *pflag.Flag) bool {
	groups := f.Annotations["cobra_annotation_one_required"] // cobra does not export the name
	return len(groups) > 0 && strings.HasPrefix(groups[0], f.Name+" ")
}

// online returns a command that calls the gateway as a person.
func online(use, short string, run func(invocation, *client.Client) error) *cobra.Command {
	return local(use, short, func(in invocation) error {
		c, err := newClient()
		if err != nil {
			return err
		}
		return run(in, c)
	})
}

// untilInterrupted is for commands that run until they are told to stop. A
// second signal ends the process at once.
func (in invocation) untilInterrupted() invocation {
	ctx, stop := signal.NotifyContext(in.Context, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	in.Context = ctx
	return in
}

const (
	defaultListen = "127.0.0.1:8420"
	defaultURL    = "http://" + defaultListen
)

func gatewayURL() (string, error) { return addressFromEnv().use() }

func newClient() (*client.Client, error) {
	url, err := gatewayURL()
	if err != nil {
		return nil, err
	}
	token, err := personalToken()
	return client.New(url, token), err
}

// release is set by make dist.
var release string

func version() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "(devel)" {
		return cmp.Or(info.Main.Version, "devel")
	}
	return "devel"
}

func versionCommand() *cobra.Command {
	return local("version", "Print the versions of Remit, OPA and the stock bundle", func(in invocation) error {
		stock, err := reload.BuiltIn()
		if err != nil {
			return err
		}
		v := struct {
			ID     string `json:"id"`
			OPA    string `json:"opa"`
			Bundle string `json:"stock_bundle"`
		}{version(), policy.OPAVersion, stock.Bundle}
		return in.show(v, func() { in.line("remit %s, OPA %s, stock bundle %.12s", v.ID, v.OPA, v.Bundle) })
	})
}
