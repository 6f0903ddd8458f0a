package web_test

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"remit/gateway/door/web"
	"remit/gateway/input"
	st "remit/gateway/server/servertest"
	"remit/gateway/wire"
)

func TestReading(t *testing.T) {
	t.Parallel()
	start(t, web.Options{}).each(t, map[string]func(*testing.T, *rig){
		"a page is recorded before it is fetched":    recordedFirst,
		"only what was judged is sent":               onlyWhatWasJudged,
		"credentials stay out of the ledger":         credentialsStayOut,
		"a host has one spelling":                    oneSpelling,
		"what is malformed goes nowhere":             malformed,
		"only the target of a tunnel names the site": onlyTheTarget,
		"a redirect is judged anew":                  redirects,
		"a site's cookies go back to it alone":       cookies,
		"a site's answer is passed on as it is":      passedOn,
		"it takes an agent's token":                  tokens,
	})
}

func recordedFirst(t *testing.T, r *rig) {
	arrived, release := make(chan bool), make(chan bool)
	r.serve(func(w http.ResponseWriter, _ *http.Request) {
		arrived <- true
		<-release
		fmt.Fprint(w, "found")
	})
	page := "https://docs.example.test/search?q=" + strings.Repeat("long+words+", 30)
	done := make(chan answer)
	go func() { done <- r.send(r.request("GET " + page)) }()
	<-arrived
	entry, facts := r.last()
	close(release)
	st.Same(t, "the page", (<-done).body, "found")
	st.Same(t, "the decision", fmt.Sprint(entry.Kind, " ", entry.Name, " ", entry.Effect, " ", entry.Run != ""), "web GET allow true")
	st.Same(t, "the URL", facts.URL, page)
	st.Same(t, "the addresses", fmt.Sprint(facts.Lookup, facts.Addresses), "done["+public+"]")
	st.Mentions(t, entry.Targets[0], page[:200])
	st.Same(t, "the outcome", r.ended("done").Note, "the site answered 200, with 5 bytes")
}

func onlyWhatWasJudged(t *testing.T, r *rig) {
	for _, scheme := range []string{"http", "https"} {
		r.expect("200", "GET "+scheme+"://example.test/a%2Fb/../c//d?x=100%&y=%C3%A9",
			"User-Agent: ", "Accept: text/html", "Accept: */*", "Connection: X-Hop", "X-Hop: 1", "Proxy-Authorization: Basic eA==", "Te: trailers")
		sent := r.saw().requests[0]
		_, facts := r.last()
		st.Same(t, "the URL sent", scheme+"://"+sent.Host+sent.RequestURI, facts.URL)
		st.Same(t, "the headers sent", fmt.Sprint(sent.Header), "map[Accept:[text/html, */*]]")
		st.Same(t, "the headers judged", fmt.Sprint(facts.Headers, facts.Credentials), "[{accept text/html, */*}] []")
		st.Same(t, "the decoded URL", facts.Decoded, "/a/b/../c//d?x=100%&y=é")
	}
}

func credentialsStayOut(t *testing.T, r *rig) {
	const basic = "Basic bWU6aHVudGVyMi1odW50ZXIy"
	login := wire.WebRequest{Method: "GET", URL: "https://me:hunter2-hunter2@example.test/#hunter2", Header: headerOf([]string{"X-Api-Key: hunter2"})}
	st.Same(t, "a login", r.post(r.token, login).verdict(), "web.credential")
	r.nothingLeft()
	entry, facts := r.last()
	st.Same(t, "the URL", facts.URL, "https://example.test/")
	st.Same(t, "the login", facts.Credentials[0],
		input.WebCredential{Name: "authorization", Size: len(basic), Own: len(basic), Digest: fmt.Sprintf("%x", sha256.Sum256([]byte(basic)))})
	if recorded := fmt.Sprintf("%s %v", entry.Input, *entry); strings.Contains(recorded, "hunter2") || strings.Contains(recorded, basic) {
		t.Errorf("the ledger has a secret: %s", recorded)
	}

	r.settings("web_trusted_hosts: [example.test]")
	st.Same(t, "a login at a trusted host", r.post(r.token, login).verdict(), "200")
	st.Same(t, "what it got", fmt.Sprint(r.saw().requests[0].Header), "map[Authorization:["+basic+"] X-Api-Key:[hunter2]]")
}

func oneSpelling(t *testing.T, r *rig) {
	for given, want := range map[string]string{
		"http://DOCS.Example.Test.:80":      "http://docs.example.test/",
		"https://example.test:0443/?a=b c":  "https://example.test/?a=b%20c",
		"http://Bücher.test/ü?ü":            "http://xn--bcher-kva.test/%C3%BC?%C3%BC",
		"http://ｅxample。test/":              "http://example.test/",
		"http://[2001:DB8:0::8]/":           "http://[2001:db8::8]/",
		"http://elsewhere.test@other.test/": "http://other.test/",
	} {
		r.post(r.token, wire.WebRequest{Method: "GET", URL: given, Header: headerOf([]string{"Host: elsewhere.test", "Authorization: x"})})
		_, facts := r.last()
		st.Same(t, given, facts.URL, want)
		sent := r.saw().requests[0]
		st.Same(t, "what the site got", facts.Scheme+"://"+sent.Host+sent.RequestURI, want)
	}
	st.Same(t, "IPv4 inside IPv6", r.post(r.token, wire.WebRequest{Method: "GET", URL: "http://[::ffff:a00:8]/"}).verdict(), "web.private_address")
	r.nothingLeft()
}

func malformed(t *testing.T, r *rig) {
	for _, url := range []string{
		"http://[example.test]/", "http://elsewhere.test%00.example.test/", "http://elsewhere.test\x00.example.test/", "http://a..example.test/",
		"http://example.test../", "http://167772168/", "http://10.8/", "http://012.0.0.8/", "http://0xa.0.0.0x8/", "http://[fe80::1%25eth0]/",
		"http://example.test:0/", "http://example.test:65616/", "ftp://example.test/", "http:example.test", "/page", "http:///page", "",
	} {
		st.Same(t, url, r.post(r.token, wire.WebRequest{Method: "GET", URL: url}).verdict(), "400")
	}
	for want, envelopes := range map[string][]wire.WebRequest{
		"400": {{Method: "GET /x"}, {}, {Method: "GET", Header: http.Header{"A": {"b\r\nC: d"}}}, {Method: "GET", Header: http.Header{":path": {"/x"}}}},
		"431": {{Method: "GET", Header: http.Header{"A": {strings.Repeat("b", wire.MaxWebRequest)}}}},
	} {
		for _, envelope := range envelopes {
			envelope.URL = "https://example.test/"
			st.Same(t, fmt.Sprintf("%.80v", envelope), r.post(r.token, envelope).verdict(), want)
		}
	}
	r.nothingLeft()
}

func onlyTheTarget(t *testing.T, r *rig) {
	req := r.request("GET https://docs.example.test/a")
	req.Host = "elsewhere.test"
	st.Same(t, "with another Host", r.send(req).body, "the page docs.example.test/a")
	st.Same(t, "the name in the handshake", r.saw().requests[0].TLS.ServerName, "docs.example.test")
	req = r.request("GET https://elsewhere.test/a")
	req.Host = "docs.example.test"
	st.Same(t, "with a listed Host", r.send(req).verdict(), "web.unlisted")
	r.nothingLeft()
}

// signature is a stand-in for what a download's signed URL has.
var signature = fmt.Sprintf("%X", sha256.Sum256([]byte("signed")))

func redirects(t *testing.T, r *rig) {
	signed, next := "https://files.example.test/a.zip?sig="+signature, "https://example.test/list?after="+signature
	r.serve(func(w http.ResponseWriter, req *http.Request) {
		w.Header().Set("Link", `</list?after=`+signature+`>; rel="next"`)
		if to := map[string]string{"/download": signed, "/away": "https://elsewhere.test/", "/inside": "http://10.0.0.8/"}[req.URL.Path]; to != "" {
			http.Redirect(w, req, to, http.StatusFound)
		}
	})
	r.expect("web.encoded", "GET "+signed)
	r.expect("web.encoded", "GET "+next)
	for path, verdict := range map[string]string{"/download": "200", "/away": "web.unlisted", "/inside": "web.private_address"} {
		to := r.expect("302", "GET https://example.test"+path).header.Get("Location")
		st.Same(t, "requests for a redirect", len(r.saw().requests), 1)
		r.expect(verdict, "GET "+to)
		st.Same(t, "whether it was followed", len(r.saw().requests) == 1, verdict == "200")
	}
	r.expect("200", "GET "+next)
	r.expect("web.encoded", "GET "+signed+"&more")
	other := r.Token(wire.Holder{Agent: "intern", Project: "PU"})
	st.Same(t, "for another agent", r.post(other, wire.WebRequest{Method: "GET", URL: signed}).verdict(), "web.encoded web.outside_client")
	r.Advance(16 * time.Minute)
	r.expect("web.encoded", "GET "+signed)
}

func cookies(_ *testing.T, r *rig) {
	own, shared := "session="+signature, "wide="+signature
	r.serve(func(w http.ResponseWriter, req *http.Request) {
		if req.URL.Path == "/set" {
			w.Header()["Set-Cookie"] = []string{own + "; Domain=other.test", shared + "; Domain=.Example.test; Secure"}
		}
	})
	r.expect("web.credential", "GET https://www.example.test/", "Cookie: "+own)
	r.expect("200", "GET https://www.example.test/set")
	r.expect("200", "GET https://www.example.test/", "Cookie: "+own+"; lang=en", "Cookie: "+shared)
	r.expect("200", "GET https://docs.example.test/", "Cookie: "+shared)
	r.expect("web.credential", "GET https://docs.example.test/", "Cookie: "+own)
	r.expect("web.credential", "GET http://other.test/", "Cookie: "+own)
	r.expect("web.credential", "GET https://www.example.test/", "Cookie: "+own+"more")
}

func passedOn(t *testing.T, r *rig) {
	r.serve(func(w http.ResponseWriter, req *http.Request) {
		if req.Header.Get("If-None-Match") != "" {
			w.WriteHeader(http.StatusNotModified)
			return
		}
		w.Header()["Content-Type"] = nil
		w.Header().Set("Content-Encoding", "gzip")
		w.Header().Set("Content-Length", "9")
		w.Header().Set(wire.DecisionHeader, "1")
		w.WriteHeader(http.StatusUnauthorized)
		_, _ = io.WriteString(w, "<html>\x00\xff\n")
	})
	for method, body := range map[string]string{"GET": "<html>\x00\xff\n", "HEAD": ""} {
		got := r.expect("401", method+" https://example.test/")
		got.header.Del("Date")
		st.Same(t, "the answer", fmt.Sprint(got.header, got.body), "map[Content-Encoding:[gzip] Content-Length:[9]]"+body)
	}
	r.ended("failed")
	r.expect("304", "GET https://example.test/", `If-None-Match: "1"`)
}

func tokens(t *testing.T, r *rig) {
	page := wire.WebRequest{Method: "GET", URL: "https://example.test/"}
	for _, token := range []string{"", "remit_none", r.AdminToken(), r.RunnerToken()} {
		st.Same(t, "the status", r.post(token, page).verdict(), "401")
	}
	_, r.browser = r.browse("remit_run_gone")
	st.Mentions(t, r.expect("403", "GET https://example.test/").body, "Remit: ")
	r.nothingLeft()
}
