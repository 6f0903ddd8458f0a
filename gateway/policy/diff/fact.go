package diff

import (
	"slices"
	"strconv"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"remit/gateway/policy/diff/internal/draft"
)

// Fact is one place in an input, for a person to read.
type Fact struct {
	Path  string `json:"path"`
	Value string `json:"value"`        // in Rego's notation and perhaps cut short, or "absent"
	Was   string `json:"was,omitzero"` // under the old roster, if that differs
}

// Facts is a call in brief.
type Facts []Fact

func (facts Facts) String() string {
	words := make([]string, len(facts))
	for i, f := range facts {
		if words[i] = f.Path + "=" + f.Value; f.Was != "" {
			words[i] += " (was " + f.Was + ")"
		}
	}
	return strings.Join(words, " ")
}

const maxFactLength = 80

func show(v ast.Value) string {
	if v == nil {
		return "absent"
	}
	text := []rune(v.String())
	if len(text) <= maxFactLength {
		return string(text)
	}
	size := len(draft.Elements(v))
	if s, ok := v.(ast.String); ok {
		size = len([]rune(s))
	}
	return string(text[:maxFactLength]) + "… (length " + strconv.Itoa(size) + ")"
}

// factsAt returns the facts at some paths, each once, as they were before and are now.
func factsAt(before, after ast.Value, paths []draft.Path) Facts {
	var facts Facts
	for _, path := range paths {
		f := Fact{Path: path.String(), Value: show(path.Get(after))}
		if was := show(path.Get(before)); was != f.Value {
			f.Was = was
		}
		if !slices.Contains(facts, f) {
			facts = append(facts, f)
		}
	}
	return facts
}

var callerPaths = []draft.Path{draft.At("person", "id"), draft.At("agent", "id"), draft.At("project")}

// subject says who did what.
func subject(in ast.Value) Facts { return factsAt(in, in, subjectPaths(in)) }

func subjectPaths(in ast.Value) []draft.Path {
	return slices.DeleteFunc(append(draft.Subject(in), callerPaths...), func(p draft.Path) bool { return p.Get(in) == nil })
}
