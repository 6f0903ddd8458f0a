package ops

import (
	"context"
	"slices"

	"remit/gateway/input"
	"remit/gateway/ledger"
	"remit/gateway/roster"
	"remit/gateway/tasks"
	"remit/gateway/wire"
)

// Step is one call of an agent's, with what it cost if it went to a model.
type Step struct {
	wire.Entry
	Cost roster.USD
}

// Trace returns the latest calls that were made for a task, newest first, and only those below an id unless that is 0.
func (s Session) Trace(ctx context.Context, task string, before int64, limit int) ([]Step, error) {
	t, err := s.readable(ctx, task)
	if err != nil {
		return nil, err
	}
	return s.trace(ctx, filterOf(wire.LedgerFilter{Task: t.ID, Before: before}), "", limit)
}

// RunTrace returns a run, and of [Session.Trace] the calls that it made.
func (s Session) RunTrace(ctx context.Context, id string, before int64, limit int) (*wire.Run, []Step, error) {
	r, err := s.readableRun(ctx, id)
	if err != nil {
		return nil, nil, err
	}
	runs, err := s.Gateway.Tasks.Runs(r.Task)
	if err != nil {
		return nil, nil, err
	}
	if next := slices.IndexFunc(runs, func(other *tasks.Run) bool { return other.First > r.First }); next >= 0 && before == 0 {
		before = runs[next].First
	}
	steps, err := s.trace(ctx, filterOf(wire.LedgerFilter{Task: r.Task, After: r.First, Before: before}), r.ID, limit)
	if err != nil {
		return nil, nil, err
	}
	run, err := s.describeRun(r)
	return &run, steps, err
}

func (s Session) trace(ctx context.Context, f ledger.Filter, run string, limit int) (steps []Step, _ error) {
	s.flush()
	f.Newest = true
	var ids []string
	for row, err := range s.Gateway.Ledger.Read(ctx, f) {
		if err != nil {
			return nil, err
		}
		if e := describeRow(row); !slices.Contains([]input.Kind{input.KindPerson, input.KindRun}, input.Kind(e.Kind)) && (run == "" || e.Run == run) {
			steps, ids = append(steps, Step{Entry: e}), append(ids, e.ID)
		}
		if len(steps) == limit {
			break
		}
	}
	costs, err := s.Budget.Costs(ids)
	for i := range steps {
		steps[i].Cost = costs[steps[i].ID]
	}
	return steps, err
}
