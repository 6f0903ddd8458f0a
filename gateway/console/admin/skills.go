package admin

import (
	"slices"

	"remit/gateway/console/frame"
	"remit/gateway/roster"
)

var skills = noun[roster.Skill]{kind{"/admin/skills", "Skills", "skill"}, func(s *roster.Skill) *string { return &s.ID }, skillForm}

var skillRoutes = append(skills.routes(),
	frame.Page(skills.Path, "skills", watchRoster),
	frame.Page(skills.Path+"/{id}", "skill", skills.open),
	approval("approve", true, "Approved. Its agents have it from their next run on."),
	approval("withdraw", false, "The approval is withdrawn."),
)

func skillForm(d *desk, s *roster.Skill) []group {
	state := "It has no effect until it is approved."
	if s.Approved {
		state = "It is approved and stays so, which means that a change takes effect when you save it."
	}
	tools := including(nil, slices.Sorted(slices.Values(d.v.BuiltinTools()))...)
	return []group{{Title: "Skill", Hint: state, Fields: []field{
		text("instructions", "Instructions", &s.Instructions).as(areaControl).blank("None"),
		boxes("tools", "Built-in tools", &s.Tools, tools...).blank("None").
			hint("The policy gives every agent some of these in any case, and adds others to create_work_item and delegate."),
	}}}
}

// approval is of the very text that the person has read.
func approval(verb string, approved bool, notice string) frame.Route {
	return frame.Action(skills.Path+"/{id}/"+verb, func(v *frame.Visit, s seen) (frame.Done, error) {
		return frame.Done{Notice: notice}, skills.edit(v, s, func(skill *roster.Skill) error { skill.Approved = approved; return nil })
	})
}

// Skilled returns the agents that have a skill.
func (d *desk) Skilled(skill string) []string {
	return d.agentsWith(func(a roster.Agent) bool { return slices.Contains(a.Skills, skill) })
}
