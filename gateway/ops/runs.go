package ops

import (
	"context"

	"remit/gateway"
	"remit/gateway/input"
	"remit/gateway/ledger"
	"remit/gateway/tasks"
	"remit/gateway/wire"
)

// Runs lists a task's runs, oldest first.
func (s Session) Runs(ctx context.Context, task string) (runs []wire.Run, _ error) {
	t, err := s.readable(ctx, task)
	if err != nil {
		return nil, err
	}
	found, err := s.Gateway.Tasks.Runs(t.ID)
	if err != nil {
		return nil, err
	}
	for _, r := range found {
		run, err := s.describeRun(r)
		if err != nil {
			return nil, err
		}
		runs = append(runs, run)
	}
	return runs, nil
}

func (s Session) describeRun(r *tasks.Run) (run wire.Run, err error) {
	run = r.Describe()
	run.Usage, err = s.Budget.OfRun(r.ID)
	return run, err
}

func (s Session) readableRun(ctx context.Context, id string) (*tasks.Run, error) {
	r, err := s.Gateway.Tasks.Run(id)
	if err == nil {
		_, err = s.readable(ctx, r.Task)
	}
	return r, err
}

// Run returns a run with its calls of tools, git and websites.
func (s Session) Run(ctx context.Context, id string) (*wire.Run, error) {
	r, err := s.readableRun(ctx, id)
	if err != nil {
		return nil, err
	}
	run, err := s.describeRun(r)
	if err != nil {
		return nil, err
	}
	s.flush()
	for row, err := range s.Gateway.Ledger.Read(ctx, ledger.Filter{Task: r.Task, After: ledger.ID(r.First)}) {
		if err != nil {
			return nil, err
		} else if row.Decision.Run == r.ID && input.Kind(row.Decision.Kind).HasPast() {
			run.Calls = append(run.Calls, describeRow(row))
		}
	}
	return &run, nil
}

// Transcript returns a task's conversation with its model. It takes a permission of its own, and each read is recorded.
func (s Session) Transcript(ctx context.Context, task string) (*wire.Transcript, error) {
	return s.Excerpt(ctx, task, 0, -1)
}

// Excerpt is [Session.Transcript] for some events, from those after a number on.
func (s Session) Excerpt(ctx context.Context, task string, after, limit int64) (*wire.Transcript, error) {
	t, err := s.task(task)
	if err != nil {
		return nil, err
	}
	return perform(ctx, s, concerning(t, about("transcript.read", t.ID)), func(*gateway.Permit) (*wire.Transcript, error) {
		events, err := s.Gateway.Tasks.Excerpt(t.ID, after, limit)
		return &wire.Transcript{ID: t.ID, Events: events}, err
	})
}
