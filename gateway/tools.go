package gateway

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"remit/gateway/holds"
	"remit/gateway/input"
	"remit/gateway/policy"
	"remit/gateway/roster"
)

// ReasonArgument is the argument, offered on every tool, in which an agent
// tells the supervisor why it calls. The tool never sees it.
const ReasonArgument = "remit_reason"

// Toolbox is a source of tools.
type Toolbox interface {
	// Tools yields every tool that could be listed for an agent.
	Tools(s *roster.Snapshot, agent string) iter.Seq[Tool]
	// Action returns the action for a call, or nil if the box has no such tool.
	Action(*roster.Snapshot, Caller, Call) Action
	// Resume returns the action for a held call, or nil if the box has no such tool.
	Resume(context.Context, holds.Call, *input.Args) (Action, error)
}

// Tool is a tool that an agent may be offered.
type Tool struct {
	Facts      input.Facts            // its origin and name
	Definition func() ([]byte, error) // as it is listed

	InWorkspace bool // whether the policy needs to know of the caller's sandbox
}

// Call is an agent's request to use a tool.
type Call struct {
	Name   string // as it was listed
	Args   *input.Args
	Reason string
	ID     string // if the agent gave it one; see [wire.CallIDKey]

	// Header returns a header of the request, for revisions of MCP in which
	// headers repeat arguments and must agree with them. Otherwise it is nil.
	Header func(name string) string

	Progress bool                               // whether the agent wants to hear of progress
	LogLevel string                             // from which level it wants log messages, if any
	Notify   func(method string, params []byte) // may be nil
}

// AddToolbox makes a toolbox's tools available. On a clash of names, the
// earlier toolbox wins. It must not be called once the gateway is in use.
func (g *Gateway) AddToolbox(box Toolbox) { g.toolboxes = append(g.toolboxes, box) }

// Offered returns the definitions of the tools that the policy offers an agent.
func (g *Gateway) Offered(ctx context.Context, caller Caller) ([][]byte, error) {
	snapshot, bundle, now := g.Roster(), g.Bundle(), g.Now()
	work, err := g.workOf(caller)
	if err != nil {
		return nil, err
	}
	workspace, err := g.WorkspaceOf(snapshot, caller)
	if err != nil {
		return nil, err
	}
	var offered [][]byte
	closed := map[string]bool{"": false} // by connection; a large team has thousands of tools that an agent lacks
	for _, box := range g.toolboxes {
		for tool := range box.Tools(snapshot, caller.Agent) {
			tool.Facts.Kind, tool.Facts.Work = input.KindOffer, work
			if tool.InWorkspace {
				tool.Facts.Workspace = workspace
			}
			if closed[tool.Facts.Connection] {
				continue
			}
			offer := input.Build(snapshot, caller, tool.Facts, now)
			if bundle.Decide(ctx, offer).Effect != policy.Allow {
				if _, asked := closed[tool.Facts.Connection]; !asked {
					closed[tool.Facts.Connection] = bundle.Closed(ctx, *offer)
				}
				continue
			}
			definition, err := tool.Definition()
			if err != nil {
				return nil, err
			}
			offered = append(offered, definition)
		}
	}
	return offered, ctx.Err()
}

// WorkspaceOf returns the facts that all tools share which work on a caller's sandbox.
// The harness is the run's own, which an edit of the agent does not change.
func (g *Gateway) WorkspaceOf(s *roster.Snapshot, caller Caller) (*input.Workspace, error) {
	if caller.Run == "" {
		return input.WorkspaceOf(s, caller, ""), nil
	}
	run, err := g.Tasks.Run(caller.Run)
	if err != nil {
		return nil, err
	}
	return input.WorkspaceOf(s, caller, run.Harness), nil
}

// Onward returns the caller for a further action that the permitted one takes.
// An approved call is the gateway's to finish, so it does not need its run's lease.
func (p *Permit) Onward(caller Caller) Caller {
	if p.in.Approval != nil {
		caller.Run = ""
	}
	return caller
}

// ErrNoSuchTool is the error of a call of a tool that does not exist. It comes
// with a verdict, since the attempt is judged and recorded all the same.
var ErrNoSuchTool = errors.New("there is no such tool")

// Call is [Gateway.Do] for a tool call.
func (g *Gateway) Call(ctx context.Context, caller Caller, call Call) (_ Verdict, err error) {
	if value, given := call.Args.Values()[ReasonArgument]; given {
		reason, isText := value.(string)
		if !isText && value != nil {
			return Verdict{}, fmt.Errorf("%s must be a string", ReasonArgument)
		}
		call.Reason = policy.Clip(reason)
		if call.Args, err = call.Args.Without(ReasonArgument); err != nil {
			return Verdict{}, err
		}
	}
	snapshot := g.Roster()
	for _, box := range g.toolboxes {
		if action := box.Action(snapshot, caller, call); action != nil && call.ID != "" {
			return g.once(ctx, caller, call, action)
		} else if action != nil {
			return g.Do(ctx, caller, action)
		}
	}
	verdict, err := g.Do(ctx, caller, missingTool(call))
	if err == nil {
		err = ErrNoSuchTool
	}
	return verdict, err
}

func (g *Gateway) resume(ctx context.Context, h *holds.Hold, args *input.Args) (Action, error) {
	for _, box := range g.toolboxes {
		if action, err := box.Resume(ctx, h.Call, args); action != nil || err != nil {
			return action, err
		}
	}
	return missingTool{Name: h.Name(), Args: args}, nil
}

type missingTool Call

func (c missingTool) Facts(context.Context, *roster.Snapshot) (Facts, error) {
	return Facts{
		Facts:  input.Facts{Kind: input.KindTool, Origin: input.FromNowhere, Tool: c.Name, Args: c.Args},
		Reason: c.Reason, Malformed: ErrNoSuchTool,
	}, nil
}

func (missingTool) Run(context.Context, *Permit) (Result, error) { return Result{}, ErrNoSuchTool }
