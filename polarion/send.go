package polarion

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync/atomic"

	"github.com/cenkalti/backoff/v5"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	maxTries  = 6
	maxAnswer = 64 << 20
)

// do sends a request, and decodes the answer into answer unless that is nil.
func (c *Client) do(ctx context.Context, r request, answer any) error {
	m, err := c.Metadata(ctx)
	if err != nil {
		return err
	}
	if r.contentType == jsonType && len(r.body) > m.Limits.BodySize {
		return &Error{Cause: ErrTooLarge, Request: r.String(), Detail: fmt.Sprintf("%d bytes, and its limit is %d", len(r.body), m.Limits.BodySize)}
	}
	return c.exchange(ctx, r, answer)
}

// exchange is do without the server's limits.
func (c *Client) exchange(ctx context.Context, r request, answer any) error {
	if r.err != nil {
		return r.err
	}
	waits := backoff.NewExponentialBackOff()
	waits.InitialInterval = c.server.backoff
	var last *Error
	_, _ = backoff.Retry(ctx, func() (struct{}, error) { // last says more than Retry would
		if last = c.try(ctx, r, answer); last != nil && worthRetrying(r, last) {
			return struct{}{}, last
		}
		return struct{}{}, nil
	}, backoff.WithBackOff(waits), backoff.WithMaxTries(maxTries))
	if last == nil {
		return nil
	}
	last.Request, last.Detail, last.ended = r.String(), c.Mask(last.Detail), ctx.Err()
	return last
}

// worthRetrying is true of a write only if Polarion has said that it did not take it.
func worthRetrying(r request, e *Error) bool {
	switch {
	case errors.Is(e, ErrBusy), errors.Is(e, ErrNoSeat):
		return true
	case r.method != http.MethodGet:
		return false
	default: // a 500 is Polarion's answer to some requests, and would come again
		return errors.Is(e, ErrUnreachable) && !e.lasting || errors.Is(e, ErrDown) && e.Status != http.StatusInternalServerError
	}
}

func (c *Client) try(ctx context.Context, r request, answer any) *Error {
	status, body, sent, err := c.roundTrip(ctx, r)
	write := r.method != http.MethodGet
	if err != nil {
		e := &Error{Cause: ErrUnreachable, Detail: err.Error(), Uncertain: write && sent, lasting: errors.Is(err, errTooLong)}
		if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
			e.Detail, e.lasting = e.Detail+"; if it has a private CA, give that as ca", true
		}
		return e
	}
	if status >= http.StatusMultipleChoices || len(body) > 0 && jsontext.Value(body).Kind() != '{' {
		e := failureOf(status, []byte(c.Mask(string(body)))) // before its words are cut short, perhaps within the token
		e.Uncertain = write && errors.Is(e, ErrDown)
		return e
	}
	if answer != nil {
		if err := json.Unmarshal(body, answer, jsontext.AllowInvalidUTF8(true)); err != nil {
			return &Error{Cause: ErrDown, Status: status, Detail: "its answer cannot be read: " + err.Error(), Uncertain: write}
		}
	}
	return nil
}

var errTooLong = fmt.Errorf("its answer is longer than the limit of %d MiB", maxAnswer>>20)

// roundTrip also reports whether any of the request can have reached the server.
func (c *Client) roundTrip(ctx context.Context, r request) (status int, body []byte, sent bool, err error) {
	s := c.server
	if err := s.slots.Acquire(ctx, 1); err != nil {
		return 0, nil, false, err
	}
	defer s.slots.Release(1)
	if err := s.rate.Wait(ctx); err != nil {
		return 0, nil, false, err
	}
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	request, err := http.NewRequestWithContext(ctx, r.method, r.url(s.base), bytes.NewReader(r.body))
	if err != nil {
		return 0, nil, false, err
	}
	request.Header = http.Header{"Authorization": {"Bearer " + c.token}, "Accept": {"*/*"}}
	if r.contentType != "" {
		request.Header.Set("Content-Type", r.contentType)
	}
	response, err := s.http.Do(request)
	if err != nil {
		return 0, nil, connected.Load(), errors.Unwrap(err) // without the URL, which is long
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(io.LimitReader(response.Body, maxAnswer+1)); len(body) > maxAnswer {
		err = errTooLong
	}
	return response.StatusCode, body, true, err
}

// Mask hides the client's token, should it come back in a text.
func (c *Client) Mask(text string) string {
	switch {
	case c.token == "":
		return text
	case c.server.mask != nil:
		return c.server.mask(c.token, text)
	default:
		return strings.ReplaceAll(text, c.token, "[masked]")
	}
}
