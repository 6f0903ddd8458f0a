package mcp

import (
	"bytes"
	"encoding/json"
	"net/http/httptest"
	"reflect"
	"testing"
)

// FuzzMessage holds the parser to its purpose: whatever it accepts, a decoder
// that ignores letter case and keeps the last of two keys reads the same way.
func FuzzMessage(f *testing.F) {
	for _, seed := range []string{
		`{"jsonrpc":"2.0","id":9007199254740993,"method":"tools/call","params":{"name":"a","arguments":{"b":[1.0,null,{"c":"\u00e9"}]}}}`,
		"{\"method\":\"tools/call\",\"params\":{\"arguments\":{\n\"a\": 1},\"_meta\":{\"progressToken\":\"p\"}},\"jsonrpc\":\"2.0\",\"id\" : \"x\"}",
		`{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`,
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a","Name":"b"}}`,
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a","Arguments":null}}`,
		`{"jsonrpc":"2.0","id":1,"method":"ping","params":null}`,
		`[{"jsonrpc":"2.0"}]`, "{\"id\":\"\xff\"", ``,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		var m message
		if fault := m.parse(body); fault != nil {
			w := httptest.NewRecorder()
			if (&reply{w: w}).fail(m.id, fault); w.Code/100 != 4 || !json.Valid(w.Body.Bytes()) {
				t.Fatalf("the answer is %d %s", w.Code, w.Body)
			}
			return
		}
		var lax struct {
			ID     json.RawMessage
			Method string
			Params struct {
				Name      string
				Arguments map[string]any
			}
		}
		decodeLax(t, body, &lax)
		if !bytes.Equal(lax.ID, m.id) || lax.Method != m.method || lax.Params.Name != m.name || (m.args == nil) != (lax.Params.Arguments == nil) {
			t.Fatalf("read as %+v, and elsewhere as %+v", m, lax)
		}
		if m.args != nil {
			var sent map[string]any
			decodeLax(t, m.args.JSON(), &sent)
			if judged := m.args.Values(); !reflect.DeepEqual(judged, sent) || !reflect.DeepEqual(judged, lax.Params.Arguments) {
				t.Fatalf("judged %v, sent %v, given %v", judged, sent, lax.Params.Arguments)
			}
		}
	})
}

func decodeLax[T any](t *testing.T, data []byte, into *T) {
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber()
	if err := dec.Decode(into); err != nil {
		t.Fatal(err)
	}
}
