package web

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway"
	"remit/gateway/door/internal/problem"
	"remit/gateway/input"
	"remit/gateway/wire"
)

// Run fetches the page and passes it on as it comes.
func (v *visit) Run(ctx context.Context, permit *gateway.Permit) (gateway.Result, error) {
	if v.noRoute != nil {
		return gateway.Result{}, v.noRoute
	}
	v.w.Header().Set(wire.DecisionHeader, fmt.Sprint(permit.Decision()))
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(v.silence, func() { cancel(fmt.Errorf("nothing came for %s", v.silence)) })
	defer watchdog.Stop()

	resp, err := v.send(ctx)
	if err != nil {
		return gateway.Result{}, err
	}
	defer resp.Body.Close()
	v.given.note(v.caller, v.WebTarget, resp)
	size, err := v.relay(resp, func() { watchdog.Reset(v.silence) })
	note := fmt.Sprintf("the site answered %d, with %d bytes", resp.StatusCode, size)
	if err != nil {
		return gateway.Result{}, fmt.Errorf("%s, and then: %w", note, cmp.Or(context.Cause(ctx), err))
	}
	return gateway.Result{IsError: resp.StatusCode >= http.StatusBadRequest, Note: note}, nil
}

// send makes the request. Without an http.Client, no redirect is followed.
func (v *visit) send(ctx context.Context) (*http.Response, error) {
	var sent atomic.Bool
	header := v.Header.Clone()
	if header.Get("User-Agent") == "" {
		header.Set("User-Agent", "") // or the transport would add its own
	}
	resp, err := v.network.transport(v.route).RoundTrip((&http.Request{Method: v.Method, URL: v.URL, Header: header}).WithContext(
		httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { sent.Store(true) }})))
	switch {
	case err != nil && sent.Load():
		return nil, fmt.Errorf("%w; %w", problem.New(http.StatusBadGateway, "%s gave no answer: %v", v.Host, err), gateway.ErrMayHaveRun)
	case err != nil:
		return nil, problem.New(http.StatusBadGateway, "%s cannot be reached: %v", v.Host, err)
	case resp.StatusCode < http.StatusOK:
		resp.Body.Close()
		return nil, problem.New(http.StatusBadGateway, "%s answered %d, which is not a page", v.Host, resp.StatusCode)
	case resp.StatusCode == http.StatusProxyAuthRequired:
		resp.Body.Close()
		return nil, problem.New(http.StatusBadGateway, "the company's proxy wants a login; tell an administrator")
	case resp.StatusCode >= http.StatusBadRequest && v.carriesLogin(): // a proxy's error page may repeat the request
		resp.Body.Close()
		return &http.Response{StatusCode: resp.StatusCode, Header: http.Header{}, Body: http.NoBody}, nil
	}
	return resp, nil
}

// carriesLogin reports whether the gateway's login at the company's proxy is in the request itself, and not in a CONNECT before it.
func (v *visit) carriesLogin() bool {
	return v.route.byName() && v.route.proxy.User != nil && v.URL.Scheme == "http"
}

// relay writes the answer, calls alive at each sign of life, and returns the size of its body.
func (v *visit) relay(resp *http.Response, alive func()) (size int64, err error) {
	input.DropHopByHop(resp.Header)
	resp.Header.Del(wire.DecisionHeader) // which marks the gateway's own answers
	head, err := json.Marshal(wire.WebAnswer{Status: resp.StatusCode, Header: resp.Header}, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		return 0, err
	}
	v.w.Header().Set("Content-Type", "application/octet-stream")
	v.w.Header().Set("Cache-Control", "no-store")
	v.w.Header().Set("X-Accel-Buffering", "no") // for a proxy in front of the gateway
	v.answering = true
	out := paced{v.w, v.silence, alive}
	if _, err := out.Write(append(head, '\n')); err != nil {
		return 0, err
	}
	return io.Copy(out, resp.Body)
}

// paced sends each piece as it comes, and gives up on a caller that stops reading.
type paced struct {
	w        http.ResponseWriter
	patience time.Duration
	alive    func()
}

func (p paced) Write(data []byte) (int, error) {
	p.alive()
	defer p.alive()
	out := http.NewResponseController(p.w)
	_ = out.SetWriteDeadline(time.Now().Add(p.patience))
	n, err := p.w.Write(data)
	return n, errors.Join(err, out.Flush())
}
