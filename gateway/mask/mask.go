// Package mask hides secrets in what comes back from the systems that were given them.
package mask

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"slices"
	"strings"
	"sync"
)

const (
	masked = "[masked]"

	// maxLayers is how many escapings deep a secret is looked for, besides that
	// of the JSON string itself. A URL in JSON in a text block is two.
	maxLayers = 3

	// minFragment keeps part of a secret, or the base64 of a tiny one, from
	// matching by chance.
	minFragment = 8
)

// A Masker replaces secrets with [masked]. It guards against a server that
// repeats a credential, not against one that sets out to smuggle it.
// The zero value masks nothing.
type Masker []needle

// A needle is one spelling of a secret.
type needle struct {
	text []byte
	rest []byte // masked too, as far as it follows text: the end of the base64
}

type span struct{ start, end int }

// New returns a masker for the secrets, plain, escaped or in base64.
func New(secrets ...string) Masker {
	var m Masker
	for _, secret := range secrets {
		m.add(secret, "", 1)
		m.add(strings.ReplaceAll(secret, " ", "+"), "", 1) // as in a query
		for line := range strings.Lines(secret) {          // logs are masked line by line
			m.add(strings.TrimSpace(line), "", minFragment)
		}
		m.addBase64(base64.StdEncoding, secret)
		m.addBase64(base64.URLEncoding, secret)
	}
	return m
}

func (m *Masker) add(text, rest string, minLength int) {
	known := slices.ContainsFunc(*m, func(n needle) bool { return string(n.text) == text })
	if !known && len(text) >= minLength {
		*m = append(*m, needle{[]byte(text), []byte(rest)})
	}
}

// addBase64 adds the characters that depend on the secret alone, for each of
// the three ways in which it can be aligned within longer data.
func (m *Masker) addBase64(encoding *base64.Encoding, secret string) {
	for shift := range 3 {
		encoded := encoding.EncodeToString(append(make([]byte, shift), secret...))
		start, end := (8*shift+5)/6, 8*(shift+len(secret))/6
		if start < end {
			m.add(encoded[start:end], encoded[end:], minFragment)
		}
	}
}

// Text masks plain text.
func (m Masker) Text(s string) string {
	if len(m) == 0 || s == "" {
		return s
	}
	return string(m.Bytes([]byte(s)))
}

// Bytes masks plain text. It returns text itself if that holds no secret.
func (m Masker) Bytes(text []byte) []byte { return replace(text, m.find(text, maxLayers)) }

// JSON masks the strings of valid JSON. It returns doc itself if they hold no secret.
func (m Masker) JSON(doc []byte) []byte {
	// Nearly every document is clean, which is cheaper to see all at once.
	if len(m) == 0 || len(m.findInString(doc)) == 0 {
		return doc
	}
	var spans []span
	for s := nextString(doc, 0); s.end > 0; s = nextString(doc, s.end+1) {
		for _, hit := range m.findInString(doc[s.start:s.end]) {
			spans = append(spans, span{s.start + hit.start, s.start + hit.end})
		}
	}
	return replace(doc, spans)
}

// nextString returns the inside of the first string from doc[from] on, or the zero span.
func nextString(doc []byte, from int) span {
	quote := bytes.IndexByte(doc[from:], '"')
	if quote < 0 {
		return span{}
	}
	start := from + quote + 1
	end := start
	for ; doc[end] != '"'; end++ {
		if doc[end] == '\\' {
			end++
		}
	}
	return span{start, end}
}

// findInString searches only the decoded text, so that no span splits an escape.
func (m Masker) findInString(escaped []byte) []span {
	if spans, decoded := m.findUnder(backslashes, escaped, maxLayers); decoded {
		return spans
	}
	return m.find(escaped, maxLayers)
}

// find returns where text spells a secret, plainly or under layers of escaping.
func (m Masker) find(text []byte, layers int) (spans []span) {
	for _, n := range m {
		spans = n.appendMatches(spans, text)
	}
	if layers > 0 {
		for _, e := range [...]escaping{backslashes, percents, references} {
			hidden, _ := m.findUnder(e, text, layers-1)
			spans = append(spans, hidden...)
		}
	}
	return spans
}

// findUnder searches text with e undone, and reports whether there was anything to undo.
func (m Masker) findUnder(e escaping, text []byte, layers int) (spans []span, decoded bool) {
	plain := scratch.Get().(*bytes.Buffer) //nolint:errcheck // the pool holds nothing else
	defer putBack(plain)
	if !e.decode(plain, text) {
		return nil, false
	}
	return e.locate(text, merge(m.find(plain.Bytes(), layers))), true
}

var scratch = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func putBack(b *bytes.Buffer) {
	const maxPooled = 4 << 20 // a rare huge text must not pin its memory
	if b.Reset(); b.Cap() <= maxPooled {
		scratch.Put(b)
	}
}

func (n needle) appendMatches(spans []span, text []byte) []span {
	for from := 0; ; {
		i := bytes.Index(text[from:], n.text)
		if i < 0 {
			return spans
		}
		start := from + i
		from = start + len(n.text)
		for j := 0; j < len(n.rest) && from < len(text) && text[from] == n.rest[j]; j++ {
			from++
		}
		spans = append(spans, span{start, from})
	}
}

// merge sorts spans and joins those that overlap.
func merge(spans []span) []span {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	merged := spans[:0]
	for _, s := range spans {
		if last := len(merged) - 1; last >= 0 && s.start < merged[last].end {
			merged[last].end = max(merged[last].end, s.end)
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}

func replace(text []byte, spans []span) []byte {
	if len(spans) == 0 {
		return text
	}
	out, from := make([]byte, 0, len(text)), 0
	for _, s := range merge(spans) {
		out = append(append(out, text[from:s.start]...), masked...)
		from = s.end
	}
	return append(out, text[from:]...)
}
