// Package team has the built-in tools through which an agent works with people
// and teammates. Each tool has a file of its own, which registers it.
package team

import (
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"sync"

	"github.com/go-json-experiment/json"

	"remit/gateway"
	"remit/gateway/input"
	"remit/gateway/ledger"
	"remit/gateway/plain"
	"remit/gateway/roster"
	"remit/gateway/store"
	"remit/gateway/tasks"
	"remit/gateway/tools"
)

// New returns the tools. Links to held calls start with publicURL.
func New(g *gateway.Gateway, publicURL string) (box tools.Builtins) {
	d := &desk{g: g, publicURL: publicURL, seed: maphash.MakeSeed()}
	for _, tool := range registered {
		box = append(box, tool(d))
	}
	return box.InOrder()
}

var registered []func(*desk) tools.Builtin

// register is for the init function of a tool's file.
func register(tool func(*desk) tools.Builtin) { registered = append(registered, tool) }

// A desk is what the tools share.
type desk struct {
	g         *gateway.Gateway
	publicURL string
	// Each engagement's calls take turns, so that a count which a rule reads is true until the call has run.
	turns [64]sync.Mutex
	seed  maphash.Seed
}

// A call is what a tool's plan is given.
type call struct {
	g        *gateway.Gateway
	caller   gateway.Caller
	roster   *roster.Snapshot
	task     *tasks.Task // nil if the caller has none
	teamwork input.Teamwork
}

// A step is what a tool does, in the transaction that records it as done.
type step struct {
	text   string // for the agent and the ledger, so it quotes nothing
	change func(*store.Tx) error
}

var errNoTask = errors.New("this tool works only within a task, and your token is not for one")

// onTask returns a step that changes one task.
func (c *call) onTask(id, text string, change func(*tasks.Task) error) step {
	return step{text, func(tx *store.Tx) error { return c.g.Tasks.Update(tx, id, change) }}
}

func (c *call) speaker() tasks.Speaker { return tasks.Speaker{Agent: c.caller.Agent} }

// define returns a tool whose plan gathers facts and checks its arguments. An error from it is about those.
func define[Args any](d *desk, spec tools.Spec, needsTask bool, plan func(*call, Args) (step, error)) tools.Builtin {
	return spec.Builtin(func(caller gateway.Caller, facts gateway.Facts) gateway.Action {
		return &action{desk: d, caller: caller, facts: facts, plan: func(c *call) (step, error) {
			var args Args
			if err := json.Unmarshal(facts.Args.JSON(), &args); err != nil {
				return step{}, fmt.Errorf("the arguments cannot be read: %w", err)
			} else if needsTask && c.task == nil {
				return step{}, errNoTask
			}
			return plan(c, args)
		}}
	})
}

type action struct {
	*desk
	caller gateway.Caller
	facts  gateway.Facts
	plan   func(*call) (step, error)

	// What was judged, set by Facts.
	work *input.Work
	step step
}

func (a *action) Facts(_ context.Context, s *roster.Snapshot) (gateway.Facts, error) {
	turn := &a.turns[maphash.String(a.seed, roster.EngagementID(a.caller.Agent, a.caller.Project))%uint64(len(a.turns))]
	turn.Lock()
	c := &call{g: a.g, caller: a.caller, roster: s}
	facts := a.facts
	facts.Teamwork, facts.Retry, facts.Release = &c.teamwork, gateway.RetryUnlessDone, sync.OnceFunc(turn.Unlock)
	var err error
	if c.task, err = a.g.TaskOf(a.caller); err != nil {
		facts.Release()
		return gateway.Facts{}, err
	} else if c.task != nil {
		a.work = c.task.Facts()
	}
	if facts.Work = a.work; facts.Malformed == nil {
		a.step, facts.Malformed = a.plan(c)
	}
	return facts, nil
}

func (a *action) Run(_ context.Context, permit *gateway.Permit) (gateway.Result, error) {
	err := permit.Author().Commit(a.step.text, func(tx *store.Tx) error {
		if a.work != nil { // a call that is held meanwhile does not take a turn here
			if now, err := tasks.Load(tx, a.caller.Task); err != nil {
				return err
			} else if facts := now.Facts(); facts.OpenHolds > a.work.OpenHolds || facts.Open != a.work.Open {
				return gateway.ErrFactsChanged
			}
		}
		return a.step.change(tx)
	})
	if errors.Is(err, ledger.ErrUncertain) {
		return gateway.Result{}, fmt.Errorf("%w: %w", gateway.ErrMayHaveRun, err)
	} else if err != nil {
		return gateway.Result{}, err
	}
	result := tools.Text(a.step.text, false, tools.Meta{})
	result.Note = a.step.text
	return result, nil
}

// wait tells an agent how to wait for what comes next.
func (c *call) wait() string {
	if c.caller.Run != "" {
		return "End your turn; you are told what comes of it."
	}
	return "check_task tells you what comes of it."
}

// line puts a text on one line, and spells out what would not show: a model reads what a person cannot see.
func line(text string) string { return plain.Line(plain.Collapse(text)) }
