// Package bridge lets an MCP client that speaks only over standard streams use
// a gateway. It carries each line to /mcp unchanged, and each answer back.
package bridge

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway/mcpwire"
)

// maxMessage is above the gateway's limits both ways, so that its own errors are the ones seen.
const maxMessage = 80 << 20

type bridge struct {
	url, token string
	client     *http.Client

	outMu sync.Mutex
	out   io.Writer

	mu               sync.Mutex
	session, version string                        // as initialize settled them
	params           map[string][]mcpwire.Param    // by tool, as last listed
	inFlight         map[string]context.CancelFunc // by id, for sessionless requests
}

// message is what the bridge needs to know of a client's message. Whether it
// is well formed is for the gateway to say.
type message struct {
	ID     jsontext.Value `json:"id"`
	Method string         `json:"method"`
	Params struct {
		Name      string         `json:"name"`
		Arguments jsontext.Value `json:"arguments"`
		RequestID jsontext.Value `json:"requestId"`
		Meta      struct {
			Version string `json:"io.modelcontextprotocol/protocolVersion"`
		} `json:"_meta"`
	} `json:"params"`
	line []byte
}

var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// Run bridges in and out to the /mcp endpoint at url, until in ends and the
// calls in flight have been answered.
func Run(ctx context.Context, url, token string, in io.Reader, out io.Writer) error {
	b := &bridge{url: url, token: token, out: out, inFlight: map[string]context.CancelFunc{}, client: &http.Client{
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, MaxIdleConnsPerHost: 64},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	var calls, streams sync.WaitGroup
	listening, stopListening := context.WithCancel(ctx)
	listen := sync.OnceFunc(func() { streams.Go(func() { b.listen(listening) }) })
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, maxMessage)
	for lines.Scan() {
		m := &message{line: slices.Clone(bytes.TrimSpace(lines.Bytes()))}
		_ = json.Unmarshal(m.line, m, lenient)
		switch {
		case len(m.line) == 0:
		case m.Method == "notifications/cancelled" && b.cancel(m.Params.RequestID):
		case m.Method == "initialize", m.ID == nil: // what follows may depend on it
			if b.relay(ctx, m); m.Method == "notifications/initialized" {
				listen()
			}
		case m.Method == "subscriptions/listen":
			streams.Go(b.cancellable(listening, m))
		default:
			calls.Go(b.cancellable(ctx, m))
		}
	}
	calls.Wait()
	stopListening()
	streams.Wait()
	return lines.Err()
}

// cancellable returns the work of relaying m. Without sessions, a request is
// cancelled by closing its stream, so the bridge does that for the client.
func (b *bridge) cancellable(ctx context.Context, m *message) func() {
	ctx, cancel := context.WithCancel(ctx)
	if m.Params.Meta.Version != "" {
		b.mu.Lock()
		b.inFlight[string(m.ID)] = cancel
		b.mu.Unlock()
	}
	return func() {
		b.relay(ctx, m)
		b.cancel(m.ID)
		cancel()
	}
}

func (b *bridge) cancel(id []byte) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	cancel, ok := b.inFlight[string(id)]
	if ok {
		delete(b.inFlight, string(id))
		cancel()
	}
	return ok
}

// relay sends a message once. A request always gets an answer, unless it was cancelled.
func (b *bridge) relay(ctx context.Context, m *message) {
	err := b.exchange(ctx, m)
	if err == nil || ctx.Err() != nil || m.ID == nil && m.Method != "" {
		return
	}
	if m.ID == nil {
		m.ID = jsontext.Value("null")
	}
	failure, ok := errors.AsType[gatewayError](err)
	if !ok {
		failure = gatewayError{Code: -32603, Message: fmt.Sprintf("no answer from the gateway, so a call may or may not have run: %v", err)}
	}
	object, _ := json.Marshal(failure, lenient)
	b.write(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":%s}`, m.ID, object))
}

// gatewayError is a JSON-RPC error that came with an HTTP error. It may lack the request's id.
type gatewayError struct {
	Code    int            `json:"code"`
	Message string         `json:"message"`
	Data    jsontext.Value `json:"data,omitzero"`
}

func (e gatewayError) Error() string { return e.Message }

func (b *bridge) write(line []byte) {
	line = append(mcpwire.OneLine(slices.Clone(line)), '\n')
	b.outMu.Lock()
	defer b.outMu.Unlock()
	_, _ = b.out.Write(line) // a client that has gone also closes its input, which ends the bridge
}
