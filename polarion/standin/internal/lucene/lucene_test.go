package lucene_test

import (
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"remit/polarion/standin/internal/lucene"
)

func sample(name string) lucene.Field {
	title := lucene.Field{Texts: [][]string{lucene.Words("Stop the café pump 輸液ポンプ")}}
	return map[string]lucene.Field{
		"": title, "title": title,
		"id":    {Keys: []string{"PU-7"}},
		"type":  {Keys: []string{"task"}},
		"score": {Keys: []string{"9"}},
	}[name]
}

func TestMatch(t *testing.T) {
	for query, want := range map[string]bool{
		``: true, `*:*`: true, `PUMP`: true, `café`: true, `輸液`: true, `液輸`: false, `ANDROID`: false,
		`"the café"`: true, `"café the"`: false, `title:pu*`: true, `title:p?mp`: true, `pump~ stop^2`: true,
		`id:PU-7`: true, `id:PU\-7`: true, `id:PU`: false, `id:PU\*`: false, `id:(PU-1 PU-7)`: true,
		`valve pump`: true, `valve AND pump`: false, `+valve pump`: false, `pump -stop`: false, `pump && !valve`: true,
		`NOT type:(risk task)`: false, `NOT type:risk`: true,
		`valve OR NOT id:X`: false, `valve OR (NOT id:X)`: true, `pump OR valve AND stop`: false,
		`score:[9 TO 10]`: true, `score:{9 TO 10}`: false, `score:[* TO 8]`: false,
		`HAS_VALUE:score`: true, `HAS_VALUE:owner`: false, `pump AND SQL:(select ')' from (x))`: true,
	} {
		q, err := lucene.Parse(query)
		if err != nil || q.Match(sample) != want {
			t.Errorf("%s: want %t, error %v", query, want, err)
		}
	}
}

func TestSyntaxErrors(t *testing.T) {
	for _, query := range []string{
		`*ump`, `title:?ump`, `(a`, `a)`, `()`, `"a`, `a AND`, `OR a`, `a AND OR b`, `title:`, `a\`,
		`a:[1 2]`, `a:[1 TO 2`, `a:b:c`, `SQL:(x`, strings.Repeat("(", 500) + "a" + strings.Repeat(")", 500),
	} {
		if _, err := lucene.Parse(query); err == nil {
			t.Errorf("%.40s was accepted", query)
		}
	}
}

func TestAnEscapedValueFindsItself(t *testing.T) {
	anyRune := regexp.MustCompile(`(?s).`)
	rapid.Check(t, func(t *rapid.T) {
		key := rapid.StringN(1, 20, -1).Draw(t, "key")
		q, err := lucene.Parse("id:" + anyRune.ReplaceAllString(key, `\$0`))
		if err != nil || !q.Match(func(string) lucene.Field { return lucene.Field{Keys: []string{key}} }) {
			t.Fatalf("no match, error %v", err)
		}
	})
}

func TestNegatingAQueryInvertsIt(t *testing.T) {
	token := rapid.SampledFrom([]string{"pump", "valve", "type:task", "title:", "(", ")", `"`, "AND", "OR", "NOT", "-", "+", "st*"})
	rapid.Check(t, func(t *rapid.T) {
		query := strings.Join(rapid.SliceOfN(token, 1, 6).Draw(t, "tokens"), " ")
		q, err := lucene.Parse(query)
		if err != nil {
			return
		}
		if not, err := lucene.Parse("NOT (" + query + ")"); err != nil || not.Match(sample) == q.Match(sample) {
			t.Fatalf("%s is not inverted, error %v", query, err)
		}
	})
}
