package input

import (
	"slices"
	"strings"

	"remit/gateway/roster"
)

// Builtin is what the policy's tooling, which runs without the tools, knows of
// a built-in tool. It serves to make up realistic calls, and decides nothing.
type Builtin struct {
	Name string

	// What a Polarion tool does to its main target, and what that is. Other tools have neither.
	Access Access
	Kind   string

	InWorkspace bool     // its calls and offers have [Workspace] facts
	Arguments   []string // their names; nil for a Polarion tool
}

// InPolarion reports whether the tool's calls have [Polarion] facts.
func (b Builtin) InPolarion() bool { return b.Access != "" }

// InTeamwork reports whether the tool's calls have [Teamwork] facts.
func (b Builtin) InTeamwork() bool {
	return b.Arguments != nil && !strings.HasPrefix(b.Name, "check_") && !b.InWorkspace
}

// NamesSubtask reports whether those facts describe a sub-task.
func (b Builtin) NamesSubtask() bool {
	return b.Name == "review_subtask" || b.Name == "answer_teammate"
}

// TeammateOf returns what the roster says about an agent that the caller delegates to.
func TeammateOf(s *roster.Snapshot, caller Caller, id string) *Teammate {
	own, _ := s.Engagement(caller.Agent, caller.Project)
	_, status := s.Agent(id)
	_, engaged := s.Engagement(id, caller.Project)
	return &Teammate{
		ID: id, Listed: own != nil && slices.Contains(own.DelegatesTo, id),
		Active: status == roster.Active && (engaged == roster.Active || engaged == roster.Paused),
	}
}

// BuiltinNamed returns the built-in tool of that name, or the zero value.
func BuiltinNamed(name string) Builtin {
	if i := slices.IndexFunc(Builtins, func(b Builtin) bool { return b.Name == name }); i >= 0 {
		return Builtins[i]
	}
	return Builtin{}
}

// BuiltinFor returns a tool whose calls can have such a target, or the zero value.
func BuiltinFor(access Access, kind string) (found Builtin) {
	switch access { // these two are no tool's main access
	case LinkTo:
		access = LinkFrom
	case ListActions:
		access = RunAction
	}
	for _, b := range slices.Backward(Builtins) {
		if b.InPolarion() && b.Access == access && (b.Kind == kind || found.Kind != kind) {
			found = b
		}
	}
	return found
}
