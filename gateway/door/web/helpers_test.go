package web_test

import (
	"cmp"
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"remit/gateway/client"
	"remit/gateway/door/web"
	"remit/gateway/input"
	"remit/gateway/policy"
	"remit/gateway/server"
	st "remit/gateway/server/servertest"
	"remit/gateway/wire"
	"remit/runner/webproxy"
)

// public is the address of every name that a test says nothing about.
const public = "203.0.113.7"

// An internet stands in for the DNS and the sites. Whatever address is
// dialled, the connection goes to a server of the test's on loopback.
type internet struct {
	plain, secure *httptest.Server
	roots         *x509.CertPool

	mu      sync.Mutex
	site    http.HandlerFunc
	names   map[string][]string // no addresses for a name that does not exist
	company *url.URL            // its outbound proxy, on loopback
	seen    sights
}

// sights is what has reached the outside.
type sights struct {
	lookups, dials []string
	requests       []*http.Request
}

func newInternet(t testing.TB) *internet {
	n := &internet{roots: x509.NewCertPool()}
	n.plain, n.secure = httptest.NewServer(n), httptest.NewUnstartedServer(n)
	key := st.Must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))(t)
	template := &x509.Certificate{
		NotAfter: time.Now().Add(time.Hour), DNSNames: []string{"example.test", "*.example.test"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
	}
	der := st.Must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))(t)
	n.roots.AddCert(st.Must(x509.ParseCertificate(der))(t))
	n.secure.TLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}}
	n.secure.EnableHTTP2, n.secure.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	n.secure.StartTLS()
	t.Cleanup(n.plain.Close)
	t.Cleanup(n.secure.Close)
	return n
}

func (n *internet) change(change func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	change()
}

func (n *internet) serve(site http.HandlerFunc) { n.change(func() { n.site = site }) }

func (n *internet) name(host string, addresses ...string) {
	n.change(func() { n.names[host] = addresses })
}

// saw returns what has reached the outside since it was last called.
func (n *internet) saw() (seen sights) {
	n.change(func() { seen, n.seen = n.seen, sights{} })
	return seen
}

func (n *internet) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var site http.HandlerFunc
	n.change(func() { site, n.seen.requests = n.site, append(n.seen.requests, r.Clone(r.Context())) })
	site(w, r)
}

func (n *internet) resolve(_ context.Context, host string) (addresses []netip.Addr, _ error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.seen.lookups = append(n.seen.lookups, host)
	texts, named := n.names[host]
	if !named {
		texts = []string{public}
	} else if len(texts) == 0 {
		return nil, &net.DNSError{Err: "no such host", Name: host, Server: "dns.corp.test"}
	}
	for _, text := range texts {
		addresses = append(addresses, netip.MustParseAddr(text))
	}
	return addresses, nil
}

// unreachable is an address at which nothing answers.
const unreachable = "198.51.100.1"

func (n *internet) dial(ctx context.Context, network, address string) (net.Conn, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.seen.dials = append(n.seen.dials, address)
	switch {
	case n.company != nil && address == n.company.Host:
	case strings.HasPrefix(address, unreachable+":"):
		return nil, fmt.Errorf("no route to %s", address)
	default:
		address = n.serverFor(address)
	}
	return new(net.Dialer).DialContext(ctx, network, address)
}

func (n *internet) serverFor(address string) string {
	if strings.HasSuffix(address, "443") {
		return n.secure.Listener.Addr().String()
	}
	return n.plain.Listener.Addr().String()
}

func (n *internet) proxy(u *url.URL) (company *url.URL, _ error) {
	if u.Hostname() != "intranet.example.test" {
		n.change(func() { company = n.company })
	}
	return company, nil
}

// A rig is a run, its proxy, a gateway and the internet beyond.
type rig struct {
	*st.Crew
	*internet
	t         testing.TB
	token     string
	authority *webproxy.Authority
	proxyURL  string
	browser   *http.Transport // which uses the proxy, and trusts only its authority
}

func start(t testing.TB, opts web.Options) *rig {
	r := &rig{t: t, internet: newInternet(t), authority: st.Must(webproxy.NewAuthority())(t)}
	opts.Resolve, opts.Dial, opts.Proxy, opts.Roots = r.resolve, r.dial, r.proxy, r.roots
	r.Crew = st.StartCrew(t, server.Options{Web: opts, Lease: 100 * time.Hour})
	const websites = `websites: [example.test, other.test, xn--bcher-kva.test, 10.0.0.8, "2001:db8::8"], `
	r.Apply(r.Team("budget_usd: 10,", "budget_usd: 10, "+websites, "{agent: intern,", "{agent: intern, "+websites))
	r.Assign("writer", "Read up")
	r.token = st.Must(client.New(r.URL, r.RunnerToken()).Lease(t.Context(), wire.LeaseRequest{Harnesses: []string{"builtin"}, Seconds: 50}))(t).Token
	r.proxyURL, r.browser = r.browse(r.token)
	r.reset()
	return r
}

// browse starts a proxy for a token, and returns its URL and a client of it.
func (r *rig) browse(token string) (string, *http.Transport) {
	proxy := httptest.NewServer(r.authority.Proxy(r.URL, token))
	trusted := x509.NewCertPool()
	_, files := r.authority.Settings()
	for _, file := range files {
		trusted.AppendCertsFromPEM(file)
	}
	browser := &http.Transport{
		Proxy: http.ProxyURL(st.Must(url.Parse(proxy.URL))(r.t)), TLSClientConfig: &tls.Config{RootCAs: trusted}, DisableCompression: true,
	}
	r.t.Cleanup(proxy.Close)
	r.t.Cleanup(browser.CloseIdleConnections)
	return proxy.URL, browser
}

func (r *rig) reset() {
	r.change(func() {
		r.names, r.company, r.seen = map[string][]string{}, nil, sights{}
		r.site = func(w http.ResponseWriter, req *http.Request) {
			fmt.Fprintf(w, "the page %s%s", req.Host, req.RequestURI)
		}
	})
}

// each runs tests one after another on the rig, since a gateway is slow to start.
func (r *rig) each(t *testing.T, tests map[string]func(*testing.T, *rig)) {
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			own := *r
			own.t = t
			own.reset()
			test(t, &own)
		})
	}
}

// settings puts the stock bundle in force with a site/data.yaml, until the test ends.
func (r *rig) settings(data string) { r.enforce(st.StockWith(r.t, data)) }

func (r *rig) enforce(files policy.Files) {
	before := r.Core().Bundle().Files
	r.Enforce(files)
	r.t.Cleanup(func() { r.Enforce(before) })
}

type answer struct {
	status int
	header http.Header
	body   string
	err    error
}

var ruleID = regexp.MustCompile(`\(([a-z_]+\.[a-z_]+)\)`)

// verdict returns the rules that refused a request, or else its status.
func (a answer) verdict() string {
	var rules []string
	for _, match := range ruleID.FindAllStringSubmatch(a.body, -1) {
		rules = append(rules, match[1])
	}
	return cmp.Or(strings.Join(rules, " "), fmt.Sprint(a.status))
}

// request makes one from its first line and its headers, such as "GET https://example.test/" and "Accept: */*".
func (r *rig) request(line string, headers ...string) *http.Request {
	method, target, _ := strings.Cut(line, " ")
	req := st.Must(http.NewRequestWithContext(r.t.Context(), method, target, nil))(r.t)
	req.Header = headerOf(headers)
	return req
}

func headerOf(lines []string) http.Header {
	header := http.Header{}
	for _, line := range lines {
		name, value, _ := strings.Cut(line, ": ")
		header.Add(name, value)
	}
	return header
}

func (r *rig) send(req *http.Request) answer {
	resp, err := r.browser.RoundTrip(req)
	if err != nil {
		return answer{err: err}
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return answer{resp.StatusCode, resp.Header, string(body), err}
}

// expect sends a request through the proxy, which must get that verdict.
func (r *rig) expect(want, line string, headers ...string) answer {
	r.t.Helper()
	got := r.send(r.request(line, headers...))
	if got.verdict() != want || got.err != nil {
		r.t.Fatalf("%s: got %d %.300s (%v), want %s", line, got.status, got.body, got.err, want)
	}
	return got
}

// post hands the door an envelope, as a runner would.
func (r *rig) post(token string, envelope wire.WebRequest) answer {
	req := st.Must(http.NewRequestWithContext(r.t.Context(), http.MethodPost, r.URL+web.Path,
		strings.NewReader(string(st.Must(json.Marshal(envelope))(r.t)))))(r.t)
	req.Header.Set("Authorization", "Bearer "+token)
	resp := st.Must(r.plain.Client().Do(req))(r.t) //nolint:bodyclose // on the next line
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	return answer{resp.StatusCode, resp.Header, string(body), err}
}

// nothingLeft ends the test if a name was looked up, an address dialled or a request sent.
func (r *rig) nothingLeft() {
	r.t.Helper()
	if seen := r.saw(); len(seen.lookups)+len(seen.dials)+len(seen.requests) > 0 {
		r.t.Fatalf("the outside saw %+v", seen)
	}
}

// last returns the last decision, and what the policy was told of the request.
func (r *rig) last() (*wire.Entry, input.Web) {
	r.t.Helper()
	entries := r.Ledger(wire.LedgerFilter{Actor: "writer"})
	var in struct {
		Web input.Web `json:"web"`
	}
	entry := entries[len(entries)-1]
	if err := json.Unmarshal(entry.Input, &in); err != nil {
		r.t.Fatal(err)
	}
	return entry, in.Web
}

// ended waits for the outcome of the last request, which follows its answer.
func (r *rig) ended(outcome string) (entry *wire.Entry) {
	r.t.Helper()
	st.Eventually(r.t, "the request is "+outcome, func() bool {
		entry, _ = r.last()
		return entry.Outcome == outcome && entry.Note != ""
	})
	return entry
}
