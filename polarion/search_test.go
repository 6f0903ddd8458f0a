package polarion_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"remit/polarion"
	"remit/polarion/standin"
)

func TestCheckQuerySaysWhatIsWrong(t *testing.T) {
	for query, want := range map[string]string{
		"SQL:(select 1)":          "SQL:",
		"a AND sql :(select 1)":   "SQL:",
		`S\QL:(select 1)`:         "SQL:",
		`"SQL":(select 1)`:        "SQL:",
		"SQL\u200b:(select 1)":    "SQL:",
		`\u0053QL:(select 1)`:     `\u`,
		"a) OR (b":                ") closes a bracket",
		"a]":                      "] closes a bracket",
		"(a":                      "bracket is not closed",
		"created:[1 TO 2":         "bracket is not closed",
		"(created:[1) TO 2]":      "a range holds )",
		`"a`:                      "quote is not closed",
		`"a\"`:                    "quote is not closed",
		`a\`:                      `ends with \`,
		"/(/ a) OR (b /)/":        "/ outside quotes",
		strings.Repeat("a", 2001): "longer than",
	} {
		if err := polarion.CheckQuery(query); !errors.Is(err, polarion.ErrQuery) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q gave %v, want %q", query, err, want)
		}
	}
}

func wellFormed(t *rapid.T, depth int) string {
	if depth == 0 || rapid.Bool().Draw(t, "leaf") {
		return rapid.SampledFrom([]string{
			"pump", "仕様", "title:SQL", "id:PU-1", "pu*", `a\(b`, `a\/b`, `a\\u`, `"a) (b/c"`, `"say \"no"`, "created:[20240101 TO 20241231}",
		}).Draw(t, "term")
	}
	return "(" + wellFormed(t, depth-1) + rapid.SampledFrom([]string{" ", " AND ", " OR ", " AND NOT "}).Draw(t, "operator") + wellFormed(t, depth-1) + ")"
}

func TestCheckQueryTellsAWellFormedQueryFromADamagedOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		left, right := wellFormed(t, 3), wellFormed(t, 3)
		if err := polarion.CheckQuery(left + " " + right); err != nil {
			t.Fatal(err)
		}
		damage := rapid.SampledFrom([]string{"(", ")", ") OR (", "]", "}", "SQL:(select 1)"}).Draw(t, "damage")
		if query := left + " " + damage + " " + right; polarion.CheckQuery(query) == nil {
			t.Fatalf("%s was accepted", query)
		}
	})
}

// The stand-in has a parser of its own, and lets a query that breaks out reach every project.
func TestNoAcceptedQueryEscapesItsScope(t *testing.T) {
	r := newRig(t, standin.Options{})
	visible := must(r.pu.CreateItems(t.Context(), titled("task", "a"), titled("hidden", "a")))(t)[0]
	must(r.asRoot("XX").CreateItems(t.Context(), titled("task", "a")))(t)
	pieces := rapid.SampledFrom([]string{
		"a", "a", " ", " OR ", " OR ", " AND ", "NOT ", "title:", "*:*", "(", ")", "(a)", "a) OR (a", `"`, `\`, "[", "]", "{", "}", " TO ", "/", "SQL", ":", "'",
	})
	found := 0
	rapid.Check(t, func(rt *rapid.T) {
		query := strings.Join(rapid.SliceOfN(pieces, 1, 9).Draw(rt, "pieces"), "")
		if polarion.CheckQuery(query) != nil {
			return
		}
		hits, err := r.pu.Search(t.Context(), polarion.Search{Query: query, WithoutTypes: []string{"hidden"}})
		if err != nil && !errors.Is(err, polarion.ErrRejected) || slices.ContainsFunc(hits.Items, func(item *polarion.Item) bool { return item.ID != visible }) {
			rt.Fatalf("%s found %v, %v", query, each(hits.Items, itemID), err)
		}
		found += len(hits.Items)
	})
	if found == 0 {
		t.Error("no query found anything, so none was put to the test")
	}
}

func TestARefusedQueryIsNotSent(t *testing.T) {
	r := newRig(t, standin.Options{})
	for _, s := range []polarion.Search{{Query: "SQL:(select 1)"}, {Query: "a) OR (b"}} {
		fails(t, errOf(r.pu.Search(t.Context(), s)), polarion.ErrQuery)
	}
	same(t, "the requests", r.Requests(), nil)
}

func TestATypeToLeaveOutIsOnlyAType(t *testing.T) {
	r := newRig(t, standin.Options{})
	odd := []string{"a b", "c) OR (d", `e"f\`, "OR"}
	ids := must(r.pu.CreateItems(t.Context(), each(append(odd, "a"), func(itemType string) polarion.Values { return titled(itemType, "x") })...))(t)
	hits := must(r.pu.Search(t.Context(), polarion.Search{WithoutTypes: odd}))(t)
	same(t, "the hits", each(hits.Items, itemID), ids[len(odd):])
}
