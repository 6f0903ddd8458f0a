package builtin

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway/roster"
	"remit/gateway/wire"
)

// A Relay is this harness without its loop, for a run in which another program
// writes the requests and makes the calls. That program then has the same tools,
// patience and limits. Only [Relay.Call] is safe for concurrent use.
type Relay struct {
	link
	window conversation // with no steps
	turns  tally
}

// Relay returns the relay for one run.
func (h *Harness) Relay(lease wire.Lease) *Relay {
	return &Relay{link: h.link(lease), window: conversation{model: lease.Model}}
}

// A Tool is one of the gateway's, in a form that every provider takes.
type Tool struct {
	Name, Alias string // the gateway's, and the model's
	Description string
	Schema      jsontext.Value
}

// Tools returns the tools that the agent is offered.
func (r *Relay) Tools(ctx context.Context) (all []Tool, _ error) {
	tools, err := r.listTools(ctx)
	for _, t := range tools {
		all = append(all, Tool{t.Name, t.alias, t.Description, t.Schema})
	}
	return all, err
}

// A Result is what a model is told of a call.
type Result struct {
	Text    string
	Images  []Image
	IsError bool
}

// Call makes a call under an id that no other of the task's has.
func (r *Relay) Call(ctx context.Context, call wire.ToolCall) (Result, error) {
	result, err := r.callTool(ctx, call.ID, call)
	return Result{cut(result.text, r.window.resultLimit()), result.images, result.isError}, err
}

// A Reply is a model's whole turn.
type Reply struct {
	Stream []byte // as it came
	Text   string
	Calls  []wire.ToolCall

	// A turn of no use has no stream or calls, and one of these.
	Advice string // for the model, which is to try again
	Fatal  error
}

// A RejectionError is a provider's answer to a request that the sender may be able to mend.
type RejectionError struct{ Message string }

func (r *RejectionError) Error() string { return "the provider rejected the request: " + r.Message }

// Ask sends a request for a stream, and tries again until that has come to its end.
func (r *Relay) Ask(ctx context.Context, target string, header http.Header, body []byte) (Reply, error) {
	if err := r.turns.allow(r.opts.MaxTurns); err != nil {
		return Reply{}, err
	}
	var t turn
	var stream bytes.Buffer
	err := r.retry(ctx, func() error {
		answer, err := r.send(ctx, target, body, "Authorization", "Bearer "+r.token,
			"Anthropic-Version", header.Get("Anthropic-Version"), "Anthropic-Beta", strings.Join(header.Values("Anthropic-Beta"), ","))
		if err != nil {
			return err
		}
		defer answer.Close()
		stream.Reset()
		t, err = r.readTurn(io.TeeReader(io.LimitReader(answer, maxReply), &stream))
		return err
	})
	if f, ok := errors.AsType[*fault](err); ok && (f.invalid() || f.tooLong()) {
		return Reply{}, &RejectionError{f.message}
	} else if err != nil {
		return Reply{}, fmt.Errorf("asking the model %s: %w", r.window.model.Name, err)
	}
	if fatal := r.turns.count(t.flaw); t.flaw != "" {
		flawed := step{wire.RunEvent{Text: t.text}, detail{Flaw: t.flaw}}
		return Reply{Text: t.text, Advice: flawed.retell(r.window.resultLimit()), Fatal: fatal}, nil
	}
	return Reply{Stream: stream.Bytes(), Text: t.text, Calls: t.calls}, nil
}

func (r *Relay) readTurn(stream io.Reader) (turn, error) {
	if r.window.model.Format == roster.FormatAnthropic {
		return readAnthropic(io.NopCloser(stream))
	}
	return readResponse(eventsOf(stream))
}

// MaxOutput is the cap for a turn.
func (r *Relay) MaxOutput() int { return r.window.maxOutput() }

// Retell puts a conversation in words, which take up at most a third of the model's window.
func (r *Relay) Retell(events []wire.RunEvent) string {
	return resume(wire.Lease{History: events}).record(r.window.room() * bytesPerToken / 3)
}

// Cut leaves about as much of a text as a model is given of a result.
func (r *Relay) Cut(text string) string {
	const note = 200 // so that what was cut once is not cut again
	return cut(text, r.window.resultLimit()+note)
}
