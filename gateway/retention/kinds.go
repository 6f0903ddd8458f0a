package retention

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/pocketbase/dbx"

	"remit/gateway"
	"remit/gateway/alm"
	"remit/gateway/ledger"
	"remit/gateway/provenance"
	"remit/gateway/store"
	"remit/gateway/tasks"
)

// What is still needed, as SQL.
const (
	openTasks = "(SELECT id FROM tasks WHERE status NOT IN ('done', 'cancelled'))"

	// The hold h is open, waits to be looked into or posted in Polarion, or has not been over for long enough.
	holdNeeded = `(h.status IN ('pending', 'running') OR h.status = 'unknown' AND h.hold ->> '$.acknowledged' IS NULL
		OR unixepoch(coalesce(h.hold ->> '$.acknowledged.time', h.hold ->> 'ended', 'now')) >= {:before} / 1000000
		OR h.id IN (SELECT cause FROM mirror_jobs WHERE done = 0))`
)

func (p *pass) heldCalls(ctx context.Context, before time.Time) error {
	query := "SELECT id, " + sizeOf("h.id") + ` FROM holds h INDEXED BY holds_unpruned WHERE hold ->> 'args' <> '' AND created < {:before}
		AND NOT ` + holdNeeded + " AND coalesce(hold ->> '$.caller.task', '') NOT IN " + openTasks
	return p.each(ctx, "held calls", query, before, func(tx *store.Tx, d due) error { return p.g.Holds.Prune(tx, d.ID, p.g.Now()) })
}

// chats takes those that only wait for their person's next word too, since nothing else ever ends them.
func (p *pass) chats(ctx context.Context, before time.Time) error {
	return p.conversations(ctx, "chats", "mode = 'chat' AND status IN ('done', 'cancelled', 'waiting_input')", before)
}

// transcripts waits for those that are yet to be copied to Polarion.
func (p *pass) transcripts(ctx context.Context, before time.Time) error {
	where := "mode = 'work' AND status IN ('done', 'cancelled')"
	if config := p.g.Roster().Roster.Team.Polarion; config != nil && config.Transcripts != "" {
		where += fmt.Sprintf(` AND NOT EXISTS (SELECT 1 FROM runs r, mirror_types m WHERE r.task = tasks.id AND m.type = '%s' AND m.project = CAST(x'%x' AS TEXT)
			AND NOT EXISTS (SELECT 1 FROM mirror_items WHERE type = m.type AND project = m.project AND subject = r.id AND final))`, alm.TypeTranscript, config.Transcripts)
	}
	return p.conversations(ctx, "transcripts", where, before)
}

func (p *pass) conversations(ctx context.Context, what, where string, before time.Time) error {
	query := "SELECT id FROM tasks WHERE pruned < 2 AND pruned = 0 AND updated < {:before} AND " + where
	if err := p.each(ctx, what, query, before, func(tx *store.Tx, d due) error { return p.g.Tasks.Prune(tx, d.ID, before) }); err != nil {
		return err
	}
	ids, err := p.g.Tasks.Undrained()
	drain := func(tx *store.Tx) error {
		more, err := tasks.Drain(tx, ids[0])
		if !more {
			ids = ids[1:]
		}
		return err
	}
	for len(ids) > 0 && err == nil {
		err = p.paced(ctx, func() error { return p.g.Store.Write(drain) })
	}
	return err
}

// callResults are those that are kept for a repeat of a call with an id.
func (p *pass) callResults(ctx context.Context, before time.Time) error {
	query := `SELECT l.id, json_array(c.agent, c.project, c.task, c.id) AS key, ` + sizeOf("'"+store.CallOwner+"' || l.id") + `
		FROM calls c CROSS JOIN ledger l ON l.id = c.call ->> 'decision' WHERE l.time < {:before} AND c.task NOT IN ` + openTasks + `
		AND NOT EXISTS (SELECT 1 FROM holds h WHERE h.id = c.call ->> 'held_id' AND ` + holdNeeded + ")"
	return p.each(ctx, "results of calls", query, before, func(tx *store.Tx, d due) error {
		_, err := tx.SQL.Exec(`DELETE FROM calls WHERE (agent, project, task, id) = (?1 ->> 0, ?1 ->> 1, ?1 ->> 2, ?1 ->> 3)
			AND call ->> 'decision' = CAST(?2 AS INTEGER)`, d.Key, d.ID)
		return cmp.Or(err, tx.Release(store.CallOwner+d.ID))
	})
}

// images spares those that a held call has, and those that an open task may have been shown.
func (p *pass) images(ctx context.Context, before time.Time) error {
	const unused = "NOT EXISTS (SELECT 1 FROM payload_uses WHERE digest = images.payload AND owner NOT LIKE 'image:%')"
	query := `SELECT handle AS id, json_array(agent, project, handle) AS key, (SELECT length(body) FROM payloads WHERE digest = payload) AS size
		FROM images WHERE kept < {:before} AND ` + unused + ` AND NOT EXISTS (SELECT 1 FROM tasks t
		WHERE t.agent = images.agent AND t.project = images.project AND t.mode = 'work' AND t.created <= kept AND t.status NOT IN ('done', 'cancelled'))`
	return p.each(ctx, "images", query, before, func(tx *store.Tx, d due) error {
		var gone []struct{ Agent, Project string }
		err := tx.NewQuery(`DELETE FROM images WHERE (agent, project, handle) = ({:key} ->> 0, {:key} ->> 1, {:key} ->> 2)
			AND kept < {:before} AND ` + unused + " RETURNING agent, project").Bind(dbx.Params{"key": d.Key, "before": before.UnixMicro()}).All(&gone)
		if err != nil || len(gone) == 0 { // it has come into use since
			return err
		}
		return tx.Release(provenance.ImageOwner(gone[0].Agent, gone[0].Project, d.ID))
	})
}

// inputs goes along the chain as far as the first decision within the period.
func (p *pass) inputs(ctx context.Context, before time.Time) error {
	const atOnce = 64 // of at most 8 KiB each; larger ones are in segments
	query := `SELECT i.id, l.time, coalesce(l.task, '') IN ` + openTasks + ` OR EXISTS (SELECT 1 FROM holds h WHERE h.id = l.held AND ` + holdNeeded + `) AS needed
		FROM inputs i CROSS JOIN ledger l USING (id) WHERE i.id > {:after} ORDER BY i.id LIMIT {:limit}`
	for after, more := ledger.ID(0), true; more; {
		var found []storedInput
		err := p.g.Store.Reader().NewQuery(query).Bind(dbx.Params{"after": after, "before": before.UnixMicro(), "limit": foundLimit}).WithContext(ctx).All(&found)
		if more = len(found) == foundLimit; more {
			after = found[foundLimit-1].ID
		}
		// One from the future was written under a wrong clock, and must not hold up those after it.
		now := p.g.Now().UnixMicro()
		if end := slices.IndexFunc(found, func(in storedInput) bool { return in.Time >= before.UnixMicro() && in.Time <= now }); end >= 0 {
			found, more = found[:end], false
		}
		for batch := range slices.Chunk(found, atOnce) {
			if pruning, count := stretches(batch, before); count > 0 && err == nil {
				err = p.paced(ctx, func() error {
					return p.g.Ledger.PruneInputs(gateway.Self, p.g.Now(), noteOn("inputs", count, before), pruning)
				})
			}
		}
		if err != nil {
			return fmt.Errorf("pruning inputs: %w", err)
		}
	}
	return nil
}

type storedInput struct {
	ID     ledger.ID
	Time   int64
	Needed bool
}

// stretches returns the runs of inputs that are due.
func stretches(inputs []storedInput, before time.Time) (pruning ledger.Pruning, count int) {
	within := false
	for _, in := range inputs {
		isDue := !in.Needed && in.Time < before.UnixMicro()
		if isDue && !within {
			pruning = append(pruning, [2]ledger.ID{in.ID})
		}
		if within = isDue; isDue {
			pruning[len(pruning)-1][1] = in.ID
			count++
		}
	}
	return pruning, count
}

func (p *pass) tokens(ctx context.Context, before time.Time) error {
	var found []due
	for _, t := range p.g.Store.Tokens() {
		if t.Expires.Before(before) || !t.Revoked.IsZero() && t.Revoked.Before(before) {
			found = append(found, due{ID: t.ID})
		}
	}
	for batch := range slices.Chunk(found, batchCount) {
		err := p.paced(ctx, func() error {
			return p.record("tokens", before, batch, func(tx *store.Tx, d due) error { return tx.ForgetToken(d.ID) })
		})
		if err != nil {
			return fmt.Errorf("pruning tokens: %w", err)
		}
	}
	return nil
}

// events say only that something changed, so they need no period and no record.
func (p *pass) events(ctx context.Context) error {
	const atOnce = 1000
	first, last, err := p.g.Store.SpentEvents()
	for ; last > 0 && first <= last && err == nil; first += atOnce {
		err = p.paced(ctx, func() error { return p.exec("DELETE FROM events WHERE id <= ?", min(first+atOnce-1, last)) })
	}
	return err
}
