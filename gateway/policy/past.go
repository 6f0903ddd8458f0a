package policy

import (
	"reflect"

	"github.com/open-policy-agent/opa/v1/ast"

	"remit/gateway/input"
)

var (
	pastKey     = ast.StringTerm("past")
	pastMembers = input.Fields(reflect.TypeFor[input.Past]())

	stockPackage = ast.MustParseRef("data.remit.stock")
)

// pastRead returns the parts of input.past that some rules could read. Where
// that cannot be told, as when the input is passed on whole, it is all of them.
func pastRead(rules map[string]*ast.Module) (parts input.PastParts) {
	for _, module := range rules {
		var visitor *ast.GenericVisitor
		visitor = ast.NewGenericVisitor(func(node any) bool {
			var call ast.Call
			switch node := node.(type) {
			case ast.Ref:
				parts |= pastAt(node)
			case *ast.With: // whose target is written, not read
				visitor.Walk(node.Value)
				return true
			case ast.Call:
				call = node
			}
			switch {
			case onInput(call, ast.ObjectGet):
				parts |= pastAt(ast.InputRootRef.Concat(keysIn(call[2])))
			case onInput(call, ast.ObjectRemove) && module.Package.Path.Equal(stockPackage): // for the site's rules, which are read too
			default:
				return false
			}
			visitor.Walk(ast.Args(call[2:]))
			return true
		})
		visitor.Walk(module)
	}
	return parts
}

func onInput(call ast.Call, builtin *ast.Builtin) bool {
	return len(call) > 2 && builtin.Ref().Equal(call[0].Value) && ast.InputRootRef.Equal(call[1].Value)
}

// keysIn returns the path that object.get takes its second operand for.
func keysIn(key *ast.Term) (keys []*ast.Term) {
	path, ok := key.Value.(*ast.Array)
	if !ok {
		return []*ast.Term{key}
	}
	path.Foreach(func(step *ast.Term) { keys = append(keys, step) })
	return keys
}

// pastAt returns the parts that a reference could lead to, or through.
func pastAt(ref ast.Ref) (parts input.PastParts) {
	couldBe := func(step int, key *ast.Term) bool {
		return len(ref) <= step || !ast.IsScalar(ref[step].Value) || ref[step].Equal(key)
	}
	if len(ref) == 0 || !ref[0].Equal(ast.InputRootDocument) || !couldBe(1, pastKey) {
		return 0
	}
	for i, member := range pastMembers {
		if couldBe(2, ast.StringTerm(member.Key)) {
			parts |= 1 << i
		}
	}
	return parts
}

// LacksPast reports whether the rules read a part of the past that an input should
// have and has not, as when it was recorded under a bundle that did not look back.
func (b *Bundle) LacksPast(in ast.Value) bool {
	if b.LooksBack == 0 {
		return false
	}
	kind, _ := in.Find(ast.Ref{ast.StringTerm("kind")})
	if name, ok := kind.(ast.String); !ok || !input.Kind(name).HasPast() {
		return false
	}
	for i, member := range pastMembers {
		if _, err := in.Find(ast.Ref{pastKey, ast.StringTerm(member.Key)}); err != nil && b.LooksBack&(1<<i) != 0 {
			return true
		}
	}
	return false
}
