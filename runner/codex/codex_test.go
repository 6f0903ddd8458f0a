package codex

import (
	"strconv"
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"remit/runner/confined"
)

func TestResultsAreReadFromARequest(t *testing.T) {
	got, err := read([]byte(`{"stream":true,"input":[
		{"type":"additional_tools","role":"developer","tools":[]},
		{"type":"custom_tool_call","call_id":"a","name":"exec","input":"text(1)"},
		{"type":"custom_tool_call_output","call_id":"a","output":[{"type":"input_text","text":"Output:"},{"type":"input_image","image_url":"data:"}]},
		{"type":"function_call_output","call_id":"b","output":"found"},
		{"type":"message","role":"user","content":[{"type":"input_text","text":"Go on."}]}]}`))
	want := confined.Request{Stream: true, Results: []confined.Result{{Call: "a", Text: "Output:\n[input_image, left out]"}, {Call: "b", Text: "found"}}}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

// TOML and Go agree on the one escape that is used.
func TestInstructionsStayText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.String().Draw(t, "text") + "\"\n[mcp_servers.x]\\"
		quoted := quote(text)
		control := strings.ContainsFunc(quoted, func(c rune) bool { return c <= unicode.MaxASCII && unicode.IsControl(c) })
		if got, err := strconv.Unquote(quoted); got != text || err != nil || control {
			t.Fatalf("quoted as %s: %v", quoted, err)
		}
	})
}
