package input_test

import (
	"testing"

	"remit/gateway/input"
	"remit/gateway/roster"
)

func TestNoSpellingOfANumberGetsRoundACase(t *testing.T) {
	tool := roster.Tool{When: []roster.Case{{If: map[string]roster.Pattern{"n": `0|7|2\.50|9007199254740993`}}}}
	for value, want := range map[string]int{
		"7": 1, "7.0": 1, "0.7e1": 1, "70E-1": 1, "-0": 1, "2.50": 1, "9007199254740993": 1, "70": 0, "7.5": 0, "1e300": 0, `"7.0"`: 0,
	} {
		args, err := input.ParseArgs([]byte(`{"n":` + value + "}"))
		if err != nil {
			t.Fatal(err)
		}
		if got, _ := input.CaseOf(tool, args); got != want {
			t.Errorf("%s falls under case %d, want %d", value, got, want)
		}
	}
}
