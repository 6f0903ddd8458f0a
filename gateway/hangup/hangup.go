// Package hangup spares a request the watch that net/http keeps on its client.
//
// Once a body has been read, net/http starts a read of one byte, to learn if the
// client hangs up, and breaks it off when the handler returns. That costs a small
// call a few percent of its CPU, even if the call is to go on regardless.
package hangup

import (
	"context"
	"net"
	"net/http"
	"sync/atomic"
)

// Listener and [ConnContext] set a server up for [Ignore].
func Listener(l net.Listener) net.Listener { return listener{l} }

// ConnContext is for the field of that name in [http.Server].
func ConnContext(ctx context.Context, c net.Conn) context.Context {
	return context.WithValue(ctx, connKey{}, c)
}

// Ignore says that a request, whose body has been read to its end, need not end if its
// client hangs up. It still may, under TLS or if the watch has begun. The handler must call done.
func Ignore(r *http.Request) (done func()) {
	c, plain := r.Context().Value(connKey{}).(*conn)
	if !plain {
		return func() {}
	}
	c.ignored.Store(true)
	return func() { c.ignored.Store(false) }
}

type connKey struct{}

type listener struct{ net.Listener }

func (l listener) Accept() (net.Conn, error) {
	c, err := l.Listener.Accept()
	if tcp, plain := c.(*net.TCPConn); plain {
		return &conn{TCPConn: tcp}, nil
	}
	return c, err
}

type conn struct {
	*net.TCPConn
	ignored atomic.Bool
}

// Read ends a watch at once, with nothing to report. Nothing else reads between a body's end and done.
func (c *conn) Read(p []byte) (int, error) {
	if c.ignored.Swap(false) {
		return 0, nil
	}
	return c.TCPConn.Read(p)
}
