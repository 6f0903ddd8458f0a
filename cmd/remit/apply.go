package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"remit/gateway/client"
	"remit/gateway/roster"
	"remit/gateway/wire"
)

func applyCommand() *cobra.Command {
	var how wire.Apply
	var fromPolarion bool
	var expect string
	cmd := online("apply", "Apply a team file, all of it or none", func(in invocation, c *client.Client) error {
		if fromPolarion {
			return applyFromPolarion(in, c, wire.FromPolarion{DryRun: how.DryRun, Force: how.Force, Expect: expect})
		}
		file, err := in.read(how.Name, roster.MaxFileSize)
		if err != nil {
			return err
		}
		if how.Name = inputName(how.Name); len(file) == 0 {
			return fmt.Errorf("%s is empty", how.Name)
		}
		applied, err := c.Apply(in, how, file)
		if err != nil {
			return err
		}
		return in.show(applied, func() { printApplied(in.printer, applied) })
	})
	cmd.Flags().StringVarP(&how.Name, "file", "f", "", "the team `file`, or - for standard input")
	cmd.Flags().BoolVar(&how.DryRun, "dry-run", false, "show the changes and what they would widen, and make none")
	cmd.Flags().BoolVar(&how.Prune, "prune", false, "also remove what the file does not have")
	cmd.Flags().BoolVar(&how.Force, "force", false, "overwrite what was changed by another route")
	cmd.Flags().BoolVar(&fromPolarion, "from-polarion", false, "in place of a file, apply the definitions that were edited in Polarion")
	cmd.Flags().StringVar(&expect, "expect", "", "with --from-polarion, apply only the edits with this `digest`, from a dry run")
	cmd.MarkFlagsOneRequired("file", "from-polarion")
	cmd.MarkFlagsMutuallyExclusive("file", "from-polarion")
	cmd.MarkFlagsMutuallyExclusive("file", "expect")
	cmd.MarkFlagsMutuallyExclusive("prune", "from-polarion")
	return cmd
}

func applyFromPolarion(in invocation, c *client.Client, how wire.FromPolarion) error {
	taken, err := c.ApplyFromPolarion(in, how)
	if err != nil {
		return err
	}
	return in.show(taken, func() {
		if len(taken.Items) > 0 {
			in.line("From %s:", strings.Join(taken.Items, ", "))
		}
		if printApplied(in.printer, taken.Applied); how.DryRun && len(taken.Items) > 0 {
			in.line("To apply just these edits: remit apply --from-polarion --expect %s", taken.Digest)
		}
	})
}

func printApplied(p *printer, applied wire.Applied) {
	for _, change := range applied.Changes {
		p.line("%s", change)
	}
	for _, widening := range applied.Widenings {
		p.line("widens %s", widening)
	}
	switch {
	case len(applied.Changes) == 0:
		p.line("No changes. The roster is at revision %s.", applied.ID)
	case applied.DryRun:
		p.line("This was a dry run. The roster is still at revision %s.", applied.ID)
	default:
		p.line("The roster is now at revision %s.", applied.ID)
	}
	for _, warning := range applied.Warnings {
		p.note("note: %s", warning)
	}
	for _, command := range applied.Commands {
		p.note("next: %s", command)
	}
}

func exportCommand() *cobra.Command {
	var at string
	cmd := online("export", "Print the team as a file that apply takes", func(in invocation, c *client.Client) error {
		r, err := c.Roster(in, at)
		if err != nil {
			return err
		}
		file, err := r.Roster.Team.YAML()
		if err != nil {
			return err
		}
		return in.show(r, func() { in.write(string(file)) })
	})
	cmd.Flags().StringVar(&at, "at", wire.Active, "a roster `revision`, or a date")
	return cmd
}
