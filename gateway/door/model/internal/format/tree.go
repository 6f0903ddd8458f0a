package format

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway/strictjson"
)

// Limits on a request's JSON.
const (
	MaxDepth  = 128
	MaxValues = 250_000
)

// A node is a JSON value and its place in the body. Strings, which are nearly
// all of a request, are checked but not decoded.
type node struct {
	key        *key // nil unless it is a member of an object
	raw        jsontext.Value
	start      int
	next, head *node // its next sibling and its first child
}

// A key is a member's name, and what is left of that without letter case and underscores.
type key struct{ name, loose string }

func loosen(name string) string { return strictjson.Fold(strings.ReplaceAll(name, "_", "")) }

// is reports whether there is a value, and of that kind.
func (n *node) is(kind jsontext.Kind) bool { return n != nil && n.raw.Kind() == kind }

// children yields an object's members or an array's elements, except nulls, which every API reads as absent.
func (n *node) children(yield func(*node) bool) {
	if n == nil {
		return
	}
	for child := n.head; child != nil; child = child.next {
		if !child.is('n') && !yield(child) {
			return
		}
	}
}

type parser struct {
	body   []byte
	dec    *jsontext.Decoder // which refuses a key that is given twice
	keys   map[string]*key   // by their spelling in the body
	spare  []node
	values int
}

func parse(body []byte) (*node, error) {
	p := &parser{body: body, dec: jsontext.NewDecoder(bytes.NewBuffer(body)), keys: map[string]*key{}} // a bytes.Buffer is decoded in place
	if p.dec.PeekKind() != '{' {
		return nil, errors.New("it must be a JSON object")
	}
	root, err := p.value()
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return nil, fmt.Errorf("%w at byte %d", syntax.Err, syntax.ByteOffset)
	} else if err != nil {
		return nil, err
	}
	if _, err := p.dec.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errors.New("there is more after the JSON object")
	}
	return root, nil
}

func (p *parser) value() (n *node, err error) {
	if p.values++; p.values > MaxValues || p.dec.StackDepth() > MaxDepth {
		return nil, fmt.Errorf("it may have at most %d values, nested at most %d deep", MaxValues, MaxDepth)
	}
	if len(p.spare) == 0 {
		p.spare = make([]node, 128)
	}
	n, p.spare = &p.spare[0], p.spare[1:]
	if kind := p.dec.PeekKind(); kind == '{' || kind == '[' {
		return n, p.fill(n, kind)
	}
	raw, err := p.dec.ReadValue()
	end := int(p.dec.InputOffset())
	n.start = end - len(raw)
	n.raw = p.body[n.start:end]
	return n, err
}

func (p *parser) fill(n *node, kind jsontext.Kind) (err error) {
	if _, err := p.dec.ReadToken(); err != nil {
		return err
	}
	n.start = int(p.dec.InputOffset()) - 1
	for last := &n.head; p.dec.PeekKind() != '}' && p.dec.PeekKind() != ']'; last = &(*last).next {
		var k *key
		if kind == '{' {
			if k, err = p.key(); err != nil {
				return err
			}
		}
		if *last, err = p.value(); err != nil {
			return err
		}
		(*last).key = k
	}
	_, err = p.dec.ReadToken()
	n.raw = p.body[n.start:p.dec.InputOffset()]
	return err
}

func (p *parser) key() (*key, error) {
	raw, err := p.dec.ReadValue()
	if err != nil {
		return nil, err
	}
	k := p.keys[string(raw)]
	if k == nil {
		name := unquote(raw)
		k = &key{name, loosen(name)}
		p.keys[string(raw)] = k
	}
	return k, nil
}

func unquote(checked []byte) string {
	text, _ := jsontext.AppendUnquote(nil, checked)
	return string(text)
}
