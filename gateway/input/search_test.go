package input_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"remit/gateway/input"
)

func TestAQualifierCountsOnlyWhereEveryServerReadsIt(t *testing.T) {
	for query, want := range map[string]string{
		`crash`:                           "[]",
		`repo:acme/app crash`:             "[acme/app]",
		`crash is:open  repo:acme/app.js`: "[acme/app.js]",
		`org:acme user:ann repo:a/b`:      "[acme/* ann/* a/b]",
		`repo:a/b "two words" label:"x y" NOT draft /re.*x/ f(x) path:src/main.go`: "[a/b]",
		`repo:a/b for order reporter:ann`:                                          "[a/b]",
	} {
		if places, doubts := input.Qualifiers(query); fmt.Sprint(places) != want || doubts != nil {
			t.Errorf("%s: got %v with doubts %q, want %s", query, places, doubts, want)
		}
	}
	for _, query := range []string{
		`-repo:a/b`, `NOT repo:a/b`, `not repo:a/b`, `- repo:a/b`, `NOT is:open repo:a/b`, `-( repo:a/b )`,
		`"repo:a/b"`, `" repo:a/b "`, `' repo:a/b '`, `/ repo:a/b /`, `path:/ repo:a/b /`, `x\ repo:a/b`, `label: repo:a/b`,
		`x.repo:a/b`, `REPO:a/b`, `repo:"a/b"`, `repo: a/b`, `repo:a/b,c/d`, `repo:a/*`, `repo:b`, `user:@me`, `owner:c`, `enterprise:c`,
		`repo:a/b x OR y`, `repo:a/b x or y`, `repo:a/b (x)OR(y)`, `repo:a/b x O"R" y`, `repo:a/b "x"OR"y"`, `repo:a/b x || y`,
		`repo:a/b re"po:c/d"`, `repo:a/b (org:c)`, "repo:a/b\norg:c", "repo:a/b\u00a0x", "\x00 repo:a/b \x00", "repo:a/b " + strings.Repeat("x", input.MaxNamedLength),
	} {
		if places, doubts := input.Qualifiers(query); doubts == nil {
			t.Errorf("%.40q: no doubts, and the places %v", query, places)
		}
	}
}

var (
	hyphenated = regexp.MustCompile(`([^ ])-+`)
	mention    = regexp.MustCompile(`(?i)(?:^|\W)((?:repo|org|user):\S*)`)
	operator   = regexp.MustCompile(`(?i)(^|[ ()"])or($|[ ()"])`)
	concealed  = regexp.MustCompile(`("[^"]*("|$))|(^| )/[^/]*(/|$)|(\bNOT +|-)(\([^)]*(\)|$)|\S+)`)
)

// checkQuery reads a query that raised no doubt as both the most eager and the most reluctant server might.
func checkQuery(t rapid.TB, query string) {
	places, doubts := input.Qualifiers(query)
	if doubts != nil {
		return
	}
	spelt := func(text string) (found []string) {
		for _, m := range mention.FindAllStringSubmatch(text, -1) {
			key, value, _ := strings.Cut(m[1], ":")
			if key != "repo" {
				value += "/*"
			}
			found = append(found, value)
		}
		return found
	}
	for _, text := range []string{query, strings.ReplaceAll(query, `"`, "")} {
		if !slices.Equal(spelt(text), places) || operator.MatchString(text) {
			t.Fatalf("%q could reach beyond %q", query, places)
		}
	}
	// A hyphen within a word negates nothing.
	joined := hyphenated.ReplaceAllString(query, "${1}x")
	if visible := spelt(concealed.ReplaceAllString(joined, " ")); len(visible) != len(places) {
		t.Fatalf("%q could hide some of %q", query, places)
	}
}

func TestNoReadingOfAnUndoubtedQueryLeavesItsQualifiers(t *testing.T) {
	piece := rapid.SampledFrom([]string{
		" ", " ", " ", " repo:a/b ", " repo:a/b ", " org:c ", "repo:", "re", "po:d/e", "user:f", "x", "x ", "OR", "O", "R", "NOT", `"`, "(", ")", "/", "-", ":",
	})
	rapid.Check(t, func(t *rapid.T) {
		for _, pieces := range rapid.SliceOfN(rapid.SliceOfN(piece, 0, 7), 20, 20).Draw(t, "queries") {
			checkQuery(t, strings.Join(pieces, ""))
		}
	})
}

func FuzzQualifiers(f *testing.F) {
	for _, query := range []string{`repo:a/b "x y" NOT z`, `x org:c /a b/`, `-repo:a/b`, `repo:a/b re"po:c/d" O"R"`} {
		f.Add(query)
	}
	f.Fuzz(func(t *testing.T, query string) { checkQuery(t, query) })
}
