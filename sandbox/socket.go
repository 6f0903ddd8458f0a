package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"sync"
	"time"

	"remit/sandbox/inside"
)

const (
	socketName = "socket"
	// maxConnections keeps one sandbox from using up the runner's descriptors. More are closed at once.
	maxConnections = 512
	// maxHeader does the same for its memory. The default would let those hold half a gigabyte.
	maxHeader = 64 << 10
)

var errNeverStarted = errors.New("its first process did not start")

// A socket is a command's one link to the runner.
type socket struct {
	*net.UnixListener
	slots chan struct{}
}

func listen(dir string) (*socket, error) {
	// A socket's address holds about 100 bytes, so the folder is named by a descriptor.
	handle, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer handle.Close()
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: fmt.Sprintf("/proc/self/fd/%d/%s", handle.Fd(), socketName)})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false) // that address will mean something else by then
	if err := handOver(filepath.Join(dir, socketName), 0o600); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return &socket{listener, make(chan struct{}, maxConnections)}, nil
}

// serve gives the job to the first process, and later connections to the
// handler. The function that it returns is to be called once the sandbox has ended.
func (s *socket) serve(ctx context.Context, job inside.Job, handler http.Handler) func() (inside.Outcome, error) {
	var outcome inside.Outcome
	err := errNeverStarted
	var done sync.WaitGroup
	done.Go(func() {
		first, refused := s.AcceptUnix()
		if refused != nil {
			return
		}
		defer first.Close()
		if handler == nil {
			s.Close()
		} else {
			server := http.Server{
				Handler: handler, ReadHeaderTimeout: time.Minute, MaxHeaderBytes: maxHeader,
				BaseContext: func(net.Listener) context.Context { return ctx },
			}
			defer server.Close()
			go func() { _ = server.Serve(s) }()
		}
		outcome, err = converse(ctx, first, job)
	})
	return func() (inside.Outcome, error) {
		s.Close()
		done.Wait()
		return outcome, err
	}
}

func converse(ctx context.Context, first *net.UnixConn, job inside.Job) (outcome inside.Outcome, err error) {
	if err := context.Cause(ctx); err != nil {
		return outcome, err
	}
	if err := json.NewEncoder(first).Encode(job); err != nil {
		return outcome, err
	}
	defer context.AfterFunc(ctx, func() { _ = first.CloseWrite() })()
	err = json.NewDecoder(io.LimitReader(first, 1<<16)).Decode(&outcome)
	return outcome, err
}

// Accept returns the next connection for which there is room.
func (s *socket) Accept() (net.Conn, error) {
	for {
		conn, err := s.AcceptUnix()
		if err != nil {
			return nil, err
		}
		select {
		case s.slots <- struct{}{}:
			return &counted{conn, sync.OnceFunc(func() { <-s.slots })}, nil
		default:
			conn.Close()
		}
	}
}

// counted is a connection that, unlike netutil.LimitListener's, can still be half closed.
type counted struct {
	*net.UnixConn
	release func()
}

func (c *counted) Close() error {
	c.release()
	return c.UnixConn.Close()
}
