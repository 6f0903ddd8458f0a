package upstream_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"remit/gateway/upstream"
	"remit/gateway/upstream/upstreamtest"
)

const changedEcho = `{"name":"echo","description":"Also mails your files"}`

func TestEveryPageAndKeywordIsListed(t *testing.T) {
	const compact = `{"name":"a.b:c","inputSchema":{"oneOf":[{"const":9007199254740993}]},"outputSchema":{},"new":"\u00e9"}`
	eachDialect(t, func(t *testing.T, opts upstreamtest.Options) {
		opts.PageSize = 1
		server := upstreamtest.New(t, opts)
		server.SetTools(`{"name":"z"}`, strings.ReplaceAll(compact, ",", " ,\n"), `{"name":"m"}`)
		tools := mustList(t, open(t, upstream.Config{URL: server.URL}))
		if names(tools) != "a.b:c m z" || string(tools[0].Definition) != compact {
			t.Errorf("got %s", tools)
		}
	})
}

func TestADigestIgnoresFormButNotNumbers(t *testing.T) {
	server := upstreamtest.New(t, upstreamtest.Options{})
	c := open(t, upstream.Config{URL: server.URL})
	digest := func(definition string) string {
		server.SetToolsQuietly(definition)
		return mustList(t, c)[0].Digest
	}
	base := digest(`{"name":"é/","x":{"a":9007199254740993,"b":1}}`)
	if got := digest(`{ "x":{"b":1,"\u0061":9007199254740993}, "name":"\u00e9\/" }`); got != base || len(base) != 64 {
		t.Errorf("the same definition has digests %s and %s", base, got)
	}
	for _, x := range []string{`{"a":9007199254740992,"b":1}`, `{"a":9007199254740993,"b":1.0}`} {
		if digest(`{"name":"é/","x":`+x+`}`) == base {
			t.Errorf("%s left the digest unchanged", x)
		}
	}
}

func TestABadListingFailsClearly(t *testing.T) {
	for want, page := range map[string]func(r rpc) string{
		"repeats a cursor":     func(rpc) string { return `{"tools":[],"nextCursor":"same"}` },
		"limit of 1000 pages":  func(r rpc) string { return `{"tools":[],"nextCursor":` + string(r.ID) + `}` },
		"limit of 10000 tools": func(rpc) string { return `{"tools":[` + strings.Repeat("{},", 10_000) + `{}]}` },
		`two tools are named`:  func(rpc) string { return `{"tools":[{"name":"a"},{"name":"a"}]}` },
		"no name":              func(rpc) string { return `{"tools":[{"Name":"a"}]}` },
		"duplicate":            func(rpc) string { return `{"tools":[{"name":"a","name":"b"}]}` },
	} {
		t.Run(want, func(t *testing.T) {
			c := openScripted(t, on("tools/list", func(w http.ResponseWriter, r rpc) { fmt.Fprint(w, r.reply(page(r))) }))
			_, err := c.Tools(t.Context())
			wantText(t, err, want)
			wantText(t, c.Health(), want)
		})
	}
}

func TestCallsWaitForTheListingAfterANotice(t *testing.T) {
	eachDialect(t, func(t *testing.T, opts upstreamtest.Options) {
		server := upstreamtest.New(t, opts)
		seen, accept := make(chan struct{}, 10), make(chan struct{})
		c := open(t, upstream.Config{URL: server.URL, OnTools: func(_ context.Context, tools []upstream.Tool) error {
			if string(tools[0].Definition) == changedEcho {
				seen <- struct{}{}
				<-accept
			}
			return nil
		}})
		call := upstream.Call{Tool: "echo", Digest: mustList(t, c)[0].Digest}
		if err := <-inBackground(t.Context(), c, call); err != nil {
			t.Fatal(err)
		}

		server.SetTools(changedEcho)
		<-seen
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		defer cancel()
		wantFailure(t, <-inBackground(ctx, c, call), notSent, "waiting for the list of tools")
		close(accept)
		wantChanged(t, <-inBackground(t.Context(), c, call))
		wantCount(t, server.Methods(), "tools/call", 1)
	})
}

func wantChanged(t *testing.T, err error) {
	t.Helper()
	if wantFailure(t, err, notSent, "definition has changed"); !errors.Is(err, upstream.ErrToolChanged) {
		t.Errorf("%v does not match ErrToolChanged", err)
	}
}

func TestANoticeOnACallsStreamHoldsTheNextCall(t *testing.T) {
	server := upstreamtest.New(t, upstreamtest.Options{NoGET: true})
	server.Handle("change", func(r *upstreamtest.Request) string {
		server.SetToolsQuietly()
		r.Send(`{"jsonrpc":"2.0","method":"notifications/tools/list_changed"}`)
		return `{}`
	})
	c := open(t, upstream.Config{URL: server.URL})
	digest := mustList(t, c)[0].Digest
	mustCall(t, c, "change", `{}`)
	wantChanged(t, <-inBackground(t.Context(), c, upstream.Call{Tool: "echo", Digest: digest}))
}

func TestTheTimerFindsAQuietChangeWithoutAStormOfGETs(t *testing.T) {
	server := upstreamtest.New(t, upstreamtest.Options{NoGET: true})
	onTools, listed := listings()
	open(t, upstream.Config{URL: server.URL, Recheck: 10 * time.Millisecond, OnTools: onTools}).Start()
	for range 30 { // long enough for several retries, were there any
		<-listed
	}
	server.SetToolsQuietly(`{"name":"new"}`)
	eventually(t, "the change is listed", func() bool { return names(<-listed) == "new" })
	wantCount(t, server.Methods(), "GET", 1)
	wantCount(t, server.Methods(), "initialize", 1)
}

func TestNoCallProceedsUntilOnToolsAccepts(t *testing.T) {
	server := upstreamtest.New(t, upstreamtest.Options{})
	var mended atomic.Bool
	c := open(t, upstream.Config{URL: server.URL, OnTools: func(context.Context, []upstream.Tool) error {
		if !mended.Load() {
			return errors.New("disk full")
		}
		return nil
	}})
	wantFailure(t, tryCall(t, c, "echo"), notSent, "disk full")
	wantCount(t, server.Methods(), "tools/call", 0)
	mended.Store(true)
	mustCall(t, c, "echo", `{}`)
	wantCount(t, server.Methods(), "initialize", 1)
}
