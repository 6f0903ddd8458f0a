package policy

import (
	"reflect"

	"github.com/open-policy-agent/opa/v1/ast"

	"remit/gateway/input"
)

var (
	pastKey     = ast.StringTerm("past")
	pastMembers = input.Fields(reflect.TypeFor[input.Past]())
)

// past returns the parts of input.past that could be read.
func (r reads) past() (parts input.PastParts) {
	for i, member := range pastMembers {
		if r.reach(pastKey, ast.StringTerm(member.Key)) {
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
