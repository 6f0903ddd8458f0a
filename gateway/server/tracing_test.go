package server_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"go.opentelemetry.io/otel/attribute"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"remit/gateway/door/git/gittest"
	st "remit/gateway/server/servertest"
	"remit/gateway/tracing"
	"remit/gateway/upstream/upstreamtest"
	"remit/gateway/wire"
	"remit/polarion/standin"
	"remit/runner/scripted"
)

const (
	clientTrace = "4bf92f3577b34da6a3ce929d0e0e4736"
	clientSpan  = "00-" + clientTrace + "-00f067aa0ba902b7-01"
)

// traced is a second way in to a gateway, with tracing on. It takes requests in memory, so their spans have ended on return.
type traced struct {
	t       *testing.T
	handler http.Handler
	spans   *tracetest.SpanRecorder
}

func trace(t *testing.T, g *st.Gateway, ownIDs bool) traced {
	spans := tracetest.NewSpanRecorder()
	provider := sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans))
	return traced{t, tracing.Handler(g, tracing.Options{Provider: provider, OwnIDs: ownIDs}), spans}
}

// send makes a request whose every free text is "private", and returns the names of its spans.
func (tr traced) send(method, path, token, traceparent, body string) string {
	ctx, cancel := context.WithCancel(tr.t.Context())
	answer, request := httptest.NewRecorder(), httptest.NewRequestWithContext(ctx, method, path, strings.NewReader(body))
	request.Header = http.Header{
		"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"},
		"Traceparent": {traceparent}, "Tracestate": {"a=private"}, "Baggage": {"a=private"},
	}
	tr.spans.Reset()
	tr.handler.ServeHTTP(answer, request)
	cancel()
	st.Eventually(tr.t, "every span has ended", func() bool { return len(tr.spans.Ended()) == len(tr.spans.Started()) })
	var names []string
	for _, span := range tr.spans.Ended() {
		if names = append(names, span.Name()); strings.Contains(fmt.Sprint(tracetest.SpanStubFromReadOnlySpan(span)), "private") {
			tr.t.Errorf("the span %s has an agent's text", span.Name())
		}
	}
	slices.Sort(names)
	return fmt.Sprint(answer.Code, " ", strings.Join(slices.Compact(names), ", "))
}

// context returns the traceparent of the span with that name.
func (tr traced) context(name string) string {
	spans := tr.spans.Ended()
	c := spans[slices.IndexFunc(spans, func(s sdktrace.ReadOnlySpan) bool { return s.Name() == name })].SpanContext()
	return fmt.Sprintf("00-%s-%s-%s", c.TraceID(), c.SpanID(), c.TraceFlags())
}

func callWith(tool, traceparent string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":{"query":"private"},`+
		`"_meta":{"traceparent":%s,"tracestate":"a=private","baggage":"a=private"}}}`, tool, traceparent)
}

func TestATraceIsCarriedToUpstreamsAndNothingElseIs(t *testing.T) {
	t.Parallel()
	w, host := st.StartWorkshop(t, standin.Options{}), gittest.New(t)
	tr, token := trace(t, w.Gateway, false), w.Token(wire.Holder{Agent: "analyst", Project: "PU"})
	const spans = "200 POST /mcp, decide, mcp tracker, record"
	last := func() upstreamtest.Request { return w.Tracker.Calls()[len(w.Tracker.Calls())-1] }

	t.Log("_meta wins over the header, and one that is malformed is ignored")
	other := "00-" + strings.Repeat("1", 32) + "-00f067aa0ba902b7-01"
	for meta, header := range map[string]string{`"` + clientSpan + `"`: other, `"` + other + `-private"`: clientSpan, `{"a":1}`: clientSpan} {
		st.Same(t, "the spans", tr.send("POST", "/mcp", token, header, callWith("tracker__get_issue", meta)), spans)
		ours := tr.context("mcp tracker")
		st.Mentions(t, ours, clientTrace)
		st.Same(t, "the server's header", last().Header.Get("Traceparent"), ours)
		st.Same(t, "its _meta", last().Meta, `{"traceparent":"`+ours+`"}`)
		st.Same(t, "it got the agent's text", strings.Contains(fmt.Sprint(last().Header), "private"), false)
	}
	calls := w.Ledger(wire.LedgerFilter{Kind: "tool"})
	for _, span := range tr.spans.Ended() {
		attributes := attribute.NewSet(span.Attributes()...)
		id, _ := attributes.Value("remit.decision.id")
		st.Same(t, "the decision of "+span.Name(), fmt.Sprint(id.AsInt64()), calls[len(calls)-1].ID)
	}

	t.Log("with ids of its own, and with tracing off")
	own := trace(t, w.Gateway, true)
	st.Same(t, "the spans", own.send("POST", "/mcp", token, clientSpan, callWith("tracker__get_issue", "null")), spans)
	st.Same(t, "the server got the client's id", strings.Contains(fmt.Sprint(last().Header, last().Meta), clientTrace), false)
	st.Mentions(t, fmt.Sprint(own.spans.Ended()[3].Links()[0].SpanContext.TraceID()), clientTrace)
	w.Analyst.Post(callWith("tracker__get_issue", `"`+clientSpan+`"`))
	st.Same(t, "what the server gets without", last().Header.Get("Traceparent")+last().Meta, "")

	t.Log("what is not decided makes no span")
	st.Same(t, "a bad token", tr.send("POST", "/mcp", "made-up", clientSpan, "{}"), "401 ")
	st.Same(t, "a health check", tr.send("GET", "/healthz", "", clientSpan, ""), "200 ")

	t.Log("Polarion, a model and a git host")
	st.Same(t, "the spans", tr.send("POST", "/mcp", token, clientSpan, callWith("query_work_items", "null")), "200 POST /mcp, decide, polarion GET, record")
	got := make(chan string, 9)
	script := scripted.New(scripted.Options{Script: func(scripted.Conversation) scripted.Reply { return scripted.Reply{Text: "private"} }})
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		got <- r.Header.Get("Traceparent") + r.Header.Get("Tracestate") + r.Header.Get("Baggage")
		script.ServeHTTP(w, r)
	}))
	defer model.Close()
	host.Create("acme/private")
	host.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		got <- r.Header.Get("Traceparent") + r.Header.Get("Tracestate") + r.Header.Get("Baggage")
		next.ServeHTTP(w, r)
	})
	st.Must(w.Admin.SetSecret(t.Context(), "code", host.Secret))(t)
	w.Apply(fmt.Sprintf(`
providers: [{id: maker, format: anthropic, url: %q, models: {small: {input_usd: 1, output_usd: 4, context: 200000}}}]
connections: [{id: code, git: %q, secret: code}]
agents: [{id: coder, model: "maker:small", connections: [code]}]
engagements: [{agent: coder, project: PU, supervisor: lead, budget_usd: 10, connections: {code: {scope: ["acme/*"]}}}]`, model.URL, host.URL))
	token = w.Token(wire.Holder{Agent: "coder", Project: "PU"})
	st.Same(t, "the spans", tr.send("POST", "/models/v1/messages", token, clientSpan, `{"model":"small","max_tokens":9,"messages":[{"role":"user","content":"private"}]}`),
		"200 POST /models/, decide, model POST, record")
	st.Same(t, "the provider's headers", <-got, tr.context("model POST"))
	st.Same(t, "the spans", tr.send("GET", "/git/code/acme/private.git/info/refs?service=git-upload-pack", token, clientSpan, ""), "200 GET /git/, decide, git GET, record")
	st.Same(t, "the host's headers", <-got, tr.context("git GET"))
	metrics := scrape(w, "127.0.0.1:1").Body.String()
	st.Same(t, "the model's call shows as spend", strings.Contains(metrics, "remit_spent_dollars 0\n") || strings.Contains(metrics, "remit_budget_highest_ratio 0\n"), false)
}
