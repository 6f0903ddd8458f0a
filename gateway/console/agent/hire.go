package agent

import (
	"slices"

	"remit/gateway/console/frame"
	"remit/gateway/ops"
	"remit/gateway/roster"
)

type choice struct {
	Agent   string `form:"agent,required"`
	Project string `form:"project,required"`
}

type poolPage struct {
	choice
	Agents   []candidate
	Projects []string
}

type candidate struct {
	roster.Agent
	Projects []string // in which it works already
}

func showPool(v *frame.Visit) (*poolPage, error) {
	p := &poolPage{choice: choice{v.URL.Query().Get("agent"), v.URL.Query().Get("project")}}
	team, err := v.Candidates(v.Context(), "", p.Project, true)
	if err != nil {
		return nil, err
	}
	working := map[string][]string{}
	p.Projects = v.Projects(v.Context())
	for _, e := range team.Roster.Team.Engagements {
		if _, status := team.Engagement(e.Agent, e.Project); status != roster.Ended && slices.Contains(p.Projects, e.Project) {
			working[e.Agent] = append(working[e.Agent], e.Project)
		}
	}
	for _, a := range team.Roster.Team.Agents {
		if _, status := team.Agent(a.ID); status == roster.Active {
			p.Agents = append(p.Agents, candidate{a, working[a.ID]})
		}
	}
	return p, nil
}

func choose(v *frame.Visit, c choice) (frame.Done, error) {
	team, err := v.Candidates(v.Context(), c.Agent, c.Project, true)
	if err != nil {
		return frame.Done{}, err
	} else if err := roster.CheckID(c.Project); err != nil {
		return frame.Done{}, frame.Invalid("project", "The project %v", err)
	}
	offer := ops.Offer{Engagement: roster.Engagement{Agent: c.Agent, Project: c.Project}, Hire: true}
	return frame.Done{To: under("/hire", c.Agent, c.Project) + "/terms"}, offer.Fits(team)
}

func showHired(v *frame.Visit) (*ops.Placement, error) {
	agent, project := named(v)
	v.Project = project
	v.Watch(ops.Interest{Project: project})
	if _, err := v.Candidates(v.Context(), agent, project, true); err != nil {
		return nil, err
	}
	return v.Placement(v.Context(), agent, project)
}
