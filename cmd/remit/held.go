package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"remit/gateway/client"
	"remit/gateway/roster"
	"remit/gateway/wire"
)

func heldCommand() *cobra.Command {
	return group("held", "See and decide the calls that wait for a person", listHeldCommand(),
		online("show ID", "Show a held call, with every argument", func(in invocation, c *client.Client) error {
			h, err := c.Held(in, in.args[0])
			if err != nil {
				return err
			}
			return in.show(h, func() { printHeld(in.printer, h) })
		}),
		approveCommand(), denyCommand())
}

func listHeldCommand() *cobra.Command {
	var f wire.HeldFilter
	cmd := online("list", "List held calls, those that need a person first", func(in invocation, c *client.Client) error {
		held, err := c.HeldCalls(in, f)
		if len(held) > 0 && int64(len(held)) == f.Limit {
			defer in.note("These are the first %d; --limit shows more.", f.Limit)
		}
		return table(in.printer, held, err, "ID STATUS HELD ENGAGEMENT TOOL TARGETS AGENT'S_REASON", func(h wire.Held) []string {
			return []string{h.ID, h.Status, stamp(h.Created), roster.EngagementID(h.Agent, h.Project), h.Tool, brief(join(h.Targets)), brief(h.Reason)}
		})
	})
	cmd.Flags().StringVar(&f.Status, "status", "", "only with this status, such as pending")
	cmd.Flags().StringVar(&f.Agent, "agent", "", "only of this agent")
	cmd.Flags().StringVar(&f.Project, "project", "", "only in this project")
	cmd.Flags().Int64Var(&f.Limit, "limit", 100, "at most this many")
	return cmd
}

func printHeld(p *printer, h wire.Held) {
	fields := []string{
		"Held call", h.ID, "Status", h.Status, "Note", h.Note, "Tool", h.Tool,
		"Agent", roster.EngagementID(h.Agent, h.Project), "Task", h.Task, "Held", stamp(h.Created),
	}
	if h.Status == "pending" {
		fields = append(fields, "Expires", stamp(h.Expires))
	}
	for _, f := range h.Findings {
		fields = append(fields, "Held because", describeFinding(f))
	}
	for _, a := range h.Approvals {
		fields = append(fields, "Approved by", via(a.Person, a.Issuer)+", "+stamp(a.Time))
	}
	if h.Status == "denied" {
		fields = append(fields, "Denied by", h.DecidedBy)
	}
	p.fields(append(fields, "Digest", h.Digest, "The agent says", h.Reason)...)
	p.document("Arguments", h.Args)
	p.document("Result", h.Result)
}

func describeFinding(f wire.Finding) string {
	text := fmt.Sprintf("%s (%s)", f.Reason, f.Rule)
	if a := f.Approvers; a != nil {
		if text += fmt.Sprintf("; approvers needed: %d", max(1, a.Count)); a.Role != "" {
			text += ", with the role " + a.Role
		}
	}
	return text
}

func approveCommand() *cobra.Command {
	var a wire.Approve
	cmd := online("approve ID", "Approve a held call, and run it", func(in invocation, c *client.Client) error {
		if a.Digest == "" { // an id never comes to stand for another call, so this is the one that was shown
			shown, err := c.Held(in, in.args[0])
			if err != nil {
				return err
			}
			a.Digest = shown.Digest
		}
		h, err := c.Approve(in, in.args[0], a)
		if err != nil {
			return err
		}
		return cmp.Or(in.show(h, func() { printApproved(in.printer, h) }), passes(h.Status == "done" || h.Status == "pending"))
	})
	cmd.Flags().BoolVar(&a.Always, "always", false, "also let this engagement call this tool without asking again")
	cmd.Flags().StringVar(&a.Digest, "digest", "", "approve only if the call has this digest")
	return cmd
}

func printApproved(p *printer, h wire.Held) {
	switch h.Status {
	case "pending":
		p.line("Your approval is recorded. Held call %s is still pending, since it needs more:", h.ID)
		for _, f := range h.Findings {
			p.line("  %s", describeFinding(f))
		}
	case "done":
		p.line("Held call %s is approved and done.", h.ID)
	case "stale":
		p.line("Held call %s is stale, and did not run: %s", h.ID, h.Note)
	default:
		p.line("Held call %s is approved, and its outcome is %s: %s", h.ID, h.Status, h.Note)
	}
	p.document("Result", h.Result)
}

func denyCommand() *cobra.Command {
	var note string
	cmd := online("deny ID", "Deny a held call", func(in invocation, c *client.Client) error {
		h, err := c.Deny(in, in.args[0], note)
		if err != nil {
			return err
		}
		return in.show(h, func() { in.line("Held call %s is denied.", h.ID) })
	})
	cmd.Flags().StringVar(&note, "note", "", "`text` that tells the agent what to do instead (required)")
	_ = cmd.MarkFlagRequired("note")
	return cmd
}
