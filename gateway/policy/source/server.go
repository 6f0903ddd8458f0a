package source

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"remit/gateway/policy"
)

// A server serves an archive over HTTP. Its version is the ETag.
type server struct{ url, token string }

var serverClient = &http.Client{CheckRedirect: guardRedirect}

func (s *server) read(ctx context.Context, last snapshot) snapshot {
	response, err := s.get(ctx, last.version)
	if err != nil {
		return snapshot{err: err}
	}
	defer response.Body.Close()
	switch status := response.StatusCode; {
	case status == http.StatusNotModified && last.version != "":
		return last
	case status != http.StatusOK:
		return snapshot{err: fmt.Errorf("the server answered %d %s", status, http.StatusText(status))}
	case response.ContentLength > maxArchive:
		return snapshot{version: response.Header.Get("ETag"), err: policy.ErrTooLarge}
	}
	// A download that breaks off must not be remembered under its ETag.
	body, err := io.ReadAll(capArchive(response.Body))
	if err != nil {
		return snapshot{err: fmt.Errorf("downloading: %w", err)}
	}
	files, err := unpack(bytes.NewReader(body))
	return snapshot{files: files, version: response.Header.Get("ETag"), err: err}
}

func (s *server) get(ctx context.Context, etag string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.url, nil)
	if err != nil {
		return nil, err
	}
	// Or else an archive labelled Content-Encoding: gzip would arrive as a bare tar.
	request.Header.Set("Accept-Encoding", "identity")
	if etag != "" {
		request.Header.Set("If-None-Match", etag)
	}
	if s.token != "" {
		request.Header.Set("Authorization", "Bearer "+s.token)
	}
	response, err := serverClient.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, failure.Err // without the URL, which may be a presigned one that we were sent to
	}
	return response, err
}

// guardRedirect keeps credentials with the origin that they were meant for.
// By itself, net/http would pass them on to a subdomain or another port.
func guardRedirect(next *http.Request, via []*http.Request) error {
	if len(via) >= 10 {
		return errors.New("too many redirects")
	}
	next.Header.Del("Referer")
	home := via[0].URL
	for _, hop := range append([]*http.Request{next}, via...) {
		if hop.URL.Scheme != home.Scheme || hop.URL.Host != home.Host {
			next.Header.Del("Authorization")
		}
	}
	return nil
}
