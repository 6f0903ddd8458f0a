package items_test

import (
	"strings"
	"testing"

	"remit/gateway/server/servertest"
	"remit/polarion"
	"remit/polarion/standin"
)

func TestEachKindOfFieldIsSetAndCleared(t *testing.T) {
	s := open(t, standin.Options{})
	s.must(s.As("service").Project("PU").AddCustomFields(t.Context(), "task",
		polarion.CustomField{ID: "cost", Type: polarion.FieldType{Kind: polarion.KindCurrency}},
		polarion.CustomField{ID: "at", Type: polarion.FieldType{Kind: polarion.KindTime}},
		polarion.CustomField{ID: "seen", Type: polarion.FieldType{Kind: polarion.KindDateTime}}))
	for _, c := range []struct{ itemType, field, good, stored, bad, advice string }{
		{"risk", "hazard", `"Air <in> line"`, `"Air <in> line"`, `"two\nlines"`, "one line"},
		{"risk", "harm", `"a*b*\nc"`, `{"type":"text/plain","value":"a*b*\nc"}`, `"\u0000"`, "control character"},
		{"risk", "mitigation", `"**Stop**"`, `<strong>Stop</strong>`, `7`, "Markdown"},
		{"risk", "riskScore", `12`, `12`, `"12"`, "a whole number"},
		{"risk", "riskScore", `0`, `0`, `3000000000`, "a whole number"},
		{"risk", "probability", `"remote"`, `"remote"`, `"Remote"`, "improbable, remote, occasional, probable, frequent"},
		{"risk", "priority", `"90.0"`, `"90.0"`, `"high"`, "90.0, 70.0"},
		{"risk", "reviewDate", `"2031-02-28"`, `"2031-02-28"`, `"2031-02-30"`, "a date"},
		{"task", "effortHours", `1.5`, `1.5`, `true`, "a number"},
		{"task", "cost", `19.99`, `19.99`, `"€20"`, "a number"},
		{"task", "at", `"17:30:00"`, `"17:30:00"`, `"5 pm"`, "17:30:00"},
		{"task", "seen", `"2031-12-24T18:30:00+01:00"`, `"2031-12-24T`, `"2031-12-24"`, "2031-12-24T17:30:00Z"},
		{"task", "initialEstimate", `"2d 1/2h"`, `"2d 1/2h"`, `"soon"`, "a duration"},
		{"task", "assignee", `["lead","author"]`, `"lead"`, `["nobody"]`, `no Polarion user with the id "nobody"`},
		{"requirement", "owner", `"lead"`, `"lead"`, `["lead"]`, "a user's id"},
		{"requirement", "safetyRelated", `true`, `true`, `"yes"`, "true or false"},
		{"requirement", "severity", `"must_have"`, `"must_have"`, `"blocker"`, "must_have, should_have"},
		{"requirement", "verificationMethods", `["test","analysis"]`, `["test","analysis"]`, `["test","guess"]`, "test, inspection"},
	} {
		set := func(value string) string { return `{"id":%s,"fields":{"` + c.field + `":` + value + `}}` }
		create := func(value string) string {
			return `{"type":"` + c.itemType + `","title":"New","fields":{"` + c.field + `":` + value + `}}`
		}
		id := created.FindStringSubmatch(s.run("create_work_item", create(c.good)))[1]
		mentions(t, string(s.Item(id).Values[c.field].JSON), c.stored)
		mentions(t, s.fails("create_work_item", create(c.bad)), c.advice)
		mentions(t, s.fails("update_fields", set(c.bad), id), c.advice)
		s.run("update_fields", set("null"), id)
		if left := string(s.Item(id).Values[c.field].JSON); left != "" && left != "false" {
			t.Errorf("%s is %s after it was cleared", c.field, left)
		}
		s.run("update_fields", set(c.good), id)
		mentions(t, string(s.Item(id).Values[c.field].JSON), c.stored)
	}
}

func TestNamesAreCheckedAgainstTheLiveConfiguration(t *testing.T) {
	s := open(t, standin.Options{})
	own, testCase, document := s.make(s.Analyst, "requirement"), s.make(s.Analyst, "testcase"), s.writeDocument("Design Input", plainBody)
	for _, c := range [][3]string{
		{"create_work_item", `{"type":"hazard","title":"New"}`, "requirement, testcase, risk, task, issue, userstory, design"},
		{"create_work_item", `{"type":"heading","title":"New"}`, "requirement, testcase"},
		{"create_work_item", `{"type":"risk","title":" "}`, "title cannot be empty"},
		{"create_work_item", `{"type":"risk","title":"New","fields":{"hazzard":"Air"}}`, "did you mean hazard?"},
		{"create_work_item", `{"type":"risk","title":"New","steps":[{"step":"Press"}]}`, "a risk has no test steps"},
		{"create_work_item", `{"type":"risk","title":"New","description":"See [[PU-999]]"}`, `no work item "PU-999"`},
		{"create_work_item", `{"type":"risk","title":"New","document":%[3]s}`, "only for: requirement, testcase"},
		{"create_work_item", `{"type":"testcase","title":"New","document":%[3]s,"chapter":"Annex"}`, "(Scope)"},
		{"create_work_item", `{"type":"testcase","title":"New","document":"_default/None"}`, "no document"},
		{"update_field", `{"id":%[1]s,"field":"severity","value":"must_have"}`, "update_fields"},
		{"update_field", `{"id":%[1]s,"field":"title","value":""}`, "title cannot be empty"},
		{"link_work_items", `{"from":%[1]s,"role":"traces","to":%[2]s}`, "parent, relates_to, refines, verifies"},
		{"link_work_items", `{"from":%[1]s,"role":"verifies","to":%[2]s}`, "verifies from testcase to requirement"},
		{"link_work_items", `{"from":%[1]s,"role":"refines","to":"PU-999"}`, `no work item "PU-999"`},
		{"link_work_items", `{"from":%[1]s,"role":"refines","to":%[1]s}`, "twice"},
		{"add_hyperlink", `{"id":%[1]s,"url":"https://example.com","role":"see"}`, "tracked_in, implemented_in, verified_by, other"},
		{"add_hyperlink", `{"id":%[1]s,"url":"javascript:alert(1)"}`, "http or https"},
		{"add_hyperlink", `{"id":%[1]s,"url":"https://user:password@example.com"}`, "password"},
		{"request_review", `{"id":%[1]s,"reviewers":["nobody"]}`, "no Polarion user"},
		{"set_test_steps", `{"id":%[2]s,"steps":[{"action":"Press"}]}`, "step, description, expectedResult"},
		{"record_test_run", `{"records":[{"test_case":%[2]s,"result":"ok","evidence":"Seen"}]}`, "passed, failed, blocked"},
		{"record_test_run", `{"records":[{"test_case":%[1]s,"result":"passed","evidence":"Seen"}]}`, "not a test case"},
		{"comment", `{"id":%[1]s,"text":" "}`, "cannot be empty"},
		{"create_document", `{"name":"New","space":"Nowhere"}`, "Design Input, _default"},
		{"create_document", `{"name":"New","type":"novel"}`, "generic, req_specification"},
		{"create_document", `{"name":"document 1","space":"Design Input"}`, "exists"},
		{"create_document", `{"name":"New","chapters":[{"heading":"One","items":[{"type":"hazard","title":"Air"}]}]}`, "requirement, testcase"},
		{"create_document", `{"name":"New","chapters":[{"heading":"One","text":"# Two"}]}`, "cannot hold a heading"},
		{"edit_document_text", `{"document":%[3]s,"part":"polarion_1","text":""}`, "remove_document_part"},
		{"edit_document_text", `{"document":%[3]s,"part":"polarion_7","text":"New"}`, "has no part"},
	} {
		call := c[1]
		if strings.Contains(call, "%[") {
			call = args(call, own, testCase, document)
		}
		mentions(t, s.fails(c[0], call), c[2])
	}

	s.must(s.As("service").Project("PU").AddOptions(t.Context(), polarion.ItemTypes, polarion.Option{ID: "hazard", Name: "Hazard"}))
	s.make(s.Analyst, "hazard")
	described := s.run("describe_type", `{"type":"requirement"}`)
	mentions(t, described, "severity: an option's id: must_have, should_have", "verificationMethods: a list, each an option's id: test,", "rationale: Markdown")
	lacks(t, described, "status", "author", "aiGenerated", "outlineNumber")
}

func TestStepColumnsComeFromExistingTestCases(t *testing.T) {
	s := open(t, standin.Options{})
	s.Polarion.SetStepColumns("PU", "action", "result")
	s.Apply(s.Team(", step_columns: [step, description, expectedResult]", ""))
	const create = `{"type":"testcase","title":"New","steps":[{"action":"Press"}]}`
	mentions(t, s.fails("create_work_item", create), "step_columns")
	step := polarion.Step{Columns: []string{"action", "result"}, Cells: []polarion.Text{polarion.HTML("a"), polarion.HTML("b")}}
	s.must(s.PU.AddSteps(t.Context(), s.Write("testcase", "Sample", ""), []polarion.Step{step}))
	mentions(t, s.run("describe_type", `{"type":"testcase"}`), "the columns: action, result")
	servertest.Same(t, "steps", len(s.Item(created.FindStringSubmatch(s.run("create_work_item", create))[1]).Steps), 1)
}
