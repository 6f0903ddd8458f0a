package hangup_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"remit/gateway/hangup"
)

// serve starts a server that echoes each body, ignoring its client meanwhile. At /watched it waits for a hang-up.
func serve(t *testing.T, start func(*httptest.Server)) (_ *httptest.Server, waiting, hungUp chan struct{}) {
	waiting, hungUp = make(chan struct{}), make(chan struct{})
	s := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.URL.Path == "/watched" {
			close(waiting)
			<-r.Context().Done()
			close(hungUp)
			return
		}
		defer hangup.Ignore(r)()
		_, _ = w.Write(body)
	}))
	s.Listener, s.Config.ConnContext, s.EnableHTTP2 = hangup.Listener(s.Listener), hangup.ConnContext, true
	start(s)
	t.Cleanup(s.Close)
	return s, waiting, hungUp
}

func post(path, body string) string {
	return fmt.Sprintf("POST %s HTTP/1.1\r\nHost: gateway\r\nContent-Length: %d\r\n\r\n%s", path, len(body), body)
}

func TestAConnectionServesOnAndIsWatchedAgainAfterRequestsThatIgnoredIt(t *testing.T) {
	t.Parallel()
	s, waiting, hungUp := serve(t, (*httptest.Server).Start)
	c, err := net.Dial("tcp", s.Listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	replies := bufio.NewReader(c)
	for round := range 200 {
		bodies := []string{"a", strings.Repeat("b", 5000), "c"}[:1+round%3] // sent without waiting for replies
		for _, body := range bodies {
			_, _ = io.WriteString(c, post("/", body))
		}
		for _, want := range bodies {
			if got := bodyOf(t)(http.ReadResponse(replies, nil)); got != want { //nolint:bodyclose // bodyOf does
				t.Fatalf("round %d: got %.20q, want %.20q", round, got, want)
			}
		}
	}
	_, _ = io.WriteString(c, post("/watched", "d"))
	<-waiting
	_ = c.Close()
	<-hungUp
}

func TestIgnoringChangesNothingUnderTLS(t *testing.T) {
	t.Parallel()
	s, _, _ := serve(t, (*httptest.Server).StartTLS)
	for range 20 {
		if got := bodyOf(t)(s.Client().Post(s.URL, "text/plain", strings.NewReader("a"))); got != "a" { //nolint:bodyclose // bodyOf does
			t.Fatalf("got %q", got)
		}
	}
}

func bodyOf(t *testing.T) func(*http.Response, error) string {
	return func(r *http.Response, err error) string {
		if err != nil {
			t.Fatal(err)
		}
		defer r.Body.Close()
		body, _ := io.ReadAll(r.Body)
		return string(body)
	}
}
