package standin_test

import (
	"testing"

	"remit/polarion/standin"
)

func TestEachQuirkChangesOneAnswer(t *testing.T) {
	// An answer is a status, and something that the body has or ("!") lacks.
	type answer struct {
		status int
		want   string
	}
	review := func(user string) string { return many(resource("workitem_approvals", "", to("user", "users", user))) }
	record := many(resource("testrecords", "", to("testCase", "workitems", "PU/PU-2")))
	for name, tt := range map[string]struct {
		quirks     standin.Quirks
		line, body string
		off, on    answer
	}{
		"filled table":     {standin.Quirks{AppendTestSteps: true}, "POST $W/PU-2/teststeps", steps("b"), answer{400, "already"}, answer{201, "PU-2/2"}},
		"step keys":        {standin.Quirks{AnyStepKeys: true}, "PATCH $W/PU-2/teststeps/1", change("teststeps", "PU/PU-2/1", "'keys':[]"), answer{400, "keys"}, answer{204, ""}},
		"custom fields":    {standin.Quirks{ReadableCustomFields: true}, "GET $P/customfields/workitems/risk", "", answer{403, ""}, answer{200, ""}},
		"page size":        {standin.Quirks{ClampPageSize: true}, "GET $W?page[size]=101", "", answer{400, "page[size]"}, answer{200, ""}},
		"author":           {standin.Quirks{AnyoneSetsAuthor: true}, "POST $W", many(item("'type':'task'", to("author", "users", "ann"))), answer{403, ""}, answer{201, ""}},
		"empty attributes": {standin.Quirks{AcceptEmptyAttributes: true}, "PATCH $W/PU-3?workflowAction=start_progress", edit("PU-3", ""), answer{400, "At least one"}, answer{204, ""}},
		"reviewer":         {standin.Quirks{AnyoneReviews: true}, "POST $W/PU-1/approvals", review("bot"), answer{400, "not allowed"}, answer{201, ""}},
		"run id":           {standin.Quirks{AnyRunID: true}, "POST $P/testruns", many(resource("testruns", "'id':'a b'")), answer{400, ""}, answer{201, ""}},
		"enum query":       {standin.Quirks{BareEnumQueries: true}, "GET $W?query=requirementKind:safety", "", answer{200, "!PU-1"}, answer{200, "PU-1"}},
		"SQL":              {standin.Quirks{ScopedQueries: true}, "GET $W?query=SQL:(select 1)", "", answer{200, "XX-1"}, answer{200, "!XX-1"}},
		"bracket":          {standin.Quirks{ScopedQueries: true}, "GET $W?query=type:task) OR (title:secret", "", answer{200, "XX-1"}, answer{400, "bracket"}},
		"signature":        {standin.Quirks{EnforceSignatures: true}, "PATCH $W/PU-1", edit("PU-1", "'status':'approved'"), answer{204, ""}, answer{400, "signature"}},
		"link rules":       {standin.Quirks{EnforceLinkRules: true}, "POST $W/PU-3/linkedworkitems", many(link("verifies", "PU/PU-1")), answer{201, ""}, answer{400, ""}},
		"verdict":          {standin.Quirks{OwnVerdictOnly: true}, "PATCH $W/PU-1/approvals/ann", change("workitem_approvals", "PU/PU-1/ann", "'status':'approved'"), answer{204, ""}, answer{403, ""}},
		"second record":    {standin.Quirks{OneRecordPerCase: true}, "POST $P/testruns/r/testrecords", record, answer{201, "PU-2/1"}, answer{409, ""}},
		"description":      {standin.Quirks{UnsearchableDescriptions: true}, "GET $W?query=pump", "", answer{200, "PU-1"}, answer{200, "!PU-1"}},
		"backlink": {
			standin.Quirks{BacklinkBug: true}, "GET $W/PU-1/backlinkedworkitems?fields[linkedworkitems]=sourceWorkItem", "",
			answer{200, "'id':'PU/PU-2'"}, answer{200, "'id':'PU/PU-1'"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			for quirks, a := range map[standin.Quirks]answer{{}: tt.off, tt.quirks: tt.on} {
				b := seeded(t, standin.Options{Quirks: quirks})
				b.do("POST $W/PU-2/teststeps", steps("a"), 201)
				b.do("POST $W/PU-2/linkedworkitems", many(link("verifies", "PU/PU-1")), 201)
				b.do("POST $W/PU-1/approvals", review("ann"), 201)
				b.do("POST $P/testruns", many(resource("testruns", "'id':'r'")), 201)
				b.do("POST $P/testruns/r/testrecords", record, 201)
				b.do(tt.line, tt.body, a.status, a.want)
			}
		})
	}
}

func TestALaggingIndexHidesNewItems(t *testing.T) {
	b := seeded(t, standin.Options{Quirks: standin.Quirks{IndexLag: true}})
	b.get("$W?query=id:PU-1", "'data':[]")
	b.get("$W/PU-1")
	b.FlushIndex()
	b.get("$W?query=id:PU-1", "PU/PU-1")
}
