// Package search finds the inputs on which two bundles are most likely to disagree.
//
// It evaluates one rule at a time and watches the evaluation. Each comparison
// of a fact with something else suggests moves: edits that put the fact on
// either side of it. A move that takes a rule down a new path is explored in
// turn, so a conjunction is climbed one condition after another.
//
// Once the two versions of a rule differ on an input, the input is isolated:
// edited until some permit fires and nothing else objects, so that the
// difference shows in the decision.
package search

import (
	"context"
	"iter"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"

	"remit/gateway/policy/diff/internal/draft"
	"remit/gateway/policy/diff/internal/outline"
)

// Limits on the search. Effort is counted in evaluations of one rule, with long
// ones counting for several, so that the result does not depend on the machine.
const (
	MaxInputs = 20_000
	MaxSeeds  = 200

	maxEffort     = 1_000_000
	changedEffort = 10_000 // to explore one changed rule
	firstEffort   = 1_000  // to look at each before that, if the rest of the bundle is known
	isolateEffort = 30_000 // after which only a new way of differing is isolated
	frameEffort   = 30_000 // to explore an edited frame
	glanceEffort  = 1_500  // to explore a frame that was not edited, or a rule remote from any change
	holdEffort    = 3_000  // to explore an edited frame from one hold
	exampleEffort = 300    // after which no further permit is tried for a rule that did not change
	turnEffort    = 250    // to spend on one input's moves before others get a turn
	climbEffort   = 1_500  // to make one rule fire, or stop firing

	maxIsolated   = 8  // inputs for each way in which a rule's versions answer
	maxNeighbours = 48 // inputs one move from an isolated one
)

// Input is an input that the search made.
type Input struct {
	Value ast.Object
	Rule  string // the rule that it was made for
}

// Options adjusts a search.
type Options struct {
	Seeds []ast.Value // to start from

	// Malformed allows inputs that break the schema, though only at a fact that an edited rule
	// may be guarding, as by a test of its type. Nothing else shows that such a guard was lost.
	Malformed bool

	// Known spares the search the rules that did not change. It then yields no inputs for those.
	Known Examples
}

// Examples has, for each rule of a bundle, an input on which as little else fires as could be managed.
type Examples map[targetID]ast.Object

// Survey returns the examples of a bundle, and the inputs that a search makes where nothing changed.
func Survey(ctx context.Context, o *outline.Outline) (examples Examples, inputs []Input, _ error) {
	s := newSearch(ctx, o, o)
	s.yield = func(in Input, _ error) bool {
		inputs = append(inputs, in)
		return true
	}
	s.run(nil)
	examples = Examples{}
	for _, t := range s.targets {
		examples[t.targetID] = t.example
	}
	return examples, inputs, s.err
}

// Inputs yields distinct inputs, those for changed rules first.
func Inputs(ctx context.Context, before, after *outline.Outline, opts Options) iter.Seq2[Input, error] {
	return func(yield func(Input, error) bool) {
		s := newSearch(ctx, before, after)
		s.yield, s.malformed, s.known = yield, opts.Malformed, opts.Known
		s.run(completed(opts.Seeds))
		if s.err != nil && !s.stopped {
			yield(Input{}, s.err)
		}
	}
}

// A search belongs to one goroutine.
type search struct {
	evaluator
	targets   []*target
	frame     *target
	malformed bool
	known     Examples // may be nil
	apply     func(ast.Object, ...draft.Edit) (ast.Object, bool)

	bases []ast.Object // for each permit, an input that it alone allows
	alone []ast.Object // for each rule, an input on which it alone fires
	ties  map[tie]int  // how often each could not be parted

	yield   func(Input, error) bool
	yielded map[string]bool
	stopped bool // by the consumer, or at MaxInputs
}

func newSearch(ctx context.Context, before, after *outline.Outline) *search {
	s := &search{evaluator: newEvaluator(ctx), apply: draft.ApplyPlausibly, yielded: map[string]bool{}, ties: map[tie]int{}}
	s.targets, s.frame = targetsOf(before, after)
	s.noteChanges(before.Data, after.Data)
	return s
}

func completed(seeds []ast.Value) []ast.Object {
	var inputs []ast.Object
	for _, seed := range seeds {
		if in, ok := draft.Complete(seed); ok && len(inputs) < MaxSeeds {
			inputs = append(inputs, in)
		}
	}
	return inputs
}

func (s *search) done() bool { return s.stopped || s.err != nil || s.effort > maxEffort }

func (s *search) emit(t *target, in ast.Object) {
	if s.done() {
		return
	}
	if key := in.String(); !s.yielded[key] {
		s.yielded[key] = true
		s.stopped = !s.yield(Input{in, t.name}, nil) || len(s.yielded) == MaxInputs
	}
}

func (s *search) run(seeds []ast.Object) {
	blank, _ := draft.ApplyPlausibly(draft.Blank())
	for _, t := range s.targets {
		if t.permits {
			s.bases = append(s.bases, s.fireAlone(t, append(slices.Clone(s.bases), blank))...)
		}
	}
	s.bases = append(s.bases, blank)
	starts := slices.Concat(seeds, s.bases)
	if s.known != nil { // the caller wants one difference, which a glance at each rule mostly finds
		s.everyWay(s.changedTargets(), func(t *target) { s.contrast(t, starts, firstEffort) })
	}
	s.everyWay(s.changedTargets(), func(t *target) { s.contrast(t, starts, changedEffort) })
	for _, t := range s.targets {
		if !t.permits {
			s.fireAlone(t, s.bases)
		}
	}
	if s.known == nil || s.frame.changed {
		s.everyWay([]*target{s.frame}, s.survey)
	}
	for _, t := range s.targets {
		if !s.spared(t) || len(t.borders) > 0 {
			s.vary(t)
		}
	}
}

func (s *search) spared(t *target) bool { return s.known != nil && (!t.changed || t.remote) }

// changedTargets returns those that may differ, the likelier ones first.
func (s *search) changedTargets() []*target {
	var near, remote []*target
	for _, t := range s.targets {
		if t.remote {
			remote = append(remote, t)
		} else if t.changed {
			near = append(near, t)
		}
	}
	return append(near, remote...)
}

// everyWay runs a step for each target with inputs that the gateway could build. For those
// that were edited, it runs it again with all that fit the schema, and perhaps with malformed ones.
func (s *search) everyWay(targets []*target, step func(*target)) {
	for _, t := range targets {
		step(t)
	}
	s.apply = draft.Apply
	for _, t := range targets {
		if t.edited {
			step(t)
		}
	}
	s.retype = true
	for _, t := range targets {
		if s.malformed && (t.guarded || t.edited && t.dormant()) {
			step(t)
		}
	}
	s.apply, s.retype = draft.ApplyPlausibly, false
}

// fireAlone returns an input on which t fires and as little else does, if it finds one.
func (s *search) fireAlone(t *target, starts []ast.Object) []ast.Object {
	if s.spared(t) {
		t.example = s.known[t.targetID]
	} else if fired, ok := s.climb(t, starts, answers.fires, nil); ok {
		t.example = s.isolate(t, fired)
	}
	if t.example == nil {
		return nil
	}
	s.alone = append(s.alone, t.example)
	return []ast.Object{t.example}
}

// contrast explores a changed rule, and isolates the inputs on which its versions differ.
func (s *search) contrast(t *target, starts []ast.Object, effort int) {
	isolated := map[answers]int{}
	end := s.effort + isolateEffort
	if t.remote {
		effort = min(effort, glanceEffort)
	}
	for p := range s.explore(t, starts, effort, nil) {
		s.emit(t, p.in)
		t.spoke = t.spoke || p.before != ""
		if p.differ() && isolated[p.answers] < maxIsolated && (isolated[p.answers] == 0 || s.effort < end) {
			isolated[p.answers]++
			if in := s.isolate(t, p.in); isolated[p.answers] == 1 {
				t.borders = append(t.borders, in)
			}
		}
	}
}

// survey explores the frame, whose answer is the decision itself.
func (s *search) survey(frame *target) {
	effort := glanceEffort
	if frame.edited {
		effort = frameEffort
	}
	for p := range s.explore(frame, s.alone, effort, nil) {
		s.emit(frame, p.in)
	}
	// What clears one hold is no news for the next, which may be the one that has a permit behind it.
	for _, t := range s.targets {
		if frame.edited && t.holds && t.example != nil {
			for p := range s.explore(frame, []ast.Object{t.example}, holdEffort, nil) {
				s.emit(frame, p.in)
			}
		}
	}
}

// vary emits the neighbours of the inputs that were isolated for t.
func (s *search) vary(t *target) {
	for _, in := range append(t.borders, t.example) {
		if in == nil || s.done() {
			continue
		}
		moves := s.movesFrom(t, s.probe(t, in), true)
		for _, m := range moves[:min(len(moves), maxNeighbours)] {
			if next, ok := s.apply(in, m...); ok {
				s.emit(t, next)
			}
		}
	}
}
