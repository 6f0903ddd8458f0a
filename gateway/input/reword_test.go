package input_test

import (
	"testing"

	"remit/gateway/input"
)

func TestRewordingChangesOnlyTheNamedTexts(t *testing.T) {
	const given = `{"a": "a", "n":1e2, "a/b":[ "x" ,{"t":"\u0041"}], "a longer name":{"t":"y"},"z":"\u0041"}`
	args, err := input.ParseArgs([]byte(given))
	if err != nil {
		t.Fatal(err)
	}
	for want, texts := range map[string]map[string]string{
		`{"a": "\"\n", "n":1e2, "a/b":[ "x" ,{"t":"\u0041"}], "a longer name":{"t":"y"},"z":""}`: {"/a": "\"\n", "/z": ""},
		`{"a": "a", "n":1e2, "a/b":[ "0" ,{"t":"1"}], "a longer name":{"t":"y"},"z":"\u0041"}`:   {"/a~1b/0": "0", "/a~1b/1/t": "1"},
		`the call has no text at "/n"`:    {"/n": "1"},
		`the call has no text at "/a~1b"`: {"/a~1b": "1"},
		`the call has no text at "a"`:     {"a": "1", "/z": "1"},
		`the text for "/a" is not UTF-8`:  {"/a": "\xff"},
	} {
		var got string
		if reworded, err := args.Reworded(texts); err != nil {
			got = err.Error()
		} else {
			got = string(reworded.JSON())
		}
		if got != want {
			t.Errorf("%q: got %s, want %s", texts, got, want)
		}
	}
}
