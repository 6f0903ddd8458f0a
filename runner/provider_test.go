package runner_test

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"remit/gateway/roster"
	"remit/gateway/server/servertest"
	"remit/gateway/upstream/upstreamtest"
	"remit/gateway/wire"
	"remit/runner"
	"remit/runner/scripted"
)

func TestAProvidersPassingFaultsAreRiddenOut(t *testing.T) {
	eachFormat(t, func(t *testing.T, format string) {
		broken, overloaded := write(1), write(2)
		broken.Break, overloaded.ErrorEvent = true, true
		d := newDesk(t, setup{format: format, script: byRequest(
			scripted.Reply{Status: http.StatusTooManyRequests}, scripted.Reply{Status: 529}, broken, overloaded, write(3))})
		task := d.work(wire.TaskAwaitingApproval)
		servertest.Same(t, "written", d.written(), `{"n":3}`)
		servertest.Same(t, "the events", d.kinds(task.ID), "input model result model result")
	})
}

func TestARunWaitsAsLongAsTheProviderAsks(t *testing.T) {
	d := newDesk(t, setup{script: byRequest(scripted.Reply{Status: http.StatusTooManyRequests, RetryAfter: time.Hour})})
	d.start("one", runner.Options{})
	waiting := d.assign()
	servertest.Eventually(t, "the model is asked", func() bool { return len(d.model.Requests()) == 1 })
	d.await(d.assign(), wire.TaskAwaitingApproval) // which takes many times the backoff
	servertest.Same(t, "the first task's events", d.kinds(waiting), "input")
}

func TestARunFailsWithItsCause(t *testing.T) {
	for status, requests := range map[int]int{http.StatusServiceUnavailable: 10, http.StatusForbidden: 1, http.StatusBadRequest: 1} {
		t.Run(http.StatusText(status), func(t *testing.T) {
			d := newDesk(t, setup{script: func(scripted.Conversation) scripted.Reply { return scripted.Reply{Status: status} }})
			run := last(d.runs(d.work(wire.TaskWaitingInput).ID))
			servertest.Same(t, "the outcome", run.Status, "failed")
			servertest.Mentions(t, run.Note, "asking the model small", "scripted model")
			servertest.Same(t, "the requests", len(d.model.Requests()), requests)
		})
	}
}

func TestTheGatewaysRefusalPausesTheTask(t *testing.T) {
	eachFormat(t, func(t *testing.T, format string) {
		d := newDesk(t, setup{format: format, budget: "0.0001", script: byTurn()})
		task := d.work(wire.TaskPaused)
		servertest.Same(t, "the runs", d.outcomes(task.ID), "refused")
		servertest.Mentions(t, task.Note, "budget")
		d.budget = "1"
		d.apply()
		servertest.Eventually(t, "the work goes on", func() bool { return len(d.runs(task.ID)) > 1 })
		d.await(task.ID, wire.TaskAwaitingApproval)
	})
}

func TestARejectedConversationIsRetoldAsText(t *testing.T) {
	eachFormat(t, func(t *testing.T, format string) {
		d := newDesk(t, setup{format: format, script: func(c scripted.Conversation) scripted.Reply {
			if slices.ContainsFunc(c.Turns, func(turn scripted.Turn) bool { return len(turn.Results) > 0 && turn.Results[0].Images > 0 }) {
				return scripted.Reply{Status: http.StatusBadRequest}
			} else if len(c.Turns) == 1 && len(c.Turns[0].Text) < 300 {
				return call("tracker__read", "")
			}
			return byTurn(ask)(c)
		}})
		d.tracker.Handle("read", func(*upstreamtest.Request) string {
			return `{"content":[{"type":"text","text":"A chart"},{"type":"image","mimeType":"image/png","data":"AAAA"}]}`
		})
		task := d.work(wire.TaskWaitingInput)
		d.answer(task, "Never mind")
		d.await(task.ID, wire.TaskAwaitingApproval)
		servertest.Mentions(t, d.lastAsked().Turns[0].Text, "A chart", "an image, left out")
		servertest.Same(t, "the requests, of which only one is rejected", len(d.model.Requests()), 4)
	})
}

func streaming(events ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for _, event := range events {
			fmt.Fprintf(w, "data: %s\n\n", event)
		}
	}
}

func TestASafetyStopGoesToAPersonAndMakesNoCall(t *testing.T) {
	stops := map[string]http.HandlerFunc{
		roster.FormatAnthropic: streaming(`{"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":"a","name":"tracker__write","input":{}}}`,
			`{"type":"message_delta","delta":{"stop_reason":"refusal"}}`, `{"type":"message_stop"}`),
		roster.FormatOpenAIChat:      streaming(`{"choices":[{"delta":{"refusal":"No."},"finish_reason":"stop"}]}`, `[DONE]`),
		roster.FormatOpenAIResponses: streaming(`{"type":"response.completed","response":{"output":[{"type":"message","content":[{"type":"refusal","refusal":"No."}]}]}}`),
		roster.FormatGoogle:          streaming(`{"promptFeedback":{"blockReason":"PROHIBITED_CONTENT"}}`),
	}
	eachFormat(t, func(t *testing.T, format string) {
		d := newDesk(t, setup{format: format, first: stops[format], script: byTurn()})
		task := d.work(wire.TaskWaitingInput)
		servertest.Mentions(t, task.Questions[0].Text, "safety filter")
		d.answer(task, "It is harmless")
		d.await(task.ID, wire.TaskAwaitingApproval)
		d.wantNoRejection()
		servertest.Same(t, "written", d.written(), "")
	})
}

func TestOddRepliesDoNotEndTheRun(t *testing.T) {
	for name, s := range map[string]setup{
		"a malformed call": {format: roster.FormatGoogle, first: streaming(`{"candidates":[{"finishReason":"MALFORMED_FUNCTION_CALL"}]}`)},
		"a key twice": {format: roster.FormatGoogle, first: streaming(
			`{"candidates":[{"content":{"parts":[{"functionCall":{"name":"tracker__write","args":{"n":1,"n":2}}}]},"finishReason":"STOP"}]}`)},
		"a stream that ends early": {first: streaming(`{"type":"content_block_start","index":0,"content_block":{"type":"text","text":"I"}}`)},
		"a failed response":        {format: roster.FormatOpenAIResponses, first: streaming(`{"type":"response.failed","response":{"error":{"code":"server_error","message":"Oops."}}}`)},
		"a model that does not reason": {format: roster.FormatOpenAIResponses, first: func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, `{"error":{"message":"Encrypted content is not supported with this model."}}`, http.StatusBadRequest)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s.script = byTurn()
			d := newDesk(t, s)
			servertest.Same(t, "the runs", d.outcomes(d.work(wire.TaskAwaitingApproval).ID), "ended")
			servertest.Same(t, "written", d.written(), "")
		})
	}
}
