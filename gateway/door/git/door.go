// Package git is the door through which agents clone, fetch and push. It speaks
// git's smart HTTP protocol, and keeps no copy of any repository.
//
// Each request goes down the one path, and the door holds no rule. What the host
// is sent has been parsed and written anew, but for a push's pack, which is streamed.
package git

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"remit/gateway"
	"remit/gateway/door/internal/problem"
	"remit/gateway/inflight"
	"remit/gateway/plain"
	"remit/gateway/policy"
	"remit/gateway/trust"
)

// Prefix is where the door is served. The connection and the repository follow.
const Prefix = "/git"

// Options may be zero.
type Options struct {
	Silence time.Duration // how long a transfer may stand still; five minutes if zero
	MaxPush int64         // in bytes; 1 GiB if zero
}

// maxPerAgent bounds the memory that one agent's requests can take up.
const maxPerAgent = 16

type door struct {
	g          *gateway.Gateway
	opts       Options
	transports trust.Transports
	requests   inflight.Limit
}

// New returns the handler for everything under [Prefix].
func New(g *gateway.Gateway, opts Options) http.Handler {
	opts.Silence, opts.MaxPush = cmp.Or(opts.Silence, 5*time.Minute), cmp.Or(opts.MaxPush, 1<<30)
	return &door{g: g, opts: opts, transports: trust.Transports{Base: newTransport()}, requests: inflight.Limit{PerAgent: maxPerAgent}}
}

// An exchange is one request and its answer.
type exchange struct {
	*door
	route
	w         http.ResponseWriter
	caller    gateway.Caller
	body      *upload
	answering bool // whether the caller has had a status
}

func (d *door) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	e := &exchange{door: d, w: w}
	switch err := e.serve(r); {
	case err == nil:
	case e.answering:
		panic(http.ErrAbortHandler) // an answer that broke must not look as if it had ended
	default:
		e.writeProblem(err)
	}
}

func (e *exchange) serve(r *http.Request) (err error) {
	if err := e.authenticate(r); err != nil {
		return err
	}
	if e.route, err = routeOf(r); err != nil {
		return err
	}
	if !e.requests.Take(e.caller.Agent, 1) {
		return problem.New(http.StatusTooManyRequests, "an agent may have %d git requests under way; try again shortly", maxPerAgent)
	}
	defer e.requests.Return(e.caller.Agent, 1)
	if r.Method == http.MethodGet {
		return e.do(r.Context(), &fetch{exchange: e})
	}
	in, err := e.open(r)
	if err != nil {
		return err
	}
	if start, err := in.Peek(len(flush) + 1); string(start) == flush && errors.Is(err, io.EOF) {
		return e.answer(nil) // git tries its credentials so, before a request that is too large to send twice
	}
	if e.service == receivePack {
		return e.servePush(r.Context(), in)
	}
	return e.serveFetch(r.Context(), in)
}

func (e *exchange) authenticate(r *http.Request) error {
	authorization := r.Header.Get("Authorization")
	if user, password, ok := r.BasicAuth(); ok {
		authorization = "Bearer " + cmp.Or(password, user)
	}
	token, err := e.g.Authenticate(authorization)
	if err != nil {
		return problem.New(http.StatusUnauthorized, "%v; give an agent's token as the password", err)
	}
	if e.caller = gateway.CallerOf(token); e.caller.Agent == "" {
		return problem.New(http.StatusUnauthorized, "this is not an agent's token, and %s takes no other", Prefix)
	}
	return nil
}

// do sends an action down the one path. A refusal comes back as a problem.
func (e *exchange) do(ctx context.Context, action gateway.Action) error {
	verdict, err := e.g.Do(ctx, e.caller, action)
	return problem.Of(e.w, verdict, err, func(policy.Decision) int { return http.StatusForbidden })
}

// Write passes part of a successful answer on at once.
func (e *exchange) Write(data []byte) (int, error) {
	if !e.answering {
		e.answering = true
		e.w.Header().Set("Content-Type", e.answerType())
		e.w.Header().Set("Cache-Control", "no-store")
		e.w.Header().Set("X-Accel-Buffering", "no") // for a proxy in front of the gateway
	}
	out := http.NewResponseController(e.w)
	_ = out.SetWriteDeadline(time.Now().Add(e.opts.Silence))
	n, err := e.w.Write(data)
	if err == nil {
		err = out.Flush()
	}
	return n, err
}

func (e *exchange) answer(data []byte) error {
	_, err := e.Write(data)
	return err
}

// writeProblem answers in plain text, which git prints if it had asked for the refs.
// An error that has no status is the ledger's or the disk's, and may pass.
func (e *exchange) writeProblem(err error) {
	status := problem.Status(err, http.StatusServiceUnavailable)
	if status == http.StatusUnauthorized {
		e.w.Header().Set("WWW-Authenticate", `Basic realm="Remit"`)
	}
	http.Error(e.w, sentence(err), status)
}

// sentence words an error as one line for a terminal.
func sentence(err error) string {
	const longest = 2000
	return "Remit: " + plain.Shorten(plain.Line(err.Error()), longest)
}
