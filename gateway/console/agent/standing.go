package agent

import (
	"fmt"
	"slices"

	"remit/gateway/console/frame"
	"remit/gateway/ops"
	"remit/gateway/roster"
)

type standingTable struct {
	Agent, Project string // that it is narrowed to
	Rows           []standingRow
	Pager          frame.Pager
}

type standingRow struct {
	roster.StandingApproval
	MayRevoke bool
}

func listStanding(v *frame.Visit) (*standingTable, error) {
	v.Project = v.URL.Query().Get("project")
	v.Watch(ops.Interest{Project: v.Project})
	return standingOf(v, "", v.Project)
}

// standingOf lists approvals, newest first. Agent and project may be "".
func standingOf(v *frame.Visit, agent, project string) (*standingTable, error) {
	all, err := v.Standing(v.Context(), project)
	all = slices.DeleteFunc(all, func(a roster.StandingApproval) bool { return agent != "" && a.Agent != agent })
	slices.Reverse(all)
	t := &standingTable{Agent: agent, Project: project}
	all, t.Pager = frame.Paged(v, all)
	for _, a := range all {
		t.Rows = append(t.Rows, standingRow{a, v.MayRevoke(v.Context(), a)})
	}
	return t, err
}

func revoke(v *frame.Visit, _ struct{}) (frame.Done, error) {
	a, err := v.RevokeStanding(v.Context(), v.PathValue("id"))
	if err != nil {
		return frame.Done{}, err
	}
	return frame.Done{Notice: fmt.Sprintf("Revoked. Calls of %s by %s in %s wait for approval again.", a.Tool, a.Agent, a.Project)}, nil
}
