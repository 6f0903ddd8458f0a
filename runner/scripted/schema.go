package scripted

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A schema is a JSON Schema, as far as the providers look into one.
type schema struct {
	Type       textOr[string]     `json:"type"`
	Properties map[string]*schema `json:"properties"`
	Required   []string           `json:"required"`
	Items      *schema            `json:"items"`
	AnyOf      []*schema          `json:"anyOf"`
	Defs       map[string]*schema `json:"$defs"`
	rest
}

func (s *schema) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if kind := dec.PeekKind(); kind == 't' || kind == 'f' {
		return dec.SkipValue()
	}
	type plain schema
	return json.UnmarshalDecode(dec, (*plain)(s))
}

var jsonTypes = []string{"object", "array", "string", "number", "integer", "boolean", "null"}

func (s *schema) types() []string { return s.Type.items(func(name string) string { return name }) }

func (s *schema) is(name string) bool { return slices.Contains(s.types(), name) }

func (s *schema) hasAnyOfOr(keywords ...string) bool {
	return s.AnyOf != nil || slices.ContainsFunc(keywords, func(word string) bool { return s.Others[word] != nil })
}

// find returns the first problem that check sees in s or below it, with its place.
func (s *schema) find(path string, check func(*schema) string) string {
	if s == nil {
		return ""
	}
	if problem := check(s); problem != "" {
		return path + ": " + problem
	}
	below := map[string]*schema{"items": s.Items}
	for name, child := range s.Properties {
		below["properties."+name] = child
	}
	for name, child := range s.Defs {
		below["$defs."+name] = child
	}
	for i, child := range s.AnyOf {
		below[fmt.Sprint("anyOf.", i)] = child
	}
	for _, name := range slices.Sorted(maps.Keys(below)) {
		if problem := below[name].find(path+"."+name, check); problem != "" {
			return problem
		}
	}
	return ""
}

// schemaProblem reads a schema and applies top to its root and each to all of it.
func schemaProblem(path string, raw []byte, top, each func(*schema) string) string {
	var s schema
	if wrong := decode(raw, &s); wrong != nil {
		return fmt.Sprintf("%s.%s: JSON schema is invalid", path, wrong.path)
	}
	if problem := top(&s); problem != "" {
		return path + ": " + problem
	}
	return s.find(path, each)
}

func knownTypes(s *schema) string {
	for _, name := range s.types() {
		if !slices.Contains(jsonTypes, name) {
			return fmt.Sprintf("JSON schema is invalid: '%s' is not a type", name)
		}
	}
	return ""
}

func anthropicRoot(s *schema) string {
	switch {
	case s.hasAnyOfOr("oneOf", "allOf"):
		return "input_schema does not support oneOf, allOf, or anyOf at the top level"
	case s.Type.text == nil || !s.is("object"):
		return "type should be 'object'"
	}
	return ""
}

func openAIRoot(s *schema) string {
	if s.hasAnyOfOr("oneOf", "allOf", "enum", "const", "not") || !s.Type.missing() && !s.is("object") {
		return "schema must have type 'object' and not have 'oneOf'/'anyOf'/'allOf'/'enum'/'const'/'not' at the top level"
	}
	return ""
}

func openAILoose(s *schema) string {
	if s.is("array") && s.Items == nil {
		return "array schema missing items"
	}
	return knownTypes(s)
}

func openAIStrict(s *schema) string {
	if s.is("object") && string(s.Others["additionalProperties"]) != "false" {
		return "'additionalProperties' is required to be supplied and to be false"
	}
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		if !slices.Contains(s.Required, name) {
			return fmt.Sprintf("'required' is required to be an array including every key in properties. Missing '%s'", name)
		}
	}
	return openAILoose(s)
}

func googleRoot(s *schema) string {
	if s.Type.text == nil || !strings.EqualFold(*s.Type.text, "object") {
		return "the schema should be of type OBJECT"
	}
	return ""
}

// googleSubset allows the part of OpenAPI 3.0 that Google's Schema message has.
func googleSubset(s *schema) string {
	name, found := s.Others.unknown(`default description enum example format maxItems maxLength maxProperties maximum
		minItems minLength minProperties minimum nullable pattern propertyOrdering title`)
	if s.Defs != nil {
		name, found = "$defs", true
	}
	kind := strings.ToLower(strings.Join(s.types(), ""))
	switch enum := s.Others["enum"]; {
	case found:
		return fmt.Sprintf("Unknown name %q: Cannot find field", name)
	case s.Type.list != nil:
		return `Unknown name "type": Proto field is not repeating, cannot start list`
	case kind != "" && !slices.Contains(jsonTypes, kind):
		return fmt.Sprintf("Invalid value at 'type', %q", kind)
	case kind == "array" && s.Items == nil:
		return "items: missing field"
	case enum != nil && decode(enum, new([]string)) != nil:
		return "Invalid value at 'enum' (TYPE_STRING)"
	}
	for i, name := range s.Required {
		if _, ok := s.Properties[name]; !ok {
			return fmt.Sprintf("required[%d]: property is not defined", i)
		}
	}
	return ""
}
