// Package remote turns the tools of connected MCP servers into actions.
//
// Agents are given the definitions that a person accepted, from the store, and
// never what a server says today. When a server's list departs from those, the
// roster records it, and the policy takes it from there.
package remote

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"sync"
	"time"

	"remit/gateway"
	"remit/gateway/holds"
	"remit/gateway/input"
	"remit/gateway/oauth"
	"remit/gateway/roster"
	"remit/gateway/tools"
	"remit/gateway/upstream"
)

// Options may be zero.
type Options struct {
	AllowCommands bool          // whether connections may start programs on this host
	Recheck       time.Duration // how often to list each server's tools unprompted
	Version       string
	PublicURL     string
	Builtins      tools.Builtins // whose names an unprefixed tool must leave alone

	// Annotate, if set, may add to the result of a tool that an agent called.
	Annotate func(_ context.Context, _ gateway.Caller, tool string, result []byte) []byte
}

// ErrCommands reports a command connection on a gateway that does not allow them.
var ErrCommands = errors.New("it runs a program on the gateway's host, which needs remit serve --allow-commands")

// Toolbox is the [gateway.Toolbox] for all connections.
type Toolbox struct {
	OAuth *oauth.Keeper

	g    *gateway.Gateway
	opts Options

	definitions sync.Map // *tools.Definition by payload

	naming sync.Mutex
	names  *names

	mu      sync.RWMutex
	links   map[string]*link // by connection; nil once closed
	closing sync.WaitGroup

	lifetime context.Context // cuts off the calls on closing links when it ends
	end      context.CancelFunc
}

// New returns a toolbox that has not connected to anything yet.
func New(g *gateway.Gateway, opts Options) *Toolbox {
	t := &Toolbox{g: g, opts: opts, links: map[string]*link{}}
	t.OAuth = oauth.New(oauth.Options{Store: g.Store, Roster: g.Roster, Header: t.headerOf, PublicURL: opts.PublicURL, Now: g.Now, Log: g.Log})
	t.lifetime, t.end = context.WithCancel(context.Background())
	return t
}

// AllowsCommands reports whether connections may start programs.
func (t *Toolbox) AllowsCommands() bool { return t.opts.AllowCommands }

// Builtins returns the tools that the gateway itself provides.
func (t *Toolbox) Builtins() tools.Builtins { return t.opts.Builtins }

// Tools implements [gateway.Toolbox].
func (t *Toolbox) Tools(s *roster.Snapshot, agent string) iter.Seq[gateway.Tool] {
	names, unprefixed := t.namesOf(s), unprefixedOf(s, agent)
	return func(yield func(gateway.Tool) bool) {
		for _, ref := range names.reviewed {
			listed := func() ([]byte, error) {
				d, err := t.Definition(s.Review(ref.connection, ref.tool))
				if err != nil {
					return nil, err
				}
				return d.Listed(names.listed(ref, unprefixed))
			}
			if !yield(gateway.Tool{Facts: ref.facts(), Definition: listed}) {
				return
			}
		}
	}
}

// Action implements [gateway.Toolbox].
func (t *Toolbox) Action(s *roster.Snapshot, caller gateway.Caller, request gateway.Call) gateway.Action {
	unprefixed := unprefixedOf(s, caller.Agent)
	ref, ok := t.namesOf(s).find(request.Name, unprefixed)
	if !ok {
		ref, ok = t.findNew(request.Name, unprefixed)
	}
	if !ok {
		return nil
	}
	return &call{box: t, caller: caller, ref: ref, Call: request}
}

// Resume implements [gateway.Toolbox]. It lists the server's tools first: the
// approval may come days later, and not every server announces its changes. If
// the server is down, the hold is still pending for when it is back.
func (t *Toolbox) Resume(ctx context.Context, held holds.Call, args *input.Args) (gateway.Action, error) {
	if held.Origin != input.FromConnection {
		return nil, nil
	}
	if c, status := t.g.Roster().Connection(held.Connection); status == roster.Active {
		if _, err := t.list(ctx, c); err != nil {
			return nil, err
		}
	}
	return &call{box: t, caller: held.Caller, ref: ref{held.Connection, held.Tool}, held: true, Call: gateway.Call{Args: args}}, nil
}

// ErrUnreachable marks a failure to get a server's list of tools.
var ErrUnreachable = errors.New("the server's tools cannot be listed")

func (t *Toolbox) list(ctx context.Context, c *roster.Connection) ([]upstream.Tool, error) {
	if !c.HasServer() {
		return nil, nil
	}
	l, err := t.link(c)
	var listed []upstream.Tool
	if err == nil {
		listed, err = l.Tools(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnreachable, err)
	}
	return listed, nil
}

// Definition returns the definition that a review accepted.
func (t *Toolbox) Definition(review roster.Review) (*tools.Definition, error) {
	if d, ok := t.definitions.Load(review.Payload); ok {
		return d.(*tools.Definition), nil //nolint:errcheck // the map holds nothing else
	}
	data, err := t.g.Store.Payload(review.Payload)
	if err != nil {
		return nil, err
	}
	d, err := tools.Parse(data)
	if err == nil {
		t.definitions.Store(review.Payload, d)
	}
	return d, err
}

func unprefixedOf(s *roster.Snapshot, agent string) string {
	if a, _ := s.Agent(agent); a != nil {
		return a.Unprefixed
	}
	return ""
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
