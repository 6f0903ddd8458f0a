package roster

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// YAML writes the team as a file from which [Parse] reads the same team.
func (t *Team) YAML() ([]byte, error) {
	var out bytes.Buffer
	enc := yaml.NewEncoder(&out)
	enc.SetIndent(2)
	if err := errors.Join(enc.Encode(encode(reflect.ValueOf(*t))), enc.Close()); err != nil {
		return nil, fmt.Errorf("writing the team file: %w", err)
	}
	return out.Bytes(), nil
}

func encode(v reflect.Value) *yaml.Node {
	switch v.Kind() {
	case reflect.Struct, reflect.Map:
		return encodeMembers(v)
	case reflect.Slice:
		return encodeList(v)
	case reflect.String:
		return textNode(v.String())
	}
	return plainNode(v.Interface())
}

func encodeMembers(v reflect.Value) *yaml.Node {
	n := &yaml.Node{Kind: yaml.MappingNode}
	for _, name := range memberNames(v) {
		if m := member(v, name); m.IsValid() {
			n.Content = append(n.Content, textNode(name), encode(m))
		}
	}
	switch v.Type() {
	case reflect.TypeFor[Tool]():
		if len(n.Content) == 2 {
			return n.Content[1] // the policy alone
		}
		if !member(v, "when").IsValid() { // or each case gets a line
			n.Style = yaml.FlowStyle
		}
	case reflect.TypeFor[Case](), reflect.TypeFor[Forbidden](), reflect.TypeFor[Model](), reflect.TypeFor[Grant](), reflect.TypeFor[BotUser]():
		n.Style = yaml.FlowStyle
	}
	return n
}

func encodeList(v reflect.Value) *yaml.Node {
	n := &yaml.Node{Kind: yaml.SequenceNode}
	if v.Type().Elem().Kind() == reflect.String {
		n.Style = yaml.FlowStyle
	}
	for _, item := range v.Seq2() {
		n.Content = append(n.Content, encode(item))
	}
	return n
}

// plainNode writes a number or a boolean.
func plainNode(v any) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(v)} }

// textNode quotes what the library would write in a form that reads back as
// something else: a merge key, an old-style boolean, or a block of odd spacing.
func textNode(s string) *yaml.Node {
	n := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: s}
	_, boolean := booleans[strings.ToLower(s)]
	unprintable := func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }
	if boolean || s == "<<" || strings.TrimLeft(s, " \n") != s || strings.ContainsFunc(s, unprintable) {
		n.Style = yaml.DoubleQuotedStyle
	}
	return n
}
