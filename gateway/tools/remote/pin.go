package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"remit/gateway"
	"remit/gateway/input"
	"remit/gateway/policy"
	"remit/gateway/roster"
	"remit/gateway/upstream"
	"remit/gateway/wire"
)

// pinned adds what the server says now of the things that a call's terms pin.
// A held call keeps that as its changes, so it goes stale if they move.
func (c *call) pinned(ctx context.Context, s *roster.Snapshot, facts gateway.Facts) (gateway.Facts, error) {
	when, _ := input.CaseOf(c.connection.Tools[c.ref.tool], c.Args)
	pin := c.connection.TermsOf(c.ref.tool, when).Pin
	if pin == nil || pin.Tool == "" {
		return facts, nil
	}
	// The server is asked nothing about a place that the agent may not name.
	if c.box.g.Would(ctx, c.caller, facts.Facts).Effect == policy.Refuse {
		facts.Malformed = gateway.ErrFactsChanged // which matters only if it is not refused after all
		return facts, nil
	}
	target := strings.Join(input.Build(s, c.caller, facts.Facts, c.box.g.Now()).Call.Scope.Named, ", ")
	changes, err := c.readPin(ctx, s, pin, target)
	if err != nil {
		// The cause is not wrapped: whatever became of that read, the call itself was not sent.
		return facts, fmt.Errorf("%w: %s: %s", ErrUnpinned, pin.Tool, err.Error())
	}
	facts.Changes = changes
	return facts, nil
}

// ErrUnpinned marks a failure to read what a call must be pinned to.
var ErrUnpinned = errors.New("nothing was sent, since the commit that the call acts on cannot be read")

func (c *call) readPin(ctx context.Context, s *roster.Snapshot, pin *roster.Pin, target string) (changes []wire.Change, _ error) {
	review := s.Review(c.ref.connection, pin.Tool)
	if review.Status != roster.Accepted {
		return nil, fmt.Errorf("it awaits review (%s)", review.Status)
	}
	values := map[string]any{}
	for _, name := range pin.Pass {
		if value, given := c.Args.Values()[name]; given {
			values[name] = value
		}
	}
	for name, value := range pin.Arguments {
		values[name] = value
	}
	args, err := json.Marshal(values) // which keeps a number's spelling
	if err != nil {
		return nil, err
	}
	answer, err := c.box.read(ctx, c.connection, upstream.Call{Tool: pin.Tool, Agent: c.caller.Agent, Digest: review.Digest, Args: args})
	if err != nil {
		return nil, err
	}
	for _, path := range pin.Paths {
		found, err := input.ValuesAt(answer, path)
		if err != nil {
			return nil, err
		}
		value := strings.Join(found, ", ")
		changes = append(changes, wire.Change{Target: target, Field: string(path), Old: value, New: value, Context: true, Pinned: true})
	}
	return changes, nil
}
