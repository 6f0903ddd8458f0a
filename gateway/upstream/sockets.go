package upstream

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/proxy"

	"remit/gateway/tunnel"
)

const (
	// idleTimeout is just under the five seconds after which Node and Uvicorn close
	// an idle connection. A call that crossed such a close would end as unknown.
	idleTimeout = 4 * time.Second
	maxIdle     = 256
)

// sockets are the HTTP/1.1 connections to one server.
//
// They stand in for an http.Transport, which hands each request to two other
// goroutines. That was a tenth of a call's cost, and hid whether a request that
// failed can have been sent.
type sockets struct {
	server *url.URL
	proxy  *url.URL // nil if there is none
	trust  *tls.Config
	dial   tunnel.Dial

	opening func() (string, error)

	mu     sync.Mutex
	idle   []*socket   // the longest idle first
	sweep  *time.Timer // nil while none is idle
	closed bool
}

func newSockets(server *url.URL, trust *tls.Config) (*sockets, error) {
	via, err := http.ProxyFromEnvironment(&http.Request{URL: server})
	ss := &sockets{server: server, proxy: via, trust: trust, dial: new(net.Dialer).DialContext}
	ss.opening = sync.OnceValues(ss.makeOpening)
	return ss, err
}

// forwarded reports whether requests go to the proxy as they are, and not through a tunnel.
func (ss *sockets) forwarded() bool {
	return ss.proxy != nil && ss.server.Scheme == "http" && !isSOCKS(ss.proxy)
}

func isSOCKS(u *url.URL) bool { return strings.HasPrefix(u.Scheme, "socks") }

// get returns a socket that is open, and that nobody else uses.
func (ss *sockets) get(ctx context.Context) (*socket, error) {
	for s := ss.takeIdle(); s != nil; s = ss.takeIdle() {
		if s.quiet() {
			return s, nil
		}
		s.close()
	}
	s := &socket{sockets: ss}
	conn, err := ss.connect(ctx, func(ctx context.Context, network, address string) (_ net.Conn, err error) {
		s.raw, err = ss.dial(ctx, network, address)
		return s.raw, err
	})
	if err != nil && ss.proxy != nil {
		return nil, fmt.Errorf("the company's proxy: %w", err)
	} else if err != nil {
		return nil, err
	}
	if conn, err = tunnel.Secure(ctx, conn, ss.server, ss.trust); err != nil {
		return nil, err
	}
	s.over(conn)
	return s, nil
}

func (ss *sockets) connect(ctx context.Context, dial tunnel.Dial) (net.Conn, error) {
	address := tunnel.Address(ss.server)
	switch {
	case ss.proxy == nil:
		return dial(ctx, "tcp", address)
	case ss.forwarded():
		return tunnel.Reach(ctx, dial, ss.proxy, ss.trust)
	case !isSOCKS(ss.proxy):
		return tunnel.Open(ctx, dial, ss.proxy, ss.trust, address)
	}
	socks, err := proxy.FromURL(ss.proxy, forward(dial))
	if err != nil {
		return nil, err
	}
	return socks.(proxy.ContextDialer).DialContext(ctx, "tcp", address) //nolint:errcheck // a SOCKS dialer is one
}

// forward is a way of dialling in the form that a SOCKS dialer takes.
type forward tunnel.Dial

func (f forward) Dial(network, address string) (net.Conn, error) {
	return f(context.Background(), network, address)
}

func (f forward) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	return f(ctx, network, address)
}

func (ss *sockets) takeIdle() (s *socket) {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	if last := len(ss.idle) - 1; last >= 0 {
		s, ss.idle[last], ss.idle = ss.idle[last], nil, ss.idle[:last]
	}
	return s
}

func (ss *sockets) putIdle(s *socket) {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	if ss.closed || len(ss.idle) == maxIdle {
		s.close()
		return
	}
	s.idleSince, ss.idle = time.Now(), append(ss.idle, s)
	if ss.sweep == nil {
		ss.sweep = time.AfterFunc(idleTimeout, ss.closeExpired)
	}
}

func (ss *sockets) closeExpired() {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	ss.idle = slices.DeleteFunc(ss.idle, func(s *socket) bool {
		expired := ss.closed || time.Since(s.idleSince) >= idleTimeout
		if expired {
			s.close()
		}
		return expired
	})
	if ss.sweep != nil {
		ss.sweep.Stop()
	}
	if ss.sweep = nil; len(ss.idle) > 0 {
		ss.sweep = time.AfterFunc(idleTimeout-time.Since(ss.idle[0].idleSince), ss.closeExpired)
	}
}

// close closes the idle sockets, and the others once they are.
func (ss *sockets) close() {
	ss.mu.Lock()
	ss.closed = true
	ss.mu.Unlock()
	ss.closeExpired()
}
