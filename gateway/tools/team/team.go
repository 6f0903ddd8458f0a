// Package team has the built-in tools through which an agent works with people.
// Each tool has a file of its own, and a line in [New].
package team

import (
	"context"
	"iter"

	"remit/gateway"
	"remit/gateway/holds"
	"remit/gateway/input"
	"remit/gateway/roster"
	"remit/gateway/tools"
)

// Toolbox is a [gateway.Toolbox].
type Toolbox []tool

type tool struct {
	name       string
	definition *tools.Definition
	// action is given the call's facts as far as they are the same for all tools.
	action func(gateway.Facts) gateway.Action
}

// New returns the tools. Links to held calls start with publicURL.
func New(g *gateway.Gateway, publicURL string) Toolbox {
	return Toolbox{checkHeldCall(g, publicURL)}
}

// Names returns the tools' names.
func (box Toolbox) Names() (names []string) {
	for _, t := range box {
		names = append(names, t.name)
	}
	return names
}

// Tools implements [gateway.Toolbox].
func (box Toolbox) Tools(*roster.Snapshot, string) iter.Seq[gateway.Tool] {
	return func(yield func(gateway.Tool) bool) {
		for _, t := range box {
			listed := func() ([]byte, error) { return t.definition.Listed(t.name) }
			if !yield(gateway.Tool{Facts: input.Facts{Origin: input.FromBuiltin, Tool: t.name}, Definition: listed}) {
				return
			}
		}
	}
}

// Action implements [gateway.Toolbox].
func (box Toolbox) Action(_ *roster.Snapshot, _ gateway.Caller, call gateway.Call) gateway.Action {
	for _, t := range box {
		if t.name == call.Name {
			return t.action(gateway.Facts{
				Facts:  input.Facts{Kind: input.KindTool, Origin: input.FromBuiltin, Tool: t.name, Args: call.Args},
				Reason: call.Reason, Malformed: t.definition.Check(call),
			})
		}
	}
	return nil
}

// Resume implements [gateway.Toolbox].
func (box Toolbox) Resume(_ context.Context, held holds.Call, args *input.Args) (gateway.Action, error) {
	if held.Origin != input.FromBuiltin {
		return nil, nil
	}
	return box.Action(nil, held.Caller, gateway.Call{Name: held.Tool, Args: args}), nil
}
