package input

import (
	"bytes"
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway/strictjson"
)

// MaxArgs is the size limit for a call's arguments.
const MaxArgs = 16 << 20

// ErrArgsTooLarge reports arguments past [MaxArgs].
var ErrArgsTooLarge = fmt.Errorf("the arguments are larger than the limit of %d MiB", MaxArgs>>20)

// Args is a JSON object that was parsed once. The policy reads its values, and
// the ledger and the tool get its bytes, so all three see the same thing.
type Args struct {
	json   []byte // on one line
	values map[string]any
}

// NoArgs returns the empty object.
func NoArgs() *Args { return noArgs }

var noArgs = &Args{json: []byte("{}"), values: map[string]any{}}

// ReadArgs reads the next value of r. The result shares memory with r's document.
func ReadArgs(r *strictjson.Reader) (*Args, error) {
	a := new(Args)
	var err error
	a.json, err = r.Span(func() (err error) {
		a.values, err = r.Object()
		return err
	})
	switch {
	case err != nil:
		return nil, err
	case len(a.json) > MaxArgs:
		return nil, ErrArgsTooLarge
	case bytes.IndexByte(a.json, '\n') >= 0 || bytes.IndexByte(a.json, '\r') >= 0:
		// A line break would end the message on a server's standard input.
		compact := jsontext.Value(slices.Clone(a.json))
		err = compact.Compact()
		a.json = compact
	}
	return a, err
}

// ParseArgs parses a JSON object. The result shares memory with data.
func ParseArgs(data []byte) (a *Args, err error) {
	err = strictjson.Read(data, func(r *strictjson.Reader) (err error) {
		a, err = ReadArgs(r)
		return err
	})
	return a, err
}

// ArgsOf returns the JSON form of a struct as Args.
func ArgsOf[T any](details T) (*Args, error) {
	data, err := json.Marshal(details, json.Deterministic(true))
	if err != nil {
		return nil, err
	}
	return ParseArgs(data)
}

// JSON returns the object's bytes, which the caller must not change.
func (a *Args) JSON() []byte { return a.json }

// Values returns the object's members, which the caller must not change.
func (a *Args) Values() map[string]any { return a.values }

// Canonical returns bytes that are equal for equal arguments, whatever their
// order, spacing and escapes.
func (a *Args) Canonical() ([]byte, error) {
	return jsontext.AppendFormat(nil, a.json, jsontext.ReorderRawObjects(true))
}

// Without returns the object less one member. The others keep their bytes.
func (a *Args) Without(key string) (*Args, error) {
	dec := jsontext.NewDecoder(bytes.NewBuffer(a.json))
	if _, err := dec.ReadToken(); err != nil {
		return nil, err
	}
	rest := &Args{json: append(make([]byte, 0, len(a.json)), '{'), values: make(map[string]any, len(a.values))}
	for dec.PeekKind() == '"' {
		start := dec.InputOffset()
		token, err := dec.ReadToken()
		if err != nil {
			return nil, err
		}
		name := token.String()
		if err := dec.SkipValue(); err != nil {
			return nil, err
		}
		if name == key {
			continue
		}
		if len(rest.values) > 0 {
			rest.json = append(rest.json, ',')
		}
		rest.json = append(rest.json, bytes.TrimLeft(a.json[start:dec.InputOffset()], ", \t")...)
		rest.values[name] = a.values[name]
	}
	rest.json = append(rest.json, '}')
	return rest, nil
}

// Reworded returns the object with other texts at some JSON Pointers. All else keeps its bytes.
func (a *Args) Reworded(texts map[string]string) (*Args, error) {
	var out []byte
	longest := 0
	for at := range texts {
		longest = max(longest, len(at))
	}
	dec, copied, left := jsontext.NewDecoder(bytes.NewBuffer(a.json)), int64(0), maps.Clone(texts)
	for len(left) > 0 {
		before := dec.InputOffset()
		token, err := dec.ReadToken()
		if err != nil { // the end, since the object is valid
			return nil, fmt.Errorf("the call has no text at %.200q", slices.Min(slices.Collect(maps.Keys(left))))
		}
		if within, n := dec.StackIndex(dec.StackDepth()); token.Kind() != '"' {
			continue
		} else if within == '{' && n%2 == 1 { // a member's name
			if len(token.String()) > longest { // it would be copied for each text below it
				_ = dec.SkipValue() // the object is valid
			}
			continue
		}
		at := string(dec.StackPointer())
		if text, given := left[at]; given {
			start := before + int64(bytes.IndexByte(a.json[before:], '"'))
			if out, err = jsontext.AppendQuote(append(out, a.json[copied:start]...), text); err != nil {
				return nil, fmt.Errorf("the text for %.200q is not UTF-8", at)
			}
			copied = dec.InputOffset()
			delete(left, at)
		}
	}
	return ParseArgs(append(out, a.json[copied:]...))
}

// MarshalJSON returns the object's bytes.
func (a *Args) MarshalJSON() ([]byte, error) { return a.json, nil }

// UnmarshalJSON parses a copy of data.
func (a *Args) UnmarshalJSON(data []byte) error {
	parsed, err := ParseArgs(slices.Clone(data))
	if err == nil {
		*a = *parsed
	}
	return err
}
