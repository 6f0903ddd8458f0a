// Package tracing makes the OpenTelemetry spans of a request: its own, and under
// it one for each decision, each record and each exchange with an upstream.
//
// With tracing off there is no [Handler], so [From] returns nil, on which every
// method does nothing. With it on, a request that records no decision and asks
// no upstream, such as a health check or one with a bad token, makes no span.
//
// Spans hold names and ids, and never arguments, URLs or an error's text. Of a
// client's context only traceparent is read: tracestate and baggage are free
// text, which would reach upstreams without the policy having seen it.
package tracing

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

// Key names the W3C context, as a header and as a member of MCP's _meta.
const Key = "traceparent"

// Options configures a [Handler].
type Options struct {
	Provider trace.TracerProvider
	// OwnIDs makes each request a trace of its own, with a link to the client's.
	// Otherwise upstreams get the client's trace id, which is 16 bytes of its choosing.
	OwnIDs bool
}

// Handler traces the requests that next serves.
func Handler(next http.Handler, opts Options) http.Handler {
	tracer := opts.Provider.Tracer("remit")
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t := &Request{tracer: tracer, ownIDs: opts.OwnIDs, began: time.Now()}
		t.Continue(r.Header.Get(Key))
		r = r.WithContext(context.WithValue(r.Context(), requestKey{}, t))
		defer t.end(r)
		next.ServeHTTP(w, r)
	})
}

// A Request is the trace of one request. Its span starts only when a child
// needs it, since an MCP client names the parent in the body.
type Request struct {
	tracer trace.Tracer
	ownIDs bool
	began  time.Time

	mu       sync.Mutex // guards the rest
	client   trace.SpanContext
	span     trace.Span
	decision []attribute.KeyValue // the id of the latest, if there is one
}

type requestKey struct{}

// From returns the trace of the request that ctx belongs to, or nil.
func From(ctx context.Context) *Request {
	t, _ := ctx.Value(requestKey{}).(*Request)
	return t
}

// Continue puts the request under the client's span, if traceparent is well formed.
func (t *Request) Continue(traceparent string) {
	if t == nil {
		return
	}
	ctx := propagation.TraceContext{}.Extract(context.Background(), propagation.MapCarrier{Key: traceparent})
	if client := trace.SpanContextFromContext(ctx); client.IsValid() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.client = client
	}
}

// child starts a span under the request's.
func (t *Request) child(name string, opts ...trace.SpanStartOption) trace.Span {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.span == nil {
		t.start()
	}
	_, span := t.tracer.Start(trace.ContextWithSpan(context.Background(), t.span), name, append(opts, trace.WithAttributes(t.decision...))...)
	return span
}

func (t *Request) start() {
	ctx, opts := context.Background(), []trace.SpanStartOption{trace.WithSpanKind(trace.SpanKindServer), trace.WithTimestamp(t.began)}
	if t.ownIDs {
		opts = append(opts, trace.WithLinks(trace.Link{SpanContext: t.client}))
	} else {
		ctx = trace.ContextWithRemoteSpanContext(ctx, t.client)
	}
	_, t.span = t.tracer.Start(ctx, "request", opts...)
}

// end names the span after the route, which unlike the path is not the client's text.
func (t *Request) end(r *http.Request) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.span == nil {
		return
	}
	route := r.Pattern[strings.IndexByte(r.Pattern, ' ')+1:]
	t.span.SetName(r.Method + " " + route)
	t.span.SetAttributes(attribute.String("http.request.method", r.Method), attribute.String("http.route", route))
	t.span.SetAttributes(t.decision...)
	t.span.End()
}

// A Decision is what a trace says of one.
type Decision struct {
	ID                         int64 // zero if it could not be recorded
	Kind, Name, Actor, Project string
	Effect                     string
	Rules                      []string

	Began, Judged, Appended time.Time // Appended is when it was handed to the ledger
}

// Recorded makes the spans of a decision for which the ledger has just answered.
// They are made afterwards, since only then is its id known.
func (t *Request) Recorded(d Decision) {
	if t == nil {
		return
	}
	t.mu.Lock()
	if t.decision = nil; d.ID != 0 {
		t.decision = []attribute.KeyValue{attribute.Int64("remit.decision.id", d.ID)}
	}
	t.mu.Unlock()
	t.child("decide", trace.WithTimestamp(d.Began), trace.WithAttributes(
		attribute.String("remit.kind", d.Kind), attribute.String("remit.name", d.Name),
		attribute.String("remit.actor", d.Actor), attribute.String("remit.project", d.Project),
		attribute.String("remit.effect", d.Effect), attribute.StringSlice("remit.rules", d.Rules),
	)).End(trace.WithTimestamp(d.Judged))
	record := t.child("record", trace.WithTimestamp(d.Appended))
	if d.ID == 0 {
		record.SetStatus(codes.Error, "")
	}
	record.End()
}
