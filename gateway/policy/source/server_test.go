package source

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func listen(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

// A bundleServer serves one archive, or 503 while that is nil.
type bundleServer struct {
	*httptest.Server
	archive   atomic.Pointer[[]byte]
	header    atomic.Pointer[http.Header] // of the last request
	downloads atomic.Int32
	asked     chan struct{} // receives when a request arrives
}

func serve(t *testing.T, archive []byte) *bundleServer {
	s := &bundleServer{asked: make(chan struct{})}
	s.publish(archive)
	s.Server = listen(t, func(w http.ResponseWriter, r *http.Request) {
		s.header.Store(&r.Header)
		select {
		case s.asked <- struct{}{}:
		default:
		}
		archive := *s.archive.Load()
		if archive == nil {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		if r.Header.Get("If-None-Match") != etag(archive) {
			s.downloads.Add(1)
		}
		w.Header().Set("ETag", etag(archive))
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(archive))
	})
	return s
}

func (s *bundleServer) publish(archive []byte) { s.archive.Store(&archive) }

// awaitPolls returns once a poll has begun and ended.
func (s *bundleServer) awaitPolls(t *testing.T) {
	receive(t, s.asked)
	receive(t, s.asked)
}

func etag(archive []byte) string { return fmt.Sprintf(`"%.8x"`, sha256.Sum256(archive)) }

func TestUnchangedBundleIsDownloadedOnce(t *testing.T) {
	t.Parallel()
	keys := newKeys(t)
	archive := build(t, sample("a"), BuildOptions{Key: keys.private, Serial: 1})
	server := serve(t, archive)
	s := open(t, server.URL, Options{Key: keys.public, Token: token})
	for range 3 {
		wantContent(t, s, Content{Files: sample("a"), Version: etag(archive), Signed: true, Serial: 1})
	}
	compare(t, "Bearer "+token, server.header.Load().Get("Authorization"))

	server.publish(build(t, sample("b"), BuildOptions{}))
	for range 3 {
		wantRefusal(t, s, "not signed") // a 304 does not make it good
	}
	compare(t, 2, server.downloads.Load())
}

func TestUnverifiedIgnoresTheSignature(t *testing.T) {
	t.Parallel()
	archive := packed(t, with(newKeys(t).signed(t, sample("a")), "main.rego", "package altered"))
	wantContent(t, open(t, serve(t, archive).URL, Options{Unverified: true}),
		Content{Files: with(sample("a"), "main.rego", "package altered"), Version: etag(archive)})
}

func TestWatchReportsEachChangeOnce(t *testing.T) {
	t.Parallel()
	keys := newKeys(t)
	release := func(edition string, serial int64) []byte {
		return build(t, sample(edition), BuildOptions{Key: keys.private, Serial: serial})
	}
	server := serve(t, release("a", 1))
	calls := watch(t, open(t, server.URL, Options{Key: keys.public, Poll: quickly}))
	calls.wantFiles(t, sample("a"))

	server.publish(release("a", 1)) // signed afresh, so only the ETag differs
	server.awaitPolls(t)
	server.publish(release("a", 2))
	compare(t, 2, calls.next(t).content.Serial)

	server.publish(nil)
	wantError(t, calls.next(t).err, "503 Service Unavailable")
	server.awaitPolls(t)
	server.publish(release("a", 2))
	calls.wantFiles(t, sample("a"))

	server.publish(release("b", 2))
	calls.wantFiles(t, sample("b"))
}

func TestBrokenDownloadIsTriedAgain(t *testing.T) {
	t.Parallel()
	archive := build(t, sample("a"), BuildOptions{})
	var requests atomic.Int32
	server := listen(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("ETag", `"a"`)
		w.Header().Set("Content-Encoding", "gzip") // as object stores often label a .tar.gz
		if requests.Add(1) > 1 {
			http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(archive))
			return
		}
		w.Header().Set("Content-Length", fmt.Sprint(len(archive)))
		fmt.Fprintf(w, "%s", archive[:100])
	})
	s := open(t, server.URL, Options{Unverified: true})
	wantRefusal(t, s, "downloading: unexpected EOF")
	wantContent(t, s, Content{Files: sample("a"), Version: `"a"`})
}

func TestBadAnswersAreRefusedWithoutCredentials(t *testing.T) {
	t.Parallel()
	for cause, handler := range map[string]http.HandlerFunc{
		"401 Unauthorized": func(w http.ResponseWriter, r *http.Request) {
			http.Error(w, r.Header.Get("Authorization"), http.StatusUnauthorized)
		},
		"304 Not Modified": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNotModified) },
		"limit of 32 MiB":  func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Content-Length", "1000000000") },
		"EOF":              func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"too many redirects": func(w http.ResponseWriter, r *http.Request) {
			http.Redirect(w, r, r.URL.String(), http.StatusFound)
		},
		"failed to parse Location": func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Location", "/%zz"+r.Header.Get("Authorization")+r.URL.RawQuery)
			w.WriteHeader(http.StatusFound)
		},
	} {
		address := strings.Replace(listen(t, handler).URL, "//", "//ops:hunter2@", 1) + "/?sig=hunter3"
		message := wantRefusal(t, open(t, address, Options{Unverified: true, Token: token}), cause)
		if strings.Contains(message, token) || strings.Contains(message, "hunter") {
			t.Errorf("a credential shows in %q", message)
		}
	}
}

func TestTokenFollowsRedirectsOnlyAtHome(t *testing.T) {
	t.Parallel()
	archive := build(t, sample("a"), BuildOptions{})
	elsewhere := serve(t, archive)
	home := listen(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Authorization") != "Bearer "+token:
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/":
			http.Redirect(w, r, "/latest", http.StatusFound)
		default:
			http.Redirect(w, r, elsewhere.URL, http.StatusFound)
		}
	})
	wantContent(t, open(t, home.URL+"/?sig=hunter3", Options{Unverified: true, Token: token}),
		Content{Files: sample("a"), Version: etag(archive)})
	seen := elsewhere.header.Load()
	compare(t, "", seen.Get("Authorization")+seen.Get("Referer"))
}

func TestStalledHostEndsWithTheContext(t *testing.T) {
	t.Parallel()
	for _, prefix := range []string{"", "git+"} {
		ctx, cancel := context.WithCancel(t.Context())
		server := listen(t, func(_ http.ResponseWriter, r *http.Request) {
			cancel()
			<-r.Context().Done()
		})
		if _, err := open(t, prefix+server.URL, Options{Unverified: true}).Fetch(ctx); !errors.Is(err, context.Canceled) {
			t.Errorf("%shttp: got %v, want it canceled", prefix, err)
		}
	}
}
