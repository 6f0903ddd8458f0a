package git

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"maps"
	"slices"
	"strings"

	"remit/gateway/input"
	"remit/gateway/store"
)

// A history knows what can be known of a push's commits without a copy of the
// repository: from its pack, from the agent's earlier pushes, and from the host.
type history struct {
	*exchange
	commits graph
	partial bool    // whether the pack may have more
	oracle  *oracle // nil if the host is not to be asked
}

// walk follows parents from some commits. It returns those whose parents it was
// given, and the edge: the commits at which it had to stop.
func walk(from []string, parentsOf func(id string) (_ []string, known bool)) (inside, edge []string) {
	seen := map[string]bool{}
	for queue := slices.Clone(from); len(queue) > 0; queue = queue[1:] {
		id := queue[0]
		if seen[id] {
			continue
		}
		seen[id] = true
		if parents, known := parentsOf(id); known {
			inside, queue = append(inside, id), append(queue, parents...)
		} else {
			edge = append(edge, id)
		}
	}
	return inside, edge
}

func (g graph) parentsOf(id string) ([]string, bool) {
	parents, known := g[id]
	return parents, known
}

// A tip is what a ref would reach after the push.
type tip struct {
	known map[string]bool // as far as the pack tells
	edge  []string        // from where the host's history takes over
}

func (h *history) tipOf(id string) tip {
	inside, edge := walk([]string{id}, h.commits.parentsOf)
	t := tip{known: map[string]bool{}, edge: edge}
	for _, id := range slices.Concat(inside, edge) {
		t.known[id] = true
	}
	return t
}

// discards says whose commits an update takes off its ref.
func (h *history) discards(ctx context.Context, ref input.Ref) input.Discards {
	whose, err := h.findDiscards(ctx, ref.Old, h.tipOf(ref.New))
	if err != nil {
		h.g.Log.Warn("what a push would discard is not known", "connection", h.connection, "repository", h.repository, "error", err)
	}
	if err != nil || whose == input.DiscardsOthers && h.partial {
		return input.DiscardsUnknown
	}
	return whose
}

// findDiscards goes back from the old commit through the agent's own. They are all
// that is discarded if the new tip still reaches each commit at which they end.
func (h *history) findDiscards(ctx context.Context, old string, t tip) (input.Discards, error) {
	if kept, err := h.reaches(ctx, t, []string{old}); kept || err != nil {
		return input.DiscardsNothing, err
	}
	own, edge, err := h.ownFrom(ctx, old, t)
	if len(own) == 0 || err != nil {
		return input.DiscardsOthers, err
	}
	if kept, err := h.reaches(ctx, t, edge); !kept || err != nil {
		return input.DiscardsOthers, err
	}
	return input.DiscardsOwn, nil
}

func (h *history) reaches(ctx context.Context, t tip, ids []string) (bool, error) {
	ids = slices.DeleteFunc(ids, func(id string) bool { return t.known[id] })
	switch {
	case len(ids) == 0:
		return true, nil
	case h.oracle == nil:
		return false, errors.New("the host cannot be asked for this agent")
	}
	return h.oracle.reaches(ctx, t.edge, ids)
}

// ownFrom walks the commits that the agent brought to the repository, and that the tip is not known to reach.
func (h *history) ownFrom(ctx context.Context, id string, t tip) (own, edge []string, failed error) {
	steps := 0
	own, edge = walk([]string{id}, func(id string) ([]string, bool) {
		if steps++; t.known[id] || steps > maxCommits {
			return nil, false
		}
		var parents string
		err := h.g.Store.Reader().DB().QueryRowContext(ctx,
			`SELECT parents FROM pushed_commits WHERE agent = ? AND connection = ? AND repository = ? AND id = ?`,
			h.caller.Agent, h.connection, h.repository, id).Scan(&parents)
		if err != nil && !errors.Is(err, sql.ErrNoRows) {
			failed = err
		}
		return strings.Fields(parents), err == nil
	})
	return own, edge, failed
}

// novel returns the pack's commits that the host lacks. Anyone's commit can be put in a
// pack, so only those can count as the agent's.
func (h *history) novel(ctx context.Context, at *host) ([]string, error) {
	if len(h.commits) == 0 {
		return nil, nil
	}
	return cmp.Or(h.oracle, &oracle{host: at}).lacks(ctx, slices.Collect(maps.Keys(h.commits)))
}

// remember notes as the agent's own those of the novel commits that the tips reach.
func (h *history) remember(novel, tips []string) error {
	brought := graph{}
	for _, id := range novel {
		brought[id] = h.commits[id]
	}
	own, _ := walk(tips, brought.parentsOf)
	if len(own) == 0 {
		return nil
	}
	return h.g.Store.Write(func(tx *store.Tx) error {
		insert, err := tx.SQL.Prepare(`INSERT OR IGNORE INTO pushed_commits VALUES (?, ?, ?, ?, ?)`)
		if err != nil {
			return err
		}
		defer insert.Close()
		for _, id := range own {
			if _, err := insert.Exec(h.caller.Agent, h.connection, h.repository, id, strings.Join(brought[id], " ")); err != nil {
				return err
			}
		}
		return nil
	})
}
