package ops

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"remit/gateway"
	"remit/gateway/roster"
	"remit/gateway/sandboxes"
	"remit/gateway/store"
	"remit/gateway/wire"
)

// ListSandboxes lists the tasks' sandboxes, the last used first.
func (s Session) ListSandboxes(ctx context.Context) ([]wire.Sandbox, error) {
	facts := reading("sandbox.list", "")
	return perform(ctx, s, facts, func(*gateway.Permit) ([]wire.Sandbox, error) {
		list, err := s.Sandboxes.List()
		allowed := s.allowedIn(ctx, facts)
		return slices.DeleteFunc(list, func(b wire.Sandbox) bool { return !allowed(b.Project) }), err
	})
}

// StopSandbox ends what runs in a task's sandbox, and keeps its files. A live run fails, so the supervisor is asked.
func (s Session) StopSandbox(ctx context.Context, task string) (wire.Sandbox, error) {
	return s.onSandbox(ctx, "sandbox.stop", task, s.Sandboxes.Stop)
}

// RemoveSandbox stops a task's sandbox and deletes its files.
func (s Session) RemoveSandbox(ctx context.Context, task string) (wire.Sandbox, error) {
	return s.onSandbox(ctx, "sandbox.remove", task, s.Sandboxes.Remove)
}

func (s Session) onSandbox(ctx context.Context, operation, id string, do func(ctx context.Context, task, by string) (wire.Sandbox, error)) (wire.Sandbox, error) {
	facts := about(operation, id)
	if t, err := s.task(id); err == nil {
		facts = concerning(t, about(operation, t.ID))
	} else if !errors.Is(err, store.ErrNotFound) { // a sandbox may outlast all knowledge of its task
		return wire.Sandbox{}, err
	} else if err := roster.CheckID(id); err != nil {
		facts.Target, facts.Malformed = "", invalid("the task's id: %w", err)
	}
	return perform(ctx, s, facts, func(*gateway.Permit) (wire.Sandbox, error) {
		box, err := do(ctx, facts.Target, s.caller.Person)
		if errors.Is(err, sandboxes.ErrNoSandbox) {
			err = notFound("a sandbox of task", id)
		} else if errors.Is(err, sandboxes.ErrAway) {
			err = fmt.Errorf("%w: %w; no run is live there now, but its files may remain", ErrConflict, err)
		}
		return box, err
	})
}
