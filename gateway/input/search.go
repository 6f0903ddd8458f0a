package input

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"remit/gateway/roster"
)

// A search is read in GitHub's syntax, whose engines disagree about quotes,
// brackets and operators, and whose MCP server rewrites a query on the way. So
// a qualifier counts only where all of them must read it as one, and whatever
// any of them might take for another is a doubt.

// Search describes a call's search arguments.
type Search struct {
	Confined bool     `json:"confined" doc:"Whether a qualifier or a scope template says where each of them searches."`
	Doubts   []string `json:"doubts" doc:"What in them could lead the search elsewhere."`
}

// The doubts about a query.
const (
	doubtText      = "it is missing, too long or not plain text"
	doubtOr        = "it has OR"
	doubtQualifier = "it has a repo:, org: or user: that is not a plain word of its own, ahead of any quote, bracket or NOT"
)

var (
	repoQualifier  = regexp.MustCompile(`^repo:([\w.-]+/[\w.-]+)$`)
	ownerQualifier = regexp.MustCompile(`^(?:org|user):([\w-]+)$`)
	anyQualifier   = regexp.MustCompile(`(?i)\b(repo|org|user|owner|enterprise) *:`)
	disjunction    = regexp.MustCompile(`(?i)\bor\b|\|\|`)
	// After one of these, a word may be inside a phrase, a group or an expression, or be negated.
	opener = regexp.MustCompile("(?i)[\"'`(\\\\]|(^|:|-)/|(\\bnot|[-!:])$")
)

// Qualifiers returns the scope values that a query names: owner/name for a
// repository, and owner/* for all of an owner's.
func Qualifiers(query string) (places, doubts []string) {
	if len(query) > MaxNamedLength || strings.ContainsFunc(query, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return nil, []string{doubtText}
	}
	var rest []string
	open := false
	for word := range strings.FieldsSeq(query) {
		if place := placeOf(word); place != "" && !open {
			places = append(places, place)
		} else {
			rest, open = append(rest, word), open || opener.MatchString(word)
		}
	}
	text := strings.Join(rest, " ")
	text += " ; " + strings.ReplaceAll(text, `"`, "") // as a server that drops the quotes sends it
	if disjunction.MatchString(text) {
		doubts = append(doubts, doubtOr)
	}
	if anyQualifier.MatchString(text) {
		doubts = append(doubts, doubtQualifier)
	}
	return places, doubts
}

func placeOf(word string) string {
	if m := repoQualifier.FindStringSubmatch(word); m != nil {
		return m[1]
	}
	if m := ownerQualifier.FindStringSubmatch(word); m != nil {
		return m[1] + "/*"
	}
	return ""
}

// search adds the qualifiers in a call's queries to its scope. It reports
// whether each query has some, and so needs no template to confine it.
func (c *Call) search(terms roster.Tool, args *Args) (qualified bool) {
	c.Search, qualified = &Search{}, true
	for _, argument := range terms.Search {
		queries, ok := collect(nil, args.values, string(argument))
		places, doubts := []string(nil), []string{doubtText}
		if ok && len(queries) == 1 {
			places, doubts = Qualifiers(queries[0])
		}
		c.Scope.Named, c.Search.Doubts = append(c.Scope.Named, places...), append(c.Search.Doubts, doubts...)
		qualified = qualified && len(places) > 0
	}
	slices.Sort(c.Scope.Named)
	c.Scope.Named = slices.Compact(c.Scope.Named)
	c.Search.Confined = qualified || len(terms.Scope) > 0
	return qualified
}
