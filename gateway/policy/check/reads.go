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
	r := reader{names: aliasesOf(rule)}
	for _, branch := range branches(rule) {
		r.walk(branch.Body)
		r.walk(branch.Head)
	}
	return r.reads
}

type reader struct {
	names aliases
	reads []read
}

func (r *reader) walk(node any) { ast.NewGenericVisitor(r.visit).Walk(node) }

// visit reports whether it has dealt with all that is below x.
func (r *reader) visit(x any) bool {
	t, _ := x.(*ast.Term)
	if expr, ok := x.(*ast.Expr); ok {
		if call, ok := expr.Terms.([]*ast.Term); ok {
			t = ast.CallTerm(call...).SetLocation(expr.Location)
		}
	}
	// A variable on its own was read where it was assigned.
	if t == nil || isVariable(t) || r.names.path(t) == nil {
		return false
	}
	r.reads = append(r.reads, read{r.names.path(t), t.Location})
	get, isGet := t.Value.(ast.Call)
	if isGet {
		r.walk(get[2]) // the key and the default, but not the whole object
		r.walk(get[3])
	}
	return isGet
}

func isVariable(t *ast.Term) bool {
	_, ok := t.Value.(ast.Var)
	return ok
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
