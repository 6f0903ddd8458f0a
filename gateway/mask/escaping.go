package mask

import (
	"bytes"
	"encoding/hex"
	"iter"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// An escaping is a way to spell bytes that could hide a secret. Its value is
// the byte with which its escapes start.
type escaping byte

const (
	backslashes escaping = '\\' // as in JSON
	percents    escaping = '%'  // as in URLs
	references  escaping = '&'  // as in web pages
)

// An escape is one place where an escaping was used.
type escape struct {
	span
	plain [utf8.UTFMax]byte
	size  int // of plain
}

// all yields the escapes in text. Whatever only looks like the start of one is
// ordinary text.
func (e escaping) all(text []byte) iter.Seq[escape] {
	return func(yield func(escape) bool) {
		for from := 0; ; {
			i := bytes.IndexByte(text[from:], byte(e))
			if i < 0 {
				return
			}
			esc, ok := e.at(text, from+i)
			if !ok {
				from += i + 1
				continue
			}
			if from = esc.end; !yield(esc) {
				return
			}
		}
	}
}

func (e escaping) at(text []byte, start int) (esc escape, ok bool) {
	rest, length := text[start:], 0
	var r rune
	switch {
	case e == backslashes:
		r, length = readBackslash(rest)
		esc.size = utf8.EncodeRune(esc.plain[:], r)
	case e == references:
		r, length = readReference(rest)
		esc.size = utf8.EncodeRune(esc.plain[:], r)
	case len(rest) >= 3:
		esc.size, _ = hex.Decode(esc.plain[:], rest[1:3]) // 0 unless both are digits
		length = 3 * esc.size
	}
	esc.span = span{start, start + length}
	return esc, length > 0
}

// readBackslash decodes the JSON escape that b starts with. Its length is 0 if there is none.
func readBackslash(b []byte) (r rune, length int) {
	if len(b) < 2 {
		return 0, 0
	}
	if i := strings.IndexByte(`"\/bfnrt`, b[1]); i >= 0 {
		return rune("\"\\/\b\f\n\r\t"[i]), 2
	}
	first, ok := readUTF16(b)
	if !ok {
		return 0, 0
	}
	if second, ok := readUTF16(b[6:]); ok {
		if r := utf16.DecodeRune(first, second); r != utf8.RuneError {
			return r, 12
		}
	}
	return first, 6
}

// readReference decodes the character reference that b starts with, if it is one
// that escapers write: a number, or one of five names. Its length is 0 otherwise.
func readReference(b []byte) (r rune, length int) {
	const longest = len("&#x10FFFF;")
	end := bytes.IndexByte(b[:min(len(b), longest)], ';')
	if end < len("&lt") {
		return 0, 0
	}
	digits, base := b[2:end], 10
	switch {
	case b[1] != '#':
		if r = namedReferences[string(b[1:end])]; r == 0 {
			return 0, 0
		}
		return r, end + 1
	case b[2] == 'x' || b[2] == 'X':
		digits, base = digits[1:], 16
	}
	for _, digit := range digits {
		value := strings.IndexByte("0123456789abcdef"[:base], digit|0x20) // in lower case
		if value < 0 || digit < '0' {
			return 0, 0
		}
		r = r*rune(base) + rune(value)
	}
	return r, end + 1
}

var namedReferences = map[string]rune{"amp": '&', "lt": '<', "gt": '>', "quot": '"', "apos": '\''}

func readUTF16(b []byte) (r rune, ok bool) {
	if len(b) < 6 || b[0] != '\\' || b[1] != 'u' {
		return 0, false
	}
	var unit [2]byte
	_, err := hex.Decode(unit[:], b[2:6])
	return rune(unit[0])<<8 | rune(unit[1]), err == nil
}

// decode writes text to out with its escapes undone, unless it has none.
func (e escaping) decode(out *bytes.Buffer, text []byte) (escaped bool) {
	from := 0
	for esc := range e.all(text) {
		out.Write(text[from:esc.start])
		out.Write(esc.plain[:esc.size])
		from = esc.end
	}
	if from > 0 {
		out.Write(text[from:])
	}
	return from > 0
}

// locate turns sorted, separate spans of the decoded text into spans of text.
// One that ends or starts within an escape grows to cover it.
func (e escaping) locate(text []byte, spans []span) []span {
	if len(spans) == 0 {
		return nil
	}
	edges := make([]*int, 0, 2*len(spans))
	for i := range spans {
		edges = append(edges, &spans[i].start, &spans[i].end)
	}
	shift := 0 // how much longer text is than its decoding, so far
	for esc := range e.all(text) {
		for ; len(edges) > 0 && *edges[0]+shift < esc.start+esc.size; edges = edges[1:] {
			switch edge, isEnd := edges[0], len(edges)%2 == 1; {
			case *edge+shift <= esc.start:
				*edge += shift
			case isEnd:
				*edge = esc.end
			default:
				*edge = esc.start
			}
		}
		shift += esc.end - esc.start - esc.size
	}
	for _, edge := range edges {
		*edge += shift
	}
	return spans
}
