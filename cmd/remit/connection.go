package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"remit/gateway/client"
	"remit/gateway/roster"
	"remit/gateway/wire"
)

func connectionCommand() *cobra.Command {
	move := func(in invocation, c *client.Client, verb string) (wire.State, error) {
		return c.MoveConnection(in, in.args[0], verb)
	}
	return group("connection", "Propose, review, list and disable MCP servers",
		presetCommand(),
		reviewCommand(),
		online("list", "List connections, with their health", func(in invocation, c *client.Client) error {
			connections, err := c.Connections(in)
			return table(in.printer, connections, err, "ID STATUS ACCEPTED NEED_REVIEW OAUTH PROBLEM", func(c wire.Connection) []string {
				return []string{c.ID, string(c.Status), fmt.Sprint(c.Accepted), brief(join(c.Lapsed)), oauthState(c.OAuth), problemOf(c)}
			})
		}),
		authoriseCommand(),
		stateCommand("disconnect ID", "Delete and revoke a connection's OAuth tokens", move),
		stateCommand("disable ID", "Refuse every agent's calls to a connection, from the next one on", move),
		stateCommand("enable ID", "Undo disable", move))
}

func reviewCommand() *cobra.Command {
	var accept bool
	var digest string
	cmd := online("review ID", "Fetch a connection's tools now, and show what has changed", func(in invocation, c *client.Client) error {
		if digest != "" && (!accept || len(digest) < 12) {
			return errors.New("--digest goes with --accept, and takes at least the 12 digits that a review shows")
		}
		review, err := c.Review(in, in.args[0])
		if err == nil && accept {
			if strings.HasPrefix(review.Digest, digest) {
				digest = review.Digest
			}
			review, err = c.Accept(in, in.args[0], digest)
		}
		if err != nil {
			return err
		}
		return in.show(review, func() { printReview(in.printer, review) })
	})
	cmd.Flags().BoolVar(&accept, "accept", false, "accept the definitions, so that agents get them")
	cmd.Flags().StringVar(&digest, "digest", "", "accept only if the definitions are still those of the review that showed this `digest`")
	return cmd
}

func printReview(p *printer, review wire.Review) {
	waiting := 0
	var unlisted []string
	for _, tool := range review.Tools {
		p.line("%s: %s; %s", tool.Name, tool.Status, cmp.Or(tool.Policy, "no policy, so it is not offered"))
		if tool.Status != roster.Accepted {
			waiting++
		}
		if tool.Status == roster.New && tool.Policy == "" {
			unlisted = append(unlisted, tool.Name)
		}
		if tool.ListedAs != "" && !strings.HasSuffix(tool.ListedAs, tool.Name) {
			p.line("  listed as %s", tool.ListedAs)
		}
		for _, warning := range tool.Warnings {
			p.line("  ! %s", warning)
		}
		p.block(tool.Diff)
	}
	for _, warning := range review.Warnings {
		p.line("! %s", warning)
	}
	if unlisted != nil { // the definitions above can run to hundreds of lines
		p.line("No agent gets these until the connection's tools in the team file have them as read or approve: %s.", join(unlisted))
	}
	switch {
	case review.Accepted:
		p.line("Accepted the definitions of %s (digest %s).", review.ID, short(review.Digest))
	case waiting == 0:
		p.line("Every definition is as it was accepted.")
	default:
		p.line("To accept exactly these: remit connection review %s --accept --digest %s", review.ID, short(review.Digest))
	}
}
