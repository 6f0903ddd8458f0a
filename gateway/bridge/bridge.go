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
	"net"
	"net/http"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway/client"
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
	declared         []string                      // the gateway's capabilities
	subscriptions    map[string]*message           // by URI
}

// message is what the bridge needs to know of a client's message. Whether it
// is well formed is for the gateway to say.
type message struct {
	ID     jsontext.Value `json:"id"`
	Method string         `json:"method"`
	Params struct {
		Name      string         `json:"name"`
		URI       string         `json:"uri"`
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
// calls in flight have been answered, or ctx ends.
func Run(ctx context.Context, url, token string, in io.Reader, out io.Writer) error {
	b := &bridge{url: url, token: token, out: out, inFlight: map[string]context.CancelFunc{}, client: &http.Client{
		Transport:     client.NewTransport(),
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	b.subscriptions = map[string]*message{}
	defer b.client.CloseIdleConnections()
	var calls, streams sync.WaitGroup
	listening, stopListening := context.WithCancel(ctx)
	listen := sync.OnceFunc(func() { streams.Go(func() { b.listen(listening) }) })
	err := eachLine(ctx, in, func(line []byte) {
		switch m := parse(line); {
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
	})
	calls.Wait()
	stopListening()
	streams.Wait()
	return err
}

// eachLine hands over the lines that are not blank, until in or ctx ends. A
// read cannot be interrupted, so it has a goroutine that may be left behind.
func eachLine(ctx context.Context, in io.Reader, handle func([]byte)) error {
	scanner, lines := bufio.NewScanner(in), make(chan []byte)
	scanner.Buffer(nil, maxMessage)
	go func() {
		defer close(lines)
		for ctx.Err() == nil && scanner.Scan() {
			select {
			case lines <- slices.Clone(bytes.TrimSpace(scanner.Bytes())):
			case <-ctx.Done():
			}
		}
	}()
	for {
		select {
		case <-ctx.Done():
			return nil
		case line, open := <-lines:
			switch {
			case !open && errors.Is(scanner.Err(), bufio.ErrTooLong):
				return fmt.Errorf("a message is over the limit of %d MiB", maxMessage>>20)
			case !open:
				return scanner.Err()
			case len(line) > 0:
				handle(line)
			}
		}
	}
}

// parse finds a request's id whatever is wrong with its params, so that it gets its error.
func parse(line []byte) *message {
	m := &message{line: line}
	if json.Unmarshal(line, m, lenient) == nil {
		return m
	}
	var envelope struct {
		ID jsontext.Value `json:"id"`
	}
	_ = json.Unmarshal(line, &envelope, lenient) // then the error goes out with a null id
	return &message{ID: envelope.ID, line: line}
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

// relay never repeats a call that may have run. A request always gets an answer, unless it was cancelled.
func (b *bridge) relay(ctx context.Context, m *message) {
	err := b.exchange(ctx, m)
	if turnedDown, _ := errors.AsType[gatewayError](err); turnedDown.Code == codeHeaderMismatch && b.relist(ctx, m) {
		err = b.exchange(ctx, m) // the headers were ours to get right, and nothing has run
	}
	if err == nil || ctx.Err() != nil || m.ID == nil && m.Method != "" {
		return
	}
	if m.ID == nil {
		m.ID = jsontext.Value("null")
	}
	object, _ := json.Marshal(b.explain(err), lenient) // nothing in it can fail to encode
	b.write(fmt.Appendf(nil, `{"jsonrpc":"2.0","id":%s,"error":%s}`, m.ID, object))
}

func (b *bridge) explain(err error) gatewayError {
	if failure, ok := errors.AsType[gatewayError](err); ok {
		return failure
	}
	if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
		return gatewayError{Code: codeInternal, Message: fmt.Sprintf("the gateway at %s cannot be reached, so nothing has run: %v", b.url, op.Err)}
	}
	return gatewayError{Code: codeInternal, Message: fmt.Sprintf("no answer from the gateway, so a call may or may not have run: %v", err)}
}

const codeInternal, codeHeaderMismatch = -32603, -32020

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
