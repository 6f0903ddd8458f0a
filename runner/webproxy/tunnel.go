package webproxy

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"io"
	"log"
	"net"
	"net/http"
	"time"

	"remit/gateway/roster"
	"remit/gateway/wire"
)

const (
	maxTunnels = 512             // of one run
	tunnelIdle = 2 * time.Minute // how long one may wait for a request
)

// tunnel serves the requests inside a CONNECT. Its target alone says which
// site they are for: their Host and the name in the handshake are not read.
func (p *proxy) tunnel(w http.ResponseWriter, r *http.Request) {
	certificate, err := p.certificateFor(r.URL.Hostname())
	if err != nil {
		problem(w, http.StatusBadRequest, "%v", err)
		return
	}
	select {
	case p.tunnels <- struct{}{}:
		defer func() { <-p.tunnels }()
	default:
		problem(w, http.StatusTooManyRequests, "a sandbox may have %d connections to websites open", maxTunnels)
		return
	}
	conn, buffer, err := http.NewResponseController(w).Hijack()
	if err != nil {
		problem(w, http.StatusInternalServerError, "%v", err)
		return
	}
	defer conn.Close()
	defer context.AfterFunc(r.Context(), func() { conn.Close() })()
	if inner, scheme, err := establish(conn, buffer.Reader, certificate); err == nil {
		serveConn(r.Context(), inner, func(w http.ResponseWriter, inside *http.Request) {
			p.forward(w, inside, scheme+"://"+r.URL.Host+"/"+pathAndQuery(inside))
		})
	}
}

func (p *proxy) certificateFor(host string) (*tls.Certificate, error) {
	host, err := roster.NormalHost(host)
	if err != nil {
		return nil, err
	}
	return p.authority.certificate(host, time.Now())
}

// pathAndQuery returns what a request asks for, without the first slash. The
// caller adds that, so no target can run on into the host before it.
func pathAndQuery(r *http.Request) string {
	if target := r.URL.RequestURI(); target[0] == '/' {
		return target[1:]
	}
	return ""
}

// establish opens a tunnel and sees what is spoken in it, since some clients tunnel plain HTTP too.
func establish(conn net.Conn, buffer *bufio.Reader, certificate *tls.Certificate) (_ net.Conn, scheme string, err error) {
	const tlsHandshake = 0x16
	_ = conn.SetReadDeadline(time.Now().Add(tunnelIdle))
	if _, err := io.WriteString(conn, "HTTP/1.1 200 Connection established\r\n\r\n"); err != nil {
		return nil, "", err
	}
	early, _ := buffer.Peek(buffer.Buffered())
	reader := bufio.NewReader(io.MultiReader(bytes.NewReader(early), conn))
	first, err := reader.Peek(1)
	if err != nil {
		return nil, "", err
	}
	if conn = (buffered{conn, reader}); first[0] != tlsHandshake {
		return conn, "http", nil
	}
	return tls.Server(conn, &tls.Config{Certificates: []tls.Certificate{*certificate}}), "https", nil
}

// buffered is a connection of which some has been read ahead.
type buffered struct {
	net.Conn
	reader io.Reader
}

func (b buffered) Read(p []byte) (int, error) { return b.reader.Read(p) }

// serveConn serves HTTP on one connection until it ends.
func serveConn(ctx context.Context, conn net.Conn, handler http.HandlerFunc) {
	listener := once{make(chan net.Conn, 1), conn.LocalAddr()}
	listener.conn <- conn
	_ = (&http.Server{
		Handler: handler, MaxHeaderBytes: wire.MaxWebRequest, ReadHeaderTimeout: tunnelIdle, IdleTimeout: tunnelIdle,
		ErrorLog:    log.New(io.Discard, "", 0), // a sandbox must not write to the runner's log
		BaseContext: func(net.Listener) context.Context { return ctx },
		ConnState: func(_ net.Conn, state http.ConnState) {
			if state == http.StateClosed {
				close(listener.conn)
			}
		},
	}).Serve(listener)
}

// once is a listener with a single connection.
type once struct {
	conn chan net.Conn
	addr net.Addr
}

func (o once) Accept() (net.Conn, error) {
	if conn, ok := <-o.conn; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (o once) Close() error   { return nil }
func (o once) Addr() net.Addr { return o.addr }
