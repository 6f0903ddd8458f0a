package upstream

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A memoryListener lets an HTTP server run on a fake clock.
type memoryListener chan net.Conn

func (l memoryListener) Accept() (net.Conn, error) {
	if conn, ok := <-l; ok {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (l memoryListener) Close() error { close(l); return nil }

func (l memoryListener) Addr() net.Addr { return &net.UnixAddr{Name: "memory"} }

func (l memoryListener) dial(context.Context, string, string) (net.Conn, error) {
	client, server := net.Pipe()
	l <- server
	return client, nil
}

func TestNoFixedLimitOverridesTheTimeout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const toolTakes = 9 * time.Hour
		listener := make(memoryListener)
		server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			var request map[string]jsontext.Value
			if json.UnmarshalRead(r.Body, &request) == nil && string(request["method"]) == `"tools/call"` {
				time.Sleep(toolTakes)
			}
			fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":{}}`, request["id"])
		})}
		go func() { _ = server.Serve(listener) }()
		defer server.Close()

		c := New(Config{URL: "http://127.0.0.1/", Timeout: toolTakes + time.Second})
		defer c.Close(t.Context())
		s, err := c.newSession()
		if err != nil {
			t.Fatal(err)
		}
		if link, ok := s.link.(*httpLink); ok {
			link.sockets.dial = listener.dial
		}
		c.session = s

		began := time.Now()
		if _, err := c.Call(t.Context(), Call{Tool: "slow"}); err != nil || time.Since(began) != toolTakes {
			t.Errorf("got %v after %v, want a result after %v", err, time.Since(began), toolTakes)
		}
	})
}
