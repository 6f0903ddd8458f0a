package items

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"remit/gateway/input"
	"remit/gateway/plain"
	"remit/gateway/wire"
	"remit/polarion"
	"remit/polarion/richtext"
)

func init() {
	register(tool{
		name: "record_test_run", plan: taking(planTestRun), required: []string{"records"},
		access: input.RecordTest, kind: input.Item,
		description: "Records a Polarion test run, with one result for each test case that you ran.",
		arguments: `"title": ` + aLine + `, "records": {"type": "array", "minItems": 1, "maxItems": 200, "items": {
			"type": "object", "additionalProperties": false, "required": ["test_case", "result", "evidence"], "properties": {
				"test_case": ` + anItem + `,
				"result": {"type": "string", "maxLength": 200, "description": "passed, failed or blocked"},
				"evidence": {"type": "string", "description": "What you did and saw, in Markdown."}}}}`,
	})
}

type testRun struct {
	Title   string       `json:"title"`
	Records []testResult `json:"records"`
}

type testResult struct {
	TestCase string `json:"test_case"`
	Result   string `json:"result"`
	Evidence string `json:"evidence"`
}

func planTestRun(ctx context.Context, c *call, args testRun) (work, error) {
	c.enumeration(ctx, polarion.TestResults)
	cases, err := c.items(ctx, input.RecordTest, polarion.Summary, each(args.Records, func(r testResult) string { return r.TestCase })...)
	if err != nil {
		return nil, err
	}
	title := cmp.Or(plain.Collapse(args.Title), "Test run by the AI agent "+c.caller.Agent)
	records := make([]polarion.TestRecord, len(cases))
	for i, r := range args.Records {
		if records[i], err = c.testRecord(ctx, cases[i].Item, r); err != nil {
			return nil, fmt.Errorf("%s: %w", r.TestCase, err)
		}
	}
	return func(ctx context.Context) (string, error) {
		run, err := c.startTestRun(ctx, title)
		if err != nil {
			return "", err
		}
		c.did("Created the test run %s.", run)
		sent := c.project.AddTestRecords(ctx, run, records)
		if sent != nil && !errors.Is(sent, polarion.ErrUncertain) {
			return "", fmt.Errorf("adding its records: %w", sent)
		}
		kept, err := c.project.TestRecords(ctx, run)
		if err != nil {
			return "", cmp.Or(sent, notReadBack(err))
		}
		if lost := polarion.Lacking(kept, records, func(r polarion.TestRecord) string { return r.TestCase + " " + r.Result }); len(lost) > 0 {
			return "", cmp.Or(sent, notKept("the run lacks the result of %s", list(each(lost, func(r polarion.TestRecord) string { return r.TestCase }))))
		}
		c.did("Recorded %s.", plain.Count(len(records), "result"))
		return "", nil
	}, checkText("title", title)
}

func (c *call) testRecord(ctx context.Context, testCase *polarion.Item, r testResult) (record polarion.TestRecord, _ error) {
	// Nothing marks a type as one for tests. Automated ones have no steps, and go by their names.
	if !strings.Contains(strings.ToLower(testCase.Type), "test") {
		if fields, err := c.fieldsOf(ctx, testCase.Type)(); err != nil || !hasField(fields, stepsField) {
			return record, cmp.Or(err, mistaken("it is a %s, not a test case", testCase.Type))
		}
	}
	if err := c.checkOption(ctx, "a test result", r.Result, polarion.TestResults); err != nil {
		return record, err
	}
	evidence, err := c.edit("evidence", "", r.Evidence)
	if err != nil {
		return record, err
	} else if richtext.Text(evidence) == "" {
		return record, mistaken("evidence cannot be empty")
	}
	c.willChange(wire.Change{Target: testCase.ID, Field: "test result", New: r.Result + "\n" + richtext.Markdown(evidence), NewExact: evidence})
	agent, _ := c.roster.Agent(c.caller.Agent)
	return polarion.TestRecord{TestCase: testCase.ID, ExecutedBy: agent.Polarion.User, Result: r.Result, Comment: polarion.HTML(evidence), Executed: c.g.Now()}, nil
}

var unfitForRunID = regexp.MustCompile(`[^A-Za-z0-9_-]`)

// startTestRun makes a run that is named after the agent and the time, and numbered if that is not enough.
func (c *call) startTestRun(ctx context.Context, title string) (id string, err error) {
	const perSecond = 100
	name := fmt.Sprintf("AI-%s-%s", unfitForRunID.ReplaceAllString(c.caller.Agent, "_"), c.g.Now().UTC().Format("20060102-150405"))
	id = name
	for n := 2; ; n++ {
		if err = c.project.CreateTestRun(ctx, id, title); !errors.Is(err, polarion.ErrConflict) || n > perSecond {
			return id, err
		}
		id = fmt.Sprint(name, "-", n)
	}
}
