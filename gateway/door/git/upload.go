package git

import (
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"time"

	"remit/gateway/door/internal/problem"
)

// maxFetch limits what a fetch asks for, as git's own server does.
const maxFetch = 10 << 20

// An upload is a request's body. It may take any time, as long as it keeps coming.
type upload struct {
	io.Reader
	conn    *http.ResponseController
	silence time.Duration
	limit   int64
	err     error // the first; a deadline set after the body's end would cut off the answer
}

func (u *upload) Read(p []byte) (n int, err error) {
	if u.err == nil {
		_ = u.conn.SetReadDeadline(time.Now().Add(u.silence))
		n, u.err = u.Reader.Read(p)
	}
	return n, u.err
}

// drain reads what is left, within reason. Git sees no answer until it has sent everything.
func (u *upload) drain() { _, _ = io.CopyN(io.Discard, u, 2*u.limit) }

// open returns a request's body, unzipped and limited.
func (e *exchange) open(r *http.Request) (packets, error) {
	if r.Header.Get("Content-Type") != e.requestType() {
		return packets{}, problem.New(http.StatusUnsupportedMediaType, "the Content-Type must be %s", e.requestType())
	}
	e.body = &upload{Reader: r.Body, conn: http.NewResponseController(e.w), silence: e.opts.Silence, limit: maxFetch}
	if e.service == receivePack {
		e.body.limit = e.opts.MaxPush
	}
	body := e.limited(e.body)
	switch r.Header.Get("Content-Encoding") {
	case "", "identity":
		return readPackets(body), nil
	case "gzip", "x-gzip":
		unzipped, err := gzip.NewReader(body)
		if err != nil {
			return packets{}, unreadable(err)
		}
		return readPackets(e.limited(unzipped)), nil
	}
	return packets{}, problem.New(http.StatusUnsupportedMediaType, "send the request as it is, or in gzip")
}

func (e *exchange) limited(r io.Reader) io.Reader {
	return http.MaxBytesReader(nil, io.NopCloser(r), e.body.limit)
}

// unreadable words what is wrong with a request's body.
func unreadable(err error) error {
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return problem.New(http.StatusRequestEntityTooLarge, "the request is over the limit of %d MiB; send it in smaller parts", tooLarge.Limit>>20)
	}
	return problem.New(http.StatusBadRequest, "the request cannot be read: %v", err)
}
