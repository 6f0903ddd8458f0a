// Package model is the door through which agents reach their models. It speaks
// each provider's own API, so that a harness needs only another base URL.
//
// A request is read whole, rewritten, and then goes down the one path with the
// most that it can cost set aside. The door holds no rule. What a call cost is
// on disk before the caller sees the end of the reply.
package model

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway"
	"remit/gateway/budget"
	"remit/gateway/door/internal/problem"
	"remit/gateway/door/model/internal/format"
	"remit/gateway/inflight"
	"remit/gateway/policy"
	"remit/gateway/trust"
)

// Prefix is where the door is served. The provider's own path follows.
const Prefix = "/models"

// What a request and its reply may take up.
const (
	maxBody  = 32 << 20
	maxReply = 64 << 20 // or one event of a stream
)

// Options may be zero.
type Options struct {
	Silence time.Duration // how long a provider may send nothing; ten minutes if zero
}

type door struct {
	g          *gateway.Gateway
	budget     *budget.Budget
	silence    time.Duration
	transports trust.Transports
	bodies     *inflight.Bodies
}

// New returns the handler for everything under [Prefix].
func New(g *gateway.Gateway, b *budget.Budget, opts Options) http.Handler {
	return &door{
		g: g, budget: b, silence: cmp.Or(opts.Silence, 10*time.Minute), transports: trust.Transports{Base: newTransport()},
		bodies: inflight.NewBodies(maxBody, fmt.Sprintf("a request to a model is limited to %d MiB", maxBody>>20)),
	}
}

func (d *door) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	endpoint, found := format.At(strings.TrimPrefix(r.URL.Path, Prefix))
	c := &call{door: d, w: w}
	switch err := c.serve(r, endpoint, found); {
	case err == nil:
	case c.answering:
		panic(http.ErrAbortHandler) // a reply that broke must not look as if it had ended
	default:
		writeProblem(w, endpoint.Format, err)
	}
}

func (c *call) serve(r *http.Request, endpoint format.Endpoint, found bool) error {
	token, err := c.g.Authenticate(endpoint.Authorization(r.Header))
	if err != nil {
		return problem.New(http.StatusUnauthorized, "%v; use an agent's token as the API key", err)
	}
	if c.caller = gateway.CallerOf(token); c.caller.Agent == "" {
		return problem.New(http.StatusUnauthorized, "this is a person's token, and %s takes an agent's", Prefix)
	}
	if !found || r.Method != http.MethodPost {
		return problem.New(http.StatusNotFound, "%s takes only a POST to /v1/messages, /v1/chat/completions, /v1/responses, "+
			"/v1beta/models/NAME:generateContent or :streamGenerateContent", Prefix)
	}
	body, free, err := c.read(r)
	if err != nil {
		return err
	}
	defer free()
	if c.parsed, err = inflight.Parse(r.Context(), c.caller.Agent, body); err != nil {
		return err
	}
	defer c.parsed.End()
	if c.request, err = endpoint.Parse(r.Header, r.URL.Query(), body); err != nil {
		return problem.New(http.StatusBadRequest, "the request cannot be read: %v", err)
	}
	verdict, err := c.do(r.Context())
	return problem.Of(c.w, verdict, err, refusalStatus)
}

// read returns a request's whole body, which counts against the limits until free is called.
func (c *call) read(r *http.Request) (_ []byte, free func(), _ error) {
	if encoding := r.Header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
		return nil, nil, problem.New(http.StatusUnsupportedMediaType, "send the request uncompressed")
	}
	var body bytes.Buffer
	free, p := c.bodies.Read(&body, r, c.caller.Agent)
	if p != nil {
		return nil, nil, problem.New(p.Status, "%s", p.Message)
	}
	return body.Bytes(), free, nil
}

// refusalStatus tells a harness what would help: another try, more money, or neither.
func refusalStatus(d policy.Decision) int {
	switch {
	case d.Failed() && d.Findings[0].Rule == policy.RuleTimeout: // a busy machine must not pause a task
		return http.StatusServiceUnavailable
	case slices.ContainsFunc(d.Findings, func(f policy.Finding) bool { return !strings.HasPrefix(f.Rule, "budget.") }):
		return http.StatusForbidden
	default:
		return http.StatusPaymentRequired
	}
}

// writeProblem answers with an error. One that has no status is the ledger's or the disk's, and may pass.
func writeProblem(w http.ResponseWriter, f *format.Format, err error) {
	status := problem.Status(err, http.StatusServiceUnavailable)
	if status < http.StatusInternalServerError && status != http.StatusTooManyRequests {
		w.Header().Set("X-Should-Retry", "false")
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.MarshalWrite(w, f.Problem(status, "Remit: "+err.Error()), json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
}
