package tools

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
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
	if err = checkCase(schema, values, 0); err == nil {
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
func checkCase(schema *jsonschema.Schema, value any, hops int) error {
	const maxHops = 8 // from schema to schema without going into the value, as references can loop
	if schema == nil || hops > maxHops {
		return nil
	}
	for _, others := range [][]*jsonschema.Schema{{schema.Ref}, schema.AllOf, schema.AnyOf, schema.OneOf} {
		for _, other := range others {
			if err := checkCase(other, value, hops+1); err != nil {
				return err
			}
		}
	}
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			if err := checkMember(schema, key, member); err != nil {
				return err
			}
		}
	case []any:
		items, _ := schema.Items.(*jsonschema.Schema)
		for _, element := range value {
			if err := errors.Join(checkCase(items, element, 0), checkCase(schema.Items2020, element, 0)); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkMember(schema *jsonschema.Schema, key string, member any) error {
	if declared, ok := schema.Properties[key]; ok {
		return checkCase(declared, member, 0)
	}
	folded := strictjson.Fold(key)
	for name := range schema.Properties {
		if strictjson.Fold(name) == folded {
			return fmt.Errorf("- write %q as %q", key, name)
		}
	}
	additional, _ := schema.AdditionalProperties.(*jsonschema.Schema)
	return checkCase(additional, member, 0)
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
