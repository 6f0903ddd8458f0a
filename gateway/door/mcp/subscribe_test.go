package mcp_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"remit/gateway/mcpwire"
	st "remit/gateway/server/servertest"
)

const specA, specB = "file:///specs/a.md", "file:///specs/b.md"

// follow subscribes in the way of the reader's revision, and returns the notices that come.
func (r *reader) follow(uris ...string) (next func() string) {
	if r.revision == legacy {
		for _, uri := range uris {
			r.about("resources/subscribe", uri)
		}
		_, next = open(r.t, r.Client(), "")
		return next
	}
	wanted := `"notifications":{"promptsListChanged":true,"resourcesListChanged":true,"resourceSubscriptions":["` + strings.Join(uris, `","`) + `"]}`
	a, request := r.Speak(r.revision, big, "subscriptions/listen", "", wanted, "")
	_, next = open(r.t, a, request)
	contains(r.t, next(), "acknowledged", `"resourceSubscriptions":["`+specA+`","`+specB+`"]`, `subscriptionId":`+big)
	return next
}

func (r *reader) update(uri string) {
	if err := r.library.ResourceUpdated(r.t.Context(), &sdk.ResourceUpdatedNotificationParams{URI: uri}); err != nil {
		r.t.Fatal(err)
	}
}

// until returns the notices up to one that has some text.
func until(t *testing.T, next func() string, text string) (notices string) {
	t.Helper()
	for notice := ""; !strings.Contains(notice, text); notices += notice {
		if notice = next(); notice == "" {
			t.Fatalf("the stream ended before %s, after %s", text, notices)
		}
	}
	return notices
}

func TestNoticesReachOnlyThoseWhoMayKnow(t *testing.T) {
	eachPairing(t, func(t *testing.T, r *reader) {
		next := r.follow(specA, specB, "file:///keys/id")
		same(t, slices.Sorted(slices.Values(r.recorded())), "resource resources/subscribe [file:///keys/id] refused",
			"resource resources/subscribe ["+specA+"] done", "resource resources/subscribe ["+specB+"] done")
		r.update("file:///keys/id")
		r.update(specA)
		lacks(t, until(t, next, specA), "keys")
		r.library.Add("file:///specs/new.md")
		until(t, next, mcpwire.ResourcesChanged)
		r.library.Add("review_more")
		until(t, next, mcpwire.PromptsChanged)

		r.regrant(`connections: {up: {resources: ["` + specB + `"]}}`)
		until(t, next, mcpwire.PromptsChanged)
		r.update(specA)
		r.update(specB)
		lacks(t, until(t, next, specB), specA)
	})
}

func TestSubscriptionsAreSharedAndOutliveASession(t *testing.T) {
	r := leaseReader(t, st.RigOptions{Grant: specs})
	other := func(method string) {
		r.Client(mcpwire.HeaderSession, "other").Post(fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":{"uri":%q}}`, method, specA))
	}
	next := r.follow(specA)
	other("resources/subscribe")
	other("resources/unsubscribe")
	r.update(specA)
	until(t, next, specA)
	same(t, r.library.Seen(), "resources/subscribe "+specA)

	r.library.Forget()
	var seen []string
	sees := func(request string) {
		st.Eventually(t, request, func() bool {
			seen = append(seen, r.library.Seen()...)
			return slices.Contains(seen, request)
		})
	}
	sees("resources/subscribe " + specA)
	until(t, next, specA) // it may have changed in between
	contains(t, r.about("resources/unsubscribe", specA).Body, `"result":{}`)
	sees("resources/unsubscribe " + specA)
}

func TestSubscriptionsAreLimited(t *testing.T) {
	r := leaseReader(t, st.RigOptions{Grant: specs})
	r.revision = mcpwire.Stateless
	many := `"notifications":{"resourceSubscriptions":[` + strings.Repeat(`"a:b",`, 256) + `"a:b"]}`
	turnedDown(t, r.ask("subscriptions/listen", many), 429, -32600, "at most 256 subscriptions")
	same(t, r.recorded())
}
