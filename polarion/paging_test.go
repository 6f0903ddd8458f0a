package polarion_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"remit/polarion"
	"remit/polarion/standin"
)

func numbered(format string, n int) (list []string) {
	for i := range n {
		list = append(list, fmt.Sprintf(format, i+1))
	}
	return list
}

func TestNoLimitOfTheServerCutsAnItem(t *testing.T) {
	for name, opts := range map[string]standin.Options{
		"pages": {PageSize: 2}, "included": {MaxIncluded: 1}, "relationships": {MaxRelationship: 1}, "all": {PageSize: 2, MaxIncluded: 2, MaxRelationship: 2},
	} {
		t.Run(name, func(t *testing.T) {
			const n = 5
			r, ctx, users := newRig(t, opts), t.Context(), numbered("user%d", n)
			s := scratch{target: newTarget("", "", "PU")}
			values := titled("testcase", "x")
			values["assignee"] = polarion.UsersValue(true, users...)
			ids := must(r.pu.CreateItems(ctx, slices.Repeat([]polarion.Values{values}, n+1)...))(t)
			for i, user := range users {
				r.AddUser(user, user, "PU/project_approver")
				check(t, r.pu.RequestApprovals(ctx, "PU-1", user))
				check(t, r.pu.Link(ctx, "PU-1", "relates_to", ids[i+1]))
				check(t, r.pu.Link(ctx, ids[i+1], "relates_to", "PU-1"))
				must(r.pu.AddComment(ctx, "PU-1", polarion.Comment{Text: polarion.HTML(user)}))(t)
				must(r.pu.Attach(ctx, "PU-1", user, "", nil))(t)
			}
			check(t, r.pu.AddSteps(ctx, "PU-1", s.steps(n)))
			for _, id := range ids[:2] {
				d := &polarion.Document{DocumentName: polarion.DocumentName{Space: "s", Name: id}, Type: "generic", Body: "<p id=a></p>"}
				check(t, r.pu.CreateDocument(ctx, d))
				check(t, r.pu.Move(ctx, id, d.DocumentName, ""))
			}

			batch := must(r.pu.Items(ctx, ids, polarion.Everything))(t)
			for _, item := range []*polarion.Item{batch["PU-1"], must(r.pu.Item(ctx, "PU-1", polarion.Everything))(t)} {
				lengths := []int{len(item.Links), len(item.Backlinks), len(item.Steps), len(item.Approvals), len(item.Comments), len(item.Attachments)}
				same(t, "the lengths of its lists", lengths, []int{n, n, n, n, n, n})
				same(t, "its assignees", item.Values["assignee"].IDs(), users)
				same(t, "its document's status", item.DocumentStatus, "draft")
			}
			same(t, "the status of the second document", batch["PU-2"].DocumentStatus, "draft")
		})
	}
}

func TestAFailedPageFailsTheList(t *testing.T) {
	r := newRig(t, standin.Options{PageSize: 2})
	r.Inject(standin.Fault{Path: "/getAvailableOptions", Skip: 1, Status: 500})
	options, err := r.pu.OptionsOfType(t.Context(), "task", "severity")
	fails(t, err, polarion.ErrDown)
	same(t, "the options", options, nil)
}

func TestPagesAreCountedAndNotFollowed(t *testing.T) {
	elsewhere := listen(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a link to the next page was followed") }))
	next := "'links':{'next':'" + elsewhere + "'}"
	pages := map[string]string{
		"1": "{'data':[{'id':'a'}],'meta':{'totalCount':201}," + next + "}",
		"2": "{'data':[],'meta':{'totalCount':201}," + next + "}", // as if the user may see none of them
		"3": "{'data':[{'id':'b'}]," + next + "}",
		"4": "{'data':[]," + next + "}",
	}
	pu := canned(t, func(w http.ResponseWriter, r *http.Request) {
		answer(200, pages[r.URL.Query().Get("page[number]")])(w, r)
	})
	same(t, "the options", each(must(pu.OptionsOfType(t.Context(), "task", "severity"))(t), optionID), []string{"a", "b"})
}

func TestAResourceThatPolarionCouldNotReadWholeIsAnError(t *testing.T) {
	const damaged = "{'type':'workitems','id':'PU/PU-1','meta':{'errors':[{'detail':'A field is unreadable.'}]}}"
	one, list := canned(t, answer(200, "{'data':"+damaged+"}")), canned(t, answer(200, "{'data':["+damaged+"]}"))
	fails(t, errOf(one.Item(t.Context(), "PU-1", polarion.Fields)), polarion.ErrDown)
	fails(t, errOf(list.Search(t.Context(), polarion.Search{})), polarion.ErrDown)
	fails(t, errOf(list.Documents(t.Context())), polarion.ErrDown)
}

func TestAFieldThatCannotBeCompletedIsAnError(t *testing.T) {
	const first = "[{'type':'users','id':'ann'}]"
	pu := canned(t, func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/relationships/assignee") {
			answer(200, "{'data':"+first+"}")(w, r)
			return
		}
		answer(200, "{'data':{'id':'PU/PU-1','relationships':{'assignee':{'data':"+first+",'meta':{'totalCount':2}}}}}")(w, r)
	})
	if _, err := pu.Item(t.Context(), "PU-1", polarion.Fields); !strings.Contains(fmt.Sprint(err), "only 1 of the 2 entries in assignee") {
		t.Errorf("got %v", err)
	}
}

func TestTenItemsInFullTakeOneRequest(t *testing.T) {
	r := newRig(t, standin.Options{})
	ids := must(r.pu.CreateItems(t.Context(), slices.Repeat([]polarion.Values{titled("task", "x")}, 10)...))(t)
	for _, id := range ids {
		must(r.pu.AddComment(t.Context(), id, polarion.Comment{Text: polarion.HTML("x")}))(t)
	}
	requests := r.during(func() {
		same(t, "the number of items", len(must(r.pu.Items(t.Context(), ids, polarion.Everything))(t)), 10)
	})
	same(t, "the answers", statuses(requests), []int{200})
}
