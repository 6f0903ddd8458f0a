package upstream

import (
	"strings"
	"testing"
)

func TestAnExcerptLeavesNoPartOfASecret(t *testing.T) {
	c := New(Config{Secrets: []string{"SECRETSECRET", "BEGIN KEY\nKEYKEYKEYKEY\nEND"}})
	for _, line := range []string{strings.Repeat("x", 495) + "SECRETSECRET", "KEYKEYKEYKEY"} {
		if got := c.excerpt([]byte(line)); strings.ContainsAny(got, "SK") {
			t.Errorf("got %s", got)
		}
	}
}
