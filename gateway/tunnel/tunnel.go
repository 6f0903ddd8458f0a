// Package tunnel opens connections through a company's HTTP proxy, for callers
// that cannot leave it to an http.Transport.
package tunnel

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
)

const maxAnswer = 64 << 10

// Dial is the form of [net.Dialer.DialContext].
type Dial func(ctx context.Context, network, address string) (net.Conn, error)

// Address returns the host and port of an http or https URL.
func Address(u *url.URL) string {
	standard := "80"
	if u.Scheme == "https" {
		standard = "443"
	}
	return net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), standard))
}

// Secure returns conn, inside TLS if u is an https URL. Trust may be nil. It closes conn if it fails.
func Secure(ctx context.Context, conn net.Conn, u *url.URL, trust *tls.Config) (net.Conn, error) {
	if u.Scheme != "https" {
		return conn, nil
	}
	secure := tls.Client(conn, &tls.Config{RootCAs: cmp.Or(trust, new(tls.Config)).RootCAs, ServerName: u.Hostname()})
	if err := secure.HandshakeContext(ctx); err != nil {
		conn.Close()
		return nil, err
	}
	return secure, nil
}

// Login returns the header that signs in at a proxy. It is empty if the URL has no user.
func Login(proxy *url.URL) http.Header {
	if proxy.User == nil {
		return http.Header{}
	}
	password, _ := proxy.User.Password()
	return http.Header{"Proxy-Authorization": {"Basic " + base64.StdEncoding.EncodeToString([]byte(proxy.User.Username()+":"+password))}}
}

// RefusedError is the status with which a proxy declined to connect.
type RefusedError int

func (status RefusedError) Error() string {
	if status == http.StatusProxyAuthRequired {
		return "it wants a login; tell an administrator"
	}
	return fmt.Sprintf("it answered %d", int(status))
}

// Reach connects to the proxy itself.
func Reach(ctx context.Context, dial Dial, proxy *url.URL, trust *tls.Config) (net.Conn, error) {
	conn, err := dial(ctx, "tcp", Address(proxy))
	if err != nil {
		return nil, err
	}
	return Secure(ctx, conn, proxy, trust)
}

// Open has the proxy connect to an address.
func Open(ctx context.Context, dial Dial, proxy *url.URL, trust *tls.Config, address string) (net.Conn, error) {
	conn, err := Reach(ctx, dial, proxy, trust)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if err := ask(conn, &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: Login(proxy)}); err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}

func ask(conn net.Conn, req *http.Request) error {
	if err := req.Write(conn); err != nil {
		return err
	}
	// Nothing is lost in the buffer: a server says nothing until it is spoken to.
	resp, err := http.ReadResponse(bufio.NewReader(io.LimitReader(conn, maxAnswer)), req) //nolint:bodyclose // its body is the tunnel
	if err == nil && resp.StatusCode != http.StatusOK {
		return RefusedError(resp.StatusCode)
	}
	return err
}
