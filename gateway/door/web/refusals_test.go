package web_test

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"remit/gateway/door/web"
	st "remit/gateway/server/servertest"
	"remit/gateway/wire"
)

func TestRefusals(t *testing.T) {
	t.Parallel()
	start(t, web.Options{}).each(t, map[string]func(*testing.T, *rig){
		"each is in Rego, and nowhere else":     onlyInRego,
		"a refusal is plain text with a reason": refusalText,
		"no body or upgrade passes":             onlyReads,
		"every address is judged":               everyAddress,
		"a connection keeps to its address":     rebinding,
		"a name that does not exist":            noSuchName,
		"a site's certificate is verified":      certificates,
		"requests past the rate are counted":    rate,
	})
}

func onlyInRego(t *testing.T, r *rig) {
	r.name("inside.example.test", "192.168.1.1")
	r.name("unknown.example.test")
	outside := r.Token(wire.Holder{Agent: "intern", Project: "PU"})
	get := func(line string, headers ...string) func() answer {
		return func() answer { return r.send(r.request(line, headers...)) }
	}
	refusals := map[string]func() answer{
		"web.unlisted":        get("GET http://notexample.test/"),
		"web.read_only":       get("DELETE https://example.test/"),
		"web.port":            get("GET https://example.test:8443/"),
		"web.private_address": get("GET https://inside.example.test/"),
		"web.long":            get("GET https://example.test/" + strings.Repeat("page/", 200)),
		"web.encoded":         get("GET http://k3v9x2m7b4n8.example.test/"),
		"web.secret":          get("GET https://example.test/?password=opener"),
		"web.credential":      get("GET https://example.test/", "Authorization: Bearer one-that-was-found"),
		"web.outside_client":  func() answer { return r.post(outside, wire.WebRequest{Method: "GET", URL: "https://example.test/"}) },
		"web.unresolved": func() answer {
			r.behind(&company{})
			defer r.change(func() { r.company = nil })
			return get("GET https://unknown.example.test/")()
		},
	}
	rules := []string{"web.rate"} // which the end of this test shows
	for rule, send := range refusals {
		rules = append(rules, rule)
		st.Same(t, "the verdict", send().verdict(), rule)
		seen := r.saw()
		st.Same(t, rule+": dials and requests", len(seen.dials)+len(seen.requests), 0)
		st.Same(t, rule+": whether the name was looked up", len(seen.lookups) > 0, rule == "web.private_address" || rule == "web.unresolved")
	}
	st.CoversRefusals(t, "web", rules...)
	r.settings("web_per_minute: 3")
	refusals["web.rate"] = get("GET https://example.test/")
	st.Same(t, "past the rate", refusals["web.rate"]().verdict(), "web.rate")

	r.enforce(st.AllowEverything)
	for rule, send := range refusals {
		st.Same(t, rule+" without the rule", send().verdict(), "200")
		st.Same(t, "requests", len(r.saw().requests), 1)
	}
}

func refusalText(t *testing.T, r *rig) {
	got := r.expect("web.unlisted", "GET https://elsewhere.test/a?b=c")
	entry, _ := r.last()
	st.Same(t, "the answer", fmt.Sprintln(got.status, got.header.Get("Content-Type"), got.header.Get(wire.DecisionHeader)),
		fmt.Sprintln(403, "text/plain; charset=utf-8", entry.ID))
	st.Mentions(t, got.body, "elsewhere.test is not among your websites", "ask lead")
	st.Same(t, "the record", fmt.Sprintln(entry.Effect, entry.Targets), "refuse [https://elsewhere.test/a?b=c]\n")
}

func onlyReads(t *testing.T, r *rig) {
	for _, url := range []string{"http://example.test/", "https://example.test/"} {
		r.expect("web.read_only", "GET "+url, "Connection: Upgrade", "Upgrade: websocket")
		for _, length := range []int64{4, -1} {
			req := r.request("GET " + url)
			req.Body, req.ContentLength = io.NopCloser(strings.NewReader("data")), length
			st.Same(t, "with a body", r.send(req).verdict(), "web.read_only")
		}
	}
	r.nothingLeft()
}

func everyAddress(t *testing.T, r *rig) {
	for _, address := range []string{"127.0.0.1", "169.254.169.254", "::1", "::ffff:10.0.0.1", "64:ff9b::a00:1", "fe80::1%eth0", "ff02::1"} {
		r.name("mixed.example.test", public, address)
		r.expect("web.private_address", "GET https://mixed.example.test/")
	}
	st.Same(t, "dials", len(r.saw().dials), 0)

	r.name("several.example.test", "2001:db8::2", "::ffff:"+unreachable)
	r.expect("200", "GET https://several.example.test/")
	st.Same(t, "dials", fmt.Sprint(r.saw().dials), "["+unreachable+":443 [2001:db8::2]:443]")
	r.name("several.example.test", unreachable)
	st.Mentions(t, r.expect("502", "GET https://several.example.test/").body, "cannot be reached: no route")
}

func rebinding(t *testing.T, r *rig) {
	dials := func(verdict, address string) string {
		r.name("moving.example.test", address)
		r.expect(verdict, "GET https://moving.example.test/")
		seen := r.saw()
		st.Same(t, "lookups", len(seen.lookups), 1)
		return fmt.Sprint(seen.dials)
	}
	st.Same(t, "at first", dials("200", "203.0.113.20"), "[203.0.113.20:443]")
	st.Same(t, "again", dials("200", "203.0.113.20"), "[]")
	st.Same(t, "once it is private", dials("web.private_address", "10.0.0.20"), "[]")
	r.settings("web_private_networks: [10.0.0.0/24]")
	st.Same(t, "once that is named", dials("200", "10.0.0.20"), "[10.0.0.20:443]")
	st.Same(t, "with a connection to the private address open", dials("200", "203.0.113.21"), "[203.0.113.21:443]")
}

func noSuchName(t *testing.T, r *rig) {
	r.name("typo.example.test")
	st.Same(t, "the answer", r.expect("502", "GET https://typo.example.test/").body, "Remit: typo.example.test cannot be looked up: no such host\n")
	st.Same(t, "dials", len(r.saw().dials), 0)
	r.ended("failed")
}

func certificates(t *testing.T, r *rig) {
	st.Mentions(t, r.expect("502", "GET https://other.test/").body, "certificate is valid for")
	st.Same(t, "requests", len(r.saw().requests), 0)
}

func rate(t *testing.T, r *rig) {
	r.settings("{web_per_minute: 3, calls_per_minute: 1}")
	r.Advance(2 * time.Minute)
	for range 3 {
		r.expect("200", "GET https://example.test/")
	}
	r.saw()
	for i := range 10 {
		r.expect("web.rate", fmt.Sprintf("GET https://a%d.example.test/", i))
	}
	r.nothingLeft()
	entry, _ := r.last()
	st.Same(t, "stored and counted", fmt.Sprint(entry.Targets, entry.Repeats), "[https://a0.example.test/] 9")
	st.NewAgent(t, r.URL, r.token).Expect("ran", "tracker__get_issue", st.InScope)
	r.Advance(2 * time.Minute)
	r.expect("200", "GET https://example.test/")
}
