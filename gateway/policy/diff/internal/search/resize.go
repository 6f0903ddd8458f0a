package search

import (
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"remit/gateway/policy/diff/internal/draft"
)

// The largest text and list that are made to reach a count.
const (
	maxLength = 1 << 20
	maxCount  = 2000
)

// resize returns moves after which v may have as many characters or members as wanted.
func (v *value) resize(wanted ast.Value) []move {
	count, _ := wanted.(ast.Number)
	n, ok := count.Int()
	if text, isText := v.Value.(ast.String); isText && ok && n >= 0 && n <= maxLength {
		runes := []rune(string(text) + strings.Repeat("x", n))
		return v.become(ast.String(runes[:n]))
	}
	if !ok || n < 0 || n > maxCount {
		return nil
	}
	members := draft.Elements(v.Value)
	switch {
	case v.op == ast.Split.Name:
		return v.from[0].become(rejoined(members, v.from[1].Value, n))
	case v.op == ast.RegexFind.Name && n > len(members):
		return v.from[1].gainMatches(v.from[0].Value, n-len(members))
	case v.path != nil && n <= len(members):
		return v.become(ast.NewArray(members[:n]...))
	case v.path != nil && len(members) > 0:
		return v.member(ast.InternedTerm(0), members[0]).multiply(n - len(members))
	case v.path != nil:
		if blank := draft.Fill(v.path.Child(ast.InternedTerm(0))); blank != nil {
			return v.become(ast.NewArray(slices.Repeat([]*ast.Term{ast.NewTerm(blank[0].Value)}, n)...))
		}
	}
	var moves []move
	for _, source := range v.sources() {
		moves = append(moves, source.multiply(n-len(members))...)
	}
	return moves
}

// gainMatches returns moves after which a text may have n more matches of a regular expression.
func (v *value) gainMatches(pattern ast.Value, n int) (moves []move) {
	text, _ := pattern.(ast.String)
	parsed, err := syntax.Parse(string(text), syntax.Perl)
	if err != nil {
		return nil
	}
	more := strings.Repeat("/"+examples(parsed)[0], n)
	for _, source := range append(v.sources(), v) {
		if own, isText := source.Value.(ast.String); isText && source.path != nil {
			moves = append(moves, source.becomeEach(texts(string(own)+more))...)
		}
	}
	return moves
}

func rejoined(pieces []*ast.Term, separator ast.Value, n int) ast.Value {
	words := slices.Repeat([]string{"x"}, n)
	for i, piece := range pieces[:min(n, len(pieces))] {
		word, _ := piece.Value.(ast.String)
		words[i] = string(word)
	}
	glue, _ := separator.(ast.String)
	return ast.String(strings.Join(words, string(glue)))
}

// multiply returns moves that add copies of the list element that v is part of:
// exact ones, and ones in which v differs, in case they go into a set.
func (v *value) multiply(copies int) []move {
	end := len(v.path)
	for end > 0 && !isIndex(v.path[end-1]) {
		end--
	}
	if end == 0 || copies <= 0 {
		return nil
	}
	list, element := v.path[:end-1], v.path[:end].Get(v.input)
	exact, distinct := draft.Elements(list.Get(v.input)), draft.Elements(list.Get(v.input))
	for i := range copies {
		exact = append(exact, ast.NewTerm(element))
		if text, ok := v.Value.(ast.String); ok {
			runes := []rune(text)
			varied := slices.Insert(runes, len(runes)/2, []rune(strconv.Itoa(i))...) // keeps a prefix and a suffix
			distinct = append(distinct, ast.NewTerm(withText(element, v.path[end:], ast.String(varied))))
		}
	}
	return []move{{{Path: list, Value: ast.NewArray(exact...)}}, {{Path: list, Value: ast.NewArray(distinct...)}}}
}

// withText returns v with another text at the end of a path of keys.
func withText(v ast.Value, keys draft.Path, text ast.String) ast.Value {
	object, ok := v.(ast.Object)
	if !ok || len(keys) == 0 {
		return text
	}
	object = object.Copy()
	object.Insert(keys[0], ast.NewTerm(withText(object.Get(keys[0]).Value, keys[1:], text)))
	return object
}

func isIndex(key *ast.Term) bool {
	_, ok := key.Value.(ast.Number)
	return ok
}
