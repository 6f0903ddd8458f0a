package holds

import (
	"sync"
	"time"

	"remit/gateway/input"
	"remit/gateway/store"
)

// denials indexes the denied holds by tool first, so that the usual call, of a
// tool that was never denied, needs neither a query nor a digest.
type denials struct {
	mu     sync.RWMutex
	byTool map[deniedTool]map[string]*Hold // by the call's digest
}

type deniedTool struct{ agent, project, task, connection, tool string }

func toolOf(c Call) deniedTool {
	return deniedTool{c.Caller.Agent, c.Caller.Project, c.Caller.Task, c.Connection, c.Tool}
}

func (d *denials) add(h *Hold) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.byTool == nil {
		d.byTool = map[deniedTool]map[string]*Hold{}
	}
	key := toolOf(h.Call)
	if d.byTool[key] == nil {
		d.byTool[key] = map[string]*Hold{}
	}
	if earlier := d.byTool[key][h.Digest]; earlier == nil || earlier.Created.Before(h.Created) {
		d.byTool[key][h.Digest] = h
	}
}

// Denied reports whether, as tx sees it, a denial of the same call was in force when hold was made.
func (h *Holds) Denied(tx *store.Tx, hold *Hold) (denied bool, err error) {
	err = tx.SQL.QueryRow(`SELECT count(*) > 0 FROM holds
		WHERE status = 'denied' AND agent = ? AND project = ? AND digest = ? AND (expires = 0 OR expires > ?)`,
		hold.Caller.Agent, hold.Caller.Project, hold.Digest, hold.Created.UnixMicro()).Scan(&denied)
	return denied, err
}

// Denial returns the denial of this very call, or nil if none is in force.
func (h *Holds) Denial(call Call, args *input.Args, now time.Time) (*input.Denial, error) {
	d := &h.denials
	d.mu.RLock()
	_, some := d.byTool[toolOf(call)]
	d.mu.RUnlock()
	if !some {
		return nil, nil
	}
	digest, err := call.DigestWith(args)
	d.mu.RLock()
	denied := d.byTool[toolOf(call)][digest]
	d.mu.RUnlock()
	if err != nil || denied == nil || denied.Lapsed(now) {
		return nil, err
	}
	return &input.Denial{By: denied.DeniedBy, Note: denied.Note}, nil
}
