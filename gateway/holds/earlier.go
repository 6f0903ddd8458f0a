package holds

import (
	"sync"
	"time"

	"remit/gateway/input"
	"remit/gateway/store"
)

// earlier indexes the holds that bear on a repeat of their call: those that are
// open or denied. It goes by tool first, so that the usual call, of a tool that
// has none, needs neither a query nor a digest.
type earlier struct {
	mu     sync.RWMutex
	byTool map[heldTool]map[string]sameCall // by the call's digest
}

type sameCall struct{ open, denied *Hold }

type heldTool struct{ agent, project, task, connection, tool string }

func toolOf(c Call) heldTool {
	return heldTool{c.Caller.Agent, c.Caller.Project, c.Caller.Task, c.Connection, c.Tool}
}

// note takes in the latest state of a hold.
func (e *earlier) note(h Hold) {
	e.mu.Lock()
	defer e.mu.Unlock()
	key := toolOf(h.Call)
	if e.byTool[key] == nil {
		e.byTool[key] = map[string]sameCall{}
	}
	same := e.byTool[key][h.Digest]
	if h.Status.Open() {
		same.open = &h
	} else if same.open != nil && same.open.ID == h.ID {
		same.open = nil
	}
	if h.Status == Denied && (same.denied == nil || same.denied.Created.Before(h.Created)) {
		same.denied = &h
	}
	if e.byTool[key][h.Digest] = same; same == (sameCall{}) {
		delete(e.byTool[key], h.Digest)
	}
	if len(e.byTool[key]) == 0 {
		delete(e.byTool, key)
	}
}

// Denied reports whether, as tx sees it, a denial of the same call was in force when hold was made.
func (h *Holds) Denied(tx *store.Tx, hold *Hold) (denied bool, err error) {
	err = tx.SQL.QueryRow(`SELECT count(*) > 0 FROM holds
		WHERE status = 'denied' AND agent = ? AND project = ? AND digest = ? AND (expires = 0 OR expires > ?)`,
		hold.Caller.Agent, hold.Caller.Project, hold.Digest, hold.Created.UnixMicro()).Scan(&denied)
	return denied, err
}

// Earlier returns a copy of the open hold of this very call, and the denial of
// it that is in force. Either may be nil.
func (h *Holds) Earlier(call Call, args *input.Args, now time.Time) (open *Hold, denial *input.Denial, _ error) {
	e := &h.earlier
	e.mu.RLock()
	_, some := e.byTool[toolOf(call)]
	e.mu.RUnlock()
	if !some {
		return nil, nil, nil
	}
	digest, err := call.DigestWith(args)
	e.mu.RLock()
	same := e.byTool[toolOf(call)][digest]
	e.mu.RUnlock()
	if d := same.denied; d != nil && !d.Lapsed(now) {
		denial = &input.Denial{By: d.DeniedBy, Note: d.Note}
	}
	if o := same.open; o != nil && (o.Status == Running || !o.Lapsed(now)) {
		open = new(*o)
	}
	return open, denial, err
}
