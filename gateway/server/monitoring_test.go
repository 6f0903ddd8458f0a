package server_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"remit/gateway/server"
	st "remit/gateway/server/servertest"
	"remit/gateway/store"
	"remit/gateway/upstream/upstreamtest"
)

func scrape(h http.Handler, from string, header ...string) *httptest.ResponseRecorder {
	answer, request := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/metrics", nil)
	if request.RemoteAddr = from; header != nil {
		request.Header.Set(header[0], header[1])
	}
	h.ServeHTTP(answer, request)
	return answer
}

func TestMetricsShowWhatToAlertOnAndNameNobody(t *testing.T) {
	t.Parallel()
	var full atomic.Bool
	o := st.StartOffice(t, server.Options{Version: "v9", Store: store.Options{Commit: func(commit func() error) error {
		if full.Load() {
			return errors.New("the disk is full")
		}
		return commit()
	}}})
	o.Tracker.Handle("get_issue", func(*upstreamtest.Request) string { return `{"content":[],"isError":true}` })
	o.Analyst.Call("tracker__get_issue", st.InScope)
	o.Analyst.Hold("tracker__create_issue", st.InScope)
	o.Advance(time.Hour)
	o.Analyst.Hold("tracker__merge", st.InScope)
	metrics := scrape(o.Monitoring, "127.0.0.1:1").Body.String()
	st.Mentions(t, metrics, `remit_build_info{version="v9"} 1`, "remit_holds_pending 2\n", "remit_holds_oldest_seconds 3600\n", "remit_ledger_writable 1\n",
		`remit_connection_up{connection="tracker"} 1`, `remit_run_errors_total{connection="tracker",kind="tool",outcome="failed"} 1`,
		"remit_record_failures_total 0\n", "remit_token_expiry_timestamp_seconds 1.906621", `remit_inflight_bytes{use="bodies"}`)
	st.Same(t, "a name in the metrics", regexp.MustCompile(`analyst|"lead"|PU"|acme|get_issue`).FindString(metrics), "")

	for _, file := range []string{"../../deploy/alerts.yaml", "../../docs/monitoring.md"} {
		for _, name := range regexp.MustCompile(`\bremit_[a-z]+_[a-z_]+`).FindAllString(string(st.Must(os.ReadFile(file))(t)), -1) {
			if !strings.Contains(name, "certificate") && !strings.Contains(name, "policy_loads") { // one needs TLS, and the other a source
				st.Mentions(t, metrics, "\n"+name)
			}
		}
	}

	full.Store(true)
	o.Analyst.Call("tracker__get_issue", st.InScope)
	st.Mentions(t, scrape(o, "127.0.0.1:1").Body.String(), "remit_ledger_writable 0\n", "remit_record_failures_total 1\n")
	full.Store(false)
	o.Tracker.Close()
	st.Eventually(t, "the server is seen to be down", func() bool {
		o.Analyst.Call("tracker__get_issue", st.InScope)
		return strings.Contains(scrape(o.Monitoring, "127.0.0.1:1").Body.String(), `remit_connection_up{connection="tracker"} 0`)
	})

	t.Log("who gets them; these requests cross no network")
	st.Same(t, "another machine", scrape(o, "192.0.2.1:1").Code, http.StatusForbidden)
	st.Same(t, "through a proxy", scrape(o, "127.0.0.1:1", "X-Forwarded-For", "192.0.2.1").Code, http.StatusForbidden)
	o.Options.PublicURL = "https://remit.example.com"
	o.Restart()
	st.Same(t, "through a proxy that does not say so", scrape(o, "127.0.0.1:1").Code, http.StatusForbidden)
	st.Same(t, "on the listener for them", scrape(o.Monitoring, "192.0.2.1:1").Code, http.StatusOK)
}
