package polarion_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp/cmpopts"

	"remit/polarion"
)

var linksInAnyOrder = cmpopts.SortSlices(func(a, b polarion.Link) bool { return fmt.Sprint(a) < fmt.Sprint(b) })

// structureRole links the items of the suite's documents to their headings.
const structureRole = "parent"

// linkRole returns one that can link any two items.
func (s scratch) linkRole(t *testing.T) string {
	roles := must(s.Enumeration(t.Context(), polarion.LinkRoles))(t)
	i := slices.IndexFunc(roles, func(o polarion.Option) bool { return o.ID != structureRole && len(o.LinkRules) == 0 })
	if i < 0 {
		t.Fatalf("the project has no link role without rules: %+v", roles)
	}
	return roles[i].ID
}

func (s scratch) link(from, role, to string) polarion.Link {
	return polarion.Link{From: polarion.ItemRef{Project: s.project, ID: from}, Role: role, To: polarion.ItemRef{Project: s.project, ID: to}}
}

func (s scratch) steps(n int) (steps []polarion.Step) {
	for i := range n {
		cell := func(column string) polarion.Text { return polarion.HTML(fmt.Sprintf("%s %d é", column, i)) }
		steps = append(steps, polarion.Step{Columns: s.columns, Cells: each(s.columns, cell)})
	}
	return steps
}

func TestContractALinkShowsAtBothEnds(t *testing.T) {
	contract(t, func(t *testing.T, s scratch) {
		ids, role := s.items(t, s.itemType, 2), s.linkRole(t)
		check(t, s.Link(t.Context(), ids[0], role, ids[1]))
		fails(t, s.Link(t.Context(), ids[0], role, ids[1]), polarion.ErrConflict)
		from, to := s.read(t, ids[0], polarion.Links|polarion.Backlinks), s.read(t, ids[1], polarion.Links|polarion.Backlinks)
		link := []polarion.Link{s.link(ids[0], role, ids[1])}
		same(t, "the links and backlinks", [][]polarion.Link{from.Links, from.Backlinks, to.Links, to.Backlinks}, [][]polarion.Link{link, nil, nil, link})
	})
}

// Tools must check a role and a target themselves.
func TestContractPolarionStoresAnyLink(t *testing.T) {
	contract(t, func(t *testing.T, s scratch) {
		id := s.item(t)
		check(t, s.Link(t.Context(), id, s.mark, absent))
		same(t, "the links", s.read(t, id, polarion.Links).Links, []polarion.Link{s.link(id, s.mark, absent)})
	})
}

func TestContractCommentsComeOldestFirst(t *testing.T) {
	contract(t, func(t *testing.T, s scratch) {
		id := s.item(t)
		var want []polarion.Comment
		for _, author := range []string{"", s.user, ""} {
			c := polarion.Comment{Author: author, Title: awkward, Text: polarion.HTML(fmt.Sprintf("<b>é</b> %d", len(want)))}
			c.ID, c.Author = must(s.AddComment(t.Context(), id, c))(t), s.user
			c.Created = time.Now()
			want = append(want, c)
		}
		same(t, "the comments", s.read(t, id, polarion.Comments).Comments, want, recently)
	})
}

// recently allows for a server whose clock is off.
var recently = cmpopts.EquateApproxTime(24 * time.Hour)

func TestContractAnAttachmentKeepsItsName(t *testing.T) {
	contract(t, func(t *testing.T, s scratch) {
		id := s.item(t)
		var want []polarion.Attachment
		for _, name := range []string{"a b.png", "a b.png", "仕様 é.v2.png"} {
			attached := must(s.Attach(t.Context(), id, name, awkward, []byte("\x89PNG\r\n\x00")))(t)
			want = append(want, polarion.Attachment{ID: attached, FileName: name, Title: awkward, Length: 7})
		}
		same(t, "the attachments", s.read(t, id, polarion.Attachments).Attachments, want)
		check(t, s.Detach(t.Context(), id, want[2].ID))
		fails(t, s.Detach(t.Context(), id, want[2].ID), polarion.ErrNotFound)
		same(t, "those that are left", s.read(t, id, polarion.Attachments).Attachments, want[:2])
	})
}

func TestContractStepsAreReplacedByRemovingAndAdding(t *testing.T) {
	contract(t, func(t *testing.T, s scratch) {
		id, steps := s.items(t, s.testType, 1)[0], s.steps(12) // more than nine, to show their order
		check(t, s.RemoveSteps(t.Context(), id, nil))
		check(t, s.AddSteps(t.Context(), id, steps))
		old := s.read(t, id, polarion.Steps).Steps
		same(t, "the steps", old, steps)

		check(t, s.RemoveSteps(t.Context(), id, old))
		check(t, s.AddSteps(t.Context(), id, nil))
		same(t, "the steps after removal", s.read(t, id, polarion.Steps).Steps, nil)
		check(t, s.AddSteps(t.Context(), id, old[10:]))
		same(t, "the restored steps", s.read(t, id, polarion.Steps).Steps, steps[10:])
	})
}

func TestContractAReviewWaitsForItsVerdict(t *testing.T) {
	contract(t, func(t *testing.T, s scratch) {
		id := s.item(t)
		check(t, s.RequestApprovals(t.Context(), id, s.user))
		same(t, "the approvals", s.read(t, id, polarion.Approvals).Approvals, []polarion.Approval{{User: s.user, Verdict: polarion.Waiting}})
		for _, verdict := range []string{polarion.Disapproved, polarion.Approved} {
			given := polarion.Approval{User: s.user, Verdict: verdict}
			check(t, s.SetVerdict(t.Context(), id, given))
			same(t, "the approvals", s.read(t, id, polarion.Approvals).Approvals, []polarion.Approval{given})
		}
	})
}

func TestContractATestRunKeepsItsRecords(t *testing.T) {
	contract(t, func(t *testing.T, s scratch) {
		result := must(s.Enumeration(t.Context(), polarion.TestResults))(t)[0].ID
		executed := time.Date(2026, 3, 4, 5, 6, 7, 0, time.FixedZone("", 3600))
		records := each(s.items(t, s.testType, 3), func(id string) polarion.TestRecord {
			return polarion.TestRecord{TestCase: id, ExecutedBy: s.user, Result: result, Comment: polarion.HTML("é " + id), Executed: executed}
		})
		records[2] = polarion.TestRecord{TestCase: records[2].TestCase, Result: result}
		check(t, s.CreateTestRun(t.Context(), s.mark, awkward))
		fails(t, s.CreateTestRun(t.Context(), s.mark, "again"), polarion.ErrConflict)
		check(t, s.AddTestRecords(t.Context(), s.mark, records))
		same(t, "the records", must(s.TestRecords(t.Context(), s.mark))(t), records)
		fails(t, errOf(s.TestRecords(t.Context(), s.mark+"x")), polarion.ErrNotFound)
	})
}
