package main

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"remit/gateway/client"
	"remit/gateway/roster"
	"remit/gateway/wire"
)

// authoriseCommand only shows the way: the sign-in is tied to a session of the console.
func authoriseCommand() *cobra.Command {
	cmd := online("authorise ID", "Show how a connection's OAuth stands, and where to authorise it", func(in invocation, c *client.Client) error {
		connections, err := c.Connections(in)
		if err != nil {
			return err
		}
		i := slices.IndexFunc(connections, func(c wire.Connection) bool { return c.ID == in.args[0] && c.OAuth != nil })
		if i < 0 {
			return fmt.Errorf("there is no connection %q with oauth", in.args[0])
		}
		return in.show(connections[i], func() { printOAuth(in.printer, connections[i].OAuth) })
	})
	cmd.Aliases = []string{"authorize"}
	return cmd
}

func printOAuth(p *printer, o *wire.OAuth) {
	p.fields("State", oauthState(o), "Issuer", o.Issuer, "Scopes", join(o.Scopes), "Given", stamp(o.At), "Token ends", stamp(o.Expires), "Problem", o.Problem)
	if o.Grant == roster.GrantAuthorizationCode {
		p.line("To sign in for it, open %s and press Authorise.", o.Page)
	} else {
		p.line("The gateway signs in by itself, with the client's credentials.")
	}
}

func oauthState(o *wire.OAuth) string {
	switch {
	case o == nil:
		return ""
	case o.State == wire.Authorised && o.By != "":
		return "authorised by " + o.By
	case o.State == wire.Unauthorised && o.Grant == roster.GrantClientCredentials:
		return "no token yet"
	}
	return string(o.State)
}

// problemOf includes what keeps a connection that is not in use yet from working.
func problemOf(c wire.Connection) string {
	if c.Problem == "" && c.OAuth != nil {
		return c.OAuth.Problem
	}
	return c.Problem
}
