package upstream

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"syscall"
	"time"

	"remit/gateway/trust"
)

// idleTimeout is just under the five seconds after which Node and Uvicorn close
// an idle connection. A call that crossed such a close would end as unknown.
const idleTimeout = 4 * time.Second

// newTransport speaks only HTTP/1.1. With one request on a connection at a
// time, it is plain whether that request can have been sent.
func newTransport(timeout time.Duration, ca string) *http.Transport {
	dialer := &net.Dialer{Timeout: timeout}
	t := &http.Transport{
		Proxy: http.ProxyFromEnvironment,
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := dialer.DialContext(ctx, network, address)
			if tcp, ok := conn.(*net.TCPConn); ok {
				return socket{tcp}, nil
			}
			return conn, err
		},
		TLSClientConfig:     trust.TLS(ca),
		TLSHandshakeTimeout: timeout,
		IdleConnTimeout:     idleTimeout,
		MaxIdleConnsPerHost: 256,
		ReadBufferSize:      32 << 10,
		WriteBufferSize:     32 << 10,
		DisableCompression:  true,
		Protocols:           new(http.Protocols),
	}
	t.Protocols.SetHTTP1(true)
	return t
}

// do sends one request, which the server takes in at most once, and releases its body.
func (l *httpLink) do(ctx context.Context, method string, header http.Header, body lease) (*http.Response, error) {
	if l.session.conn.cfg.Bearer != nil {
		return l.doAsBearer(ctx, method, header, body)
	}
	resp, written, err := l.roundTrip(ctx, method, header, body)
	if written {
		body.release()
	}
	return resp, err
}

// roundTrip sends a request at most once if it has a body: without GetBody,
// net/http cannot replay it, and without an http.Client nothing is redirected
// and no error repeats the URL. Unless written, the transport may still be reading the body.
func (l *httpLink) roundTrip(ctx context.Context, method string, header http.Header, body lease) (_ *http.Response, written bool, _ error) {
	for {
		var t trip
		req := (&http.Request{Method: method, URL: l.url, Header: header}).WithContext(t.trace(ctx))
		if body.buffer != nil {
			req.Body, req.ContentLength = io.NopCloser(bytes.NewReader(body.Bytes())), int64(body.Len())
		}
		resp, err := l.transport.RoundTrip(req)
		switch {
		case err == nil:
			return resp, t.written.Load(), nil
		case ctx.Err() != nil && t.connected:
			return nil, false, interrupted(ctx)
		case ctx.Err() != nil:
			return nil, false, notSent(interrupted(ctx))
		case t.connected:
			return nil, false, fmt.Errorf("the connection broke: %w", err)
		case !t.stale:
			return nil, false, notSent(fmt.Errorf("%w: %w%s", errUnreachable, err, trust.Advice(err)))
		}
	}
}

// A trip records how far a request got. The transport reports on connections
// from the goroutine that called RoundTrip, and on writing from another.
type trip struct {
	hooks     httptrace.ClientTrace
	connected bool // it had a connection that it could be written to
	stale     bool // it was given one that the server had closed
	written   atomic.Bool
}

func (t *trip) trace(ctx context.Context) context.Context {
	t.hooks.GotConn = t.gotConn
	t.hooks.WroteRequest = func(httptrace.WroteRequestInfo) { t.written.Store(true) }
	return httptrace.WithClientTrace(ctx, &t.hooks)
}

// gotConn catches a close that has arrived but that the transport has not yet
// noticed. Closing our end first makes sure that nothing is written.
func (t *trip) gotConn(info httptrace.GotConnInfo) {
	conn := info.Conn
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	if s, ok := conn.(socket); ok && info.Reused && !s.quiet() {
		_ = s.Close()
		t.stale = true
		return
	}
	t.connected = true
}

// A socket is a TCP connection to the server.
type socket struct{ *net.TCPConn }

// quiet reports whether the socket is open with nothing to read, as an idle one is.
func (s socket) quiet() bool {
	raw, err := s.SyscallConn()
	if err != nil {
		return false
	}
	var peekErr error
	err = raw.Control(func(fd uintptr) {
		var b [1]byte
		_, _, peekErr = syscall.Recvfrom(int(fd), b[:], syscall.MSG_PEEK|syscall.MSG_DONTWAIT)
	})
	return err == nil && errors.Is(peekErr, syscall.EAGAIN)
}

// ReadFrom writes the rest of a large body in one piece. Left to itself,
// net/http would allocate a buffer for each request and copy through it. The
// limit can be skipped because do always declares the body's true length.
func (s socket) ReadFrom(r io.Reader) (int64, error) {
	if limited, ok := r.(*io.LimitedReader); ok {
		r = limited.R
	}
	return io.Copy(s.TCPConn, r)
}
