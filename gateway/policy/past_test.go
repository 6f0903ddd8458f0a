package policy_test

import (
	"testing"

	"remit/gateway/input"
	"remit/gateway/policy"
)

func TestABundleKnowsWhichPartsOfThePastItCouldRead(t *testing.T) {
	t.Parallel()
	for body, want := range map[string]input.PastParts{
		`input.args.past == "past"`:                                0,
		`object.get(input, "task", "") == ""`:                      0,
		`object.get(input, ["args", "past"], "") == ""`:            0,
		`input.past.read.web`:                                      input.PastRead,
		`input["past"]["websites"].more`:                           input.PastWebsites,
		`$"{input.past.same_tool.hour}" == "1"`:                    input.PastSameTool,
		`every c in input.past.tools { c.hour > 1 }`:               input.PastTools,
		`not input.past.read.git`:                                  input.PastRead,
		`not { input.past.read.git; input.past.websites.more }`:    input.PastRead | input.PastWebsites,
		`input.args[input.past.read.connections[0]]`:               input.PastRead,
		`object.get(input, ["past", "read", "web"], true) == true`: input.PastRead,
		`object.get(input, "task", input.past.read.web) == ""`:     input.PastRead,
		`object.get(input, input.args.key, false)`:                 input.WholePast,
		`past := input.past; past.read.web`:                        input.WholePast,
		`all := input; all.past.read.web`:                          input.WholePast,
		`input[_].read.web`:                                        input.PastRead,
		`walk(input, [_, "x"])`:                                    input.WholePast,
		`rest := object.remove(input, {"args"}); rest.past.tools`:  input.WholePast,
	} {
		rules := "package remit\nimport future.keywords.not\ndecision := 1 if { " + body + " }"
		if got := looksBack(t, policy.Files{"main.rego": []byte(rules)}); got != want {
			t.Errorf("%s: got parts %04b, want %04b", body, got, want)
		}
	}
	for rules, want := range map[string]input.PastParts{
		"import input.past.read\ndecision := 1 if read.web":                                 input.PastRead,
		"by[input.past.read.web].on := 1\ndecision := by":                                   input.PastRead,
		"by[all].on := 1 if { all := input; object.get(all, \"tool\", 1) }\ndecision := by": input.WholePast,
	} {
		if got := looksBack(t, policy.Files{"main.rego": []byte("package remit\n" + rules)}); got != want {
			t.Errorf("%s: got parts %04b, want %04b", rules, got, want)
		}
	}
}

func TestTheStockBundleGathersNoPast(t *testing.T) {
	t.Parallel()
	stock, err := policy.Stock()
	if err != nil || stock.LooksBack != 0 {
		t.Fatalf("it reads the parts %04b (%v)", stock.LooksBack, err)
	}
}

func looksBack(t *testing.T, files policy.Files) input.PastParts {
	t.Helper()
	b, err := policy.Load(files)
	if err != nil {
		t.Fatalf("%s: %v", files["main.rego"], err)
	}
	return b.LooksBack
}
