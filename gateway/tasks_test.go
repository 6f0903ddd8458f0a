package gateway_test

import (
	"context"
	"sync"
	"testing"

	"remit/gateway"
	"remit/gateway/client"
	"remit/gateway/input"
	"remit/gateway/policy"
	"remit/gateway/roster"
	"remit/gateway/server"
	st "remit/gateway/server/servertest"
	"remit/gateway/tools"
	"remit/gateway/wire"
)

// A slow action is a built-in tool's call, during whose judgement something else happens.
type slow struct {
	g         *gateway.Gateway
	caller    gateway.Caller
	meanwhile func()
}

func (s slow) Facts(context.Context, *roster.Snapshot) (gateway.Facts, error) {
	task, err := s.g.TaskOf(s.caller)
	if err != nil {
		return gateway.Facts{}, err
	}
	s.meanwhile()
	return gateway.Facts{Facts: input.Facts{
		Kind: input.KindTool, Origin: input.FromBuiltin, Tool: "ask_human", Args: input.NoArgs(), Work: task.Facts(),
	}}, nil
}

func (slow) Run(context.Context, *gateway.Permit) (gateway.Result, error) {
	return tools.Text("it ran", false, tools.Meta{}), nil
}

func TestACallThatCrossesASubmissionOrTheEndOfItsTaskIsJudgedAgain(t *testing.T) {
	t.Parallel()
	c := st.StartCrew(t, server.Options{})
	for rule, meanwhile := range map[string]func(id string){
		"task.submitted": func(id string) {
			c.Worker(id).Expect("ran", "submit_for_approval", `{"headline":"Done","summary":"All"}`)
		},
		"task.closed": func(id string) { st.Must(c.Lead.CancelTask(t.Context(), id, ""))(t) },
	} {
		caller := gateway.Caller{Agent: "analyst", Project: "PU", Task: c.Assign("analyst", "Work")}
		verdict := st.Must(c.Core().Do(t.Context(), caller, slow{c.Core(), caller, sync.OnceFunc(func() { meanwhile(caller.Task) })}))(t)
		st.Same(t, "the verdict", string(verdict.Effect)+" "+policy.Rules(verdict.Findings)[0], "refuse "+rule)
	}
}

func TestARepeatDoesNotShareTheFateOfALostRun(t *testing.T) {
	t.Parallel()
	c, ctx := st.StartCrew(t, server.Options{}), t.Context()
	g, runner := c.Core(), client.New(c.URL, c.Token(wire.Holder{Runner: "one"}))
	c.Assign("writer", "Work")
	lease := func() (gateway.Caller, *client.Client) {
		l := st.Must(runner.Lease(ctx, wire.LeaseRequest{Harnesses: []string{roster.HarnessBuiltin}, Seconds: 50}))(t)
		return gateway.Caller{Agent: l.Agent, Project: "PU", Task: l.Task, Run: l.Run}, client.New(c.URL, l.Token)
	}
	call := gateway.Call{Name: "ask_human", Args: input.NoArgs(), ID: "1"}
	old, oldRun := lease()
	started, repeated := make(chan struct{}), make(chan struct{})
	go func() { _, _ = g.Once(ctx, old, call, slow{g, old, func() { close(started); <-repeated }}) }()
	<-started
	st.Same(t, "ending the run", oldRun.EndRun(ctx, wire.RunEnd{Outcome: wire.RunInterrupted}), nil)
	next, _ := lease()
	go close(repeated)
	st.Mentions(t, string(st.Must(g.Once(ctx, next, call, slow{g, next, func() {}}))(t).Result.JSON), "it ran")
}
