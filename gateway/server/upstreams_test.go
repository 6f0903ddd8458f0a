package server_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"remit/gateway/client"
	"remit/gateway/door/web"
	"remit/gateway/server"
	st "remit/gateway/server/servertest"
	"remit/gateway/upstream/upstreamtest"
	"remit/gateway/wire"
	"remit/polarion/standin"
	"remit/runner/scripted"
)

// The ways in which an upstream fails, once it has a request.
const (
	hangs = "hangs" // it never answers
	drips = "drips" // its answer comes a byte at a time, and is never whole
	dies  = "dies"  // it stops halfway through its answer
)

// A front stands before an upstream, and spoils its answers to requests that name a way to fail.
type front struct {
	URL     string
	arrived atomic.Int64
	cuts    chan struct{} // each value ends one request that hangs or drips
}

func newFront(t *testing.T, upstream string) *front {
	target := st.Must(url.Parse(upstream))(t)
	origin := &url.URL{Scheme: target.Scheme, Host: target.Host}
	f, proxy := &front{cuts: make(chan struct{})}, httputil.NewSingleHostReverseProxy(origin)
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) {} // the gateway has gone
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		for _, way := range []string{hangs, drips, dies} {
			if strings.Contains(r.URL.Path+string(body), "it-"+way) {
				answer := httptest.NewRecorder()
				proxy.ServeHTTP(answer, r)
				f.spoil(t.Context(), w, answer, way)
			}
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(func() { site.CloseClientConnections(); site.Close() })
	f.URL = site.URL + target.Path
	return f
}

func (f *front) spoil(ctx context.Context, w http.ResponseWriter, answer *httptest.ResponseRecorder, way string) {
	defer panic(http.ErrAbortHandler)
	out := http.NewResponseController(w)
	var drops <-chan time.Time
	half := bytes.NewBuffer(answer.Body.Next(answer.Body.Len() / 2))
	if way != hangs {
		w.Header().Set("Content-Type", answer.Header().Get("Content-Type"))
		w.WriteHeader(answer.Code)
		_, _ = w.Write(half.Next(map[string]int{drips: 1, dies: half.Len()}[way]))
		_ = out.Flush()
		drops = time.Tick(10 * time.Millisecond)
	}
	for f.arrived.Add(1); way != dies; {
		select {
		case <-drops:
			_, _ = w.Write(half.Next(1))
			_ = out.Flush()
		case <-f.cuts:
			return
		case <-ctx.Done():
			return
		}
	}
}

// A victim is an agent whose upstream can be made to fail.
type victim struct {
	*front
	agent string
	ask   func(mark string) error // from any goroutine
}

// survives fails the victim's upstream in each way. While its call is stuck, all
// other work must get done; no clock is involved.
func (v victim) survives(t *testing.T, o *st.Office, others ...func() error) {
	for _, way := range []string{hangs, drips, dies} {
		before, since, ended := v.arrived.Load(), int64(o.Core().Ledger.Head().ID), make(chan error, 1)
		go func() { ended <- v.ask("it-" + way) }()
		st.Eventually(t, "the request arrives", func() bool { return v.arrived.Load() > before })
		for _, other := range append(others, func() error { return v.ask("well-" + way) }) {
			if err := other(); err != nil {
				t.Errorf("beside an upstream that %s: %v", way, err)
			}
		}
		if way != dies {
			st.Same(t, "the call ended before its upstream did", len(ended), 0)
			v.cuts <- struct{}{}
		}
		if err := <-ended; err == nil {
			t.Errorf("an upstream %s, and its caller is told that all is well", way)
		}
		want := map[bool]string{true: "unknown", false: "failed"}[v.agent != "reader" || way == hangs] // a page changes nothing
		st.Eventually(t, "the call of an upstream that "+way+" is recorded as "+want, func() bool {
			return slices.ContainsFunc(o.Ledger(wire.LedgerFilter{Actor: v.agent, After: since}), func(e *wire.Entry) bool { return e.Outcome == want })
		})
		st.Same(t, "how often it was sent", v.arrived.Load()-before, 1)
	}
}

func runs(t *testing.T, agent *st.Agent, tool, args string) error {
	reply, err := agent.Send(t.Context(), st.CallMessage(tool, args))
	if err == nil && reply.Verdict() != "ran" {
		return errors.New(reply.Text())
	}
	return err
}

// otherWork is an agent's call to a sound server, and a person's change.
func otherWork(t *testing.T, o *st.Office) []func() error {
	agent := o.Agent("tester", "PU")
	return []func() error{
		func() error { return runs(t, agent, "tracker__get_issue", st.InScope) },
		func() error { return errorOf(o.Admin.SetSecret(t.Context(), "other", "a-dummy-value")) },
	}
}

func TestAnUpstreamThatHangsDripsOrDiesStallsNobodyElse(t *testing.T) {
	t.Parallel()
	page := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "a whole page") }))
	t.Cleanup(page.Close)
	site := newFront(t, page.URL)
	c := st.StartCrew(t, server.Options{AllowCommands: true, Lease: time.Hour, Web: web.Options{
		Resolve: func(context.Context, string) ([]netip.Addr, error) {
			return []netip.Addr{netip.MustParseAddr("203.0.113.7")}, nil
		},
		Proxy: func(*url.URL) (*url.URL, error) { return nil, nil },
		Dial: func(ctx context.Context, network, _ string) (net.Conn, error) { // whatever the address, it is the site on loopback
			return new(net.Dialer).DialContext(ctx, network, strings.TrimPrefix(site.URL, "http://"))
		},
	}})
	c.Apply(c.Team("tracker: {}", "tracker: {scope: [acme/app]}"))
	others := otherWork(t, c.Office)

	for name, opts := range map[string]upstreamtest.Options{"json": {}, "sse": {SSE: true}} {
		t.Run("MCP with "+name, func(t *testing.T) {
			f := newFront(t, upstreamtest.New(t, opts).URL)
			r := c.Rig(t, name, st.RigOptions{Reach: "url: " + f.URL})
			victim{f, r.ID, func(mark string) error { return runs(t, r.Agent, name+"__echo", markedArgs(mark, 0)) }}.survives(t, c.Office, others...)
		})
	}
	t.Run("MCP over stdio", func(t *testing.T) { aChildFails(t, c.Office, others) })
	t.Run("a model", func(t *testing.T) {
		_, provider := startModel(t, c.Office, "anthropic", func(scripted.Conversation) scripted.Reply { return scripted.Reply{Text: "Yes"} })
		address := strings.Split(provider, `"`)[1]
		f, token := newFront(t, address), c.Token(wire.Holder{Agent: "writer", Project: "PU"})
		c.Apply(strings.Replace(provider, address, f.URL, 1))
		victim{f, "writer", func(mark string) error { return askModel(t, c.URL, token, mark) }}.survives(t, c.Office, others...)
		st.Same(t, "what is left reserved", c.Budget.Spend("writer", "PU").Reserved, 0)
	})
	t.Run("a git host", func(t *testing.T) {
		host, clone := withGitHost(t, c)
		f := newFront(t, host.URL)
		c.Apply(fmt.Sprintf("connections: [{id: code, git: %q, secret: code}]", f.URL))
		victim{f, "coder", func(mark string) error { return pushTo(clone, mark) }}.survives(t, c.Office, others...)
	})
	t.Run("a website", func(t *testing.T) {
		c.Apply(`
agents: [{id: reader, model: "maker:small", skills: [working]}]
engagements: [{agent: reader, project: PU, supervisor: lead, budget_usd: 1, websites: [example.test]}]`)
		c.Assign("reader", "Read up")
		lease := st.Must(client.New(c.URL, c.RunnerToken()).Lease(t.Context(), wire.LeaseRequest{Harnesses: []string{"builtin"}, Seconds: 50}))(t)
		victim{site, "reader", func(mark string) error {
			return postAs(t, c.URL+wire.WebPath, lease.Token, `{"method":"GET","url":"http://example.test/`+mark+`"}`)
		}}.survives(t, c.Office, others...)
	})
}

// aChildFails is [victim.survives] for a server with one pipe, whose own replies cannot pass a line that drips.
func aChildFails(t *testing.T, o *st.Office, others []func() error) {
	reach, log := st.RigCommand(t, upstreamtest.Options{})
	r := o.Rig(t, "child", st.RigOptions{Reach: reach, Connection: "tools: {echo: read, sleep: read, exit: read}"})
	sent := func() int { return countOf(log(), func(method string) bool { return method == "tools/call" }) }
	echo := func() error { return runs(t, r.Agent, "child__echo", "{}") }
	work := func(beside string, all ...func() error) {
		for _, other := range all {
			if err := other(); err != nil {
				t.Errorf("beside a child that %s: %v", beside, err)
			}
		}
	}
	for way, own := range map[string][]func() error{hangs: {echo}, drips: nil} {
		before, since, ended := sent(), int64(o.Core().Ledger.Head().ID), make(chan error, 1)
		go func() { ended <- runs(t, r.Agent, "child__sleep", fmt.Sprintf(`{"drip":%t}`, way == drips)) }()
		st.Eventually(t, "the request arrives", func() bool { return sent() > before })
		work(way, slices.Concat(others, own)...)
		st.Same(t, "the call ended before its upstream did", len(ended), 0)

		for _, err := range []error{runs(t, r.Agent, "child__exit", "{}"), <-ended} {
			st.Mentions(t, fmt.Sprint(err), "may or may not have run")
		}
		work(dies, others...)
		st.Eventually(t, "the child is started again", func() bool { return runs(t, r.Agent, "child__echo", "{}") == nil })
		st.Eventually(t, "both calls are recorded as unknown", func() bool {
			return countOf(o.Ledger(wire.LedgerFilter{Actor: r.ID, After: since}), func(e *wire.Entry) bool { return e.Outcome == "unknown" }) == 2
		})
		st.Same(t, "how many calls were sent", sent()-before, 3+len(own))
	}
}

func TestAPolarionThatHangsDripsOrDiesStallsNobodyElse(t *testing.T) {
	t.Parallel()
	w := st.StartWorkshop(t, standin.Options{})
	f := newFront(t, w.PolarionURL)
	w.Apply(strings.Replace(w.Team(), w.PolarionURL, f.URL, 1))
	victim{f, "analyst", func(mark string) error {
		return runs(t, w.Analyst, "create_work_item", fmt.Sprintf(`{"type":"risk","title":%q}`, mark))
	}}.survives(t, w.Office, otherWork(t, w.Office)...)
}

func TestANoisyAgentStallsNobodyElse(t *testing.T) {
	t.Parallel()
	const inFlight = 64
	o := st.StartOffice(t, server.Options{})
	o.Tracker.Handle("get_issue", func(r *upstreamtest.Request) string {
		if strings.Contains(r.Args, "noise") {
			<-t.Context().Done()
		}
		return upstreamtest.Text("done")
	})
	ended := make(chan error, inFlight)
	for range inFlight {
		go func() { ended <- runs(t, o.Analyst, "tracker__get_issue", markedArgs("noise", 100_000)) }()
	}
	st.Eventually(t, "its calls are stuck", func() bool { return len(o.Tracker.Calls()) == inFlight })
	st.Mentions(t, o.Analyst.Call("tracker__get_issue", st.InScope).Text(), "at most 64 calls in flight")

	clerk := o.Agent("clerk", "HR")
	clerk.Expect("ran", "tracker__get_issue", markedArgs("work", 2<<20))
	st.Same(t, "another's held call", st.Must(o.Approve(o.Person("outsider"), clerk.Hold("tracker__create_issue", st.InScope)))(t).Status, "done")
	st.Must(o.Lead.MoveEngagement(t.Context(), "analyst", "PU", "pause"))(t)
	st.Same(t, "the noisy calls that ended first", len(ended), 0)
}
