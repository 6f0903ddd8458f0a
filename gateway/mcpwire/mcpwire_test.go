package mcpwire_test

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/google/go-cmp/cmp"

	"remit/gateway/mcpwire"
)

func TestHeaderValuesSurviveTheWire(t *testing.T) {
	for text, want := range map[string]string{
		"":                   "",
		"us-west1":           "us-west1",
		"two words":          "two words",
		"Hello, 世界":          "=?base64?SGVsbG8sIOS4lueVjA==?=",
		" padded ":           "=?base64?IHBhZGRlZCA=?=",
		"line1\nline2":       "=?base64?bGluZTEKbGluZTI=?=",
		"=?base64?literal?=": "=?base64?PT9iYXNlNjQ/bGl0ZXJhbD89?=",
	} {
		if got := mcpwire.EncodeHeader(text); got != want {
			t.Errorf("EncodeHeader(%q) = %q, want %q", text, got, want)
		}
		if got, ok := mcpwire.DecodeHeader(want); got != text || !ok {
			t.Errorf("DecodeHeader(%q) = %q, %v, want %q", want, got, ok, text)
		}
	}
	if got, ok := mcpwire.DecodeHeader("=?base64?!!?="); ok {
		t.Errorf("bad base64 decoded to %q", got)
	}
}

func TestParamsAreFoundAtAnyDepth(t *testing.T) {
	got, err := mcpwire.Params([]byte(`{"type":"object","properties":{
		"region":{"x-mcp-header":"Region","type":"string"},
		"anything":true,
		"x-mcp-header":{"type":"string","default":{"x-mcp-header":"only data"}},
		"default":{"properties":{"a/b":{"type":["integer","null"],"x-mcp-header":"N","maximum":1e999}}}}}`))
	want := []mcpwire.Param{
		{Header: "Mcp-Param-Region", Path: []string{"region"}},
		{Header: "Mcp-Param-N", Path: []string{"default", "a/b"}},
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("error %v, difference:\n%s", err, diff)
	}
}

func TestParamsRefusesWhatTheSpecificationForbids(t *testing.T) {
	for properties, want := range map[string]string{
		`{"a":{"type":"string","x-mcp-header":""}}`:                                           "not a header name",
		`{"a":{"type":"string","x-mcp-header":"A\r\nB"}}`:                                     "not a header name",
		`{"a":{"type":"string","x-mcp-header":7}}`:                                            "not a header name",
		`{"a":{"type":"number","x-mcp-header":"A"}}`:                                          "not on a string",
		`{"a":{"x-mcp-header":"A"}}`:                                                          "not on a string",
		`{"a":{"items":{"type":"string","x-mcp-header":"A"}}}`:                                "properties alone",
		`{"a":{"oneOf":[{"type":"string","x-mcp-header":"A"}]}}`:                              "properties alone",
		`{"a":{"type":"string","x-mcp-header":"A"},"b":{"type":"string","x-mcp-header":"a"}}`: "used twice",
		`{"a":`: "reading the input schema",
	} {
		if _, err := mcpwire.Params([]byte(`{"properties":` + properties + `}`)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", properties, err, want)
		}
	}
}

func TestParamValueIsTheArgumentsText(t *testing.T) {
	param := mcpwire.Param{Path: []string{"a", "b"}}
	for value, want := range map[string]string{
		`"x\u00e9"`: "xé", `""`: "", `true`: "true", `-7`: "-7", `4.2e1`: "42", `9007199254740993`: "9007199254740993",
	} {
		if got, present := param.Value([]byte(`{"b":1,"a":{"B":2,"b": ` + value + `}}`)); got != want || !present {
			t.Errorf("%s: got %q, %v, want %q", value, got, present, want)
		}
	}
	for _, args := range []string{``, `{}`, `{"a":"b"}`, `{"a":["b",1]}`, `{"a":{"b":null}}`, `{"a":{"b":{}}}`} {
		if got, present := param.Value([]byte(args)); present {
			t.Errorf("%s: got %q, want nothing", args, got)
		}
	}
}

type event struct {
	ID, Data string
	Retry    time.Duration
}

func collect(r io.Reader, limit int) (events []event, err error) {
	for e, err := range mcpwire.Events(r, limit) {
		if err != nil {
			return events, err
		}
		events = append(events, event{e.ID, string(e.Data), e.Retry})
	}
	return events, nil
}

func TestEventsFollowTheStandard(t *testing.T) {
	const stream = "\ufeffdata: first\n\n" +
		": a comment\n\n" +
		"id: 1\nretry: 250\ndata:\n\n" +
		"event: other\ndata: skipped\n\n" +
		"event: message\ndata:two\ndata\ndata:  lines\nunknown: field\n\n" +
		"id: 2\ndata: cut short\n"
	want := []event{{"", "first", 0}, {"1", "", 250 * time.Millisecond}, {"1", "two\n\n lines", 250 * time.Millisecond}}
	for _, ending := range []string{"\n", "\r\n", "\r"} {
		text := strings.ReplaceAll(stream, "\n", ending)
		for _, r := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
			got, err := collect(r, 100)
			if diff := cmp.Diff(want, got); err != nil || diff != "" {
				t.Errorf("ending %q: error %v, difference:\n%s", ending, err, diff)
			}
		}
	}
}

func TestAnEventIsYieldedBeforeTheNextRead(t *testing.T) {
	broken := errors.New("broken")
	got, err := collect(io.MultiReader(strings.NewReader("data: a\r\r"), iotest.ErrReader(broken)), 100)
	if len(got) != 1 || !errors.Is(err, broken) {
		t.Errorf("got %v, %v, want one event and then the error", got, err)
	}
}

func TestEventsAreLimited(t *testing.T) {
	const limit = 1 << 20
	full := strings.Repeat("x", limit)
	if got, err := collect(strings.NewReader("data: "+full+"\n\n"), limit); err != nil || len(got) != 1 || got[0].Data != full {
		t.Errorf("an event at the limit: %d events, error %v", len(got), err)
	}
	for name, text := range map[string]string{
		"one byte over": "data: " + full + "x\n\n",
		"many lines":    strings.Repeat("data: x\n", limit),
		"long comment":  ":" + full + full,
	} {
		if _, err := collect(strings.NewReader(text), limit); !errors.Is(err, mcpwire.ErrTooLarge) {
			t.Errorf("%s: got %v, want ErrTooLarge", name, err)
		}
	}
}
