package model

import (
	"context"
	"errors"
	"net/http"

	"remit/gateway"
	"remit/gateway/budget"
	"remit/gateway/door/internal/problem"
	"remit/gateway/door/model/internal/format"
	"remit/gateway/inflight"
	"remit/gateway/input"
	"remit/gateway/ledger"
	"remit/gateway/mask"
	"remit/gateway/roster"
	"remit/gateway/store"
)

// A call is one request to a model, as a [gateway.Action].
type call struct {
	*door
	w       http.ResponseWriter
	caller  gateway.Caller
	request *format.Request

	// What it was planned on.
	snapshot    *roster.Snapshot
	provider    *roster.Provider // nil if the agent has no model
	priced      bool
	ask         budget.Ask
	reservation *budget.Reservation
	parsed      *inflight.Turn // until it is sent
	room        inflight.Reply

	body      []byte // as judged and sent
	key       string
	mask      mask.Masker // for a provider that repeats the key, as some do in an error
	answering bool        // whether the caller has had a status
}

var errRosterChanged = errors.New("the roster changed after the call was priced")

// do reserves the call's cost and sends it down the one path. It waits for its
// turn first, so that it is judged under the roster and bundle of after the wait.
func (c *call) do(ctx context.Context) (verdict gateway.Verdict, err error) {
	for {
		if c.reservation, err = c.budget.Reserve(ctx, c.caller, c.plan); err != nil {
			return verdict, err
		}
		if verdict, err = c.judge(ctx); !errors.Is(err, errRosterChanged) {
			return verdict, err
		}
	}
}

func (c *call) judge(ctx context.Context) (gateway.Verdict, error) {
	defer c.release() // unless it was settled
	return c.g.Do(ctx, c.caller, c)
}

// plan works out what the call could use, under the roster as it is now.
func (c *call) plan() budget.Ask {
	c.snapshot, c.priced, c.ask = c.g.Roster(), false, budget.Ask{Name: c.request.Model, HourCache: c.request.HourCache}
	ask := &c.ask
	if e, _ := c.snapshot.Engagement(c.caller.Agent, c.caller.Project); e != nil {
		ask.Limit = e.Budget
	}
	if c.provider, _ = c.snapshot.ProviderOf(c.caller.Agent); c.provider != nil {
		ask.Name = c.provider.ID + ":" + c.request.Model
		ask.Model, c.priced = c.provider.Models[c.request.Model]
	}
	ask.Input, ask.Output = c.request.InputTokens(ask.Model.Context), c.request.Output
	if _, most := ask.Model.Limits(); ask.Output == 0 || ask.Model.MaxOutput > 0 && ask.Output > int64(most) {
		ask.Output = int64(most)
	}
	ask.LeastOutput = min(c.request.LeastOutput, ask.Output)
	return *ask
}

// Facts describes the request as it will be sent.
func (c *call) Facts(_ context.Context, s *roster.Snapshot) (gateway.Facts, error) {
	if s != c.snapshot {
		return gateway.Facts{}, errRosterChanged
	}
	r, reserved := c.request, c.reservation
	c.body = r.Body(reserved.Output)
	return gateway.Facts{
		Facts: input.Facts{Kind: input.KindModel, Spend: &reserved.Before, Model: &input.Model{
			Name: c.ask.Name, Format: r.Name, Stream: r.Stream, Digest: store.Digest(c.body), Size: len(c.body),
			Priced: c.priced, InputTokens: c.ask.Input, OutputTokens: reserved.Output, Cost: int64(reserved.Cost),
			ProviderTools: r.ProviderTools, Fetches: r.Fetches, Unbounded: r.Unbounded, Unknown: r.Unknown, Betas: r.Betas,
		}},
		Commit:    func(tx *store.Tx, id ledger.ID) error { return reserved.Commit(tx, int64(id)) },
		Malformed: c.prepare(),
	}, nil
}

// prepare finds the provider's key, or says why the call has nowhere to go.
func (c *call) prepare() (err error) {
	switch p := c.provider; {
	case p == nil:
		return problem.New(http.StatusBadRequest, "agent %s has no model in the team file", c.caller.Agent)
	case p.Format != c.request.Name:
		return problem.New(http.StatusBadRequest, "provider %s has the format %s, and this request is in %s", p.ID, p.Format, c.request.Name)
	case p.Secret != "":
		if c.key, err = c.g.Store.Secret(p.Secret); errors.Is(err, store.ErrNotFound) {
			return problem.New(http.StatusFailedDependency, "provider %s has no key; an administrator sets it with remit secret set %s", p.ID, p.Secret)
		}
		const shortest = 8 // anything shorter stands in for a key, and would match by chance
		if len(c.key) >= shortest {
			c.mask = mask.New(c.key)
		}
	}
	return err
}
