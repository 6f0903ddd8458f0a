package policy

import (
	"slices"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
)

// paths numbers the fixed paths in the input that a bundle's screens read.
type paths []step

// A step leads from one path to a longer one.
type step struct {
	from int // or wholeInput
	key  ast.Ref
}

const wholeInput = -1

// of returns the number of a term that is a fixed path in the input.
func (p *paths) of(term *ast.Term) (path int, ok bool) {
	ref, ok := term.Value.(ast.Ref)
	if !ok || !ref.HasPrefix(ast.InputRootRef) || slices.ContainsFunc(ref[1:], func(t *ast.Term) bool { return !ast.IsScalar(t.Value) }) {
		return 0, false
	}
	path = wholeInput
	for i := 1; i < len(ref); i++ {
		next := step{path, ref[i : i+1]}
		// Numbers that are equal but spelt differently need not find the same thing.
		if path = slices.IndexFunc(*p, func(s step) bool { return s.from == next.from && s.key[0].Value == next.key[0].Value }); path < 0 {
			path, *p = len(*p), append(*p, next)
		}
	}
	return path, true
}

// A screen cannot be cancelled, so past these it leaves the rule to OPA, which can.
const (
	longestList = 64
	maxSteps    = 10_000 // elements of lists and rules of other sets, in one lookup
)

// A frame is what screens work on during one lookup.
type frame struct {
	input     ast.Value
	paths     paths
	found     []found // by path
	sought    []int   // the paths that have been
	variables [16]ast.Value
	operands  [2]ast.Term
	pointers  [2]*ast.Term
	result    ast.Value
	keep      func(*ast.Term) error // sets result
	lookup    *frame                // the outermost, which counts the steps
	steps     int
}

type found struct {
	value  ast.Value
	sought bool
}

var frames = sync.Pool{New: func() any {
	f := new(frame)
	f.pointers = [2]*ast.Term{&f.operands[0], &f.operands[1]}
	f.keep = func(t *ast.Term) error {
		f.result = t.Value
		return nil
	}
	return f
}}

func newFrame(input ast.Value, p paths) *frame {
	f := frames.Get().(*frame) //nolint:errcheck // the pool has nothing else
	f.input, f.paths, f.found = input, p, slices.Grow(f.found[:0], len(p))[:len(p)]
	f.lookup, f.steps = f, 0
	return f
}

// within returns a frame for a part of the same lookup that has another input.
func (f *frame) within(input ast.Value) *frame {
	inner := newFrame(input, f.paths)
	inner.lookup, inner.variables = f.lookup, f.variables
	return inner
}

func (f *frame) spend(steps int) bool {
	f.lookup.steps += steps
	return f.lookup.steps <= maxSteps
}

func (f *frame) release() {
	for _, path := range f.sought {
		f.found[path] = found{}
	}
	f.sought = f.sought[:0]
	frames.Put(f)
}

// at returns what the input has at a path, or nil.
func (f *frame) at(path int) ast.Value {
	if path == wholeInput {
		return f.input
	}
	if !f.found[path].sought {
		f.found[path] = found{member(f.at(f.paths[path].from), f.paths[path].key), true}
		f.sought = append(f.sought, path)
	}
	return f.found[path].value
}

func member(of ast.Value, key ast.Ref) (value ast.Value) {
	switch of := of.(type) {
	case nil:
	case *variant:
		value = of.member(key)
	case ast.Object: // Find would make an error for each missing key
		value = valueOf(of.Get(key[0]))
	default:
		value, _ = of.Find(key)
	}
	return value
}
