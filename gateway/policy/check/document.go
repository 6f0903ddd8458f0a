package check

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v3"

	"remit/gateway/input"
	"remit/gateway/roster"
)

// A document is a YAML file of cases. It is decoded by way of JSON, so that
// numbers keep their digits and the input's own types serve as they are.
type document struct {
	name     string
	root     *yaml.Node
	roster   []byte // that part alone, still on its own lines
	problems []Problem
}

func (d *document) err() error {
	if len(d.problems) == 0 {
		return nil
	}
	return Problems(tidy(d.problems))
}

func (d *document) report(line int, format string, args ...any) {
	d.problems = append(d.problems, Problem{File: d.name, Line: line, Message: excerpt(fmt.Sprintf(format, args...), maxSentence)})
}

// read fills file from data, and reports whether it could.
func (d *document) read(data []byte, file *caseFile) bool {
	if d.parse(data, "the keys roster and cases"); len(d.problems) > 0 {
		return false
	}
	rest := *d.root
	rest.Content = nil
	for _, m := range membersOf(d.root) {
		if strings.EqualFold(m.key.Value, "roster") {
			d.roster, _ = toJSON(m.value) // a team file reads 007 as text too
		} else {
			rest.Content = append(rest.Content, m.key, m.value)
		}
	}
	return decode(d, &rest, file)
}

func decode[T any](d *document, node *yaml.Node, into *T) bool {
	text, unclear := toJSON(node)
	for _, n := range unclear {
		d.report(n.Line, "%s can be read in more than one way; write a number as JSON does, or quote it", n.Value)
	}
	if err := json.Unmarshal(text, into, json.RejectUnknownMembers(true), json.MatchCaseInsensitiveNames(true)); err != nil {
		d.reportJSON(err)
	}
	return len(d.problems) == 0
}

func (d *document) parse(data []byte, expected string) {
	var first, second yaml.Node
	stream := yaml.NewDecoder(bytes.NewReader(data))
	err := stream.Decode(&first)
	if err == nil {
		err = stream.Decode(&second)
	}
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		// Package roster stops at the same fault, and knows what to advise.
		_, advice := roster.Parse(d.name, data)
		d.problems = problemsOf(cmp.Or(advice, err))
	case err == nil && second.Content[0].ShortTag() != "!!null":
		d.report(second.Line, "a second YAML document starts here; give it a file of its own")
	case first.IsZero() || first.Content[0].Kind != yaml.MappingNode:
		d.report(first.Line, "expected %s", expected)
	default:
		d.root = first.Content[0]
		d.vet()
	}
}

var yamlLine = regexp.MustCompile(`^line (\d+): (.*)`)

// vet has the library look for repeated keys and for aliases without end.
func (d *document) vet() {
	var anything any
	err := d.root.Decode(&anything)
	if err == nil {
		return
	}
	faults := []string{strings.TrimPrefix(err.Error(), "yaml: ")}
	if several, ok := errors.AsType[*yaml.TypeError](err); ok {
		faults = several.Errors
	}
	for _, fault := range faults {
		line := 0
		if match := yamlLine.FindStringSubmatch(fault); match != nil {
			line, _ = strconv.Atoi(match[1])
			fault = match[2]
		}
		d.report(line, "%s", fault)
	}
}

func (d *document) reportJSON(err error) {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		d.at(slices.Collect(syntax.JSONPointer.Tokens())...).report("%s: %v", syntax.JSONPointer.LastToken(), syntax.Err)
		return
	}
	meaning, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		d.report(0, "%v", err)
		return
	}
	key, at := meaning.JSONPointer.LastToken(), d.at(slices.Collect(meaning.JSONPointer.Tokens())...)
	switch {
	case errors.Is(err, json.ErrUnknownName):
		at.report("unknown key %q%s", key, oneOf(key, keysFor(meaning.GoType)))
	case meaning.GoType == reflect.TypeFor[input.Args]():
		at.report("%s: %v", key, meaning.Err)
	default:
		at.report("expected %s here", cmp.Or(shapes[meaning.GoType.Kind()], "keys with values"))
	}
}

var shapes = map[reflect.Kind]string{
	reflect.String: "text, in quotes if need be,",
	reflect.Int:    "a whole number",
	reflect.Int64:  "a whole number",
	reflect.Bool:   "true or false",
	reflect.Slice:  "a list, such as [a, b],",
}

// keysFor returns the keys that a struct can be given.
func keysFor(t reflect.Type) []string {
	var keys []string
	for _, f := range input.Fields(t) {
		if f.Anonymous {
			keys = append(keys, keysFor(f.Type)...)
		} else if key := cmp.Or(f.Key, strings.ToLower(f.Name)); !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	return keys
}

// A spot is a value in a document. One that was not written has no node, and
// the line of what would contain it.
type spot struct {
	doc  *document
	node *yaml.Node
	line int
}

func (d *document) at(keys ...string) spot { return spot{d, d.root, d.root.Line}.in(keys...) }

func (s spot) in(keys ...string) spot {
	for _, key := range keys {
		container := s.node
		s.node = nil
		for _, m := range membersOf(container) {
			if m.key.Value == key || s.node == nil && strings.EqualFold(m.key.Value, key) { // as they are decoded
				s.node, s.line = m.value, m.key.Line
			}
		}
	}
	return s
}

func (s spot) report(format string, args ...any) { s.doc.report(s.line, format, args...) }
