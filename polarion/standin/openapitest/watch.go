package openapitest

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"testing"
)

// Watch returns a transport that fails the test for each exchange that departs
// from a release's document. If there is no such document, it returns next.
func Watch(t testing.TB, release int, next http.RoundTripper) http.RoundTripper {
	t.Helper()
	d, err := Load(release)
	if errors.Is(err, fs.ErrNotExist) {
		t.Logf("exchanges are not checked: %v", err)
		return next
	} else if err != nil {
		t.Fatal(err)
	}
	return watcher{t, d, next}
}

type watcher struct {
	t        testing.TB
	document *Document
	next     http.RoundTripper
}

func (w watcher) RoundTrip(r *http.Request) (_ *http.Response, err error) {
	e := Exchange{Request: r.Clone(r.Context())}
	if e.Sent, err = peek(&e.Request.Body); err != nil {
		return nil, err
	}
	if e.Response, err = w.next.RoundTrip(e.Request); err != nil {
		return nil, err
	}
	if e.Received, err = peek(&e.Response.Body); err != nil {
		return nil, err
	}
	if err := w.document.Check(e); err != nil {
		w.t.Errorf("%s %s departs from the OpenAPI document: %v", r.Method, r.URL.RequestURI(), err)
	}
	return e.Response, nil
}

// peek reads a body, and leaves a copy in its place.
func peek(body *io.ReadCloser) ([]byte, error) {
	if *body == nil || *body == http.NoBody {
		return nil, nil
	}
	defer (*body).Close()
	data, err := io.ReadAll(*body)
	*body = io.NopCloser(bytes.NewReader(data))
	return data, err
}
