package items

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"remit/gateway"
	"remit/gateway/roster"
	"remit/gateway/tools"
	"remit/gateway/wire"
	"remit/polarion"
)

// An action is the use of one of the tools.
type action struct {
	bench  *Workbench
	tool   tool
	caller gateway.Caller
	facts  gateway.Facts // as far as they are the same for all tools

	// What was judged, set by Facts.
	call *call
	work work
}

func (a *action) Facts(ctx context.Context, s *roster.Snapshot) (facts gateway.Facts, _ error) {
	turn := &turn{turns: &a.bench.turns, project: a.caller.Project}
	defer func() {
		if facts.Release == nil { // after a panic too
			turn.end()
		}
	}()
	if a.tool.inWorkspace {
		var err error
		if a.facts.Workspace, err = a.bench.g.WorkspaceOf(s, a.caller); err != nil {
			return gateway.Facts{}, err
		}
	}
	err := errStartOver
	for errors.Is(err, errStartOver) {
		a.call = &call{Workbench: a.bench, caller: a.caller, facts: a.facts.Facts, reason: a.facts.Reason, roster: s, turn: turn}
		err = a.prepare(ctx)
	}
	facts = a.facts
	facts.Polarion, facts.Release = a.call.forPolicy(a.call.targets...), turn.end
	if a.call.file != nil {
		facts.Workspace.File = a.call.file
	}
	switch {
	case err == nil:
		facts.Changes = a.call.changes
		facts.Excerpt = func() (*wire.Excerpt, error) { return a.call.excerpt(ctx) }
	case isMistake(err):
		facts.Malformed = err
	default: // it may pass, so a held call stays pending
		return gateway.Facts{}, err
	}
	return facts, nil
}

func (a *action) prepare(ctx context.Context) (err error) {
	c := a.call
	if a.facts.Malformed != nil {
		return mistake{a.facts.Malformed}
	}
	if err := c.needs(ctx, a.tool.name); err != nil { // so a call that cannot run sends Polarion nothing
		return err
	}
	if c.work, err = c.g.TaskOf(c.caller); err != nil {
		return err
	}
	if c.bot, err = c.accounts.Bot(c.roster, c.caller.Agent); err != nil {
		return err
	}
	c.project = c.bot.Project(c.caller.Project)
	if a.work, err = a.tool.plan(ctx, c); err != nil {
		return err
	}
	return c.checkNames(ctx)
}

func (a *action) Run(ctx context.Context, permit *gateway.Permit) (gateway.Result, error) {
	c := a.call
	if c.permit = permit; !a.tool.readOnly {
		ctx = context.WithoutCancel(ctx) // to stop between two steps would leave the work half done
	}
	text, err := a.work(ctx)
	steps := strings.Join(c.done, "\n")
	switch {
	case err == nil:
		text = strings.TrimSpace(steps + "\n" + text)
	case errors.Is(err, polarion.ErrUncertain), errors.Is(err, gateway.ErrMayHaveRun):
		return gateway.Result{}, fmt.Errorf("%w: %s", gateway.ErrMayHaveRun, afterSteps(steps, err))
	case steps == "" && !errors.Is(err, polarion.ErrNotKept):
		return gateway.Result{}, err
	default:
		text = afterSteps(steps, err)
		steps = text
	}
	result := tools.Text(c.bot.Mask(text), err != nil, c.meta)
	if result.Note = steps; len(c.withheld) > 0 {
		result.Note = "withheld by the policy: " + strings.Join(c.withheld, ", ")
	}
	return result, nil
}

func afterSteps(steps string, err error) string {
	if steps == "" {
		return err.Error()
	}
	return fmt.Sprintf("Only part of the call was done, so do not repeat it whole.\n%s\nThen it stopped: %v", steps, err)
}
