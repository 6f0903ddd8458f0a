package gateway

import (
	"slices"

	"remit/gateway/holds"
	"remit/gateway/wire"
)

// followsOn reports whether a held call's changes differ from those that were
// shown only by what its own task's approved calls have written since. With
// no task, that goes only for values that it leaves as they are.
func (g *Gateway) followsOn(h *holds.Hold, now []wire.Change) (bool, error) {
	shown, err := g.Changes(h.Changes)
	if err != nil || len(shown) != len(now) {
		return false, err
	}
	written, err := g.writtenSince(h)
	for i, c := range now {
		follows := (h.Caller.Task != "" || c.Context) && sameAim(c, shown[i]) && leadsTo(shown[i], written[[2]string{c.Target, c.Field}], c)
		if !follows && !sameChange(c, shown[i]) {
			return false, err
		}
	}
	return true, err
}

// writtenSince returns the changes to each field of each target, in order.
func (g *Gateway) writtenSince(h *holds.Hold) (map[[2]string][]wire.Change, error) {
	done, err := g.Holds.List(holds.Filter{Status: holds.Done, Agent: h.Caller.Agent, Projects: []string{h.Caller.Project}, Task: h.Caller.Task})
	if err != nil {
		return nil, err
	}
	done = slices.DeleteFunc(done, func(other *holds.Hold) bool {
		return other.Caller.Task != h.Caller.Task || other.Ended.Before(h.Created)
	})
	slices.SortFunc(done, func(a, b *holds.Hold) int { return a.Ended.Compare(b.Ended) })
	written := map[[2]string][]wire.Change{}
	for _, other := range done {
		changes, err := g.Changes(other.Applied)
		if err != nil {
			return nil, err
		}
		for _, c := range changes {
			if field := [2]string{c.Target, c.Field}; !c.Context {
				written[field] = append(written[field], c)
			}
		}
	}
	return written, nil
}

func sameChange(a, b wire.Change) bool {
	return sameAim(a, b) && a.Old == b.Old && a.OldExact == b.OldExact && a.NewExact == b.NewExact
}

// leadsTo reports whether the writes alone led from the value that was shown to
// today's. A gap between two of them is someone else's edit.
func leadsTo(shown wire.Change, writes []wire.Change, now wire.Change) bool {
	value := [2]string{shown.Old, shown.OldExact}
	for _, w := range writes {
		if value == [2]string{w.Old, w.OldExact} {
			value = [2]string{w.New, w.NewExact}
		}
	}
	return len(writes) > 0 && value == [2]string{now.Old, now.OldExact}
}

// sameAim is true if two changes leave the same text, or both only show a value that they leave as it is.
func sameAim(a, b wire.Change) bool {
	return a.Target == b.Target && a.Field == b.Field && slices.Equal(a.Images, b.Images) && (a.New == b.New || a.Context && b.Context)
}
