package check

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"remit/gateway/input"
	"remit/gateway/roster"
)

// team reads the document's roster, with every tool's definition accepted.
func (d *document) team() *roster.Roster {
	team, err := readTeam(d.name, d.roster)
	if err != nil {
		d.problems = append(d.problems, problemsOf(err)...)
		return nil
	}
	checkSkills(d.at("roster", "skills"))
	for _, c := range team.Team.Connections {
		team.Reviews[c.ID] = map[string]roster.Review{}
		for tool := range c.Tools {
			team.Reviews[c.ID][tool] = roster.Review{Status: roster.Accepted}
		}
	}
	return team
}

// checkSkills reports the tools that skills list in vain.
func checkSkills(skills spot) {
	for _, skill := range membersOf(skills.node) {
		tools := skills.in(skill.key.Value, "tools")
		for _, tool := range membersOf(tools.node) {
			builtin(tool.value.Value, &roster.Team{}, tools.in(tool.key.Value))
		}
	}
}

func readTeam(name string, text []byte) (*roster.Roster, error) {
	empty := new(roster.Roster).Clone()
	if text == nil {
		return empty, nil
	}
	file, err := roster.Parse(name, text)
	if err != nil {
		return nil, err
	}
	team, _, err := empty.Apply(file, roster.ApplyOptions{})
	return team, err
}

// state is what people have decided since the team file was applied.
type state struct {
	Retired  []string `json:"retired"`  // agents
	Paused   []string `json:"paused"`   // engagements, as agent/project
	Ended    []string `json:"ended"`    // engagements
	Disabled []string `json:"disabled"` // connections
	Frozen   bool     `json:"frozen"`   // the whole gateway, after a restore

	Standing map[string][]string `json:"standing"` // tools, by engagement
	Reviews  map[string]string   `json:"reviews"`  // by tool
}

func (s *state) apply(r *roster.Roster, at spot) {
	if s.Frozen {
		r.Frozen = new(roster.Freeze)
	}
	engagements := idsOf(r.Team.Engagements, (*roster.Engagement).ID)
	stop(r.Agents, s.Retired, roster.Retired, agentIDs(&r.Team), at)
	stop(r.Engagements, s.Paused, roster.Paused, engagements, at)
	stop(r.Engagements, s.Ended, roster.Ended, engagements, at)
	stop(r.Connections, s.Disabled, roster.Disabled, connectionIDs(&r.Team), at)
	for _, id := range slices.Sorted(maps.Keys(s.Standing)) {
		at := at.in("standing", id)
		requireOnRoster(id, engagements, at)
		agent, project, _ := strings.Cut(id, "/")
		for _, name := range s.Standing[id] {
			connection, tool := listedTool(r, name, at)
			r.Standing = append(r.Standing, roster.StandingApproval{Agent: agent, Project: project, Connection: connection, Tool: tool})
		}
	}
	for name, status := range s.Reviews {
		review(r, name, strings.ToLower(status), at.in("reviews", name))
	}
}

func stop(statuses map[string]roster.Status, ids []string, status roster.Status, known []string, at spot) {
	for i, id := range ids {
		requireOnRoster(id, known, at.in(string(status), strconv.Itoa(i)))
		statuses[id] = status
	}
}

func review(r *roster.Roster, name, status string, at spot) {
	if known := inputSchema().Properties["terms"].Properties["review"].Enum; !slices.Contains(known, status) {
		at.report("%q is not the status of a review%s", status, oneOf(status, known))
	}
	if connection, tool := listedTool(r, name, at); r.Reviews[connection] != nil {
		r.Reviews[connection][tool] = roster.Review{Status: roster.ReviewStatus(status)}
	}
}

// listedTool splits the name of a tool that the roster must list.
func listedTool(r *roster.Roster, name string, at spot) (connection, tool string) {
	requireOnRoster(name, slices.Sorted(maps.Keys(connectionTools(&r.Team))), at)
	connection, tool, _ = strings.Cut(name, input.Separator)
	return connection, tool
}

func requireOnRoster(id string, known []string, at spot) {
	if !slices.Contains(known, id) {
		at.report("%q is not on the roster%s", id, suggest(id, known))
	}
}

func agentIDs(team *roster.Team) []string {
	return idsOf(team.Agents, func(a *roster.Agent) string { return a.ID })
}

func connectionIDs(team *roster.Team) []string {
	return idsOf(team.Connections, func(c *roster.Connection) string { return c.ID })
}

func idsOf[E any](entries []E, id func(*E) string) []string {
	ids := make([]string, len(entries))
	for i := range entries {
		ids[i] = id(&entries[i])
	}
	return ids
}
