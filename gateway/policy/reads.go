package policy

import (
	"reflect"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"

	"remit/gateway/input"
)

// reads are the references by which a bundle's rules could reach into the input.
// Two parts of an input are dear to make, the past and the arguments, and what
// no reference leads to is left out of them. Where the input is passed on whole,
// the reference is to all of it.
type reads []ast.Ref

// readsOf takes compiled rules, in which imports are resolved and each builtin's name means that builtin.
func readsOf(compiled Modules) (found reads) {
	for _, module := range compiled {
		narrowed := narrowedIn(module)
		var visitor *ast.GenericVisitor
		visitor = ast.NewGenericVisitor(func(node any) bool {
			switch node := node.(type) {
			case *ast.Expr:
				if v, ok := givenInput(node); ok && narrowed[v] != nil {
					found = append(found, narrowed[v]...)
					return true
				}
			case *ast.With:
				target, _ := node.Target.Value.(ast.Ref)
				if !target.HasPrefix(ast.InputRootRef) && !target.HasPrefix(ast.DefaultRootRef) { // a replaced object.get could read anything
					found = append(found, ast.InputRootRef)
				} else if target.Equal(ast.InputRootRef) { // which is written, not read
					visitor.Walk(node.Value)
					return true
				}
			case ast.Ref:
				if node.HasPrefix(ast.InputRootRef) {
					found = append(found, node)
				}
			}
			return false
		})
		visitor.Walk(module)
	}
	return found
}

// givenInput returns the variable of "v = input", which the compiler puts before a call that takes the input.
func givenInput(e *ast.Expr) (v ast.Var, ok bool) {
	if e.IsEquality() && isPlain(e) && ast.InputRootRef.Equal(e.Operand(1).Value) {
		v, ok = e.Operand(0).Value.(ast.Var)
	}
	return v, ok
}

// narrowedIn finds the variables whose one use is in object.get or object.remove,
// and says what that would read if the variable were the input.
func narrowedIn(module *ast.Module) map[ast.Var]reads {
	narrowed, mentions := map[ast.Var]reads{}, mentionsIn(module)
	ast.WalkExprs(module, func(e *ast.Expr) bool {
		if !e.IsCall() || len(e.Operands()) < 2 {
			return false
		}
		v, isVar := e.Operand(0).Value.(ast.Var)
		if !isVar || mentions[v] != 2 { // once where it is bound, and once here
			return false
		}
		switch {
		case e.Operator().Equal(ast.ObjectGet.Ref()):
			narrowed[v] = reads{ast.InputRootRef.Concat(keysIn(e.Operand(1)))}
		case e.Operator().Equal(ast.ObjectRemove.Ref()):
			narrowed[v] = allBut(e.Operand(1))
		}
		return false
	})
	return narrowed
}

func mentionsIn(module *ast.Module) map[ast.Var]int {
	mentions := map[ast.Var]int{}
	count := func(v ast.Var) bool {
		mentions[v]++
		return false
	}
	ast.WalkVars(module, count)
	for _, rule := range module.Rules {
		ast.WalkVars(rule.Head.Reference, count) // which OPA's walk leaves out
	}
	return mentions
}

// keysIn returns the path that object.get takes its second operand for.
func keysIn(key *ast.Term) (keys []*ast.Term) {
	path, ok := key.Value.(*ast.Array)
	if ok {
		path.Foreach(func(step *ast.Term) { keys = append(keys, step) })
	} else if ast.IsScalar(key.Value) { // anything else may turn out to be a path
		keys = append(keys, key)
	}
	return keys
}

// allBut returns a reference to each member of the input that is not certainly in a set.
func allBut(removed *ast.Term) (left reads) {
	set, _ := removed.Value.(ast.Set)
	for _, field := range input.Fields(reflect.TypeFor[input.Input]()) {
		if key := ast.StringTerm(field.Key); set == nil || !set.Contains(key) {
			left = append(left, ast.InputRootRef.Append(key))
		}
	}
	return left
}

// reach reports whether some reference could lead to a path in the input, or through it.
func (r reads) reach(path ...*ast.Term) bool {
	return slices.ContainsFunc(r, func(ref ast.Ref) bool {
		for i, key := range path[:min(len(path), len(ref)-1)] {
			if ast.IsScalar(ref[i+1].Value) && !ref[i+1].Equal(key) {
				return false
			}
		}
		return true
	})
}

// A selection is some of a call's arguments, by name.
type selection struct {
	all   bool
	names map[string]bool
}

// arguments returns those that could be read.
func (r reads) arguments() selection {
	s := selection{names: map[string]bool{}}
	for _, ref := range r {
		if !(reads{ref}).reach(argsKey) {
			continue
		}
		if len(ref) < 3 || isNotText(ref[2]) {
			return selection{all: true}
		}
		s.names[string(ref[2].Value.(ast.String))] = true //nolint:errcheck // just checked
	}
	return s
}

// from returns the selected arguments in OPA's form.
func (s selection) from(args *input.Args) *ast.Term {
	if s.all {
		return ast.NewTerm(ast.MustInterfaceToValue(args.Values())) // they came from JSON
	} else if len(s.names) == 0 {
		return ast.InternedEmptyObject
	}
	var items []item
	for name, value := range args.Values() {
		if s.names[name] {
			items = append(items, ast.Item(ast.StringTerm(name), ast.NewTerm(ast.MustInterfaceToValue(value))))
		}
	}
	return ast.ObjectTerm(items...)
}
