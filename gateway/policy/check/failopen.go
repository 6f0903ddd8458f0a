package check

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"remit/gateway/input"
	"remit/gateway/policy"
	"remit/gateway/policy/diff"
)

// FailOpen is what came of dropping and retyping each field of each input that
// the tests use and the bundle holds or refuses.
type FailOpen struct {
	Inputs     int   `json:"inputs"`
	Variations int   `json:"variations"`
	Gaps       []Gap `json:"gaps"`
}

// Gap is a field that lets a call through when it is missing or of another type.
type Gap struct {
	Field   string   `json:"field"`
	Changes []string `json:"changes"` // "missing", or a value of another type
	Rules   []string `json:"rules"`   // those that then no longer fire
	Origin  string   `json:"origin"`  // the first test whose input shows it
}

func (g Gap) String() string {
	return fmt.Sprintf("%s lets a call through when %s is %s (%s)",
		strings.Join(g.Rules, " and "), g.Field, strings.Join(g.Changes, " or "), g.Origin)
}

func failOpen(ctx context.Context, b *policy.Bundle, samples []diff.Sample) (*FailOpen, error) {
	f := new(FailOpen)
	for _, sample := range samples {
		if sample.Recorded.Effect == policy.Allow {
			continue
		}
		variations := variationsOf(sample.Input)
		f.Inputs++
		f.Variations += len(variations)
		read := lookupsOf(ctx, b, sample.Input, ast.InputRootRef)
		variations = slices.DeleteFunc(variations, func(v variation) bool { return !read.touch(ast.InputRootRef.Concat(v.path)) })
		next := 0 // verdicts come in the variations' order
		for v, err := range diff.Compare(ctx, varied(sample, variations), diff.AsRecorded, diff.By(b)) {
			if err != nil {
				return nil, err
			}
			if v.New.Effect == policy.Allow {
				f.note(variations[next], policy.Rules(v.Old.Findings), sample.Origin)
			}
			next++
		}
	}
	return f, ctx.Err()
}

// note keeps one gap for each field and set of rules.
func (f *FailOpen) note(v variation, rules []string, origin string) {
	field, change := v.field(), "missing"
	if v.value != nil {
		change = v.value.String()
	}
	i := slices.IndexFunc(f.Gaps, func(g Gap) bool { return g.Field == field && slices.Equal(g.Rules, rules) })
	if i < 0 {
		f.Gaps = append(f.Gaps, Gap{Field: field, Changes: []string{change}, Rules: rules, Origin: origin})
	} else if gap := &f.Gaps[i]; !slices.Contains(gap.Changes, change) {
		gap.Changes = append(gap.Changes, change)
	}
}

// A variation gives one field of an input another value, or with nil drops it.
type variation struct {
	path  ast.Ref
	value *ast.Term
}

// field names the variation's field, whichever element of a list it is in.
func (v variation) field() string {
	path := ast.InputRootRef.Concat(v.path)
	for i, step := range path {
		if _, isIndex := step.Value.(ast.Number); isIndex {
			path[i] = anyIndex
		}
	}
	return path.String()
}

// standIns has a value of each JSON type.
var standIns = []*ast.Term{
	ast.NullTerm(), ast.BooleanTerm(false), ast.IntNumberTerm(0), ast.StringTerm(""), ast.ArrayTerm(), ast.ObjectTerm(),
}

func variationsOf(in ast.Value) []variation {
	var variations []variation
	for _, f := range fieldsOf(in) {
		// A list with one element less is another call, not a damaged one.
		if _, isMember := textOf(f.path[len(f.path)-1]); isMember {
			variations = append(variations, variation{f.path, nil})
		}
		schema, _ := schemaAt(f.path)
		for _, other := range standIns {
			if kind := ast.ValueName(other.Value); kind != ast.ValueName(f.value) && !admits(schema, kind) {
				variations = append(variations, variation{f.path, other})
			}
		}
	}
	return variations
}

// admits reports whether a type has a meaning of its own there, as null may.
func admits(s *input.Schema, kind string) bool {
	return s != nil && slices.ContainsFunc(alternatives(s), func(a *input.Schema) bool {
		return a.Type == kind || a.Type == "integer" && kind == "number"
	})
}

func varied(sample diff.Sample, variations []variation) iter.Seq2[diff.Sample, error] {
	return func(yield func(diff.Sample, error) bool) {
		original := ast.NewTerm(sample.Input)
		for _, v := range variations {
			if sample.Input = put(original, v.path, v.value).Value; !yield(sample, nil) {
				return
			}
		}
	}
}

// put returns t with value at path, sharing all else.
func put(t *ast.Term, path ast.Ref, value *ast.Term) *ast.Term {
	if len(path) == 0 {
		return value
	}
	object, isObject := t.Value.(ast.Object)
	if !isObject {
		elements := elementsOf(t.Value)
		for i := range elements {
			if path[0].Equal(ast.InternedTerm(i)) {
				elements[i] = put(elements[i], path[1:], value)
			}
		}
		return ast.ArrayTerm(elements...)
	}
	changed := ast.NewObject()
	object.Foreach(func(key, inner *ast.Term) {
		if key.Equal(path[0]) {
			inner = put(inner, path[1:], value)
		}
		if inner != nil {
			changed.Insert(key, inner)
		}
	})
	return ast.NewTerm(changed)
}
