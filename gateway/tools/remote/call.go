package remote

import (
	"context"
	"errors"
	"fmt"

	"remit/gateway"
	"remit/gateway/input"
	"remit/gateway/roster"
	"remit/gateway/upstream"
)

// A call is the action of using a connection's tool.
type call struct {
	gateway.Call
	box    *Toolbox
	caller gateway.Caller
	ref    ref
	held   bool // whether it is a held call that is taken up again

	// What was judged, set by Facts.
	connection *roster.Connection
	digest     string // of the definition, if the policy was told that it is the accepted one
}

func (c *call) Facts(ctx context.Context, s *roster.Snapshot) (gateway.Facts, error) {
	facts := gateway.Facts{Facts: c.ref.facts(), Reason: c.Reason}
	facts.Kind, facts.Args = input.KindTool, c.Args
	if c.connection, _ = s.Connection(c.ref.connection); c.connection == nil {
		facts.Malformed = gateway.ErrNoSuchTool
		return facts, nil
	}
	review := s.Review(c.ref.connection, c.ref.tool)
	if c.digest = ""; review.Status == roster.Accepted {
		c.digest = review.Digest
	}
	if review.Status != roster.New {
		definition, err := c.box.Definition(review)
		if err != nil {
			return facts, err
		}
		facts.Malformed = definition.Check(c.Call)
	}
	if facts.Malformed == nil {
		return c.pinned(ctx, s, facts)
	}
	return facts, nil
}

func (c *call) Run(ctx context.Context, _ *gateway.Permit) (gateway.Result, error) {
	l, err := c.box.link(c.connection)
	if err != nil {
		return gateway.Result{}, err
	}
	request := upstream.Call{Tool: c.ref.tool, Agent: c.caller.Agent, Digest: c.digest, Args: c.Args.JSON(), Progress: c.Progress, LogLevel: c.LogLevel}
	if c.Notify != nil {
		request.Notify = func(n upstream.Notice) { c.Notify(n.Method, n.Params) }
	}
	result, err := l.Call(ctx, request)
	switch {
	case errors.Is(err, upstream.ErrToolChanged):
		// The listing may be older than the review that it contradicts.
		if err := c.box.noticeListing(l); err != nil {
			return gateway.Result{}, err
		}
		return gateway.Result{}, fmt.Errorf("%w: %w", gateway.ErrFactsChanged, err)
	case errors.Is(err, upstream.ErrNotSent):
		return gateway.Result{}, err
	case err != nil:
		return gateway.Result{}, fmt.Errorf("%w: %w", gateway.ErrMayHaveRun, err)
	case result.Type != "" && result.Type != "complete":
		// Whatever the agent sent in answer would reach the server unjudged.
		result.Release()
		return gateway.Result{}, fmt.Errorf("%w: the server answered with a result of type %.40q, which Remit does not relay", gateway.ErrMayHaveRun, result.Type)
	}
	answer := result.JSON
	if annotate := c.box.opts.Annotate; annotate != nil {
		facts := c.ref.facts()
		answer = annotate(ctx, c.caller, facts.ToolName(), answer)
	}
	return gateway.Result{JSON: answer, Error: result.Error, IsError: result.IsError, Typed: result.Type != "", Release: result.Release}, nil
}
