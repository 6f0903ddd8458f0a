package check

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/open-policy-agent/opa/v1/ast"
	"golang.org/x/sync/errgroup"

	"remit/gateway/policy"
	"remit/gateway/policy/diff"
)

// Mutation is what came of breaking a bundle in every way that [Mutants] knows.
type Mutation struct {
	Noticed   int        `json:"noticed"`   // by some test
	Invalid   int        `json:"invalid"`   // they do not compile
	Survivors []Survivor `json:"survivors"` // unnoticed, though they decide some input differently

	// Unnoticed, and alike on every input that was tried, which is no proof that they are harmless.
	NoDifference []Mutant `json:"no_difference"`
}

// Survivor is a break that no test notices, with an input that a new test could use.
type Survivor struct {
	Mutant

	Input  jsontext.Value `json:"input"`
	Before Verdict        `json:"before"`
	After  Verdict        `json:"after"`
}

func (s Survivor) String() string {
	before, after := s.Before.String(), s.After.String()
	if before == after {
		return fmt.Sprintf("%v: %s changes in its reason, approvers or time to wait", s.Mutant, before)
	}
	return fmt.Sprintf("%v: %s becomes %s", s.Mutant, before, after)
}

// A suite is a bundle whose tests pass.
type suite struct {
	bundle  *policy.Bundle
	tests   *ast.Compiler // its rules and Rego tests
	cases   []Case
	samples []diff.Sample // with its decisions

	inputs map[string][]diff.Sample // those of Rego tests, by the first to use each
}

// A trial is one mutant's run of the tests.
type trial struct {
	Mutant

	invalid  bool
	survived *policy.Bundle
	differs  *Survivor
}

func (s suite) mutate(ctx context.Context, siteOnly bool) (*Mutation, error) {
	s.inputs = map[string][]diff.Sample{}
	for _, sample := range s.samples {
		if test := testNamed(s.tests.Modules, sample.Origin); test != "" {
			s.inputs[test] = append(s.inputs[test], sample)
		}
	}
	var trials []trial
	for m := range Mutants(s.bundle) {
		if !siteOnly || strings.HasPrefix(m.File, policy.SiteFolder) {
			trials = append(trials, trial{Mutant: m})
		}
	}
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for batch := range slices.Chunk(trials, batchSize) {
		workers.Go(func() error { return s.try(ctx, batch) })
	}
	if err := workers.Wait(); err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(trials, func(t trial) bool { return t.survived != nil }) {
		return tally(trials), nil
	}
	calls, err := diff.NewBaseline(ctx, s.bundle, s.samples)
	if err != nil {
		return nil, err
	}
	for i := range trials {
		if t := &trials[i]; t.survived != nil {
			workers.Go(func() error { return t.seekDifference(ctx, calls) })
		}
	}
	if err := workers.Wait(); err != nil {
		return nil, err
	}
	return tally(trials), nil
}

// Neighbouring mutants tend to fail the same few tests, so a worker takes a
// batch of them and starts each with the tests that last noticed one.
const (
	batchSize   = 64
	maxSuspects = 3
)

func (s suite) try(ctx context.Context, batch []trial) error {
	var suspects []string
	for i := 0; i < len(batch) && ctx.Err() == nil; i++ {
		t := &batch[i]
		b, err := t.Bundle()
		if t.invalid = err != nil; t.invalid {
			continue
		}
		tests := s.tests
		if t.index != inData {
			tests = policy.Relink(tests, t.File, t.index, b.Compiler().Modules[t.File].Rules[t.index])
		}
		switch failed, err := firstFailure(ctx, newRunner(tests, b.Source.Data), s.likeliest(ctx, t.Mutant, b, suspects)); {
		case err != nil:
			return fmt.Errorf("testing the mutant at %v: %w", t.Mutant, err)
		case failed != "" && !slices.Contains(suspects, failed):
			suspects = append(suspects[max(len(suspects)-maxSuspects+1, 0):], failed)
		case failed == "" && !slices.ContainsFunc(s.cases, func(c Case) bool { return c.run(ctx, b, nil).Status == Failed }):
			t.survived = b
		}
	}
	return ctx.Err()
}

// likeliest yields groups of tests that may notice a mutant. Judging the tests' inputs
// costs a tenth of running the tests, and tells which of them see another decision.
func (s suite) likeliest(ctx context.Context, m Mutant, broken *policy.Bundle, suspects []string) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		beside, reaches := testsBeside(s.tests.Modules, m.File), m.Reach(ctx, broken)
		differs := func(sample diff.Sample) bool {
			return reaches(sample.Input) && !broken.DecideValue(ctx, sample.Input, nil).Equal(sample.Recorded)
		}
		tried := map[string]bool{}
		for _, test := range slices.Concat(suspects, beside, slices.Sorted(maps.Keys(s.inputs))) {
			if !tried[test] && slices.ContainsFunc(s.inputs[test], differs) && !yield([]string{test}) {
				return
			}
			tried[test] = true
		}
		_ = yield(suspects) && yield(beside)
	}
}

// seekDifference looks for an input that a surviving mutant decides differently.
func (t *trial) seekDifference(ctx context.Context, calls *diff.Baseline) error {
	for v, err := range calls.Compare(ctx, t.survived) {
		if err != nil {
			return fmt.Errorf("comparing with the mutant at %v: %w", t.Mutant, err)
		}
		if !v.Old.Equal(v.New) || v.Old.HoldFor != v.New.HoldFor {
			example, err := JSON(v.Input)
			t.differs = &Survivor{t.Mutant, example, verdictOf(v.Old), verdictOf(v.New)}
			return err
		}
	}
	return nil
}

func tally(trials []trial) *Mutation {
	result := new(Mutation)
	for _, t := range trials {
		switch {
		case t.invalid:
			result.Invalid++
		case t.survived == nil:
			result.Noticed++
		case t.differs != nil:
			result.Survivors = append(result.Survivors, *t.differs)
		default:
			result.NoDifference = append(result.NoDifference, t.Mutant)
		}
	}
	return result
}
