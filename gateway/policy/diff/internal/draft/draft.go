// Package draft makes and edits inputs that fit the input's schema.
//
// An input is an [ast.Object] that is never changed: an edit returns a new one
// that shares what it did not touch. Within one input no two places hold the
// same *ast.Term, so whoever watches an evaluation can tell where a value is from.
package draft

import (
	"iter"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
)

// Path leads to a place in an input, by keys and indexes.
type Path []*ast.Term

// At returns the path made of some keys.
func At(keys ...string) Path {
	path := make(Path, len(keys))
	for i, key := range keys {
		path[i] = ast.StringTerm(key)
	}
	return path
}

// Child returns the path that goes on from p.
func (p Path) Child(keys ...*ast.Term) Path { return slices.Concat(p, keys) }

// Within reports whether p leads to a place inside the one that outer leads to.
func (p Path) Within(outer Path) bool {
	return len(outer) < len(p) && ast.Ref(p).HasPrefix(ast.Ref(outer))
}

// Get returns what is at p, or nil.
func (p Path) Get(in ast.Value) ast.Value {
	value, err := in.Find(ast.Ref(p))
	if err != nil {
		return nil
	}
	return value
}

// String returns the path as a rule would write it after "input.".
func (p Path) String() string {
	return strings.TrimPrefix(ast.InputRootRef.Concat(p).String(), "input.")
}

// Edit puts a value at a path, along with whatever the schema requires on the
// way there. A nil Value removes what is there.
type Edit struct {
	Path  Path
	Value ast.Value
	Force bool // even if the schema does not admit it there
}

// Blank returns the smallest input that fits the schema.
func Blank() ast.Object {
	in, _ := Complete(ast.NewObject())
	return in
}

// Complete returns a copy of value with the required fields that it lacks. It
// fails if value does not fit the schema in any other way.
func Complete(value ast.Value) (ast.Object, bool) {
	in, ok := root.conform(value).(ast.Object)
	return in, ok
}

// Copy returns a value with a term of its own at every place, whether or not it fits the schema.
func Copy(value ast.Value) ast.Value { return new(field).conform(value) }

// Valid reports whether value fits the schema.
func Valid(value ast.Value) bool {
	in, ok := Complete(value)
	return ok && in.Compare(value) == 0
}

// Apply returns the edited input. It fails if an edit does not fit the schema.
func Apply(in ast.Object, edits ...Edit) (_ ast.Object, ok bool) {
	for _, e := range edits {
		if len(e.Path) == 0 {
			return nil, false
		}
		if in, ok = root.put(in, e.Path, e).(ast.Object); !ok {
			return nil, false
		}
	}
	return in, true
}

// put returns container with an edit made at the end of path, or nil if it cannot be.
func (f *field) put(container ast.Value, path Path, e Edit) ast.Value {
	child, value := f.child(path[0].Value), e.Value
	switch {
	case child == nil:
		return nil
	case len(path) > 1:
		value = child.put(path[:1].Get(f.holder(container, path[0])), path[1:], e)
	case value != nil && e.Force:
		value = Copy(value)
	case value != nil:
		value = child.conform(value)
	case child.optional || e.Force:
		return replace(f.holder(container, path[0]), path[0], nil)
	}
	if value == nil {
		return nil
	}
	return replace(f.holder(container, path[0]), path[0], ast.NewTerm(value))
}

// holder returns container if key can go in it, and a new one otherwise.
func (f *field) holder(container ast.Value, key *ast.Term) ast.Value {
	if _, isIndex := key.Value.(ast.Number); isIndex {
		if list, ok := container.(*ast.Array); ok {
			return list
		}
		return ast.NewArray()
	}
	if object, ok := container.(ast.Object); ok {
		return object
	}
	return f.conform(ast.NewObject())
}

// replace returns a container with term at key, or with nothing there if term
// is nil. An index past the end appends.
func replace(container ast.Value, key, term *ast.Term) ast.Value {
	if object, ok := container.(ast.Object); ok {
		items := make([][2]*ast.Term, 0, object.Len()+1)
		object.Foreach(func(k, v *ast.Term) {
			if !k.Equal(key) {
				items = append(items, ast.Item(k, v))
			}
		})
		if term != nil {
			items = append(items, ast.Item(ast.NewTerm(key.Value), term))
		}
		return ast.NewObject(items...)
	}
	elements := Elements(container)
	number, _ := key.Value.(ast.Number)
	i, _ := number.Int()
	i = min(max(i, 0), len(elements))
	before, after := elements[:i], elements[min(i+1, len(elements)):]
	if term == nil {
		return ast.NewArray(slices.Concat(before, after)...)
	}
	return ast.NewArray(slices.Concat(before, []*ast.Term{term}, after)...)
}

// Members yields the keys and members of an array, object or set, in order.
func Members(container ast.Value) iter.Seq2[*ast.Term, *ast.Term] {
	return func(yield func(key, member *ast.Term) bool) {
		switch c := container.(type) {
		case *ast.Array:
			for i := range c.Len() {
				if !yield(ast.InternedTerm(i), c.Elem(i)) {
					return
				}
			}
		case ast.Object:
			c.Until(func(k, v *ast.Term) bool { return !yield(k, v) })
		case ast.Set:
			c.Until(func(v *ast.Term) bool { return !yield(v, v) })
		}
	}
}

// Elements returns the members of an array, object or set.
func Elements(container ast.Value) []*ast.Term {
	var elements []*ast.Term
	for _, member := range Members(container) {
		elements = append(elements, member)
	}
	return elements
}

// Walk visits every place in an input, each container before its members.
func Walk(in ast.Value, visit func(Path, ast.Value)) { walk(nil, in, visit) }

func walk(path Path, container ast.Value, visit func(Path, ast.Value)) {
	for key, member := range Members(container) {
		visit(path.Child(key), member.Value)
		walk(path.Child(key), member.Value, visit)
	}
}
