package policy

import (
	"maps"
	"slices"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/topdown"
)

// OPA's index skips a rule whose equalities cannot hold, but it does not look
// into negations, and a rule that fails closed is mostly negation. Every call
// would enter every refusal only to leave it again.
//
// So the index of each set of findings gets a second stage. It tries the plain
// tests of the input that a rule begins with, using OPA's own builtins, and
// skips the rule if they are certainly false. In any doubt it leaves the rule
// to OPA, which alone makes findings. A property test holds every decision
// against OPA without indexes.
func sharpenIndexes(compiler *ast.Compiler) {
	compiler.RuleTree.DepthFirst(func(node *ast.TreeNode) bool {
		if node.Index != nil && len(node.Values) > 0 && node.Values[0].Head.RuleKind() == ast.MultiValue {
			index := sharpIndex{node.Index, map[*ast.Rule]screen{}}
			for _, rule := range node.Values {
				index.screens[rule] = scope{}.screen(rule.Body)
			}
			node.Index = index
		}
		return false
	})
}

type sharpIndex struct {
	ast.RuleIndex
	screens map[*ast.Rule]screen
}

func (x sharpIndex) Lookup(resolver ast.ValueResolver) (*ast.IndexResult, error) {
	result, err := x.RuleIndex.Lookup(resolver)
	if err != nil || len(result.Rules) == 0 {
		return result, err
	}
	if in, err := resolver.Resolve(ast.InputRootRef); err == nil && in != nil { // as any "with" has left it
		f := newFrame(in)
		defer frames.Put(f)
		result.Rules = slices.DeleteFunc(result.Rules, func(rule *ast.Rule) bool { return x.screens[rule](f) == no })
	}
	return result, nil
}

// Screen returns a quick test that says, for most inputs on which a compiled body cannot hold, that it cannot.
func Screen(body ast.Body) (cannotHold func(in ast.Value) bool) {
	s := scope{}.screen(body)
	return func(in ast.Value) bool {
		f := newFrame(in)
		defer frames.Put(f)
		return s(f) == no
	}
}

// A screen says whether the rest of a body holds.
type screen func(*frame) answer

type answer int

const (
	no answer = iota
	yes
	unsure // it has something that only OPA can evaluate, or that errs
)

func always(a answer) screen { return func(*frame) answer { return a } }

// A frame is what screens work on during one lookup.
type frame struct {
	input     ast.Value
	variables [8]ast.Value
	operands  [2]ast.Term
	pointers  [2]*ast.Term
	result    ast.Value
	keep      func(*ast.Term) error // sets result
}

var frames = sync.Pool{New: func() any {
	f := new(frame)
	f.pointers = [2]*ast.Term{&f.operands[0], &f.operands[1]}
	f.keep = func(t *ast.Term) error {
		f.result = t.Value
		return nil
	}
	return f
}}

func newFrame(input ast.Value) *frame {
	f := frames.Get().(*frame) //nolint:errcheck // the pool has nothing else
	f.input = input
	return f
}

// An operand gives the value of a term, or nil where it is undefined.
type operand func(*frame) ast.Value

// scope gives each variable that is bound so far its place in the frame.
type scope map[ast.Var]int

// screen takes a compiled body, in which each call's operands are constants or variables.
func (s scope) screen(body ast.Body) screen {
	if len(body) == 0 {
		return always(yes)
	}
	expr, rest := body[0], body[1:]
	not, isNot := expr.Terms.(*ast.Not)
	term, isTerm := expr.Terms.(*ast.Term)
	switch {
	case expr.Negated || expr.With != nil:
		return always(unsure)
	case isNot:
		return negation(maps.Clone(s).screen(not.Body), s.screen(rest))
	case isTerm: // it holds unless it is undefined or false
		return s.test(ast.NotEqual, []*ast.Term{term, ast.InternedTerm(false)}, rest)
	case expr.IsEquality():
		if v, ok := expr.Operand(0).Value.(ast.Var); ok && s.operand(expr.Operand(0)) == nil {
			return s.binding(v, expr.Operand(1), rest)
		}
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

// binding screens "v = term", and the form that "some v in list" compiles to.
func (s scope) binding(v ast.Var, term *ast.Term, rest ast.Body) screen {
	value, loops := s.operand(term), false
	if ref, ok := term.Value.(ast.Ref); ok && value == nil && len(ref) > 1 {
		key, isVar := ref[len(ref)-1].Value.(ast.Var)
		if _, bound := s[key]; isVar && !bound && key.IsGenerated() && !rest.Vars(ast.VarVisitorParams{}).Contains(key) {
			value, loops = s.operand(ast.NewTerm(ref[:len(ref)-1])), true
		}
	}
	place := len(s)
	if value == nil || place == len(frame{}.variables) {
		return always(unsure)
	}
	s[v] = place
	next := s.screen(rest)
	return func(f *frame) answer {
		if f.variables[place] = value(f); f.variables[place] == nil {
			return no
		}
		if loops {
			return forEach(f, place, next)
		}
		return next(f)
	}
}

// forEach tries next with each element of the list in a variable.
func forEach(f *frame, place int, next screen) answer {
	const longest = 64 // a screen cannot be cancelled
	list, ok := f.variables[place].(*ast.Array)
	if !ok || list.Len() > longest {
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
	call, next := topdown.GetBuiltin(builtin.Name), s.screen(rest)
	return func(f *frame) answer {
		for i, value := range operands {
			if f.operands[i].Value = value(f); f.operands[i].Value == nil {
				return no
			}
		}
		f.result = nil
		switch err := call(topdown.BuiltinContext{}, f.pointers[:len(operands)], f.keep); {
		case err == nil && f.result == ast.Boolean(true):
			return next(f)
		case err == nil && f.result == ast.Boolean(false):
			return no
		default:
			return unsure
		}
	}
}

// operand returns nil for a term that is not a constant, a bound variable or a fixed path in the input.
func (s scope) operand(term *ast.Term) operand {
	switch value := term.Value.(type) {
	case ast.Var:
		if place, ok := s[value]; ok {
			return func(f *frame) ast.Value { return f.variables[place] }
		}
	case ast.Ref:
		if path := value[1:]; value.HasPrefix(ast.InputRootRef) && !slices.ContainsFunc(path, isComputed) {
			return func(f *frame) ast.Value {
				found, _ := f.input.Find(path)
				return found
			}
		}
	default:
		if ast.IsConstant(value) {
			return func(*frame) ast.Value { return value }
		}
	}
	return nil
}

func isComputed(t *ast.Term) bool { return !ast.IsScalar(t.Value) }
