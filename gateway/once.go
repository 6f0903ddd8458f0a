package gateway

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/pocketbase/dbx"

	"remit/gateway/inflight"
	"remit/gateway/ledger"
	"remit/gateway/policy"
	"remit/gateway/roster"
	"remit/gateway/store"
	"remit/gateway/tasks"
)

// Retry says whether an action may be run again when a crash has lost its result.
type Retry string

// The zero Retry is never.
const (
	RetryAlways     Retry = "always"      // it only reads
	RetryUnlessDone Retry = "unless_done" // it takes effect in the transaction that records it as done
)

// ErrCallID reports an id that is given to two different calls.
var ErrCallID = errors.New("another call in this task has had that id")

// A namedCall is what is kept of a call that has an id, from its decision on.
// Its JSON form is stored, so fields are only ever added.
type namedCall struct {
	Digest   string           `json:"digest"`
	Decision ledger.ID        `json:"decision"`
	Effect   policy.Effect    `json:"effect"`
	Findings []policy.Finding `json:"findings"`
	Bundle   string           `json:"bundle"`
	HeldID   string           `json:"held_id,omitzero"`
	Retry    Retry            `json:"retry,omitzero"`

	Result  string `json:"result,omitzero"` // a payload; or
	Error   string `json:"error,omitzero"`  // one with a JSON-RPC error
	IsError bool   `json:"is_error,omitzero"`
	Typed   bool   `json:"typed,omitzero"`
	Size    int    `json:"size,omitzero"` // of that payload

	caller Caller
	id     string
}

// once is [Gateway.Do] for a call with an id. A repeat waits for the first and gets
// its outcome. A refusal did nothing, so a repeat of one is judged afresh.
func (g *Gateway) once(ctx context.Context, caller Caller, call Call, action Action) (Verdict, error) {
	canonical, err := call.Args.Canonical()
	if err != nil {
		return Verdict{}, err
	}
	named := &namedCall{caller: caller, id: call.ID, Digest: store.Digest(append([]byte(call.Name+" "), canonical...))}
	type answer struct {
		Verdict
		digest, run string
	}
	key := fmt.Sprintf("%+q", []string{caller.Agent, caller.Project, caller.Task, call.ID})
	for {
		shared, err, _ := g.calling.Do(key, func() (any, error) {
			// The outcome is wanted even if this caller has gone: its successor will ask for it.
			verdict, err := g.firstOrRepeat(context.WithoutCancel(ctx), named, action)
			return answer{verdict, named.Digest, caller.Run}, err
		})
		switch a := shared.(answer); { //nolint:errcheck // it returns nothing else
		case a.run != caller.Run && errors.Is(err, tasks.ErrLeaseGone): // the first was turned away, so this is no repeat
		case a.digest != named.Digest:
			return Verdict{}, ErrCallID
		default:
			return a.Verdict, err
		}
	}
}

func (g *Gateway) firstOrRepeat(ctx context.Context, named *namedCall, action Action) (Verdict, error) {
	where := dbx.HashExp{"agent": named.caller.Agent, "project": named.caller.Project, "task": named.caller.Task, "id": named.id}
	earlier, err := store.Documents[*namedCall](g.Store.Reader().Select("call").From("calls").Where(where))
	if err != nil {
		return Verdict{}, err
	}
	if len(earlier) > 0 {
		if earlier[0].Digest != named.Digest {
			return Verdict{}, ErrCallID
		}
		if verdict, again, err := g.recall(ctx, named.caller, earlier[0]); !again {
			return verdict, err
		}
	}
	verdict, err := g.Do(ctx, named.caller, namedAction{action, named})
	// Several callers may share the result. A large one's memory is never used again, so it can be shared as it is.
	if release := verdict.Result.Release; release != nil && verdict.Result.size() <= inflight.SmallReply {
		verdict.Result.JSON, verdict.Result.Error, verdict.Result.Release = bytes.Clone(verdict.Result.JSON), bytes.Clone(verdict.Result.Error), nil
		release()
	}
	if err == nil && verdict.Effect == policy.Allow {
		if err := g.keepResult(named, verdict.Result); err != nil {
			g.Log.Error("keeping a call's result for a repeat", "decision", verdict.ID, "error", err)
		}
	}
	return verdict, err
}

type namedAction struct {
	Action
	named *namedCall
}

func (a namedAction) Facts(ctx context.Context, s *roster.Snapshot) (Facts, error) {
	facts, err := a.Action.Facts(ctx, s)
	facts.named = a.named
	return facts, err
}

// remember has a call's id commit with a decision to run or hold it.
func (j *judgement) remember() change {
	named := j.facts.named
	if named == nil || j.Effect != policy.Allow && j.Effect != policy.Hold {
		return nil
	}
	return func(tx *store.Tx, id ledger.ID) error {
		v := j.verdict(id)
		named.Decision, named.Effect, named.Findings, named.Bundle, named.HeldID, named.Retry = id, v.Effect, v.Findings, v.Bundle, v.HeldID, j.facts.Retry
		return named.put(tx)
	}
}

func (n *namedCall) put(tx *store.Tx) error {
	document, err := json.Marshal(n)
	if err == nil {
		_, err = tx.SQL.Exec("INSERT OR REPLACE INTO calls (agent, project, task, id, call) VALUES (?, ?, ?, ?, ?)",
			n.caller.Agent, n.caller.Project, n.caller.Task, n.id, string(document))
	}
	return err
}

func (g *Gateway) keepResult(named *namedCall, r Result) error {
	kept, payload := *named, store.NewPayload(r.JSON)
	kept.Size = r.size()
	if kept.Result, kept.IsError, kept.Typed = payload.Digest, r.IsError, r.Typed; r.Error != nil {
		payload = store.NewPayload(r.Error)
		kept.Result, kept.Error = "", payload.Digest
	}
	return g.Store.Write(func(tx *store.Tx) error {
		return cmp.Or(tx.PutFor(store.CallOwner+kept.Decision.String(), payload), kept.put(tx))
	})
}

// recall returns the outcome of an earlier call, or says that it may be made again.
func (g *Gateway) recall(ctx context.Context, caller Caller, n *namedCall) (v Verdict, again bool, err error) {
	v = Verdict{ID: n.Decision, Decision: policy.Decision{Effect: n.Effect, Findings: n.Findings}, Bundle: n.Bundle, HeldID: n.HeldID}
	v.Result.IsError, v.Result.Typed = n.IsError, n.Typed
	switch {
	case n.Effect == policy.Hold:
		return v, false, nil
	case n.Result != "":
		v.Result.JSON, v.Result.Release, err = g.StoredResult(ctx, caller, n.Result, n.Size)
		return v, false, err
	case n.Error != "":
		v.Result.Error, v.Result.Release, err = g.StoredResult(ctx, caller, n.Error, n.Size)
		return v, false, err
	case n.Retry == RetryAlways:
		return v, true, nil
	}
	// It had no result, or a crash lost that. The ledger may still know how it ended.
	if err := g.Ledger.Flush(); err != nil {
		return Verdict{}, false, err
	}
	row, err := g.Ledger.Get(ctx, n.Decision)
	if err != nil {
		return Verdict{}, false, err
	}
	note := cmp.Or(row.Outcome, &ledger.Outcome{Note: "the gateway stopped while it was running"}).Note
	switch {
	case row.Status == ledger.Done:
		v.Result.JSON, err = json.Marshal(map[string][]textBlock{"content": {{"text", "The call is done, but a restart lost its full result. " + note}}})
		return v, false, err
	case n.Retry == RetryUnlessDone:
		return v, true, nil
	case row.Status == ledger.Failed:
		return v, false, errors.New(note)
	default:
		return v, false, fmt.Errorf("%w: %s", ErrMayHaveRun, note)
	}
}

func (r Result) size() int { return len(r.JSON) + len(r.Error) }

// StoredResult reads a result for an agent, once there is memory for it. Release is as for [Result].
func (g *Gateway) StoredResult(ctx context.Context, caller Caller, digest string, size int) (result []byte, release func(), err error) {
	turn, err := inflight.Load(ctx, inflight.Party{Agent: caller.Agent}, inflight.Unpacked(size))
	if err != nil {
		return nil, nil, err
	}
	if result, err = g.Store.Payload(digest); err != nil {
		turn.End()
		return nil, nil, err
	}
	return result, turn.End, nil
}

type textBlock struct {
	Type string `json:"type"`
	Text string `json:"text"`
}
