package search

import (
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
)

// isolate edits an input until t decides it: t answers as before, one permit
// fires, and nothing else does. It emits each attempt and returns the best.
func (s *search) isolate(t *target, in ast.Object) ast.Object {
	pinned := pins{{t, s.ask(t, in)}}
	backs := pinned[0].answers.backedBy
	best, fewest := in, len(s.targets)
	end := s.effort + exampleEffort
	for _, permit := range s.permitsFor(t, in, backs) {
		if !t.changed && s.effort > end {
			break
		}
		permitted, ok := in, true
		if permit != t {
			permitted, ok = s.climb(permit, []ast.Object{in}, backs, s.keeps(pinned))
		}
		if !ok {
			continue
		}
		quiet, left := s.silence(permitted, append(pinned, pin{permit, s.ask(permit, permitted)}))
		if s.emit(t, quiet); left < fewest {
			best, fewest = quiet, left
		}
		if left == 0 && (!pinned[0].answers.differ() || s.decidedDifferently(quiet)) {
			return quiet
		}
	}
	if !t.permits { // a hold needs no permit to show
		quiet, _ := s.silence(best, pinned)
		s.emit(t, quiet)
	}
	return best
}

// backedBy reports whether a permit fires where it is needed: under each version that has no objection.
func (a answers) backedBy(permit answers) bool {
	return permit.fires() && (a.before != "" || permit.before != "") && (a.after != "" || permit.after != "")
}

// decidedDifferently reports whether a difference got through the frame, which
// may pass over a rule for some inputs, as it does site rules for offers.
func (s *search) decidedDifferently(in ast.Object) bool {
	both := *s.frame
	both.changed = true
	return s.ask(&both, in).differ()
}

// permitsFor lists the permits to try, starting with those that fire already.
func (s *search) permitsFor(t *target, in ast.Object, backs func(answers) bool) []*target {
	if t.permits {
		return []*target{t}
	}
	var firing, others []*target
	for _, permit := range s.targets {
		switch {
		case !permit.permits:
		case backs(s.ask(permit, in)):
			firing = append(firing, permit)
		default:
			others = append(others, permit)
		}
	}
	return append(firing, others...)
}

// A pin is an answer that further edits must keep.
type pin struct {
	*target
	answers answers
}

type pins []pin

func (p pins) has(t *target) bool {
	return slices.ContainsFunc(p, func(p pin) bool { return p.target == t })
}

func (s *search) keeps(pinned pins) func(ast.Object) bool {
	pinned = slices.Clone(pinned)
	return func(in ast.Object) bool {
		i := slices.IndexFunc(pinned, func(p pin) bool { return s.ask(p.target, in) != p.answers })
		if i > 0 { // the next input is likely to break the same one
			pinned[0], pinned[i] = pinned[i], pinned[0]
		}
		return i < 0
	}
}

// silence stops the rules that are not pinned from firing, one by one, and says
// how many it could not stop, ties aside. A rule once stopped is pinned, so it cannot go round in circles.
func (s *search) silence(in ast.Object, pinned pins) (_ ast.Object, left int) {
	stuck := map[*target]bool{}
	for !s.done() {
		loud, quiet := s.divide(in, pinned, stuck)
		if loud == nil {
			break
		}
		both := tie{pinned[0], pin{loud, s.ask(loud, in)}}
		if s.ties[both] >= maxUntyings {
			stuck[loud] = true
			continue
		}
		next, ok := s.climb(loud, []ast.Object{in}, answers.silent, s.keeps(slices.Concat(pinned, quiet)))
		if !ok { // then at the price of setting off another
			next, ok = s.climb(loud, []ast.Object{in}, answers.silent, s.keeps(pinned))
		}
		if ok {
			in, pinned = next, append(slices.Clip(pinned), pin{target: loud})
			continue
		}
		stuck[loud] = true
		if left++; both[0].answers.differ() && both[1].answers.differ() {
			s.ties[both]++
		}
	}
	return in, left
}

// A tie is two rules that one change makes differ together, as when a refusal
// becomes a hold. After a few vain attempts, the search stops trying to part them.
type tie [2]pin

const maxUntyings = 2

// divide returns the next rule to silence, and those that are silent.
func (s *search) divide(in ast.Object, pinned pins, stuck map[*target]bool) (loud *target, quiet pins) {
	for _, t := range s.targets {
		switch {
		case pinned.has(t) || stuck[t]:
		case s.ask(t, in).silent():
			quiet = append(quiet, pin{target: t})
		case loud == nil:
			loud = t
		}
	}
	return loud, quiet
}
