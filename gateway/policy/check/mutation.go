package check

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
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
	cases   []Case
	samples []diff.Sample
}

// A trial is one mutant's run of the tests.
type trial struct {
	Mutant

	invalid  bool
	survived *policy.Bundle
}

func (s suite) mutate(ctx context.Context, siteOnly bool) (*Mutation, error) {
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
	result := new(Mutation)
	for _, t := range trials {
		if err := s.tally(ctx, t, result); err != nil {
			return nil, fmt.Errorf("comparing with the mutant at %v: %w", t.Mutant, err)
		}
	}
	return result, nil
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
		source, _, err := t.source()
		if err != nil {
			return fmt.Errorf("making the mutant at %v: %w", t.Mutant, err)
		}
		switch failed, err := firstFailure(ctx, source, suspects, testsBeside(source, t.File)); {
		case err != nil:
			t.invalid = true
		case failed == "":
			s.tryCases(ctx, t)
		case !slices.Contains(suspects, failed):
			suspects = append(suspects[max(len(suspects)-maxSuspects+1, 0):], failed)
		}
	}
	return ctx.Err()
}

func (s suite) tryCases(ctx context.Context, t *trial) {
	b, err := t.Bundle()
	if err != nil {
		t.invalid = true
	} else if !slices.ContainsFunc(s.cases, func(c Case) bool { return c.run(ctx, b, nil).Status == Failed }) {
		t.survived = b
	}
}

func (s suite) tally(ctx context.Context, t trial, result *Mutation) error {
	switch {
	case t.invalid:
		result.Invalid++
		return nil
	case t.survived == nil:
		result.Noticed++
		return nil
	}
	inputs := diff.Generate(s.bundle, t.survived, s.samples)
	for v, err := range diff.Compare(ctx, inputs, diff.By(s.bundle), diff.By(t.survived.WithTimeout(timeLimit))) {
		if err != nil {
			return err
		}
		if !v.Old.Equal(v.New) || v.Old.HoldFor != v.New.HoldFor {
			example, err := jsonOf(v.Input)
			result.Survivors = append(result.Survivors, Survivor{t.Mutant, example, verdictOf(v.Old), verdictOf(v.New)})
			return err
		}
	}
	result.NoDifference = append(result.NoDifference, t.Mutant)
	return nil
}
