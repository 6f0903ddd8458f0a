package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"remit/gateway/client"
	"remit/gateway/roster"
	"remit/gateway/wire"
)

// stateCommand returns a command that changes the status of what its argument names.
func stateCommand(use, short string, move func(in invocation, c *client.Client, verb string) (wire.State, error)) *cobra.Command {
	return online(use, short, func(in invocation, c *client.Client) error {
		state, err := move(in, c, in.cmd.Name())
		if err != nil {
			return err
		}
		return in.show(state, func() { in.line("%s is %s.", state.ID, state.Status) })
	})
}

func agentCommand() *cobra.Command {
	move := func(in invocation, c *client.Client, verb string) (wire.State, error) {
		return c.MoveAgent(in, in.args[0], verb)
	}
	return group("agent", "List, retire and restore agents",
		online("list", "List the pool", func(in invocation, c *client.Client) error {
			agents, err := c.Agents(in)
			return table(in.printer, agents, err, "ID STATUS ROLE MODEL CONNECTIONS", func(a wire.Agent) []string {
				return []string{a.ID, string(a.Status), a.Role, a.Model, join(a.Connections)}
			})
		}),
		stateCommand("retire ID", "Stop an agent in every project", move),
		stateCommand("restore ID", "Bring back a retired agent", move))
}

func engagementCommand() *cobra.Command {
	var project string
	list := online("list", "List engagements", func(in invocation, c *client.Client) error {
		engagements, err := c.Engagements(in, project)
		return table(in.printer, engagements, err, engagementHeadings, engagementCells)
	})
	list.Flags().StringVar(&project, "project", "", "only in this project")
	move := func(in invocation, c *client.Client, verb string) (wire.State, error) {
		agent, project, err := splitEngagement(in.args[0])
		if err != nil {
			return wire.State{}, err
		}
		return c.MoveEngagement(in, agent, project, verb)
	}
	return group("engagement", "List, pause and end agents' work in projects", list,
		stateCommand("pause AGENT/PROJECT", "Refuse the agent's calls in the project, from the next one on", move),
		stateCommand("resume AGENT/PROJECT", "Undo a pause", move),
		stateCommand("end AGENT/PROJECT", "Let the agent go from the project", move),
		stateCommand("rehire AGENT/PROJECT", "Take back an agent that was let go", move),
		editEngagementCommand())
}

const engagementHeadings = "ID STATUS SUPERVISOR DEPUTIES BUDGET_USD SPENT_USD CONNECTIONS"

func engagementCells(e wire.Engagement) []string {
	var grants []string
	for _, id := range slices.Sorted(maps.Keys(e.Connections)) {
		var terms []string
		for i, values := range [][]string{e.Connections[id].Scope, e.Connections[id].Resources, e.Connections[id].Prompts} {
			if len(values) > 0 {
				terms = append(terms, []string{"", "resources ", "prompts "}[i]+join(values))
			}
		}
		grants = append(grants, strings.TrimSuffix(fmt.Sprintf("%s (%s)", id, strings.Join(terms, "; ")), " ()"))
	}
	return []string{e.ID, string(e.Status), e.Supervisor, join(e.Deputies), e.Budget.String(), e.Spent.String(), join(grants)}
}

func splitEngagement(id string) (agent, project string, err error) {
	agent, project, ok := strings.Cut(id, "/")
	if !ok {
		err = fmt.Errorf("name an engagement as AGENT/PROJECT, not %q", id)
	}
	return agent, project, err
}

func editEngagementCommand() *cobra.Command {
	var edit wire.EngagementEdit
	cmd := online("edit AGENT/PROJECT", "Change an engagement's terms without a team file", func(in invocation, c *client.Client) error {
		agent, project, err := splitEngagement(in.args[0])
		if err != nil {
			return err
		}
		e, err := c.EditEngagement(in, agent, project, edit)
		if err != nil {
			return err
		}
		return in.show(e, func() { in.columns([][]string{strings.Fields(engagementHeadings), engagementCells(e)}) })
	})
	f := cmd.Flags()
	f.Func("supervisor", "the new supervisor's `id`", func(id string) error { edit.Supervisor = &id; return nil })
	f.Func("deputies", "all the deputies' `ids`, separated by commas", func(ids string) error { edit.Deputies = new(commas(ids)); return nil })
	f.Func("budget-usd", "the new budget, in `dollars`", func(text string) error {
		budget, err := roster.ParseUSD(text)
		edit.Budget = &budget
		return err
	})
	f.Func("calls-per-minute", "the new `limit`", func(text string) error {
		limit, err := strconv.Atoi(text)
		if edit.CallsPerMinute = &limit; err != nil {
			return errors.New("give a whole number")
		}
		return nil
	})
	f.Func("scope", "a connection's whole scope, as `CONNECTION=VALUE,VALUE`; may be repeated", func(text string) error {
		connection, values, ok := strings.Cut(text, "=")
		if !ok {
			return errors.New("write it as CONNECTION=VALUE,VALUE")
		}
		if edit.Scope == nil {
			edit.Scope = map[string][]string{}
		}
		edit.Scope[connection] = append(edit.Scope[connection], commas(values)...)
		return nil
	})
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if !slices.ContainsFunc([]string{"supervisor", "deputies", "budget-usd", "calls-per-minute", "scope"}, f.Changed) {
			return errors.New("say what to change: --supervisor, --deputies, --budget-usd, --calls-per-minute or --scope")
		}
		return nil
	}
	return cmd
}

func standingCommand() *cobra.Command {
	var project string
	list := online("list", "List standing approvals", func(in invocation, c *client.Client) error {
		standing, err := c.Standing(in, project)
		return table(in.printer, standing, err, "ID ENGAGEMENT CONNECTION TOOL BY SINCE", func(a roster.StandingApproval) []string {
			return []string{a.ID, roster.EngagementID(a.Agent, a.Project), a.Connection, a.Tool, a.By, stamp(a.Time)}
		})
	})
	list.Flags().StringVar(&project, "project", "", "only in this project")
	return group("standing", "List and revoke standing approvals", list,
		online("revoke ID", "Have the tool wait for approval again", func(in invocation, c *client.Client) error {
			a, err := c.RevokeStanding(in, in.args[0])
			if err != nil {
				return err
			}
			return in.show(a, func() { in.line("Revoked: %s.", a) })
		}))
}
