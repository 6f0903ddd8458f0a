package roster

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
)

// Pattern is a regular expression for the whole value of an argument. Letter
// case and the space around a value do not count, since servers even those out.
type Pattern string

var compiledPatterns sync.Map // *regexp.Regexp by Pattern

// Matches reports whether a value fits the pattern, which must have been checked.
func (p Pattern) Matches(value string) bool {
	known, ok := compiledPatterns.Load(p)
	if !ok {
		known, _ = compiledPatterns.LoadOrStore(p, regexp.MustCompile(p.whole()))
	}
	// A server that turns "submıt" into capitals reads SUBMIT, which case folding alone would miss.
	return known.(*regexp.Regexp).MatchString(strings.ToLower(strings.ToUpper(value))) //nolint:errcheck // the map holds nothing else
}

func (p Pattern) whole() string {
	const space = `[\s\v\x{85}\pZ]*`
	return `(?is)\A` + space + `(?:` + string(p) + `)` + space + `\z`
}

func validPattern(s string) error {
	_, alone := regexp.Compile(s) // or "a)|(b" would break out of its group
	if _, err := regexp.Compile(Pattern(s).whole()); alone != nil || err != nil {
		return fmt.Errorf("%s is not a regular expression, such as create|update or .+ for any value", quote(s))
	}
	if s == "" {
		return errors.New("a pattern is empty; .+ fits any value")
	}
	return nil
}
