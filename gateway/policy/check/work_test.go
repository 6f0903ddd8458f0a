package check_test

import (
	"testing"

	"github.com/open-policy-agent/opa/v1/ast"

	"remit/gateway/policy/check"
	"remit/gateway/roster"
)

// workers is the start of a file of cases, whose first case is then on line 14.
const workers = `roster:
  providers: [{id: company, format: anthropic, url: "https://llm.example.com", models: {small: {input_usd: 1, output_usd: 4}}}]
  people: [{id: lead}, {id: visitor, projects: [PU]}]
  skills: [{id: leading, approved: true, tools: [delegate, submit_for_approval]}]
  agents:
    - {id: analyst, model: "company:small", skills: [leading]}
    - {id: tester}
    - {id: writer}
  engagements:
    - {agent: analyst, project: PU, supervisor: lead, budget_usd: 1, delegates_to: [tester]}
    - {agent: tester, project: PU, supervisor: lead}
caller: {agent: analyst, project: PU}
cases:
`

func TestCasesDescribeTasksModelCallsAndRuns(t *testing.T) {
	const onTask = "agent: analyst, project: PU, work: "
	decidedBy(t, workers, map[string]string{
		`call: {model: {}}`:                                                        "model.call",
		`call: {kind: model, work: {mode: chat}}`:                                  "model.call",
		`call: {model: {priced: false}}`:                                           "model.unpriced",
		`call: {model: {provider_tools: [web_search]}}`:                            "model.provider_tools",
		`call: {model: {max_cost_micro_usd: 2}, spend: {spent_micro_usd: 999999}}`: "budget.exceeded",
		`call: {kind: run}`:                                                        "run.start",
		`call: {kind: run, spend: {spent_micro_usd: 1000000}}`:                     "budget.spent",
		`call: {kind: run, work: {open: false}}`:                                   "task.closed",

		`call: {tool: submit_for_approval}`:                           "task.needed",
		`call: {tool: submit_for_approval, work: {}}`:                 "grant.skill",
		`call: {tool: submit_for_approval, work: {open_subtasks: 1}}`: "submit.open_subtasks",
		`call: {offer: delegate, work: {mode: chat}}`:                 "chat.read_only",
		`call: {tool: check_task, work: {outside: true}}`:             "task.check",
		`call: {tool: propose_memory, teamwork: {proposed: 20}}`:      "memory.too_many",

		`call: {tool: delegate, args: {agent: tester}, work: {}}`:                              "grant.skill",
		`call: {tool: delegate, args: {agent: writer}, work: {}}`:                              "delegate.not_teammate",
		`state: {ended: [tester/PU]}, call: {tool: delegate, args: {agent: tester}, work: {}}`: "delegate.not_teammate",
		`call: {tool: delegate, args: {agent: tester}, work: {delegators: [tester]}}`:          "delegate.cycle",
		`call: {tool: delegate, args: {agent: tester}, work: {follow_ups: 3}}`:                 "delegate.follow_ups",

		`call: {tool: review_subtask, work: {}, teamwork: {subtask: {send_backs: 2}}}`:                            "subtask.send_backs",
		`call: {tool: review_subtask, args: {decision: approve}, work: {}, teamwork: {subtask: {send_backs: 2}}}`: "grant.bundled",
		`call: {tool: answer_teammate, work: {}, teamwork: {subtask: {parent: t9}}}`:                              "subtask.not_yours",

		`caller: {person: lead}, call: {operation: task.approve, ` + onTask + `{}}`:                      "person.supervisor",
		`caller: {person: visitor}, call: {operation: task.cancel, ` + onTask + `{}}`:                    "no_permit",
		`caller: {person: visitor}, call: {operation: task.cancel, ` + onTask + `{created_by: visitor}}`: "person.requester",
	})
}

func TestAModelCallIsExplainedByItsFacts(t *testing.T) {
	cases, err := check.ReadCases("c.yaml", []byte(workers+
		"- {name: a, expect: {effect: refuse}, call: {model: {max_cost_micro_usd: 7}, spend: {reserved_micro_usd: 999999}}}"))
	if err != nil {
		t.Fatal(err)
	}
	contains(t, text(t, check.Explain(t.Context(), stock(t), cases[0].Input).WriteText),
		"budget.exceeded (stock/models.rego:", "input.model.max_cost_micro_usd = 7", "input.spend.reserved_micro_usd = 999999")
	format, _ := cases[0].Input.Find(ast.MustParseRef("input.model.format")[1:])
	equal(t, format, ast.Value(ast.String(roster.FormatAnthropic)))
}

func TestSlipsInCasesOfTasksAndModelsAreReported(t *testing.T) {
	reported(t, workers, map[string]string{
		`call: {kind: run, work: {mode: caht}}`:                             `"caht" is not the mode of a task`,
		`call: {kind: run, work: {opne: true}}`:                             `unknown key "opne"; did you mean "open"?`,
		`call: {kind: run, work: {delegators: [tster]}}`:                    `"tster" is not on the roster; did you mean "tester"?`,
		`call: {kind: run, args: {}}`:                                       `takes no tool or args`,
		`call: {model: {format: openai}}`:                                   `"openai" is not a format`,
		`call: {model: {max_cost_micro_usd: much}}`:                         `expected a whole number here`,
		`call: {model: {}, tool: check_task}`:                               `a model call takes no tool`,
		`call: {tool: check_task, spend: {}}`:                               `only a model call or a run has a spend`,
		`call: {tool: check_task, teamwork: {}}`:                            `only a call of a tool such as delegate`,
		`call: {tool: delegate}`:                                            `delegate needs args: {agent: …}`,
		`call: {tool: delegate, args: {agent: tster}}`:                      `"tster" is not on the roster`,
		`call: {tool: propose_memory, teamwork: {subtask: {}}}`:             `only review_subtask and answer_teammate name a sub-task`,
		`caller: {agent: tester, project: PU}, call: {model: {}}`:           `tester has no model on the roster`,
		`caller: {person: lead}, call: {operation: task.approve, work: {}}`: `needs the task's agent and project`,
	})
}
