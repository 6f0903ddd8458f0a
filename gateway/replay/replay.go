// Package replay judges recorded decisions again, each under the bundle that it
// names, and reports any that now come out differently. It works on an export,
// so an auditor need not take the gateway's word for the result.
package replay

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"runtime"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"remit/gateway/client"
	"remit/gateway/policy"
	"remit/gateway/policy/diff"
	"remit/gateway/wire"
)

// Report is the result of a replay.
type Report struct {
	ID        string   `json:"id"` // of the last decision read
	OK        bool     `json:"ok"`
	Same      int      `json:"same"`
	Differing int      `json:"differing"`
	Pruned    int      `json:"pruned"`    // these have no input left to judge
	TimedOut  int      `json:"timed_out"` // these were refused for want of a verdict, so there is none to compare
	Examples  []string `json:"examples"`  // the first few that differ
}

const maxExamples = 20

// Patience is the time limit for an evaluation whose verdict nobody is waiting
// for, so that a busy machine does not show up as a difference.
const Patience = time.Minute

// Run replays samples. It asks the gateway for each bundle that they name.
func Run(ctx context.Context, samples iter.Seq2[diff.Sample, error], c *client.Client) (*Report, error) {
	// Little stays live, so the collector would run every few hundred decisions.
	// This spaces it out, and being untouched, is not resident.
	defer runtime.KeepAlive(make([]byte, 40<<20))
	report := new(Report)
	for v, err := range diff.Compare(ctx, samples, diff.AsRecorded, byOwnBundle(c)) {
		if err != nil {
			return nil, err
		}
		switch report.ID = v.Origin; {
		case v.Pruned:
			report.Pruned++
		case v.Recorded.TimedOut():
			report.TimedOut++
		case v.Old.Equal(v.New):
			report.Same++
		default:
			if report.Differing++; report.Differing <= maxExamples {
				report.Examples = append(report.Examples, "decision "+v.Origin+" was "+describe(v.Old)+", and is now "+describe(v.New))
			}
		}
	}
	report.OK = report.Differing == 0
	return report, nil
}

func describe(d policy.Decision) string { return string(d.Effect) + ": " + policy.Reasons(d.Findings) }

func byOwnBundle(c *client.Client) diff.Judge {
	type load = func() (*policy.Bundle, error)
	recent, _ := lru.New[string, load](16) // it fails only for a size below 1
	return func(ctx context.Context, s diff.Sample) (policy.Decision, error) {
		if s.Recorded.TimedOut() { // and would be as slow again
			return s.Recorded, nil
		}
		bundle, ok := recent.Get(s.Bundle)
		if !ok {
			bundle = sync.OnceValues(func() (*policy.Bundle, error) { return compile(ctx, c, s.Bundle) })
			if first, raced, _ := recent.PeekOrAdd(s.Bundle, bundle); raced {
				bundle = first
			}
		}
		b, err := bundle()
		if err != nil {
			return policy.Decision{}, fmt.Errorf("bundle %.12s, which decision %s names: %w", s.Bundle, s.Origin, err)
		}
		return b.DecideValue(ctx, s.Input, nil), nil
	}
}

func compile(ctx context.Context, c *client.Client, revision string) (*policy.Bundle, error) {
	bundle, err := c.Bundle(ctx, revision)
	if err != nil {
		return nil, err
	}
	files := policy.Files(bundle.Files)
	if files.Digest() != revision {
		return nil, errors.New("the files given for it have another digest")
	}
	b, err := policy.Load(files)
	if err != nil {
		return nil, err
	}
	return b.WithTimeout(Patience), nil
}

// Samples turns the entries of an export into samples, each named by its id.
func Samples(entries iter.Seq2[*wire.Entry, error]) iter.Seq2[diff.Sample, error] {
	return func(yield func(diff.Sample, error) bool) {
		for e, err := range entries {
			if err != nil {
				yield(diff.Sample{}, err)
				return
			}
			if e.Effect != "" && !yield(SampleOf(e), nil) { // a notice has none
				return
			}
		}
	}
}

// SampleOf turns one entry into a sample.
func SampleOf(e *wire.Entry) diff.Sample {
	s := diff.Sample{Origin: e.ID, Bundle: e.Bundle, Recorded: policy.Decision{Effect: policy.Effect(e.Effect)}}
	if e.Input.Kind() == '{' {
		s.Stored = e.Input
	}
	for _, f := range e.Findings {
		s.Recorded.Findings = append(s.Recorded.Findings,
			policy.Finding{Rule: f.Rule, Reason: f.Reason, Approvers: (*policy.Approvers)(f.Approvers), Counted: f.Counted})
	}
	return s
}
