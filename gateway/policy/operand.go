package policy

import (
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"
)

// An operand gives the value of a term, and says whether it has one.
type operand func(*frame) (ast.Value, answer)

func undefined(*frame) (ast.Value, answer) { return nil, no }

// operand returns nil for a term that is not a constant, a bound variable, a
// fixed path in the input, another rule or an edit of an object.
func (s scope) operand(term *ast.Term) operand {
	if path, ok := s.paths.of(term); ok {
		return func(f *frame) (ast.Value, answer) {
			if value := f.at(path); value != nil {
				return value, yes
			}
			return nil, no
		}
	}
	switch value := term.Value.(type) {
	case ast.Var:
		if place := slices.Index(s.variables, value); place >= 0 {
			return func(f *frame) (ast.Value, answer) { return f.variables[place], yes }
		}
	case ast.Ref:
		if len(value) == 1 {
			return s.operand(value[0])
		}
		return s.helper(value, nil)
	case ast.Call:
		name, _ := value[0].Value.(ast.Ref)
		if name.HasPrefix(ast.DefaultRootRef) {
			return s.helper(name, ast.Args(value[1:]))
		}
		return s.edit(name, value[1:])
	default:
		if ast.IsConstant(value) {
			return func(*frame) (ast.Value, answer) { return value, yes }
		}
	}
	return nil
}

// A program is the rules that screens can follow.
type program struct {
	compiler *ast.Compiler
	data     map[string]any
}

// newProgram returns nil if a "with" replaces anything but the input, since a rule's name could then mean anything.
func newProgram(compiler *ast.Compiler, data map[string]any) *program {
	p := &program{compiler, data}
	for _, module := range compiler.Modules {
		ast.WalkWiths(module, func(with *ast.With) bool {
			if target, ok := with.Target.Value.(ast.Ref); !ok || !target.HasPrefix(ast.InputRootRef) {
				p = nil
			}
			return false
		})
	}
	return p
}

// helper returns the operand for a rule, for a function that is a table of texts, or for a name that nothing defines.
func (s scope) helper(name ast.Ref, args ast.Args) operand {
	const deepest = 2 // each use is compiled anew
	if s.program == nil || s.depth == deepest || len(name) < 2 || !name.HasPrefix(ast.DefaultRootRef) || !name.IsGround() {
		return nil
	}
	root, isText := name[1].Value.(ast.String)
	if _, isData := s.program.data[string(root)]; isData || !isText {
		return nil
	}
	rules := s.program.compiler.GetRulesDynamicWithOpts(name, ast.RulesOptions{IncludeHiddenModules: true})
	if len(rules) == 0 && s.program.compiler.RuleTree.Find(name) == nil { // an empty package is an object
		return undefined
	}
	node := s.program.compiler.RuleTree.Find(name)
	if node == nil || len(node.Children) > 0 || len(rules) != len(node.Values) { // a head such as p[key] can define p.name too
		return nil
	} else if isSet(node) && len(args) == 0 {
		return emptySet(node, name)
	}
	// The helper's variables are its own, and go after ours in the frame.
	s.variables, s.depth = make([]ast.Var, len(s.variables)), s.depth+1
	var definitions []operand
	for _, rule := range node.Values {
		if rule.Default || rule.Head.RuleKind() != ast.SingleValue || !rule.Ref().Equal(name) ||
			len(rule.Head.Args) != len(args) || slices.ContainsFunc(slices.Concat(rule.Head.Args, args), isNotText) {
			return nil
		}
		if slices.EqualFunc(rule.Head.Args, args, (*ast.Term).Equal) {
			definitions = append(definitions, s.definition(rule))
		}
	}
	if len(definitions) == 0 {
		return nil
	}
	return agreed(definitions)
}

func isNotText(t *ast.Term) bool {
	_, isText := t.Value.(ast.String)
	return !isText
}

// emptySet returns the operand for a set of findings, which knows the set only if its index leaves no rule.
func emptySet(node *ast.TreeNode, name ast.Ref) operand {
	if slices.ContainsFunc(node.Values, func(rule *ast.Rule) bool { return !rule.Ref().Equal(name) }) {
		return nil
	}
	return func(f *frame) (ast.Value, answer) {
		x, sharp := node.Index.(*sharpIndex) // it may have been made after this operand
		if !sharp || !f.spend(len(x.screens)) {
			return nil, unsure
		}
		ours := f.variables // the set's rules have their own
		defer func() { f.variables = ours }()
		for range x.candidates(f) {
			return nil, unsure
		}
		return ast.InternedEmptySet.Value, yes
	}
}

// definition returns the operand for a rule and its chain of else.
func (s scope) definition(rule *ast.Rule) operand {
	if rule == nil {
		return undefined
	}
	otherwise := s.definition(rule.Else)
	s.gives = rule.Head.Value
	holds := s.screen(rule.Body)
	return func(f *frame) (ast.Value, answer) {
		switch a := holds(f); a {
		case no:
			return otherwise(f)
		case yes:
			return f.result, yes
		default:
			return nil, unsure
		}
	}
}

// give ends the screen of a helper's body, by leaving its value in the frame.
func (s scope) give() screen {
	value := s.operand(s.gives)
	if value == nil {
		return always(unsure)
	}
	return func(f *frame) (a answer) {
		f.result, a = value(f)
		return a
	}
}

// agreed gives the value of the definitions that hold. If they differ, OPA has an error to report.
func agreed(definitions []operand) operand {
	return func(f *frame) (found ast.Value, _ answer) {
		for _, definition := range definitions {
			switch value, a := definition(f); {
			case a == unsure, a == yes && found != nil && (isVariant(found) || isVariant(value) || !ast.ValueEqual(found, value)):
				return nil, unsure
			case a == yes && found == nil:
				found = value
			}
		}
		if found == nil {
			return nil, no
		}
		return found, yes
	}
}
