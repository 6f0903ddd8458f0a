package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"remit/gateway/client"
	"remit/gateway/plain"
	"remit/gateway/roster"
	"remit/gateway/wire"
)

func runCommand() *cobra.Command {
	return group("run", "See an agent's runs, with their cost and calls",
		online("list TASK", "List a task's runs, oldest first", func(in invocation, c *client.Client) error {
			runs, err := c.Runs(in, in.args[0])
			return table(in.printer, runs, err, "ID STATUS STARTED MODEL MODEL_CALLS COST_USD LEFT_TASK NOTE", func(r wire.Run) []string {
				return []string{r.ID, r.Status, stamp(r.Started), r.Model, fmt.Sprint(r.Usage.Calls), r.Usage.Cost.String(), r.Left, brief(r.Note)}
			})
		}),
		online("show ID", "Show a run with its usage and its calls of tools, git and websites", func(in invocation, c *client.Client) error {
			r, err := c.Run(in, in.args[0])
			if err != nil {
				return err
			}
			return in.show(r, func() { printRun(in.printer, r) })
		}))
}

func printRun(p *printer, r wire.Run) {
	p.fields("Run", r.ID, "Status", r.Status, "Note", r.Note, "Task", r.Task, "Agent", roster.EngagementID(r.Agent, r.Project),
		"Model", r.Model, "Harness", r.Harness, "Runner", r.Runner, "Started", stamp(r.Started), "Ended", stamp(r.Ended),
		"Left the task", r.Left, "Used", describeUsage(r.Usage))
	if len(r.Calls) == 0 {
		return
	}
	lines := [][]string{strings.Fields(entryHeadings)}
	for _, e := range r.Calls {
		lines = append(lines, entryCells(e))
	}
	p.line("Calls:")
	p.columns(lines)
}

func describeUsage(u wire.Usage) string {
	if u.Calls == 0 {
		return ""
	}
	return fmt.Sprintf("$%s in %s; tokens: %d in, %d from the cache, %d to it, %d out",
		u.Cost, plain.Count(int(u.Calls), "model call"), u.Input, u.CacheRead, u.CacheWrite, u.Output)
}

func transcriptCommand() *cobra.Command {
	return online("transcript ID", "Print a task's conversation with its model; each read is recorded", func(in invocation, c *client.Client) error {
		transcript, err := c.Transcript(in, in.args[0])
		if err != nil {
			return err
		}
		return in.show(transcript, func() { printTranscript(in.printer, transcript.Events) })
	})
}

func printTranscript(p *printer, events []wire.RunEvent) {
	if len(events) == 0 {
		p.note("No runner has worked on it.")
	}
	run := ""
	for _, e := range events {
		if e.Run != run {
			run = e.Run
			p.line("Run %s:", run)
		}
		kind := string(e.Kind)
		if e.IsError {
			kind += " (an error)"
		}
		p.line("  %s  %s", stamp(e.Time), kind)
		p.quote(e.Text)
		for _, call := range e.Calls {
			p.line("    calls %s %s", call.Tool, call.Arguments)
		}
	}
}
