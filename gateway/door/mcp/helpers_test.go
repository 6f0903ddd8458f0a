package mcp_test

import (
	"context"
	"fmt"
	"iter"
	"net/http"
	"slices"
	"strings"
	"testing"

	"remit/gateway/mcpwire"
	st "remit/gateway/server/servertest"
	"remit/gateway/upstream/upstreamtest"
)

func TestMain(m *testing.M) { st.RunLeasing(m) }

const (
	legacy = "2025-11-25"
	big    = "9007199254740993" // the first integer that a float64 cannot hold
)

var revisions = []string{"2025-03-26", "2025-06-18", legacy, mcpwire.Stateless}

// rig starts a parallel test, with a connection called up.
func rig(t *testing.T, opts st.RigOptions) *st.Rig {
	t.Parallel()
	return st.Lease(t).Rig(t, "up", opts)
}

// post sends what [st.Rig.Speak] returns.
func post(a *st.Agent, request string) *st.Reply { return a.Post(request) }

func contains(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			t.Errorf("%.600s\nlacks %s", got, want)
		}
	}
}

func same(t *testing.T, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func turnedDown(t *testing.T, r *st.Reply, status, code int, cause string) {
	t.Helper()
	if r.Status != status || r.Error == nil || r.Error.Code != code || !strings.Contains(r.Error.Message, cause) {
		t.Errorf("got %d %.300s\nwant %d, code %d, %q", r.Status, r.Body, status, code, cause)
	}
}

// untouched checks that nothing was sent or recorded.
func untouched(t *testing.T, r *st.Rig) {
	t.Helper()
	r.Saw()
	same(t, outcomes(r))
}

// outcomes sums up the agent's part of the ledger.
func outcomes(r *st.Rig) (summary []string) {
	for _, e := range r.Recorded() {
		summary = append(summary, fmt.Sprint(e.Name, " ", e.Outcome, " ", e.Rules))
	}
	return summary
}

func count(list []string, item string) int {
	return len(slices.DeleteFunc(slices.Clone(list), func(s string) bool { return s != item }))
}

// stall makes echo wait until it is cancelled or released, and reports each arrival.
func stall(r *st.Rig) (arrived <-chan *upstreamtest.Request, release chan struct{}) {
	requests, release := make(chan *upstreamtest.Request, 100), make(chan struct{})
	r.Upstream.Handle("echo", func(call *upstreamtest.Request) string {
		call.Progress(1)
		requests <- call
		select {
		case <-release:
			return upstreamtest.Text("released")
		case <-call.Context().Done():
			return upstreamtest.Text("cancelled")
		}
	})
	return requests, release
}

// begin sends a request in the background. One that breaks off gets a reply without a status.
func begin(ctx context.Context, a *st.Agent, request string) <-chan *st.Reply {
	replies := make(chan *st.Reply, 1)
	go func() {
		reply, err := a.Send(ctx, request)
		if err != nil {
			reply = &st.Reply{Body: err.Error()}
		}
		replies <- reply
	}()
	return replies
}

func cancellation(id string) string {
	return `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":` + id + `}}`
}

// open sends a request, with GET if it is empty, and returns its response before the body has ended.
func open(t *testing.T, a *st.Agent, request string) (status int, next func() string) {
	t.Helper()
	method := http.MethodPost
	if request == "" {
		method = http.MethodGet
	}
	r := st.Must(http.NewRequestWithContext(t.Context(), method, a.URL, strings.NewReader(request)))(t)
	r.Header = a.Header
	response := st.Must(http.DefaultClient.Do(r))(t) //nolint:bodyclose // when the test ends
	pull, stop := iter.Pull2(mcpwire.Events(response.Body, 1<<20))
	t.Cleanup(func() {
		response.Body.Close()
		stop()
	})
	return response.StatusCode, func() string { // "" once the stream has ended
		event, _, _ := pull()
		return string(event.Data)
	}
}

func lacks(t *testing.T, got string, unwanted ...string) {
	t.Helper()
	if i := slices.IndexFunc(unwanted, func(s string) bool { return strings.Contains(got, s) }); i >= 0 {
		t.Errorf("%.600s\nhas %s", got, unwanted[i])
	}
}
