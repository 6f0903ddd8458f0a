package tools

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/dlclark/regexp2"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

// checkTime limits the check of one call. Arguments of a few bytes can keep a
// backtracking pattern, or alternatives that refer to themselves, busy for years.
const checkTime = time.Second

var errTooSlow = fmt.Errorf("checking the arguments against the tool's input schema takes more than the limit of %v; send simpler ones", checkTime)

// A validator is a compiled input schema. Most take time in proportion to the
// arguments, and are shared. The others watch the clock, so each call takes a copy.
type validator struct {
	root   *jsonschema.Schema
	source []byte
	copies *sync.Pool // nil if it can be shared

	// Of the call that has this copy.
	deadline time.Time
	late     bool
}

func compile(source []byte) (*validator, error) {
	const location = "urn:remit:input"
	v := &validator{source: source}
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(source))
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // a server's schema must not make us read a file or a URL
	compiler.UseRegexpEngine(v.compilePattern)
	if err := compiler.AddResource(location, document); err != nil {
		return nil, err
	}
	if v.root, err = compiler.Compile(location); err != nil {
		return nil, fmt.Errorf("its input schema is not valid: %w", err)
	}
	for _, s := range reachable(v.root) {
		v.watch(s)
		spareCopy(s)
	}
	return v, nil
}

func (v *validator) validate(values map[string]any) (err error) {
	if v.copies == nil {
		return v.root.Validate(values)
	}
	own, ok := v.copies.Get().(*validator)
	if !ok {
		if own, err = compile(v.source); err != nil {
			return err
		}
	}
	defer v.copies.Put(own)
	own.deadline, own.late = time.Now().Add(checkTime), false
	if err = own.root.Validate(values); own.late { // even without an error: under "not", giving up passes
		return errTooSlow
	}
	return err
}

func (v *validator) outOfTime() bool {
	v.late = v.late || time.Until(v.deadline) <= 0
	return v.late
}

// reachable returns a schema and all that it has or refers to, each once.
func reachable(root *jsonschema.Schema) []*jsonschema.Schema {
	all, seen := []*jsonschema.Schema{root}, map[*jsonschema.Schema]bool{nil: true, root: true}
	for i := 0; i < len(all); i++ {
		for _, below := range subschemas(all[i]) {
			if !seen[below] {
				all, seen[below] = append(all, below), true
			}
		}
	}
	return all
}

func refers(s *jsonschema.Schema) bool {
	return s.Ref != nil || s.RecursiveRef != nil || s.DynamicRef != nil
}

// watch has the validator mind the clock if time can run away at s.
func (v *validator) watch(s *jsonschema.Schema) {
	if refers(s) {
		s.Format = v.timed(s.Format)
	}
	patterns := append(slices.Collect(maps.Keys(s.PatternProperties)), s.Pattern)
	if refers(s) || slices.ContainsFunc(patterns, backtracks) {
		v.copies = new(sync.Pool)
	}
}

// spareCopy keeps the library from copying a text, as it does after draft 6 for keywords that it
// is not asked to check. For a text without a reference, nothing else depends on the draft any more.
func spareCopy(s *jsonschema.Schema) {
	if !refers(s) && s.Types != nil && slices.Equal(s.Types.ToStrings(), []string{"string"}) {
		s.DraftVersion = 6
	}
}

// timed adds the deadline to a format, which may be nil. A format is the only
// hook that the library calls before it follows a reference.
func (v *validator) timed(format *jsonschema.Format) *jsonschema.Format {
	timed := &jsonschema.Format{Validate: func(value any) error {
		switch {
		case v.outOfTime():
			return errTooSlow
		case format != nil:
			return format.Validate(value)
		default:
			return nil
		}
	}}
	if format != nil {
		timed.Name = format.Name
	}
	return timed
}

// compilePattern prefers Go's engine, which takes linear time. Schemas are
// written for JavaScript's, though, and some need its lookahead.
func (v *validator) compilePattern(pattern string) (jsonschema.Regexp, error) {
	if linear, err := regexp.Compile(pattern); err == nil {
		return linear, nil
	}
	re, err := regexp2.Compile(pattern, regexp2.ECMAScript|regexp2.Unicode)
	if err != nil {
		return nil, err
	}
	re.MatchTimeout = checkTime
	return backtracking{re, v}, nil
}

type backtracking struct {
	*regexp2.Regexp
	v *validator
}

func backtracks(re jsonschema.Regexp) bool {
	_, ok := re.(backtracking)
	return ok
}

func (re backtracking) MatchString(s string) bool {
	if re.v.outOfTime() {
		return false
	}
	matched, err := re.Regexp.MatchString(s)
	re.v.late = err != nil
	return matched
}

// addParts adds a schema, and the others that describe the same value, to a set.
func addParts(parts []*jsonschema.Schema, s *jsonschema.Schema) []*jsonschema.Schema {
	if s == nil || slices.Contains(parts, s) {
		return parts
	}
	parts = append(parts, s)
	for _, others := range [...][]*jsonschema.Schema{{s.Ref, s.RecursiveRef, s.If, s.Then, s.Else}, s.AllOf, s.AnyOf, s.OneOf} {
		for _, other := range others {
			parts = addParts(parts, other)
		}
	}
	if s.DynamicRef != nil {
		parts = addParts(parts, s.DynamicRef.Ref)
	}
	for _, other := range s.DependentSchemas {
		parts = addParts(parts, other)
	}
	for _, dependency := range s.Dependencies {
		parts = addParts(parts, asSchema(dependency))
	}
	return parts
}

// itemsOf returns the schemas that describe a list's elements.
func itemsOf(s *jsonschema.Schema) []*jsonschema.Schema {
	tuple, _ := s.Items.([]*jsonschema.Schema)
	each := []*jsonschema.Schema{asSchema(s.Items), asSchema(s.AdditionalItems), s.Items2020, s.UnevaluatedItems, s.Contains}
	return slices.DeleteFunc(slices.Concat(each, tuple, s.PrefixItems), func(s *jsonschema.Schema) bool { return s == nil })
}

// subschemas returns at least the schemas directly below s, some of them nil.
func subschemas(s *jsonschema.Schema) []*jsonschema.Schema {
	return slices.Concat(
		addParts(nil, s), itemsOf(s),
		slices.Collect(maps.Values(s.Properties)), slices.Collect(maps.Values(s.PatternProperties)),
		[]*jsonschema.Schema{s.Not, s.PropertyNames, asSchema(s.AdditionalProperties), s.UnevaluatedProperties},
	)
}

func asSchema(keyword any) *jsonschema.Schema {
	s, _ := keyword.(*jsonschema.Schema)
	return s
}
