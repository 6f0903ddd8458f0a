package mcpwire

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const annotation = "x-mcp-header"

// headerToken is the syntax of a field name in RFC 9110.
var headerToken = regexp.MustCompile("^[0-9A-Za-z!#$%&'*+.^_`|~-]+$")

// A Param is an argument that a tool's schema asks to have repeated in a header.
type Param struct {
	Header string   // the full name, such as Mcp-Param-Region
	Path   []string // the property names that lead to the argument
}

// Params returns the x-mcp-header annotations of a tool's input schema, in the
// order written. After an error, the specification wants the tool left unlisted.
func Params(inputSchema []byte) ([]Param, error) {
	var params []Param
	dec := jsontext.NewDecoder(bytes.NewBuffer(inputSchema))
	for {
		at, err := nextAnnotation(dec)
		if errors.Is(err, io.EOF) {
			return params, nil
		} else if err != nil {
			return nil, fmt.Errorf("reading the input schema: %w", err)
		}
		param, err := paramAt(inputSchema, slices.Collect(at.Parent().Tokens()))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", at, err)
		}
		if slices.ContainsFunc(params, func(p Param) bool { return strings.EqualFold(p.Header, param.Header) }) {
			return nil, fmt.Errorf("%s: %s is used twice", at, param.Header)
		}
		params = append(params, param)
	}
}

// nextAnnotation reads on to the next x-mcp-header keyword and says where it is.
func nextAnnotation(dec *jsontext.Decoder) (jsontext.Pointer, error) {
	for {
		token, err := dec.ReadToken()
		if err != nil {
			return "", err
		}
		if kind, length := dec.StackIndex(dec.StackDepth()); kind != '{' || length%2 == 0 {
			continue // not a member's name
		}
		switch name := token.String(); name {
		case annotation, "const", "default", "enum", "examples":
			at := dec.StackPointer()
			if !isKeyword(at) {
				continue
			}
			if name == annotation {
				return at, nil
			}
			if err := dec.SkipValue(); err != nil { // data, not a schema
				return "", err
			}
		}
	}
}

// isKeyword reports whether the member at p is a keyword of a schema, and not
// a property or definition that happens to have such a name.
func isKeyword(p jsontext.Pointer) bool {
	keyword := true
	for name := range p.Parent().Tokens() {
		keyword = !keyword || !slices.Contains([]string{"properties", "patternProperties", "$defs", "definitions"}, name)
	}
	return keyword
}

// paramAt checks the annotation of the subschema that names lead to.
func paramAt(schema []byte, names []string) (Param, error) {
	var path []string
	for step := range slices.Chunk(names, 2) {
		if step[0] != "properties" || len(step) < 2 {
			return Param{}, errors.New("not reached through properties alone")
		}
		path = append(path, step[1])
	}
	var property struct {
		Name string         `json:"x-mcp-header"`
		Type jsontext.Value `json:"type"`
	}
	if json.Unmarshal(lookup(schema, names), &property) != nil || !headerToken.MatchString(property.Name) {
		return Param{}, errors.New("not a header name")
	}
	if len(path) == 0 || !isPrimitive(property.Type) {
		return Param{}, errors.New("not on a string, integer or boolean property")
	}
	return Param{Header: "Mcp-Param-" + property.Name, Path: path}, nil
}

// isPrimitive reports whether a schema's type, null aside, fits in a header.
func isPrimitive(schemaType jsontext.Value) bool {
	types := make([]string, 1)
	if json.Unmarshal(schemaType, &types[0]) != nil && json.Unmarshal(schemaType, &types) != nil {
		return false
	}
	types = slices.DeleteFunc(types, func(t string) bool { return t == "null" })
	return len(types) > 0 && !slices.ContainsFunc(types, func(t string) bool {
		return t != "string" && t != "integer" && t != "boolean"
	})
}

// Value returns the text of p's argument, before [EncodeHeader]. An argument
// that is missing, null, an object or an array has no header.
func (p Param) Value(args []byte) (text string, present bool) {
	switch value := lookup(args, p.Path); value.Kind() {
	case '"':
		unquoted, err := jsontext.AppendUnquote(nil, value)
		return string(unquoted), err == nil
	case '0':
		// 42.0 and 4.2e1 are the integer 42.
		if f, err := strconv.ParseFloat(string(value), 64); err == nil && f == math.Trunc(f) && math.Abs(f) < 1<<53 {
			return strconv.FormatInt(int64(f), 10), true
		}
		return string(value), true
	case 't', 'f':
		return string(value), true
	}
	return "", false
}

// lookup returns the value that path leads to through nested objects, or nil.
func lookup(data []byte, path []string) jsontext.Value {
	dec := jsontext.NewDecoder(bytes.NewBuffer(data))
	for _, name := range path {
		if !seekMember(dec, name) {
			return nil
		}
	}
	value, err := dec.ReadValue()
	if err != nil {
		return nil
	}
	return value
}

// seekMember enters an object and stops before the value of the named member.
func seekMember(dec *jsontext.Decoder, name string) bool {
	if token, err := dec.ReadToken(); err != nil || token.Kind() != '{' {
		return false
	}
	for dec.PeekKind() == '"' {
		if token, err := dec.ReadToken(); err != nil || token.String() == name {
			return err == nil
		}
		if dec.SkipValue() != nil {
			return false
		}
	}
	return false
}
