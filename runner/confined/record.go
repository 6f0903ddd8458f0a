package confined

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"remit/gateway/wire"
	"remit/runner/builtin"
)

// A record is the task's conversation, as the gateway has it.
type record struct {
	report builtin.Report
	events []wire.RunEvent
	next   int64
	open   []wire.ToolCall // that have no result yet
	news   wire.RunNews    // the latest
}

func newRecord(lease wire.Lease, report builtin.Report) *record {
	r := &record{report: report, next: lease.Next, news: wire.RunNews{Inbox: lease.Inbox}}
	for _, e := range lease.History {
		r.keep(e)
	}
	return r
}

// add reports events, which are then part of the conversation.
func (r *record) add(ctx context.Context, events ...wire.RunEvent) error {
	for i := range events {
		events[i].Number = r.next + int64(i)
	}
	news, err := r.report(ctx, events...)
	if err != nil {
		return fmt.Errorf("reporting: %w", err)
	}
	r.news, r.next = news, r.next+int64(len(events))
	for _, e := range events {
		r.keep(e)
	}
	return nil
}

func (r *record) keep(e wire.RunEvent) {
	r.events, r.open = append(r.events, e), append(r.open, e.Calls...)
	if i := r.waiting(e.Call); i >= 0 && e.Kind == wire.EventResult {
		r.open = slices.Delete(r.open, i, i+1)
	}
}

// waiting returns a call's place among those without a result, or -1.
func (r *record) waiting(id string) int {
	return slices.IndexFunc(r.open, func(call wire.ToolCall) bool { return call.ID == id })
}

func input(text string) wire.RunEvent { return wire.RunEvent{Kind: wire.EventInput, Text: text} }

// catchUp closes the calls that a program left open when it ended, and takes in the agent's messages.
func (r *record) catchUp(ctx context.Context) error {
	for len(r.open) > 0 {
		if err := r.add(ctx, wire.RunEvent{Kind: wire.EventResult, Call: r.open[0].ID, Text: builtin.Unknown, IsError: true}); err != nil {
			return err
		}
	}
	for r.news.Inbox.Text != "" && !r.news.Stop {
		if err := r.add(ctx, wire.RunEvent{Kind: wire.EventInput, Text: r.news.Inbox.Text, Through: r.news.Inbox.Through}); err != nil {
			return err
		}
	}
	return nil
}

// sinceTurn returns the model's last turn, if any, and the events after it.
func (r *record) sinceTurn() (wire.RunEvent, []wire.RunEvent) {
	for i, e := range slices.Backward(r.events) {
		if e.Kind == wire.EventModel {
			return e, r.events[i+1:]
		}
	}
	return wire.RunEvent{}, r.events
}

func (r *record) lastWords() string {
	last, _ := r.sinceTurn()
	return last.Text
}

// finished reports whether the model has had the last word.
func (r *record) finished() bool {
	last, after := r.sinceTurn()
	return len(after) == 0 && len(last.Calls) == 0
}

// unanswered splits the conversation before the inputs that end it.
func (r *record) unanswered() (earlier, inputs []wire.RunEvent) {
	i := len(r.events)
	for i > 0 && r.events[i-1].Kind == wire.EventInput {
		i--
	}
	return r.events[:i], r.events[i:]
}

// words joins inputs. Those before the number fresh may have reached the program's session already.
func words(inputs []wire.RunEvent, fresh int64) string {
	var texts []string
	for _, e := range inputs {
		if e.Number < fresh {
			texts = append(texts, "You may have read this before you were interrupted. If so, it is not a second request.")
		}
		texts = append(texts, e.Text)
	}
	return strings.Join(texts, "\n\n")
}

// A session is where a program keeps the conversation. Its JSON form is stored, as a turn's Data.
type session struct {
	ID string `json:"session"`
	// Setup is a digest of the program, the model and the instructions. A session
	// keeps the instructions that it began with, and no model takes another's turns.
	Setup string `json:"setup"`
}

// An id comes from the sandbox and becomes an argument, so it must not pass for a flag.
var sessionID = regexp.MustCompile(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)

// session returns the id of the last turn's session, if that can be resumed under a setup.
func (r *record) session(setup string) string {
	var s session
	if last, _ := r.sinceTurn(); json.Unmarshal(last.Data, &s) != nil || s.Setup != setup || !sessionID.MatchString(s.ID) {
		return ""
	}
	return s.ID
}
