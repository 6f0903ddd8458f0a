package admin

import (
	"maps"
	"slices"

	"remit/gateway/console/frame"
	"remit/gateway/ops"
	"remit/gateway/roster"
)

var agents = noun[roster.Agent]{kind{"/admin/agents", "Agent pool", "agent"}, func(a *roster.Agent) *string { return &a.ID }, agentForm}

var agentRoutes = append(agents.routes(),
	frame.Page(agents.Path, "agents", watchRoster),
	frame.Page(agents.Path+"/{id}", "agent", showAgent),
	button(agents.Path+"/{id}/retire", "Retired. It gets no work in any project.", func(v *frame.Visit, id string) error { return errOf(v.Retire(v.Context(), id)) }),
	button(agents.Path+"/{id}/restore", "Restored.", func(v *frame.Visit, id string) error { return errOf(v.Restore(v.Context(), id)) }),
)

func agentForm(d *desk, a *roster.Agent) []group {
	models := []option{{Label: "None: it brings its own"}}
	for _, p := range d.Team.Providers {
		for _, name := range slices.Sorted(maps.Keys(p.Models)) {
			models = including(models, p.ID+":"+name)
		}
	}
	var known, connected []option
	for _, s := range d.Team.Skills {
		o := option{Value: s.ID, Label: s.ID}
		if !s.Approved {
			o.Note = "Not approved yet"
		}
		known = append(known, o)
	}
	for _, c := range d.Team.Connections {
		connected = including(connected, c.ID)
	}
	bot := orZero(a.Polarion)
	keepBot := func() {
		if a.Polarion = &bot; bot == (roster.BotUser{}) {
			a.Polarion = nil
		}
	}
	return []group{
		{Title: "Agent", Fields: []field{
			text("role", "Role", &a.Role).hint("Such as Requirements engineer. It signs its comments with this."),
			choice("model", "Model", &a.Model, models...),
			choice("harness", "Harness", &a.Harness, option{Label: "Default (built-in)"}, option{Value: roster.HarnessBuiltin, Label: "Built-in"},
				option{Value: roster.HarnessClaudeCode, Label: "Claude Code, in a sandbox"}, option{Value: roster.HarnessCodex, Label: "Codex, in a sandbox"}),
		}},
		{Title: "Skills and connections", Hint: "A connection is usable in a project only once the agent is granted it there.", Fields: []field{
			boxes("skills", "Skills", &a.Skills, known...).blank("None"),
			boxes("connections", "Connections", &a.Connections, connected...).blank("None"),
			choice("unprefixed", "Tools without a prefix", &a.Unprefixed, append([]option{{Label: "None"}}, connected...)...).
				hint("This connection's tools keep their own names, for a client that expects them."),
		}},
		{Title: "Polarion account", Hint: "The agent acts in Polarion as a bot user of its own, which the set-up creates.", Rare: d.Team.Polarion == nil, Fields: []field{
			text("polarion.user", "Bot user", &bot.User).then(keepBot),
			secretName("polarion.secret", &bot.Secret).then(keepBot),
		}},
	}
}

// watchRoster is a page that lists entries.
func watchRoster(v *frame.Visit) (*desk, error) {
	v.Watch(ops.Interest{})
	return openDesk(v)
}

// An agentRow is an agent with where it works.
type agentRow struct {
	roster.Agent
	Status      roster.Status
	Engagements []engagementRow
}

type engagementRow struct {
	roster.Engagement
	Status roster.Status
}

// Pool lists the agents.
func (d *desk) Pool() (rows []agentRow) {
	engagements := map[string][]engagementRow{}
	for _, e := range d.Team.Engagements {
		_, status := d.Engagement(e.Agent, e.Project)
		engagements[e.Agent] = append(engagements[e.Agent], engagementRow{e, status})
	}
	for _, a := range d.Team.Agents {
		_, status := d.Agent(a.ID)
		rows = append(rows, agentRow{a, status, engagements[a.ID]})
	}
	return rows
}

// agentsWith returns the ids of the agents of which something is true.
func (d *desk) agentsWith(has func(roster.Agent) bool) (ids []string) {
	for _, a := range d.Team.Agents {
		if has(a) {
			ids = append(ids, a.ID)
		}
	}
	return ids
}

type agentPage struct {
	*entry[roster.Agent]
	Row        agentRow
	Credential *credential
	Tokens     *tokenList
}

func showAgent(v *frame.Visit) (p agentPage, err error) {
	if p.entry, err = agents.open(v); err != nil {
		return p, err
	}
	pool := p.Pool()
	p.Row = pool[slices.IndexFunc(pool, func(row agentRow) bool { return row.ID == p.ID })]
	if p.Credential, err = p.credential(orZero(p.Entry.Polarion).Secret); err != nil {
		return p, err
	}
	p.Tokens, err = p.tokensOf(tokenFilter{Agent: p.ID})
	return p, err
}
