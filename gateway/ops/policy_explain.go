package ops

import (
	"cmp"
	"context"
	"errors"

	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway/policy"
	"remit/gateway/policy/check"
	"remit/gateway/policy/diff"
	"remit/gateway/reload"
	"remit/gateway/replay"
	"remit/gateway/wire"
)

// Tried is what a bundle makes of a call that was only imagined.
type Tried struct {
	check.Explanation

	Roster int64
	Input  jsontext.Value
}

// Try judges a call under the roster in force and the bundle that ref names. It records and runs nothing.
func (s Session) Try(ctx context.Context, ref string, trial check.Trial) (*Tried, error) {
	for _, operation := range []string{"policy.read", "roster.read"} { // the input shows the roster
		if err := s.allow(ctx, reading(operation, "")); err != nil {
			return nil, err
		}
	}
	activation, err := s.activationAt(ref)
	if err != nil {
		return nil, err
	}
	snapshot := s.Gateway.Roster()
	trial.Time = cmp.Or(trial.Time, s.Gateway.Now())
	in, err := trial.Input(snapshot)
	if err != nil {
		return nil, InvalidError{err}
	}
	guide, err := s.Reloader.Archive.Guide(ctx, activation, true)
	if err != nil {
		return nil, err
	}
	text, err := check.JSON(in)
	return &Tried{guide.Explain(ctx, in), snapshot.Revision, text}, err
}

// RecordedDecision is a decision as the ledger has it.
type RecordedDecision struct {
	*wire.Entry

	ShowsPolicy bool // whether the person may read the rules, and not only what they said

	session Session
	sample  diff.Sample
}

// RecordedDecision opens a decision for whoever may read it in the ledger.
func (s Session) RecordedDecision(ctx context.Context, id int64) (*RecordedDecision, error) {
	entry, err := s.Entry(ctx, id)
	if err != nil {
		return nil, err
	} else if entry.Effect == "" { // a notice
		return nil, notFound("decision", entry.ID)
	}
	return &RecordedDecision{entry, s.May(ctx, "policy.read", ""), s, replay.SampleOf(entry)}, nil
}

// Grounds returns the findings that were recorded.
func (d *RecordedDecision) Grounds() (grounds []check.Grounds) {
	for _, f := range d.sample.Recorded.Findings {
		grounds = append(grounds, check.Grounds{Finding: f})
	}
	return grounds
}

// Replayed is a recorded decision, judged again. Without [RecordedDecision.ShowsPolicy]
// it has effects and the recorded findings, and nothing else of either bundle.
type Replayed struct {
	check.Explanation

	Pruned   bool // there is no input left to judge
	TimedOut bool // there was no verdict to compare with
	Agrees   bool // the bundle that decided it says again what the ledger has

	Today       policy.Decision // by the bundle in force, on the same input
	TodayBundle string
	Differs     bool // in effect, rules or terms
	TodayBlind  bool // that bundle reads a past that was not recorded
}

// A larger input takes too long to parse for someone who will not wait.
const maxQuickInput = 64 << 10

// Replay judges the stored input again. Unless told to wait, it may return [reload.ErrNotReady].
func (d *RecordedDecision) Replay(ctx context.Context, wait bool) (*Replayed, error) {
	if !wait && len(d.sample.Stored) > maxQuickInput {
		return nil, reload.ErrNotReady
	}
	activation, err := d.session.Gateway.Activation(d.Bundle)
	if err != nil {
		return nil, err
	}
	guide, err := d.session.Reloader.Archive.Guide(ctx, activation, wait)
	if err != nil {
		if !d.ShowsPolicy && !errors.Is(err, reload.ErrNotReady) {
			err = errors.New("the bundle that decided it cannot be loaded") // the cause may quote it
		}
		return nil, err
	}
	r := &Replayed{Pruned: d.sample.Stored == nil, TimedOut: d.sample.Recorded.TimedOut()}
	if r.Pruned || r.TimedOut {
		r.Explanation = check.Explanation{Revision: d.Bundle, Effect: d.sample.Recorded.Effect}
		for _, f := range d.sample.Recorded.Findings {
			r.Findings = append(r.Findings, guide.Locate(f))
		}
	} else if err := d.judge(ctx, guide, r); err != nil {
		return nil, err
	}
	if !d.ShowsPolicy {
		r.Findings, r.Closest, r.Today = d.Grounds(), nil, policy.Decision{Effect: r.Today.Effect}
	}
	return r, nil
}

func (d *RecordedDecision) judge(ctx context.Context, guide *check.Guide, r *Replayed) error {
	in, err := policy.ParseInput(d.sample.Stored)
	if err != nil {
		return err
	}
	active := d.session.Gateway.Bundle()
	then := guide.Bundle.WithTimeout(replay.Patience).DecideValue(ctx, in, nil)
	r.Explanation, r.Agrees = guide.Explain(ctx, in), then.Equal(d.sample.Recorded)
	r.Today, r.TodayBundle = active.WithTimeout(replay.Patience).DecideValue(ctx, in, nil), active.Revision
	r.TodayBlind = active.LacksPast(in)
	r.Differs = diff.Verdicts{Sample: diff.Sample{Input: in}, Old: then, New: r.Today}.Shift() != diff.Same
	return nil
}
