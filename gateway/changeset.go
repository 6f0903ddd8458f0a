package gateway

import (
	"slices"

	"remit/gateway/holds"
	"remit/gateway/wire"
)

// followsOn reports whether a held call's changes differ from those that were
// shown only by what its own task's approved calls have written since.
func (g *Gateway) followsOn(h *holds.Hold, now []wire.Change) (bool, error) {
	if h.Caller.Task == "" {
		return false, nil
	}
	shown, err := g.Changes(h.Changes)
	if err != nil || len(shown) != len(now) {
		return false, err
	}
	written, err := g.writtenSince(h)
	for i, c := range now {
		last, ok := written[[2]string{c.Target, c.Field}]
		if !sameChange(c, shown[i]) && !(ok && startsFrom(c, last) && sameAim(c, shown[i])) {
			return false, err
		}
	}
	return true, err
}

// writtenSince returns the last change to each field of each target.
func (g *Gateway) writtenSince(h *holds.Hold) (map[[2]string]wire.Change, error) {
	done, err := g.Holds.List(holds.Filter{Status: holds.Done, Agent: h.Caller.Agent, Projects: []string{h.Caller.Project}, Task: h.Caller.Task})
	if err != nil {
		return nil, err
	}
	done = slices.DeleteFunc(done, func(other *holds.Hold) bool { return other.Ended.Before(h.Created) })
	slices.SortFunc(done, func(a, b *holds.Hold) int { return a.Ended.Compare(b.Ended) })
	written := map[[2]string]wire.Change{}
	for _, other := range done {
		changes, err := g.Changes(other.Applied)
		if err != nil {
			return nil, err
		}
		for _, c := range changes {
			written[[2]string{c.Target, c.Field}] = c
		}
	}
	return written, nil
}

func sameChange(a, b wire.Change) bool {
	return sameAim(a, b) && a.Old == b.Old && a.OldExact == b.OldExact && a.NewExact == b.NewExact
}

func startsFrom(c, earlier wire.Change) bool {
	return c.Old == earlier.New && c.OldExact == earlier.NewExact
}

// sameAim is true if two changes leave the same text, or both only show a value that they leave as it is.
func sameAim(a, b wire.Change) bool {
	return a.Target == b.Target && a.Field == b.Field && slices.Equal(a.Images, b.Images) && (a.New == b.New || a.Context && b.Context)
}
