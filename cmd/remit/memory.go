package main

import (
	"slices"

	"github.com/spf13/cobra"

	"remit/gateway/client"
	"remit/gateway/roster"
	"remit/gateway/wire"
)

func memoryCommand() *cobra.Command {
	var f wire.MemoryFilter
	list := online("list", "List memories, oldest first", func(in invocation, c *client.Client) error {
		memories, err := c.Memories(in, f)
		if !in.asJSON && slices.ContainsFunc(memories, func(m wire.Memory) bool { return m.Status == wire.MemoryProposed }) {
			defer in.note("To decide one: remit memory approve ID [--text TEXT] [--for team], or remit memory reject ID")
		}
		return table(in.printer, memories, err, "ID STATUS PROPOSED_BY FOR DECIDED_BY TEXT", func(m wire.Memory) []string {
			return []string{m.ID, m.Status, roster.EngagementID(m.Agent, m.Project), m.For, m.DecidedBy, m.Text} // whole, since it is approved from here
		})
	})
	list.Flags().StringVar(&f.Status, "status", "", "only proposed, approved or rejected")
	list.Flags().StringVar(&f.Project, "project", "", "only in this project")

	var edit wire.MemoryEdit
	approve := online("approve ID", "Put a memory in its agents' instructions, from their next run on", func(in invocation, c *client.Client) error {
		m, err := c.ApproveMemory(in, in.args[0], edit)
		if err != nil {
			return err
		}
		return in.show(m, func() {
			whom := m.Agent
			if m.For == wire.ForTeam {
				whom = "every agent"
			}
			in.line("Memory %s is approved, for %s in %s:", m.ID, whom, m.Project)
			in.quote(m.Text)
		})
	})
	approve.Flags().StringVar(&edit.Text, "text", "", "approve this `text` in place of the agent's")
	approve.Flags().StringVar(&edit.For, "for", "", "`whom` it is for: agent, or team for every agent in the project")

	return group("memory", "Review the rules that agents propose for their future work", list, approve,
		online("reject ID", "Turn a memory down, or take an approved one out of use", func(in invocation, c *client.Client) error {
			m, err := c.RejectMemory(in, in.args[0])
			if err != nil {
				return err
			}
			return in.show(m, func() { in.line("Memory %s is rejected.", m.ID) })
		}))
}
