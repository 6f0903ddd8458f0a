package search

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"

	"github.com/open-policy-agent/opa/v1/ast"
)

const maxExamples = 96 // of one regular expression or part of one

// nearPattern returns texts that match a glob or regular expression, or almost
// do. Some keep own, which other conditions may depend on.
func (e *evaluator) nearPattern(op, pattern, own string) []ast.Value {
	if op == ast.GlobMatch.Name {
		pattern = globToRegexp(pattern)
	}
	matches, known := e.patterns[pattern]
	if !known {
		if parsed, err := syntax.Parse(pattern, syntax.Perl); err == nil {
			matches = examples(parsed)
		}
		e.patterns[pattern] = matches
	}
	if len(matches) == 0 {
		return nil
	}
	first := matches[0]
	values := append(texts(first), affixed(first, own)...)
	values = append(values, texts(withoutLast(first), withoutFirst(first), otherCase(first))...)
	for _, match := range matches[1:] {
		values = append(values, texts(match, own+match)...)
	}
	return values
}

var globSyntax = regexp.MustCompile(`(?s)\\.|\*+|\[[^\]]*\]|\{[^}]*\}|.`)

// globToRegexp lets a star cross any delimiter, so its examples include near misses.
func globToRegexp(glob string) string {
	return globSyntax.ReplaceAllStringFunc(glob, func(token string) string {
		switch {
		case token[0] == '*':
			return `(?:x|x/y|x\.y|)`
		case token == "?":
			return "x"
		case len(token) == 1:
			return regexp.QuoteMeta(token)
		case token[0] == '[':
			return strings.Replace(token, "[!", "[^", 1)
		case token[0] == '{':
			return "(?:" + strings.ReplaceAll(globToRegexp(token[1:len(token)-1]), ",", "|") + ")"
		default:
			return regexp.QuoteMeta(strings.TrimPrefix(token, `\`))
		}
	})
}

// examples returns texts that take each choice in a regular expression, and go
// one past each bound of a repeat. The first is a match.
func examples(re *syntax.Regexp) []string {
	var found []string
	switch re.Op {
	case syntax.OpLiteral:
		found = []string{string(re.Rune)}
		if re.Flags&syntax.FoldCase != 0 {
			found = []string{strings.ToLower(found[0]), strings.ToUpper(found[0])}
		}
	case syntax.OpCharClass:
		found = classExamples(re.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		found = []string{"x", "/", "0", " "}
	case syntax.OpCapture, syntax.OpAlternate:
		found = choiceExamples(re.Sub)
	case syntax.OpConcat:
		found = concatExamples(re.Sub)
	case syntax.OpQuest:
		found = repeatExamples(re.Sub[0], 1, 0)
	case syntax.OpStar, syntax.OpPlus:
		found = repeatExamples(re.Sub[0], 1, 0, 2)
	case syntax.OpRepeat:
		found = repeatExamples(re.Sub[0], max(re.Min, 1), re.Min, re.Min-1, re.Max, max(re.Min, re.Max)+1)
	default: // an anchor
		found = []string{""}
	}
	found = slices.Compact(found)
	return found[:min(len(found), maxExamples)]
}

// choiceExamples has a match of every choice before a second of any, since the list may be cut short.
func choiceExamples(choices []*syntax.Regexp) []string {
	var firsts, others []string
	for _, choice := range choices {
		if choice.Op == syntax.OpNoMatch || choice.Op == syntax.OpCharClass && len(choice.Rune) == 0 {
			continue
		}
		found := examples(choice)
		firsts, others = append(firsts, found[0]), append(others, found[1:]...)
	}
	if firsts == nil {
		return []string{""}
	}
	return append(firsts, others...)
}

// classExamples returns an ordinary member of a class, then the ends of its ranges.
func classExamples(ranges []rune) []string {
	var ordinary, ends []string
	for bounds := range slices.Chunk(ranges, 2) {
		for _, r := range "xX5" {
			if bounds[0] <= r && r <= bounds[1] {
				ordinary = append(ordinary, string(r))
			}
		}
		for _, r := range bounds {
			if r < unicode.MaxLatin1 || unicode.IsLetter(r) {
				ends = append(ends, string(r))
			}
		}
	}
	slices.Reverse(ordinary)
	if found := slices.Concat(ordinary, ends); len(found) > 0 {
		return found
	}
	return []string{""}
}

func repeatExamples(re *syntax.Regexp, usual int, others ...int) []string {
	once := examples(re)
	found := []string{strings.Repeat(once[0], usual)}
	for _, n := range others {
		found = append(found, strings.Repeat(once[0], max(n, 0)))
	}
	for _, s := range once[1:] {
		found = append(found, strings.Repeat(s, usual))
	}
	return found
}

// concatExamples varies one part at a time, then all of them together.
func concatExamples(parts []*syntax.Regexp) []string {
	choices, longest := make([][]string, len(parts)), 0
	for i, part := range parts {
		choices[i] = examples(part)
		longest = max(longest, len(choices[i]))
	}
	join := func(choose func(part int) int) string {
		var s strings.Builder
		for i, c := range choices {
			s.WriteString(c[min(choose(i), len(c)-1)])
		}
		return s.String()
	}
	found := []string{join(func(int) int { return 0 })}
	for n := 1; n < longest; n++ {
		for varied := range parts {
			if n < len(choices[varied]) {
				found = append(found, join(func(part int) int {
					if part == varied {
						return n
					}
					return 0
				}))
			}
		}
		found = append(found, join(func(int) int { return n }))
	}
	return found
}
