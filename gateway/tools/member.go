package tools

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// SetMember returns a copy of a JSON object in which key has that value. Every
// other byte stays as it is.
func SetMember(object []byte, key string, value []byte) ([]byte, error) {
	// The object may be a server's result, whose oddities are not ours to reject.
	dec := jsontext.NewDecoder(bytes.NewBuffer(object), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	if open, err := dec.ReadToken(); err != nil || open.Kind() != '{' {
		return nil, fmt.Errorf("setting %s: not a JSON object", key)
	}
	separator := ""
	for dec.PeekKind() == '"' {
		name, err := dec.ReadToken()
		if err != nil {
			return nil, err
		}
		found := name.String() == key
		old, err := dec.ReadValue()
		if err != nil {
			return nil, err
		}
		if end := int(dec.InputOffset()); found {
			return slices.Concat(object[:end-len(old)], value, object[end:]), nil
		}
		separator = ","
	}
	end := dec.InputOffset()
	if _, err := dec.ReadToken(); err != nil {
		return nil, err
	}
	name, err := jsontext.AppendQuote([]byte(separator), key)
	return slices.Concat(object[:end], name, []byte(":"), value, object[end:]), err
}
