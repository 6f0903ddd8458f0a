package outline

import (
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
)

// DataChange is a difference at one place in two bundles' data. Between two
// lists it has the elements that came and went, and otherwise whole values.
type DataChange struct {
	Path           []*ast.Term
	Removed, Added []*ast.Term
}

// DataChanges lists the differences between two documents, in order of path.
// Two lists that differ only in order or repeats are given whole.
func DataChanges(before, after ast.Value) []DataChange {
	return dataChanges(nil, ast.NewTerm(before), ast.NewTerm(after))
}

func dataChanges(path []*ast.Term, before, after *ast.Term) []DataChange {
	if before.Equal(after) {
		return nil
	}
	if keys := keysOfBoth(before, after); len(keys) > 0 {
		var changes []DataChange
		for _, key := range keys {
			changes = append(changes, dataChanges(append(slices.Clip(path), key), member(before, key), member(after, key))...)
		}
		return changes
	}
	if was, is := elements(before), elements(after); was != nil && is != nil && was.Compare(is) != 0 {
		return []DataChange{{path, was.Diff(is).Slice(), is.Diff(was).Slice()}}
	}
	return []DataChange{{path, whole(before), whole(after)}}
}

// keysOfBoth returns the keys of two terms, if each is an object or absent.
func keysOfBoth(before, after *ast.Term) []*ast.Term {
	keys := ast.NewSet()
	for _, term := range slices.Concat(whole(before), whole(after)) {
		object, ok := term.Value.(ast.Object)
		if !ok {
			return nil
		}
		object.Foreach(func(key, _ *ast.Term) { keys.Add(key) })
	}
	return keys.Slice()
}

func member(object, key *ast.Term) *ast.Term {
	if object == nil {
		return nil
	}
	return object.Get(key)
}

func elements(term *ast.Term) ast.Set {
	for _, term := range whole(term) {
		if list, ok := term.Value.(*ast.Array); ok {
			set := ast.NewSet()
			list.Foreach(set.Add)
			return set
		}
	}
	return nil
}

func whole(term *ast.Term) []*ast.Term {
	if term == nil {
		return nil
	}
	return []*ast.Term{term}
}
