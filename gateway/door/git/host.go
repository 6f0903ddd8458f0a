package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"remit/gateway"
	"remit/gateway/door/internal/problem"
	"remit/gateway/inflight"
	"remit/gateway/mask"
	"remit/gateway/plain"
	"remit/gateway/roster"
	"remit/gateway/store"
	"remit/gateway/tracing"
)

// defaultUser is the one that GitHub wants with an app's token. With other
// tokens, GitHub, GitLab and Gitea take any.
const defaultUser = "x-access-token"

func newTransport() *http.Transport {
	const connectTimeout = 30 * time.Second
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: connectTimeout}).DialContext,
		TLSHandshakeTimeout: connectTimeout,
		MaxIdleConnsPerHost: maxPerAgent,
		WriteBufferSize:     64 << 10,        // so that each chunk of a pack takes one write
		IdleConnTimeout:     4 * time.Second, // many servers close at five, and a push that crossed that would be unknown
	}
}

// A host is one repository on a connection's git host.
type host struct {
	*door
	connection   string
	url          *url.URL
	transport    *http.Transport
	user, secret string
	mask         mask.Masker
}

// hostIn finds the request's repository, or says why there is nowhere to go.
func (e *exchange) hostIn(s *roster.Snapshot) (*host, error) {
	c, _ := s.Connection(e.connection)
	if c == nil || c.Git == "" {
		return nil, problem.New(http.StatusNotFound, "connection %s has no git host; an administrator sets its git in the team file", e.connection)
	}
	base, err := url.Parse(c.Git)
	if err != nil {
		return nil, problem.New(http.StatusFailedDependency, "the git of connection %s is not a URL", c.ID)
	}
	h := &host{door: e.door, connection: c.ID, url: base.JoinPath("/", e.repository+".git"), user: cmp.Or(c.GitUser, defaultUser)}
	h.transport = e.transports.For(c.CA)
	if c.Secret == "" {
		return h, nil
	}
	if h.secret, err = e.g.Store.Secret(c.Secret); errors.Is(err, store.ErrNotFound) {
		return nil, problem.New(http.StatusFailedDependency, "connection %s has no secret; an administrator sets it with remit secret set %s", c.ID, c.Secret)
	}
	if _, token, hasScheme := strings.Cut(h.secret, " "); hasScheme && c.SecretHeader != "" {
		h.secret = strings.TrimSpace(token)
	}
	h.mask = mask.New(h.secret)
	return h, err
}

// A reply is the body of a host's answer.
type reply struct {
	io.Reader
	end func()
}

func (r reply) Close() { r.end() }

// ask makes a request, which ends if nothing moves for too long. Its error matches
// [gateway.ErrMayHaveRun] if a push may have arrived. No redirect is followed.
func (h *host) ask(ctx context.Context, to route, body io.Reader) (reply, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	watchdog := time.AfterFunc(h.opts.Silence, func() { cancel(fmt.Errorf("nothing moved for %s", h.opts.Silence)) })
	alive, end := func() { watchdog.Reset(h.opts.Silence) }, func() { watchdog.Stop(); cancel(nil) }
	var connected atomic.Bool
	req := h.request(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}), to)
	if body != nil {
		req.Body = io.NopCloser(inflight.Watched(body, alive))
	}
	resp, err := tracing.Transport{System: "git", Base: h.transport}.RoundTrip(req) //nolint:bodyclose // ending ctx closes it
	if err == nil {
		err = h.check(resp, to)
	} else if err = h.problemf(http.StatusBadGateway, "did not answer: %v", err); connected.Load() {
		err = to.mayHaveRun(err)
	}
	if err != nil {
		end()
		return reply{}, err
	}
	return reply{inflight.Watched(resp.Body, alive), end}, nil
}

// request has nothing in it of the agent's own headers.
func (h *host) request(ctx context.Context, to route) *http.Request {
	req := &http.Request{Method: http.MethodPost, URL: h.url.JoinPath(to.service), Header: http.Header{}}
	if to.listing {
		req.Method, req.URL = http.MethodGet, h.url.JoinPath(refsPath)
		req.URL.RawQuery = strings.TrimPrefix(req.URL.RawQuery+"&service="+to.service, "&")
	} else {
		req.Header.Set("Content-Type", to.requestType())
		req.Header.Set("Accept", to.answerType())
	}
	if to.v2 {
		req.Header.Set(protocolHeader, protocolV2)
	}
	if h.secret != "" {
		req.SetBasicAuth(h.user, h.secret)
	}
	req.Header.Set("User-Agent", "git/2 (Remit)") // some hosts serve git only to what starts so
	req.URL.Path = "/" + strings.TrimPrefix(req.URL.Path, "/")
	return req.WithContext(ctx)
}

// check says why a response is not the service's answer.
func (h *host) check(resp *http.Response, to route) error {
	kind, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type"))
	switch status := resp.StatusCode; {
	case status == http.StatusOK && kind == to.answerType():
		return nil
	case status/100 == 2:
		return to.mayHaveRun(h.problemf(http.StatusBadGateway, "does not speak git's smart HTTP protocol; check its git in the team file"))
	case status/100 == 3:
		return h.problemf(http.StatusBadGateway, "answered with a redirect, which is never followed; the repository or the host may have moved")
	case status == http.StatusUnauthorized: // as a 401, this would have git give up the agent's token
		return h.problemf(http.StatusBadGateway, "did not accept the connection's secret; tell an administrator")
	case status/100 == 4:
		return h.problemf(status, "answered %d%s", status, h.explanation(resp, kind))
	default:
		return to.mayHaveRun(h.problemf(http.StatusBadGateway, "answered %d%s", status, h.explanation(resp, kind)))
	}
}

// explanation returns the start of what the host said, if that was for git to print.
func (h *host) explanation(resp *http.Response, kind string) string {
	const read, kept = 64 << 10, 500 // masked first, so that the cut leaves no part of the secret
	text, err := io.ReadAll(io.LimitReader(resp.Body, read))
	if err != nil || kind != "text/plain" || len(text) == 0 {
		return ""
	}
	return ": " + strings.TrimSpace(plain.Shorten(h.mask.Text(string(text)), kept))
}

func (h *host) problemf(status int, message string, args ...any) error {
	return problem.New(status, "the git host of %s %s", h.connection, h.mask.Text(fmt.Sprintf(message, args...)))
}

func (h *host) brokeOff(err error) error {
	return h.problemf(http.StatusBadGateway, "gave no whole answer: %v", err)
}

// mayHaveRun marks the error of a push, which unlike a fetch changes something.
func (to route) mayHaveRun(err error) error {
	if to.service != receivePack || to.listing {
		return err
	}
	return fmt.Errorf("%w; %w, so fetch before you push again", err, gateway.ErrMayHaveRun)
}
