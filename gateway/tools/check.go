package tools

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dlclark/regexp2"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"remit/gateway"
	"remit/gateway/mcpwire"
	"remit/gateway/policy"
	"remit/gateway/strictjson"
)

// ErrHeaders reports a request whose headers disagree with its arguments.
var ErrHeaders = errors.New("header mismatch")

// Check reports what is wrong with a call's arguments, in words for the agent.
func (d *Definition) Check(call gateway.Call) error {
	schema, err := d.schema()
	if err != nil {
		return fmt.Errorf("the tool cannot be used: %w", err)
	}
	if err := d.checkHeaders(call); err != nil {
		return err
	}
	values := call.Args.Values()
	if err = checkCase([]*jsonschema.Schema{schema}, values); err == nil {
		err = schema.Validate(values)
	}
	if err == nil {
		return nil
	}
	problems := err.Error()
	if _, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		_, problems, _ = strings.Cut(problems, "\n") // the first line names only our own copy of the schema
	}
	return fmt.Errorf("the arguments do not fit the tool's input schema; correct them and call again:\n%s", policy.Clip(problems))
}

func (d *Definition) checkHeaders(call gateway.Call) error {
	if call.Header == nil {
		return nil
	}
	for _, p := range d.params {
		want, _ := p.Value(call.Args.JSON())
		if got, ok := mcpwire.DecodeHeader(call.Header(p.Header)); !ok || got != want {
			return fmt.Errorf("%w: %s does not agree with the argument %s", ErrHeaders, p.Header, strings.Join(p.Path, "."))
		}
	}
	return nil
}

// checkCase fails for a key that is a declared property in another letter case.
// No rule about "force" would see "Force", and many servers would obey it.
// The schemas are all those that apply to value, so each value is looked at once.
func checkCase(schemas []*jsonschema.Schema, value any) error {
	object, isObject := value.(map[string]any)
	list, isList := value.([]any)
	if !isObject && !isList || len(schemas) == 0 {
		return nil
	}
	var parts, items []*jsonschema.Schema
	for _, schema := range schemas {
		eachPart(schema, 0, func(part *jsonschema.Schema) {
			if !slices.Contains(parts, part) {
				parts = append(parts, part)
			}
		})
	}
	for key, member := range object {
		if err := checkMember(parts, key, member); err != nil {
			return err
		}
	}
	for _, part := range parts {
		if each, _ := part.Items.(*jsonschema.Schema); isList {
			items = append(append(items, each, part.Items2020), part.PrefixItems...)
		}
	}
	for _, element := range list {
		if err := checkCase(items, element); err != nil {
			return err
		}
	}
	return nil
}

func checkMember(parts []*jsonschema.Schema, key string, member any) error {
	var schemas []*jsonschema.Schema
	for _, part := range parts {
		if declared, ok := part.Properties[key]; ok {
			schemas = append(schemas, declared)
		}
	}
	if schemas != nil {
		return checkCase(schemas, member)
	}
	folded := strictjson.Fold(key)
	for _, part := range parts {
		for name := range part.Properties {
			if strictjson.Fold(name) == folded {
				return fmt.Errorf("- write %q as %q", key, name)
			}
		}
		if additional, ok := part.AdditionalProperties.(*jsonschema.Schema); ok {
			schemas = append(schemas, additional)
		}
	}
	return checkCase(schemas, member)
}

// Arguments returns the names of the arguments that the input schema declares,
// or nil if it leaves them open.
func (d *Definition) Arguments() []string {
	schema, err := d.schema()
	if err != nil {
		return nil
	}
	var names []string
	open := false
	eachPart(schema, 0, func(part *jsonschema.Schema) {
		if part.Properties != nil {
			names = slices.AppendSeq(append([]string{}, names...), maps.Keys(part.Properties))
		}
		open = open || part.PatternProperties != nil || part.AdditionalProperties != nil && part.AdditionalProperties != false
	})
	if open && len(names) == 0 {
		return nil
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// eachPart visits a schema and the others that apply to the same value.
func eachPart(schema *jsonschema.Schema, hops int, visit func(*jsonschema.Schema)) {
	const maxHops = 4 // references can loop
	if schema == nil || hops > maxHops {
		return
	}
	visit(schema)
	for _, others := range [...][]*jsonschema.Schema{{schema.Ref, schema.Then, schema.Else}, schema.AllOf, schema.AnyOf, schema.OneOf} {
		for _, other := range others {
			eachPart(other, hops+1, visit)
		}
	}
}

func compile(schema []byte) (*jsonschema.Schema, error) {
	const location = "urn:remit:input"
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(schema))
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(jsonschema.SchemeURLLoader{}) // a server's schema must not make us read a file or a URL
	compiler.UseRegexpEngine(compilePattern)
	if err := compiler.AddResource(location, document); err != nil {
		return nil, err
	}
	compiled, err := compiler.Compile(location)
	if err != nil {
		return nil, fmt.Errorf("its input schema is not valid: %w", err)
	}
	return compiled, nil
}

// compilePattern prefers Go's engine, which takes linear time. Schemas are
// written for JavaScript's, though, and some need its lookahead.
func compilePattern(pattern string) (jsonschema.Regexp, error) {
	if linear, err := regexp.Compile(pattern); err == nil {
		return linear, nil
	}
	re, err := regexp2.Compile(pattern, regexp2.ECMAScript|regexp2.Unicode)
	if err != nil {
		return nil, err
	}
	re.MatchTimeout = 250 * time.Millisecond
	return backtracking{re}, nil
}

type backtracking struct{ *regexp2.Regexp }

func (re backtracking) MatchString(s string) bool {
	matched, err := re.Regexp.MatchString(s)
	return matched && err == nil
}
