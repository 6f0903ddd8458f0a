// Package lucene parses and evaluates the Lucene dialect that Polarion speaks.
//
// As in Lucene, operators have no precedence. They mark their neighbours as
// required, optional or forbidden, so "a OR b AND c" needs both b and c, and
// "a OR NOT b" needs a.
package lucene

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A Field is what the index holds under one name. Letter case is ignored.
type Field struct {
	Keys   []string   // match as a whole: ids, options, numbers, dates
	Texts  [][]string // match by word or phrase; each comes from Words
	Opaque bool       // has a value that only HAS_VALUE can see
}

// A Document looks up its fields. The empty name stands for a full-text search.
type Document func(name string) Field

// A Query is safe for concurrent use.
type Query struct {
	root matcher
	// SQL reports that the query has an SQL clause. The statement is not run:
	// the clause matches every document.
	SQL bool
}

// Match reports whether doc satisfies the query.
func (q Query) Match(doc Document) bool { return q.root.match(&cursor{doc: doc}) }

// OneOf returns the values, if the query only asks for a field to have one of them, as id:(A B) does.
func (q Query) OneOf(field string) (values []string, ok bool) { return oneOf(q.root, field) }

func oneOf(m matcher, field string) (values []string, ok bool) {
	if p, ok := m.(phrase); ok {
		return []string{p.text}, p.field == field
	}
	g, ok := m.(group)
	for _, cl := range g {
		more, ok := oneOf(cl.matcher, field)
		if !ok || cl.occurs != optional {
			return nil, false
		}
		values = append(values, more...)
	}
	return values, ok
}

// A cursor remembers the last field, which "id:(A B C)" asks for repeatedly.
type cursor struct {
	doc    Document
	loaded bool
	name   string
	last   Field
}

func (c *cursor) field(name string) Field {
	if !c.loaded || c.name != name {
		c.loaded, c.name, c.last = true, name, c.doc(name)
	}
	return c.last
}

type matcher interface{ match(*cursor) bool }

type everything struct{}

func (everything) match(*cursor) bool { return true }

type occurrence int

const (
	optional occurrence = iota
	required
	forbidden
)

type clause struct {
	occurs occurrence
	matcher
}

type group []clause

func (g group) match(c *cursor) bool {
	var hasRequired, hasOptional, optionalMet bool
	for _, cl := range g {
		switch cl.occurs {
		case required:
			if !cl.match(c) {
				return false
			}
			hasRequired = true
		case forbidden:
			if cl.match(c) {
				return false
			}
		case optional:
			hasOptional, optionalMet = true, optionalMet || cl.match(c)
		}
	}
	return hasRequired || optionalMet || !hasOptional
}

type hasValue string

func (h hasValue) match(c *cursor) bool {
	f := c.field(string(h))
	return f.Opaque || len(f.Keys) > 0 || len(f.Texts) > 0
}

type phrase struct {
	field, text string
	words       []string
}

func (p phrase) match(c *cursor) bool {
	f := c.field(p.field)
	return slices.ContainsFunc(f.Keys, func(key string) bool { return strings.EqualFold(key, p.text) }) ||
		slices.ContainsFunc(f.Texts, p.within)
}

func (p phrase) within(text []string) bool {
	n := len(p.words)
	for i := 0; n > 0 && i+n <= len(text); i++ {
		if slices.Equal(text[i:i+n], p.words) {
			return true
		}
	}
	return false
}

type wildcard struct {
	field   string
	pattern *regexp.Regexp
}

func (w wildcard) match(c *cursor) bool { return c.field(w.field).anyTerm(w.pattern.MatchString) }

type span struct {
	field, low, high string // "*" leaves an end open
	withLow          bool
	withHigh         bool
}

func (s span) match(c *cursor) bool {
	return c.field(s.field).anyTerm(func(term string) bool {
		low, high := Compare(term, s.low), Compare(term, s.high)
		return (s.low == "*" || low > 0 || low == 0 && s.withLow) &&
			(s.high == "*" || high < 0 || high == 0 && s.withHigh)
	})
}

func (f Field) anyTerm(test func(string) bool) bool {
	return slices.ContainsFunc(f.Keys, test) ||
		slices.ContainsFunc(f.Texts, func(words []string) bool { return slices.ContainsFunc(words, test) })
}

// Compare orders two terms: as numbers if both are, else as text.
func Compare(a, b string) int {
	if x, err := strconv.ParseFloat(a, 64); err == nil {
		if y, err := strconv.ParseFloat(b, 64); err == nil {
			return cmp.Compare(x, y)
		}
	}
	return strings.Compare(strings.ToLower(a), strings.ToLower(b))
}

// Words splits text into lower-case words. Scripts written without blanks get
// a word per character.
func Words(text string) []string {
	var words []string
	for _, run := range strings.FieldsFunc(strings.ToLower(text), separates) {
		start := 0
		for i, r := range run {
			if r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana) {
				if start < i {
					words = append(words, run[start:i])
				}
				words, start = append(words, string(r)), i+len(string(r))
			}
		}
		if start < len(run) {
			words = append(words, run[start:])
		}
	}
	return words
}

func separates(r rune) bool {
	return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r)
}
