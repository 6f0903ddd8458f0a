package runner

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"remit/gateway/client"
	"remit/gateway/wire"
	"remit/sandbox"
)

// do carries out an errand and says how it went, unless ctx ends first.
func (k *keeper) do(ctx context.Context, e wire.Errand) {
	var end wire.ErrandEnd
	if err := k.attempt(ctx, e); err != nil {
		end.Error = strings.ToValidUTF8(err.Error(), "\ufffd")
	}
	if ctx.Err() == nil { // a refusal means that nobody waits for it
		_ = k.persist(ctx, "ending an errand", func(ctx context.Context) error { return k.gateway.EndErrand(ctx, e.ID, end) })
	}
}

func (k *keeper) attempt(ctx context.Context, e wire.Errand) error {
	switch e.Kind {
	case wire.ErrandCheck:
		return k.check(ctx, e.Harness)
	case wire.ErrandFiles:
		return k.files(ctx, e)
	case wire.ErrandStop:
		k.stop(e.Task)
		return nil
	case wire.ErrandRemove:
		k.stop(e.Task)
		return k.remove(ctx, e.Task)
	case wire.ErrandTidy:
		now, giveUp := context.WithCancelCause(ctx)
		giveUp(errors.New("a run is using it"))
		return k.remove(now, e.Task)
	default:
		return fmt.Errorf("this runner knows no errand %q; it may be older than the gateway", e.Kind)
	}
}

// remove deletes a sandbox once no run is using it, unless ctx ends while it waits for that.
func (k *keeper) remove(ctx context.Context, task string) error {
	_, done, err := k.takeTurn(ctx, task)
	if err != nil {
		return err
	}
	defer done()
	if err := k.Pool.Remove(task); err != nil {
		return err
	}
	return k.note(func(gateways map[string]string) { delete(gateways, task) })
}

func (k *keeper) files(ctx context.Context, e wire.Errand) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	stdin, err := k.gateway.ErrandInput(ctx, e.ID)
	if err != nil {
		return err
	}
	defer stdin.Close()
	streams := job{ctx, fail, k.gateway, e.ID, stdin}
	stdout := bufio.NewWriterSize(streams, wire.MaxPiece)
	err = k.Pool.Files(ctx, e.Task, e.Args, streams, stdout)
	return cmp.Or(context.Cause(ctx), err, stdout.Flush())
}

// A job is stopped when one of its streams breaks, so that it does not take a part of its input for the whole.
type job struct {
	ctx     context.Context
	fail    context.CancelCauseFunc
	gateway *client.Client
	errand  string
	stdin   io.Reader
}

func (j job) Read(b []byte) (int, error) {
	n, err := j.stdin.Read(b)
	if err != nil && err != io.EOF {
		j.fail(fmt.Errorf("the job's input broke off: %w", err))
	}
	return n, err
}

func (j job) Write(b []byte) (int, error) {
	if err := j.gateway.ErrandOutput(j.ctx, j.errand, b); err != nil {
		j.fail(err)
		return 0, err
	}
	return len(b), nil
}

// A turn is a run's or a removal's sole use of a sandbox, from before its first command until after its last.
type turn struct {
	stop context.CancelCauseFunc
	done chan struct{}
}

// takeTurn waits for the one before, if there is one. The context that it returns ends when the sandbox is stopped.
func (k *keeper) takeTurn(ctx context.Context, task string) (_ context.Context, done func(), _ error) {
	ctx, stop := context.WithCancelCause(ctx)
	mine := &turn{stop, make(chan struct{})}
	for {
		k.mu.Lock()
		current := cmp.Or(k.turns[task], mine)
		k.turns[task] = current
		k.mu.Unlock()
		if current == mine {
			break
		}
		select {
		case <-current.done:
		case <-ctx.Done():
			stop(nil)
			return nil, nil, context.Cause(ctx)
		}
	}
	return ctx, func() {
		k.mu.Lock()
		defer k.mu.Unlock()
		delete(k.turns, task)
		stop(nil)
		close(mine.done)
	}, nil
}

// stop returns once nothing runs in a sandbox.
func (k *keeper) stop(task string) {
	k.mu.Lock()
	current := k.turns[task]
	k.mu.Unlock()
	if current != nil {
		current.stop(sandbox.ErrStopped)
		<-current.done
	}
	k.Pool.Stop(task)
}
