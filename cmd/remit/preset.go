package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"remit/gateway/preset"
	"remit/gateway/roster"
)

func presetCommand() *cobra.Command {
	var c roster.Connection
	cmd := local("preset NAME", "Print a proposed team file for the MCP server of github, gitlab or gitea", func(in invocation) error {
		p, err := preset.Named(in.args[0])
		if err != nil {
			return err
		}
		c.ID = cmp.Or(c.ID, p.Name)
		text, err := p.TeamFile(c)
		if err == nil {
			err = p.Fill(&c)
		}
		if err != nil {
			return err
		}
		return in.show(c, func() { _, _ = in.out.Write(text) })
	})
	f := cmd.Flags()
	f.StringVar(&c.ID, "id", "", "the connection's `id` (default: the preset's name)")
	f.StringVar(&c.URL, "url", "", "the server's `address`")
	f.StringArrayVar(&c.Command, "command", nil, "or the `program` that is the server; repeat it for each argument")
	f.StringVar(&c.Secret, "secret", "", "the `name` of the secret that holds its token")
	f.StringVar(&c.SecretEnv, "secret-env", "", "with --command, the `variable` in which the program finds that token")
	f.StringVar(&c.Git, "git", "", "the `address` of the git host, if agents are to clone and push")
	cmd.MarkFlagsOneRequired("url", "command")
	return cmd
}
