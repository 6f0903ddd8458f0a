package api_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	st "remit/gateway/server/servertest"
)

var open = st.ParallelOffice

// send makes a request, given as a method and a path, and returns the answer.
func send(t *testing.T, o *st.Office, token, line, body string) (status int, answer string) {
	t.Helper()
	method, path, _ := strings.Cut(line, " ")
	request := st.Must(http.NewRequestWithContext(t.Context(), method, o.URL+path, strings.NewReader(body)))(t)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode, string(st.Must(io.ReadAll(response.Body))(t))
}

func TestAnAmbiguousRequestIsRefusedAndChangesNothing(t *testing.T) {
	o := open(t)
	const team = "agents: [{id: intern}]"
	before := o.Core().Ledger.Head()
	for _, c := range []struct{ line, body, told string }{
		{"POST /api/tokens", `{"person":"lead","person":"admin"}`, "given twice"},
		{"POST /api/tokens", `{"person":"lead","Person":"admin"}`, "letter case"},
		{"POST /api/tokens", `{"Person":"admin"}`, "Person"},
		{"POST /api/tokens", `{"person":"lead","days":1}`, "days"},
		{"POST /api/tokens", `{"person":"lead"} {}`, "more after"},
		{"POST /api/tokens", `{"person":`, "malformed JSON"},
		{"POST /api/tokens", `{"person":"lead","seconds":"1"}`, "seconds"},
		{"POST /api/tokens", ``, "body is required"},
		{"POST /api/tokens", `{"person":"` + strings.Repeat("a", 1<<20) + `"}`, "too large"},
		{"POST /api/policy/rollback", `null`, "object"},
		{"PATCH /api/engagements/analyst/PU", `{"budget_usd":-1}`, "budget"},
		{"POST /api/apply?dryrun=true", team, "dryrun"},
		{"POST /api/apply?Dry_run=true", team, "Dry_run"},
		{"POST /api/apply?dry_run=", team, "dry_run"},
		{"POST /api/apply?dry_run=yes", team, "dry_run"},
		{"POST /api/apply?dry_run=false&dry_run=true", team, "dry_run"},
		{"POST /api/apply?prune=false;dry_run=true", team, "semicolon"},
		{"POST /api/agents/analyst/retire?dry_run=true", "", "dry_run"},
		{"GET /api/ledger?effect=denied", "", "effect"},
		{"GET /api/ledger/export?from=yesterday", "", "from"},
		{"GET /api/held?limit=0", "", "limit"},
	} {
		if status, answer := send(t, o, o.AdminToken(), c.line, c.body); status/100 != 4 || !strings.Contains(answer, c.told) {
			t.Errorf("%s %.60s: got %d %.300s, want a refusal that mentions %q", c.line, c.body, status, answer, c.told)
		}
	}
	_, answer := send(t, o, o.AdminToken(), "POST /api/apply?dry%5Frun=true", team)
	st.Mentions(t, answer, `"dry_run":true`)
	st.Same(t, "the ledger's end", o.Core().Ledger.Head(), before)
}

func TestPocketBasesOwnRoutesAreNotServed(t *testing.T) {
	o := open(t)
	for _, line := range []string{
		"GET /_/", "GET /api/health", "GET /api/settings", "GET /api/backups", "GET /api/realtime", "POST /api/batch", "GET /api/collections",
		"GET /api/collections/tokens/records", "POST /api/collections/users/records", "POST /api/collections/_superusers/auth-with-password",
	} {
		status, _ := send(t, o, o.AdminToken(), line, "")
		st.Same(t, line, status, http.StatusNotFound)
	}
}

func TestAServerThatHasYetToAnswerIsNotCalledDown(t *testing.T) {
	o := open(t)
	var waits atomic.Bool
	answer := make(chan struct{})
	slow := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if waits.Load() {
			<-answer
		}
		o.Tracker.ServeHTTP(w, r)
	}))
	defer slow.Close()
	defer func() { st.Must(0, o.Stop())(t) }() // first, since its stream keeps the server open
	o.Apply(o.Team("URL", slow.URL), "tracker")
	says := func(want string) {
		t.Helper()
		st.Eventually(t, "/healthz says "+want, func() bool {
			status, health := send(t, o, "", "GET /healthz", "")
			return status == http.StatusOK && health == want+"\n"
		})
	}
	st.Must(0, o.Stop())(t)
	waits.Store(true)
	o.Restart()
	says("ok, and still opening 1 of the connections")
	close(answer)
	says("ok")
}

func TestHealthAndMetricsNeedNoTokenAndNameNobody(t *testing.T) {
	o := open(t)
	o.Analyst.Expect("ran", "tracker__get_issue", st.InScope)
	o.Analyst.Hold("tracker__create_issue", st.InScope)
	_, metrics := send(t, o, "", "GET /metrics", "")
	st.Mentions(t, metrics, `remit_decisions_total{effect="allow",kind="tool"} 1`, `remit_decisions_total{effect="hold",kind="tool"} 1`,
		`remit_run_seconds_count{kind="tool"} 1`)
	for _, name := range []string{"analyst", "tracker", "acme"} {
		st.Same(t, "the metrics name "+name, strings.Contains(metrics, name), false)
	}
	status, health := send(t, o, "", "GET /healthz", "")
	st.Same(t, health, status == http.StatusOK && health == "ok\n", true)

	o.Tracker.Close()
	o.Analyst.Expect("error", "tracker__get_issue", st.InScope)
	st.Eventually(t, "the gateway is degraded", func() bool {
		status, health := send(t, o, "", "GET /healthz", "")
		return status == http.StatusOK && strings.HasPrefix(health, "degraded")
	})

	o.Options.Store.MinFree = 1 << 62
	o.Restart()
	status, health = send(t, o, "", "GET /healthz", "")
	st.Same(t, health, status, http.StatusServiceUnavailable)
}
