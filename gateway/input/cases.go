package input

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"remit/gateway/roster"
)

// A fit says how many of an argument's values match a pattern.
type fit int

const (
	fitsNone fit = iota // or there are none
	fitsSome            // or one is an object, of which nobody can tell
	fitsAll
)

// CaseOf returns the number of the first of a tool's cases that a call fits, or 0.
// The call is mixed if only some values of a list fit that case.
func CaseOf(tool roster.Tool, args *Args) (when int, mixed bool) {
	for i, w := range tool.When {
		least := fitsAll
		for argument, pattern := range w.If {
			least = min(least, fitOf(args, argument, pattern))
		}
		if least != fitsNone {
			return i + 1, least == fitsSome
		}
	}
	return 0, false
}

var openness = []string{roster.PolicyBlock, roster.PolicyApprove, roster.PolicyRead}

// openestCase returns the case by which a tool is offered: it is worth listing if any call of it is.
func openestCase(c *roster.Connection, tool string) (openest int) {
	best := -1
	for when, terms := range c.Cases(tool) {
		if rank := slices.Index(openness, terms.Policy); rank >= best {
			openest, best = when, rank
		}
	}
	return openest
}

// forbiddenIn says which of a call's arguments a connection rules out, and why.
func forbiddenIn(forbid []roster.Forbidden, args *Args) (found []string) {
	for _, f := range forbid {
		for _, argument := range f.Arguments {
			if fitOf(args, string(argument), f.Matching) != fitsNone {
				found = append(found, fmt.Sprintf("%s: %s", argument, f.Why))
			}
		}
	}
	return found
}

func fitOf(args *Args, argument string, pattern roster.Pattern) fit {
	var matches, others bool
	eachAt(args.values, argument, func(value any) {
		switch value.(type) {
		case nil:
			others = true
		case map[string]any:
			matches, others = true, true
		default:
			fits := pattern.Matches(fmt.Sprint(value))
			if number, ok := value.(json.Number); ok && !fits {
				fits = pattern.Matches(plainly(number))
			}
			matches, others = matches || fits, others || !fits
		}
	})
	switch {
	case !matches:
		return fitsNone
	case others:
		return fitsSome
	default:
		return fitsAll
	}
}

// plainly spells a number as a server would read it, so that 7.0 and 0.7e1 do not get round a pattern for 7.
func plainly(number json.Number) string {
	value, _ := number.Float64() // out of range, it is infinite
	if value == 0 {
		return "0" // without a sign
	}
	return strconv.FormatFloat(value, 'f', -1, 64)
}

// eachAt visits what lies at path below value, with nil for each way down that ends early.
func eachAt(value any, path string, visit func(any)) {
	list, isList := value.([]any)
	object, _ := value.(map[string]any)
	switch {
	case isList:
		for _, element := range list {
			eachAt(element, path, visit)
		}
	case path == "":
		visit(value)
	default:
		key, rest, nested := strings.Cut(path, ".")
		whole, dotted := object[path] // a key may have a dot in it
		if nested && dotted {
			eachAt(whole, "", visit)
		}
		if below, has := object[key]; has || !dotted {
			eachAt(below, rest, visit)
		}
	}
}

// given reports whether a call has any of the arguments that a template names.
func given(template roster.Template, args *Args) (found bool) {
	for _, argument := range template.Parts() {
		if argument != "" {
			eachAt(args.values, string(argument), func(value any) { found = found || value != nil && value != "" })
		}
	}
	return found
}
