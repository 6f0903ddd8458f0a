package policy_test

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"remit/gateway/policy"
)

// withFiles loads the stock bundle with more files, given as names and contents.
func withFiles(t testing.TB, namesAndContents ...string) (*policy.Bundle, error) {
	t.Helper()
	stock, err := policy.Stock()
	if err != nil {
		t.Fatal(err)
	}
	files := maps.Clone(stock.Files)
	for i := 0; i < len(namesAndContents); i += 2 {
		files[namesAndContents[i]] = []byte(namesAndContents[i+1])
	}
	return policy.Load(files)
}

func mustLoad(t testing.TB, namesAndContents ...string) *policy.Bundle {
	t.Helper()
	b, err := withFiles(t, namesAndContents...)
	if err != nil {
		t.Fatal(err)
	}
	return b.WithTimeout(time.Minute)
}

func refuseIf(condition string) string {
	return "package remit.site\n\nrefuse contains {\"rule\": \"site.x\", \"reason\": \"no\"} if {\n" + condition + "\n}\n"
}

func verdict(t *testing.T, b *policy.Bundle, args string) string {
	d := b.Decide(t.Context(), sample(t, args))
	return string(d.Effect) + " " + strings.Join(policy.Rules(d.Findings), " ")
}

func TestABundleThatCouldMisleadDoesNotLoad(t *testing.T) {
	t.Parallel()
	const site = "package remit.site\n\n"
	for name, c := range map[string]struct{ file, content, want string }{
		"the network":        {"site/x.rego", refuseIf(`http.send({"url": "x", "method": "GET"})`), "undefined function http.send"},
		"the clock":          {"site/x.rego", refuseIf(`time.now_ns() > 0`), "undefined function time.now_ns"},
		"chance":             {"site/x.rego", refuseIf(`rand.intn("a", 2) == 0`), "undefined function rand.intn"},
		"the environment":    {"site/x.rego", refuseIf(`opa.runtime().env`), "undefined function opa.runtime"},
		"a misspelt fact":    {"site/x.rego", refuseIf(`input.agent.idd == "x"`), "site/x.rego:4: rego_type_error: undefined ref: input.agent.idd"},
		"a stock package":    {"site/x.rego", "package remit.stock\n\n_funded if true", "site/x.rego:1: rego_compile_error: a site file must declare package remit.site"},
		"a package below":    {"policy/merges.rego", "package remit.site.merges\n\nx := 1", "must declare package remit.site"},
		"deny":               {"site/x.rego", site + `deny contains "no" if true`, "site/x.rego:3: rego_compile_error: deny would do nothing"},
		"allow":              {"site/x.rego", site + `allow := true`, "allow would do nothing"},
		"a permit":           {"site/x.rego", site + `permit contains {"rule": "x", "reason": "y"} if true`, "permit would do nothing"},
		"refuse as a flag":   {"site/x.rego", site + `refuse if input.tool == "x"`, "site/x.rego:3: rego_compile_error: write refuse as: refuse contains"},
		"a rule in a test":   {"site/x_test.rego", refuseIf("true"), "would do nothing in a test file"},
		"a misspelt setting": {"site/data.yaml", "calls_per_minit: 5", "did you mean calls_per_minute?"},
		"a mistyped setting": {"site/data.yaml", "projects: {PU: {branches: main}}", "projects.PU.branches is of type string, and must be of type array"},
		"data over a rule":   {"remit/data.yaml", "decision: {effect: allow}", "conflicting rule for data path"},
		"no decision":        {"main.rego", "package remit\n\nx := 1", "does not define data.remit.decision"},
	} {
		if _, err := withFiles(t, c.file, c.content); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func TestAnythingButAClearVerdictRefuses(t *testing.T) {
	t.Parallel()
	const permit = `{"rule": "r", "reason": "r"}`
	decide := func(rules string) string {
		b, err := policy.Load(policy.Files{"main.rego": []byte("package remit\n\n" + rules)})
		if err != nil {
			t.Fatal(err)
		}
		return verdict(t, b.WithTimeout(time.Minute), `{"n":1}`)
	}
	if got := decide(`decision := {"effect": "allow", "findings": {` + permit + `}}`); got != "allow r" {
		t.Fatalf("a clear verdict became %q", got)
	}
	for _, rules := range []string{
		`decision := {"effect": "allow", "findings": {` + permit + `}} if input.args.missing`,
		`decision := {"effect": "allow", "findings": {` + permit + `}} if lower(input.args.n)`,
		"decision := 1 if input.args.n\ndecision := 2 if input.args.n",
		`decision := true`,
		`decision := {"effect": "Allow", "findings": {` + permit + `}}`,
		`decision := {"effect": "allow", "findings": set()}`,
		`decision := {"effect": "allow", "findings": [` + permit + `]}`,
		`decision := {"effect": "allow", "findings": {"yes"}}`,
		`decision := {"effect": "allow", "findings": {{"rule": "r"}}}`,
		`decision := {"effect": "hold", "findings": {` + permit + `}}`,
		`decision := {"effect": "hold", "hold_hours": 1, "findings": {{"rule": "r", "reason": "r", "aprovers": {"count": 2}}}}`,
		`decision := {"effect": "hold", "hold_hours": 1, "findings": {{"rule": "r", "reason": "r", "approvers": {"count": "2"}}}}`,
	} {
		if got := decide(rules); got != "refuse "+policy.RuleError {
			t.Errorf("%s\ngave %q", rules, got)
		}
	}
}

func TestASiteRuleThatErrsRefuses(t *testing.T) {
	t.Parallel()
	b := mustLoad(t, "site/x.rego", refuseIf(`startswith(input.args.title, "draft")`))
	for args, want := range map[string]string{
		`{"repo":"acme/app","title":"final"}`:   "allow connection.read",
		`{"repo":"acme/app","title":"draft"}`:   "refuse site.x",
		`{"repo":"acme/app","title":["draft"]}`: "refuse " + policy.RuleError,
	} {
		if got := verdict(t, b, args); got != want {
			t.Errorf("%s: got %q, want %q", args, got, want)
		}
	}
}

func TestAnEvaluationThatRunsOnIsCutOff(t *testing.T) {
	t.Parallel()
	endless := refuseIf("some a in numbers.range(1, 9999)\nsome b in numbers.range(1, 9999)\nsome c in numbers.range(1, 9999)\na + b + c == 0")
	if got := verdict(t, mustLoad(t, "site/x.rego", endless).WithTimeout(20*time.Millisecond), `{}`); got != "refuse "+policy.RuleTimeout {
		t.Fatalf("got %q", got)
	}
}

func TestRulesKnowZonesButNotTheHosts(t *testing.T) {
	t.Parallel()
	// The sample is made at 23:30 UTC on a Friday.
	for zone, want := range map[string]string{"Europe/Berlin": "allow connection.read", "UTC": "refuse site.x", "Local": "refuse site.x"} {
		b := mustLoad(t, "site/x.rego", refuseIf(`time.weekday([time.parse_rfc3339_ns(input.now), "`+zone+`"]) == "Friday"`))
		if got := verdict(t, b, `{"repo":"acme/app"}`); got != want || time.Local != time.UTC {
			t.Errorf("in %s: got %q, want %q", zone, got, want)
		}
	}
}

func TestFindingsAreFewAndShort(t *testing.T) {
	t.Parallel()
	var repos []string
	for i := range 50 {
		repos = append(repos, `"`+strings.Repeat("é", 1000+i)+strings.Repeat("x", 1500)+`"`)
	}
	d := mustLoad(t).Decide(t.Context(), sample(t, `{"repo":[`+strings.Join(repos, ",")+`]}`))
	if len(d.Findings) != 10 || len([]rune(d.Findings[0].Reason)) != 2001 {
		t.Fatalf("%d findings, the first of %d characters", len(d.Findings), len([]rune(d.Findings[0].Reason)))
	}
}

func TestARevisionCoversTheBundlesFilesAlone(t *testing.T) {
	t.Parallel()
	revision := func(folder fstest.MapFS) string {
		files, err := policy.ReadFS(folder)
		if err != nil {
			t.Fatal(err)
		}
		return files.Digest()
	}
	rule := &fstest.MapFile{Data: []byte("package a")}
	plain := revision(fstest.MapFS{"site/a.rego": rule})
	if revision(fstest.MapFS{"site/a.rego": rule, "README.md": rule, "site/.a.rego.swp": rule, "site/a.rego~": rule, ".git/b.rego": rule}) != plain {
		t.Error("notes and editors' files changed the revision")
	}
	if revision(fstest.MapFS{"site/b.rego": rule}) == plain || revision(fstest.MapFS{"site/a.rego": {Data: []byte("package b")}}) == plain {
		t.Error("a new name or content kept the revision")
	}
}

func TestAnOversizeBundleIsRefusedUnread(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "data.json")
	if err := errors.Join(os.WriteFile(path, nil, 0o600), os.Truncate(path, 100*policy.MaxBundle)); err != nil {
		t.Fatal(err)
	}
	if _, err := policy.ReadFS(os.DirFS(filepath.Dir(path))); !errors.Is(err, policy.ErrTooLarge) {
		t.Fatalf("got %v", err)
	}
}

// OPA works out each set once. Screening each anew for every element would take 64⁸ steps.
func TestAChainOfSetsIsNotScreenedForEver(t *testing.T) {
	t.Parallel()
	rules := []byte(`package remit.site
refuse contains {"rule": "site.chain", "reason": "no"} if { input.kind == "tool"; some _ in set0 }
set8 contains 1 if input.args.never
`)
	for n := range 8 {
		rules = fmt.Appendf(rules, "set%d contains x if { some x in input.args.list; x in set%d }\n", n, n+1)
	}
	in := sample(t, `{"repo":"acme/app","list":[1`+strings.Repeat(",1", 63)+`]}`)
	if d := mustLoad(t, "site/chain.rego", string(rules)).WithTimeout(time.Minute).Decide(t.Context(), in); d.Effect != policy.Allow {
		t.Errorf("got %+v", d)
	}
}

func TestANameMayComeFromAHeadWithAVariable(t *testing.T) {
	t.Parallel()
	b := mustLoad(t, "site/frozen.rego", `package remit.site
refuse contains {"rule": "site.frozen", "reason": "no"} if { input.kind == "tool"; frozen.prod }
frozen.prod if input.args.force
frozen[stage] := true if stage := input.args.stage`).WithTimeout(time.Minute)
	for stage, want := range map[string]policy.Effect{"prod": policy.Refuse, "test": policy.Allow} {
		if d := b.Decide(t.Context(), sample(t, `{"repo":"acme/app","stage":"`+stage+`"}`)); d.Effect != want {
			t.Errorf("%s: got %+v", stage, d)
		}
	}
}
