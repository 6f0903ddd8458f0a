package mask

import (
	"encoding/base64"
	"html"
	"net/url"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"
)

func TestMaskingFindsEverySpellingAndTouchesNothingElse(t *testing.T) {
	m := New("ab/cd+ef gh", "", "12345678", "nkey😀", `q"\%41`)
	for _, tt := range [][2]string{
		{`{ "k" : "\u00e9 ab/cd+ef gh\n" }`, `{ "k" : "\u00e9 [masked]\n" }`},
		{`["\u0061b\/cd\u002Bef gh","ab/cd+ef ghab/cd+ef gh"]`, `["[masked]","[masked][masked]"]`},
		{`"{\"t\":\"ab\\/cd\\u002bef gh\"}"`, `"{\"t\":\"[masked]\"}"`},
		{`"?a=ab%2Fcd%2bef+gh&b=ab/cd%2Bef%20gh&c=100%"`, `"?a=[masked]&b=[masked]&c=100%"`},
		{`"ab%252Fcd%252Bef%2520gh"`, `"[masked]"`},
		{`"<p>ab&#x2F;cd&#43;ef gh &lt;ab&amp;#47;cd&amp;#X2b;ef gh q&quot;\\%41"`, `"<p>[masked] &lt;[masked] [masked]"`},
		{`"ab&#4f;cd+ef gh ab&sol cd+ef gh &#x; &#; &; &#99999999; &"`, `"ab&#4f;cd+ef gh ab&sol cd+ef gh &#x; &#; &; &#99999999; &"`},
		{`"YWIvY2QrZWYgZ2g= YWIvY2QrZWYgZ2g"`, `"[masked] [masked]"`},
		{`{"12345678":12345678}`, `{"[masked]":12345678}`},
		{`["nkey\ud83d\ude00","\nkey😀"]`, `["[masked]","\nkey😀"]`},
		{`["q\"\\%41","\\"]`, `["[masked]","\\"]`},
		{`["ab/cd","+ef gh"]`, `["ab/cd","+ef gh"]`},
	} {
		if got := m.JSON([]byte(tt[0])); string(got) != tt[1] {
			t.Errorf("%s: got %s, want %s", tt[0], got, tt[1])
		}
	}
}

func TestMaskingKeepsJSONValidAndLeavesNoSecret(t *testing.T) {
	quote := func(s string) string {
		quoted, _ := json.Marshal(s, jsontext.EscapeForHTML(true))
		return string(quoted)
	}
	encodings := []func(string) string{
		quote, url.QueryEscape, url.PathEscape, html.EscapeString,
		func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) },
		func(s string) string { return base64.RawURLEncoding.EncodeToString([]byte(s)) },
	}
	rapid.Check(t, func(t *rapid.T) {
		noise := rapid.StringOf(rapid.SampledFrom([]rune("xyz0\"/+<é😀\n")))
		secret := "SECRET" + noise.Draw(t, "secret") + "KEY"
		text := noise.Draw(t, "before") + secret + noise.Draw(t, "after")
		text = rapid.SampledFrom(encodings).Draw(t, "inner")(text)
		text = rapid.SampledFrom(encodings[:4]).Draw(t, "outer")(text)
		got := jsontext.Value(New(secret).JSON([]byte(quote(text))))
		if !got.IsValid() || !strings.Contains(string(got), masked) || strings.Contains(string(got), "SECRET") || strings.Contains(string(got), "KEY") {
			t.Fatalf("%s became %s", quote(text), got)
		}
	})
}

func TestMaskingCostsNothingWithoutSecrets(t *testing.T) {
	doc, m := []byte(`{"a":"b\n"}`), New()
	if allocs := testing.AllocsPerRun(10, func() { m.JSON(doc) }); allocs != 0 || &m.JSON(doc)[0] != &doc[0] {
		t.Errorf("%v allocations, or a copy", allocs)
	}
}
