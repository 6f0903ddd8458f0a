package web_test

import (
	"cmp"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"testing"

	"remit/gateway/door/web"
	st "remit/gateway/server/servertest"
)

// A company is a stand-in for a company's outbound proxy. It wants a login, and notes what it is asked for.
type company struct {
	onlyNames bool
	scheme    string // http if empty
	password  string // that it wants, if not the one that the gateway has
	asked     chan string
}

func (r *rig) behind(c *company) {
	c.asked = make(chan string, 16)
	sites := r.internet
	proxy := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		c.asked <- req.Method + " " + req.RequestURI
		_, notAddress := netip.ParseAddrPort(req.Host)
		switch _, password, _ := (&http.Request{Header: http.Header{"Authorization": req.Header["Proxy-Authorization"]}}).BasicAuth(); {
		case password != "open sesame"+c.password:
			http.Error(w, "wrong: "+password, http.StatusProxyAuthRequired)
		case c.onlyNames && notAddress == nil:
			w.WriteHeader(http.StatusForbidden)
		case req.Method == http.MethodConnect:
			splice(w, r.serverFor(req.Host))
		default:
			sites.ServeHTTP(w, req)
		}
	}))
	if c.scheme == "https" {
		proxy.Listener = tls.NewListener(proxy.Listener, &tls.Config{Certificates: r.secure.TLS.Certificates})
	}
	proxy.Start()
	r.t.Cleanup(proxy.Close)
	r.change(func() {
		r.company = &url.URL{Scheme: cmp.Or(c.scheme, "http"), User: url.UserPassword("gateway", "open sesame"), Host: proxy.Listener.Addr().String()}
	})
}

func splice(w http.ResponseWriter, address string) {
	site, err := net.Dial("tcp", address)
	if err != nil {
		panic(err)
	}
	defer site.Close()
	conn, _, _ := http.NewResponseController(w).Hijack()
	defer conn.Close()
	fmt.Fprint(conn, "HTTP/1.1 200 OK\r\n\r\n")
	go func() { _, _ = io.Copy(site, conn) }()
	_, _ = io.Copy(conn, site)
}

func TestBehindACompanysProxy(t *testing.T) {
	t.Parallel()
	start(t, web.Options{}).each(t, map[string]func(*testing.T, *rig){
		"it is given the address that was judged": givenTheAddress,
		"it is given names if the policy says so": givenTheName,
		"its login reaches no agent":              loginStaysIn,
	})
}

func givenTheAddress(t *testing.T, r *rig) {
	var c *company
	for scheme, port := range map[string]string{"https": ":443", "http": ":80"} {
		c = &company{scheme: scheme}
		r.behind(c)
		st.Same(t, "the page", r.expect("200", "GET "+scheme+"://example.test/a").body, "the page example.test/a")
		st.Same(t, "what the proxy was asked", <-c.asked, "CONNECT "+public+port)
		seen := r.saw()
		st.Same(t, "dials", fmt.Sprint(seen.dials), "["+r.company.Host+"]")
		st.Same(t, "the login at the site", seen.requests[0].Header.Get("Proxy-Authorization"), "")
	}
	r.name("inside.example.test", "10.0.0.1")
	r.expect("web.private_address", "GET https://inside.example.test/")
	r.expect("200", "GET https://intranet.example.test/")
	st.Same(t, "dials, with a host that is left out of the proxy", fmt.Sprint(r.saw().dials, len(c.asked)), "["+public+":443] 0")
}

func givenTheName(t *testing.T, r *rig) {
	c := &company{onlyNames: true}
	r.behind(c)
	st.Mentions(t, r.expect("502", "GET https://example.test/").body, "answered 403", "web_proxy_resolves")
	<-c.asked
	r.saw()

	r.settings("web_proxy_resolves: true")
	for url, asked := range map[string]string{"https://example.test/": "CONNECT example.test:443", "http://example.test/": "GET http://example.test/"} {
		r.expect("200", "GET "+url)
		st.Same(t, "what the proxy was asked", <-c.asked, asked)
	}
	_, facts := r.last()
	st.Same(t, "the lookup", fmt.Sprintln(facts.Lookup, facts.Addresses, r.saw().lookups), "proxy [] []\n")
	r.expect("web.private_address", "GET http://10.0.0.8/")
	r.expect("web.unlisted", "GET http://elsewhere.test/")
	r.nothingLeft()
}

func loginStaysIn(t *testing.T, r *rig) {
	r.behind(&company{})
	r.settings("web_proxy_resolves: true")
	r.serve(func(w http.ResponseWriter, req *http.Request) {
		http.Error(w, "not found: "+req.Header.Get("Proxy-Authorization"), http.StatusNotFound)
	})
	st.Same(t, "the proxy's page", r.expect("404", "GET http://example.test/").body, "")
	st.Same(t, "the site's page", r.expect("404", "GET https://example.test/").body, "not found: \n")

	r.behind(&company{password: "2"})
	for _, resolves := range []string{"false", "true"} {
		r.settings("web_proxy_resolves: " + resolves)
		for _, scheme := range []string{"http", "https"} {
			if body := r.expect("502", "GET "+scheme+"://example.test/").body; strings.Contains(body, "sesame") {
				t.Errorf("the agent was told %s", body)
			}
		}
	}
}
