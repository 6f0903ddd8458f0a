package policy

import (
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"
)

// A screen says whether the rest of a body holds. It tries the plain tests that
// the body begins with, using OPA's own builtins, and gives up at anything else.
type screen func(*frame) answer

type answer int

const (
	no answer = iota
	yes
	unsure // it has something that only OPA can evaluate, or that errs
)

func always(a answer) screen { return func(*frame) answer { return a } }

// Screen returns a quick test that says, for most inputs on which a compiled body cannot hold, that it cannot.
func Screen(body ast.Body) (cannotHold func(in ast.Value) bool) {
	var read paths
	s := scope{paths: &read}.screen(body)
	return func(in ast.Value) bool {
		f := newFrame(in, read)
		defer f.release()
		return s(f) == no
	}
}

// A scope is what a screen knows at one point of a body.
type scope struct {
	program   *program // nil if other rules are not to be followed
	paths     *paths
	variables []ast.Var // those that are bound, by their place in the frame
	depth     int       // of the other rules that were followed to get here
	gives     *ast.Term // the value, within the body of such a rule
}

// screen takes a compiled body, in which each call's operands are constants or variables.
func (s scope) screen(body ast.Body) screen {
	if len(body) == 0 && s.gives != nil {
		return s.give()
	} else if len(body) == 0 {
		return always(yes)
	}
	expr, rest := body[0], body[1:]
	not, isNot := expr.Terms.(*ast.Not)
	term, isTerm := expr.Terms.(*ast.Term)
	v, from := s.assignment(expr)
	switch {
	case from != nil:
		return s.binding(v, from, expr.With, rest)
	case !isPlain(expr):
		return always(unsure)
	case isNot:
		inside := s
		inside.gives = nil
		return negation(inside.screen(not.Body), s.screen(rest))
	case isTerm: // it holds unless it is undefined or false
		return s.test(ast.NotEqual, []*ast.Term{term, ast.InternedTerm(false)}, rest)
	case expr.IsEquality():
		return s.test(ast.Equal, expr.Operands(), rest)
	case expr.IsCall():
		return s.test(tests[expr.Operator().String()], expr.Operands(), rest)
	default:
		return always(unsure)
	}
}

func negation(negated, rest screen) screen {
	return func(f *frame) answer {
		switch negated(f) {
		case no:
			return rest(f)
		case yes:
			return no
		default:
			return unsure
		}
	}
}

// assignment reads an expression that gives a new variable a term's value, or a call's. For any other it returns no term.
func (s scope) assignment(expr *ast.Expr) (v ast.Var, from *ast.Term) {
	terms, isCall := expr.Terms.([]*ast.Term)
	if !isCall || expr.Negated {
		return "", nil
	}
	last := len(terms) - 1
	to, from := terms[last], ast.CallTerm(terms[:last]...)
	if expr.IsEquality() {
		to, from = terms[1], terms[2]
	}
	if v, isVar := to.Value.(ast.Var); isVar && !slices.Contains(s.variables, v) {
		return v, from
	}
	return "", nil
}

// binding screens "v = term", and the form that "some v in list" compiles to.
func (s scope) binding(v ast.Var, term *ast.Term, withs []*ast.With, rest ast.Body) screen {
	value, loops := s.operand(term), false
	if ref, ok := term.Value.(ast.Ref); ok && value == nil && len(ref) > 1 {
		key, isVar := ref[len(ref)-1].Value.(ast.Var)
		if isVar && !slices.Contains(s.variables, key) && key.IsGenerated() && !uses(rest, key) {
			value, loops = s.operand(ast.NewTerm(ref[:len(ref)-1])), true
		}
	}
	place := len(s.variables)
	if value = s.under(withs, value); value == nil || place == len(frame{}.variables) {
		return always(unsure)
	}
	s.variables = append(slices.Clip(s.variables), v)
	next := s.screen(rest)
	return func(f *frame) (a answer) {
		switch f.variables[place], a = value(f); {
		case a != yes:
			return a
		case loops:
			return forEach(f, place, next)
		default:
			return next(f)
		}
	}
}

// forEach tries next with each element of the list in a variable.
func forEach(f *frame, place int, next screen) answer {
	if set, ok := f.variables[place].(ast.Set); ok && set.Len() == 0 {
		return no
	}
	list, ok := f.variables[place].(*ast.Array)
	if !ok || list.Len() > longestList || !f.spend(list.Len()) {
		return unsure
	}
	for i := range list.Len() {
		if f.variables[place] = list.Elem(i).Value; next(f) != no {
			return unsure
		}
	}
	return no
}

// tests are the builtins that a screen may call. Each gives true or false.
var tests = func() map[string]*ast.Builtin {
	byName := map[string]*ast.Builtin{}
	for _, b := range []*ast.Builtin{
		ast.Equal, ast.NotEqual, ast.LessThan, ast.LessThanEq, ast.GreaterThan, ast.GreaterThanEq, ast.Member,
		ast.IsString, ast.IsNumber, ast.IsArray, ast.IsObject, ast.StartsWith, ast.EndsWith, ast.Contains, ast.RegexMatch,
	} {
		byName[b.Name] = b
	}
	return byName
}()

func (s scope) test(builtin *ast.Builtin, terms []*ast.Term, rest ast.Body) screen {
	if builtin == nil || len(terms) != builtin.Decl.Arity() { // one more would take the result
		return always(unsure)
	}
	operands := make([]operand, len(terms))
	for i, term := range terms {
		if operands[i] = s.operand(term); operands[i] == nil {
			return always(unsure)
		}
	}
	call, next := callOf(builtin), s.screen(rest)
	return func(f *frame) (a answer) {
		var values [2]ast.Value // not yet in the frame, which an operand's own tests use
		for i, value := range operands {
			if values[i], a = value(f); a != yes {
				return a
			} else if isVariant(values[i]) {
				return unsure
			}
		}
		f.operands[0].Value, f.operands[1].Value = values[0], values[1]
		if a = call(f); a != yes {
			return a
		}
		return next(f)
	}
}

// callOf returns a screen that calls a test with the frame's operands.
func callOf(builtin *ast.Builtin) screen {
	if builtin == ast.Equal || builtin == ast.NotEqual { // most tests, and this is all that those builtins do
		return func(f *frame) answer {
			if f.pointers[0].Equal(f.pointers[1]) == (builtin == ast.Equal) {
				return yes
			}
			return no
		}
	}
	call, arity := topdown.GetBuiltin(builtin.Name), builtin.Decl.Arity()
	return func(f *frame) answer {
		f.result = nil
		switch err := call(topdown.BuiltinContext{}, f.pointers[:arity], f.keep); {
		case err == nil && f.result == ast.Boolean(true):
			return yes
		case err == nil && f.result == ast.Boolean(false):
			return no
		default:
			return unsure
		}
	}
}
