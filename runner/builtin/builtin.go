// Package builtin is Remit's own harness: a loop that asks a model what to do,
// and makes the tool calls that it asks for. Both go through the gateway.
//
// A turn is reported before its calls are made, and a call's id comes from its
// place in the conversation. So a run that finds calls without results makes
// them again, and the gateway answers with what happened the first time.
package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"remit/gateway/client"
	"remit/gateway/wire"
)

// Options configures a harness. It needs only URL.
type Options struct {
	URL      string // the gateway's
	Logger   *slog.Logger
	Backoff  time.Duration // the first wait after a failure; the default is a second
	MaxTurns int           // of the model in one run; the default is 500
}

// Harness is safe for concurrent use.
type Harness struct {
	opts Options
	http *http.Client
}

// Report adds events to a run's conversation, and returns once they are on disk.
type Report func(context.Context, ...wire.RunEvent) (wire.RunNews, error)

// New returns a harness.
func New(opts Options) *Harness {
	opts.URL = strings.TrimRight(opts.URL, "/")
	opts.Logger = cmp.Or(opts.Logger, slog.New(slog.DiscardHandler))
	opts.Backoff, opts.MaxTurns = cmp.Or(opts.Backoff, time.Second), cmp.Or(opts.MaxTurns, 500)
	return &Harness{opts, &http.Client{
		Transport: client.NewTransport(),
		// Following one would hand the lease's token to another host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// Close closes the connections that no run is using.
func (h *Harness) Close() { h.http.CloseIdleConnections() }

// Run works until the agent has to wait, or ctx ends.
func (h *Harness) Run(ctx context.Context, lease wire.Lease, report Report) wire.RunEnd {
	r := &run{
		link: h.link(lease), conversation: resume(lease),
		task: lease.Task, report: report, news: wire.RunNews{Inbox: lease.Inbox},
	}
	err := r.loop(ctx)
	return End(r.lastTurn().Text, err)
}

func (h *Harness) link(lease wire.Lease) link {
	return link{h, lease.Token, h.opts.Logger.With("run", lease.Run, "task", lease.Task)}
}

// End says how a run ended, given the model's last words and what stopped it, if anything did.
func End(lastWords string, err error) wire.RunEnd {
	if f, ok := errors.AsType[*fault](err); ok && f.refused() {
		return wire.RunEnd{Outcome: wire.RunRefused, Text: strings.TrimPrefix(f.message, "Remit: refused: ")}
	} else if err != nil {
		return wire.RunEnd{Outcome: wire.RunFailed, Text: err.Error()}
	}
	return wire.RunEnd{Outcome: wire.RunEnded, Text: lastWords}
}

// A run is the state of one lease's loop.
type run struct {
	link
	*conversation
	task   string
	report Report
	news   wire.RunNews // the latest
	turns  tally
}

// Unknown is the result of a call whose outcome was lost with its run.
const Unknown = "The call may or may not have run, so look before you repeat it."

func (r *run) loop(ctx context.Context) (err error) {
	if r.tools, err = r.listTools(ctx); err != nil {
		return fmt.Errorf("listing the tools: %w", err)
	}
	for {
		if err := r.makeCalls(ctx); err != nil {
			return err
		}
		if err := r.readInbox(ctx); err != nil || r.news.Stop || r.finished() {
			return err
		}
		if err := r.turns.allow(r.opts.MaxTurns); err != nil {
			return err
		}
		t, err := r.nextTurn(ctx)
		if err != nil {
			return fmt.Errorf("asking the model %s: %w", r.model.Name, err)
		}
		if err := r.add(ctx, r.turnStep(t)); err != nil {
			return err
		}
		if err := r.turns.count(r.lastTurn().Flaw); err != nil {
			return err
		}
	}
}

// A tally ends a run that is getting nowhere.
type tally struct{ turns, flaws int }

// maxFlaws is how many turns in a row may be of no use.
const maxFlaws = 3

func (t *tally) allow(most int) error {
	if t.turns == most {
		return fmt.Errorf("the model took %d turns without finishing", t.turns)
	}
	return nil
}

func (t *tally) count(f flaw) error {
	if t.turns, t.flaws = t.turns+1, t.flaws+1; f == "" {
		t.flaws = 0
	}
	if f == declined || t.flaws == maxFlaws {
		return fmt.Errorf("the model's reply %s", flawText[f])
	}
	return nil
}

// makeCalls makes, in order, the calls of the last turn that have no result yet.
func (r *run) makeCalls(ctx context.Context) (err error) {
	asked := r.lastTurn()
	for i := r.answered(); i < len(asked.Calls); i++ {
		call, result := asked.Calls[i], result{text: Unknown, isError: true}
		if asked.Format != "" { // another harness would have given it another id
			if result, err = r.callTool(ctx, callID(asked.Number, i), call); err != nil {
				return fmt.Errorf("calling %s: %w", call.Tool, err)
			}
		}
		event := wire.RunEvent{Kind: wire.EventResult, Call: call.ID, Text: cut(result.text, r.resultLimit()), IsError: result.isError}
		if err := r.add(ctx, step{event, detail{Images: result.images}}); err != nil {
			return err
		}
	}
	return nil
}

// callID names a call by its place in the task's conversation, which is the same in every run.
func callID(event int64, index int) string { return fmt.Sprintf("call_%d_%d", event, index) }

func (r *run) readInbox(ctx context.Context) error {
	inbox := r.news.Inbox
	if inbox.Text == "" || r.news.Stop {
		return nil
	}
	return r.add(ctx, step{RunEvent: wire.RunEvent{Kind: wire.EventInput, Text: inbox.Text, Through: inbox.Through}})
}

// add reports a step, which is then part of the conversation.
func (r *run) add(ctx context.Context, s step) (err error) {
	s.Number = r.next
	event, err := s.event()
	if err == nil {
		r.news, err = r.report(ctx, event)
	}
	if err != nil {
		return fmt.Errorf("reporting: %w", err)
	}
	r.append(s)
	return nil
}

// nextTurn asks the model, and mends what can be mended in a request that is rejected.
func (r *run) nextTurn(ctx context.Context) (turn, error) {
	for crowded := r.crowded(); ; {
		if crowded {
			if err := r.compact(ctx); err != nil {
				return turn{}, fmt.Errorf("summarising the conversation: %w", err)
			}
		}
		t, err := r.ask(ctx, r.request())
		f, ok := errors.AsType[*fault](err)
		switch {
		case !ok || !r.hasTurns():
			return t, err
		case f.tooLong():
			crowded = true
		case f.invalid() && r.retold < r.next:
			// Signed thinking lapses when the instructions or tools change, and
			// an image may be one that the model cannot read. Text always does.
			r.log.Warn("the provider rejected the conversation, so it is retold as text", "error", err)
			r.retold = r.next
		default:
			return t, err
		}
	}
}

func (r *run) ask(ctx context.Context, req request) (t turn, err error) {
	speak, ok := formats[r.model.Format]
	if !ok {
		return t, fmt.Errorf("this runner does not know the format %q; upgrade it", r.model.Format)
	}
	req.model, req.maxOutput, req.cacheKey = r.model.Name, r.maxOutput(), r.task
	err = r.retry(ctx, func() (err error) {
		t, err = speak(ctx, r.link, req)
		return err
	})
	return t, err
}
