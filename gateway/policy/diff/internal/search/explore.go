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
	tried map[int][]attempt // by the input's hash

	queues       [combined + 1][]*visit // to go on from, by level
	combinations int                    // taken from the last queue so far
}

// What was new about a probe, from most to least.
const (
	newCode = iota
	newConstant
	combined // only the combination of features, of which there are very many

	maxCombinations = 12
)

// A visit is a probe with the moves from it that are still to try, once they are known.
type visit struct {
	*probe
	moves []move
}

type path struct {
	answers
	features string
}

// explore yields a probe for each path through t that it finds, the starts'
// first. It goes only through inputs that admit accepts.
func (s *search) explore(t *target, starts []ast.Object, effort int, admit func(ast.Object) bool) iter.Seq[*probe] {
	return func(yield func(*probe) bool) {
		x := &exploration{search: s, t: t, admit: admit, seen: map[int]bool{}, paths: map[path]bool{}, tried: map[int][]attempt{}}
		for in := range x.candidates(starts) {
			if s.done() || effort <= 0 {
				return
			}
			before := s.effort
			p := x.tryOnce(in)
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
		for v := x.pop(); v != nil; v = x.pop() {
			for end := x.effort + turnEffort; len(v.moves) > 0 && x.effort < end; v.moves = v.moves[1:] {
				if in, ok := x.apply(v.in, v.moves[0]...); ok && !yield(in) {
					return
				}
			}
			if len(v.moves) > 0 { // so that a long list does not keep a deeper probe waiting
				x.queues[newConstant] = append(x.queues[newConstant], v)
			}
		}
	}
}

func (x *exploration) pop() *visit {
	level := slices.IndexFunc(x.queues[:], func(queue []*visit) bool { return len(queue) > 0 })
	if level == combined {
		x.combinations++
	}
	if level < 0 || x.combinations > maxCombinations {
		return nil
	}
	v := x.queues[level][0]
	if x.queues[level] = x.queues[level][1:]; v.moves == nil {
		v.moves = x.movesFrom(x.t, v.probe, level == newCode)
	}
	return v
}

// An attempt is an input that was tried, and what that took.
type attempt struct {
	in     ast.Object
	effort int
}

// tryOnce passes over an input that other moves have led to already. It counts
// the effort again, so that the repeats save time instead of prolonging the search.
func (x *exploration) tryOnce(in ast.Object) *probe {
	for _, earlier := range x.tried[in.Hash()] {
		if earlier.in.Compare(in) == 0 {
			x.effort += earlier.effort
			return nil
		}
	}
	before := x.effort
	p := x.try(in)
	x.tried[in.Hash()] = append(x.tried[in.Hash()], attempt{in, x.effort - before})
	return p
}

// try returns the probe of an input if it takes a new path, and queues it.
func (x *exploration) try(in ast.Object) *probe {
	p := x.probe(x.t, in)
	level, numbers := combined, []int(nil)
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
	x.queues[level] = append(x.queues[level], &visit{probe: p})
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
