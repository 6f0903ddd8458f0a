package main

import (
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"

	"remit/gateway/server/servertest"
	"remit/gateway/upstream/upstreamtest"
)

func TestAnUnknownOutcomeIsAcknowledged(t *testing.T) {
	t.Parallel()
	up, g := upstreamtest.New(t, upstreamtest.Options{}), startGateway(t)
	up.Handle("echo", func(*upstreamtest.Request) string { return `{"resultType":"later"}` })
	id := servertest.NewAgent(t, g.url, g.apply(fmt.Sprintf(oneToolTeam, up.URL, "tools: {echo: approve}"), "up")).Hold("up__echo", "{}")
	fails := func(args ...string) string {
		out, err := g.command(args...).CombinedOutput()
		servertest.Same(t, "it fails", err != nil, true)
		return string(out)
	}
	wantIn(t, fails("held", "acknowledge", id, "--note", "It ran"), "pending")
	wantIn(t, fails("held", "approve", id), "its outcome is unknown")
	wantIn(t, g.remit("held", "acknowledge", id, "--note", "It ran"), "is acknowledged")
	wantIn(t, strings.Join(strings.Fields(g.remit("held", "show", id)), " "), "Status: unknown", "Looked into by: admin", "They found: It ran")
}

func TestAPasswordLinkLetsAPersonSetTheirPassword(t *testing.T) {
	t.Parallel()
	g := startGateway(t)
	g.apply("people: [{id: lead}]\nagents: [{id: analyst}]\nengagements: [{agent: analyst, project: PU, supervisor: lead}]")
	path, found := strings.CutPrefix(g.remit("token", "password-link", "lead"), g.url)
	servertest.Same(t, "it prints the gateway's address alone", found, true)

	const password = "a dummy password"
	b := &browser{http.Client{Jar: servertest.Must(cookiejar.New(nil))(t)}, t, g.url}
	response, err := b.PostForm(g.url+path, url.Values{"password": {password}, "again": {password}})
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	wantIn(t, g.remit("token", "list"), "password-")
	wantIn(t, g.remit("ledger", "export", "--tool", "token.create"), `"invite":true`)
}
