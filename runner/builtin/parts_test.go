package builtin

import (
	"io"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"remit/gateway/wire"
)

func TestEveryNameGetsItsOwnAliasThatProvidersTake(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.StringMatching(`[a-b0-9._é-]{0,130}`).Draw(t, "name")
		if got := alias(name); !goodName.MatchString(got) || got == alias(name+".") || alias(got) != got {
			t.Fatalf("the alias of %q is %q", name, got)
		}
	})
}

func TestSchemasAreAdaptedAndLoseNothing(t *testing.T) {
	for _, c := range []struct{ name, schema, want, described string }{
		{"none", ``, `{"type":"object","properties":{}}`, ""},
		{"order and numbers", `{"$schema":"x","type":"object","properties":{"z":{"maximum":9007199254740993},"a":true}}`,
			`{"type":"object","properties":{"z":{"maximum":9007199254740993},"a":true}}`, ""},
		{"a choice at the top", `{"additionalProperties":false,"oneOf":[{"required":["a"]}]}`,
			`{"type":"object","properties":{}}`, `{"oneOf":[{"required":["a"]}]}`},
		{"an odd property", `{"properties":{"$filter":{"type":"string"},"a":{}}}`,
			`{"type":"object","properties":{"a":{}}}`, `{"properties":{"$filter":{"type":"string"}}}`},
		{"arrays without items", `{"properties":{"type":{"anyOf":[{"type":["array","null"]}]},"b":{"type":"array","items":{"type":"array"},"default":{"type":"array"}}}}`,
			`{"type":"object","properties":{"type":{"anyOf":[{"type":["array","null"],"items":{}}]},"b":{"type":"array","items":{"type":"array","items":{}},"default":{"type":"array"}}}}`, ""},
	} {
		got := tool{Name: "t", Schema: jsontext.Value(c.schema)}
		got.adapt()
		if _, described, _ := strings.Cut(got.Description, ": "); string(got.Schema) != c.want || described != c.described {
			t.Errorf("%s: got %s, described as %q", c.name, got.Schema, got.Description)
		}
	}
}

func TestEveryKindOfResultIsPutInWords(t *testing.T) {
	huge := strings.Repeat("A", maxImageBytes+4)
	for raw, want := range map[string]string{
		`{"content":[]}`: "[The tool returned nothing.]",
		`{"content":[{"type":"text","text":"a"},{"type":"text","text":"b\ud800"}]}`:                       "a\nb\ufffd",
		`{"content":[{"type":"text","text":"{\"b\": 2, \"a\": 1}"}],"structuredContent":{"a":1,"b":2}}`:   `{"b": 2, "a": 1}`,
		`{"content":[{"type":"text","text":"found"}],"structuredContent":{"n":9007199254740993}}`:         "found\n" + `{"n":9007199254740993}`,
		`{"content":[{"type":"resource_link","uri":"x:y"}]}`:                                              `{"type":"resource_link","uri":"x:y"}`,
		`{"content":[{"type":"resource","resource":{"uri":"x:y","mimeType":"image/png","blob":"AAAA"}}]}`: "[Image 1 is attached.]",
		`{"content":[{"type":"audio","mimeType":"audio/wav","data":"AAAA"}]}`:                             `[3 bytes of "audio/wav" are left out: you cannot be shown that type, or so much.]`,
		`{"content":[{"type":"image","mimeType":"image/png","data":"` + huge + `"}]}`:                     `[3750003 bytes of "image/png" are left out: you cannot be shown that type, or so much.]`,
		`{"content":"not a list"}`: `{"content":"not a list"}`,
	} {
		if got := readResult(jsontext.Value(raw)).text; got != want {
			t.Errorf("%.100s: got %.200q, want %q", raw, got, want)
		}
	}
}

func TestACutTextIsValidAndNearItsLimit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, limit := rapid.String().Draw(t, "text"), rapid.IntRange(0, 40).Draw(t, "limit")
		got := cut(text, limit)
		if !utf8.ValidString(got) || len(got) > limit+100 || (len(text) > limit) != strings.Contains(got, "[Cut: ") {
			t.Fatalf("got %q", got)
		}
	})
}

// Compatible gateways stream calls in ways that OpenAI does not.
func TestChatCallsAreToldApartWithoutAnIndex(t *testing.T) {
	const stream = `: waiting

data: {"choices":[{"delta":{"role":"assistant","reasoning_content":"a","reasoning_details":[1]}}]}

data: {"choices":[{"delta":{"role":"assistant","content":null,"reasoning_content":"b","reasoning_details":[2]}}]}

data:{"choices":[{"delta":{"tool_calls":[{"id":"x","function":{"name":"f","arguments":"{\"n\":"},"extra_content":{"k":1}}]}}]}

data: {"choices":[{"delta":{"tool_calls":[{"function":{"name":"f","arguments":"1}"}},{"id":"y","function":{"name":"g","arguments":"{}"}}]},"finish_reason":"stop"}]}

data: [DONE]
`
	var reply chatReply
	if err := readStream(io.NopCloser(strings.NewReader(stream)), reply.add); err != nil {
		t.Fatal(err)
	}
	got := reply.turn()
	if diff := cmp.Diff([]wire.ToolCall{{ID: "x", Tool: "f", Arguments: `{"n":1}`}, {ID: "y", Tool: "g", Arguments: "{}"}}, got.calls); diff != "" {
		t.Error(diff)
	}
	const want = `{"role":"assistant","reasoning_content":"ab","reasoning_details":[1,2],"tool_calls":[` +
		`{"id":"x","type":"function","extra_content":{"k":1},"function":{"name":"f","arguments":"{\"n\":1}"}},` +
		`{"id":"y","type":"function","function":{"name":"g","arguments":"{}"}}]}`
	if string(got.raw) != want {
		t.Errorf("got %s", got.raw)
	}
}

func TestNoLineOfASummaryReachesTheMargin(t *testing.T) {
	if got := markOff("a\nb\r\nc\rd\u2028e"); got != "> a\n> b\n> c\n> d\n> e" {
		t.Errorf("got %q", got)
	}
}
