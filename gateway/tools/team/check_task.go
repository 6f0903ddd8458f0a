package team

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"remit/gateway"
	"remit/gateway/dispatch"
	"remit/gateway/roster"
	"remit/gateway/store"
	"remit/gateway/tasks"
	"remit/gateway/tools"
	"remit/gateway/wire"
)

func init() { register(checkTask) }

// checkTask does for an outside client what a lease does for a runner.
func checkTask(d *desk) tools.Builtin {
	return tools.Spec{
		Name: "check_task", ReadOnly: true,
		Description: "Tells you your task and how to work on it. Call it first. Later calls tell you what is new: answers, decisions, feedback and teammates' results.",
		Arguments: `"wait": {"type": "number", "minimum": 0, "description": "Seconds to wait for news; at most 50 are used."},
			"all": {"type": "boolean", "description": "Tell everything again from the start."}`,
	}.Builtin(func(caller gateway.Caller, facts gateway.Facts) gateway.Action { return &taskCheck{d.g, caller, facts} })
}

type taskCheck struct {
	g      *gateway.Gateway
	caller gateway.Caller
	facts  gateway.Facts
}

func (c *taskCheck) Facts(context.Context, *roster.Snapshot) (gateway.Facts, error) {
	facts := c.facts
	t, err := c.g.TaskOf(c.caller)
	if facts.Retry = gateway.RetryAlways; t == nil && facts.Malformed == nil {
		facts.Malformed = errNoTask
	}
	return facts, err
}

func (c *taskCheck) Run(ctx context.Context, permit *gateway.Permit) (gateway.Result, error) {
	var args struct {
		Wait float64 `json:"wait"`
		All  bool    `json:"all"`
	}
	if err := json.Unmarshal(c.facts.Args.JSON(), &args); err != nil {
		return gateway.Result{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Duration(min(args.Wait, maxWait.Seconds())*float64(time.Second)))
	defer cancel()
	t, err := c.g.Tasks.Await(ctx, c.caller.Task, func(t *tasks.Task) bool { return args.All || t.HasNews() || !t.Status.Open() })
	if err != nil {
		return gateway.Result{}, err
	}
	unread := *t
	if args.All {
		unread.Seen = 0
	}
	text, inbox, err := c.describe(&unread)
	if err == nil {
		err = permit.Author().Commit("", func(tx *store.Tx) error {
			if inbox.Through == 0 {
				return nil
			}
			return c.g.Tasks.Amend(tx, t.ID, func(t *tasks.Task) error { t.Seen = inbox.Through; return nil })
		})
	}
	return tools.Text(text, false, tools.Meta{}), err
}

func (c *taskCheck) describe(t *tasks.Task) (_ string, inbox wire.Inbox, err error) {
	var instructions string
	if t.Seen == 0 {
		if instructions, err = dispatch.Instructions(c.g.Store, c.g.Roster(), t); err != nil {
			return "", inbox, err
		}
	}
	if inbox, err = c.g.Tasks.Inbox(t); inbox.Text == "" {
		inbox.Text = "There is nothing new."
	} else if inbox.Through < max(t.LastNews, t.LastDecision) {
		inbox.Text += "\n\nThere is more; call again."
	}
	return strings.TrimSpace(fmt.Sprintf("%s\n\nTask %s is %s.\n\n%s", instructions, t.ID, t.Status, inbox.Text)), inbox, err
}
