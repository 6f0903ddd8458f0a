package webproxy

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"remit/gateway/wire"
)

// The proxy is tested with a real gateway in gateway/door/web. Here is what a real one cannot show.

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (a *Authority) roots() *x509.CertPool {
	_, files := a.Settings()
	pool := x509.NewCertPool()
	pool.AppendCertsFromPEM(files[rootFile])
	return pool
}

func TestCertificatesAreRenewedAndTheirNumberIsBounded(t *testing.T) {
	a, start := must(NewAuthority()), time.Now()
	for _, host := range []string{"example.test", "2001:db8::1"} {
		first := must(a.certificate(host, start))
		if must(a.certificate(host, start.Add(time.Hour))) != first {
			t.Error("a fresh certificate was made again")
		}
		for _, now := range []time.Time{start.Add(leafLife - time.Second), start.AddDate(2, 0, 0), start} {
			leaf := must(a.certificate(host, now)).Leaf
			if _, err := leaf.Verify(x509.VerifyOptions{DNSName: host, Roots: a.roots(), CurrentTime: now.Add(time.Hour)}); err != nil {
				t.Errorf("an hour after %s: %v", now, err)
			}
		}
	}
	for i := range maxLeaves {
		must(a.certificate(fmt.Sprintf("a%d.test", i), start))
	}
	if a.leaves.Len() != maxLeaves {
		t.Errorf("%d certificates are kept", a.leaves.Len())
	}
}

// echo stands in for the gateway. Its pages say what it was handed.
func echo(w http.ResponseWriter, r *http.Request) {
	var asked wire.WebRequest
	if err := json.UnmarshalRead(r.Body, &asked); err != nil {
		panic(err)
	}
	fmt.Fprintln(w, `{"status":200}`)
	fmt.Fprint(w, r.Header["Authorization"], " ", asked)
}

// serve starts a proxy before a gateway, until ctx ends.
func serve(ctx context.Context, t *testing.T, gateway http.HandlerFunc) (*proxy, string) {
	behind := httptest.NewServer(gateway)
	p := must(NewAuthority()).Proxy(behind.URL, "the-token").(*proxy) //nolint:errcheck // it is nothing else
	front := httptest.NewUnstartedServer(p)
	front.Config.BaseContext = func(net.Listener) context.Context { return ctx }
	front.Start()
	t.Cleanup(behind.Close)
	t.Cleanup(front.Close)
	return p, front.Listener.Addr().String()
}

// exchange writes a request as it is, and returns the status and body of the answer.
func exchange(conn net.Conn, request string) string {
	must(io.WriteString(conn, request))
	method, _, _ := strings.Cut(request, " ")
	resp := must(http.ReadResponse(bufio.NewReader(conn), &http.Request{Method: method})) //nolint:bodyclose // with the connection
	if method == http.MethodConnect && resp.StatusCode == http.StatusOK {
		return "open"
	}
	return fmt.Sprint(resp.StatusCode, " ", string(must(io.ReadAll(resp.Body))))
}

func connect(t *testing.T, proxy, target, want string) net.Conn {
	t.Helper()
	conn := must(net.Dial("tcp", proxy))
	t.Cleanup(func() { conn.Close() })
	if got := exchange(conn, "CONNECT "+target+" HTTP/1.1\r\n\r\n"); !strings.HasPrefix(got, want) {
		t.Fatalf("CONNECT %s: got %s, want %s", target, got, want)
	}
	return conn
}

func TestEveryRequestInATunnelIsForItsTarget(t *testing.T) {
	_, address := serve(t.Context(), t, echo)
	conn := tls.Client(connect(t, address, "example.test:443", "open"), &tls.Config{ServerName: "other.test", InsecureSkipVerify: true})
	for request, want := range map[string]string{
		"GET /a?b HTTP/1.1\r\nHost: other.test\r\nAuthorization: mine\r\n\r\n": "GET https://example.test:443/a?b map[Authorization:[mine]] false",
		"GET http://other.test/a HTTP/1.1\r\nHost: other.test\r\n\r\n":         "GET https://example.test:443/a map[] false",
		"GET x:@other.test/a HTTP/1.1\r\nHost: other.test\r\n\r\n":             "GET https://example.test:443/ map[] false",
		"GET //other.test/a HTTP/1.1\r\nHost: other.test\r\n\r\n":              "GET https://example.test:443//other.test/a map[] false",
		"POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 4\r\n\r\ndata":          "POST https://example.test:443/ map[Content-Length:[4]] true",
	} {
		if got := exchange(conn, request); got != "200 [Bearer the-token] {"+want+"}" {
			t.Errorf("%q: got %s, want %s", request, got, want)
		}
	}
	if names := conn.ConnectionState().PeerCertificates[0].DNSNames; fmt.Sprint(names) != "[example.test]" {
		t.Errorf("the certificate is for %s", names)
	}
	connect(t, address, "127.1:443", `400 Remit: "127.1" is not a host name`)
}

func TestTunnelsAreLimitedAndEndWithTheirServer(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	p, address := serve(ctx, t, echo)
	for range maxTunnels - 1 {
		p.tunnels <- struct{}{}
	}
	last := connect(t, address, "example.test:80", "open")
	exchange(last, "GET / HTTP/1.1\r\nHost: example.test\r\n\r\n")
	connect(t, address, "example.test:80", "429")
	stop()
	_, _ = io.Copy(io.Discard, last)
	p.tunnels <- struct{}{} // which waits until it has given up its place
}

func TestAGatewayThatFailsIsNotTakenForTheSite(t *testing.T) {
	for want, gateway := range map[string]http.HandlerFunc{
		"502 Remit: the gateway cannot be reached":       func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"502 Remit: the gateway's answer cannot be read": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "<html>Sign in") },
	} {
		_, address := serve(t.Context(), t, gateway)
		if got := exchange(connect(t, address, "example.test:80", "open"), "GET / HTTP/1.1\r\nHost: a\r\n\r\n"); !strings.HasPrefix(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
