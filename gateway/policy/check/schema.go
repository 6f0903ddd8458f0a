package check

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"

	"remit/gateway/input"
)

var inputSchema = sync.OnceValue(input.JSONSchema)

// A strayKey is a step of a path that the input's schema does not have.
type strayKey struct {
	path    ast.Ref // below input
	index   int
	allowed []string
}

func (s *strayKey) String() string {
	key, _ := textOf(s.path[s.index])
	return fmt.Sprintf("%v has no member %q%s", ast.InputRootRef.Concat(s.path[:s.index]), key, oneOf(key, s.allowed))
}

// schemaAt returns the schema of a path below input. It is nil where the schema
// has nothing to say, as for arguments.
func schemaAt(path ast.Ref) (*input.Schema, *strayKey) {
	s := inputSchema()
	for i, step := range path {
		s = alternatives(s)[0]
		key, isText := textOf(step)
		switch {
		case s.Items != nil:
			s = s.Items
		case !isText || s.Properties == nil:
			return nil, nil
		case s.Properties[key] == nil:
			return nil, &strayKey{path, i, slices.Sorted(maps.Keys(s.Properties))}
		default:
			s = s.Properties[key]
		}
	}
	return s, nil
}

// alternatives returns the schemas that a value may meet, null last.
func alternatives(s *input.Schema) []*input.Schema {
	if len(s.AnyOf) > 0 {
		return s.AnyOf
	}
	return []*input.Schema{s}
}

// A field is one value within an input, at any depth.
type field struct {
	path  ast.Ref // below input
	value ast.Value
}

// fieldsOf lists all that is within a value, each container before its content.
func fieldsOf(v ast.Value) []field {
	var fields []field
	var visit func(path ast.Ref, v ast.Value)
	enter := func(path ast.Ref, step, inner *ast.Term) {
		path = path.Append(step)
		fields = append(fields, field{path, inner.Value})
		visit(path, inner.Value)
	}
	visit = func(path ast.Ref, v ast.Value) {
		if object, ok := v.(ast.Object); ok {
			for _, key := range object.Keys() {
				enter(path, key, object.Get(key))
			}
		}
		for i, element := range elementsOf(v) {
			enter(path, ast.InternedTerm(i), element)
		}
	}
	visit(nil, v)
	return fields
}
