package input_test

import (
	"bytes"
	"maps"
	"net/http"
	"reflect"
	"testing"

	"remit/gateway/input"
	"remit/gateway/wire"
)

func FuzzTheBytesOfArgumentsSayWhatTheirValuesDo(f *testing.F) {
	f.Add([]byte("{ \"a\" : [1e2, {\"b\":\"\\n\"}],\r\n\t\"remit_\\u0072eason\": \"x\" , \"c\":\"d\"}"), "remit_reason")
	f.Fuzz(func(t *testing.T, data []byte, key string) {
		args, err := input.ParseArgs(data)
		if err != nil {
			return
		}
		want := maps.Clone(args.Values())
		delete(want, key)
		rest, err := args.Without(key)
		if err != nil {
			t.Fatal(err)
		}
		sent, err := input.ParseArgs(rest.JSON())
		if err != nil || bytes.ContainsAny(rest.JSON(), "\r\n") || !reflect.DeepEqual(sent.Values(), want) || !reflect.DeepEqual(rest.Values(), want) {
			t.Fatalf("judged %v, and sent %s (%v)", rest.Values(), rest.JSON(), err)
		}
	})
}

func FuzzASiteIsSentTheRequestThatWasJudged(f *testing.F) {
	f.Add("GET", "https://user:pass@Docs.Example.com.:443/a%2fb/é?q=a b#top", "x-note", " text ")
	f.Add("HEAD", "http://[::ffff:203.0.113.7]:8080?", "Connection", "cookie")
	f.Fuzz(func(t *testing.T, method, address, name, value string) {
		describe := func(r wire.WebRequest) (*input.WebRequest, *input.Web, error) {
			parsed, err := input.ParseWebRequest(r)
			if err != nil {
				return nil, nil, err
			}
			return parsed, parsed.Describe(func(string) bool { return false }), nil
		}
		sent, judged, err := describe(wire.WebRequest{Method: method, URL: address, Header: http.Header{name: {value}}})
		if err != nil {
			return
		}
		judged.Upgrade = false // which is noted, and never sent
		if _, read, err := describe(wire.WebRequest{Method: sent.Method, URL: sent.URL.String(), Header: sent.Header}); !reflect.DeepEqual(read, judged) {
			t.Fatalf("judged %+v\nand sent %+v (%v)", judged, read, err)
		}
	})
}
