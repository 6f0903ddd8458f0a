package tools

import (
	"context"
	"fmt"
	"iter"
	"slices"

	"github.com/go-json-experiment/json"

	"remit/gateway"
	"remit/gateway/holds"
	"remit/gateway/input"
	"remit/gateway/roster"
)

// Builtin is a tool that the gateway itself provides.
type Builtin struct {
	Name       string
	Definition *Definition
	// Action is given the call's facts as far as they are the same for all tools.
	Action func(gateway.Caller, gateway.Facts) gateway.Action
	// Exists, if set, reports whether the team has the system that the tool works in.
	Exists func(*roster.Snapshot) bool
	// InWorkspace marks a tool that works on the files of a sandbox.
	InWorkspace bool
	// Access and Kind are as in [input.Builtin].
	Access input.Access
	Kind   string
}

// Builtins is a [gateway.Toolbox].
type Builtins []Builtin

// InOrder sorts the tools as [input.Builtins] has them, and any that it lacks
// last, so that what an agent is shown does not depend on the names of files.
func (box Builtins) InOrder() Builtins {
	place := func(t Builtin) int {
		if i := slices.IndexFunc(input.Builtins, func(b input.Builtin) bool { return b.Name == t.Name }); i >= 0 {
			return i
		}
		return len(input.Builtins)
	}
	slices.SortStableFunc(box, func(a, b Builtin) int { return place(a) - place(b) })
	return box
}

func (box Builtins) existing(s *roster.Snapshot) iter.Seq[Builtin] {
	return func(yield func(Builtin) bool) {
		for _, t := range box {
			if (t.Exists == nil || t.Exists(s)) && !yield(t) {
				return
			}
		}
	}
}

// Names returns the tools' names.
func (box Builtins) Names(s *roster.Snapshot) (names []string) {
	for t := range box.existing(s) {
		names = append(names, t.Name)
	}
	return names
}

// Tools implements [gateway.Toolbox].
func (box Builtins) Tools(s *roster.Snapshot, _ string) iter.Seq[gateway.Tool] {
	return func(yield func(gateway.Tool) bool) {
		for t := range box.existing(s) {
			listed := func() ([]byte, error) { return t.Definition.Listed(t.Name) }
			facts := input.Facts{Origin: input.FromBuiltin, Tool: t.Name}
			if !yield(gateway.Tool{Facts: facts, Definition: listed, InWorkspace: t.InWorkspace}) {
				return
			}
		}
	}
}

// Action implements [gateway.Toolbox].
func (box Builtins) Action(s *roster.Snapshot, caller gateway.Caller, call gateway.Call) gateway.Action {
	for t := range box.existing(s) {
		if t.Name == call.Name {
			return t.action(caller, call)
		}
	}
	return nil
}

// Resume implements [gateway.Toolbox].
func (box Builtins) Resume(_ context.Context, held holds.Call, args *input.Args) (gateway.Action, error) {
	for _, t := range box {
		if t.Name == held.Tool && held.Origin == input.FromBuiltin {
			return t.action(held.Caller, gateway.Call{Name: t.Name, Args: args}), nil
		}
	}
	return nil, nil
}

func (t Builtin) action(caller gateway.Caller, call gateway.Call) gateway.Action {
	return t.Action(caller, gateway.Facts{
		Facts:  input.Facts{Kind: input.KindTool, Origin: input.FromBuiltin, Tool: t.Name, Args: call.Args},
		Reason: call.Reason, Malformed: t.Definition.Check(call),
	})
}

// Spec describes a built-in tool to agents.
type Spec struct {
	Name, Description string
	Arguments         string // the members of its input schema's properties
	Required          []string
	ReadOnly          bool
}

// Builtin returns the tool, whose calls are made into actions by action.
func (s Spec) Builtin(action func(gateway.Caller, gateway.Facts) gateway.Action) Builtin {
	required, _ := json.Marshal(s.Required) // strings always encode
	return Builtin{Name: s.Name, Action: action, Definition: MustParse(fmt.Sprintf(`{
		"name": %q,
		"description": %q,
		"inputSchema": {"type": "object", "properties": {%s}, "required": %s, "additionalProperties": false},
		"annotations": {"readOnlyHint": %t}
	}`, s.Name, s.Description, s.Arguments, required, s.ReadOnly))}
}
