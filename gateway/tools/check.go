package tools

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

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
	if err = checkCase(addParts(nil, schema.root), values); err == nil {
		err = schema.validate(values)
	}
	if err == nil || errors.Is(err, errTooSlow) {
		return err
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
// The parts are all those that apply to value, so each value is looked at once.
func checkCase(parts []*jsonschema.Schema, value any) error {
	object, _ := value.(map[string]any)
	list, _ := value.([]any)
	if len(parts) == 0 {
		return nil
	}
	for key, member := range object {
		if err := checkMember(parts, key, member); err != nil {
			return err
		}
	}
	if !slices.ContainsFunc(list, mayHaveKeys) {
		return nil
	}
	var items []*jsonschema.Schema
	for _, part := range parts {
		for _, item := range itemsOf(part) {
			items = addParts(items, item)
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
	declared := slices.ContainsFunc(parts, func(part *jsonschema.Schema) bool { return part.Properties[key] != nil })
	if !declared {
		for _, part := range parts {
			for name := range part.Properties {
				if strictjson.EqualFold(name, key) {
					return fmt.Errorf("- write %q as %q", key, name)
				}
			}
		}
	}
	if !mayHaveKeys(member) {
		return nil
	}
	var below []*jsonschema.Schema
	for _, part := range parts {
		if declared {
			below = addParts(below, part.Properties[key])
			continue
		}
		below = addParts(below, asSchema(part.AdditionalProperties))
		for _, schema := range part.PatternProperties { // whether one matches is left to the validator, which has a time limit
			below = addParts(below, schema)
		}
	}
	return checkCase(below, member)
}

func mayHaveKeys(value any) bool {
	_, isObject := value.(map[string]any)
	_, isList := value.([]any)
	return isObject || isList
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
	for _, part := range addParts(nil, schema.root) {
		if part.Properties != nil {
			names = slices.AppendSeq(append([]string{}, names...), maps.Keys(part.Properties))
		}
		open = open || part.PatternProperties != nil || part.AdditionalProperties != nil && part.AdditionalProperties != false
	}
	if open && len(names) == 0 {
		return nil
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Paths returns the declared arguments at every depth, written as templates
// write them. It stops where a schema refers to itself, and at a few thousand.
func (d *Definition) Paths() []string {
	schema, err := d.schema()
	if err != nil {
		return nil
	}
	paths := addPaths(nil, "", schema.root, nil)
	slices.Sort(paths)
	return slices.Compact(paths)
}

func addPaths(paths []string, prefix string, schema *jsonschema.Schema, above []*jsonschema.Schema) []string {
	const maxPaths = 5000
	parts := addParts(nil, schema)
	for i := 0; i < len(parts); i++ { // a path passes through lists
		for _, item := range itemsOf(parts[i]) {
			parts = addParts(parts, item)
		}
	}
	parts = slices.DeleteFunc(parts, func(part *jsonschema.Schema) bool { return slices.Contains(above, part) })
	above = slices.Concat(above, parts)
	for _, part := range parts {
		for _, name := range slices.Sorted(maps.Keys(part.Properties)) {
			if paths = append(paths, prefix+name); len(paths) < maxPaths {
				paths = addPaths(paths, prefix+name+".", part.Properties[name], above)
			}
		}
	}
	return paths
}
