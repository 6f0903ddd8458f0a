package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"remit/gateway"
	"remit/gateway/input"
	"remit/gateway/mcpwire"
	"remit/gateway/policy"
	"remit/gateway/roster"
	"remit/gateway/upstream"
)

// noConnection stands in the ledger for the connection of a request that leads to none. No id can be spelt so.
const noConnection = "(none)"

// A use is the action of asking one server about its resources or prompts.
type use struct {
	box        *Toolbox
	caller     gateway.Caller
	kind       input.Kind
	connection string
	content    input.Content
	args       *input.Args
	run        func(context.Context, *use, *link) (gateway.Result, error)

	server *roster.Connection // as it was judged
}

func (u *use) facts() input.Facts {
	return input.Facts{Kind: u.kind, Connection: u.connection, Content: &u.content, Args: u.args}
}

func (u *use) Facts(_ context.Context, s *roster.Snapshot) (gateway.Facts, error) {
	facts := gateway.Facts{Facts: u.facts()}
	if u.server, _ = s.Connection(u.connection); u.server == nil {
		facts.Malformed = gateway.ErrNoConnection
	}
	return facts, nil
}

func (u *use) Run(ctx context.Context, _ *gateway.Permit) (gateway.Result, error) {
	l, err := u.box.link(u.server)
	if err != nil {
		return gateway.Result{}, err
	}
	return u.run(ctx, u, l)
}

func (u *use) do(ctx context.Context) (gateway.Verdict, error) {
	verdict, err := u.box.g.Do(ctx, u.caller, u)
	if err == nil && u.server == nil {
		err = gateway.ErrNoConnection
	}
	return verdict, err
}

func (u *use) would(ctx context.Context) policy.Decision {
	return u.box.g.Would(ctx, u.caller, u.facts())
}

// couldRead reports whether the same agent would be allowed a read on the same connection.
func (u use) couldRead(ctx context.Context, name, template string, args *input.Args) bool {
	u.content, u.args = input.Content{Operation: input.UseRead, Name: name, Template: template}, args
	return len(name) <= input.MaxContentName && u.would(ctx).Effect == policy.Allow
}

// spread tries u on each server of the agent's, in the pool's order. It returns those that
// would be allowed, and of the others the one whose refusal says most.
func (u use) spread(ctx context.Context) (allowed []*use, refused *use) {
	const usual = "content.not_granted"
	s := u.box.g.Roster()
	agent, _ := s.Agent(u.caller.Agent)
	for _, id := range cmp.Or(agent, new(roster.Agent)).Connections {
		if c, _ := s.Connection(id); c == nil || !c.HasServer() {
			continue
		}
		there := u
		there.connection = id
		if d := there.would(ctx); d.Effect == policy.Allow {
			allowed = append(allowed, &there)
		} else if refused == nil || !slices.Contains(policy.Rules(d.Findings), usual) {
			refused = &there
		}
	}
	u.connection = noConnection
	return allowed, cmp.Or(refused, &u)
}

// route returns at least one use: of the prompt's connection, or of each that may have the URI.
func (u use) route(ctx context.Context) []*use {
	if u.kind == input.KindPrompt {
		u.connection, u.content.Name = findPrompt(u.box.g.Roster(), u.caller.Agent, u.content.Name)
		return []*use{&u}
	}
	allowed, refused := u.spread(ctx)
	if allowed == nil {
		return []*use{refused}
	}
	return allowed
}

// findPrompt undoes [promptName].
func findPrompt(s *roster.Snapshot, agent, listed string) (connection, name string) {
	connection, name, prefixed := strings.Cut(listed, input.Separator)
	if c, _ := s.Connection(connection); prefixed && c != nil {
		return connection, name
	}
	return cmp.Or(unprefixedOf(s, agent), noConnection), listed
}

// promptName returns a prompt's name for an agent. A bare name that would lead to another prompt keeps its prefix.
func promptName(s *roster.Snapshot, agent, connection, name string) string {
	if c, n := findPrompt(s, agent, name); c == connection && n == name {
		return name
	}
	return connection + input.Separator + name
}

// ask goes from one connection to the next for as long as each says that it has no such thing.
// Any other failure ends it: one server's outage must not pass off another's resource as its own.
func (u use) ask(ctx context.Context) (verdict gateway.Verdict, err error) {
	unknown := []int{mcpwire.CodeNoResource, jsonrpc.CodeInvalidParams, jsonrpc.CodeMethodNotFound}
	for _, there := range u.route(ctx) {
		if verdict.Result.Release != nil {
			verdict.Result.Release()
		}
		if verdict, err = there.do(ctx); !slices.Contains(unknown, mcpwire.Code(verdict.Result.Error)) {
			break
		}
	}
	return verdict, err
}

// send makes the request that was judged, and has sift take out of its result what may not be shown.
func send[P any](ctx context.Context, l *link, call upstream.Call, params P, sift func([]byte) ([]byte, string, error)) (_ gateway.Result, err error) {
	if call.Args, err = json.Marshal(params); err != nil {
		return gateway.Result{}, err
	}
	reply, err := l.Call(ctx, call)
	result := gateway.Result{JSON: reply.JSON, Error: reply.Error, Typed: reply.Type != "", Release: reply.Release}
	switch {
	case err != nil && !errors.Is(err, upstream.ErrNotSent):
		err = fmt.Errorf("%w: %w", gateway.ErrMayHaveRun, err)
	case err != nil:
	case reply.Error != nil:
		result.Note = fmt.Sprintf("the server answered with error %d", mcpwire.Code(reply.Error))
	case result.Typed && reply.Type != "complete": // the agent's answer would reach the server unjudged
		err = fmt.Errorf("the server answered with a result of type %.40q, which Remit does not relay", reply.Type)
	case sift != nil:
		result.JSON, result.Note, err = sift(reply.JSON)
	}
	if err != nil {
		reply.Release()
		return gateway.Result{}, err
	}
	return result, nil
}
