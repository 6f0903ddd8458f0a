package tracing

import (
	"context"
	"io"
	"net/http"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

// An Exchange is the span of one request to an upstream. The zero value is no span.
type Exchange struct {
	Traceparent string // to send along: hex digits and hyphens, or empty
	span        trace.Span
}

// Upstream starts an exchange with a kind of system, such as "mcp".
func (t *Request) Upstream(system, name string) Exchange {
	if t == nil {
		return Exchange{}
	}
	span := t.child(system+" "+name, trace.WithSpanKind(trace.SpanKindClient))
	carrier := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(trace.ContextWithSpan(context.Background(), span), carrier)
	return Exchange{carrier[Key], span}
}

// End ends the span.
func (e Exchange) End(failed bool) {
	if e.span == nil {
		return
	}
	if failed {
		e.span.SetStatus(codes.Error, "")
	}
	e.span.End()
}

// Transport carries a request's trace to an upstream that the admin has
// configured. A website never gets one, since it could tie visits together by it.
type Transport struct {
	System string
	Base   http.RoundTripper
}

// RoundTrip makes a span that lasts until the answer is closed, or the request's context ends.
func (t Transport) RoundTrip(req *http.Request) (*http.Response, error) {
	request := From(req.Context())
	if request == nil {
		return t.Base.RoundTrip(req)
	}
	e := request.Upstream(t.System, req.Method)
	e.span.SetAttributes(attribute.String("http.request.method", req.Method), attribute.String("server.address", req.URL.Hostname()))
	req = req.Clone(req.Context())
	req.Header.Set(Key, e.Traceparent)
	resp, err := t.Base.RoundTrip(req)
	if err != nil {
		e.End(true)
		return nil, err
	}
	e.span.SetAttributes(attribute.Int("http.response.status_code", resp.StatusCode))
	failed := resp.StatusCode >= http.StatusBadRequest
	end := func() { e.End(failed) }
	resp.Body = answer{resp.Body, end, context.AfterFunc(req.Context(), end)}
	return resp, nil
}

type answer struct {
	io.ReadCloser
	end  func()
	stop func() bool
}

func (a answer) Close() error {
	if a.stop() {
		a.end()
	}
	return a.ReadCloser.Close()
}
