package strictjson

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"
)

func parse(text string) (value any, err error) {
	err = Read([]byte(text), func(r *Reader) error {
		value, err = r.Value()
		return err
	})
	return value, err
}

// wide returns an object with n keys, and then more.
func wide(n int, more string) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, `"k%d":0,`, i)
	}
	return "{" + b.String() + more + "}"
}

func TestErrorsNameTheirCause(t *testing.T) {
	nested := func(n int) string { return strings.Repeat("[", n) + strings.Repeat("]", n) }
	for _, c := range [][2]string{
		{``, "malformed JSON: it is empty"},
		{`{"a":1} x`, "malformed JSON: there is more after the value"},
		{`{"a":01}`, "at byte 6"},
		{"\"\xff\"", "invalid UTF-8"},
		{`{"a":[{"b":1,"b":1}]}`, `"a/0/b" is given twice`},
		{`{"ſ":1,"S":1}`, `"S" differs from the key "ſ" only in letter case`},
		{wide(20, `"K0":0`), "letter case"},
		{wide(20, `"K8":0`), "letter case"},
		{wide(20, `"k19":0`), "given twice"},
		{`{"a":{"a":1},"b":{"A":1}}`, "<nil>"},
		{nested(MaxDepth), "<nil>"},
		{nested(MaxDepth + 1), "more than 64 levels"},
		{"[" + strings.Repeat("0,", MaxValues-2) + "0]", "<nil>"},
		{"[" + strings.Repeat("0,", MaxValues-1) + "0]", "more than 100000 values"},
		{strings.Repeat("9", 100), "<nil>"},
		{strings.Repeat("9", 101), "more than 100 characters"},
		{`1e-000999`, "<nil>"},
		{`1E+1000`, "exponent"},
	} {
		if _, err := parse(c[0]); !strings.Contains(fmt.Sprint(err), c[1]) {
			t.Errorf("%.50q: got %v, want %s", c[0], err, c[1])
		}
	}
}

func TestRawReturnsExactlyTheValue(t *testing.T) {
	var got []string
	err := Read([]byte("{\"a\" :\n[1, 2] , \"b\":\", x\"}"), func(r *Reader) error {
		return r.Members(func(string) error {
			raw, err := r.Raw()
			got = append(got, string(raw))
			return err
		})
	})
	if err != nil || !reflect.DeepEqual(got, []string{`[1, 2]`, `", x"`}) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestFoldJoinsAllThatOtherDecodersDo(t *testing.T) {
	for r := range rune(0x20000) { // no later plane has letter case
		for _, other := range []rune{unicode.SimpleFold(r), unicode.ToUpper(r), unicode.ToLower(r)} {
			if other != r && Fold(string(r)) != Fold(string(other)) {
				t.Errorf("%U and %U stay apart", r, other)
			}
		}
	}
}

func documents(depth int) *rapid.Generator[any] {
	kinds := []*rapid.Generator[any]{
		rapid.Just[any](nil), rapid.Bool().AsAny(), rapid.String().AsAny(),
		rapid.Map(rapid.StringMatching(`-?(0|[1-9]\d{0,20})(\.\d{1,5})?([eE][+-]?\d{1,3})?`), func(s string) any { return json.Number(s) }),
	}
	if depth > 0 {
		below := documents(depth - 1)
		kinds = append(kinds, rapid.SliceOfN(below, 0, 4).AsAny(), rapid.MapOfN(rapid.StringMatching(`[a-c"é]{0,3}`), below, 0, 12).AsAny())
	}
	return rapid.OneOf(kinds...)
}

func standard(text []byte) (value any) {
	dec := json.NewDecoder(bytes.NewReader(text))
	dec.UseNumber()
	_ = dec.Decode(&value) // callers compare only what is valid
	return value
}

func TestReadsAsEncodingJSONDoes(t *testing.T) {
	generator := documents(3)
	rapid.Check(t, func(t *rapid.T) {
		text, _ := json.MarshalIndent(generator.Draw(t, "document"), "", " ")
		if got, err := parse(string(text)); err != nil || !reflect.DeepEqual(got, standard(text)) {
			t.Fatalf("%s was read as %v, %v", text, got, err)
		}

		text[rapid.IntRange(0, len(text)-1).Draw(t, "at")] = rapid.SampledFrom([]byte("{}[],:\"\\ 0eA\xff")).Draw(t, "damage")
		got, err := parse(string(text))
		if err == nil && (!json.Valid(text) || !reflect.DeepEqual(got, standard(text))) {
			t.Fatalf("%s was read as %v", text, got)
		}
		if ascii := !bytes.ContainsFunc(text, func(r rune) bool { return r > '~' || r == '\\' }); ascii && errors.Is(err, ErrSyntax) && json.Valid(text) {
			t.Fatalf("%s is JSON, but: %v", text, err)
		}
	})
}

func TestEqualFoldAgreesWithFold(t *testing.T) {
	keys := []string{"", "k", "K", "\u212a", "ks", "K\u017f", "i", "\u0130", "\u0131", "ß", "\u1e9e", "ss", "\xff", "\ufffd", "温"}
	for _, a := range keys {
		for _, b := range keys {
			if want := Fold(a) == Fold(b); EqualFold(a, b) != want {
				t.Errorf("%q and %q: want %v", a, b, want)
			}
		}
	}
}
