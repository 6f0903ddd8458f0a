package upstream

import (
	"bytes"
	"encoding/json"
	"testing"
)

func FuzzAServersMessageHasThePartsThatEncodingJSONFinds(f *testing.F) {
	f.Add([]byte(`{"jsonrpc":"2.0","id":7,"result":{"content":[],"isError":true,"resultType":"complete"}}`))
	f.Add([]byte(`{"id":null,"error":{"code":-32700,"message":"\ud83d"}} `))
	f.Add([]byte(`{"method":"notifications/progress","params":{"progress":1,"progressToken":"t"}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := parse(leaseOf(data))
		if err != nil {
			return
		}
		var want map[string]json.RawMessage
		if err := json.Unmarshal(data, &want); err != nil {
			t.Fatal(err)
		}
		for name, got := range map[string][]byte{"id": m.id, "result": m.result, "error": m.err, "params": m.params} {
			if string(want[name]) != "null" && !bytes.Equal(got, want[name]) {
				t.Fatalf("its %s is %s, want %s", name, got, want[name])
			}
		}
		if rest, _ := cutProgressToken(m.params); rest != nil {
			var members map[string]json.RawMessage
			if err := json.Unmarshal(rest, &members); err != nil || members["progressToken"] != nil {
				t.Fatalf("without its token, %s is %s (%v)", m.params, rest, err)
			}
		}
	})
}
