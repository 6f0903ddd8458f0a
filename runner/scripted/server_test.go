package scripted_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"remit/runner/scripted"
)

// places says where each format puts things, as the ends of JSON pointers.
var places = map[string]struct{ text, delta, arguments, stop, cut, end, overloaded string }{
	"anthropic":        {"/text", "/delta/text", "/partial_json", "/stop_reason", "max_tokens", "message_stop", "overloaded_error"},
	"openai-chat":      {"/content", "/delta/content", "/arguments", "/finish_reason", "length", "[DONE]", "server_error"},
	"openai-responses": {"/text", "/delta", "/delta", "/reason", "max_output_tokens", "response.completed", "response.failed"},
	"google":           {"/text", "/text", "", "/finishReason", "MAX_TOKENS", "finishReason", "UNAVAILABLE"},
}

func serving(reply scripted.Reply) *scripted.Server {
	return scripted.New(scripted.Options{Script: always(reply)})
}

// heard returns the conversation that a script gets for w.
func heard(t *testing.T, w wire) scripted.Conversation {
	t.Helper()
	var c scripted.Conversation
	got := w.filled(t).post(scripted.New(scripted.Options{Key: "key", Script: func(given scripted.Conversation) scripted.Reply {
		c = given
		return lookup
	}}))
	if got.Code != http.StatusOK || got.Header().Get("X-Scripted-Model") == "" {
		t.Fatalf("got %d %v %s", got.Code, got.Header(), got.Body)
	}
	return c
}

func TestOneScriptServesEveryFormat(t *testing.T) {
	eachWire(t, func(t *testing.T, w wire) {
		want := scripted.Conversation{Format: w.format, Model: "m", System: "Be brief.", Tools: []string{"lookup"}, MaxOutput: 100, Turns: []scripted.Turn{
			{Role: "user", Text: "Find it."},
			{Role: "model", Text: "Looking.", Calls: lookup.Calls},
			{Role: "user", Text: "Go on.", Results: []scripted.Result{{Call: lookup.Calls[0], Text: "Found."}}},
		}}
		if w.format == chat.format {
			want.Model = "gemini-3"
		}
		if diff := cmp.Diff(want, heard(t, w), cmpopts.IgnoreFields(scripted.Call{}, "ID")); diff != "" {
			t.Error(diff)
		}
	})
}

func TestResultsKeepTheirImagesAndErrors(t *testing.T) {
	for _, c := range []struct {
		wire    wire
		isError bool
	}{
		{anthropic.edited(t, `"Found."`, `[{"type":"text","text":"Found."},{"type":"image","source":{}}],"is_error":true`), true},
		{chat.edited(t, `"Go on."`, `[{"type":"image_url","image_url":{"url":"data:"}}]`), false},
		{responses.edited(t, `"Found."`, `[{"type":"input_text","text":"Found."},{"type":"input_image","image_url":"data:"}]`), false},
		{google.edited(t, `{"output":"Found."}`, `{"error":"Found."},"parts":[{"inlineData":{}}]`), true},
	} {
		if got := heard(t, c.wire).Turns[2].Results[0]; got.Text != "Found." || got.Images != 1 || got.IsError != c.isError {
			t.Errorf("%s: got %+v", c.wire.format, got)
		}
	}
}

func TestAStreamAddsUpToTheReply(t *testing.T) {
	const text, arguments = "Größe: 日本語のテキスト, in several pieces.", `{"id":"a long enough identifier"}`
	eachWire(t, func(t *testing.T, w wire) {
		at := places[w.format]
		w = w.asking("Hello").streamed()
		body := w.post(serving(scripted.Reply{Text: text})).Body.String()
		if pieces := values(t, body, at.delta); len(pieces) < 2 || strings.Join(pieces, "") != text || !strings.Contains(body, at.end) {
			t.Errorf("got %q from %s", pieces, body)
		}
		if at.arguments == "" {
			return // Google sends a call whole
		}
		body = w.post(serving(scripted.Reply{Calls: []scripted.Call{{Tool: "lookup", Arguments: arguments}}})).Body.String()
		if pieces := values(t, body, at.arguments); len(pieces) < 2 || strings.Join(pieces, "") != arguments {
			t.Errorf("got %q from %s", pieces, body)
		}
	})
}

func TestTheCapCutsTheReply(t *testing.T) {
	eachWire(t, func(t *testing.T, w wire) {
		at := places[w.format]
		w = w.asking("Hello")
		for _, c := range []struct {
			reply scripted.Reply
			text  string
		}{
			{scripted.Reply{Text: longText, Calls: lookup.Calls}, longText[:96*4]}, // 4 tokens are thoughts
			{scripted.Reply{Text: "Short.", OutputTokens: 101}, "Short."},
			{scripted.Reply{Text: "Short.", Calls: []scripted.Call{{Tool: "write", Arguments: `{"text":"` + longText + `"}`}}}, "Short."},
		} {
			s := serving(c.reply)
			body, stream := w.post(s).Body.String(), w.streamed().post(s).Body.String()
			if last(t, body, at.text) != c.text || strings.Contains(body, "lookup") || strings.Contains(body+stream, longText) {
				t.Errorf("got %s", body)
			}
			if last(t, body, at.stop) != at.cut || last(t, stream, at.stop) != at.cut || s.Total().Output != 200 {
				t.Errorf("billed %+v for %s and %s", s.Total(), body, stream)
			}
		}
		s := serving(scripted.Reply{Text: "Short.", OutputTokens: 100})
		if body := w.post(s).Body.String(); strings.Contains(body, `"`+at.cut+`"`) || s.Total().Output != 100 {
			t.Errorf("billed %+v for a reply that just fits: %s", s.Total(), body)
		}
	})
}

func TestAScriptCanFailInTheFormatsShape(t *testing.T) {
	kinds := map[string][2]string{
		"anthropic": {"/error/type", "rate_limit_error"}, "google": {"/error/status", "RESOURCE_EXHAUSTED"},
		"openai-chat": {"/error/code", "rate_limit_exceeded"}, "openai-responses": {"/error/code", "rate_limit_exceeded"},
	}
	eachWire(t, func(t *testing.T, w wire) {
		s := serving(scripted.Reply{Status: 429, RetryAfter: 1500 * time.Millisecond})
		got, kind := w.asking("Hello").streamed().post(s), kinds[w.format]
		if got.Code != 429 || got.Header().Get("Retry-After") != "2" || last(t, got.Body.String(), kind[0]) != kind[1] {
			t.Errorf("got %d %v %s", got.Code, got.Header(), got.Body)
		}
		if r := s.Requests()[0]; r.Status != 429 || r.Rejection != "" || s.Total() != (scripted.Usage{}) {
			t.Errorf("recorded %+v", r)
		}
	})
}

func TestAnErrorEventTakesThePlaceOfTheEnd(t *testing.T) {
	eachWire(t, func(t *testing.T, w wire) {
		s, at := serving(scripted.Reply{Text: "Hello", ErrorEvent: true}), places[w.format]
		got := w.asking("Hello").streamed().post(s)
		if body := got.Body.String(); got.Code != 200 || !strings.Contains(body, at.overloaded) || strings.Contains(body, at.end) {
			t.Errorf("got %d %s", got.Code, body)
		}
		if got := w.asking("Hello").post(s); got.Code < 500 {
			t.Errorf("without a stream, got %d", got.Code)
		}
	})
}

func TestBreakCutsTheConnection(t *testing.T) {
	eachWire(t, func(t *testing.T, w wire) {
		for _, w := range []wire{w.asking("Hello"), w.asking("Hello").streamed()} {
			body, err := io.ReadAll(w.open(t, serving(scripted.Reply{Text: "Hello", Break: true})))
			if !errors.Is(err, io.ErrUnexpectedEOF) || len(body) == 0 {
				t.Errorf("got %v after %s", err, body)
			}
		}
	})
}

func TestWaitHoldsAStreamAfterItsFirstToken(t *testing.T) {
	eachWire(t, func(t *testing.T, w wire) {
		wait := make(chan struct{})
		s := serving(scripted.Reply{Text: "First words, then the rest.", Wait: wait})
		w = w.asking("Hello").streamed()

		gone, leave := context.WithCancel(t.Context())
		leave()
		held := httptest.NewRecorder()
		s.ServeHTTP(held, w.request("").WithContext(gone))
		if body := held.Body.String(); !strings.Contains(body, "First words,") || strings.Contains(body, "then") {
			t.Errorf("a client that left got %s", body)
		}

		stream := w.open(t, s)
		close(wait)
		if rest, err := io.ReadAll(stream); err != nil || !strings.Contains(string(rest), places[w.format].end) {
			t.Errorf("got %v after %s", err, rest)
		}
	})
}

func TestOnlyTheLastRequestsAreKeptButAllAreTotalled(t *testing.T) {
	s := serving(scripted.Reply{OutputTokens: 3})
	w := anthropic.asking("12345678")
	var wg sync.WaitGroup
	for range 10 {
		wg.Go(func() {
			for range 110 {
				w.post(s)
			}
		})
	}
	wg.Wait()
	w.withHeader("X-Last", "yes").post(s)
	requests := s.Requests()
	if len(requests) != 1000 || requests[999].Header.Get("X-Last") != "yes" || s.Total() != (scripted.Usage{Input: 1101 * 2, Output: 1101 * 3}) {
		t.Errorf("kept %d requests, with a total of %+v", len(requests), s.Total())
	}
}

func BenchmarkRequestOf200KB(b *testing.B) {
	for _, w := range wires {
		b.Run(w.format, func(b *testing.B) {
			s, w := serving(lookup), w.asking(strings.Repeat("word ", 40_000)).streamed()
			b.ReportAllocs()
			for b.Loop() {
				if got := w.post(s); got.Code != http.StatusOK {
					b.Fatal(got.Body)
				}
			}
		})
	}
}
