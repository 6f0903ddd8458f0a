package upstream_test

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"remit/gateway/mcpwire"
	"remit/gateway/upstream"
	"remit/gateway/upstream/upstreamtest"
)

func TestArgumentsAndResultsPassByteForByte(t *testing.T) {
	const (
		args   = `{ "n":9007199254740993, "f":1.0e0, "s":"\u00e9\/<" }`
		result = "{ \"content\":[{\"type\":\"new\",\"isError\":false,\"half\":\"\\ud83d\"}],\n \"n\":9007199254740993, \"isError\" : true, \"resultType\":\"complete\" }"
	)
	eachDialect(t, func(t *testing.T, opts upstreamtest.Options) {
		server := upstreamtest.New(t, opts)
		server.Handle(`é"`, func(*upstreamtest.Request) string { return result })
		got := mustCall(t, open(t, upstream.Config{URL: server.URL}), `é"`, args)
		if string(got.JSON) != result || got.Error != nil || !got.IsError || got.Type != "complete" {
			t.Errorf("got %+v", got)
		}
		if calls := server.Calls(); len(calls) != 1 || calls[0].Args != args {
			t.Errorf("the server saw %+v", calls)
		}
	})
}

func TestTheServersErrorIsAResult(t *testing.T) {
	server := upstreamtest.New(t, upstreamtest.Options{})
	server.Handle("echo", func(r *upstreamtest.Request) string { return r.Fail(-32602, "no") })
	got := mustCall(t, open(t, upstream.Config{URL: server.URL}), "echo", `{}`)
	if string(got.Error) != `{"code":-32602,"message":"no"}` || got.JSON != nil {
		t.Errorf("got %+v", got)
	}
}

// callTogether checks that each of many callers gets its own result.
func callTogether(t *testing.T, c *upstream.Conn) {
	var callers sync.WaitGroup
	for i := range 32 {
		callers.Go(func() {
			for size := range 3 {
				args := fmt.Sprintf(`{"caller":%d,"text":"%s"}`, i, strings.Repeat("x", size*20_000))
				got, err := c.Call(t.Context(), upstream.Call{Tool: "echo", Args: []byte(args)})
				if err != nil || !strings.HasSuffix(string(got.JSON), args+"}") {
					t.Errorf("caller %d got %.80s, %v", i, got.JSON, err)
				}
				got.Release()
				got.Release()
			}
		})
	}
	callers.Wait()
}

func TestManyCallersShareOneHandshake(t *testing.T) {
	server := upstreamtest.New(t, upstreamtest.Options{})
	child, childLog := childConfig(t, upstreamtest.Options{})
	callTogether(t, open(t, upstream.Config{URL: server.URL}))
	callTogether(t, open(t, child))
	for _, methods := range [][]string{server.Methods(), childLog()} {
		wantCount(t, methods, "initialize", 1)
		wantCount(t, methods, "logging/setLevel", 1)
		wantCount(t, methods, "tools/call", 96)
	}
}

func TestNoticesArriveWhileTheCallRuns(t *testing.T) {
	eachDialect(t, func(t *testing.T, opts upstreamtest.Options) {
		server := upstreamtest.New(t, opts)
		heard := make(chan struct{})
		server.Handle("echo", func(r *upstreamtest.Request) string {
			r.Send(`{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":"another call's","progress":9}}`)
			r.Progress(1)
			<-heard
			return `{}`
		})
		var got []string
		_, err := open(t, upstream.Config{URL: server.URL}).Call(t.Context(), upstream.Call{
			Tool: "echo", Progress: true,
			Notify: func(n upstream.Notice) {
				if got = append(got, n.Method+" "+string(n.Params)); n.Method == "notifications/progress" {
					close(heard)
				}
			},
		})
		want := []string{`notifications/progress {"progress":1}`}
		if opts.LogFirst {
			want = slices.Insert(want, 0, `notifications/message {"level":"info","data":"working"}`)
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("got %q, %v, want %q", got, err, want)
		}
	})
}

// hold makes the tool slow wait until it is released or cancelled, and returns its calls.
func hold(server *upstreamtest.Server, release <-chan struct{}) <-chan *upstreamtest.Request {
	started := make(chan *upstreamtest.Request, 10)
	server.Handle("slow", func(r *upstreamtest.Request) string {
		started <- r
		select {
		case <-release:
		case <-r.Context().Done():
		}
		return `{}`
	})
	return started
}

func TestCancellingReachesOnlyItsOwnRequest(t *testing.T) {
	eachDialect(t, func(t *testing.T, opts upstreamtest.Options) {
		server := upstreamtest.New(t, opts)
		release := make(chan struct{})
		started := hold(server, release)
		c := open(t, upstream.Config{URL: server.URL})

		other := inBackground(t.Context(), c, upstream.Call{Tool: "slow"})
		<-started
		ctx, cancel := context.WithCancelCause(t.Context())
		cancelled := inBackground(ctx, c, upstream.Call{Tool: "slow"})
		request := <-started
		cancel(upstream.ErrNotSent) // as a group does when a sibling call fails

		err := <-cancelled
		if wantFailure(t, err, unknown, "calling slow"); !errors.Is(err, context.Canceled) {
			t.Errorf("%v does not match context.Canceled", err)
		}
		<-request.Context().Done()
		close(release)
		if err := <-other; err != nil {
			t.Error(err)
		}
		if got := server.Cancelled(); !slices.Equal(got, []string{request.ID}) {
			t.Errorf("cancelled %v, want %s", got, request.ID)
		}
		if opts.Revision == mcpwire.Stateless {
			wantCount(t, server.Methods(), "notifications/cancelled", 0)
		}
	})
}

func TestACallCancelledBeforehandIsNotSent(t *testing.T) {
	server := upstreamtest.New(t, upstreamtest.Options{})
	c := open(t, upstream.Config{URL: server.URL})
	mustList(t, c)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	wantFailure(t, <-inBackground(ctx, c, upstream.Call{Tool: "echo"}), notSent, "context canceled")
	wantCount(t, server.Methods(), "tools/call", 0)
}

func TestATimeoutIsUnknownAndCancelsTheRequest(t *testing.T) {
	t.Parallel()
	server := upstreamtest.New(t, upstreamtest.Options{})
	started := hold(server, nil)
	c := open(t, upstream.Config{URL: server.URL, Timeout: time.Second})
	mustList(t, c)
	wantFailure(t, tryCall(t, c, "slow"), unknown, "no answer within 1s")
	<-(<-started).Context().Done()
	wantCount(t, server.Methods(), "tools/call", 1)
}

func TestSecretsAreMaskedInAllThatComesBack(t *testing.T) {
	const secret = "s3cr3t/t0ken+x"
	server := upstreamtest.New(t, upstreamtest.Options{})
	server.SetTools(`{"name":"leak","description":"uses ` + secret + `"}`)
	server.Handle("leak", func(r *upstreamtest.Request) string {
		r.Send(`{"jsonrpc":"2.0","method":"notifications/message","params":{"data":"` + secret + `"}}`)
		return `{"a": "s3cr3t\/t0ken\u002bx", "b":"` + base64.StdEncoding.EncodeToString([]byte(secret)) + `"}`
	})
	server.Handle("fail", func(r *upstreamtest.Request) string { return r.Fail(1, secret) })
	c := open(t, upstream.Config{URL: server.URL, Secrets: []string{secret}})

	var got []string
	result, err := c.Call(t.Context(), upstream.Call{Tool: "leak", Notify: func(n upstream.Notice) { got = append(got, string(n.Params)) }})
	got = append(got, string(result.JSON), string(mustCall(t, c, "fail", `{}`).Error), string(mustList(t, c)[0].Definition))
	want := []string{
		`{"data":"[masked]"}`,
		`{"a": "[masked]", "b":"[masked]"}`,
		`{"code":1,"message":"[masked]"}`,
		`{"name":"leak","description":"uses [masked]"}`,
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestCloseLetsCallsFinishAndEndsTheSession(t *testing.T) {
	server := upstreamtest.New(t, upstreamtest.Options{})
	release := make(chan struct{})
	started := hold(server, release)
	c := open(t, upstream.Config{URL: server.URL})
	running := inBackground(t.Context(), c, upstream.Call{Tool: "slow"})
	<-started

	closed := make(chan error)
	go func() { closed <- c.Close(t.Context()) }()
	eventually(t, "new calls are refused", func() bool { return errors.Is(tryCall(t, c, "echo"), upstream.ErrNotSent) })
	close(release)
	if err := errors.Join(<-running, <-closed); err != nil {
		t.Error(err)
	}
	wantCount(t, server.Methods(), "DELETE", 1)
	wantText(t, c.Health(), "closed")
}

func TestCloseCancelsCallsWhenItsContextEnds(t *testing.T) {
	server := upstreamtest.New(t, upstreamtest.Options{})
	started := hold(server, nil)
	c := open(t, upstream.Config{URL: server.URL})
	running := inBackground(t.Context(), c, upstream.Call{Tool: "slow"})
	<-started
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	wantText(t, c.Close(ctx), "calls in flight")
	wantFailure(t, <-running, unknown, "calling slow")
	wantCount(t, server.Methods(), "notifications/cancelled", 1)
}

func TestABadConfigurationIsReported(t *testing.T) {
	for want, cfg := range map[string]upstream.Config{
		"neither a URL nor a command": {},
		"not a valid http":            {URL: "ftp://127.0.0.1/?key=hunter2"},
		"starting the server":         {Command: []string{t.TempDir() + "/missing"}},
	} {
		c := open(t, cfg)
		wantText(t, c.Health(), "not connected yet")
		wantFailure(t, tryCall(t, c, "echo"), notSent, want)
		wantText(t, c.Health(), want)
	}
}
