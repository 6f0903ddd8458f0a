// Package strictjson reads JSON so that no two programs can disagree on what
// it says.
//
// Many decoders match keys without regard to letter case, and most keep the
// last of two equal keys. A server that read {"repo":"a","Repo":"b"} as "b"
// after the policy had read it as "a" would run a call that nobody judged, so
// such objects are errors here. Numbers keep their spelling.
package strictjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// Limits on what one call of [Reader.Value] or [Reader.Object] takes in.
const (
	MaxDepth  = 64
	MaxValues = 100_000

	// Numbers are compared exactly, at a cost that grows with their digits.
	maxNumberLength   = 100
	maxExponentDigits = 3
)

// Reader walks one JSON document.
type Reader struct {
	data   []byte
	buffer bytes.Buffer
	dec    jsontext.Decoder
	values int // read since the outermost Value or Object began
}

var readers = sync.Pool{New: func() any { return new(Reader) }}

// Read calls read with a Reader for data, and fails if data goes on after what was read.
func Read(data []byte, read func(*Reader) error) error {
	r := readers.Get().(*Reader) //nolint:errcheck // the pool holds nothing else
	defer func() {
		r.reset(nil)
		readers.Put(r)
	}()
	r.reset(data)
	if err := read(r); err != nil {
		return explain(err)
	}
	if _, err := r.dec.ReadToken(); !errors.Is(err, io.EOF) {
		return fmt.Errorf("%w: there is more after the value", ErrSyntax)
	}
	return nil
}

func (r *Reader) reset(data []byte) {
	r.data, r.buffer = data, *bytes.NewBuffer(data) // a bytes.Buffer is decoded in place
	r.dec.Reset(&r.buffer, jsontext.AllowDuplicateNames(true))
}

// explain drops the library's prefix from a syntax error.
func explain(err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("%w: %w at byte %d", ErrSyntax, syntax.Err, syntax.ByteOffset)
	}
	if errors.Is(err, io.EOF) {
		return fmt.Errorf("%w: it is empty", ErrSyntax)
	}
	return err
}

// ErrSyntax marks input that is not JSON at all.
var ErrSyntax = errors.New("malformed JSON")

// Kind returns the kind of the next value.
func (r *Reader) Kind() jsontext.Kind { return r.dec.PeekKind() }

// Members reads an object, calling member with each key. It must read the key's value.
func (r *Reader) Members(member func(key string) error) error {
	open, err := r.dec.ReadToken()
	if err != nil {
		return err
	}
	if open.Kind() != '{' {
		return r.errorf("must be an object")
	}
	var seen keys
	for r.dec.PeekKind() != '}' {
		token, err := r.dec.ReadToken()
		if err != nil {
			return err
		}
		key := token.String()
		switch earlier, clash := seen.add(key); {
		case clash && earlier == key:
			return r.errorf("is given twice")
		case clash:
			return r.errorf("differs from the key %.64q only in letter case", earlier)
		case seen.count > MaxValues:
			return errTooMany
		}
		if err := member(key); err != nil {
			return err
		}
	}
	_, err = r.dec.ReadToken()
	return err
}

// Span calls read, which must read one value, and returns that value's bytes.
// They are part of the document's.
func (r *Reader) Span(read func() error) ([]byte, error) {
	start := r.dec.InputOffset()
	if err := read(); err != nil {
		return nil, err
	}
	return bytes.TrimLeft(r.data[start:r.dec.InputOffset()], ":, \t\r\n"), nil
}

// Raw reads the next value and returns its bytes.
func (r *Reader) Raw() ([]byte, error) {
	return r.Span(func() error {
		_, err := r.Value()
		return err
	})
}

// String reads the next value, which must be a string.
func (r *Reader) String() (string, error) {
	token, err := r.dec.ReadToken()
	if err != nil {
		return "", err
	}
	if token.Kind() != '"' {
		return "", r.errorf("must be a string")
	}
	return token.String(), nil
}

// Value reads the next value as encoding/json would, with numbers as [json.Number].
func (r *Reader) Value() (any, error) {
	r.values = 0
	return r.value(0)
}

// Object is Value for a value that must be an object.
func (r *Reader) Object() (map[string]any, error) {
	r.values = 0
	return r.object(1)
}

var (
	errTooMany = fmt.Errorf("more than %d values", MaxValues)
	errTooDeep = fmt.Errorf("nested more than %d levels deep", MaxDepth)
)

func (r *Reader) value(depth int) (any, error) {
	if r.values++; r.values > MaxValues {
		return nil, errTooMany
	}
	switch r.dec.PeekKind() {
	case '{':
		return r.object(depth + 1)
	case '[':
		return r.array(depth + 1)
	case '"':
		return r.text()
	}
	token, err := r.dec.ReadToken()
	if err != nil {
		return nil, err
	}
	switch token.Kind() {
	case '0':
		return r.number(token.String())
	case 't', 'f':
		return token.Bool(), nil
	default:
		return nil, nil // null
	}
}

// text reads a string. The decoder has checked it, so one without escapes needs no second pass.
func (r *Reader) text() (string, error) {
	quoted, err := r.dec.ReadValue()
	if err != nil {
		return "", err
	}
	if bytes.IndexByte(quoted, '\\') < 0 {
		return string(quoted[1 : len(quoted)-1]), nil
	}
	text, err := jsontext.AppendUnquote(nil, quoted)
	return string(text), err
}

func (r *Reader) object(depth int) (map[string]any, error) {
	if depth > MaxDepth {
		return nil, errTooDeep
	}
	object := map[string]any{}
	return object, r.Members(func(key string) (err error) {
		object[key], err = r.value(depth)
		return err
	})
}

func (r *Reader) array(depth int) ([]any, error) {
	if depth > MaxDepth {
		return nil, errTooDeep
	}
	if _, err := r.dec.ReadToken(); err != nil {
		return nil, err
	}
	array := []any{}
	for r.dec.PeekKind() != ']' {
		element, err := r.value(depth)
		if err != nil {
			return nil, err
		}
		array = append(array, element)
	}
	_, err := r.dec.ReadToken()
	return array, err
}

func (r *Reader) number(text string) (json.Number, error) {
	e := strings.IndexAny(text, "eE")
	if len(text) > maxNumberLength || e >= 0 && len(strings.TrimLeft(text[e+1:], "+-0")) > maxExponentDigits {
		return "", r.errorf("is a number of more than %d characters, or with an exponent of more than %d digits",
			maxNumberLength, maxExponentDigits)
	}
	return json.Number(text), nil
}

// errorf describes the key or value that was read last.
func (r *Reader) errorf(format string, args ...any) error {
	where := "the message"
	if pointer := r.dec.StackPointer(); pointer != "" {
		where = fmt.Sprintf("%.200q", pointer[1:])
	}
	return fmt.Errorf("%s %s", where, fmt.Sprintf(format, args...))
}

// Fold maps keys that differ only in letter case to one spelling. It goes
// through upper case, so that the Kelvin sign and the long s count as k and s.
func Fold(key string) string { return strings.Map(foldRune, key) }

func foldRune(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }

// EqualFold reports whether two keys have the same [Fold], without making either.
func EqualFold(a, b string) bool {
	for _, r := range a {
		other, size := utf8.DecodeRuneInString(b)
		if b = b[size:]; size == 0 || r != other && foldRune(r) != foldRune(other) {
			return false
		}
	}
	return b == ""
}

// keys is the set of an object's keys. Small objects need no allocation.
type keys struct {
	count int
	few   [8]struct{ folded, key string }
	many  map[string]string // key by folded key, past the first few
}

// add returns the earlier key that clashes with key, if there is one.
func (k *keys) add(key string) (earlier string, clash bool) {
	folded := Fold(key)
	for _, e := range k.few[:min(k.count, len(k.few))] {
		if e.folded == folded {
			return e.key, true
		}
	}
	if earlier, clash = k.many[folded]; clash {
		return earlier, true
	}
	switch {
	case k.count < len(k.few):
		k.few[k.count].folded, k.few[k.count].key = folded, key
	case k.many == nil:
		k.many = map[string]string{folded: key}
	default:
		k.many[folded] = key
	}
	k.count++
	return "", false
}
