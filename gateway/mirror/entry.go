package mirror

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"remit/gateway/alm"
	"remit/gateway/memory"
	"remit/gateway/plain"
	"remit/gateway/roster"
	"remit/gateway/wire"
	"remit/polarion"
)

// An entry is a part of the roster, or a memory, as its item shows it.
type entry struct {
	itemType, name string
	values         polarion.Values // but for the definition
	team           *roster.Team    // that has only this entry; nil if it has no definition
}

// The name of the one item of [alm.TypeTeam], and the state of an item whose entry is no more.
const (
	theTeam = "team"
	removed = "removed"
)

func newEntry(itemType, name, state string, team *roster.Team, about ...string) entry {
	return entry{itemType, name, polarion.Values{
		"title": polarion.ValueOf(name), "description": polarion.ValueOf(paragraphs(about...)), alm.FieldState: polarion.ValueOf(state),
	}, team}
}

// entriesOf returns the entries that belong in a project.
func (m *Mirror) entriesOf(s *roster.Snapshot, project string) (entries []entry, _ error) {
	if config := s.Roster.Team.Polarion; config != nil && config.Pool == project {
		entries = poolEntries(s)
	}
	for _, e := range s.Roster.Team.Engagements {
		if _, status := s.Engagement(e.Agent, e.Project); e.Project == project {
			about := fmt.Sprintf("The agent %s works here under %s.", e.Agent, e.Supervisor)
			entries = append(entries, newEntry(alm.TypeEngagement, e.ID(), string(status), &roster.Team{Engagements: []roster.Engagement{e}}, about, standingOf(s, e), howToEdit))
		}
	}
	memories, err := memory.List(m.g.Store, wire.MemoryFilter{Project: project, Status: wire.MemoryApproved})
	for _, one := range memories {
		e := newEntry(alm.TypeMemory, one.ID, one.Status, nil, one.Text,
			fmt.Sprintf("For the %s. Proposed by the agent %s, and approved by %s. An edit here has no effect.", one.For, one.Agent, one.DecidedBy))
		e.values["title"], e.values[alm.FieldAgent] = polarion.ValueOf(plain.Line(plain.Shorten(one.Text, 120))), polarion.ValueOf(one.Agent)
		entries = append(entries, e)
	}
	return entries, err
}

const howToEdit = "An edit of the definition has no effect until an admin runs: remit apply --from-polarion"

func poolEntries(s *roster.Snapshot) []entry {
	team := s.Roster.Team
	people := roster.Team{People: team.People, Providers: slices.Clone(team.Providers)}
	for i, p := range people.Providers {
		people.Providers[i].URL = withoutQuery(p.URL)
	}
	entries := []entry{newEntry(alm.TypeTeam, theTeam, string(roster.Active), &people, "The people and the model providers.", howToEdit)}
	entries[0].values[alm.FieldProjects] = polarion.ValueOf(strings.Join(workProjects(s), " "))
	for _, skill := range team.Skills {
		state := "not approved"
		if skill.Approved {
			state = "approved"
		}
		entries = append(entries, newEntry(alm.TypeSkill, skill.ID, state, &roster.Team{Skills: []roster.Skill{skill}}, skill.Instructions, howToEdit))
	}
	for _, c := range team.Connections {
		_, status := s.Connection(c.ID)
		c.URL, c.Git, c.GitHubAPI, c.Env = withoutQuery(c.URL), withoutQuery(c.Git), withoutQuery(c.GitHubAPI), maps.Clone(c.Env)
		for name := range c.Env {
			c.Env[name] = withheld
		}
		entries = append(entries, newEntry(alm.TypeConnection, c.ID, string(status), &roster.Team{Connections: []roster.Connection{c}}, howToEdit))
	}
	for _, a := range team.Agents {
		_, status := s.Agent(a.ID)
		entries = append(entries, newEntry(alm.TypeAgent, a.ID, string(status), &roster.Team{Agents: []roster.Agent{a}}, a.Role, howToEdit))
	}
	return entries
}

func standingOf(s *roster.Snapshot, e roster.Engagement) string {
	var lines strings.Builder
	for _, a := range s.Roster.Standing {
		if a.Agent == e.Agent && a.Project == e.Project {
			fmt.Fprintf(&lines, "\n%s of %s, given by %s, %s", a.Tool, a.Connection, a.By, stamp(a.Time))
		}
	}
	return "Standing approvals:" + cmp.Or(lines.String(), " none")
}
