package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"remit/gateway/client"
	"remit/gateway/ops"
	"remit/gateway/roster"
	"remit/gateway/wire"
)

func secretCommand() *cobra.Command {
	return group("secret", "Set and list the credentials of connections, which cannot be read back",
		setSecretCommand(),
		online("list", "List the secrets' names", func(in invocation, c *client.Client) error {
			secrets, err := c.Secrets(in)
			return table(in.printer, secrets, err, "NAME SET BY EXPIRES", func(s wire.Secret) []string {
				return []string{s.ID, stamp(s.SetAt), s.SetBy, stamp(s.Expires)}
			})
		}),
		rotateKeyCommand(),
		online("delete NAME", "Delete a secret", func(in invocation, c *client.Client) error {
			state, err := c.DeleteSecret(in, in.args[0])
			if err != nil {
				return err
			}
			return in.show(state, func() { in.line("The secret %s is deleted.", state.ID) })
		}))
}

func setSecretCommand() *cobra.Command {
	var expires time.Time
	cmd := online("set NAME", "Set or replace a secret, from standard input", func(in invocation, c *client.Client) error {
		value, err := readSecret(in)
		if err != nil {
			return err
		}
		secret, err := c.SetSecretUntil(in, in.args[0], value, expires)
		if err != nil {
			return err
		}
		return in.show(secret, func() { in.line("The secret %s is set.", secret.ID) })
	})
	cmd.Flags().Func("expires", "`when` its issuer ends it, as a date or a length of time, so that you are warned before", func(text string) error {
		var ok bool
		if life, err := parseSpan(text); err == nil {
			expires = time.Now().Add(life)
		} else if expires, ok = wire.ParseTime(text); !ok {
			return errors.New("give a date such as 2027-01-31, or a length of time such as 90d")
		}
		return nil
	})
	return cmd
}

// readSecret drops the white space that echo, editors and pasting leave around a value.
func readSecret(in invocation) (string, error) {
	if stdin := int(os.Stdin.Fd()); term.IsTerminal(stdin) {
		fmt.Fprint(in.notes, "Value (not shown): ")
		value, err := term.ReadPassword(stdin)
		fmt.Fprintln(in.notes)
		return strings.TrimSpace(string(value)), err
	}
	value, err := in.readText("-", ops.MaxSecret)
	return strings.TrimSpace(value), err
}

func tokenCommand() *cobra.Command {
	return group("token", "Make, list and revoke tokens", createTokenCommand(),
		online("password-link PERSON", "Make a one-time link with which a person sets a password, and print it this once", func(in invocation, c *client.Client) error {
			link, err := c.PasswordLink(in, in.args[0])
			if err != nil {
				return err
			}
			return in.show(link, func() {
				in.line("%s", link.URL)
				in.note("Send it to %s. It works once, until %s.", link.Person, stamp(link.Expires))
			})
		}),
		online("list", "List tokens", func(in invocation, c *client.Client) error {
			tokens, err := c.Tokens(in)
			return table(in.printer, tokens, err, "ID STATUS FOR TASK ISSUER EXPIRES", func(t wire.Token) []string {
				return []string{t.ID, t.Status, holder(t), t.Task, t.Issuer, stamp(t.Expires)}
			})
		}),
		online("revoke ID", "Revoke a token", func(in invocation, c *client.Client) error {
			token, err := c.RevokeToken(in, in.args[0])
			if err != nil {
				return err
			}
			return in.show(token, func() { in.line("The token %s of %s is revoked.", token.ID, holder(token)) })
		}))
}

func holder(t wire.Token) string {
	if t.Runner != "" {
		return "runner " + t.Runner
	}
	return cmp.Or(t.Person, roster.EngagementID(t.Agent, t.Project))
}

func createTokenCommand() *cobra.Command {
	var n wire.NewToken
	cmd := online("create", "Make a token, and print it this once", func(in invocation, c *client.Client) error {
		token, err := c.CreateToken(in, n)
		if err != nil {
			return err
		}
		return in.show(token, func() { in.line("%s", token.Token) })
	})
	f := cmd.Flags()
	f.StringVar(&n.Agent, "agent", "", "for this agent, in --project")
	f.StringVar(&n.Project, "project", "", "the agent's project")
	f.StringVar(&n.Task, "task", "", "the task that the agent's calls belong to; the token's holder takes it over from the runner")
	f.StringVar(&n.Person, "person", "", "for this person")
	f.StringVar(&n.Runner, "runner", "", "for a remit runner with this `name`, which may then work as any agent")
	f.Func("expires", "the `duration` for which it is valid (default 90d)", func(text string) error {
		life, err := parseSpan(text)
		n.Seconds = max(1, int64(life/time.Second))
		return err
	})
	cmd.PreRunE = func(*cobra.Command, []string) error {
		holders := slices.DeleteFunc([]string{n.Agent, n.Person, n.Runner}, func(id string) bool { return id == "" })
		if len(holders) != 1 || (n.Agent == "") != (n.Project == "") {
			return errors.New("give --agent ID and --project ID, or else --person ID or --runner NAME")
		}
		return nil
	}
	return cmd
}
