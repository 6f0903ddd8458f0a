package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/gateway"
	"remit/gateway/hangup"
	"remit/gateway/input"
	"remit/gateway/ledger"
	"remit/gateway/mcpwire"
	"remit/gateway/policy"
	"remit/gateway/tools"
)

const maxToolName = 256

func (d *Door) call(x *exchange) *fault {
	if x.name == "" || len(x.name) > maxToolName {
		return newFault(http.StatusBadRequest, jsonrpc.CodeInvalidParams, "tools/call needs the name of a tool, of at most %d bytes", maxToolName)
	}
	if !d.limits.calls.Take(x.caller.Agent, 1) {
		return d.limits.tooManyCalls()
	}
	defer d.limits.calls.Return(x.caller.Agent, 1)

	call := gateway.Call{Name: x.name, Args: x.args, ID: x.callID}
	if call.Args == nil {
		call.Args = input.NoArgs()
	}
	d.relayNotices(x, &call)
	ctx := x.r.Context()
	if x.stateless {
		call.Header = x.r.Header.Get
	} else {
		// In these revisions a dropped connection is no cancellation, so the
		// call goes on and its outcome is learnt.
		defer hangup.Ignore(x.r)()
		var done func()
		ctx, done = d.running.add(context.WithoutCancel(ctx), x.key(x.id))
		defer done()
	}
	verdict, err := d.g.Call(ctx, x.caller, call)
	if verdict.Result.Release != nil {
		defer verdict.Result.Release()
	}
	switch {
	case errors.Is(err, gateway.ErrNoSuchTool):
		return noSuchTool(x.name, verdict)
	case errors.Is(err, tools.ErrHeaders):
		return newFault(http.StatusBadRequest, sdk.CodeHeaderMismatch, "%v", err)
	case verdict.Result.Error != nil:
		x.send(x.statusFor(verdict.Result.Error), openResponse, x.id, errorKey, verdict.Result.Error, closeObject)
		return nil
	default:
		return x.answer(d.resultOf(verdict, err))
	}
}

// statusFor returns the HTTP status that goes with a server's own error.
func (x *exchange) statusFor(object []byte) int {
	var f fault
	if x.stateless && json.Unmarshal(object, &f) == nil && f.Code == sdk.CodeMissingRequiredClientCapabilities {
		return http.StatusBadRequest
	}
	return http.StatusOK
}

// resultOf says what happened in words that a model can act on. Only an
// allowed call that was answered gets the tool's own result.
func (d *Door) resultOf(v gateway.Verdict, err error) gateway.Result {
	outcome := func(status ledger.Status) tools.Meta {
		return tools.Meta{Outcome: &tools.State{ID: v.ID.String(), Status: string(status)}}
	}
	switch {
	case errors.Is(err, gateway.ErrMayHaveRun):
		return tools.Text(fmt.Sprintf("The call may or may not have run, so look before you repeat it: %v", err), true, outcome(ledger.Unknown))
	case err != nil && v.ID != 0:
		return tools.Text(fmt.Sprintf("The call was allowed, but did not run: %v", err), true, outcome(ledger.Failed))
	case err != nil:
		return tools.Text(fmt.Sprintf("The call did not run: %v", err), true, tools.Meta{})
	case v.Effect == policy.Allow:
		return v.Result
	case v.Effect == policy.Hold:
		return tools.Text("The call is held for approval, and has not run: "+tools.HeldAdvice(v, d.opts.PublicURL), true, tools.Meta{Decision: tools.DecisionOf(v)})
	default:
		return tools.Text(fmt.Sprintf("The call is refused, and has not run: %s.", policy.Reasons(v.Findings)), true, tools.Meta{Decision: tools.DecisionOf(v)})
	}
}

// noSuchTool is a protocol error, so that it cannot be taken for a refusal.
func noSuchTool(name string, v gateway.Verdict) *fault {
	f := newFault(http.StatusOK, jsonrpc.CodeInvalidParams, "unknown tool %q; list the tools again", name)
	if v.ID != 0 {
		f.Data, _ = json.Marshal(tools.Meta{Decision: tools.DecisionOf(v)}) // nothing in it can fail to encode
	}
	return f
}

func (x *exchange) answer(result gateway.Result) *fault {
	if x.stateless && !result.Typed {
		var err error
		if result.JSON, err = tools.SetMember(result.JSON, "resultType", []byte(`"complete"`)); err != nil {
			return internal(err)
		}
	}
	x.succeed(x.id, result.JSON)
	return nil
}

func internal(err error) *fault {
	return newFault(http.StatusInternalServerError, jsonrpc.CodeInternalError, "%v", err)
}

// A client is one of the programs that share a token.
type client struct{ token, session string }

func (x *exchange) client() client {
	const maxSession = 64 // ours are shorter, and this one may be kept
	session := x.r.Header.Get(mcpwire.HeaderSession)
	if len(session) > maxSession {
		session = strings.Clone(session[:maxSession])
	}
	return client{x.token.ID, session}
}

// A callKey names a request among all clients', so that one can cancel only its own.
type callKey struct {
	client
	id string
}

func (x *exchange) key(id []byte) callKey { return callKey{x.client(), string(id)} }

// running holds the calls that notifications/cancelled can reach.
type running struct {
	mu    sync.Mutex
	calls map[callKey]*context.CancelFunc
}

func (r *running) add(ctx context.Context, key callKey) (_ context.Context, done func()) {
	ctx, cancel := context.WithCancel(ctx)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.calls == nil {
		r.calls = map[callKey]*context.CancelFunc{}
	}
	r.calls[key] = cmp.Or(r.calls[key], &cancel) // an id that is in use stays with its first call
	return ctx, func() {
		cancel()
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.calls[key] == &cancel {
			delete(r.calls, key)
		}
	}
}

func (r *running) cancel(key callKey) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if cancel := r.calls[key]; cancel != nil {
		(*cancel)()
	}
}
