package main

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"remit/gateway/client"
	"remit/gateway/wire"
)

func ledgerCommand() *cobra.Command {
	return group("ledger", "Read, export, verify and replay the record of decisions",
		listLedgerCommand(),
		online("show ID", "Show a decision with its input", func(in invocation, c *client.Client) error {
			e, err := c.Entry(in, in.args[0])
			if err != nil {
				return err
			}
			return in.show(e, func() { printEntry(in.printer, e) })
		}),
		exportLedgerCommand(), streamLedgerCommand(), checkpointCommand(), verifyCommand(), replayCommand())
}

func filterFlags(flags *pflag.FlagSet) *wire.LedgerFilter {
	f := new(wire.LedgerFilter)
	flags.StringVar(&f.Actor, "actor", "", "only of this agent or person")
	flags.StringVar(&f.Project, "project", "", "only in this project")
	flags.StringVar(&f.Task, "task", "", "only in this task")
	flags.StringVar(&f.Name, "tool", "", "only of this tool or operation")
	flags.StringVar(&f.Effect, "effect", "", "only allow, hold or refuse")
	flags.StringVar(&f.Rule, "rule", "", "only where this rule decided")
	flags.StringVar(&f.HeldID, "held", "", "only about this held call")
	flags.StringVar(&f.Kind, "kind", "", "only tool, resource, prompt, git, web, model, run or person; or notice, for sign-ins and what the gateway did unasked")
	flags.Int64Var(&f.After, "after", 0, "only ids above this one")
	flags.Int64Var(&f.Before, "before", 0, "only ids below this one")
	periodFlags(flags, &f.From, &f.To)
	return f
}

func periodFlags(flags *pflag.FlagSet, from, to *time.Time) {
	flags.Func("from", "from this date, `time` or how long ago (UTC)", moment(from, false))
	flags.Func("to", "until this `time`, or the end of this date", moment(to, true))
}

func listLedgerCommand() *cobra.Command {
	var f *wire.LedgerFilter
	var limit int
	cmd := online("list", "List the latest decisions", func(in invocation, c *client.Client) error {
		entries, err := c.Entries(in, *f, limit)
		slices.Reverse(entries)
		if len(entries) == limit && err == nil {
			in.note("These are the latest %d; for earlier ones, add --before %s.", limit, entries[0].ID)
		}
		return table(in.printer, entries, err, entryHeadings, entryCells)
	})
	f = filterFlags(cmd.Flags())
	cmd.Flags().IntVar(&limit, "limit", 50, "at most this many")
	return cmd
}

const entryHeadings = "ID TIME ACTOR PROJECT WHAT TARGETS EFFECT OUTCOME RULES"

func entryCells(e wire.Entry) []string {
	return []string{
		e.ID, stamp(e.Time), e.Actor, e.Project, brief(e.Name), brief(cmp.Or(join(e.Targets), e.HeldID)),
		e.Effect, outcomeOf(e), cmp.Or(join(e.Rules), brief(e.Note)),
	}
}

func outcomeOf(e wire.Entry) string {
	switch {
	case e.Repeats > 0:
		return fmt.Sprintf("%s, and %d more", e.Outcome, e.Repeats)
	case e.DecidedBy != "" && e.DecidedBy != e.Actor:
		return fmt.Sprintf("%s, approved by %s", e.Outcome, e.DecidedBy)
	default:
		return e.Outcome
	}
}

func printEntry(p *printer, e wire.Entry) {
	fields := []string{
		"Decision", e.ID, "Time", stamp(e.Time), "Actor", via(e.Actor, e.Issuer), "Project", e.Project, "Task", e.Task,
		"What", e.Name, "Targets", join(e.Targets), "The agent says", e.Reason, "Effect", e.Effect,
	}
	for _, f := range e.Findings {
		fields = append(fields, "Because", describeFinding(f))
	}
	if e.Micros > 0 {
		fields = append(fields, "Took", (time.Duration(e.Micros) * time.Microsecond).String())
	}
	p.fields(append(fields, "Outcome", outcomeOf(e), "Note", e.Note, "Held call", e.HeldID,
		"Bundle", e.Bundle, "Roster", fmt.Sprint(e.Roster), "OPA", e.OPA)...)
	if p.document("Input", e.Input); e.Pruned {
		p.line("Input: pruned")
	}
}

func exportLedgerCommand() *cobra.Command {
	var f *wire.LedgerFilter
	var follow bool
	cmd := online("export", "Print decisions with their inputs as JSON Lines, oldest first", func(in invocation, c *client.Client) error {
		export, err := c.Export(in, *f, follow)
		if err != nil {
			return err
		}
		defer export.Close()
		if err := in.copyJSON(export); err != nil {
			return fmt.Errorf("the export is incomplete: %w", err)
		}
		return nil
	})
	f = filterFlags(cmd.Flags())
	cmd.Flags().BoolVar(&follow, "follow", false, "print new decisions as they come, instead of past ones")
	return cmd
}
