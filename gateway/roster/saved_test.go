package roster_test

import (
	"fmt"
	"strings"
	"testing"

	"remit/gateway/roster"
)

func TestPricesAndKeywordsAreReadAsPeopleTypeThemOrFailWithTheLine(t *testing.T) {
	priced := func(price string) string {
		return "providers:\r\n  - id: m\r\n    format: Anthropic\r\n    url: https://m.example\r\n    models: \r\n      s:\r\n        output_usd: 4\r\n        " + price
	}
	for text, want := range map[string]string{
		priced(`input_usd: "0.250"`): "input_usd: 0.25",
		priced(`input_usd: 2.5E-1`):  "input_usd: 0.25",
		priced(`input_usd: 0,25`):    `team.yaml:8: input_usd: "0,25" is not an amount`,
		priced(`input_usd: $1`):      `team.yaml:8: input_usd: "$1" is not an amount`,
		priced(`Input_USD: 1`):       `team.yaml:8: unknown key "Input_USD"; did you mean "input_usd"?`,
		"```yaml\npeople: []\n```":   "team.yaml:1: not valid YAML: found character that cannot start any token; indent with spaces, not tabs, remove any ``` lines",
		"\ufeff" + `{"skills": [{"id": "s", "instructions": "a\/b \ud83d\ude00"}]}`:                                  "a/b",
		`connections: [{id: t, url: "https://t.example", tools: {a: {policy: Approve, act: MERGE, always: False}}}]`: "act: merge",
	} {
		f, err := roster.Parse("team.yaml", []byte(text))
		got := fmt.Sprint(err)
		if err == nil {
			exported, _ := f.Team.YAML()
			got = string(exported)
		}
		if !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}
