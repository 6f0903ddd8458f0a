package roster

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestAWebsiteIsListedInTheSpellingThatIsJudged(t *testing.T) {
	for website, want := range map[string]string{
		"docs.example.com": "<nil>", "r3---a.my_app.example.com": "<nil>", "intranet": "<nil>", "192.0.2.1": "<nil>", "2001:db8::1": "<nil>",
		"*.example.com": "as example.com", "example.com.": "as example.com", "bücher.example": "as xn--bcher-kva.example",
		"::ffff:192.0.2.1": "as 192.0.2.1", "example.com:8443": "not a host name", "https://example.com": "not a host name",
		".example.com": "not a host name", "*": "not a host name", "2.1": "not a host name", "": "not a host name",
	} {
		if got := fmt.Sprint(validWebsite(website)); !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", website, got, want)
		}
	}
}

func TestANormalHostIsItsOwnNormalForm(t *testing.T) {
	pieces := rapid.SampledFrom(strings.Split("a B 1 0x 127 . 。 - _ xn-- ü ß ｅ ① \u00ad \u200d : :: ffff % [ ] \x00", " "))
	rapid.Check(t, func(t *rapid.T) {
		host, err := NormalHost(strings.Join(rapid.SliceOfN(pieces, 1, 8).Draw(t, "pieces"), ""))
		if again, _ := NormalHost(host); err == nil && again != host {
			t.Fatalf("%q becomes %q", host, again)
		}
	})
}
