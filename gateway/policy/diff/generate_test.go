//go:build !race

// Each of these makes a whole search. The race detector watches the one in report_test.go.

package diff_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/open-policy-agent/opa/v1/ast"
	"github.com/open-policy-agent/opa/v1/util"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"remit/gateway/input"
	"remit/gateway/policy"
	"remit/gateway/policy/diff"
)

func generated(t *testing.T, before, after *policy.Bundle, seeds ...diff.Sample) []string {
	t.Helper()
	var inputs []string
	for s, err := range diff.Generate(before, after, seeds) {
		if err != nil {
			t.Fatal(err)
		}
		inputs = append(inputs, string(util.MustMarshalJSON(must(ast.JSON(s.Input)))))
	}
	return inputs
}

func TestGeneratedInputsAreDistinctValidAndRepeatable(t *testing.T) {
	t.Parallel()
	const change = "HOLD if { some f in input.args.files; glob.match(`«a¦b»/*`, [], f.path); input.call.recent > 3 }"
	before, after := sides(t, change)
	inputs := generated(t, before, after)
	if before, after = sides(t, change); !slices.Equal(inputs, generated(t, before, after)) {
		t.Error("a second run gave other inputs")
	}
	if len(slices.Compact(slices.Sorted(slices.Values(inputs)))) != len(inputs) {
		t.Error("some inputs are repeated")
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	if err := compiler.AddResource("urn:input", must(jsonschema.UnmarshalJSON(bytes.NewReader(must(json.Marshal(input.JSONSchema())))))); err != nil {
		t.Fatal(err)
	}
	schema := must(compiler.Compile("urn:input"))
	for _, in := range inputs {
		if err := schema.Validate(must(jsonschema.UnmarshalJSON(strings.NewReader(in)))); err != nil {
			t.Fatalf("%s: %v", in, err)
		}
	}
}

func TestGenerateStartsFromSeeds(t *testing.T) {
	t.Parallel()
	before, after := sides(t, "HOLD if input.args.n > «1¦2»")
	inputs := generated(t, before, after, diff.Sample{Origin: "pruned"}, stored(t, "seed", `{"owner":"acme","repo":"app"}`))
	if !slices.ContainsFunc(inputs, func(in string) bool { return strings.Contains(in, `"args":{"n":2,"owner":"acme","repo":"app"}`) }) {
		t.Error("the seed was not brought to the threshold")
	}
}
