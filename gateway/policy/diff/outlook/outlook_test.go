package outlook_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"remit/gateway/input"
	"remit/gateway/policy"
	"remit/gateway/policy/diff/outlook"
	"remit/gateway/roster"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Each case is a tool of its own, whose policy is read, and the body of a rule that holds it.
func TestOnlyARuleThatIsStillOpenMakesAToolDepend(t *testing.T) {
	cases := []struct {
		body string
		want outlook.Mark
	}{
		{`input.project == "PU"`, outlook.Held},
		{`input.project == "HR"; input.args.n > 1`, outlook.Runs},
		{`input.args.n > 1`, outlook.Depends},
		{`not input.args.small`, outlook.Depends},
		{`not { input.args.a == 1; input.args.b == 2 }`, outlook.Depends},
		{`not { input.project == "HR"; input.args.b == 2 }`, outlook.Held},
		{`not _excused`, outlook.Runs},
		{`count({x | some x in input.args.files}) > 3`, outlook.Depends},
		{`every x in input.args.files { x != "" }`, outlook.Depends},
		{`object.get(input, ["args", "n"], 0) > 1`, outlook.Depends},
		{`_large(input.args)`, outlook.Depends},
		{`_risky(input)`, outlook.Depends},
		{`input.call.scope.named != []`, outlook.Runs}, // the tool names no place
		{`time.clock(time.parse_rfc3339_ns(input.now))[0] > 17`, outlook.Depends},
	}
	rules := []byte(`package remit.site
import future.keywords.not
_excused if input.args.urgent
_excused if input.project == "PU"
_large(args) if args.n > 1
_risky(call) if call.args.n > 1
`)
	c := roster.Connection{ID: "c", Tools: map[string]roster.Tool{}}
	reviews := map[string]roster.Review{}
	for i, tt := range cases {
		rules = fmt.Appendf(rules, "hold contains {\"rule\": \"site.r%d\", \"reason\": $\"{input.args.why}\"} if { input.kind == \"tool\"; input.tool == \"c__%[1]d\"; %s }\n", i, tt.body)
		c.Tools[fmt.Sprint(i)], reviews[fmt.Sprint(i)] = roster.Tool{Policy: roster.PolicyRead}, roster.Review{Status: roster.Accepted}
	}
	files := maps.Clone(must(policy.Stock()).Files)
	maps.DeleteFunc(files, func(name string, _ []byte) bool { return strings.HasSuffix(name, "_test.rego") })
	files["site/rules.rego"] = rules
	team := roster.NewSnapshot(1, &roster.Roster{Reviews: map[string]map[string]roster.Review{"c": reviews}, Team: roster.Team{
		Connections: []roster.Connection{c}, Agents: []roster.Agent{{ID: "a", Connections: []string{"c"}}},
		Engagements: []roster.Engagement{{Agent: "a", Project: "PU", Supervisor: "lead", Connections: map[string]roster.Grant{"c": {}}}},
	}})
	o := must(outlook.New(must(policy.Load(files)).WithTimeout(time.Minute), team, "a", "PU", "work", time.Date(2030, time.March, 4, 9, 0, 0, 0, time.UTC)))
	for i, tt := range cases {
		got := o.For(t.Context(), input.Facts{Origin: input.FromConnection, Connection: "c", Tool: fmt.Sprint(i)})
		if got.Mark != tt.want || tt.want == outlook.Depends && fmt.Sprint(got.Caveats) != fmt.Sprintf("[{site.r%d hold}]", i) {
			t.Errorf("%s: got %+v, want %s", tt.body, got, tt.want)
		}
	}
}
