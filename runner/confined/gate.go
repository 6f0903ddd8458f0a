package confined

import (
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway/plain"
	"remit/gateway/wire"
	"remit/runner/builtin"
)

const (
	maxRequest = 32 << 20         // as at the gateway
	lastOrders = 15 * time.Second // how long a program that was turned down has to exit
)

// A gate stands between one start of a program and its model. It takes one request at a time.
type gate struct {
	*run
	ctx    context.Context // the run's, so that no report is left half made
	asking context.Context // ends with the program
	hangUp func()
	kill   func() // the program

	mu        sync.Mutex      // guards the rest, and the run
	failed    map[string]bool // the MCP calls that did, since not every format has a mark for an error
	shut      bool
	asked     bool
	paused    bool  // it was shut for the task to wait, or for the agent to be told something
	fatal     error // or for the run to end
	rejection error // of the latest request, by the provider
}

func newGate(ctx context.Context, r *run, kill func()) *gate {
	g := &gate{run: r, ctx: ctx, kill: kill, failed: map[string]bool{}}
	g.asking, g.hangUp = context.WithCancel(ctx)
	return g
}

// close returns once no request can touch the run any more.
func (g *gate) close() {
	g.hangUp()
	g.mu.Lock()
	defer g.mu.Unlock()
	g.shut = true
}

var errPaused = errors.New("the agent has to wait, or to be told something")

func (g *gate) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	g.mu.Lock()
	stream, status, message := g.serve(w, r)
	g.mu.Unlock()
	if status != http.StatusOK {
		turnDown(w, status, message)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	_, _ = w.Write(stream) // a program that has gone has its calls closed
}

func (g *gate) serve(w http.ResponseWriter, r *http.Request) (stream []byte, status int, message string) {
	const later = "Remit: the model is not asked just now"
	if g.shut {
		return nil, http.StatusForbidden, later
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequest))
	if err != nil {
		g.rejection = err
		return nil, http.StatusRequestEntityTooLarge, "Remit: " + err.Error()
	}
	request, err := g.program.Read(body)
	if err != nil || !request.Stream {
		return nil, http.StatusBadRequest, "Remit: a request from a sandbox must be JSON, and ask for a stream"
	}
	g.asked, g.rejection = true, nil
	stream, err = g.exchange(r, request, body)
	if rejection, ok := errors.AsType[*builtin.RejectionError](err); ok {
		g.rejection = err
		return nil, http.StatusBadRequest, rejection.Message
	} else if err == nil {
		return stream, http.StatusOK, ""
	}
	if g.shut, g.paused = true, errors.Is(err, errPaused); !g.paused && g.asking.Err() == nil {
		g.fatal = err
	}
	time.AfterFunc(lastOrders, g.kill)
	return nil, http.StatusForbidden, later
}

// exchange reports a request's results, asks the model, and reports its turn.
func (g *gate) exchange(r *http.Request, request Request, body []byte) ([]byte, error) {
	if err := g.reportResults(request.Results); err != nil {
		return nil, err
	}
	if news := g.record.news; news.Stop || news.Inbox.Text != "" {
		return nil, errPaused
	}
	reply, err := g.relay.Ask(g.asking, g.program.Path+"?"+r.URL.Query().Encode(), r.Header, body)
	if err != nil {
		return nil, err
	}
	events := []wire.RunEvent{g.turn(reply, r.Header.Get(g.program.SessionHeader))}
	if reply.Advice != "" {
		events = append(events, input(reply.Advice))
	}
	if err := g.record.add(g.ctx, events...); err != nil {
		return nil, err
	}
	switch g.session = g.record.session(g.setup); {
	case reply.Fatal != nil:
		return nil, reply.Fatal
	case reply.Advice != "":
		return nil, errPaused
	}
	return reply.Stream, nil
}

func (g *gate) reportResults(results []Result) error {
	for _, result := range results {
		if g.record.waiting(result.Call) < 0 {
			continue
		}
		event := wire.RunEvent{Kind: wire.EventResult, Call: result.Call, Text: g.relay.Cut(string(result.Text)), IsError: result.IsError || g.failed[result.Call]}
		if err := g.record.add(g.ctx, event); err != nil {
			return err
		}
	}
	return nil
}

// turn returns the event for a reply, with the gateway's names for the gateway's tools.
func (g *gate) turn(reply builtin.Reply, id string) wire.RunEvent {
	event := wire.RunEvent{Kind: wire.EventModel, Text: g.relay.Cut(reply.Text)}
	event.Data, _ = json.Marshal(session{plain.Shorten(id, 64), g.setup}, jsontext.AllowInvalidUTF8(true)) // two strings always encode
	for _, call := range reply.Calls {
		if i := slices.IndexFunc(g.tools, func(t builtin.Tool) bool { return g.program.ToolName(t.Alias) == call.Tool }); i >= 0 {
			call.Tool = g.tools[i].Name
		}
		call.Arguments = g.relay.Cut(call.Arguments)
		event.Calls = append(event.Calls, call)
	}
	return event
}

// turnDown answers with an error that both makers' programs read, and do not retry.
func turnDown(w http.ResponseWriter, status int, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Should-Retry", "false")
	w.WriteHeader(status)
	type problem struct {
		Type    string   `json:"type"`
		Message string   `json:"message,omitzero"`
		Error   *problem `json:"error,omitzero"`
	}
	_ = json.MarshalWrite(w, problem{Type: "error", Error: &problem{Type: "invalid_request_error", Message: message}}, jsontext.AllowInvalidUTF8(true))
}
