package mask

import (
	"encoding/json"
	"html"
	"net/url"
	"strings"
	"testing"
	"unicode/utf8"
)

// The text around the secret is any, so it can end in half an escape.
func FuzzAnEscapedSecretIsMaskedWhateverSurroundsIt(f *testing.F) {
	f.Add(`\ud83d\u00`, `"/+ <é😀`, "&#x4", uint8(0))
	f.Add("100%", "%41&amp;", `\`, uint8(1))
	f.Add("&#", "'\n", ";", uint8(2))
	spellings := []func(string) string{strings.Clone, url.QueryEscape, html.EscapeString}
	f.Fuzz(func(t *testing.T, before, middle, after string, spelling uint8) {
		const start, end = "ZQSTART", "ZQEND"
		if !utf8.ValidString(middle) || strings.Contains(before+middle+after, "ZQ") {
			return
		}
		secret := start + middle + end
		text := before + spellings[int(spelling)%len(spellings)](secret) + after
		doc, _ := json.Marshal(map[string]string{"text": text}) // strings always can be
		var read map[string]string
		if err := json.Unmarshal(New(secret).JSON(doc), &read); err != nil {
			t.Fatalf("masking breaks %s: %v", doc, err)
		}
		for _, got := range []string{New(secret).Text(text), read["text"]} {
			if strings.Contains(got, "ZQ") {
				t.Fatalf("%q became %q", text, got)
			}
		}
	})
}
