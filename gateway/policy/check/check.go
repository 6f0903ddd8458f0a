// Package check tells a policy's authors whether it does what they think.
//
// [Test] lints a bundle and runs its Rego tests and YAML cases. It can then go
// on to test the tests, by breaking each rule in turn, and to look for facts
// whose absence would let a call through. [Explain] shows why one input was
// decided as it was.
//
// Everything works offline, and learns what an input may hold from the input's
// schema, so a new kind or fact needs no code here.
package check

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/open-policy-agent/opa/v1/ast"

	"remit/gateway/roster"
)

// Problem is something wrong at one line of one file.
type Problem = roster.Problem

// Problems is an error that lists problems, one to a line.
type Problems = roster.Problems //nolint:errname // a list first, and named as in package roster

func problemAt(at *ast.Location, format string, args ...any) Problem {
	p := Problem{Message: fmt.Sprintf(format, args...)}
	if at != nil {
		p.File, p.Line = at.File, at.Row
	}
	return p
}

// problemsOf splits an error into problems, keeping whatever lines it knows.
func problemsOf(err error) []Problem {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		var problems []Problem
		for _, one := range joined.Unwrap() {
			problems = append(problems, problemsOf(one)...)
		}
		return problems
	}
	if problems, ok := errors.AsType[Problems](err); ok {
		return problems
	}
	compile, ok := errors.AsType[ast.Errors](err)
	if !ok {
		return []Problem{{Message: err.Error()}}
	}
	problems := make([]Problem, len(compile))
	for i, e := range compile {
		problems[i] = problemAt(e.Location, "%s", e.Message)
	}
	return problems
}

// tidy sorts problems and drops repeats.
func tidy(problems []Problem) []Problem {
	slices.SortFunc(problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Message, b.Message))
	})
	return slices.Compact(problems)
}
