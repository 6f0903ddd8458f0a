package strictjson

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
)

func FuzzNoOtherDecoderReadsItDifferently(f *testing.F) {
	f.Add(`{"repo":"a\u00e9\ud83d\ude00","n":[1.0e2,-0,null,true,{"REPO":1}]}`)
	f.Add(`{"repo":"a","Repo":"b"}`)
	f.Fuzz(func(t *testing.T, text string) {
		value, err := parse(text)
		if err != nil {
			return
		}
		if want := standard([]byte(text)); !json.Valid([]byte(text)) || !reflect.DeepEqual(value, want) {
			t.Fatalf("got %#v, want %#v", value, want)
		}
		object, _ := value.(map[string]any)
		for a := range object {
			for b := range object {
				if a != b && strings.EqualFold(a, b) {
					t.Fatalf("it took both %q and %q", a, b)
				}
			}
		}
	})
}
