package remote

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"remit/gateway/roster"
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

// Each would otherwise make its own, after every start and every change to the roster.
func TestCallersThatArriveTogetherShareTheNames(t *testing.T) {
	terms := map[string]roster.Tool{}
	for n := range 10_000 {
		terms[fmt.Sprint("tool", n)] = roster.Tool{}
	}
	s := roster.NewSnapshot(1, &roster.Roster{Team: roster.Team{Connections: []roster.Connection{{ID: "up", Tools: terms}}}})
	box, got := new(Toolbox), make([]*names, 16)
	var callers sync.WaitGroup
	for i := range got {
		callers.Go(func() { got[i] = box.namesOf(s) })
	}
	if callers.Wait(); len(slices.Compact(got)) != 1 || len(got[0].prefixed) != len(terms) {
		t.Error("the callers did not get one whole table")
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
