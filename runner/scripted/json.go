package scripted

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// rest, embedded in a struct, takes the members that the struct does not name.
type rest struct {
	Others others `json:",embed"` //nolint:staticcheck // it does not know this option of json v2
}

type others map[string]jsontext.Value

// unknown returns the first member that is not among the words of known.
func (o others) unknown(known string) (name string, found bool) {
	for _, name := range slices.Sorted(maps.Keys(o)) {
		if !slices.Contains(strings.Fields(known), name) {
			return name, true
		}
	}
	return "", false
}

// ignored is a member that the provider takes and that changes nothing here.
type ignored = jsontext.Value

// textOr is a member that holds a string or a list.
type textOr[T any] struct {
	text *string
	list []T
}

func (t *textOr[T]) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() == '"' {
		return json.UnmarshalDecode(dec, &t.text)
	}
	return json.UnmarshalDecode(dec, &t.list)
}

func (t textOr[T]) missing() bool { return t.text == nil && t.list == nil }

// items returns the list, or the string as a list of one.
func (t textOr[T]) items(wrap func(string) T) []T {
	if t.text != nil {
		return []T{wrap(*t.text)}
	}
	return t.list
}

// A flaw is where and why a body does not fit its type.
type flaw struct {
	path    string // with dots; empty if the body is not JSON
	unknown bool   // a member that the type lacks, not a wrong value
}

func decode(body []byte, into any, opts ...json.Options) *flaw {
	err := json.Unmarshal(body, into, append(opts, json.RejectUnknownMembers(true))...)
	if err == nil {
		return nil
	}
	wrong, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return &flaw{}
	}
	return &flaw{strings.Join(slices.Collect(wrong.JSONPointer.Tokens()), "."), errors.Is(err, json.ErrUnknownName)}
}

func encode(v any) []byte {
	data, err := json.Marshal(v, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		panic(err) // the reply types are ours, and hold only checked JSON
	}
	return data
}

func isObject(text string) bool {
	value := jsontext.Value(text)
	return value.Kind() == '{' && value.IsValid()
}

// nullable returns nil, which is written as null, for an empty string.
func nullable(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}
