package mirror_test

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"testing"

	"remit/gateway/alm"
	"remit/gateway/client"
	"remit/gateway/door/git/gittest"
	"remit/gateway/door/web"
	st "remit/gateway/server/servertest"
	"remit/gateway/wire"
	"remit/polarion/standin"
)

// oneSite has every name lead to a server of the test's.
func oneSite(t *testing.T) web.Options {
	site := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(site.Close)
	return web.Options{
		Resolve: func(context.Context, string) ([]netip.Addr, error) {
			return []netip.Addr{netip.MustParseAddr("203.0.113.7")}, nil
		},
		Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, site.Listener.Addr().String())
		},
		Proxy: func(*url.URL) (*url.URL, error) { return nil, nil },
	}
}

func (s shop) browse(token, page string) (status int) {
	s.t.Helper()
	request := httptest.NewRequestWithContext(s.t.Context(), http.MethodPost, s.URL+web.Path, strings.NewReader(fmt.Sprintf(`{"method":"GET","url":%q}`, page)))
	request.Header.Set("Authorization", "Bearer "+token)
	answer := httptest.NewRecorder()
	s.ServeHTTP(answer, request)
	return answer.Code
}

func TestARunHasItsPagesAndPushesOnRecord(t *testing.T) {
	t.Parallel()
	s, host := shop{st.StartWorkshop(t, standin.Options{}), t}, gittest.New(t)
	s.Options.Web = oneSite(t)
	s.Restart()
	host.Create("acme/app")
	st.Must(s.Admin.SetSecret(t.Context(), "code", host.Secret))(t)
	s.Apply(provider + fmt.Sprintf(`
connections: [{id: code, secret: code, git: %q}]
agents: [{id: coder, model: "company:small", connections: [code]}]
engagements: [{agent: coder, project: PU, supervisor: lead, budget_usd: 5, websites: [example.test], connections: {code: {scope: [acme/app]}}}]`, host.URL))
	s.Assign("coder", "Mend")
	lease := s.lease()

	st.Same(t, "a listed page", s.browse(lease.Token, "http://docs.example.test/guide?q=alarm"), http.StatusOK)
	st.Same(t, "another", s.browse(lease.Token, "http://elsewhere.test/confidential"), http.StatusForbidden)
	work := gittest.Clone(t, strings.Replace(s.URL, "://", "://agent:"+lease.Token+"@", 1)+"/git/code/acme/app.git")
	work.Commit("mine", "1")
	work.Git("push", "origin", "HEAD:agent/x")
	_, err := work.Try("push", "origin", "HEAD:main")
	st.Same(t, "the push to main is refused", err != nil, true)
	st.Must(0, client.New(s.URL, lease.Token).EndRun(t.Context(), wire.RunEnd{Outcome: wire.RunFailed}))(t)

	report := textIn(s.only("PU", alm.TypeRun, "Run of coder: Mend"), "description")
	st.Mentions(t, report, "Web pages: http://docs.example.test/guide<", "Read: acme/app<", "Changed: acme/app refs/heads/agent/x<",
		"Held or refused: git push acme/app, refs/heads/main, the website elsewhere.test<", "<td>git.branch</td>")
	st.Same(t, "a query or a refused path is in Polarion", strings.Contains(report, "alarm") || strings.Contains(report, "confidential"), false)

	var calls []string
	for _, call := range st.Must(s.Lead.Run(t.Context(), lease.Run))(t).Calls {
		calls = append(calls, fmt.Sprint(call.Name, " ", call.Effect, " ", call.Targets))
	}
	st.Mentions(t, lines(calls), "GET allow [http://docs.example.test/guide?q=alarm]", "GET refuse [http://elsewhere.test/confidential]", "push allow [acme/app refs/heads/agent/x]")
}
