package policy

import "github.com/open-policy-agent/opa/v1/ast"

// The stock rules ask on every call what the site's rules would say of an offer:
// "with input as" an object made by object.remove and object.union. Making it
// costs more than the rest of the decision, so a screen only notes the edits.

// A variant is an object with some members taken out, or replaced. Only paths
// can be read from it; a screen gives up at any other use.
type variant struct {
	ast.Value // the object, or another variant
	without   ast.Set
	with      ast.Object
}

func (v *variant) member(key ast.Ref) ast.Value {
	if v.without != nil && v.without.Contains(key[0]) {
		return nil
	} else if v.with != nil && v.with.Get(key[0]) != nil {
		return member(v.with, key)
	}
	return member(v.Value, key)
}

func isVariant(v ast.Value) bool {
	_, is := v.(*variant)
	return is
}

// edit returns the operand for object.remove with a set, or object.union with an object of scalars.
func (s scope) edit(builtin ast.Ref, terms []*ast.Term) operand {
	if len(terms) != 2 || !ast.IsConstant(terms[1].Value) {
		return nil
	}
	without, _ := terms[1].Value.(ast.Set)
	with, _ := terms[1].Value.(ast.Object)
	removes := without != nil && builtin.Equal(ast.ObjectRemove.Ref())
	replaces := with != nil && builtin.Equal(ast.ObjectUnion.Ref()) && !with.Until(func(_, v *ast.Term) bool { return !ast.IsScalar(v.Value) })
	original := s.operand(terms[0])
	if original == nil || !removes && !replaces {
		return nil
	}
	return func(f *frame) (ast.Value, answer) {
		value, a := original(f)
		if _, isObject := value.(ast.Object); a == yes && !isObject && !isVariant(value) {
			return nil, unsure
		}
		return &variant{value, without, with}, a
	}
}

// under returns an operand as it is under an expression's "with", or nil unless that replaces just the input.
func (s scope) under(withs []*ast.With, value operand) operand {
	if len(withs) == 0 || value == nil {
		return value
	}
	replacement := s.operand(withs[0].Value)
	if len(withs) > 1 || replacement == nil || !withs[0].Target.Equal(ast.NewTerm(ast.InputRootRef)) {
		return nil
	}
	return func(f *frame) (ast.Value, answer) {
		in, a := replacement(f)
		if a != yes {
			return nil, unsure
		}
		inner := f.within(in)
		defer inner.release()
		return value(inner)
	}
}
