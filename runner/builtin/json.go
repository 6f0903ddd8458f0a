package builtin

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// What tools and models write need not be strict JSON.
var (
	lenient  = jsontext.AllowInvalidUTF8(true)
	asItCame = json.JoinOptions(lenient, jsontext.AllowDuplicateNames(true))
)

// An object is JSON on its way out.
type object = map[string]any

// members is a JSON object that keeps its order, its numbers and whatever we do not know.
type members []member

type member struct {
	name  string
	value jsontext.Value
}

// membersOf returns nothing for what is not an object.
func membersOf(v jsontext.Value) (all members) {
	d := jsontext.NewDecoder(bytes.NewBuffer(v), asItCame)
	if open, _ := d.ReadToken(); open.Kind() != '{' {
		return nil
	}
	for d.PeekKind() == '"' {
		token, err := d.ReadToken()
		if err != nil {
			break
		}
		name := token.String()
		if value, err := d.ReadValue(); err == nil {
			all.set(name, value.Clone())
		}
	}
	return all
}

func (all members) get(name string) jsontext.Value {
	if i := all.index(name); i >= 0 {
		return all[i].value
	}
	return nil
}

// text returns a member that is a string, or "".
func (all members) text(name string) (s string) {
	_ = json.Unmarshal(all.get(name), &s, lenient)
	return s
}

func (all members) index(name string) int {
	return slices.IndexFunc(all, func(m member) bool { return m.name == name })
}

func (all *members) set(name string, value jsontext.Value) {
	if i := all.index(name); i >= 0 {
		(*all)[i].value = value
	} else {
		*all = append(*all, member{name, value})
	}
}

// extend adds a streamed piece to a member: strings and arrays grow, and null changes nothing.
func (all *members) extend(name string, piece jsontext.Value) {
	old := all.get(name)
	switch kind := piece.Kind(); {
	case kind == 'n' || len(piece) == 0:
	case kind == '"' && old.Kind() == kind:
		all.set(name, append(old[:len(old)-1], piece[1:]...))
	case kind == '[' && old.Kind() == kind:
		all.set(name, array(append(elements(old), elements(piece)...)))
	default:
		all.set(name, piece.Clone())
	}
}

func (all members) json() jsontext.Value {
	out := []byte{'{'}
	for i, m := range all {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(append(append(out, quote(m.name)...), ':'), m.value...)
	}
	return append(out, '}')
}

// elements returns nothing for what is not an array.
func elements(v jsontext.Value) (list []jsontext.Value) {
	_ = json.Unmarshal(v, &list, asItCame)
	return list
}

func array(list []jsontext.Value) jsontext.Value {
	out, _ := json.Marshal(list, asItCame) // they are all JSON
	return out
}

func quote(text string) jsontext.Value {
	out, _ := jsontext.AppendQuote(nil, text) // it mends the invalid UTF-8 that it reports
	return out
}
