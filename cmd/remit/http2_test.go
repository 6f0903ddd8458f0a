package main

import (
	"context"
	"io"
	"net"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	st "remit/gateway/server/servertest"
)

// A pipes is a listener in memory, so that a test's clock can be a fake one.
type pipes chan net.Conn

func (p pipes) Close() error   { close(p); return nil }
func (p pipes) Addr() net.Addr { return new(net.TCPAddr) }

func (p pipes) Accept() (net.Conn, error) {
	if conn, open := <-p; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func overHTTP2(t *testing.T, handler http.HandlerFunc) *http.Response {
	listener, protocols := make(pipes, 1), new(http.Protocols)
	protocols.SetUnencryptedHTTP2(true)
	web := &http.Server{Handler: sameDeadlines(handler), Protocols: protocols}
	go web.Serve(listener) //nolint:errcheck // it ends by being closed
	t.Cleanup(func() { web.Close() })
	transport := &http.Transport{Protocols: protocols, DialContext: func(context.Context, string, string) (net.Conn, error) {
		ours, theirs := net.Pipe()
		listener <- theirs
		return ours, nil
	}}
	answer := st.Must((&http.Client{Transport: transport}).Get("http://pipe"))(t)
	st.Same(t, "the protocol", answer.ProtoMajor, 2)
	return answer
}

func writeWithin(w http.ResponseWriter, patience time.Duration, data []byte) error {
	out := http.NewResponseController(w)
	_ = out.SetWriteDeadline(time.Now().Add(patience))
	if _, err := w.Write(data); err != nil {
		return err
	}
	return out.Flush()
}

func TestAnHTTP2StreamOutlastsAPauseBetweenWrites(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		answer := overHTTP2(t, func(w http.ResponseWriter, _ *http.Request) {
			for _, word := range []string{"thinking ", "done"} {
				_ = writeWithin(w, time.Minute, []byte(word)) // the client tells
				time.Sleep(5 * time.Minute)
			}
		})
		defer answer.Body.Close()
		st.Same(t, "the answer", string(st.Must(io.ReadAll(answer.Body))(t)), "thinking done")
	})
}

func TestAnHTTP2WriteGivesUpOnAClientThatDoesNotRead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began, failed := time.Now(), make(chan error)
		answer := overHTTP2(t, func(w http.ResponseWriter, _ *http.Request) {
			failed <- writeWithin(w, time.Minute, make([]byte, 8<<20))
		})
		defer answer.Body.Close()
		st.Same(t, "the write failed", <-failed != nil, true)
		st.Same(t, "the wait", time.Since(began), time.Minute)
	})
}
