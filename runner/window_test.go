package runner_test

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"remit/gateway/server/servertest"
	"remit/gateway/upstream/upstreamtest"
	"remit/gateway/wire"
	"remit/runner/scripted"
)

// pages answers each call with its number, and about 800 tokens.
func pages(r *upstreamtest.Request) string {
	return upstreamtest.Text("page " + strings.Trim(r.Args, `{"n:}`) + strings.Repeat(" text", 650))
}

func TestEachRequestIsReadFromTheCacheOfTheOneBefore(t *testing.T) {
	eachFormat(t, func(t *testing.T, format string) {
		many := call(slices.Repeat([]string{"tracker__read", ""}, 12)...) // more blocks than Anthropic looks back
		d := newDesk(t, setup{format: format, script: byTurn(write(1), many, ask, write(2))})
		d.tracker.Handle("write", pages)
		task := d.work(wire.TaskWaitingInput)
		d.answer(task, "That one")
		d.await(task.ID, wire.TaskAwaitingApproval)
		requests := d.model.Requests()
		servertest.Same(t, "the requests", len(requests), 5)
		for i := 2; i < len(requests); i++ {
			const step = 128 // of automatic caches
			if before, u := requests[i-1].Usage, requests[i].Usage; u.CacheRead <= before.Input+before.CacheRead+before.CacheWrite-step {
				t.Errorf("request %d used %+v after %+v", i, u, before)
			}
		}
	})
}

var pageNumber = regexp.MustCompile(`page (\d+)`)

// reader goes through some pages, asks a question after the second, and knows
// only from the conversation how far it is.
func reader(pages int, noUsage bool) scripted.Script {
	return func(c scripted.Conversation) scripted.Reply {
		seen, page := fmt.Sprint(c.Turns), 0
		for _, match := range pageNumber.FindAllStringSubmatch(seen, -1) {
			n, _ := strconv.Atoi(match[1])
			page = max(page, n)
		}
		reply := write(page + 1)
		switch {
		case len(c.Tools) == 0:
			reply = scripted.Reply{Text: fmt.Sprint("I am through page ", page)}
		case page == 2 && !strings.Contains(seen, "Skip nothing"):
			reply = ask
		case page == pages:
			reply = submit
		}
		reply.NoUsage = noUsage
		return reply
	}
}

// readAll has a reader do its task, and checks that summaries lost nothing.
func readAll(t *testing.T, s setup, noUsage bool) *desk {
	const length = 10
	s.script = reader(length, noUsage)
	d := newDesk(t, s)
	d.tracker.Handle("write", pages)
	task := d.work(wire.TaskWaitingInput)
	d.answer(task, "Skip nothing")
	d.await(task.ID, wire.TaskAwaitingApproval)

	servertest.Same(t, "the pages read", len(d.tracker.Calls()), length)
	events := d.events(task.ID)
	summaries := slices.DeleteFunc(slices.Clone(events), func(e wire.RunEvent) bool { return e.Kind != wire.EventSummary })
	if len(summaries) < 2 || len(summaries) > 4 {
		t.Fatalf("there are %d summaries", len(summaries))
	}
	servertest.Mentions(t, summaries[0].Text, "Skip nothing")
	for _, summary := range summaries {
		if !strings.HasPrefix(summary.Text, events[0].Text) || strings.Count(summary.Text, "I am through") != 1 {
			t.Errorf("a summary is %q", summary.Text)
		}
	}
	return d
}

func TestALongTaskStaysWithinTheWindow(t *testing.T) {
	eachFormat(t, func(t *testing.T, format string) {
		readAll(t, setup{format: format, context: 7000}, false).wantNoRejection()
	})
	t.Run("without usage", func(t *testing.T) { readAll(t, setup{context: 8000}, true).wantNoRejection() })
}

func TestAWindowThatIsSmallerThanSaidIsRecoveredFrom(t *testing.T) {
	eachFormat(t, func(t *testing.T, format string) {
		if d := readAll(t, setup{format: format, context: 20_000, window: 4500}, false); d.rejections() == nil {
			t.Error("the window was never passed")
		}
	})
}

func TestResultsThatTogetherPassTheWindowAreSummarised(t *testing.T) {
	many := call(slices.Repeat([]string{"tracker__write", `{"n":1}`}, 12)...)
	d := newDesk(t, setup{context: 9000, window: 4000, script: byRequest(many, scripted.Reply{Text: "All read."})})
	d.tracker.Handle("write", pages)
	d.work(wire.TaskAwaitingApproval)
	servertest.Same(t, "the results summarised", strings.Count(d.conversations()[1].Turns[0].Text, "page 1 text"), 12)
	servertest.Mentions(t, d.lastAsked().Turns[0].Text, assignment, "All read.")
}
