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
	inHead := policy.Files{"main.rego": []byte("package remit\nby[input.past.read.web].on := 1\ndecision := by")}
	if got := looksBack(t, inHead); got != input.PastRead {
		t.Errorf("in a rule's head: got parts %04b", got)
	}
	imported := policy.Files{"main.rego": []byte("package remit\nimport input.past.read\ndecision := 1 if read.web")}
	if got := looksBack(t, imported); got != input.PastRead {
		t.Errorf("through an import: got parts %04b", got)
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
