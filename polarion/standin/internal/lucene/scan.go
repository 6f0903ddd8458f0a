package lucene

import (
	"errors"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A scanner consumes a query from the left.
type scanner struct{ rest string }

func (s *scanner) skipBlanks() { s.rest = strings.TrimLeftFunc(s.rest, unicode.IsSpace) }

// take consumes symbol if it comes next.
func (s *scanner) take(symbol string) (ok bool) {
	s.skipBlanks()
	s.rest, ok = strings.CutPrefix(s.rest, symbol)
	return ok
}

// keyword consumes word if it comes next and is not the start of a longer one.
func (s *scanner) keyword(word string) bool {
	s.skipBlanks()
	rest, ok := strings.CutPrefix(s.rest, word)
	if next, _ := utf8.DecodeRuneInString(rest); !ok || rest != "" && !endsTerm(next) {
		return false
	}
	s.rest = rest
	return true
}

func (s *scanner) next() rune {
	r, size := utf8.DecodeRuneInString(s.rest)
	s.rest = s.rest[size:]
	return r
}

func endsTerm(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`()[]{}:"^~!`, r) }

// A term is a bare word, with its escapes resolved.
type term struct {
	text    string
	pattern string // the same as a regular expression
	wild    bool
	leading bool // it starts with a wildcard
}

func (s *scanner) term() (term, error) {
	s.skipBlanks()
	var t term
	var text, pattern strings.Builder
	for s.rest != "" {
		if r, _ := utf8.DecodeRuneInString(s.rest); endsTerm(r) {
			break
		}
		switch r := s.next(); r {
		case '*', '?':
			t.wild, t.leading = true, t.leading || text.Len() == 0
			text.WriteRune(r)
			pattern.WriteString(map[rune]string{'*': ".*", '?': "."}[r])
		case '\\':
			if s.rest == "" {
				return term{}, errors.New("the query ends with an escape character")
			}
			r = s.next()
			fallthrough
		default:
			text.WriteRune(r)
			pattern.WriteString(regexp.QuoteMeta(string(r)))
		}
	}
	if text.Len() == 0 {
		return term{}, errors.New("a term is missing")
	}
	t.text, t.pattern = text.String(), pattern.String()
	return t, nil
}

// quoted consumes a phrase whose opening quote has been taken.
func (s *scanner) quoted() (string, error) {
	var text strings.Builder
	for s.rest != "" {
		r := s.next()
		if r == '"' {
			return text.String(), nil
		}
		if r == '\\' {
			r = s.next()
		}
		text.WriteRune(r)
	}
	return "", errors.New("a quote is not closed")
}

// statement consumes a bracketed SQL statement.
func (s *scanner) statement() error {
	if !s.take("(") {
		return errors.New("an SQL statement must be in brackets")
	}
	for depth, inString := 1, false; depth > 0; {
		if s.rest == "" {
			return errors.New("an SQL statement is not closed")
		}
		switch r := s.next(); {
		case r == '\'':
			inString = !inString
		case r == '(' && !inString:
			depth++
		case r == ')' && !inString:
			depth--
		}
	}
	return nil
}

var tuning = regexp.MustCompile(`^(~[0-9.]*|\^[0-9.]+)+`)

// skipTuning consumes a boost or a fuzziness, neither of which is applied.
func (s *scanner) skipTuning() { s.rest = s.rest[len(tuning.FindString(s.rest)):] }
