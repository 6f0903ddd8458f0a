package policy

import (
	"iter"
	"math/bits"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
)

// OPA's index skips a rule whose equalities cannot hold, but it does not look
// into negations, and a rule that fails closed is mostly negation. Every call
// would enter every refusal only to leave it again.
//
// So each set of findings gets a sharper index. It only ever skips a rule that
// certainly cannot hold, and remembers nothing between calls. OPA evaluates the
// rest, and alone makes findings. A property test holds every decision against
// OPA without indexes.
func sharpenIndexes(compiler *ast.Compiler, data map[string]any) {
	top := scope{program: newProgram(compiler, data), paths: new(paths)}
	compiler.RuleTree.DepthFirst(func(node *ast.TreeNode) bool {
		if isSet(node) {
			if all, err := node.Index.AllRules(nil); err == nil {
				node.Index = newSharpIndex(node.Index, all, top)
			}
		}
		return false
	})
	if node := compiler.RuleTree.Find(Entrypoint); node != nil && len(node.Values) == 1 && node.Values[0].Else != nil {
		node.Index = newBranchIndex(node.Index, node.Values[0], top)
	}
}

func isSet(node *ast.TreeNode) bool {
	return node != nil && node.Index != nil && len(node.Values) > 0 && node.Values[0].Head.RuleKind() == ast.MultiValue
}

// A sharpIndex first sieves the rules by the names that they open with, such
// as a kind and a tool, and then screens those that are left.
type sharpIndex struct {
	ast.RuleIndex
	all     *ast.IndexResult
	paths   *paths
	sieves  []sieve
	screens []screen // in the order of all.Rules
}

// A sieve has the rules that can hold for each text at one path of the input.
type sieve struct {
	path      int
	byText    map[ast.String]ruleSet
	otherwise ruleSet
}

// A ruleSet has a bit for each rule.
type ruleSet []uint64

func (s ruleSet) add(rule int) { s[rule/64] |= 1 << (rule % 64) }

func newSharpIndex(plain ast.RuleIndex, all *ast.IndexResult, top scope) *sharpIndex {
	x := &sharpIndex{RuleIndex: plain, all: all, paths: top.paths}
	var wanted []map[int][]ast.String
	for _, rule := range all.Rules {
		names, rest := openingNames(rule.Body, x.paths)
		wanted, x.screens = append(wanted, names), append(x.screens, top.screen(rest))
	}
	for path := range *x.paths {
		if slices.ContainsFunc(wanted, func(names map[int][]ast.String) bool { return names[path] != nil }) {
			x.sieves = append(x.sieves, newSieve(path, wanted))
		}
	}
	return x
}

// openingNames returns the texts to which a compiled body's first tests confine paths of the input,
// and the rest of the body.
func openingNames(body ast.Body, known *paths) (map[int][]ast.String, ast.Body) {
	names := map[int][]ast.String{}
	for len(body) > 0 && body[0].IsEquality() && isPlain(body[0]) {
		left, right, rest := body[0].Operand(0), body[0].Operand(1), body[1:]
		texts := ast.NewSet(right)
		if v, isVar := left.Value.(ast.Var); isVar && len(rest) > 0 && isMembership(rest[0], left) && !uses(rest[1:], v) {
			texts, _ = rest[0].Operand(1).Value.(ast.Set) // "path in {…}" takes two expressions
			left, rest = right, rest[1:]
		}
		path, ok := known.of(left)
		if !ok || texts == nil || texts.Until(isNotText) || names[path] != nil {
			break
		}
		names[path], body = []ast.String{}, rest
		texts.Foreach(func(t *ast.Term) { names[path] = append(names[path], t.Value.(ast.String)) }) //nolint:errcheck // just checked
	}
	return names, body
}

func uses(body ast.Body, v ast.Var) bool { return body.Vars(ast.VarVisitorParams{}).Contains(v) }

func isPlain(e *ast.Expr) bool { return !e.Negated && e.With == nil }

func isMembership(e *ast.Expr, member *ast.Term) bool {
	return isPlain(e) && e.IsCall() && e.Operator().Equal(ast.Member.Ref()) && len(e.Operands()) == 2 && e.Operand(0).Equal(member)
}

func newSieve(path int, wanted []map[int][]ast.String) sieve {
	s := sieve{path, map[ast.String]ruleSet{}, make(ruleSet, (len(wanted)+63)/64)}
	for rule, names := range wanted {
		if names[path] == nil {
			s.otherwise.add(rule)
		}
	}
	for rule, names := range wanted {
		for _, text := range names[path] {
			if s.byText[text] == nil {
				s.byText[text] = slices.Clone(s.otherwise)
			}
			s.byText[text].add(rule)
		}
	}
	return s
}

func (x *sharpIndex) Lookup(resolver ast.ValueResolver) (*ast.IndexResult, error) {
	in, err := resolver.Resolve(ast.InputRootRef) // as any "with" has left it
	if err != nil || in == nil {
		return x.RuleIndex.Lookup(resolver)
	}
	result := ast.IndexResultPool.Get()
	clear(result.Else)
	*result = ast.IndexResult{Rules: result.Rules[:0], Else: result.Else, Kind: x.all.Kind, OnlyGroundRefs: x.all.OnlyGroundRefs}
	f, doubtful := newFrame(in, *x.paths), false
	defer f.release()
	for rule, a := range x.candidates(f) {
		result.Rules, doubtful = append(result.Rules, rule), doubtful || a == unsure
	}
	if !doubtful {
		return result, nil
	}
	// A rule that errs must be skipped wherever stock OPA would skip it.
	plain, err := x.RuleIndex.Lookup(resolver)
	if err == nil {
		plain.Rules = slices.DeleteFunc(plain.Rules, func(rule *ast.Rule) bool { return !slices.Contains(result.Rules, rule) })
	}
	ast.IndexResultPool.Put(result)
	return plain, err
}

// candidates yields the rules that may hold for a frame's input.
func (x *sharpIndex) candidates(f *frame) iter.Seq2[*ast.Rule, answer] {
	return func(yield func(*ast.Rule, answer) bool) {
		for i, word := range x.sieve(f, make(ruleSet, 0, 8)) {
			for ; word != 0; word &= word - 1 {
				rule := i*64 + bits.TrailingZeros64(word)
				if a := x.screens[rule](f); a != no && !yield(x.all.Rules[rule], a) {
					return
				}
			}
		}
	}
}

func (x *sharpIndex) sieve(f *frame, left ruleSet) ruleSet {
	for n := len(x.screens); n > 0; n -= 64 {
		left = append(left, 1<<min(n, 64)-1)
	}
	for _, s := range x.sieves {
		passing := s.otherwise
		if text, ok := f.at(s.path).(ast.String); ok && s.byText[text] != nil {
			passing = s.byText[text]
		}
		for i := range left {
			left[i] &= passing[i]
		}
	}
	return left
}
