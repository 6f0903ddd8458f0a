package git_test

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"remit/gateway/door/git"
	"remit/gateway/door/git/gittest"
	"remit/gateway/server"
	st "remit/gateway/server/servertest"
	"remit/gateway/upstream/upstreamtest"
	"remit/gateway/wire"
)

// keepsSecret fails the test if text, or the agent's records, have the host's secret.
func (r *rig) keepsSecret(text string) {
	r.t.Helper()
	st.Mentions(r.t, text, "[masked]")
	for _, entry := range r.Ledger(wire.LedgerFilter{Actor: r.agent}) {
		text += fmt.Sprintf("%s %s", entry.Note, entry.Input)
	}
	basic := base64.StdEncoding.EncodeToString([]byte("x-access-token:" + r.host.Secret))
	if strings.Contains(text, r.host.Secret) || strings.Contains(text, basic) {
		r.t.Fatalf("the secret is in: %s", text)
	}
}

func TestTheHostGetsTheConnectionsCredentialAndNotTheAgents(t *testing.T) {
	r := start(t)
	st.Must(r.Admin.SetSecret(t.Context(), "header", "token "+r.host.Secret))(t)
	for keys, user := range map[string]string{
		"secret: code":                "x-access-token",
		"secret: code, git_user: bot": "bot",
		"secret: header, secret_header: Authorization, url: " + upstreamtest.New(t, upstreamtest.Options{}).URL: "x-access-token",
	} {
		r.Apply(fmt.Sprintf("connections: [{id: code, git: %q, %s}]", r.host.URL, keys))
		before := len(r.host.Requests())
		r.clone()
		for _, seen := range r.host.Requests()[before:] {
			st.Same(t, "the credential", seen.Header.Get("Authorization"), "Basic "+base64.StdEncoding.EncodeToString([]byte(user+":"+r.host.Secret)))
			st.Same(t, "whether it has the token", strings.Contains(fmt.Sprint(seen), r.token), false)
		}
	}
}

func TestTheCredentialNeverComesBack(t *testing.T) {
	r := start(t)
	work := r.clone()
	r.hook("pre-receive", `echo "declined for $HTTP_AUTHORIZATION, `+r.host.Secret+`"; exit 1`)
	out := fails(t, work, "push", "origin", "HEAD:agent/x")
	st.Mentions(t, out, "remote: declined for", "pre-receive hook declined")
	st.Same(t, "the outcome", r.last("push").Outcome, "failed")
	r.keepsSecret(out)

	half := len(r.host.Secret) / 2
	for _, c := range []struct {
		status     int
		kind, body string
	}{
		{403, "text/plain", "no access for " + r.host.Secret},
		{200, "application/x-git-upload-pack-advertisement", pkt("ERR no access for " + r.host.Secret)},
		{200, "application/x-git-upload-pack-advertisement", pkt("\x02"+r.host.Secret[:half]) + pkt("\x02"+r.host.Secret[half:]+"\n")},
	} {
		r.host.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			w.Header().Set("Content-Type", c.kind)
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		})
		status, answer := r.send("GET", listing, "")
		st.Same(t, "the status", status, c.status)
		r.last("fetch")
		r.keepsSecret(answer)
	}
}

func TestNoRedirectIsFollowedOrPassedOn(t *testing.T) {
	r := start(t)
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	defer elsewhere.Close()
	r.host.Intercept(func(w http.ResponseWriter, req *http.Request, _ http.Handler) {
		http.Redirect(w, req, elsewhere.URL+req.URL.RequestURI(), http.StatusTemporaryRedirect)
	})
	st.Mentions(t, fails(t, gittest.NewDir(t), "clone", r.remote(r.token, app)), "a redirect, which is never followed")
	st.Same(t, "the outcome", r.last("fetch").Outcome, "failed")
}

func TestAConnectionThatIsSetUpWronglySaysHow(t *testing.T) {
	r := start(t)
	st.Must(r.Admin.SetSecret(t.Context(), "stale", "an-expired-secret"))(t)
	closed := httptest.NewServer(http.NotFoundHandler())
	closed.Close()
	for keys, want := range map[string]string{
		"git: HOST, secret: stale":     "502 Remit: the git host of code did not accept the connection's secret",
		"git: HOST, secret: unset":     "424 Remit: connection code has no secret",
		"git: HOST/else, secret: code": "404 Remit: the git host of code answered 404",
		"git: " + closed.URL:           "502 Remit: the git host of code did not answer",
		"url: " + closed.URL:           "404 Remit: connection code has no git host",
	} {
		r.Apply("connections: [{id: code, " + strings.Replace(keys, "HOST", r.host.URL, 1) + "}]")
		status, answer := r.send("GET", listing, "")
		st.Mentions(t, fmt.Sprint(status, " ", answer), want)
	}
}

func TestAPushWithoutAReportIsUnknownAndIsNotSentAgain(t *testing.T) {
	r := start(t)
	work := r.clone()
	for i, answer := range []func(http.ResponseWriter){
		func(http.ResponseWriter) { panic(http.ErrAbortHandler) },
		func(w http.ResponseWriter) { w.WriteHeader(http.StatusGatewayTimeout) },
		func(w http.ResponseWriter) { w.Header().Set("Content-Type", "application/x-git-receive-pack-result") },
	} {
		r.onPush(func(w http.ResponseWriter, req *http.Request, next http.Handler) {
			next.ServeHTTP(httptest.NewRecorder(), req)
			answer(w)
		})
		st.Mentions(t, fails(t, work, "push", "origin", fmt.Sprint("HEAD:agent/", i)), "the outcome is unknown, so fetch before you push again")
		st.Same(t, "the outcome", r.last("push").Outcome, "unknown")
		st.Same(t, "the pushes that the host saw", r.host.Pushes(), i+1)
	}
}

func TestAPushToASilentHostIsUnknown(t *testing.T) {
	t.Parallel()
	r := rigOn(t, st.Start(t, server.Options{Git: git.Options{Silence: 2 * time.Second}}))
	r.onPush(func(_ http.ResponseWriter, req *http.Request, _ http.Handler) {
		_, _ = io.Copy(io.Discard, req.Body)
		<-req.Context().Done()
	})
	st.Mentions(t, r.post(command(zeros, r.host.Ref(app, "main"), "refs/heads/agent/x")), "nothing moved for 2s")
	st.Same(t, "the outcome", r.last("push").Outcome, "unknown")
}

func TestAPackArrivesAsItIsSentAndBreaksIfItBreaks(t *testing.T) {
	r := start(t)
	piece, arrived := pkt("\x01PACK and so on"), make(chan struct{})
	r.host.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Content-Type", "application/x-git-upload-pack-result")
		fmt.Fprint(w, piece)
		_ = http.NewResponseController(w).Flush()
		<-arrived
		panic(http.ErrAbortHandler)
	})
	resp, err := http.Post(r.remote(r.token, app)+"/git-upload-pack", "application/x-git-upload-pack-request", strings.NewReader(pkt("done\n")))
	st.Same(t, "the error", err, nil)
	defer resp.Body.Close()
	st.Must(io.ReadFull(resp.Body, make([]byte, len(piece))))(t)
	close(arrived)
	_, err = io.ReadAll(resp.Body)
	st.Same(t, "how it ends", err, io.ErrUnexpectedEOF)
	st.Same(t, "the outcome", r.last("fetch").Outcome, "failed")
}

func TestAnAgentHasOnlySoManyRequestsUnderWay(t *testing.T) {
	r := start(t)
	release := make(chan struct{})
	r.host.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		<-release
		w.WriteHeader(http.StatusNotFound)
	})
	var waiting sync.WaitGroup
	for range 16 {
		waiting.Go(func() { r.send("GET", listing, "") })
	}
	st.Eventually(t, "all have reached the host", func() bool { return len(r.host.Requests()) == 16 })
	busy, _ := r.send("GET", listing, "")
	close(release)
	waiting.Wait()
	later, _ := r.send("GET", listing, "")
	st.Same(t, "the statuses", fmt.Sprint(busy, later), "429 404")
}
