package model

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"

	"remit/gateway"
	"remit/gateway/door/internal/problem"
	"remit/gateway/inflight"
	"remit/gateway/tracing"
	"remit/gateway/wire"
)

func newTransport() *http.Transport {
	const connectTimeout = 30 * time.Second
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSHandshakeTimeout: connectTimeout,
		ForceAttemptHTTP2:   true,
		DisableCompression:  true,
		MaxIdleConnsPerHost: 256,
		// Many servers close an idle connection after five seconds. A call that
		// crossed such a close would be charged its reservation.
		IdleConnTimeout: 4 * time.Second,
	}
}

// Run sends the call and passes the reply on. On return its reservation has ended.
func (c *call) Run(ctx context.Context, permit *gateway.Permit) (gateway.Result, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(c.silence, func() { cancel(fmt.Errorf("it sent nothing for %s", c.silence)) })
	defer watchdog.Stop()

	resp, err := c.send(ctx)
	if err != nil {
		return gateway.Result{}, err
	}
	defer resp.Body.Close()
	c.room = inflight.NewReply(ctx, "provider "+c.provider.ID, c.caller.Agent, maxReply)
	defer c.room.Drop()
	body := c.room.From(inflight.Watched(resp.Body, func() { watchdog.Reset(c.silence) }))
	switch resp.StatusCode / 100 {
	case 2:
		c.w.Header().Set(wire.DecisionHeader, fmt.Sprint(permit.Decision()))
		return c.relay(resp, body)
	case 3:
		return gateway.Result{}, problem.New(http.StatusFailedDependency,
			"provider %s answered with a redirect, which is never followed; correct its url in the team file", c.provider.ID)
	}
	c.release()
	refusal, _ := readReply(body) // the status says enough if the rest is lost
	c.begin(resp)
	_ = c.write(refusal)
	return gateway.Result{IsError: true, Note: fmt.Sprintf("the provider answered %d; nothing was charged", resp.StatusCode)}, nil
}

// send makes the request. Without an http.Client, no redirect is followed and no error repeats the URL.
func (c *call) send(ctx context.Context) (*http.Response, error) {
	target, err := c.request.URL(c.provider.URL)
	if err != nil {
		return nil, err
	}
	var connected atomic.Bool
	req, err := http.NewRequestWithContext(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn: func(string) { connected.Store(false) }, // the transport tries again only if nothing was taken in
		GotConn: func(httptrace.GotConnInfo) { connected.Store(true) },
	}), http.MethodPost, target.String(), &sending{c.body})
	if err != nil {
		return nil, err
	}
	req.Header, req.ContentLength = c.request.Header(c.key), int64(len(c.body))
	req.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(&sending{c.body}), nil }
	c.request.Forget()
	c.parsed.End() // one copy is left, and the limit on bodies counts that
	resp, err := tracing.Transport{System: "model", Base: c.transports.For(c.provider.CA)}.RoundTrip(req)
	c.body = nil
	switch {
	case err == nil:
		return resp, nil
	case connected.Load():
		return nil, c.broken(err)
	}
	return nil, problem.New(http.StatusBadGateway, "provider %s cannot be reached: %s", c.provider.ID, c.mask.Text(err.Error()))
}

// sending is a body that lets go of its bytes once they are read. A reply can take minutes, and its request lives as long.
type sending struct{ rest []byte }

func (s *sending) Read(p []byte) (int, error) {
	n := copy(p, s.rest)
	if s.rest = s.rest[n:]; len(s.rest) > 0 {
		return n, nil
	}
	s.rest = nil
	return n, io.EOF
}

var errReplyTooLarge = errors.New("a reply, or one event of a stream, is limited to 64 MiB")

func readReply(body io.Reader) ([]byte, error) {
	reply, err := io.ReadAll(io.LimitReader(body, maxReply+1))
	if len(reply) > maxReply {
		return nil, errReplyTooLarge
	}
	return reply, err
}

// passedBack are the provider's headers that reach the caller.
var passedBack = []string{"Content-Type", "Retry-After", "Retry-After-Ms", "X-Should-Retry", "Request-Id", "X-Request-Id"}

// begin gives the caller the provider's status.
func (c *call) begin(resp *http.Response) {
	for _, name := range passedBack {
		if value := resp.Header.Get(name); value != "" {
			c.w.Header().Set(name, c.mask.Text(value))
		}
	}
	c.w.Header().Set("Cache-Control", "no-store")
	c.w.Header().Set("X-Accel-Buffering", "no") // for a proxy in front of the gateway
	c.w.WriteHeader(resp.StatusCode)
	c.answering = true
}

// write passes on a whole reply or whole events, so that no key is split between two writes.
func (c *call) write(data []byte) error {
	const patience = time.Minute // a caller that stops reading must not keep its reservation for ever
	defer c.room.Keep(len(data)).End()
	out := http.NewResponseController(c.w)
	_ = out.SetWriteDeadline(time.Now().Add(patience))
	if _, err := c.w.Write(c.mask.Bytes(data)); err != nil {
		return err
	}
	return out.Flush()
}
