package items

import (
	"context"
	"errors"
	"slices"
	"sync"

	"remit/gateway/provenance"
)

// turns makes calls wait for each other, object by object. Polarion has no
// conditional write, so two that overlapped would undo each other's work.
type turns struct {
	taken sync.Map // by provenance.Object, a channel that is closed when the turn ends
}

func (t *turns) wait(ctx context.Context, o provenance.Object, ended chan struct{}) error {
	for {
		other, taken := t.taken.LoadOrStore(o, ended)
		if !taken {
			return nil
		}
		select {
		case <-other.(chan struct{}): //nolint:errcheck // the map holds nothing else
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// A turn is one call's hold on objects in a project.
type turn struct {
	turns   *turns
	project string
	ids     []string // sorted, which is the order that everyone takes them in
	ended   chan struct{}
}

// errStartOver says that a turn had to be given up to take a wider one, so what was read in it may be out of date.
var errStartOver = errors.New("the turn was taken anew")

// take waits until the turn covers these objects too.
func (t *turn) take(ctx context.Context, ids ...string) error {
	had := len(t.ids)
	all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(t.ids, ids))))
	if len(all) == had {
		return nil
	}
	t.end()
	t.ended = make(chan struct{})
	for _, id := range all {
		if err := t.turns.wait(ctx, provenance.Object{Project: t.project, ID: id}, t.ended); err != nil {
			return err
		}
		t.ids = append(t.ids, id)
	}
	if had > 0 {
		return errStartOver
	}
	return nil
}

// end lets others have the objects. It may be called again.
func (t *turn) end() {
	for _, id := range t.ids {
		t.turns.taken.Delete(provenance.Object{Project: t.project, ID: id})
	}
	if t.ended != nil {
		close(t.ended)
	}
	t.ids, t.ended = nil, nil
}
