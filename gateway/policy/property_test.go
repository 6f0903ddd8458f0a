package policy_test

import (
	"bytes"
	"flag"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"pgregory.net/rapid"

	"remit/gateway/input"
	"remit/gateway/policy"
	"remit/gateway/roster"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // unless the command line gives another
	m.Run()
}

// someValues are few, so that two draws are often equal.
var someValues = []string{`1`, `1.0`, `2`, `9007199254740993`, `"a"`, `"ab"`, `"("`, `""`, `null`, `true`, `false`, `[]`, `["a"]`, `["b",1]`, `{"k":"a"}`}

func drawArgs(t *rapid.T) string {
	members := []string{`"repo":"acme/app"`}
	for _, name := range []string{"x", "y"} {
		if rapid.IntRange(0, 5).Draw(t, "has") > 0 {
			members = append(members, fmt.Sprintf("%q:%s", name, rapid.SampledFrom(someValues).Draw(t, name)))
		}
	}
	return "{" + strings.Join(members, ",") + "}"
}

// This is why a stored decision replays.
func TestWhatIsJudgedIsWhatIsStored(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		in := rapid.MakeCustom[input.Input](rapid.MakeConfig{Types: map[reflect.Type]*rapid.Generator[any]{
			reflect.TypeFor[input.Args](): rapid.Custom(func(t *rapid.T) input.Args {
				args, _ := input.ParseArgs([]byte(drawArgs(t)))
				return *args
			}).AsAny(),
		}}).Draw(t, "input")
		var stored bytes.Buffer
		if _, err := in.Encode(&stored); err != nil {
			t.Fatal(err)
		}
		if parsed, err := policy.ParseInput(stored.Bytes()); err != nil || parsed.String() != policy.Value(&in).String() {
			t.Fatalf("judged %v\nstored %v (%v)", policy.Value(&in), parsed, err)
		}
	})
}

// decideBothWays returns a bundle's decision as OPA reaches it with the indexes, and without.
func decideBothWays(t *rapid.T, b *policy.Bundle, in ast.Value) (with, without string) {
	query, err := b.Compiler().QueryCompiler().Compile(ast.MustParseBody("d = data.remit.decision"))
	if err != nil {
		t.Fatal(err)
	}
	decide := func(indexing bool) string {
		results, err := b.Query(query, ast.NewTerm(in)).WithIndexing(indexing).Run(t.Context())
		return fmt.Sprint(results, err)
	}
	return decide(true), decide(false)
}

func TestIndexesChangeNoStockDecision(t *testing.T) {
	t.Parallel()
	bundles := []*policy.Bundle{mustLoad(t), mustLoad(t, "site/rules.rego", `package remit.site
refuse contains {"rule": "site.hidden", "reason": "no"} if { input.kind == "offer"; input.project == "a" }
refuse contains {"rule": "site.unnamed", "reason": "no"} if { input.tool == "tracker__get"; not is_string(input.args.repo) }
hold contains {"rule": "site.hidden_late", "reason": "no"} if { input.kind in {"offer", "person"}; not input.agent.id == "analyst" }
hold contains {"rule": "site.ab", "reason": "no"} if input.args.repo == "ab"`)}
	base := policy.Value(sample(t, `{"repo":"acme/app"}`))
	values := append([]string{`"active"`, `"offer"`, `"person"`, `"approve"`, `"builtin"`, `0`, `1000`, `["acme/*"]`, `["a/../b","acme/app"]`}, someValues...)
	rapid.Check(t, func(t *rapid.T) {
		for range 10 {
			in := base
			for range rapid.IntRange(0, 3).Draw(t, "changes") {
				in = change(t, in, values)
			}
			for _, b := range bundles {
				if with, without := decideBothWays(t, b, in); with != without {
					t.Fatalf("for %v\nwith indexes: %s\nwithout:      %s", in, with, without)
				}
			}
		}
	})
}

// change returns an object with one member, at any depth, dropped or replaced.
func change(t *rapid.T, v ast.Value, values []string) ast.Value {
	object, ok := v.(ast.Object)
	if !ok || object.Len() == 0 {
		return ast.MustParseTerm(rapid.SampledFrom(values).Draw(t, "value")).Value
	}
	key, changed := rapid.SampledFrom(object.Keys()).Draw(t, "key"), ast.NewObject()
	object.Foreach(func(k, member *ast.Term) {
		if !k.Equal(key) {
			changed.Insert(k, member)
		} else if rapid.IntRange(0, 5).Draw(t, "keep") > 0 {
			changed.Insert(k, ast.NewTerm(change(t, member.Value, values)))
		}
	})
	return changed
}

func TestIndexesChangeNoSiteDecision(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		rules := drawRules(t)
		b, err := policy.Load(policy.Files{"main.rego": []byte(rules)})
		if err != nil {
			t.Skip(err) // the types of two constants clash
		}
		stock := policy.NewCompiler()
		stock.Compile(b.Source.Rules)
		query, _ := stock.QueryCompiler().Compile(ast.MustParseBody("d = data.remit.decision"))
		for range 30 {
			in := ast.MustParseTerm(`{"args":` + drawArgs(t) + `}`)
			with, without := decideBothWays(t, b, in.Value)
			// An index may skip a rule that would have erred, but only as OPA's own does.
			if with != without && with != fmt.Sprint(b.Query(query, in).WithCompiler(stock).Run(t.Context())) {
				t.Fatalf("%s\nfor %v\nwith indexes: %s\nwithout:      %s", rules, in, with, without)
			}
		}
	})
}

// drawRules returns a few findings, and a helper rule that they may use.
func drawRules(t *rapid.T) string {
	value := func() string {
		return rapid.SampledFrom([]string{"true", `"a"`, "input.args.x", "input.args.y"}).Draw(t, "value")
	}
	rules := "package remit\n\nimport future.keywords.not\n\n" + drawDecision(t) + "\n\nhelper := " + value() + " if {\n" + drawBody(t, 1) + "\n}"
	if more := rapid.SampledFrom([]string{"", " else", "\n\nhelper"}).Draw(t, "more"); more != "" {
		rules += more + " := " + value() + " if {\n" + drawBody(t, 1) + "\n}"
	}
	rules += "\n\nothers contains 1 if {\n" + drawBody(t, 1) + "\n}" + `
others contains 2 if input.kind == "offer"
table("a") := others
table("ab") := helper
named.a if input.args.y == "a"
named[key] := true if key := input.args.x
edited := ` + rapid.SampledFrom([]string{
		`object.remove(input, {"args"})`, `object.union(input, {"kind": "offer"})`, `object.union(input, {"args": {"x": "a"}})`, `object.union(input, {"args": 1})`,
		`object.union(object.remove(input, {"kind", "x"}), {"kind": ""})`, `object.remove(object.union(input, {"kind": "offer"}), {"kind"})`, `object.remove(input.args.x, {"k"})`,
	}).Draw(t, "edited")
	findings := make([]string, rapid.IntRange(1, 3).Draw(t, "findings"))
	for i := range findings {
		opening := rapid.SampledFrom([]string{
			"", `input.args.x == "a"`, `input.args.y in {"a", "ab"}`, "not data.remit.nothing", "some _ in others", `not table("ab")`, `not edited.args`, `is_object(edited)`,
			`some _ in table("a") with input as edited`, "not { some _ in others with input as edited }", `table("ab") == "a" with input as edited`, `edited == input`,
			`input.args.x == "a"; input.args.x in {"a", "ab"}`, `k := input.args.x; k in {"a", "ab"}; not { k = "ab" }`, "named.a", "not named.a",
		}).Draw(t, "opening")
		findings[i] = fmt.Sprintf("\n\nfound contains %d if {\n%s\n%s\n}", i, opening, drawBody(t, 2, "helper"))
	}
	return rules + strings.Join(findings, "")
}

// drawDecision returns the findings as they are, or after other branches, as in the precedence.
func drawDecision(t *rapid.T) string {
	var branches strings.Builder
	for i := range rapid.IntRange(0, 3).Draw(t, "branches") {
		body := rapid.SampledFrom([]string{"found != set()", "others != set()", "others == set()", "not helper", drawBody(t, 1, "helper")}).Draw(t, "branch")
		fmt.Fprintf(&branches, " := [%d, found] if {\n%s\n} else", i, body)
	}
	return "decision" + branches.String() + " := found" + rapid.SampledFrom([]string{"", " if input.args.x", " if input.args.x\n\ndefault decision := 0"}).Draw(t, "last")
}

func drawBody(t *rapid.T, depth int, names ...string) string {
	term := func() string {
		return rapid.SampledFrom(slices.Concat([]string{"input.args.x", "input.args.y", "input.args.x[0]", "input.args.y.k"}, names, names)).Draw(t, "term")
	}
	var lines []string
	for range rapid.IntRange(1, 2).Draw(t, "lines") {
		other := rapid.SampledFrom(append([]string{term(), term(), term()}, someValues...)).Draw(t, "other")
		switch form := rapid.IntRange(0, 3+3*min(depth, 1)).Draw(t, "form"); form {
		case 0, 1:
			lines = append(lines, term()+rapid.SampledFrom([]string{" == ", " != ", " < ", " >= ", " in "}).Draw(t, "operator")+other)
		case 2:
			lines = append(lines, rapid.SampledFrom([]string{"is_string", "is_number", "is_array", "is_object", ""}).Draw(t, "test")+"("+term()+")")
		case 3:
			lines = append(lines, rapid.SampledFrom([]string{"startswith", "contains", "regex.match"}).Draw(t, "test")+"("+term()+", "+term()+")")
		case 4, 5:
			lines = append(lines, "not {\n"+drawBody(t, depth-1, names...)+"\n}")
		default:
			name := fmt.Sprintf("v%d_%d", depth, len(lines))
			binding := rapid.SampledFrom([]string{"some %s in %s", "%s := %s", "%s := %s[_]"}).Draw(t, "binding")
			return strings.Join(append(lines, fmt.Sprintf(binding, name, term()), name+" != 7", drawBody(t, depth-1, append(slices.Clip(names), name)...)), "\n")
		}
	}
	return strings.Join(lines, "\n")
}

func TestSharingASettingChangesNoInput(t *testing.T) {
	t.Parallel()
	var shared input.Builder
	rosters := []*roster.Snapshot{sampleRoster(1), sampleRoster(2)}
	rapid.Check(t, func(t *rapid.T) {
		pick := func(options ...string) string { return rapid.SampledFrom(options).Draw(t, "name") }
		args, _ := input.ParseArgs([]byte(drawArgs(t)))
		s, caller := rapid.SampledFrom(rosters).Draw(t, "roster"), input.Caller{Agent: pick("analyst", "tester"), Project: pick("PU", "X")}
		facts := input.Facts{Kind: input.KindTool, Origin: input.FromConnection, Connection: pick("tracker", "wiki"), Tool: pick("get", "put"), Args: args}
		want, in := policy.Value(input.Build(s, caller, facts, time.Time{})).String(), shared.Build(s, caller, facts, time.Time{})
		var stored bytes.Buffer
		if _, err := in.Encode(&stored); err != nil {
			t.Fatal(err)
		}
		if parsed, err := policy.ParseInput(stored.Bytes()); err != nil || parsed.String() != want || policy.Value(in).String() != want {
			t.Fatalf("want   %s\njudged %v\nstored %v (%v)", want, policy.Value(in), parsed, err)
		}
	})
}
