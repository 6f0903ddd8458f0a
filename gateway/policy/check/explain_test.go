package check_test

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"remit/gateway/policy/check"
)

func TestExplainShowsTheRuleAndWhatItRead(t *testing.T) {
	b := site(t, files{"site/data.yaml": "most: 100", "site/rules.rego": `package remit.site

hold contains {"rule": "site.large", "reason": $"{input.args.payee} is paid a lot"} if {
	not _small
	not _ticketed
}

_small if input.args.amount <= data.remit.stock.setting("most")

_ticketed if object.get(input.args, "ticket", "") != ""
`})
	in := readCase(t, `call: {tool: tracker__pay, args: {amount: 12345678901234567890, payee: "\e[2J\n\u202E"}}`).Input
	explanation := check.Explain(t.Context(), b, in)
	equal(t, text(t, explanation.WriteText), `hold

site.large (site/rules.rego:3)
  \x1b[2J\n\u202e is paid a lot
    input.args.payee = "\u001b[2J\n\u202e"
    input.args.amount = 12345678901234567890
    data.site.projects.PU.most is missing
    data.site.most = 100
    input.args.ticket is missing
    input.project = "PU"
`)
	encoded, err := json.Marshal(explanation)
	if err != nil {
		t.Fatal(err)
	}
	contains(t, string(encoded), `"rule":"site.large"`, `{"path":"data.site.most","value":100}`, `{"path":"input.args.ticket","missing":true}`)
}

func TestExplainClipsLongValues(t *testing.T) {
	in := readCase(t, "call: {tool: tracker__get, args: {repo: "+strings.Repeat("x", 4000)+"}}").Input
	got := text(t, check.Explain(t.Context(), stock(t), in).WriteText)
	contains(t, got, "scope.outside (stock/scope.rego:", "x…\n")
	if len(got) > 1500 {
		t.Errorf("the explanation has %d bytes", len(got))
	}
}

func TestExplainSaysWhichPermitCameClosest(t *testing.T) {
	in := readCase(t, "caller: {person: visitor}\n  call: {operation: engagement.pause, agent: analyst, project: PU}").Input
	explanation := check.Explain(t.Context(), stock(t), in)
	contains(t, text(t, explanation.WriteText), "no_permit (main.rego:", "person.supervisor came close", `input.engagement.supervisor = "lead"`)
	equal(t, explanation.Closest[0].Condition, "supervises(input.person.id)")
	for _, miss := range explanation.Closest {
		equal(t, miss.File, "stock/people.rego")
	}
}

func TestExplainShowsAnError(t *testing.T) {
	explanation := check.Explain(t.Context(), site(t, refusing("1 / 0")), readCase(t, "call: {tool: tracker__pay}").Input)
	contains(t, text(t, explanation.WriteText), "refuse\n\npolicy.error\n", "site/rules.rego:4", "divide by zero")
}

func explainInPolarion(t *testing.T, call string) string {
	cases, err := check.ReadCases("c.yaml", []byte(polarionCase(call)))
	if err != nil {
		t.Fatal(err)
	}
	return text(t, check.Explain(t.Context(), stock(t), cases[0].Input).WriteText)
}

func TestExplainShowsTheTargetThatAFindingIsAbout(t *testing.T) {
	own := strings.Repeat("{maker: analyst, transition: {to: open}}, ", 11)
	got := explainInPolarion(t, "{tool: workflow_action, polarion: {targets: ["+own+"{maker: analyst, type: risk, transition: {to: ready}}]}}")
	contains(t, got, "workflow.not_open", `input.polarion.targets[11] = {"access":"workflow"`, `"to":"ready"},"type":"risk"}`, "data.stock.open_statuses = ")
	equal(t, strings.Count(got, "input.polarion.targets"), 1)
}

func TestExplainKeepsToTheGrantsOfBuiltinTools(t *testing.T) {
	got := explainInPolarion(t, "{tool: comment}")
	contains(t, got, "grant.missing", "data.stock.everyones_tools = ", `input.pool.skills = [{"approved":true,"id":"writing"`)
	if strings.Contains(got, "input.person") || strings.Contains(got, "input.terms") {
		t.Errorf("it shows what other permits read:\n%s", got)
	}
}
