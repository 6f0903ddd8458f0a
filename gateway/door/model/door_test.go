package model_test

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"remit/gateway"
	"remit/gateway/input"
	"remit/gateway/ledger"
	"remit/gateway/policy"
	"remit/gateway/roster"
	"remit/gateway/server"
	st "remit/gateway/server/servertest"
	"remit/gateway/store"
	"remit/gateway/wire"
)

func TestACallIsChargedWhatTheProviderReports(t *testing.T) {
	g := st.Lease(t)
	prompt := `"` + strings.Repeat("a confidential prompt ", 400) + `"` // long enough to be cached
	for _, a := range apis {
		r := newRig(t, g, a, scripting(nil))
		for _, stream := range []bool{true, false, true} {
			got := r.expect(ask{stream: stream, prompt: prompt}, http.StatusOK, "Hello")
			st.Same(t, a.format+": the spend", r.spend(), input.Spend{Spent: costOf(r.model.Total())})

			entry, facts := r.last()
			st.Same(t, "the decision", got.header.Get(wire.DecisionHeader), entry.ID)
			st.Same(t, "what the ledger has", entry.Kind+" "+entry.Name, "model "+r.id+":small")
			st.Same(t, "the prompt is in the input", strings.Contains(string(entry.Input), "confidential"), false)
			st.Same(t, "the worst case", facts.Cost, 3*facts.InputTokens+10*maxOutput)
		}
		total := r.model.Total()
		st.Same(t, a.format+": the cache was read", total.CacheRead > 0, true)
		st.Same(t, a.format+": the cap that the provider saw", r.model.Requests()[0].MaxOutput, maxOutput)
		st.Same(t, a.format+": the task's usage", st.Must(g.Budget.OfTask(r.id))(t), wire.Usage{
			Calls: 3, Input: int64(total.Input), CacheRead: int64(total.CacheRead), CacheWrite: int64(total.CacheWrite),
			Output: int64(total.Output), Cost: roster.USD(costOf(total)),
		})
	}
}

func TestAStreamKeepsTheShapeThatWasAskedFor(t *testing.T) {
	g := st.Lease(t)
	r := newRig(t, g, chat, scripting(nil))
	st.Same(t, "usage that nobody asked for", strings.Contains(r.expect(ask{stream: true}, http.StatusOK, "[DONE]").body, "prompt_tokens"), false)
	r.expect(ask{stream: true, more: `,"stream_options":{"include_usage":true}`}, http.StatusOK, "prompt_tokens", "[DONE]")

	const list = `[{"candidates":[{}]},{"candidates":[{"finishReason":"STOP"}],"usageMetadata":{"promptTokenCount":5,"candidatesTokenCount":3}}]`
	r = newRig(t, g, google, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, list) }))
	st.Same(t, "without alt=sse", r.expect(ask{path: "/v1beta/models/small:streamGenerateContent"}, http.StatusOK).body, list)
	st.Same(t, "its cost", r.spend(), input.Spend{Spent: 40})
}

// refusals returns a request for each rule that one can break.
func refusals(a api) map[string]ask {
	return map[string]ask{
		"model.other":          {model: "large"},
		"model.unpriced":       {model: "huge"},
		"model.provider_tools": {more: a.webSearch, stream: true},
		"model.fetches":        {prompt: a.imageByURL},
		"model.unknown":        {more: `,"plugins":[]`},
		"model.unbounded": {more: map[api]string{
			anthropic: `,"speed":"fast"`, chat: `,"n":2`, responses: `,"previous_response_id":"r"`, google: `,"cachedContent":"c"`,
		}[a]},
	}
}

func (r *rig) refuses(a ask, status int, texts ...string) {
	r.t.Helper()
	got := r.expect(a, status, texts...)
	entry := st.Must(r.g.Admin.Entry(r.t.Context(), got.header.Get(wire.DecisionHeader)))(r.t)
	st.Same(r.t, "the decision", entry.Actor+" "+entry.Effect, r.id+" refuse")
	st.Same(r.t, "x-should-retry", got.header.Get("X-Should-Retry"), "false")
}

func TestARefusedCallNeverReachesTheProvider(t *testing.T) {
	g := st.Lease(t)
	for _, a := range apis {
		r := newRig(t, g, a, scripting(nil))
		for rule, request := range refusals(a) {
			r.refuses(request, http.StatusForbidden, rule)
		}
		r.setBudget(100)
		r.refuses(ask{}, http.StatusPaymentRequired, "budget.exceeded", "$0.000100 is left", a.budgetError)
		r.refuses(ask{more: a.webSearch}, http.StatusForbidden, "budget.exceeded", "model.provider_tools")
		r.setBudget(0)
		r.refuses(ask{}, http.StatusPaymentRequired)
		st.Same(t, "requests", len(r.model.Requests()), 0)
		st.Same(t, "the spend", r.spend(), input.Spend{})
	}
}

func TestNoRuleLivesInTheDoor(t *testing.T) {
	g := st.Start(t, server.Options{})
	var arrived atomic.Int64
	var rigs []*rig
	for _, a := range apis {
		rigs = append(rigs, newRig(t, g, a, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { arrived.Add(1) })))
	}
	bundle := st.Must(policy.Load(policy.Files{"main.rego": []byte(`package remit

decision := {"effect": "allow", "findings": {{"rule": "all", "reason": "anything goes"}}}
`)}))(t)
	author := g.Gateway.Notice(ledger.Notice{Actor: gateway.Self, Name: "policy.activate"})
	st.Must(g.Gateway.Activate(t.Context(), author, bundle, gateway.Provenance{Source: "a test"}))(t)
	for _, r := range rigs {
		r.setBudget(0)
		st.Must(g.Admin.MoveEngagement(t.Context(), r.id, "P", "pause"))(t)
		for rule, request := range refusals(r.api) {
			r.expect(request, http.StatusOK)
			st.Same(t, r.format+" "+rule, arrived.Swap(0), 1)
		}
	}
}

func TestWhatWasJudgedIsSentAndNothingElse(t *testing.T) {
	g := st.Lease(t)
	for _, a := range apis {
		requests, digests := make(chan *http.Request, 1), make(chan string, 1)
		r := newRig(t, g, a, http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) {
			body, _ := io.ReadAll(req.Body)
			digests <- store.Digest(body)
			requests <- req
		}))
		r.expect(ask{header: http.Header{
			"Authorization": {"Bearer " + r.token}, "Cookie": {"a=b"}, "Openai-Project": {"other"}, "Anthropic-Beta": {"a,b"}, "User-Agent": {r.token},
		}}, http.StatusOK)
		got, want := <-requests, []string{"Content-Length", "Content-Type", "User-Agent", a.keyHeader}
		_, facts := r.last()
		if a == anthropic {
			want = append(want, "Anthropic-Beta", "Anthropic-Version")
			st.Same(t, "the betas", fmt.Sprint(facts.Betas, got.Header["Anthropic-Beta"]), "[a b] [a,b]")
		}
		st.Same(t, a.format+": the headers", fmt.Sprint(slices.Sorted(maps.Keys(got.Header))), fmt.Sprint(slices.Sorted(slices.Values(want))))
		st.Same(t, "the caller's token is in them", strings.Contains(fmt.Sprint(got.Header), r.token), false)
		st.Same(t, "the key", strings.TrimPrefix(got.Header.Get(a.keyHeader), "Bearer "), key)
		st.Same(t, "the path", got.RequestURI, a.path)
		st.Same(t, "the body's digest", <-digests, facts.Digest)
	}
}

func TestARequestThatCannotRunSaysWhy(t *testing.T) {
	g := st.Lease(t)
	r := newRig(t, g, chat, scripting(nil))
	r.expect(ask{token: "wrong"}, http.StatusUnauthorized, "an agent's token as the API key")
	r.expect(ask{token: g.AdminToken()}, http.StatusUnauthorized, "a person's token")
	r.expect(ask{path: "/v1/embeddings"}, http.StatusNotFound, "/v1/chat/completions")
	r.expect(ask{more: `,"Model":"large"`}, http.StatusBadRequest, "Model")
	r.expect(ask{rawBody: "[]"}, http.StatusBadRequest, "a JSON object")
	r.expect(ask{header: http.Header{"Content-Encoding": {"gzip"}}}, http.StatusUnsupportedMediaType, "uncompressed")
	r.expect(ask{rawBody: strings.Repeat(" ", 32<<20+1), header: http.Header{"Expect": {"100-continue"}}}, http.StatusRequestEntityTooLarge, "limited to 32 MiB")
	r.expect(ask{path: responses.path, rawBody: `{"model":"small"}`}, http.StatusBadRequest, "has the format openai-chat")
	st.Must(g.Admin.DeleteSecret(t.Context(), r.id))(t)
	r.expect(ask{}, http.StatusFailedDependency, "remit secret set "+r.id)
	st.Same(t, "requests", len(r.model.Requests()), 0)
	st.Same(t, "the spend", r.spend(), input.Spend{})
}
