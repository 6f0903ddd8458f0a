package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"remit/gateway"
	"remit/gateway/input"
	"remit/gateway/ledger"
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
	if refused, err := c.refused(ctx, s, facts); refused {
		facts.Malformed = gateway.ErrFactsChanged // which matters only if it is not refused after all
		return facts, err
	}
	target := strings.Join(input.Build(s, c.caller, facts.Facts, c.box.g.Now()).Call.Scope.Named, ", ")
	changes, err := c.readPin(ctx, s, pin, target)
	if err != nil {
		// The cause is not wrapped: whatever became of that read, the call itself was not sent.
		err = fmt.Errorf("%w: %s: %s", ErrUnpinned, pin.Tool, err.Error())
	}
	if facts.Changes = changes; c.held {
		return facts, err // so the hold stays pending
	}
	facts.Malformed = err // so the call counts towards the agent's rate
	return facts, nil
}

// refused keeps the server from being asked about a call that the agent may not make.
func (c *call) refused(ctx context.Context, s *roster.Snapshot, facts gateway.Facts) (bool, error) {
	if c.held { // which is under no rate
		return c.box.g.Would(ctx, c.caller, facts.Facts).Effect == policy.Refuse, nil
	}
	return c.box.g.WouldRefuse(ctx, s, c.caller, facts)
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
	if err := c.recordPin(pin, target); err != nil {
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

// recordPin puts the gateway's own read in the ledger, since it comes before the call's decision.
func (c *call) recordPin(pin *roster.Pin, target string) error {
	g := c.box.g
	_, err := g.Ledger.Append(ledger.Entry{Record: ledger.Record{Notice: &ledger.Notice{
		Time: g.Now(), Actor: gateway.Self, Name: "pin.read", Project: c.caller.Project, Targets: []string{policy.Clip(target)},
		Note: fmt.Sprintf("%s on %s, for %s's call of %s", pin.Tool, c.ref.connection, c.caller.Agent, c.ref.tool),
	}}})
	return err
}
