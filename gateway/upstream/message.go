package upstream

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway/inflight"
)

// maxMessage is the limit on one message from a server.
const maxMessage = 64 << 20

// A message is a JSON-RPC message from the server. Its values point into memory.
type message struct {
	id     jsontext.Value // nil if missing or null
	method string         // empty in a reply
	params jsontext.Value

	result, err jsontext.Value // in a reply, exactly one is an object
	isError     bool
	resultType  string

	memory lease
	parked *inflight.Parked // if set, nothing else is
}

// answers reports whether m is the reply to r, given that it came on r's own
// HTTP response. An error has no id if the server could not read ours.
func (m message) answers(r *request) bool {
	return m.method == "" && (string(m.id) == r.id || m.id == nil && m.err != nil)
}

// parse checks the JSON in memory and finds its parts, in one pass.
func parse(memory lease) (message, error) {
	p := newParser(memory.Bytes())
	defer p.release()
	m := message{memory: memory}
	err := p.object(func(name []byte) error { return p.messageMember(&m, name) })
	switch {
	case err != nil:
	case !p.atEnd():
		err = errors.New("text after the message")
	case m.method == "" && (m.result == nil) == (m.err == nil):
		err = errors.New("need either a result or an error")
	case m.err != nil && m.err.Kind() != '{':
		err = errors.New("the error is not an object")
	}
	if err != nil {
		return message{}, fmt.Errorf("%w: %w", errMalformed, err)
	}
	return m, nil
}

// cutProgressToken returns params without its progressToken, and that token.
func cutProgressToken(params jsontext.Value) (rest jsontext.Value, token string) {
	p := newParser(params)
	defer p.release()
	rest = jsontext.Value("{")
	err := p.object(func(name []byte) error {
		value, err := p.dec.ReadValue()
		if string(name) == "progressToken" {
			token = string(value)
			return err
		}
		if len(rest) > 1 {
			rest = append(rest, ',')
		}
		rest, _ = jsontext.AppendQuote(rest, name) // replaces invalid UTF-8
		rest = append(append(rest, ':'), value...)
		return err
	})
	if err != nil {
		return nil, ""
	}
	return append(rest, '}'), token
}

var parsers pool[parser]

// A parser walks JSON in place: a decoder does not copy from a bytes.Buffer.
type parser struct {
	data []byte
	in   bytes.Buffer
	dec  jsontext.Decoder
}

// newParser tolerates repeated keys and broken Unicode, such as half an emoji
// at the end of a truncated text: a result is relayed, not judged.
func newParser(data []byte) *parser {
	p := parsers.get()
	p.reset(data)
	return p
}

func (p *parser) reset(data []byte) {
	p.data, p.in = data, *bytes.NewBuffer(data)
	p.dec.Reset(&p.in, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

func (p *parser) release() {
	p.reset(nil)
	parsers.Put(p)
}

func (p *parser) atEnd() bool {
	_, err := p.dec.ReadToken()
	return errors.Is(err, io.EOF)
}

// object reads an object. It calls member to read the value after each name.
func (p *parser) object(member func(name []byte) error) error {
	if token, err := p.dec.ReadToken(); err != nil {
		return err
	} else if token.Kind() != '{' {
		return errors.New("not an object")
	}
	for p.dec.PeekKind() != '}' {
		name, err := p.dec.ReadValue()
		if err != nil {
			return err
		}
		if err := member(unquote(name)); err != nil {
			return err
		}
	}
	_, err := p.dec.ReadToken()
	return err
}

// value reads a value and returns it as part of p.data, or nil if it is null.
func (p *parser) value() (jsontext.Value, error) {
	value, err := p.dec.ReadValue()
	if err != nil || value.Kind() == 'n' {
		return nil, err
	}
	return p.since(p.dec.InputOffset() - int64(len(value))), nil
}

// since returns what has been read from offset on. Appending to it is safe.
func (p *parser) since(offset int64) jsontext.Value {
	end := p.dec.InputOffset()
	return p.data[offset:end:end]
}

func (p *parser) text() (string, error) {
	value, err := p.dec.ReadValue()
	return string(unquote(value)), err
}

func (p *parser) messageMember(m *message, name []byte) (err error) {
	switch string(name) {
	case "id":
		m.id, err = p.value()
	case "method":
		m.method, err = p.text()
	case "params":
		m.params, err = p.value()
	case "error":
		m.err, err = p.value()
	case "result":
		err = p.result(m)
	default:
		err = p.dec.SkipValue()
	}
	return err
}

func (p *parser) result(m *message) error {
	if p.dec.PeekKind() == 'n' { // some servers write "result":null beside an error
		return p.dec.SkipValue()
	}
	start := p.dec.InputOffset()
	err := p.object(func(name []byte) (err error) {
		switch string(name) {
		case "isError":
			m.isError = p.dec.PeekKind() == 't'
		case "resultType":
			m.resultType, err = p.text()
			return err
		}
		return p.dec.SkipValue()
	})
	m.result = bytes.TrimLeft(p.since(start), ": \t\r\n")
	return err
}

// unquote returns the text of a JSON string, or nil for any other value.
func unquote(value jsontext.Value) []byte {
	if value.Kind() != '"' {
		return nil
	}
	if bytes.IndexByte(value, '\\') < 0 {
		return value[1 : len(value)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, value) // replaces invalid UTF-8
	return text
}
