package tools

import (
	"encoding/json"
	"reflect"
	"testing"

	"pgregory.net/rapid"
)

func TestSetMemberLeavesOtherBytesAlone(t *testing.T) {
	for object, want := range map[string]string{
		`{}`:                       `{"k":0}`,
		" {\n} ":                   " {\"k\":0\n} ",
		`{"a": 1.0 }`:              `{"a": 1.0,"k":0 }`,
		`{"a":{"k":1},"k" : [1] }`: `{"a":{"k":1},"k" : 0 }`,
		`{"\u006b":null,"K":"\/"}`: `{"\u006b":0,"K":"\/"}`,
		"{\"a\":1,\"a\":\"\xff\"}": "{\"a\":1,\"a\":\"\xff\",\"k\":0}",
		`[]`:                       "",
		`null`:                     "",
		`{"a":1`:                   "",
		`{"a":}`:                   "",
		``:                         "",
	} {
		if got, err := SetMember([]byte(object), "k", []byte("0")); string(got) != want || (err != nil) != (want == "") {
			t.Errorf("%q became %q, %v; want %q", object, got, err, want)
		}
	}
}

func TestSetMemberAgreesWithAMap(t *testing.T) {
	key := rapid.OneOf(rapid.StringMatching(`[ab"\\\x00]?`), rapid.String())
	rapid.Check(t, func(t *rapid.T) {
		members := rapid.MapOf(key, rapid.MapOfN(key, key, 0, 2)).Draw(t, "members")
		object, _ := json.MarshalIndent(members, "", rapid.SampledFrom([]string{"", "\t"}).Draw(t, "indent"))
		set := key.Draw(t, "key")
		members[set] = map[string]string{"new": "value"}

		result, err := SetMember(object, set, []byte(`{"new":"value"}`))
		var got map[string]map[string]string
		if err != nil || json.Unmarshal(result, &got) != nil || !reflect.DeepEqual(got, members) {
			t.Fatalf("%s became %s, %v", object, result, err)
		}
	})
}
