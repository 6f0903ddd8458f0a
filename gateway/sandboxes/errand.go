package sandboxes

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"remit/gateway/wire"
)

// An Errand is one that a runner has yet to end.
type Errand struct {
	order wire.Errand
	to    *process
	ctx   context.Context // ends when it is over; the cause is how
	fail  context.CancelCauseFunc

	stdin  io.Reader
	stdout *io.PipeWriter
	begun  atomic.Bool
}

var (
	// ErrNoErrand reports an errand that is over, or is another runner's.
	ErrNoErrand = errors.New("nobody waits for that errand")
	// ErrAway marks the errors that come of a runner's being out of reach.
	ErrAway = errors.New("cannot be reached")

	errDone = errors.New("the errand is done")
)

func (p *process) gone() error {
	return fmt.Errorf("the runner %s, which has the task's sandbox, %w", p.Name, ErrAway)
}

// Files runs a job of the package sandbox/files inside a task's sandbox, whether
// or not a run is live. Stdin and stdout may be nil. Stdout is not used once Files
// has returned, but a read of stdin may still be under way if the job ended early.
func (r *Registry) Files(ctx context.Context, task string, args []string, stdin io.Reader, stdout io.Writer) error {
	p, err := r.reach(ctx, task)
	if err != nil {
		return err
	}
	output, sink := io.Pipe()
	r.mu.Lock()
	e := r.post(p, wire.Errand{Kind: wire.ErrandFiles, Task: task, Args: args}, func(e *Errand) {
		e.stdin, e.stdout = cmp.Or[io.Reader](stdin, http.NoBody), sink
	})
	r.mu.Unlock()
	defer context.AfterFunc(ctx, func() { e.fail(context.Cause(ctx)) })()
	go func() { sink.CloseWithError(r.await(e)) }()
	_, err = io.Copy(cmp.Or(stdout, io.Discard), output)
	e.fail(err)
	return err
}

// reach returns the holder of a task's sandbox. Just after the gateway's start, it waits for that to call.
func (r *Registry) reach(ctx context.Context, task string) (*process, error) {
	for {
		r.mu.Lock()
		p, err := r.holder(task)
		ready, changed := p != nil && r.reachable(p), r.changed
		r.mu.Unlock()
		switch {
		case err != nil || ready:
			return p, err
		case p == nil:
			return nil, ErrNoSandbox
		case p.Process != "" || r.since(r.started) >= gap:
			return nil, p.gone()
		}
		select {
		case <-changed:
		case <-time.After(time.Second):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// post leaves an errand for a process. It must then be awaited. Prepare may be nil.
func (r *Registry) post(p *process, order wire.Errand, prepare func(*Errand)) *Errand {
	order.ID = rand.Text()
	e := &Errand{order: order, to: p}
	if e.ctx, e.fail = context.WithCancelCause(context.Background()); prepare != nil {
		prepare(e)
	}
	r.errands[order.ID] = e
	r.announce()
	return e
}

// await returns how an errand ended. It fails one whose runner goes silent.
func (r *Registry) await(e *Errand) error {
	for look := time.Tick(time.Second); e.ctx.Err() == nil; {
		select {
		case <-e.ctx.Done():
		case <-look:
			r.mu.Lock()
			if !r.reachable(e.to) {
				e.fail(e.to.gone())
			}
			r.mu.Unlock()
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.errands, e.order.ID)
	r.announce()
	if err := context.Cause(e.ctx); !errors.Is(err, errDone) {
		return err
	}
	if e.order.Kind == wire.ErrandRemove || e.order.Kind == wire.ErrandTidy {
		delete(e.to.boxes, e.order.Task)
	}
	return nil
}

// isAsked reports whether a process has an errand of that kind, about that task or harness.
func (r *Registry) isAsked(p *process, kind wire.ErrandKind, subject string) bool {
	for _, e := range r.errands {
		if e.to == p && e.order.Kind == kind && cmp.Or(e.order.Task, e.order.Harness) == subject && e.ctx.Err() == nil {
			return true
		}
	}
	return false
}

// Errand returns one that was given to a runner of that name, or fails with [ErrNoErrand].
func (r *Registry) Errand(runner, id string) (*Errand, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if e := r.errands[id]; e != nil && e.to.Name == runner {
		return e, nil
	}
	return nil, ErrNoErrand
}

// Input returns a job's input. It does so once, so that no job runs twice.
func (e *Errand) Input() (io.Reader, error) {
	if e.stdin == nil || e.begun.Swap(true) {
		return nil, ErrNoErrand
	}
	return input{e}, nil
}

// input fails its errand if it cannot be read.
type input struct{ *Errand }

func (in input) Read(b []byte) (int, error) {
	if in.ctx.Err() != nil {
		return 0, ErrNoErrand
	}
	n, err := in.stdin.Read(b)
	if err != nil && err != io.EOF {
		in.fail(err)
	}
	return n, err
}

// Output passes the next piece of a job's output on, and returns when it has been taken.
func (e *Errand) Output(piece []byte) error {
	if e.stdout == nil {
		return ErrNoErrand
	} else if _, err := e.stdout.Write(piece); err != nil {
		return ErrNoErrand
	}
	return nil
}

// End ends an errand, with the runner's words if it failed.
func (e *Errand) End(failure string) {
	if failure == "" {
		e.fail(errDone)
	} else {
		e.fail(errors.New(failure))
	}
}
