package web_test

import (
	"bufio"
	"fmt"
	"io"
	"net/http"
	"testing"
	"time"

	"remit/gateway/door/web"
	st "remit/gateway/server/servertest"
)

// open starts a request, and returns the rest of its answer once the first line has come.
func (r *rig) open(url string) (rest io.Reader, leave func() error) {
	r.t.Helper()
	resp := st.Must(r.browser.RoundTrip(r.request("GET " + url)))(r.t) //nolint:bodyclose // by the caller
	body := bufio.NewReader(resp.Body)
	st.Same(r.t, "the first line", st.Must(body.ReadString('\n'))(r.t), "first\n")
	return body, resp.Body.Close
}

// firstThen is a site that sends a line at once.
func firstThen(then http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, req *http.Request) {
		fmt.Fprintln(w, "first")
		_ = http.NewResponseController(w).Flush()
		then(w, req)
	}
}

func silent(_ http.ResponseWriter, req *http.Request) { <-req.Context().Done() }

func TestStreams(t *testing.T) {
	t.Parallel()
	start(t, web.Options{InFlight: 2}).each(t, map[string]func(*testing.T, *rig){
		"requests in flight are limited, and end with their callers": func(t *testing.T, r *rig) {
			gone := make(chan bool)
			r.serve(firstThen(func(w http.ResponseWriter, req *http.Request) { silent(w, req); gone <- true }))
			_, leaveOne := r.open("https://example.test/")
			_, leaveOther := r.open("http://example.test/")
			st.Mentions(t, r.expect("429", "GET https://example.test/").body, "2 per agent")
			_, _ = leaveOne(), leaveOther()
			_, _ = <-gone, <-gone
			r.reset()
			st.Eventually(t, "there is room", func() bool { return r.send(r.request("GET https://example.test/")).status == http.StatusOK })
		},
	})
}

func TestAPageThatBreaksDoesNotLookWhole(t *testing.T) {
	t.Parallel()
	r := start(t, web.Options{})
	for _, url := range []string{"http://example.test/", "https://example.test/"} {
		read := make(chan bool)
		r.serve(firstThen(func(http.ResponseWriter, *http.Request) { <-read; panic(http.ErrAbortHandler) }))
		rest, leave := r.open(url)
		close(read)
		if _, err := io.ReadAll(rest); err == nil {
			t.Errorf("%s ended well", url)
		}
		_ = leave()
		st.Mentions(t, r.ended("failed").Note, "the site answered 200, with 6 bytes, and then")
	}
	r.serve(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	st.Mentions(t, r.expect("502", "GET https://example.test/").body, "gave no answer")
	r.ended("unknown")
}

func TestASilentSiteIsGivenUp(t *testing.T) {
	t.Parallel()
	r := start(t, web.Options{Silence: 50 * time.Millisecond})
	r.serve(silent)
	st.Mentions(t, r.expect("502", "GET http://example.test/").body, "nothing came for 50ms")
}
