package plain

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestWhatWouldNotShowIsSpeltOut(t *testing.T) {
	for _, c := range [][2]string{
		{Line("é 日本 'a' \"b\""), `é 日本 'a' "b"`},
		{Line("a\nb\t\x1b[2J\r"), `a\nb\t\x1b[2J\r`},
		{Line("\u202e\u200b\u3164\ufe0f\U000e0041\u00a0"), `\u202e\u200b\u3164\ufe0f\U000e0041\u00a0`},
		{Line("a\x9b"), "a\ufffd"},
		{Text("a\n\tb\r"), "a\n\tb\\r"},
		{JSON("{\n\"a\": \"\u202e\U000e0041\"}"), "{\n" + `"a": "\u202e\udb40\udc41"}`},
		{JSON("{\"a\":1,\r\"b\":2}"), "{\"a\":1, \"b\":2}"},
		{Shorten("ééé", 3), "ééé"},
		{Shorten("éééé", 3), "ééé…"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestLineIsAlwaysPrintable(t *testing.T) {
	texts := rapid.OneOf(rapid.String(), rapid.Map(rapid.SliceOf(rapid.Byte()), func(b []byte) string { return string(b) }))
	rapid.Check(t, func(t *rapid.T) {
		line := Line(texts.Draw(t, "text"))
		if !utf8.ValidString(line) || strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsPrint(r) }) || Line(line) != line {
			t.Fatalf("got %q", line)
		}
	})
}

func TestJSONKeepsItsMeaning(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.String().Draw(t, "text")
		encoded, _ := json.Marshal(want)
		var got string
		if shown := JSON(string(encoded)); json.Unmarshal([]byte(shown), &got) != nil || got != want || Line(shown) != shown {
			t.Fatalf("%s is shown as %s", encoded, shown)
		}
	})
}

func TestNearestSuggestsOnlyForASlip(t *testing.T) {
	for word, want := range map[string]string{
		"aprove": "approve", "BLOCK": "block", "conn": "connections", "raed": "read", "delete": "", "xy": "", "": "",
	} {
		if got := Nearest(word, []string{"approve", "block", "connections", "id", "read"}); got != want {
			t.Errorf("%q: got %q, want %q", word, got, want)
		}
	}
}
