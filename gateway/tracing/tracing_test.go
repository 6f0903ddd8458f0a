package tracing_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"remit/gateway/tracing"
)

type upstream struct{ answer http.Response }

func (u *upstream) RoundTrip(*http.Request) (*http.Response, error) { return &u.answer, nil }

func TestTracingThatIsOffAllocatesNothing(t *testing.T) {
	request, base := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/", nil), new(upstream)
	allocations := testing.AllocsPerRun(100, func() {
		trace := tracing.From(request.Context())
		trace.Continue("00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01")
		trace.Recorded(tracing.Decision{ID: 1})
		trace.Upstream("mcp", "tracker").End(false)
		_, _ = tracing.Transport{System: "git", Base: base}.RoundTrip(request) //nolint:bodyclose // it has none
	})
	if allocations != 0 || len(request.Header) != 0 {
		t.Errorf("%v allocations, and the headers %v", allocations, request.Header)
	}
}
