package claudecode

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"remit/runner/confined"
)

func TestResultsAreReadFromARequest(t *testing.T) {
	got, err := read([]byte(`{"stream":true,"messages":[
		{"role":"system","content":"# Environment","output_config":{"effort":"medium"}},
		{"role":"assistant","content":[{"type":"tool_use","id":"a","name":"Bash","input":{"content":[1]}}]},
		{"role":"user","content":[
			{"type":"tool_result","tool_use_id":"a","content":"half a pair \ud800","is_error":true},
			{"type":"tool_result","tool_use_id":"b","content":[{"type":"text","text":"found"},{"type":"image","source":{}}]},
			{"type":"tool_result","tool_use_id":"c"},
			{"type":"text","text":"Go on."}]}]}`))
	want := confined.Request{Stream: true, Results: []confined.Result{
		{Call: "a", Text: "half a pair \ufffd", IsError: true}, {Call: "b", Text: "found\n[image, left out]"}, {Call: "c"},
	}}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Error(err, diff)
	}
	if _, err := read([]byte(`{"messages":[`)); err == nil {
		t.Error("half a request was read")
	}
}
