package upstream

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"remit/gateway/mcpwire"
	"remit/gateway/tracing"
	"remit/gateway/trust"
	"remit/gateway/tunnel"
)

// An httpLink speaks the Streamable HTTP transport.
type httpLink struct {
	session *session
	sockets *sockets
	header  atomic.Pointer[http.Header] // shared by requests, so replaced and never changed
}

func (s *session) linkHTTP() error {
	cfg := s.conn.cfg
	u, err := url.Parse(cfg.URL)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return errBadURL // err would repeat it
	}
	header := http.Header{"User-Agent": {"remit/" + cfg.Version}}
	for _, given := range []http.Header{cfg.PlainHeader, cfg.Header} {
		for name, values := range given {
			header[http.CanonicalHeaderKey(name)] = values
		}
	}
	header.Set("Content-Type", "application/json")
	header.Set("Accept", "application/json, text/event-stream")
	l := &httpLink{session: s}
	if l.sockets, err = newSockets(u, trust.TLS(cfg.CA)); err != nil {
		return err
	}
	if l.sockets.forwarded() {
		maps.Copy(header, tunnel.Login(l.sockets.proxy))
	}
	l.header.Store(&header)
	s.link = l
	return nil
}

func (l *httpLink) speak(version string) { l.setHeader(mcpwire.HeaderVersion, version) }

// setHeader changes a header of all later requests. Only the handshake uses it.
func (l *httpLink) setHeader(name, value string) {
	header := maps.Clone(*l.header.Load())
	if header.Set(name, value); value == "" {
		header.Del(name)
	}
	l.header.Store(&header)
}

func (l *httpLink) hasSession() bool { return l.header.Load().Get(mcpwire.HeaderSession) != "" }

func (l *httpLink) headerFor(r *request) http.Header {
	header := *l.header.Load()
	if r.call != nil && r.call.trace.Traceparent != "" {
		header = maps.Clone(header)
		header.Set(tracing.Key, r.call.trace.Traceparent)
	}
	if !l.session.stateless() {
		return header
	}
	header = maps.Clone(header)
	header.Set(mcpwire.HeaderMethod, r.method)
	if r.call != nil && r.call.Tool != "" {
		header.Set(mcpwire.HeaderName, mcpwire.EncodeHeader(r.call.Tool))
	}
	for _, param := range r.params {
		if text, present := param.Value(r.call.Args); present {
			header.Set(param.Header, mcpwire.EncodeHeader(text))
		}
	}
	return header
}

func (l *httpLink) exchange(ctx context.Context, r *request) (reply message, err error) {
	resp, err := l.do(ctx, http.MethodPost, l.headerFor(r), r.body)
	if err != nil {
		return message{}, err
	}
	defer func() { reply.memory.keep(&r.room.Reply) }()
	if err := r.makeRoom(ctx, l.session.conn.cfg.Name, resp); err != nil {
		return message{}, err
	}
	if !succeeded(resp) {
		return l.rejection(resp, r)
	}
	if r.method == methodInitialize {
		l.setHeader(mcpwire.HeaderSession, resp.Header.Get(mcpwire.HeaderSession))
	}
	if isEventStream(resp) {
		reply, err = l.follow(ctx, resp.Body, r)
	} else {
		reply, err = readReply(resp, r)
	}
	if err != nil && ctx.Err() != nil {
		err = interrupted(ctx)
	}
	return reply, err
}

// do sends one request, which the server takes in at most once, and releases its body.
func (l *httpLink) do(ctx context.Context, method string, header http.Header, body lease) (*http.Response, error) {
	defer body.release()
	var content []byte
	if body.buffer != nil {
		content = body.Bytes()
	}
	if l.session.conn.cfg.Bearer != nil {
		return l.doAsBearer(ctx, method, header, content)
	}
	return l.sockets.roundTrip(ctx, method, header, content)
}

func (l *httpLink) send(ctx context.Context, body lease) error {
	resp, err := l.do(ctx, http.MethodPost, *l.header.Load(), body) //nolint:bodyclose // whatever reads it closes it
	if err != nil {
		return err
	}
	if !succeeded(resp) {
		_, err := l.rejection(resp, nil)
		return err
	}
	drain(resp.Body)
	return nil
}

func (l *httpLink) close() {
	defer l.sockets.close()
	if !l.hasSession() || errors.Is(context.Cause(l.session.ctx), errSessionLost) {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), grace)
	defer cancel()
	if resp, err := l.do(ctx, http.MethodDelete, *l.header.Load(), lease{}); err == nil {
		_ = resp.Body.Close()
	}
}

func succeeded(resp *http.Response) bool { return resp.StatusCode/100 == 2 }

func isEventStream(resp *http.Response) bool {
	mediaType, _, _ := strings.Cut(resp.Header.Get("Content-Type"), ";")
	return strings.EqualFold(strings.TrimSpace(mediaType), "text/event-stream")
}

// readReply reads a response that is one JSON message.
func readReply(resp *http.Response, r *request) (message, error) {
	body, err := readBody(resp)
	if err != nil {
		return message{}, err
	}
	reply, err := parse(body)
	if err == nil && !reply.answers(r) {
		return message{}, fmt.Errorf("%w: it does not answer the request", errMalformed)
	}
	return reply, err
}

// readBody reads and closes the body. After an error, it returns what it got.
func readBody(resp *http.Response) (lease, error) {
	defer func() { _ = resp.Body.Close() }()
	body := newLease()
	if resp.ContentLength > maxMessage {
		return body, errTooLarge
	}
	body.Grow(int(max(resp.ContentLength, 0)) + bytes.MinRead) // ReadFrom wants that much to spare
	if _, err := body.ReadFrom(io.LimitReader(resp.Body, maxMessage+1)); err != nil {
		return body, fmt.Errorf("reading the reply: %w", err)
	}
	if body.Len() > maxMessage {
		return body, errTooLarge
	}
	return body, nil
}
