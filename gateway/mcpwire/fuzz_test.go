package mcpwire_test

import (
	"net/textproto"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/net/http/httpguts"

	"remit/gateway/mcpwire"
)

// asTheStandardReads returns the data of a whole stream's message events, by the steps in the HTML standard.
func asTheStandardReads(stream string) (messages []string) {
	var data, kind string
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(stream, "\ufeff")), "\n")
	for _, line := range lines[:len(lines)-1] {
		switch field, value, _ := strings.Cut(line, ":"); {
		case line == "":
			if len(data) > len("\n") && (kind == "" || kind == "message") {
				messages = append(messages, strings.TrimSuffix(data, "\n"))
			}
			data, kind = "", ""
		case field == "data":
			data += strings.TrimPrefix(value, " ") + "\n"
		case field == "event":
			kind = strings.TrimPrefix(value, " ")
		}
	}
	return messages
}

func FuzzEventsAreThoseOfTheStandard(f *testing.F) {
	f.Add("\ufeffdata: a\r\ndata:b\r\rid: 1\nretry: 5\n\n: note\nevent: other\ndata: c\n\ndata\ndata\n\ndata: cut", true)
	f.Fuzz(func(t *testing.T, stream string, dripping bool) {
		in := iotest.HalfReader(strings.NewReader(stream))
		if dripping {
			in = iotest.OneByteReader(in)
		}
		var got []string
		for event, err := range mcpwire.Events(in, len(stream)) {
			if err != nil {
				t.Fatal(err)
			} else if len(event.Data) > 0 {
				got = append(got, string(event.Data))
			}
		}
		if want := asTheStandardReads(stream); !slices.Equal(got, want) {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func FuzzAHeaderArrivesAsItWasSent(f *testing.F) {
	for _, text := range []string{"plain", " é\r\n", "=?base64?YQ==?=", "=?base64?="} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		value := mcpwire.EncodeHeader(text)
		if got, ok := mcpwire.DecodeHeader(textproto.TrimString(value)); !ok || got != text || !httpguts.ValidHeaderFieldValue(value) {
			t.Fatalf("%q was sent as %q, and read as %q", text, value, got)
		}
	})
}
