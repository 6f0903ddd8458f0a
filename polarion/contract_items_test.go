package polarion_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"remit/polarion"
)

func TestContractAnItemIsReadAsItWasWritten(t *testing.T) {
	contract(t, func(t *testing.T, s scratch) {
		values := titled(s.itemType, awkward)
		values["description"] = polarion.ValueOf(polarion.HTML("<p>Système &lt;仕様&gt;</p>"))
		values["assignee"] = polarion.UsersValue(true, s.user)
		id := must(s.CreateItems(t.Context(), values))(t)[0]

		summary := s.read(t, id, polarion.Summary)
		same(t, "the summary", []string{summary.ID, summary.Type, summary.Title}, []string{id, s.itemType, awkward})
		if !polarion.IsItemID(id) || summary.Status == "" || summary.Values["description"].JSON != nil {
			t.Errorf("the summary is %+v", summary)
		}
		item := s.read(t, id, polarion.Everything)
		description, _ := polarion.As[polarion.Text](item.Values["description"])
		same(t, "the description", description, polarion.HTML("<p>Système &lt;仕様&gt;</p>"))
		same(t, "the assignees", item.Values["assignee"].IDs(), []string{s.user})
		same(t, "the author", item.Values["author"].IDs(), []string{s.user})
		same(t, "the rest", item, &polarion.Item{ID: id, Type: s.itemType, Title: awkward, Status: summary.Status, Values: item.Values})
		if url := s.ItemURL(id); !strings.HasSuffix(url, "/polarion/redirect/project/"+s.project+"/workitem?id="+id) {
			t.Errorf("its address is %s", url)
		}
	})
}

func TestContractAnUpdateReplacesOnlyWhatItNames(t *testing.T) {
	contract(t, func(t *testing.T, s scratch) {
		id, role := s.item(t), must(s.Enumeration(t.Context(), polarion.HyperlinkRoles))(t)[0].ID
		first := []polarion.Hyperlink{{URI: "https://example.com/1", Role: role}, {URI: "https://example.com/2", Role: role}}
		check(t, s.Update(t.Context(), id, polarion.Values{
			"hyperlinks": polarion.ValueOf(first), "dueDate": polarion.ValueOf("2030-01-31"), "assignee": polarion.UsersValue(true, s.user),
		}))
		before := s.read(t, id, polarion.Fields)
		same(t, "the due date", before.Values["dueDate"].String(), "2030-01-31")
		same(t, "the assignees", before.Values["assignee"].IDs(), []string{s.user})

		check(t, s.Update(t.Context(), id, polarion.Values{
			"hyperlinks": polarion.ValueOf(first[1:]), "dueDate": {JSON: jsontext.Value("null")}, "assignee": polarion.UsersValue(true),
		}))
		after := s.read(t, id, polarion.Fields)
		hyperlinks, _ := polarion.As[[]polarion.Hyperlink](after.Values["hyperlinks"])
		same(t, "the hyperlinks", hyperlinks, first[1:])
		same(t, "the cleared fields", []polarion.Value{after.Values["dueDate"], after.Values["assignee"]}, make([]polarion.Value, 2))
		same(t, "the title", after.Title, before.Title)
		if after.Values["updated"].String() <= before.Values["updated"].String() {
			t.Error("the time of the last update has not moved")
		}
	})
}

func TestContractWhatPolarionRefusesOfAnItem(t *testing.T) {
	contract(t, func(t *testing.T, s scratch) {
		fails(t, errOf(s.Item(t.Context(), absent, polarion.Everything)), polarion.ErrNotFound)
		fails(t, s.Update(t.Context(), absent, polarion.Values{"title": polarion.ValueOf("x")}), polarion.ErrNotFound)

		bad := titled(s.itemType, s.mark)
		bad["unknownField"] = polarion.ValueOf(polarion.HTML("an object under an unknown key"))
		fails(t, errOf(s.CreateItems(t.Context(), titled(s.itemType, s.mark), bad)), polarion.ErrRejected)
		only := s.item(t)
		s.indexed(t, 1)
		hits := must(s.Search(t.Context(), polarion.Search{Query: "title:" + s.mark}))(t)
		same(t, "the items after a failed batch", each(hits.Items, itemID), []string{only})
	})
}

// Tools must check options themselves, and keep agents from writing a status.
func TestContractPolarionStoresAnyOption(t *testing.T) {
	contract(t, func(t *testing.T, s scratch) {
		id := s.item(t)
		check(t, s.Update(t.Context(), id, polarion.Values{"severity": polarion.ValueOf(s.mark), "status": polarion.ValueOf(s.mark)}))
		item := s.read(t, id, polarion.Fields)
		same(t, "the severity and status", []string{item.Values["severity"].String(), item.Status}, []string{s.mark, s.mark})
	})
}

func TestContractABatchIsReadLikeSingleItems(t *testing.T) {
	contract(t, func(t *testing.T, s scratch) {
		ids, role, document := s.items(t, s.testType, 5), s.linkRole(t), s.document(t, "<h2>Cases</h2>")
		for _, id := range ids[1:] {
			check(t, s.Link(t.Context(), id, role, ids[0]))
			check(t, s.Link(t.Context(), ids[0], role, id))
			must(s.AddComment(t.Context(), ids[0], polarion.Comment{Text: polarion.HTML("about " + id)}))(t)
			must(s.Attach(t.Context(), ids[1], id+".txt", "", []byte(id)))(t)
		}
		check(t, s.AddSteps(t.Context(), ids[0], s.steps(2)))
		check(t, s.AddSteps(t.Context(), ids[1], s.steps(3)))
		check(t, s.RequestApprovals(t.Context(), ids[2], s.user))
		check(t, s.Move(t.Context(), ids[3], document, ""))

		asked := slices.Concat(ids, []string{absent, ids[0], "not an id"})
		compare := func() {
			for _, detail := range []polarion.Detail{polarion.Summary, polarion.Fields, polarion.Links | polarion.Steps, polarion.Everything} {
				items := must(s.Items(t.Context(), asked, detail))(t)
				same(t, "the ids", slices.Collect(maps.Keys(items)), ids, inAnyOrder)
				same(t, "the readable ones", slices.Collect(maps.Keys(must(s.ReadableItems(t.Context(), asked, detail))(t))), ids, inAnyOrder)
				for id, item := range items {
					same(t, id, item, s.read(t, id, detail), linksInAnyOrder)
				}
			}
		}
		compare() // while the index may lag
		s.indexed(t, len(ids))
		compare()
	})
}

func TestContractASearchIsPaged(t *testing.T) {
	contract(t, func(t *testing.T, s scratch) {
		ids, other := s.items(t, s.itemType, 5), s.items(t, s.testType, 1)
		s.indexed(t, 6)
		search := polarion.Search{Query: "title:" + s.mark, WithoutTypes: []string{s.testType}, Sort: "-title", Size: 2}
		var found []string
		for search.Page = 1; search.Page <= 3; search.Page++ {
			hits := must(s.Search(t.Context(), search))(t)
			found = append(found, each(hits.Items, itemID)...)
			if last := search.Page == 3; hits.Size != 2 || hits.More == last || hits.Total != 5 && (last || hits.Total != 0) {
				t.Errorf("page %d is %+v", search.Page, hits)
			}
		}
		slices.Reverse(found)
		same(t, "the hits", found, ids)
		same(t, "all the hits at once", must(s.SearchAll(t.Context(), "title:"+s.mark))(t), slices.Concat(ids, other), inAnyOrder)

		hits := must(s.Search(t.Context(), polarion.Search{Query: "title:" + s.mark + " AND type:" + s.testType, Page: 1, Size: 1 << 20}))(t)
		same(t, "the test cases", each(hits.Items, func(item *polarion.Item) string { return item.ID + item.Title }), []string{other[0] + s.mark + " 1"})
		same(t, "the size of a page", hits.Size, must(s.client.Metadata(t.Context()))(t).Limits.PageSize)
		fails(t, errOf(s.Search(t.Context(), polarion.Search{Query: "title:*x"})), polarion.ErrRejected)
	})
}

func TestContractAWorkflowActionChangesTheStatus(t *testing.T) {
	contract(t, func(t *testing.T, s scratch) {
		item := s.read(t, s.item(t), polarion.Summary)
		actions := must(s.Actions(t.Context(), item.ID))(t)
		i := slices.IndexFunc(actions, func(a polarion.Action) bool {
			return a.Available && !a.NeedsSignature && !a.AddsSignature && len(a.Requires) == 0 && a.To != item.Status
		})
		if i < 0 {
			t.Fatalf("a new %s has no action that needs nothing: %+v", s.itemType, actions)
		}
		fails(t, s.RunAction(t.Context(), item, s.mark), polarion.ErrRejected)
		same(t, "the status after an unknown action", s.read(t, item.ID, polarion.Summary).Status, item.Status)
		check(t, s.RunAction(t.Context(), item, actions[i].ID))
		after := s.read(t, item.ID, polarion.Summary)
		same(t, "the status and title", []string{after.Status, after.Title}, []string{actions[i].To, item.Title})
	})
}
