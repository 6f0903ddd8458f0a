package diff_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"remit/gateway/policy/diff"
)

func TestAReportReadsFromWideningsDown(t *testing.T) {
	t.Parallel()
	before, after := sides(t, `HOLD if {
	input.tool == "tracker__get_issue"
	input.args.amount > «100¦500»
}
`)
	bulky := stored(t, "entry 2", `{"owner":"acme","repo":"app","amount":250,"notes":["a","b","c"],"text":"`+strings.Repeat("long ", 1000)+`"}`)
	var progress []int
	r := report(t, before, after, diff.Options{
		Tests:    []diff.Sample{stored(t, "test_large", `{"owner":"acme","repo":"app","amount":499}`)},
		Ledger:   streamOf(stored(t, "entry 1", `{}`), bulky, diff.Sample{Origin: "entry 3"}, diff.Sample{Origin: "entry 4", Stored: []byte(`{"version":0}`)}),
		Progress: func(done int) { progress = append(progress, done) },
	})
	// What depends on the stock bundle is left open, but for three rules that only a malformed input sets off.
	const want = `From <any> to <any>: 1 widening, 0 narrowings and 0 other differences.
That rests on <any> calls, and is no proof about any other.

Widenings
  hold → allow: site.x
      example: kind="tool" tool="tracker__get_issue" agent.id="analyst" project="PU" args.amount=250, shrunk from entry 2
      was: hold for 72 h (site.x)
      now: allow (connection.read)
      calls: 1 from the ledger, 1 from the tests, <any> from the generator
      in short: analyst could call tracker__get_issue in PU without approval

What was tried
  tests: 1 call compared, 1 decided differently
  generator: <any> calls compared, <any> decided differently
  ledger: 2 calls compared, 1 decided differently; not compared: 1 pruned, 1 of another input version
  rules that decided none of these calls: call.incomplete, polarion.incomplete, write.unknown

Rules
  changed site.x at site/rules.rego:5

Text
--- old/site/rules.rego
+++ new/site/rules.rego
<lines>
-	input.args.amount > 100
+	input.args.amount > 500
 }
`
	pattern := strings.NewReplacer("<any>", ".+", "<lines>\n", `(.*\n)*`).Replace(regexp.QuoteMeta(want))
	if !regexp.MustCompile("^" + pattern + "$").MatchString(text(r)) {
		t.Error(text(r))
	}
	if example := string(r.Widenings[0].Example.Input); !strings.Contains(example, `"args":{"amount":250}`) {
		t.Errorf("the example was not shrunk: %s", example)
	}
	if !slices.Equal(progress, []int{1, 2, 3, 4}) {
		t.Errorf("progress: %v", progress)
	}
	var back diff.Report
	if err := json.Unmarshal(must(json.Marshal(r)), &back); err != nil || back.ID == "" || text(&back) != text(r) {
		t.Errorf("the JSON form lost something: %v\n%s", err, text(&back))
	}
}
