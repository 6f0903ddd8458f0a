package search

import (
	"cmp"
	"encoding/binary"
	"iter"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
)

// A probe is one watched evaluation of a target.
type probe struct {
	answers
	in     ast.Object
	traces []*trace // by version
}

func (e *evaluator) probe(t *target, in ast.Object) *probe {
	p := &probe{in: in}
	root := ast.NewTerm(in)
	places := placesIn(root)
	p.answers = t.each(func(v version) string {
		watch := newTrace(v, root, places)
		p.traces = append(p.traces, watch)
		answer := e.answer(v, root, watch)
		e.effort += watch.events / eventsPerEffort
		return answer
	})
	return p
}

const eventsPerEffort = 100

// An exploration remembers the paths through a target that it has taken.
type exploration struct {
	*search
	t     *target
	admit func(ast.Object) bool // may be nil

	seen  map[int]bool // features
	paths map[path]bool
	// Probes to go on from: those that reached new code, those that compared
	// with a new constant, and those that only combined what others did.
	queues [3][]*probe
}

type path struct {
	answers
	features string
}

// explore yields a probe for each path through t that it finds, the starts'
// first. It goes only through inputs that admit accepts.
func (s *search) explore(t *target, starts []ast.Object, effort int, admit func(ast.Object) bool) iter.Seq[*probe] {
	return func(yield func(*probe) bool) {
		x := &exploration{search: s, t: t, admit: admit, seen: map[int]bool{}, paths: map[path]bool{}}
		for in := range x.candidates(starts) {
			if s.done() || effort <= 0 {
				return
			}
			before := s.effort
			p := x.try(in)
			if effort -= s.effort - before; p != nil && !yield(p) {
				return
			}
		}
	}
}

// candidates yields the starts, then the neighbours of whatever gets queued.
func (x *exploration) candidates(starts []ast.Object) iter.Seq[ast.Object] {
	return func(yield func(ast.Object) bool) {
		for _, in := range starts {
			if !yield(in) {
				return
			}
		}
		for p, level := x.pop(); p != nil; p, level = x.pop() {
			for _, m := range x.movesFrom(x.t, p, level == 0) {
				if in, ok := x.apply(p.in, m...); ok && !yield(in) {
					return
				}
			}
		}
	}
}

func (x *exploration) pop() (*probe, int) {
	for level, queue := range x.queues {
		if len(queue) > 0 {
			x.queues[level] = queue[1:]
			return queue[0], level
		}
	}
	return nil, 0
}

// try returns the probe of an input if it takes a new path, and queues it.
func (x *exploration) try(in ast.Object) *probe {
	p := x.probe(x.t, in)
	level, numbers := len(x.queues)-1, []int(nil)
	for _, trace := range p.traces {
		for _, f := range trace.features {
			n := x.number(f)
			if numbers = append(numbers, n); !x.seen[n] {
				level = min(level, f.level())
			}
		}
	}
	taken := path{p.answers, pack(numbers)}
	if x.paths[taken] || x.admit != nil && !x.admit(in) {
		return nil
	}
	x.paths[taken] = true
	for _, n := range numbers {
		x.seen[n] = true
	}
	x.queues[level] = append(x.queues[level], p)
	return p
}

func (e *evaluator) number(f feature) int {
	e.features[f] = cmp.Or(e.features[f], len(e.features)+1)
	return e.features[f]
}

func pack(numbers []int) string {
	slices.Sort(numbers)
	var packed []byte
	for _, n := range slices.Compact(slices.Clone(numbers)) {
		packed = binary.AppendVarint(packed, int64(n))
	}
	return string(packed)
}

// climb returns the first input that it finds on which t answers as wanted.
func (s *search) climb(t *target, starts []ast.Object, wanted func(answers) bool, admit func(ast.Object) bool) (ast.Object, bool) {
	for p := range s.explore(t, starts, climbEffort, admit) {
		if wanted(p.answers) {
			return p.in, true
		}
	}
	return nil, false
}
