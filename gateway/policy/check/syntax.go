package check

import (
	"bytes"
	"encoding/json"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/tester"

	"remit/gateway/plain"
)

// A place identifies a piece of source across copies and compilations.
type place struct {
	file     string
	row, col int
}

func placeOf(at *ast.Location) place {
	if at == nil {
		return place{}
	}
	return place{at.File, at.Row, at.Col}
}

// after reports whether p comes later than q, in one file.
func (p place) after(q place) bool { return p.row > q.row || p.row == q.row && p.col > q.col }

// rulesOf yields the rules of some modules in order of file and line, tests aside.
func rulesOf(modules map[string]*ast.Module) iter.Seq[*ast.Rule] {
	return func(yield func(*ast.Rule) bool) {
		for _, file := range slices.Sorted(maps.Keys(modules)) {
			for _, rule := range modules[file].Rules {
				if !isTest(rule) && !yield(rule) {
					return
				}
			}
		}
	}
}

// branches returns a rule and its else branches.
func branches(rule *ast.Rule) []*ast.Rule {
	var all []*ast.Rule
	for ; rule != nil; rule = rule.Else {
		all = append(all, rule)
	}
	return all
}

func nameOf(rule *ast.Rule) string { return rule.Head.Ref()[0].String() }

func isTest(rule *ast.Rule) bool {
	return strings.HasPrefix(strings.TrimPrefix(nameOf(rule), "todo_"), tester.TestPrefix)
}

// label names a rule for people: by the id of its finding, if it has one.
func label(rule *ast.Rule) string {
	for _, finding := range findingsOf(rule) {
		if id, ok := member(finding, "rule"); ok {
			return id
		}
	}
	return nameOf(rule)
}

// findingsOf returns the findings that a rule spells out: the object in the
// head of a permit, hold or refuse rule, and any object with a rule and a reason.
func findingsOf(rule *ast.Rule) []*ast.Term {
	var findings []*ast.Term
	ast.WalkTerms(rule, func(t *ast.Term) bool {
		object, ok := t.Value.(ast.Object)
		if ok && (t == rule.Head.Key && addsFindings(rule) || has(object, "rule") && has(object, "reason")) {
			findings = append(findings, t)
		}
		return false
	})
	return findings
}

func addsFindings(rule *ast.Rule) bool {
	return slices.Contains([]string{Permits, Holds, Refuses}, nameOf(rule))
}

func has(object ast.Object, key string) bool { return object.Get(ast.StringTerm(key)) != nil }

// member returns the text that an object has under key.
func member(t *ast.Term, key string) (string, bool) {
	object, ok := t.Value.(ast.Object)
	if !ok || !has(object, key) {
		return "", false
	}
	return textOf(object.Get(ast.StringTerm(key)))
}

func textOf(t *ast.Term) (string, bool) {
	s, ok := t.Value.(ast.String)
	return string(s), ok
}

func unquoted(v ast.Value) string {
	if s, ok := v.(ast.String); ok {
		return string(s)
	}
	return v.String()
}

// keysOf returns those keys of an object that are text.
func keysOf(object ast.Object) []string {
	var keys []string
	for _, key := range object.Keys() {
		if s, ok := textOf(key); ok {
			keys = append(keys, s)
		}
	}
	return keys
}

// elementsOf returns the elements of an array or set, and nil for anything else.
func elementsOf(v ast.Value) []*ast.Term {
	var elements []*ast.Term
	switch v := v.(type) {
	case ast.Set:
		elements = slices.Clone(v.Slice())
	case *ast.Array:
		v.Foreach(func(t *ast.Term) { elements = append(elements, t) })
	}
	return elements
}

// callsIn returns the calls below a node, infix operators included.
func callsIn(node ast.Node) []ast.Call {
	var calls []ast.Call
	ast.NewGenericVisitor(func(x any) bool {
		switch x := x.(type) {
		case *ast.Expr:
			if terms, ok := x.Terms.([]*ast.Term); ok {
				calls = append(calls, terms)
			}
		case ast.Call:
			calls = append(calls, x)
		}
		return false
	}).Walk(node)
	return calls
}

// invokes reports whether a call is of one of the builtins.
func invokes(call ast.Call, builtins ...*ast.Builtin) bool {
	return slices.ContainsFunc(builtins, func(b *ast.Builtin) bool { return call[0].Value.Compare(b.Ref()) == 0 })
}

func sourceOf(at *ast.Location) string { return excerpt(plain.Collapse(string(at.Text)), maxValue) }

// JSON writes a value of OPA's, with its numbers as they are.
func JSON(v ast.Value) ([]byte, error) {
	native, err := ast.JSON(v)
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	enc := json.NewEncoder(&text) // OPA's numbers are of this package's type
	enc.SetEscapeHTML(false)
	err = enc.Encode(native)
	return bytes.TrimSpace(text.Bytes()), err
}
