package draft

import (
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
)

const maxShrinks = 400

// Shrink returns the smallest input that it finds, in a bounded number of tries,
// for which keep still holds. A plausible input stays plausible.
func Shrink(in ast.Object, keep func(ast.Object) bool) ast.Object {
	s := shrinker{in: in, keep: keep, apply: Apply}
	if Plausible(in) {
		s.apply = ApplyPlausibly
	}
	s.members(nil)
	return s.in
}

type shrinker struct {
	in    ast.Object
	keep  func(ast.Object) bool
	apply func(ast.Object, ...Edit) (ast.Object, bool)
	tries int
}

// members goes from last to first, so that a removal moves nothing that is still to come.
func (s *shrinker) members(path Path) {
	var keys []*ast.Term
	for key := range Members(path.Get(s.in)) {
		keys = append(keys, key)
	}
	for _, key := range slices.Backward(keys) {
		child := path.Child(key)
		if s.tries >= maxShrinks || child.Get(s.in) == nil || s.try(Edit{Path: child}) {
			continue
		}
		for slices.ContainsFunc(smaller(child.Get(s.in)), func(v ast.Value) bool { return s.try(Edit{Path: child, Value: v}) }) {
			continue
		}
		s.members(child)
	}
}

func (s *shrinker) try(e Edit) bool {
	next, ok := s.apply(s.in, e)
	if !ok || s.tries >= maxShrinks || next.StringLength() >= s.in.StringLength() {
		return false
	}
	if s.tries++; !s.keep(next) {
		return false
	}
	s.in = next
	return true
}

// Texts up to this long are names, which tell a reader more than a shorter text would.
const longestName = 64

// smaller returns the halves of a list or a long text.
func smaller(v ast.Value) []ast.Value {
	switch v := v.(type) {
	case ast.String:
		if runes := []rune(v); len(runes) > longestName {
			return []ast.Value{ast.String("x"), ast.String(runes[:len(runes)/2]), ast.String(runes[len(runes)/2:])}
		}
	case *ast.Array:
		if elements := Elements(v); len(elements) > 2 {
			return []ast.Value{ast.NewArray(elements[:len(elements)/2]...), ast.NewArray(elements[len(elements)/2:]...)}
		}
	}
	return nil
}
