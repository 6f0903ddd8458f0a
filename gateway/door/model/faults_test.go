package model_test

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"remit/gateway/door/model"
	"remit/gateway/input"
	"remit/gateway/server"
	st "remit/gateway/server/servertest"
	"remit/gateway/store"
	"remit/gateway/wire"
	"remit/runner/scripted"
)

// forfeited ends the test unless the last call, and nothing else since before, was charged its reservation.
func (r *rig) forfeited(what string, before input.Spend) {
	r.t.Helper()
	spend := r.spend()
	_, facts := r.last()
	st.Same(r.t, r.format+": "+what, spend, input.Spend{Spent: before.Spent + facts.Cost})
}

func TestACallOfUnknownUsageIsChargedItsReservation(t *testing.T) {
	g := st.Lease(t)
	for _, a := range apis {
		r := newRig(t, g, a, scripting(map[string]scripted.Reply{"break": {Break: true}, "error": {ErrorEvent: true}, "mute": {NoUsage: true}}))
		for _, c := range []struct {
			ask
			want string // the status, and whether the reply is cut off
		}{
			{ask{prompt: `"break"`, stream: true}, "200 true"},
			{ask{prompt: `"break"`}, "502 false"},
			{ask{prompt: `"error"`, stream: true}, "200 false"},
			{ask{prompt: `"mute"`, stream: true}, "200 false"},
			{ask{prompt: `"mute"`}, "200 false"},
		} {
			before, got := r.spend(), r.send(c.ask)
			st.Same(t, fmt.Sprint(a.format, c.ask), fmt.Sprint(got.status, got.err != nil), c.want)
			r.forfeited(fmt.Sprint(c.ask), before)
		}
	}
}

func TestEventsPassAsTheyComeUntilTheCallerLeaves(t *testing.T) {
	g := st.Lease(t)
	for _, a := range apis {
		r := newRig(t, g, a, scripting(map[string]scripted.Reply{"hello": {Wait: make(chan struct{})}}))
		ctx, leave := context.WithCancel(t.Context())
		r.open(ctx, ask{}, "Hello")
		_, facts := r.last()
		st.Same(t, a.format+": while it runs", r.spend(), input.Spend{Reserved: facts.Cost})
		leave()
		st.Eventually(t, "the outcome is unknown", func() bool {
			entry, _ := r.last()
			return entry.Outcome == "unknown"
		})
		r.forfeited("a caller who left", input.Spend{})
	}
}

func TestTheSpendIsSettledBeforeTheLastEvent(t *testing.T) {
	g := st.Lease(t)
	for a, last := range map[api]string{anthropic: "message_stop", chat: `"stop"`, responses: "response.completed", google: "STOP"} {
		r := newRig(t, g, a, scripting(nil))
		r.open(t.Context(), ask{}, last)
		st.Same(t, a.format, r.spend(), input.Spend{Spent: costOf(r.model.Total())})
	}
}

func TestAProvidersRefusalCostsNothing(t *testing.T) {
	var status atomic.Int64
	var elsewhere atomic.Bool
	r := newRig(t, st.Lease(t), chat, http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		elsewhere.Store(elsewhere.Load() || req.URL.Path != chat.path)
		for name, value := range map[string]string{"Location": "/elsewhere", "Retry-After": "7", "X-Request-Id": key, "Set-Cookie": "a=b", wire.DecisionHeader: "1"} {
			w.Header().Set(name, value)
		}
		w.WriteHeader(int(status.Load()))
		fmt.Fprint(w, "bad key ", key, " ", strings.ReplaceAll(key, "/", `\/`), " ", url.QueryEscape(key))
	}))
	for _, code := range []int{400, 401, 402, 403, 429, 500, 529} {
		status.Store(int64(code))
		h := r.expect(ask{stream: true}, code, "bad key [masked] [masked] [masked]").header
		st.Same(t, "the headers", fmt.Sprint(h["Retry-After"], h["X-Request-Id"], h["Set-Cookie"], h[wire.DecisionHeader]), "[7] [[masked]] [] []")
	}
	status.Store(http.StatusTemporaryRedirect)
	r.expect(ask{}, http.StatusFailedDependency, "a redirect")
	st.Same(t, "it was followed", elsewhere.Load(), false)
	st.Same(t, "the spend", r.spend(), input.Spend{})
	st.Same(t, "the task's usage", st.Must(r.g.Budget.OfTask(r.id))(t), wire.Usage{})
}

func TestAKeyInAStreamIsMaskedThoughItArrivesInPieces(t *testing.T) {
	r := newRig(t, st.Lease(t), chat, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for _, b := range fmt.Appendf(nil, "data: {\"error\":{\"message\":\"%s %s\"}}\n\n", key, base64.StdEncoding.EncodeToString([]byte(key))) {
			_, _ = w.Write([]byte{b})
			_ = http.NewResponseController(w).Flush()
		}
	}))
	r.expect(ask{stream: true}, http.StatusOK, `{"message":"[masked] [masked]"}`)
}

func TestAConnectionThatWasNeverMadeCostsNothing(t *testing.T) {
	r := newRig(t, st.Lease(t), chat, scripting(nil))
	r.g.Apply(fmt.Sprintf("providers: [{id: %s, format: openai-chat, url: %q, models: {small: %s}}]",
		r.id, strings.Replace(r.provider.URL, "http", "https", 1), prices)) // which it does not speak
	r.expect(ask{}, http.StatusBadGateway, "cannot be reached")
	st.Same(t, "the spend", r.spend(), input.Spend{})
}

func TestAProviderThatHangsUpOrFallsSilentMayHaveBilled(t *testing.T) {
	g := st.Lease(t)
	r := newRig(t, g, chat, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	r.expect(ask{}, http.StatusBadGateway, "broke off", "was charged")
	r.forfeited("hung up", input.Spend{})

	impatient := httptest.NewServer(model.New(g.Gateway, g.Budget, model.Options{Silence: time.Millisecond}))
	defer impatient.Close()
	r = newRig(t, g, chat, scripting(map[string]scripted.Reply{"hello": {Wait: make(chan struct{})}}))
	r.base = impatient.URL
	r.expect(ask{}, http.StatusBadGateway, "it sent nothing for 1ms")
	st.Same(t, "what is still reserved", r.spend().Reserved, 0)
}

func TestACallWhoseEndIsLostIsChargedAtTheNextStart(t *testing.T) {
	var dead atomic.Bool
	g := st.Start(t, server.Options{Store: store.Options{Commit: func(commit func() error) error {
		if dead.Load() {
			return errors.New("the power is off")
		}
		return commit()
	}}})
	finish := make(chan struct{})
	r := newRig(t, g, anthropic, scripting(map[string]scripted.Reply{"slow": {Wait: finish}}))
	r.expect(ask{}, http.StatusOK)
	before := r.spend()

	rest := r.open(t.Context(), ask{prompt: `"slow"`}, "Hello")
	dead.Store(true)
	close(finish)
	st.Must(io.ReadAll(rest))(t)
	r.expect(ask{}, http.StatusServiceUnavailable, "the ledger cannot be written")
	st.Same(t, "requests", len(r.model.Requests()), 2)
	_ = g.Stop() // it cannot write its last checkpoint
	dead.Store(false)
	g.Restart()
	r.forfeited("after a crash", before)
}
