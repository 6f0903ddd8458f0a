package upstream

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"sync/atomic"
	"syscall"
	"time"

	"remit/gateway/trust"
)

const maxHead = 1 << 20 // of a response

// A socket is one connection to the server. It carries one request at a time.
type socket struct {
	sockets   *sockets
	raw       net.Conn // under any TLS
	limit     io.LimitedReader
	in        *bufio.Reader
	out       *bufio.Writer
	idleSince time.Time
}

func (s *socket) over(conn net.Conn) {
	s.limit.R = conn
	s.in, s.out = bufio.NewReaderSize(&s.limit, 16<<10), bufio.NewWriterSize(conn, 16<<10)
}

func (s *socket) close() { _ = s.raw.Close() }

// roundTrip sends a request, once. Nothing is redirected, and no error repeats the URL.
func (ss *sockets) roundTrip(ctx context.Context, method string, header http.Header, body []byte) (*http.Response, error) {
	head := newLease()
	defer head.release()
	if err := ss.writeHead(&head.Buffer, method, header, len(body)); err != nil {
		return nil, notSent(err)
	}
	s, err := ss.get(ctx)
	if deadline, limited := ctx.Deadline(); err != nil && limited && time.Until(deadline) <= 0 {
		<-ctx.Done() // the dialer has a timer of its own, which may be the first to fire
	}
	switch {
	case ctx.Err() != nil:
		if err == nil {
			ss.putIdle(s)
		}
		return nil, notSent(interrupted(ctx))
	case err != nil:
		return nil, notSent(fmt.Errorf("%w: %w%s", errUnreachable, err, trust.Advice(err)))
	}
	use := &use{socket: s, stop: context.AfterFunc(ctx, s.close)}
	unwritten := s.write(head.Bytes(), body)
	head.release() // now, since the response may be minutes away

	resp, err := s.readHead() // a server may have said why it stopped reading
	if err != nil {
		if use.end(false); ctx.Err() != nil {
			return nil, interrupted(ctx)
		}
		return nil, fmt.Errorf("the connection broke: %w", cmp.Or(unwritten, err))
	}
	if use.reusable = unwritten == nil && !resp.Close; resp.Body == http.NoBody {
		use.end(true)
	} else {
		use.body, resp.Body = resp.Body, use
	}
	return resp, nil
}

func (s *socket) write(head, body []byte) error {
	_, _ = s.out.Write(head) // an error lasts until the flush
	_, _ = s.out.Write(body)
	return s.out.Flush()
}

func (s *socket) readHead() (*http.Response, error) {
	for s.limit.N = maxHead; ; {
		resp, err := http.ReadResponse(s.in, nil)
		if err != nil || resp.StatusCode >= http.StatusOK { // the others only say that it is coming
			s.limit.N = math.MaxInt64
			return resp, err
		}
	}
}

// quiet reports whether an idle socket is still open, with nothing to read.
func (s *socket) quiet() bool {
	tcp, ok := s.raw.(syscall.Conn)
	if !ok || s.in.Buffered() > 0 {
		return false
	}
	var peekErr error
	fd, err := tcp.SyscallConn()
	if err == nil {
		err = fd.Control(func(fd uintptr) {
			var b [1]byte
			_, _, peekErr = syscall.Recvfrom(int(fd), b[:], syscall.MSG_PEEK|syscall.MSG_DONTWAIT)
		})
	}
	return err == nil && errors.Is(peekErr, syscall.EAGAIN)
}

// A use of a socket lasts until its response's body has been read or closed.
type use struct {
	socket   *socket
	body     io.Reader
	stop     func() bool // ends the watch on the request's context
	reusable bool
	ended    atomic.Bool
}

// Read does not touch the socket again after the body's end, which net/http remembers.
func (u *use) Read(p []byte) (int, error) {
	n, err := u.body.Read(p)
	if err != nil {
		u.end(err == io.EOF)
	}
	return n, err
}

// Close may interrupt Read.
func (u *use) Close() error {
	u.end(false)
	return nil
}

func (u *use) end(complete bool) {
	switch {
	case u.ended.Swap(true):
	case u.stop() && complete && u.reusable:
		u.socket.sockets.putIdle(u.socket)
	default:
		u.socket.close()
	}
}
