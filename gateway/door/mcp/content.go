package mcp

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"remit/gateway"
	"remit/gateway/input"
	"remit/gateway/mcpwire"
	"remit/gateway/policy"
	"remit/gateway/tools"
)

// codeRefused is the policy's refusal of anything but a tool call. It is outside JSON-RPC's reserved range.
const codeRefused = 403

// maxCompletion is small, since a request's arguments are judged again with each suggestion.
const maxCompletion = 64 << 10

// contentMethods serves resources and prompts.
var contentMethods = map[string]func(*Door, *exchange, *contentParams) *fault{
	gateway.Resources.Method: shelf(gateway.Resources),
	gateway.Templates.Method: shelf(gateway.Templates),
	gateway.Prompts.Method:   shelf(gateway.Prompts),
	"resources/read":         (*Door).readResource,
	"prompts/get":            (*Door).getPrompt,
	"completion/complete":    (*Door).complete,
	"resources/subscribe":    (*Door).subscribe,
	"resources/unsubscribe":  (*Door).unsubscribe,
}

// contentParams is what those methods, and subscriptions/listen, have beside a tool call's.
// A server is sent params that are written anew from what was judged, and never these bytes.
type contentParams struct {
	gateway.Completion
	URI    string         `json:"uri"`
	Wanted mcpwire.Wanted `json:"notifications"`
}

// withParams reads a body that has passed the strict parse, so that a tool call does not pay for these members.
func (d *Door) withParams(x *exchange, body []byte, serve func(*Door, *exchange, *contentParams) *fault) *fault {
	var request struct {
		Params contentParams `json:"params"`
	}
	if err := json.Unmarshal(body, &request); err != nil {
		return badParams("the params of %s cannot be read: %.300v", x.method, err)
	}
	return serve(d, x, &request.Params)
}

func (d *Door) serveContent(x *exchange, body []byte) *fault {
	if x.method == "completion/complete" && len(body) > maxCompletion {
		return invalid(http.StatusRequestEntityTooLarge, "a request for completion may have at most %d KiB", maxCompletion>>10)
	}
	if !d.limits.calls.Take(x.caller.Agent, 1) {
		return d.limits.tooManyCalls()
	}
	defer d.limits.calls.Return(x.caller.Agent, 1)
	if !x.stateless {
		ctx, done := d.running.add(x.r.Context(), x.key(x.id))
		defer done()
		x.r = x.r.WithContext(ctx)
	}
	return d.withParams(x, body, contentMethods[x.method])
}

func badParams(format string, args ...any) *fault {
	return newFault(http.StatusBadRequest, jsonrpc.CodeInvalidParams, format, args...)
}

// checkName checks the URI or prompt that a request is about, and the header that may repeat it.
func (x *exchange) checkName(member, name string, inHeader bool) *fault {
	if name == "" || len(name) > input.MaxContentName {
		return badParams("%s needs %s, of at most %d bytes", x.method, member, input.MaxContentName)
	}
	if header, _ := mcpwire.DecodeHeader(x.r.Header.Get(mcpwire.HeaderName)); x.stateless && inHeader && header != name {
		return mismatch(mcpwire.HeaderName)
	}
	return nil
}

func shelf(shelf gateway.Shelf) func(*Door, *exchange, *contentParams) *fault {
	return func(d *Door, x *exchange, _ *contentParams) *fault {
		if x.cursor != "" {
			return noSuchCursor()
		}
		listing, err := d.opts.Library.List(x.r.Context(), x.caller, shelf)
		defer listing.Release()
		if refused, ok := errors.AsType[*gateway.RefusedError](err); ok {
			return faultOf(refused.Verdict, nil)
		} else if err != nil {
			return faultOf(gateway.Verdict{}, err)
		}
		d.sendList(x, shelf.Key, listing)
		return nil
	}
}

func (d *Door) readResource(x *exchange, p *contentParams) *fault {
	if fault := x.checkName("a uri", p.URI, true); fault != nil {
		return fault
	}
	return d.read(x, input.KindResource, gateway.Call{Name: p.URI})
}

func (d *Door) getPrompt(x *exchange, _ *contentParams) *fault {
	if fault := x.checkName("a name", x.name, true); fault != nil {
		return fault
	}
	if x.args == nil {
		x.args = input.NoArgs()
	}
	for name, value := range x.args.Values() {
		if _, isText := value.(string); !isText {
			return badParams("a prompt's arguments are strings, and %.64q is not", name)
		}
	}
	return d.read(x, input.KindPrompt, gateway.Call{Name: x.name, Args: x.args})
}

func (d *Door) read(x *exchange, kind input.Kind, call gateway.Call) *fault {
	d.relayNotices(x, &call)
	return x.relay(d.opts.Library.Read(x.r.Context(), x.caller, kind, call))
}

func (d *Door) complete(x *exchange, p *contentParams) *fault {
	switch ref := p.Ref; {
	case ref.Type == gateway.RefPrompt && ref.URI == "":
	case ref.Type == gateway.RefResource && ref.Name == "":
		if _, err := input.ExampleURI(ref.URI, nil); err != nil && len(ref.URI) <= input.MaxContentName {
			return badParams("%v", err)
		}
	default:
		return badParams("the ref must be a %s with a name, or a %s with a uri", gateway.RefPrompt, gateway.RefResource)
	}
	if fault := x.checkName("a name or uri in its ref", p.Ref.Name+p.Ref.URI, false); fault != nil {
		return fault
	}
	return x.relay(d.opts.Library.Complete(x.r.Context(), x.caller, p.Completion))
}

// relay answers with the server's own result or error, in the client's revision.
func (x *exchange) relay(v gateway.Verdict, err error) *fault {
	result := v.Result
	if result.Release != nil {
		defer result.Release()
	}
	if fault := faultOf(v, err); fault != nil {
		return fault
	}
	if result.Error != nil {
		if x.stateless && mcpwire.Code(result.Error) == mcpwire.CodeNoResource {
			result.Error, _ = tools.SetMember(result.Error, "code", fmt.Append(nil, jsonrpc.CodeInvalidParams)) // it has just been read
		}
		x.send(x.statusFor(result.Error), openResponse, x.id, errorKey, result.Error, closeObject)
		return nil
	}
	// A cache would answer unjudged and unrecorded, and a shared one would answer another agent.
	if x.method == "resources/read" && (x.stateless || bytes.Contains(result.JSON, []byte(`"cacheScope"`))) {
		if result.JSON, err = tools.SetMember(result.JSON, "ttlMs", []byte("0")); err == nil {
			result.JSON, err = tools.SetMember(result.JSON, "cacheScope", []byte(`"private"`))
		}
		if err != nil {
			return internal(err)
		}
	}
	return x.answer(result)
}

// faultOf returns nil for a request that was allowed and carried out.
func faultOf(v gateway.Verdict, err error) (f *fault) {
	switch {
	case errors.Is(err, gateway.ErrNoConnection):
		f = newFault(http.StatusOK, jsonrpc.CodeInvalidParams, "%v; list again", err)
	case err != nil:
		return newFault(http.StatusOK, jsonrpc.CodeInternalError, "%v", err)
	case v.Effect == policy.Allow:
		return nil
	default:
		f = newFault(http.StatusOK, codeRefused, "The request is refused: %s.", policy.Reasons(v.Findings))
	}
	if v.ID != 0 {
		f.Data, _ = json.Marshal(tools.Meta{Decision: tools.DecisionOf(v)}) // nothing in it can fail to encode
	}
	return f
}
