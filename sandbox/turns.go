package sandbox

import (
	"context"
	"slices"
)

// A use is a call that is at work on a sandbox, or waiting to be.
type use struct {
	purpose purpose
	cancel  context.CancelCauseFunc
	done    chan struct{}
}

type purpose int

const (
	running  purpose = iota // a command: one at a time
	visiting                // a job on the files: beside anything but a removal
	removing                // alone, and ends the others
)

// enter waits for the earlier uses that this one cannot go beside. The context
// that it returns also ends when the sandbox is stopped.
func (p *Pool) enter(ctx context.Context, id string, purpose purpose) (_ context.Context, leave func(), _ error) {
	ctx, cancel := context.WithCancelCause(ctx)
	this := &use{purpose, cancel, make(chan struct{})}
	p.mu.Lock()
	earlier := slices.Clone(p.uses[id])
	p.uses[id] = append(p.uses[id], this)
	p.mu.Unlock()
	leave = func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.uses[id] = slices.DeleteFunc(p.uses[id], func(u *use) bool { return u == this }); len(p.uses[id]) == 0 {
			delete(p.uses, id)
		}
		cancel(nil)
		close(this.done)
	}
	if purpose == removing {
		end(earlier)
		return ctx, leave, nil
	}
	for _, other := range earlier {
		if other.purpose == removing || other.purpose == running && purpose == running {
			select {
			case <-other.done:
			case <-ctx.Done():
			}
		}
	}
	if err := context.Cause(ctx); err != nil {
		leave()
		return nil, nil, err
	}
	return ctx, leave, nil
}

// end stops some uses and waits for them.
func end(uses []*use) {
	for _, u := range uses {
		u.cancel(ErrStopped)
	}
	for _, u := range uses {
		<-u.done
	}
}

func (p *Pool) usesOf(id string) []*use {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clone(p.uses[id])
}

func (p *Pool) isRunning(id string) bool {
	return slices.ContainsFunc(p.usesOf(id), func(u *use) bool { return u.purpose == running })
}
