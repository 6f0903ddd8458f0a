package mcp_test

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"remit/gateway/input"
	st "remit/gateway/server/servertest"
	"remit/gateway/strictjson"
	"remit/gateway/wire"
)

func TestOnlyAValidAgentTokenOpensTheDoor(t *testing.T) {
	r := rig(t, st.RigOptions{})
	g := r.Gateway
	brief := st.Must(g.Admin.CreateToken(t.Context(), wire.NewToken{Holder: wire.Holder{Agent: r.ID, Project: "P"}, Seconds: 60}))(t)
	turnedDown(t, r.Client("Authorization", "Bearer "+g.AdminToken()).Call("up__echo", `{}`), 403, -32600, "a person's token")
	turnedDown(t, r.Client("Authorization", "Basic "+r.Token).Call("up__echo", `{}`), 401, -32600, "no bearer token")
	revoke(t, r)
	g.Advance(61 * time.Second)
	for authorization, cause := range map[string]string{
		"":                        "no bearer token",
		"Bearer":                  "no bearer token",
		"Bearer " + r.Token + "x": "not one of this gateway's",
		"Bearer " + r.Token:       "was revoked",
		"Bearer " + brief.Token:   "has expired",
	} {
		a := r.Client("Authorization", authorization)
		reply := a.Call("up__echo", `{}`)
		turnedDown(t, reply, 401, -32600, cause)
		contains(t, reply.Header.Get("WWW-Authenticate"), "Bearer")
		if status, _ := open(t, a, ""); status != http.StatusUnauthorized {
			t.Errorf("GET with %q got %d", authorization, status)
		}
	}
	untouched(t, r)
}

func TestPagesFromOtherOriginsAreTurnedAway(t *testing.T) {
	r := rig(t, st.RigOptions{})
	for _, origin := range []string{"https://example.com", "null", "http://localhost.example.com", "http://127.0.0.1.example.com", r.Gateway.URL + ".example.com"} {
		turnedDown(t, r.Client("Origin", origin).Call("up__echo", `{}`), 403, -32600, origin)
	}
	untouched(t, r)
	for _, origin := range []string{r.Gateway.URL, "http://localhost:6274", "http://[::1]:3000"} {
		r.Client("Origin", origin).Expect("ran", "up__echo", `{}`)
	}
}

func TestMalformedMessagesChangeNothing(t *testing.T) {
	r := rig(t, st.RigOptions{})
	call := func(args string) string { return st.CallMessage("up__echo", args) }
	for _, c := range []struct {
		message string
		code    int
		cause   string
	}{
		{"", -32700, "it is empty"},
		{call(`{}`)[:70], -32700, "unexpected EOF"},
		{call(`{"a":1,}`), -32700, "malformed JSON"},
		{call(`{"a":NaN}`), -32700, "malformed JSON"},
		{call("{\"a\":\"\xff\"}"), -32700, "invalid UTF-8"},
		{call(`{"a":"\ud800"}`), -32700, "surrogate"},
		{call(`{}`) + call(`{}`), -32700, "there is more after"},
		{`"text"`, -32600, "must be an object"},
		{call(`[]`), -32600, `"params/arguments" must be an object`},
		{call(`"{}"`), -32600, `"params/arguments" must be an object`},
		{call(`{"a":1e9999}`), -32600, "exponent"},
		{`{"id":1,"method":"ping"}`, -32600, `"jsonrpc": "2.0"`},
		{`{"jsonrpc":"2.0","id":1,"Method":"ping"}`, -32600, `no member "Method"`},
		{`{"jsonrpc":"2.0","id":1,"result":{}}`, -32600, `no member "result"`},
		{`{"jsonrpc":"2.0","id":null,"method":"ping"}`, -32600, "id must be a string or a number"},
		{`{"jsonrpc":"2.0","id":"` + strings.Repeat("x", 255) + `","method":"ping"}`, -32600, "at most 256 bytes"},
		{`{"jsonrpc":"2.0","method":"tools/call","params":{"name":"up__echo"}}`, -32600, "needs an id"},
		{`{"jsonrpc":"2.0","id":1,"method":"tools/call"}`, -32602, "needs the name of a tool"},
		{`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":5}}`, -32600, `"params/name" must be a string`},
		{st.CallMessage(strings.Repeat("x", 257), `{}`), -32602, "at most 256 bytes"},
	} {
		turnedDown(t, r.Post(c.message), 400, c.code, c.cause)
	}
	for _, contentType := range []string{"", "text/plain", "application/x-www-form-urlencoded", "application/jsonp"} {
		turnedDown(t, r.Client("Content-Type", contentType).Call("up__echo", `{}`), 415, -32600, "must be application/json")
	}
	untouched(t, r)

	r.Client("Content-Type", "Application/JSON; charset=utf-8").Expect("ran", "up__echo", "{\r\n\"a\": 1\n}")
	r.Expect("ran", "up__echo", `null`)
	r.Saw(`{"a":1}`, `{}`)
}

func TestArgumentsHaveLimits(t *testing.T) {
	// Being refused by the policy shows that a call got past the door, and is quicker than running it.
	r := rig(t, st.RigOptions{Connection: "tools: {echo: block}"})
	for _, c := range []struct {
		args   func(n int) string
		limit  int
		status int
		cause  string
	}{
		{func(n int) string { return strings.Repeat(`{"a":`, n) + "1" + strings.Repeat("}", n) }, strictjson.MaxDepth, 400, "more than 64 levels"},
		{func(n int) string { return `{"a":[0` + strings.Repeat(",0", n-2) + `]}` }, strictjson.MaxValues, 400, "more than 100000 values"},
		{func(n int) string { return "{" + strings.Repeat(" ", n-2) + "}" }, input.MaxArgs, 413, "limit of 16 MiB"},
	} {
		turnedDown(t, r.Call("up__echo", c.args(c.limit+1)), c.status, -32600, c.cause)
		r.Expect("refuse connection.block", "up__echo", c.args(c.limit))
	}
	r.Saw()
	if n := len(st.Must(r.Gateway.Admin.Entries(t.Context(), wire.LedgerFilter{Actor: r.ID}, 10))(t)); n != 3 {
		t.Errorf("%d calls were recorded, want the 3 that were within the limits", n)
	}
}

func TestChunkedBodiesAreRead(t *testing.T) {
	r := rig(t, st.RigOptions{})
	args := `{"a":"` + strings.Repeat("x", 40_000) + `"}`
	unsized := io.MultiReader(strings.NewReader(st.CallMessage("up__echo", args)))
	request := st.Must(http.NewRequestWithContext(t.Context(), http.MethodPost, r.URL, unsized))(t)
	request.Header = r.Header
	st.Must(http.DefaultClient.Do(request))(t).Body.Close() //nolint:bodyclose // it is closed here
	r.Saw(args)
}

func TestAgentHasAtMost64CallsInFlight(t *testing.T) {
	r := rig(t, st.RigOptions{})
	other := r.Gateway.Rig(t, "other", st.RigOptions{})
	arrived, release := stall(r)
	var calls []<-chan *st.Reply
	for range 64 {
		calls = append(calls, begin(t.Context(), r.Agent, st.CallMessage("up__echo", `{}`)))
		<-arrived
	}
	turnedDown(t, r.Gateway.Agent(r.ID, "P").Call("up__echo", `{}`), 429, -32600, "at most 64 calls in flight")
	if sent, recorded := len(r.Upstream.Calls()), len(r.Recorded()); sent != 64 || recorded != 64 {
		t.Errorf("%d calls were sent and %d recorded", sent, recorded)
	}
	other.Expect("ran", "other__echo", `{}`)
	close(release)
	for _, call := range calls {
		contains(t, (<-call).Body, "released")
	}
	r.Expect("ran", "up__echo", `{}`)
}

func TestAgentHasAtMost64StreamsOpen(t *testing.T) {
	r := rig(t, st.RigOptions{})
	for i := range 65 {
		if status, _ := open(t, r.Agent, ""); (status == http.StatusTooManyRequests) != (i == 64) {
			t.Fatalf("stream %d got %d", i+1, status)
		}
	}
	r.Expect("ran", "up__echo", `{}`)
}
