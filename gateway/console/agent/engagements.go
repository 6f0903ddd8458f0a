package agent

import (
	"fmt"
	"net/http"
	"slices"

	"remit/gateway/console/frame"
	"remit/gateway/ops"
)

type agentsPage struct {
	Project    string
	Placements []ops.Placement
	Pager      frame.Pager
	MayHire    bool
}

func listAgents(v *frame.Visit) (*agentsPage, error) {
	v.Project = v.URL.Query().Get("project")
	v.Watch(ops.Interest{Project: v.Project})
	all, err := v.Placements(v.Context(), v.Project)
	p := &agentsPage{Project: v.Project, MayHire: v.May(v.Context(), "roster.apply", v.Project)}
	p.Placements, p.Pager = frame.Paged(v, all)
	return p, err
}

// moves has the words for each of [ops.Moves].
var moves = map[string]struct{ Label, Icon, Question, done string }{
	"pause":  {"Pause", "pause", "", "%s is paused in %s. Its tasks wait until you resume it."},
	"resume": {"Resume", "play", "", "%s is at work in %s again."},
	"rehire": {"Rehire", "play", "Take it back on its earlier terms, standing approvals included?", "%s is back in %s, on its earlier terms."},
	"end": {
		"Let go", "signout", "Let this agent go? Its calls are refused at once, and its Polarion user loses its roles in this project.",
		"%s was let go from %s.",
	},
}

type offeredMove struct{ Verb, Label, Icon, Question string }

func movesFor(v *frame.Visit, p *ops.Placement) (offered []offeredMove) {
	for _, m := range ops.Moves {
		if words := moves[m.Verb]; m.Leaves(p.Own) && v.MayOnEngagement(v.Context(), "engagement."+m.Verb, p.Agent, p.Project) {
			offered = append(offered, offeredMove{m.Verb, words.Label, words.Icon, words.Question})
		}
	}
	return offered
}

func move(v *frame.Visit, _ struct{}) (frame.Done, error) {
	agent, project := named(v)
	i := slices.IndexFunc(ops.Moves, func(m ops.Move) bool { return m.Verb == v.PathValue("move") })
	if i < 0 {
		return frame.Done{}, frame.Fail(http.StatusNotFound, "There is no such action.")
	}
	_, err := v.MoveEngagement(v.Context(), agent, project, ops.Moves[i])
	return frame.Done{Notice: fmt.Sprintf("The agent "+moves[ops.Moves[i].Verb].done, agent, project)}, err
}

func remove(v *frame.Visit, _ struct{}) (frame.Done, error) {
	agent, project := named(v)
	done := frame.Done{To: "/agents", Notice: fmt.Sprintf("The engagement of %s in %s is removed.", agent, project)}
	return done, v.RemoveEngagement(v.Context(), agent, project)
}
