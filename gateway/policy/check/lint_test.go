package check_test

import (
	"strings"
	"testing"

	"remit/gateway/policy/check"
	"remit/gateway/roster"
)

const limits = "{limits: {large: 100, kinds: [tool, ofer]}, guarded: [tracker__gte], projects: {PU: {quota: 1}}}"

func TestLint(t *testing.T) {
	for body, want := range map[string]string{
		`input.args.n > data.site.limits.large`:                                 "",
		`input.args.n > data.site.projects[input.project].quota`:                "",
		`input.args.n > data.remit.stock.setting("quota")`:                      "",
		`object.get(input, ["args", "anything"], 0) > 1`:                        "",
		`object.get(data.site, "optional", 0) > 1`:                              "",
		`input.kind in {"git", "web"}`:                                          "",
		`some a in input.approval.approvers; object.get(a, "issuer", "") != ""`: "",

		`input.args.n > data.site.limts.large`:                  `data.site.limts does not exist; did you mean "limits"?`,
		`l := data.site.limits; input.args.n > l.larg`:          `data.site.limits.larg does not exist; did you mean "large"?`,
		`input.args.n > data.site.projects[input.project].qota`: `data.site.projects[input.project].qota does not exist; did you mean "quota"?`,
		`input.tool in data.lists.tools`:                        `data.lists does not exist`,
		`input.args.n > data.remit.stock.setting("hold_hour")`:  `there is no setting "hold_hour"; did you mean "hold_hours"?`,

		`input.kind == "tol"`:                  `input.kind is never "tol"; did you mean "tool"?`,
		`"Tool" != input.kind`:                 `input.kind is never "Tool"; did you mean "tool"?`,
		`not input.kind in ["tool", "ofer"]`:   `input.kind is never "ofer"; did you mean "offer"?`,
		`input.kind in data.site.limits.kinds`: `input.kind is never "ofer"; did you mean "offer"?`,
		`a := input.agent; a.status == "gone"`: `input.agent.status is never "gone"; it can be active, retired, missing`,

		`object.get(input, "tol", "") == "x"`:                                  `input has no member "tol"; did you mean "tool"?`,
		`object.get(input, ["agent", "rol"], "") == "x"`:                       `input.agent has no member "rol"; did you mean "role"?`,
		`object.get(input.call, "denid", false)`:                               `input.call has no member "denid"; did you mean "denied"?`,
		`some a in input.approval.approvers; object.get(a, "isuer", "") != ""`: `input.approval.approvers[_] has no member "isuer"; did you mean "issuer"?`,
	} {
		t.Run(body, func(t *testing.T) {
			equal(t, check.Lint(site(t, refusing(body).and("site/data.yaml", limits))), onLine(4, want))
		})
	}
}

func TestLintKnowsTheMembersOfAFinding(t *testing.T) {
	for finding, want := range map[string]string{
		`{"rule": "a", "reason": "b", "approvers": {"count": 2, "role": "security"}}`: "",
		`{"rule": "a", "reson": "b"}`: `a finding has no member "reson"; did you mean "reason"?`,
		`{"rule": "a"}`:               `a finding needs a reason`,
		`{"rule": "a", "reason": "b", "approvers": {"cont": 2}}`: `approvers has no member "cont"; did you mean "count"?`,
	} {
		t.Run(finding, func(t *testing.T) {
			rules := "package remit.site\n\nhold contains " + finding + ` if input.kind == "tool"`
			equal(t, check.Lint(site(t, files{"site/rules.rego": rules})), onLine(3, want))
		})
	}
}

func TestWarn(t *testing.T) {
	tools := check.CatalogOf(roster.NewSnapshot(1, new(roster.Roster)))
	tools["tracker__get"], tools["tracker__pay"] = check.Tool{Args: []string{"repo"}}, check.Tool{Args: []string{"amount"}}
	for body, want := range map[string]string{
		`input.tool == "tracker__pay"; input.args.amount > 1`:                           "",
		`input.kind == "tool"; not input.tool == "tracker__get"; input.args.amount > 1`: "",
		`input.kind == "person"; input.args.prune`:                                      "",
		`input.args.tool == "hammer"`:                                                   "",

		`input.tool == "tracker_pay"`:      `there is no tool "tracker_pay"; did you mean "tracker__pay"?`,
		`input.tool in {"pay"}`:            `there is no tool "pay"; did you mean "tracker__pay"?`,
		`input.tool in data.site.guarded`:  `there is no tool "tracker__gte"; did you mean "tracker__get"?`,
		`input.held.tool == "wiki__edit"`:  `there is no tool "wiki__edit"`,
		`startswith(input.tool, "wiki__")`: `no tool's name starts with "wiki__"`,

		`input.tool == "tracker__pay"; input.args.amont > 1`:                    `tracker__pay has no argument "amont"; did you mean "amount"?`,
		`input.tool == "tracker__get"; object.get(input.args, "amount", 0) > 1`: `tracker__get has no argument "amount"`,
		`input.kind == "tool"; input.args.purge`:                                `no tool has an argument "purge"`,
	} {
		t.Run(body, func(t *testing.T) {
			equal(t, check.Warn(site(t, refusing(body).and("site/data.yaml", limits)), tools), onLine(4, want))
		})
	}
}

func TestWarnFollowsHelpersAndKeepsQuietOnUnknownArguments(t *testing.T) {
	rules := refusing(`input.tool == "tracker__pay"; not _small`)
	rules["site/rules.rego"] += "_small if input.args.amont < 5\n"
	tools := check.CatalogOf(roster.NewSnapshot(1, &roster.Roster{Team: roster.Team{
		Connections: []roster.Connection{{ID: "tracker", Tools: map[string]roster.Tool{"pay": {}}}},
	}}))
	equal(t, check.Warn(site(t, rules), tools), nil)

	tools["tracker__pay"] = check.Tool{Args: []string{"sum"}}
	equal(t, check.Warn(site(t, rules), tools), onLine(6, `tracker__pay has no argument "amont"`))
}

func onLine(line int, message string) []check.Problem {
	if message == "" {
		return nil
	}
	return []check.Problem{{File: "site/rules.rego", Line: line, Message: message}}
}

func TestWarnOfASiteRuleThatJudgesEveryKind(t *testing.T) {
	for body, warned := range map[string]bool{
		`not _small`: true,
		`input.project == "PU"; not input.args.amount < 5`:  true,
		`input.work.mode == "chat"`:                         true,
		`input.kind == "tool"; not _small`:                  false,
		`not input.kind == "person"; input.project == "PU"`: false,
		`_small`: false,
		`some target in input.polarion.targets; not target.intact`: false,
		`input.model.size > 9`: false,
	} {
		rules := refusing(body)
		if strings.Contains(body, "_small") {
			rules["site/rules.rego"] += "_small if input.args.amount < 5\n"
		}
		if got := check.Warn(site(t, rules), nil); warned != (len(got) == 1) {
			t.Errorf("%s: warnings %v, want one: %t", body, got, warned)
		} else if warned {
			contains(t, got[0].String(), "site/rules.rego:3: site.x also judges model calls, runs")
		}
	}
}
