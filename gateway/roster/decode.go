package roster

import (
	"fmt"
	"iter"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A decoder fills a Team from YAML nodes. The library's own decoding would drop
// blank list items, read a blank as absent and forget the lines.
type decoder struct{ *report }

// A target is a value to fill, its position, and the field that it belongs to.
type target struct {
	value reflect.Value
	pos   *position
	field field
}

func (d decoder) fail(t target, format string, args ...any) {
	t.pos.unreadable = true
	d.add(t.pos.line, word(t.field.name)+": "+fmt.Sprintf(format, args...))
}

func (d decoder) decode(n *yaml.Node, t target) {
	if t.value.Kind() == reflect.Pointer {
		t.value.Set(reflect.New(t.value.Type().Elem()))
		t.value = t.value.Elem()
	}
	n, typ := resolve(n), t.value.Type()
	switch {
	case !slices.Contains(coreTags, n.ShortTag()):
		d.fail(t, "YAML reads %s as a tag; quote the value", quote(n.Tag))
	case isBlank(n):
		if typ != reflect.TypeFor[Grant]() { // naming a connection is enough to grant it
			d.fail(t, "a value is blank; fill it in or remove it")
		}
	case n.Kind == yaml.ScalarNode && typ == reflect.TypeFor[Tool]():
		t.value.Set(reflect.ValueOf(Tool{Policy: strings.ToLower(n.Value)}))
	case n.Kind != nodeKind(typ):
		d.mismatch(n, t)
	case typ.Kind() == reflect.Struct:
		d.decodeStruct(n, t)
	case typ.Kind() == reflect.Map:
		d.decodeMap(n, t)
	case typ.Kind() == reflect.Slice:
		d.decodeList(n, t)
	default:
		if err := decodeScalar(n.Value, t); err != nil {
			d.fail(t, "%v", err)
		}
	}
}

var coreTags = []string{"!!str", "!!map", "!!seq", "!!int", "!!float", "!!bool", "!!null", "!!timestamp", "!!merge"}

func isBlank(n *yaml.Node) bool { return n.ShortTag() == "!!null" }

func nodeKind(t reflect.Type) yaml.Kind {
	switch t.Kind() {
	case reflect.Struct, reflect.Map:
		return yaml.MappingNode
	case reflect.Slice:
		return yaml.SequenceNode
	}
	return yaml.ScalarNode
}

var kindNames = map[yaml.Kind]string{
	yaml.MappingNode:  "keys with values",
	yaml.SequenceNode: "a list",
	yaml.ScalarNode:   "a single value",
}

func (d decoder) mismatch(n *yaml.Node, t target) {
	want := kindNames[nodeKind(t.value.Type())]
	switch {
	case n.Kind == yaml.ScalarNode:
		d.fail(t, "expected %s, found %s", want, quote(n.Value))
	case n.Kind == yaml.MappingNode && n.Style&yaml.FlowStyle != 0 && len(n.Content) == 2 && isBlank(n.Content[1]):
		name := clip(n.Content[0].Value)
		d.fail(t, "expected %s, but YAML reads {%s} as a map; quote it: %q", want, word(name), "{"+name+"}")
	default:
		d.fail(t, "expected %s, found %s", want, kindNames[n.Kind])
	}
}

func (d decoder) decodeStruct(n *yaml.Node, t target) {
	for key, value := range d.members(n) {
		f, known := fieldNamed(t.value.Type(), key.Value)
		switch {
		case !known:
			d.add(key.Line, "unknown key "+quote(key.Value)+choices(key.Value, memberNames(t.value)))
		case f.required || f.noBlank || !isBlank(value):
			d.decode(value, target{t.value.Field(f.index), t.pos.add(f.name, key.Line), f})
		}
	}
	for _, f := range schema[t.value.Type()] {
		if f.required && t.pos.inside[f.name] == nil {
			t.pos.add(f.name, t.pos.line).unreadable = true
			d.add(t.pos.line, fmt.Sprintf("%s: the key %q is missing", word(t.field.name), f.name))
		}
	}
}

func (d decoder) decodeMap(n *yaml.Node, t target) {
	m := reflect.MakeMap(t.value.Type())
	for key, value := range d.members(n) {
		item := reflect.New(m.Type().Elem()).Elem()
		d.decode(value, target{item, t.pos.add(key.Value, key.Line), field{name: clip(key.Value)}})
		m.SetMapIndex(reflect.ValueOf(key.Value), item)
	}
	t.setCollection(m)
}

func (d decoder) decodeList(n *yaml.Node, t target) {
	list := reflect.MakeSlice(t.value.Type(), len(n.Content), len(n.Content))
	for i, item := range n.Content {
		d.decode(item, target{list.Index(i), t.pos.add(strconv.Itoa(i), item.Line), t.field})
	}
	t.setCollection(list)
}

// setCollection leaves an empty list or map nil where the two mean the same.
func (t target) setCollection(v reflect.Value) {
	if v.Len() > 0 || !t.field.omitEmpty {
		t.value.Set(v)
	}
}

var booleans = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}

// decodeScalar goes by the target's type, not by what YAML would guess, so an
// id such as 007 stays as it was written.
func decodeScalar(text string, t target) (err error) {
	switch v := t.value.Addr().Interface().(type) {
	case *USD:
		*v, err = ParseUSD(text)
	case *int:
		if *v, err = strconv.Atoi(text); err != nil {
			return fmt.Errorf("expected a whole number, found %s", quote(text))
		}
	case *bool:
		var known bool
		if *v, known = booleans[strings.ToLower(text)]; !known {
			return fmt.Errorf("expected true or false, found %s", quote(text))
		}
	default:
		if t.field.lower {
			text = strings.ToLower(text)
		}
		t.value.SetString(text)
	}
	return err
}

// members yields each key of a map once, with what merge keys (<<) bring in.
// As YAML has it, the map's own keys win, and then the earlier merge.
func (d decoder) members(n *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return pairs(&yaml.Node{Content: d.flatten(nil, n, map[string]bool{})})
}

// flatten appends to content the keys of n that are not yet taken, and their values.
func (d decoder) flatten(content []*yaml.Node, n *yaml.Node, taken map[string]bool) []*yaml.Node {
	var merged []*yaml.Node
	lines := map[string]int{}
	for written, value := range pairs(n) {
		key := resolve(written)
		switch {
		case key.Kind != yaml.ScalarNode:
			d.add(written.Line, "expected a name as a key, found "+kindNames[key.Kind])
		case lines[key.Value] != 0:
			d.add(written.Line, fmt.Sprintf("duplicate key %s (first on line %d)", quote(key.Value), lines[key.Value]))
			continue
		case key.ShortTag() == "!!merge":
			merged = mergeSources(value)
		case !taken[key.Value]:
			taken[key.Value] = true
			content = append(content, key, value)
		}
		lines[key.Value] = written.Line
	}
	for _, source := range merged {
		if resolve(source).Kind != yaml.MappingNode {
			d.add(source.Line, "<< merges only keys with values")
			continue
		}
		content = d.flatten(content, resolve(source), taken)
	}
	return content
}

func mergeSources(value *yaml.Node) []*yaml.Node {
	if value.Kind == yaml.SequenceNode {
		return value.Content
	}
	return []*yaml.Node{value}
}

// pairs yields the keys and values of a map as they were written.
func pairs(n *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		for pair := range slices.Chunk(n.Content, 2) {
			if !yield(pair[0], pair[1]) {
				return
			}
		}
	}
}
