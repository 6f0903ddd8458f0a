package standin

import (
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/net/html"

	"remit/polarion/standin/internal/lucene"
)

const (
	htmlText  = "text/html"
	plainText = "text/plain"
)

type text struct {
	Type  string `json:"type"`
	Value string `json:"value"`
}

func (t text) valid() bool { return t.Type == htmlText || t.Type == plainText }

func (t text) html() string {
	if t.Type == htmlText {
		return t.Value
	}
	return strings.ReplaceAll(html.EscapeString(t.Value), "\n", "<br/>")
}

// textOf returns the words of some HTML, with single blanks between them.
func textOf(markup string) string {
	var b strings.Builder
	for z := html.NewTokenizer(strings.NewReader(markup)); z.Next() != html.ErrorToken; {
		switch t := z.Token(); {
		case t.Type == html.TextToken:
			b.WriteString(t.Data)
		case blockTags[t.Data], t.Data == "br", t.Data == "li", t.Data == "td", t.Data == "th":
			b.WriteByte(' ')
		}
	}
	return strings.Join(strings.Fields(b.String()), " ")
}

type table struct {
	Keys []string `json:"keys"`
	Rows []struct {
		Values []text `json:"values"`
	} `json:"rows"`
}

type hyperlink struct {
	URI   string `json:"uri"`
	Role  string `json:"role"`
	Title string `json:"title"`
}

// A value is an attribute as it was sent, with the terms that searches need.
// It never changes. The zero value is an empty field.
type value struct {
	raw   jsontext.Value
	keys  []string // a scalar, or the strings in a list
	words []string // of a string or a text
}

type values map[string]value

func stringValue(s string) value {
	raw, _ := jsontext.AppendQuote(nil, s) // invalid UTF-8 is replaced, which will do
	return value{raw, []string{s}, lucene.Words(s)}
}

func (v value) MarshalJSON() ([]byte, error) { return v.raw, nil }

func (v *value) UnmarshalJSON(data []byte) error {
	*v = value{raw: jsontext.Value(data).Clone()}
	switch v.raw.Kind() {
	case '"':
		s, _ := as[string](*v)
		*v = stringValue(s)
	case '0', 't', 'f':
		v.keys = []string{string(data)}
	case '[':
		v.keys, _ = as[[]string](*v)
	case '{':
		t, _ := as[text](*v)
		v.words = lucene.Words(textOf(t.html()))
	}
	return nil
}

// as decodes v, and reports whether it is a T.
func as[T any](v value) (T, bool) {
	var t, zero T
	if json.Unmarshal(v.raw, &t, json.RejectUnknownMembers(true)) != nil {
		return zero, false
	}
	return t, true
}

func is[T any](v value) bool {
	_, ok := as[T](v)
	return ok
}

// String returns a scalar, or the strings of a list with commas between them.
func (v value) String() string { return strings.Join(v.keys, ", ") }

func (v value) empty() bool {
	switch v.raw.Kind() {
	case 0, 'n':
		return true
	case '"':
		return v.String() == ""
	case '[':
		list, _ := as[[]jsontext.Value](v)
		return len(list) == 0
	case '{':
		t, ok := as[text](v)
		return ok && t.Value == ""
	}
	return false
}

// parses reports whether v is a string that holds a time in the given layout.
func (v value) parses(layout string) bool {
	_, err := time.Parse(layout, v.String())
	return err == nil && is[string](v)
}

// setDefault fills a field that is empty.
func (vs values) setDefault(name, s string) {
	if vs[name].empty() && s != "" {
		vs[name] = stringValue(s)
	}
}
