package search

import (
	"math/big"
	"regexp"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"remit/gateway/policy/diff/internal/draft"
)

// This file works backwards, from a value that a rule computed to edits of the
// input. They are guesses, and the evaluation that follows weeds out the wrong ones.

// At most this many parts of one value are edited.
const maxParts = 6

func (v *value) becomeEach(wanted []ast.Value) []move {
	var moves []move
	for _, w := range wanted {
		moves = append(moves, v.become(w)...)
	}
	return moves
}

// become returns moves after which v may be wanted.
func (v *value) become(wanted ast.Value) []move {
	switch {
	case v.constant() || v.Compare(wanted) == 0:
		return nil
	case v.isKey:
		parent := v.path[:len(v.path)-1]
		return []move{{{Path: v.path}, {Path: parent.Child(ast.NewTerm(wanted)), Value: wanted}}}
	case v.path != nil:
		return []move{{{Path: v.path, Value: wanted}}}
	case v.op == ast.Count.Name:
		return v.from[0].resize(wanted)
	case v.op == "" && !ast.IsScalar(wanted):
		return v.becomeMemberwise(draft.Elements(wanted))
	}
	moves := v.refill(wanted)
	for _, source := range v.sources() {
		moves = append(moves, source.becomeEach(guesses(source.Value, v.Value, wanted))...)
	}
	return moves
}

// parts returns the first few members of a collection that depend on the input, or else v.
func (v *value) parts() []*value {
	var parts []*value
	switch {
	case v.constant():
	case v.op == "" && v.path == nil:
		for _, member := range v.from {
			parts = append(parts, member.parts()...)
		}
	case v.path != nil && !ast.IsScalar(v.Value):
		for key, member := range draft.Members(v.Value) {
			parts = append(parts, v.member(key, member).parts()...)
		}
	default:
		parts = append(parts, v)
	}
	return parts[:min(len(parts), maxParts)]
}

// sources returns the places and counts that v was computed from.
func (v *value) sources() []*value {
	var sources []*value
	for _, operand := range v.from {
		switch {
		case operand.op == ast.Count.Name:
			sources = append(sources, operand)
		case operand.path == nil:
			sources = append(sources, operand.sources()...)
		case ast.IsScalar(operand.Value):
			sources = append(sources, operand)
		default:
			sources = append(append(sources, operand), operand.parts()...)
		}
	}
	return sources[:min(len(sources), maxParts)]
}

// becomeMemberwise edits every member of a collection that a rule put together.
func (v *value) becomeMemberwise(wanted []*ast.Term) []move {
	var m move
	for i, member := range v.from[:min(len(v.from), len(wanted))] {
		if moves := member.become(wanted[i].Value); len(moves) > 0 {
			m = append(m, moves[0]...)
		}
	}
	if m == nil {
		return nil
	}
	return []move{m}
}

// refill treats a text as a template that its sources were put into, and takes
// new values for them all from the text that is wanted.
func (v *value) refill(wanted ast.Value) []move {
	if v.template == nil {
		v.template = v.asTemplate()
	}
	if v.template.Regexp == nil {
		return nil
	}
	target, _ := wanted.(ast.String)
	match := v.template.FindStringSubmatch(string(target))
	if match == nil {
		return nil
	}
	m := make(move, len(v.template.slots))
	for i, path := range v.template.slots {
		m[i] = draft.Edit{Path: path, Value: ast.String(match[i+1])}
	}
	return []move{m}
}

// A template has a group for each place that a text was put together from, or no pattern if there is none.
type template struct {
	*regexp.Regexp
	slots []draft.Path
}

func (v *value) asTemplate() *template {
	rest, _ := v.Value.(ast.String)
	t, pattern := new(template), "(?s)^"
	for _, source := range v.sources() {
		text, _ := source.Value.(ast.String)
		if before, after, found := strings.Cut(string(rest), string(text)); found && text != "" {
			t.slots = append(t.slots, source.path)
			pattern, rest = pattern+regexp.QuoteMeta(before)+"(.+?)", ast.String(after)
		}
	}
	if t.slots != nil {
		t.Regexp, _ = regexp.Compile(pattern + regexp.QuoteMeta(string(rest)) + "$") // it may be too long
	}
	return t
}

// guesses returns values for a source after which what was observed may be wanted.
func guesses(source, observed, wanted ast.Value) []ast.Value {
	if t, ok := parseTime(source); ok {
		return timeGuesses(t, observed, wanted)
	}
	switch source := source.(type) {
	case ast.Number:
		return numberGuesses(rational(source), rational(observed), rational(wanted))
	case ast.String:
		return textGuesses(string(source), observed, wanted)
	case ast.Object: // its keys, perhaps
		if key, ok := wanted.(ast.String); ok {
			more := source.Copy()
			more.Insert(ast.NewTerm(key), ast.NewTerm(key))
			return []ast.Value{more}
		}
	}
	return nil
}

func numberGuesses(source, observed, wanted *big.Rat) []ast.Value {
	if wanted == nil {
		return nil
	}
	if observed == nil {
		return []ast.Value{number(wanted)}
	}
	gap := new(big.Rat).Sub(wanted, observed)
	values := []ast.Value{number(new(big.Rat).Add(source, gap)), number(new(big.Rat).Sub(source, gap)), number(wanted)}
	if observed.Sign() != 0 {
		scaled := new(big.Rat).Mul(source, new(big.Rat).Quo(wanted, observed))
		values = append(values, near(ast.Number(scaled.FloatString(0)))...)
	}
	return values
}

func textGuesses(source string, observed, wanted ast.Value) []ast.Value {
	if n, ok := wanted.(ast.Number); ok {
		return texts(string(n))
	}
	is, ok := wanted.(ast.String)
	if !ok {
		return nil
	}
	was, _ := observed.(ast.String)
	first, last := strings.Index(source, string(was)), strings.LastIndex(source, string(was))
	if first < 0 {
		return texts(string(is))
	}
	replace := func(at int) string { return source[:at] + string(is) + source[at+len(was):] }
	return texts(replace(first), replace(last), string(is))
}
