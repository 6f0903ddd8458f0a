package check

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"remit/gateway/input"
	"remit/gateway/roster"
)

// polarionCall is [input.Polarion] as a case writes it.
type polarionCall struct {
	Task    string   `json:"task"`
	Targets []target `json:"targets"`
	Users   []string `json:"users"` // the roster says which are bots
}

// A target may leave out what follows from its tool and its caller.
type target struct {
	input.Target

	Intact *bool `json:"intact"` // by default, whatever an agent made is as it left it
}

// facts returns nil for a tool that does not act in Polarion. The call may be nil.
func (c *polarionCall) facts(tool input.Builtin, s *roster.Snapshot, project string, at spot) *input.Polarion {
	if !tool.InPolarion() {
		if c != nil {
			at.report("only a call of a Polarion tool has facts about Polarion")
		}
		return nil
	}
	c = cmp.Or(c, &polarionCall{})
	facts := &input.Polarion{Task: c.Task}
	for i, t := range c.Targets {
		facts.Targets = append(facts.Targets, t.filled(tool, project, i+1))
		checkTarget(facts.Targets[i], s, at.in("targets", strconv.Itoa(i)))
	}
	for _, id := range c.Users {
		facts.Users = append(facts.Users, input.User{ID: id})
	}
	return facts
}

// filled returns a call's nth target with its defaults.
func (t target) filled(tool input.Builtin, project string, n int) input.Target {
	f := t.Target
	f.Access, f.Kind, f.Project = cmp.Or(f.Access, tool.Access), cmp.Or(f.Kind, tool.Kind), cmp.Or(f.Project, project)
	f.Intact = *cmp.Or(t.Intact, new(f.Maker != ""))
	switch {
	case f.ID != "":
	case f.Kind == input.Document:
		f.ID = fmt.Sprintf("_default/Document %d", n)
	case f.Access != input.Create:
		f.ID = fmt.Sprintf("%s-%d", f.Project, n)
	}
	return f
}

// checkTarget reports the slips that would otherwise make a case about another call than was meant.
func checkTarget(t input.Target, s *roster.Snapshot, at spot) {
	schema := inputSchema().Properties["polarion"].Properties["targets"].Items.Properties
	if known := schema["access"].Enum; !slices.Contains(known, string(t.Access)) {
		at.in("access").report("%q is not a kind of access%s", t.Access, oneOf(string(t.Access), known))
	}
	if known := schema["kind"].Enum; !slices.Contains(known, t.Kind) {
		at.in("kind").report("%q is not a kind of target%s", t.Kind, oneOf(t.Kind, known))
	}
	if t.Maker != "" {
		if agents := agentIDs(&s.Roster.Team); !slices.Contains(agents, t.Maker) {
			at.in("maker").report("%q is not an agent on the roster%s", t.Maker, cmp.Or(suggest(t.Maker, agents), "; leave maker out for a person's work"))
		}
	}
	if runs := t.Access == input.RunAction; runs && (t.Transition == nil || t.Transition.To == "") {
		at.in("transition").report("a workflow action needs transition: {to: …}")
	} else if !runs && t.Transition != nil {
		at.in("transition").report("only a target whose access is workflow has a transition")
	}
}
