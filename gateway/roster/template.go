package roster

import (
	"errors"
	"iter"
	"strings"
)

// Argument is the path of an argument of a tool call, such as "branch" or
// "files.path". Where the path meets a list, it goes on in every element.
type Argument string

// Template spells out a scope value from a call's arguments, such as
// "{owner}/{repo}".
type Template string

// Parts yields each stretch of literal text with the argument that follows it.
// The argument is empty after the last stretch.
func (t Template) Parts() iter.Seq2[string, Argument] {
	return func(yield func(string, Argument) bool) {
		for rest := string(t); rest != ""; {
			text, tail, _ := strings.Cut(rest, "{")
			var name string
			name, rest, _ = strings.Cut(tail, "}")
			if !yield(text, Argument(name)) {
				return
			}
		}
	}
}

// Check reports what is wrong with the way t is written.
func (t Template) Check() error {
	arguments := 0
	for text, argument := range t.Parts() {
		if strings.Contains(text, "}") || strings.ContainsAny(string(argument), "{ ") {
			return errBraces
		}
		if argument != "" {
			arguments++
		}
	}
	switch {
	case strings.Count(string(t), "{") != arguments || strings.Count(string(t), "}") != arguments:
		return errBraces
	case arguments == 0:
		return errors.New(`a template names at least one argument in braces, such as "{repo}"`)
	}
	return nil
}

var errBraces = errors.New(`each pair of braces holds the name of one argument, such as "{owner}/{repo}"`)
