package input

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"remit/gateway/roster"
)

// A template that would come to more than this counts as unfilled.
const (
	MaxNamed       = 1000
	MaxNamedLength = 4096
)

// fill adds what template comes to. An argument that is a list gives a value
// for each element, and two lists give every combination.
func (v *Values) fill(template roster.Template, args *Args) {
	values := []string{""}
	for text, argument := range template.Parts() {
		words, ok := []string{""}, true
		if argument != "" {
			words, ok = collect(nil, args.values, string(argument))
		}
		if ok {
			values, ok = combine(values, text, words)
		}
		if !ok {
			v.Unfilled = append(v.Unfilled, string(template))
			return
		}
	}
	v.Named = append(v.Named, values...)
	slices.Sort(v.Named)
	v.Named = slices.Compact(v.Named)
}

// ValuesAt returns the texts and numbers at a path in a JSON document, as a template would find them in arguments.
func ValuesAt(document []byte, path roster.Argument) ([]string, error) {
	args, err := ParseArgs(slices.Concat([]byte(`{"":`), document, []byte("}")))
	if err != nil {
		return nil, fmt.Errorf("it is not JSON: %w", err)
	}
	values, ok := collect(nil, args.values[""], string(path))
	if !ok {
		return nil, fmt.Errorf("it has no texts at the path %q", path)
	}
	return values, nil
}

func combine(prefixes []string, text string, words []string) ([]string, bool) {
	if len(prefixes)*len(words) > MaxNamed {
		return nil, false
	}
	values := make([]string, 0, len(prefixes)*len(words))
	for _, prefix := range prefixes {
		for _, word := range words {
			if len(prefix)+len(text)+len(word) > MaxNamedLength {
				return nil, false
			}
			values = append(values, prefix+text+word)
		}
	}
	return values, true
}

// collect appends the words found at path below value. It fails unless every
// way down ends in text or a number.
func collect(words []string, value any, path string) (_ []string, ok bool) {
	switch value := value.(type) {
	case map[string]any:
		if path == "" {
			return nil, false
		}
		key, rest, nested := strings.Cut(path, ".")
		if whole, dotted := value[path]; nested && dotted {
			// A key may have a dot in it. If both readings exist, the call is ambiguous.
			if _, both := value[key]; both {
				return nil, false
			}
			return collect(words, whole, "")
		}
		return collect(words, value[key], rest)
	case []any:
		for _, element := range value {
			if words, ok = collect(words, element, path); !ok {
				return nil, false
			}
		}
		return words, len(value) > 0
	case string:
		return append(words, value), path == "" && value != ""
	case json.Number:
		return append(words, value.String()), path == ""
	default:
		return nil, false
	}
}
