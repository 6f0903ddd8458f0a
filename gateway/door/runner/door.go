// Package runner is the door through which runners lease runs, report on them
// and fetch errands. It parses, calls down and answers; [wire.Lease] and
// [wire.SandboxReport] have the protocol.
package runner

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway"
	"remit/gateway/dispatch"
	"remit/gateway/plain"
	"remit/gateway/sandboxes"
	"remit/gateway/store"
	"remit/gateway/tasks"
	"remit/gateway/wire"
)

const maxWait = 50 * time.Second

type door struct {
	g       *gateway.Gateway
	d       *dispatch.Dispatcher
	boxes   *sandboxes.Registry
	closing context.Context
}

// Register adds the routes under /runner to mux. Requests that only wait end with closing.
func Register(closing context.Context, mux *http.ServeMux, g *gateway.Gateway, d *dispatch.Dispatcher, boxes *sandboxes.Registry) {
	door := door{g, d, boxes, closing}
	mux.Handle("POST /runner/lease", serve(door, door.lease))
	mux.Handle("POST /runner/heartbeat", serve(door, door.heartbeat))
	mux.Handle("POST /runner/events", serve(door, door.events))
	mux.Handle("POST /runner/end", serve(door, door.end))
	mux.Handle("POST /runner/errands", serve(door, door.errands))
	mux.HandleFunc("GET /runner/errands/{id}/input", door.input)
	mux.HandleFunc("POST /runner/errands/{id}/output", door.output)
	mux.Handle("POST /runner/errands/{id}/end", serve(door, door.endErrand))
}

// A request is an authenticated one.
type request[In any] struct {
	token         store.Token
	authorization string
	id            string // in the path
	body          In
}

// runner returns the name of the runner whose token the request has.
func (r request[In]) runner() (string, error) {
	if r.token.Runner == "" {
		return "", &wire.Problem{Status: http.StatusForbidden, Detail: "this is not a runner's token; an administrator makes one with remit token create --runner"}
	}
	return r.token.Runner, nil
}

func serve[In, Out any](d door, handle func(context.Context, request[In]) (Out, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithCancel(r.Context())
		defer cancel()
		defer context.AfterFunc(d.closing, cancel)()
		var out Out
		in, turn, err := read[In](d, w, r)
		defer turn.End()
		if err == nil {
			out, err = handle(ctx, in)
		}
		answer(w, out, err)
	}
}

func answer[Out any](w http.ResponseWriter, out Out, err error) {
	w.Header().Set("Content-Type", "application/json")
	if err == nil {
		_ = json.MarshalWrite(w, out, lenient) // the runner asks again
		return
	}
	problem := problemOf(err)
	w.WriteHeader(problem.Status)
	_ = json.MarshalWrite(w, problem, lenient)
}

// A stray byte in a model's turn must not keep the turn from being recorded.
var lenient = jsontext.AllowInvalidUTF8(true)

func authenticate[In any](d door, r *http.Request) (in request[In], err error) {
	in.authorization, in.id = r.Header.Get("Authorization"), r.PathValue("id")
	if in.token, err = d.g.Authenticate(in.authorization); err != nil {
		return in, &wire.Problem{Status: http.StatusUnauthorized, Detail: err.Error()}
	}
	return in, nil
}

func problemOf(err error) *wire.Problem {
	if problem, ok := errors.AsType[*wire.Problem](err); ok {
		return problem
	}
	status := http.StatusServiceUnavailable
	if errors.Is(err, tasks.ErrLeaseGone) {
		status = http.StatusUnauthorized
	} else if errors.Is(err, tasks.ErrState) || errors.Is(err, sandboxes.ErrNoErrand) {
		status = http.StatusConflict
	}
	return &wire.Problem{Status: status, Detail: err.Error()}
}

func (d door) lease(ctx context.Context, r request[wire.LeaseRequest]) (wire.Lease, error) {
	name, err := r.runner()
	if err != nil {
		return wire.Lease{}, err
	}
	waiting, cancel := context.WithTimeout(ctx, time.Duration(min(max(r.body.Seconds, 0), maxWait.Seconds())*float64(time.Second)))
	defer cancel()
	lease, err := d.d.Lease(waiting, sandboxes.Runner{Name: name, Process: r.body.Process}, r.body.Harnesses)
	if lease.Run == "" {
		return lease, err
	}
	// The runner may have left, or its token been revoked, while it waited.
	if _, err := d.g.Authenticate(r.authorization); err != nil || ctx.Err() != nil {
		l, err := d.g.Tasks.Lease(lease.Token)
		if err == nil {
			err = d.d.End(l, wire.RunEnd{Outcome: wire.RunInterrupted})
		}
		return wire.Lease{}, err
	}
	return lease, nil
}

// leaseOf returns the lease whose token a request has.
func leaseOf[In any](d door, r request[In]) (*tasks.Lease, error) {
	if r.token.Run == "" {
		return nil, &wire.Problem{Status: http.StatusForbidden, Detail: "this takes the token of a lease"}
	}
	_, text, _ := strings.Cut(r.authorization, " ")
	return d.g.Tasks.Lease(strings.TrimSpace(text))
}

func (d door) heartbeat(ctx context.Context, r request[struct{}]) (none struct{}, _ error) {
	l, err := leaseOf(d, r)
	if err != nil {
		return none, err
	}
	return none, d.d.Heartbeat(ctx, l)
}

func (d door) events(_ context.Context, r request[wire.RunReport]) (wire.RunNews, error) {
	l, err := leaseOf(d, r)
	if err != nil {
		return wire.RunNews{}, err
	}
	return d.d.Report(l, r.body.Events)
}

var outcomes = []wire.Outcome{wire.RunEnded, wire.RunRefused, wire.RunFailed, wire.RunInterrupted}

func (d door) end(_ context.Context, r request[wire.RunEnd]) (none struct{}, _ error) {
	l, err := leaseOf(d, r)
	if err != nil {
		return none, err
	} else if !slices.Contains(outcomes, r.body.Outcome) {
		return none, &wire.Problem{Status: http.StatusUnprocessableEntity, Detail: fmt.Sprintf("the outcome must be one of %v", outcomes)}
	}
	r.body.Text = plain.Shorten(r.body.Text, tasks.MaxText)
	return none, d.d.End(l, r.body)
}
