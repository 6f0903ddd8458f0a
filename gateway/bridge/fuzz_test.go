package bridge

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"testing"
)

type noAnswer struct{}

func (noAnswer) RoundTrip(*http.Request) (*http.Response, error) {
	return nil, errors.New("it hung up")
}

func FuzzARequestThatFailsGetsOneLineWithItsID(f *testing.F) {
	f.Add([]byte(`{"id":9007199254740993,"method":"tools/call","params":{"name":"é","_meta":{"io.modelcontextprotocol/protocolVersion":"x"}}}`))
	f.Add([]byte(`{"params":[],"method":7,"id":"a\nb"}`))
	f.Add([]byte("{\"id\":[\r1],"))
	f.Fuzz(func(t *testing.T, line []byte) {
		var out bytes.Buffer
		b := &bridge{url: "http://127.0.0.1/mcp", out: &out, client: &http.Client{Transport: noAnswer{}}}
		b.relay(t.Context(), parse(line))
		var asked, answered map[string]json.RawMessage
		if json.Unmarshal(line, &asked) != nil {
			asked = nil
		}
		if out.Len() == 0 && asked != nil && asked["id"] == nil {
			return // a notification
		}
		if json.Unmarshal(out.Bytes(), &answered) != nil || answered["error"] == nil || bytes.IndexAny(out.Bytes(), "\r\n") != out.Len()-1 {
			t.Fatalf("%q is answered with %q", line, &out)
		}
		if id := asked["id"]; id != nil && !bytes.ContainsAny(id, "\r\n") && !bytes.Equal(answered["id"], id) {
			t.Fatalf("%q is answered under the id %s", line, answered["id"])
		}
	})
}
