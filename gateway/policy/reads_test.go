package policy_test

import (
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"remit/gateway/policy"
)

func TestARuleSeesAnArgumentHoweverItReachesIt(t *testing.T) {
	t.Parallel()
	const opening = "package remit\nimport future.keywords.not\n"
	const decision = `
decision := {"effect": "refuse", "findings": {{"rule": "seen", "reason": "yes"}}} if seen
default decision := {"effect": "allow", "findings": {{"rule": "unseen", "reason": "no"}}}
`
	for _, rules := range []string{
		`seen if input.args.force.hard`,
		`seen if input["args"]["force"].hard`,
		`seen if input.args[input.args.key].hard`,
		`seen if input.args[_].hard`,
		`seen if input[_].force.hard`,
		`seen if count(input.args) == 3`,
		`seen if { some "force", _ in input.args }`,
		`seen if { every name in ["force"] { input.args[name] } }`,
		`seen if not { not input.args.force }`,
		`seen if $"{input.args.key}" == "force"`,
		`seen if [v | v := input.args.key] == ["force"]`,
		`seen if { all := input; all.args.force }`,
		`seen if { all := input; object.get(all, "tool", false); all.args.force }`,
		`seen if contains($"{input}", "hard")`,
		`seen if { some call in {input}; call.args.force }`,
		"whole := input\nseen if whole.args.force",
		`seen if walk(input, [_, "force"])`,
		`seen if contains(json.marshal(input), "hard")`,
		`seen if object.get(input, ["args", "force"], false)`,
		`seen if object.get(input, "args", {}).force`,
		`seen if object.get(input, [], {}).args.force`,
		`seen if { path := split("args.force", "."); object.get(input, path, false) }`,
		`seen if object.get(input, "task", input.args.force)`,
		`seen if object.get({}, "none", input).args.force`,
		`seen if object.remove(input, {"tool"}).args.force`,
		`seen if object.remove(input, ["tool"]).args.force`,
		`seen if object.union(input, {"kind": "offer"}).args.force`,
		`seen if { input.force with input as input.args }`,
		`seen if { input.args.force with input.args.key as 1 }`,
		"import input.args\nseen if args.force",
		"import input as call\nseen if call.args.force",
		"named[input.args.key].on := true\nseen if named.force",
		"by[all].on := true if { all := input; object.get(all, \"tool\", false) }\nseen if { some call, _ in by; call.args.force }",
		"by[all] contains 1 if { all := input; object.remove(all, {\"args\"}) }\nseen if { some call, _ in by; call.args.force }",
		"seen := false if { input.kind == \"git\" } else := input.args.force",
		"object.get(from, _, _) := from.args.force\nseen if object.get(input, \"tool\", false)",
		"peek(from, _, _) := from.args.force\nhard if object.get(input, \"tool\", {}).hard\nseen if { hard with object.get as peek }",
	} {
		imports, rules, _ := strings.Cut(rules+"\n", "\n")
		b, err := policy.Load(policy.Files{"main.rego": []byte(opening + imports + "\n" + rules + decision)})
		if err != nil {
			t.Errorf("%s %s: %v", imports, rules, err)
		} else if got := verdict(t, b.WithTimeout(time.Minute), `{"repo":"acme/app","key":"force","force":{"hard":true}}`); got != "refuse seen" {
			t.Errorf("%s %s: %s", imports, rules, got)
		}
	}
}

func TestLeavingOutUnreadArgumentsChangesNoDecision(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		rules := strings.Replace(drawRules(t), "\n\ndecision", "\n\nfound_out", 1)
		rules = strings.Replace(rules, "default decision", "default found_out", 1) + `
decision := {"effect": "refuse", "findings": {{"rule": "found", "reason": json.marshal(found_out)}}}`
		b, err := policy.Load(policy.Files{"main.rego": []byte(rules)})
		if err != nil {
			t.Skip(err) // the types of two constants clash
		}
		b = b.WithTimeout(time.Minute)
		for range 30 {
			in := sample(t, drawArgs(t))
			if got, want := b.Decide(t.Context(), in), b.DecideValue(t.Context(), policy.Value(in), nil); !got.Equal(want) {
				t.Fatalf("%s\nfor %s\ngot  %v\nwant %v", rules, in.Args.JSON(), got, want)
			}
		}
	})
}
