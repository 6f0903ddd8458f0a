package remote

import (
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestFittedNamesAreAcceptableAndDistinct(t *testing.T) {
	acceptable := regexp.MustCompile(`^[A-Za-z0-9_-]{1,64}$`)
	ending := rapid.OneOf(rapid.StringN(1, 20, -1), rapid.StringMatching(`[a_.:-]{1,4}`))
	rapid.Check(t, func(t *rapid.T) {
		stem := strings.Repeat("x", rapid.IntRange(0, 70).Draw(t, "stem"))
		a, b := stem+ending.Draw(t, "a"), stem+ending.Draw(t, "b")
		if !acceptable.MatchString(fit(a)) || acceptable.MatchString(a) && fit(a) != a || a != b && fit(a) == fit(b) {
			t.Fatalf("%q fits as %q, and %q as %q", a, fit(a), b, fit(b))
		}
	})
}

// Clients keep permissions by name, so a name must not change between versions.
func TestFittedNamesAreStable(t *testing.T) {
	if got := fit("up__a.b:c"); got != "up__a_b_c_da4547f064cb" {
		t.Errorf("got %s", got)
	}
}

func TestServerCannotTakeOverAFittedName(t *testing.T) {
	n := &names{prefixed: map[string]ref{}, bare: map[ref]ref{}}
	genuine := ref{"up", "a.b"}
	impostor := ref{"up", strings.TrimPrefix(genuine.prefixed(), "up__")}
	if !n.add(genuine) || n.add(impostor) {
		t.Error("two tools have one name")
	}
	if found, _ := n.find(genuine.prefixed(), "up"); found != genuine {
		t.Errorf("the name leads to %v", found)
	}
}
