package upstream

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func socketsTo(t *testing.T, server *httptest.Server) *sockets {
	u, _ := url.Parse(server.URL)
	trusted := &tls.Config{RootCAs: x509.NewCertPool()}
	if server.TLS != nil {
		trusted.RootCAs.AddCert(server.Certificate())
	}
	ss, err := newSockets(u, trusted)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	t.Cleanup(ss.close)
	return ss
}

func postOn(t *testing.T, ss *sockets, body string) string {
	resp, err := ss.roundTrip(t.Context(), http.MethodPost, http.Header{}, []byte(body))
	if err != nil {
		return err.Error()
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	return fmt.Sprint(resp.StatusCode, " ", string(answer), " ", err)
}

func tellsItsPeer(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	switch string(body) {
	case "hint":
		w.WriteHeader(http.StatusEarlyHints)
	case "close":
		w.Header().Set("Connection", "close")
	}
	fmt.Fprint(w, r.RemoteAddr)
}

func TestASocketIsUsedAgainOnlyWhileItIsCleanAndOpen(t *testing.T) {
	t.Parallel()
	for _, start := range []func(http.Handler) *httptest.Server{httptest.NewServer, httptest.NewTLSServer} {
		ss := socketsTo(t, start(http.HandlerFunc(tellsItsPeer)))
		first := postOn(t, ss, "a")
		for _, body := range []string{"hint", strings.Repeat("large", 1<<18), "close"} {
			if got := postOn(t, ss, body); got != first || !strings.HasPrefix(got, "200 ") {
				t.Errorf("%.5s: got %s, want the same socket as %s", body, got, first)
			}
		}
		second := postOn(t, ss, "a")
		unread, err := ss.roundTrip(t.Context(), http.MethodPost, http.Header{}, []byte("a"))
		if err != nil {
			t.Fatal(err)
		}
		unread.Body.Close()
		if third := postOn(t, ss, "a"); second == first || third == second || !strings.HasPrefix(third, "200 ") {
			t.Errorf("got %s, %s and %s, want three sockets", first, second, third)
		}
	}
}

func TestAHeaderCannotAddALine(t *testing.T) {
	t.Parallel()
	ss := socketsTo(t, httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("it was sent") })))
	for _, header := range []http.Header{{"Key": {"secret\r\nOther: 1"}}, {"Key": {"a", "secret\n"}}, {"Key: 1\r\nOther": {"secret"}}} {
		_, err := ss.roundTrip(t.Context(), http.MethodPost, header, nil) //nolint:bodyclose // there is none
		if !errors.Is(err, ErrNotSent) || !strings.Contains(err.Error(), "line break") || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: got %v", header, err)
		}
	}
}

func TestAHeaderCannotFrameARequest(t *testing.T) {
	t.Parallel()
	ss := socketsTo(t, httptest.NewServer(http.HandlerFunc(tellsItsPeer)))
	for _, name := range []string{"Host", "Content-Length", "Transfer-Encoding"} {
		resp, err := ss.roundTrip(t.Context(), http.MethodPost, http.Header{name: {"9"}}, []byte("a"))
		if err != nil {
			t.Fatal(err)
		}
		if resp.Body.Close(); resp.StatusCode != http.StatusOK {
			t.Errorf("%s: got %s", name, resp.Status)
		}
	}
}

// late is a context whose timer has yet to fire, though its deadline has passed.
type late struct{ context.Context }

func (late) Deadline() (time.Time, bool) { return time.Unix(1, 0), true }

func TestACallOutOfTimeDoesNotBlameTheServer(t *testing.T) {
	t.Parallel()
	ss := socketsTo(t, httptest.NewServer(http.HandlerFunc(tellsItsPeer)))
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := ss.roundTrip(late{ctx}, http.MethodPost, http.Header{}, nil) //nolint:bodyclose // there is none
	if !errors.Is(err, context.DeadlineExceeded) || errors.Is(err, errUnreachable) {
		t.Errorf("got %v", err)
	}
}

func TestAResponsesHeadIsLimited(t *testing.T) {
	t.Parallel()
	ss := socketsTo(t, httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Padding", strings.Repeat("x", maxHead))
	})))
	if got := postOn(t, ss, "a"); !strings.HasPrefix(got, "the connection broke") {
		t.Errorf("got %.100s", got)
	}
}

// companyProxy forwards plain requests, and tunnels for those who sign in.
func companyProxy(t *testing.T, used *atomic.Int32) *url.URL {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch used.Add(1); {
		case r.Method != http.MethodConnect:
			fmt.Fprint(w, "forwarded to ", r.URL.Scheme)
		case r.Header.Get("Proxy-Authorization") != "Basic dTpw":
			w.WriteHeader(http.StatusProxyAuthRequired)
		default:
			near, _, _ := http.NewResponseController(w).Hijack()
			splice(near, r.Host, "HTTP/1.1 200 OK\r\n\r\n")
		}
	}))
	t.Cleanup(proxy.Close)
	return &url.URL{Scheme: "http", User: url.UserPassword("u", "p"), Host: proxy.Listener.Addr().String()}
}

// socksProxy takes one connection to an IPv4 address.
func socksProxy(t *testing.T, used *atomic.Int32) *url.URL {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	go func() {
		near, err := listener.Accept()
		if err != nil {
			return
		}
		used.Add(1)
		in, ask := bufio.NewReader(near), make([]byte, 10)
		_, _ = in.Discard(3)
		fmt.Fprint(near, "\x05\x00")
		_, _ = io.ReadFull(in, ask)
		splice(near, (&net.TCPAddr{IP: ask[4:8], Port: int(ask[8])<<8 | int(ask[9])}).String(), "\x05\x00\x00\x01\x00\x00\x00\x00\x00\x00")
	}()
	return &url.URL{Scheme: "socks5", Host: listener.Addr().String()}
}

func splice(near net.Conn, address, greeting string) {
	defer near.Close()
	if far, err := net.Dial("tcp", address); err == nil {
		defer far.Close()
		fmt.Fprint(near, greeting)
		go func() { _, _ = io.Copy(near, far) }()
		_, _ = io.Copy(far, near)
	}
}

func TestSocketsGoThroughTheCompanysProxy(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name   string
		server func(http.Handler) *httptest.Server
		proxy  func(*testing.T, *atomic.Int32) *url.URL
		want   string
		uses   int32
	}{
		{"plain", httptest.NewServer, companyProxy, "200 forwarded to http", 2},
		{"tunnel", httptest.NewTLSServer, companyProxy, "200 127.0.0.1:", 1},
		{"SOCKS", httptest.NewTLSServer, socksProxy, "200 127.0.0.1:", 1},
	} {
		var used atomic.Int32
		ss := socketsTo(t, c.server(http.HandlerFunc(tellsItsPeer)))
		ss.proxy = c.proxy(t, &used)
		if first, second := postOn(t, ss, "a"), postOn(t, ss, "a"); first != second || !strings.HasPrefix(first, c.want) || used.Load() != c.uses {
			t.Errorf("%s: got %q and %q, with %d uses of the proxy", c.name, first, second, used.Load())
		}
	}

	ss := socketsTo(t, httptest.NewTLSServer(http.HandlerFunc(tellsItsPeer)))
	ss.proxy = companyProxy(t, new(atomic.Int32))
	ss.proxy.User = nil
	_, err := ss.roundTrip(t.Context(), http.MethodPost, http.Header{}, []byte("a")) //nolint:bodyclose // there is none
	if !errors.Is(err, ErrNotSent) || !strings.Contains(err.Error(), "the company's proxy: it wants a login") {
		t.Errorf("without a login: %v", err)
	}
}
