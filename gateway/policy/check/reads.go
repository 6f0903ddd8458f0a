package check

import "github.com/open-policy-agent/opa/v1/ast"

// A read is a place where a rule looks at the input, at data or at another rule.
type read struct {
	path ast.Ref
	at   *ast.Location
}

// readsOf lists a rule's reads in the order of its source, however they are
// spelt: directly, through a variable or with object.get.
func readsOf(rule *ast.Rule) []read {
	var reads []read
	names := aliasesOf(rule)
	note := func(t *ast.Term) {
		if _, isVariable := t.Value.(ast.Var); isVariable {
			return // the read is where it was assigned
		}
		if path := names.path(t); path != nil {
			reads = append(reads, read{path, t.Location})
		}
	}
	for _, branch := range branches(rule) {
		for _, part := range []any{branch.Body, branch.Head} {
			ast.WalkTerms(part, func(t *ast.Term) bool {
				note(t)
				return false
			})
		}
		ast.WalkExprs(branch.Body, func(expr *ast.Expr) bool {
			if call, ok := expr.Terms.([]*ast.Term); ok {
				note(ast.CallTerm(call...).SetLocation(expr.Location))
			}
			return false
		})
	}
	return reads
}

// anyIndex is a step of a path that could be any key or index.
var anyIndex = ast.VarTerm("_")

// aliases holds the variables of a rule that stand for a path.
type aliases map[ast.Var]ast.Ref

func aliasesOf(rule *ast.Rule) aliases {
	names := aliases{}
	bind := func(name *ast.Term, path ast.Ref) {
		if v, ok := name.Value.(ast.Var); ok {
			if earlier, rebound := names[v]; rebound && !earlier.Equal(path) {
				path = nil // one name in two scopes
			}
			names[v] = path
		}
	}
	elementOf := func(collection *ast.Term) ast.Ref {
		if path := names.path(collection); path != nil {
			return path.Append(anyIndex)
		}
		return nil
	}
	ast.WalkExprs(rule, func(expr *ast.Expr) bool {
		switch terms := expr.Terms.(type) {
		case []*ast.Term:
			if expr.IsAssignment() {
				bind(terms[1], names.path(terms[2]))
			}
		case *ast.Every:
			bind(terms.Value, elementOf(terms.Domain))
		case *ast.SomeDecl:
			if in, ok := terms.Symbols[0].Value.(ast.Call); ok {
				bind(in[len(in)-2], elementOf(in[len(in)-1]))
			}
		}
		return false
	})
	return names
}

// path returns the path from input or data that a term stands for, or nil.
func (a aliases) path(t *ast.Term) ast.Ref {
	switch v := t.Value.(type) {
	case ast.Var:
		return a[v]
	case ast.Ref:
		if ast.RootDocumentNames.Contains(v[0]) {
			return v
		}
		if base := a.path(v[0]); base != nil {
			return base.Concat(v[1:])
		}
	case ast.Call:
		if !invokes(v, ast.ObjectGet) {
			break
		}
		if base := a.path(v[1]); base.HasPrefix(ast.InputRootRef) {
			if _, isPath := v[2].Value.(*ast.Array); isPath {
				return base.Concat(elementsOf(v[2].Value))
			}
			return base.Append(v[2])
		}
	}
	return nil
}
