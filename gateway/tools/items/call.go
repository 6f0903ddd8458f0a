package items

import (
	"context"
	"fmt"

	"remit/gateway"
	"remit/gateway/input"
	"remit/gateway/policy"
	"remit/gateway/roster"
	"remit/gateway/tasks"
	"remit/gateway/tools"
	"remit/gateway/wire"
	"remit/polarion"
)

// A call is what one plan and its work know. It is not safe for concurrent use.
type call struct {
	*Workbench
	caller  gateway.Caller
	facts   input.Facts
	reason  string
	roster  *roster.Snapshot
	turn    *turn
	bot     *polarion.Client
	project polarion.Project // the engagement's, as the bot user has it
	config  config
	work    *tasks.Task // the caller's; nil if there is none, or it is only a label

	// Gathered by the plan.
	targets  []*input.Target
	users    []string
	mentions []string // the items that its texts newly refer to
	changes  []wire.Change
	file     *input.File // that it attaches

	// Of the work.
	permit   *gateway.Permit
	done     []string // the steps that have taken effect; they go in the ledger, so they quote no content
	withheld []string // what the policy kept out of the result
	meta     tools.Meta
}

// touch tells the policy of a target. The plan may still add to it.
func (c *call) touch(t input.Target) *input.Target {
	c.targets = append(c.targets, &t)
	return &t
}

func (c *call) willChange(changes ...wire.Change) { c.changes = append(c.changes, changes...) }

func (c *call) did(format string, args ...any) { c.done = append(c.done, fmt.Sprintf(format, args...)) }

// nothingToDo makes the call a read, so that nobody is asked to approve what is so already.
func (c *call) nothingToDo(format string, args ...any) work {
	for _, t := range c.targets {
		t.Access = input.Read
	}
	return func(context.Context) (string, error) {
		return "Nothing was changed: " + fmt.Sprintf(format, args...), nil
	}
}

// task returns the work item that stands for the caller's task, or "".
func (c *call) task() string {
	if c.work != nil {
		return c.work.Item
	} else if polarion.IsItemID(c.caller.Task) {
		return c.caller.Task
	}
	return ""
}

func (c *call) forPolicy(targets ...*input.Target) *input.Polarion {
	facts := &input.Polarion{Task: c.task()}
	for _, t := range targets {
		facts.Targets = append(facts.Targets, *t)
	}
	for _, user := range c.users {
		facts.Users = append(facts.Users, input.User{ID: user})
	}
	return facts
}

// needs fails unless the agent is offered a tool.
func (c *call) needs(ctx context.Context, tool string) error {
	if d := c.offer(ctx, c.caller, tool, c.facts.Workspace); d.Effect != policy.Allow {
		return mistaken("this takes the tool %s, which you are not offered: %s", tool, policy.Reasons(d.Findings))
	}
	return nil
}

func (w *Workbench) offer(ctx context.Context, caller gateway.Caller, tool string, workspace *input.Workspace) policy.Decision {
	return w.g.Would(ctx, caller, input.Facts{Kind: input.KindOffer, Origin: input.FromBuiltin, Tool: tool, Workspace: workspace})
}

// then makes a further call as the agent, which is judged and recorded by itself.
func then[Args any](ctx context.Context, c *call, tool string, arguments Args) (string, error) {
	args, err := input.ArgsOf(arguments)
	if err != nil {
		return "", err
	}
	c.turn.end()
	v, err := c.g.Call(ctx, c.permit.Onward(c.caller), gateway.Call{Name: tool, Args: args, Reason: c.reason})
	switch {
	case err != nil:
		return "", fmt.Errorf("%s: %w", tool, err)
	case v.Effect == policy.Hold:
		c.meta.Decision = tools.DecisionOf(v)
		return fmt.Sprintf("The rest, a call of %s, is held for approval: %s", tool, tools.HeldAdvice(v, c.publicURL)), nil
	case v.Effect != policy.Allow:
		c.meta.Decision = tools.DecisionOf(v)
		return "", fmt.Errorf("%s is refused: %s", tool, policy.Reasons(v.Findings))
	case v.Result.IsError:
		return "", fmt.Errorf("%s: %s", tool, v.Result.Note)
	default:
		return v.Result.Note, nil
	}
}
