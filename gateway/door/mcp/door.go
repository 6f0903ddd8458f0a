// Package mcp is the door through which MCP clients reach the gateway, over
// Streamable HTTP. It parses, calls down and answers; it holds no rule.
//
// Every message is parsed here first, once and strictly. The SDK then answers
// handshakes and pings. Calls, reads and lists stay raw JSON, since the SDK would
// round their numbers and drop what it does not know. No other method goes
// anywhere. The door keeps no sessions, so a restart costs a client only its
// subscriptions.
package mcp

import (
	"bytes"
	"context"
	"mime"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"remit/gateway"
	"remit/gateway/inflight"
	"remit/gateway/mcpwire"
	"remit/gateway/store"
	"remit/gateway/tracing"
)

// Options configures a door.
type Options struct {
	PublicURL string // the gateway's address as people reach it
	Version   string
	Library   gateway.Library
	Closing   context.Context // ends the streams that would otherwise never end
}

// Door is the handler for /mcp.
type Door struct {
	g           *gateway.Gateway
	opts        Options
	handshakes  map[features]http.Handler
	limits      *limits
	running     running
	logLevels   *lru.Cache[client, string] // as set by logging/setLevel
	subscribers subscribers
}

const instructions = "Every call is judged by your organisation's policy and recorded. " +
	"A call may be held for a person's approval: it is then run for you once approved, so do not repeat it; " +
	"use check_held_call to get its result. Give remit_reason with any call that changes something."

// New returns the door to g.
func New(g *gateway.Gateway, opts Options) *Door {
	d := &Door{g: g, opts: opts, limits: newLimits(), subscribers: subscribers{all: map[client]*subscriber{}}}
	d.logLevels, _ = lru.New[client, string](maxLogLevels) // only a size below one fails
	d.handshakes = d.newHandshakes()
	return d
}

// An exchange is one request from an agent, and its answer.
type exchange struct {
	reply
	message
	r      *http.Request
	token  store.Token
	caller gateway.Caller
}

func (d *Door) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	x := &exchange{reply: reply{w: w}, r: r}
	if fault := d.serve(x); fault != nil {
		x.fail(x.id, fault)
	}
}

func (d *Door) serve(x *exchange) *fault {
	if fault := d.authenticate(x); fault != nil {
		return fault
	}
	switch x.r.Method {
	case http.MethodPost:
	case http.MethodGet:
		if version := x.r.Header.Get(mcpwire.HeaderVersion); version < mcpwire.Stateless && x.acceptsStream() {
			return d.listen(x, new(contentParams))
		}
		fallthrough
	default:
		x.w.Header().Set("Allow", "POST")
		return invalid(http.StatusMethodNotAllowed, "send MCP messages with POST")
	}
	if !isJSON(x.r.Header.Get("Content-Type")) {
		return invalid(http.StatusUnsupportedMediaType, "the Content-Type must be application/json")
	}
	body := buffers.Get().(*bytes.Buffer) //nolint:errcheck // the pool holds nothing else
	defer putBack(body)
	free, problem := d.limits.bodies.Read(body, x.r, x.caller.Agent)
	if problem != nil {
		return invalid(problem.Status, "%s", problem.Message)
	}
	defer free()
	turn, err := inflight.Parse(x.r.Context(), x.caller.Agent, body.Bytes())
	if err != nil {
		return internal(err)
	}
	defer turn.End()
	if fault := x.parse(body.Bytes()); fault != nil {
		return fault
	}
	tracing.From(x.r.Context()).Continue(x.traceparent)
	if fault := x.checkRevision(); fault != nil {
		return fault
	}
	return d.dispatch(x, body.Bytes())
}

func (d *Door) dispatch(x *exchange, body []byte) *fault {
	switch {
	case x.id == nil && strings.HasPrefix(x.method, "notifications/"):
		if x.method == "notifications/cancelled" {
			d.running.cancel(x.key(x.cancels))
		}
		x.w.WriteHeader(http.StatusAccepted)
		return nil
	case x.id == nil:
		return invalid(http.StatusBadRequest, "%.64q needs an id", x.method)
	case x.method == "tools/call":
		return d.call(x)
	case x.method == "tools/list":
		return d.list(x)
	case x.method == "subscriptions/listen" && x.stateless:
		return d.withParams(x, body, (*Door).listen)
	case x.method == "logging/setLevel" && !x.stateless:
		return d.setLevel(x)
	case x.method == "initialize", x.method == "ping", x.method == "server/discover":
		return d.shakeHands(x, body)
	case contentMethods[x.method] != nil:
		return d.serveContent(x, body)
	}
	status := http.StatusOK
	if x.stateless {
		status = http.StatusNotFound
	}
	return newFault(status, jsonrpc.CodeMethodNotFound, "this gateway has no method %.64q", x.method)
}

func (d *Door) authenticate(x *exchange) *fault {
	if origin := x.r.Header.Get("Origin"); origin != "" && !d.trusts(origin) {
		return invalid(http.StatusForbidden, "pages from %.100q may not use this gateway", origin)
	}
	var err error
	if x.token, err = d.g.Authenticate(x.r.Header.Get("Authorization")); err != nil {
		x.w.Header().Set("WWW-Authenticate", `Bearer realm="remit"`)
		return invalid(http.StatusUnauthorized, "%v; an administrator makes one with remit token create --agent", err)
	}
	if x.caller = gateway.CallerOf(x.token); x.caller.Agent == "" {
		return invalid(http.StatusForbidden, "this is a person's token or a runner's, and /mcp takes an agent's")
	}
	return nil
}

// trusts reports whether a browser's origin is the gateway's own, or on the user's machine.
func (d *Door) trusts(origin string) bool {
	u, err := url.Parse(origin)
	if err != nil {
		return false
	}
	address, _ := netip.ParseAddr(u.Hostname())
	return address.IsLoopback() || u.Hostname() == "localhost" || strings.HasPrefix(d.opts.PublicURL+"/", origin+"/")
}

func isJSON(contentType string) bool {
	if contentType != "application/json" {
		contentType, _, _ = mime.ParseMediaType(contentType)
	}
	return contentType == "application/json"
}

func (x *exchange) acceptsStream() bool {
	for _, accept := range x.r.Header.Values("Accept") {
		if strings.Contains(accept, "text/event-stream") || strings.Contains(accept, "*/*") {
			return true
		}
	}
	return false
}
