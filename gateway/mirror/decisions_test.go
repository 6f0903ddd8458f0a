package mirror_test

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	st "remit/gateway/server/servertest"
	"remit/gateway/wire"
	"remit/polarion"
	"remit/polarion/standin"
)

func (s shop) hold(item, field, value string) string {
	s.t.Helper()
	return s.Analyst.Hold("update_field", fmt.Sprintf(`{"id": %q, "field": %q, "value": %q, "remit_reason": "Approved by the board"}`, item, field, value))
}

// heldChange has a person write an item, and the analyst ask to change it.
func (s shop) heldChange() (item, held string) {
	s.t.Helper()
	item = s.Write("requirement", "Alarm", "<p>It shall sound.</p>")
	return item, s.hold(item, "title", "Occlusion alarm")
}

func (s shop) approve(held, wantStatus string) {
	s.t.Helper()
	h := st.Must(s.Approve(s.Lead, held))(s.t)
	if h.Status != wantStatus {
		s.t.Fatalf("the call is %s (%s), want %s", h.Status, h.Note, wantStatus)
	}
}

func (s shop) deny(held, note string) {
	s.t.Helper()
	st.Must(s.Lead.Deny(s.t.Context(), held, note))(s.t)
}

// comments waits for the mirror, and ends the test unless the item has that many.
func (s shop) comments(item string, want int) []polarion.Comment {
	s.t.Helper()
	s.settle()
	comments := s.Item(item).Comments
	if len(comments) != want {
		s.t.Fatalf("%s has %d comments, want %d: %v", item, len(comments), want, comments)
	}
	return comments
}

// onlyComment checks the text of an item's one comment, and returns that comment.
func (s shop) onlyComment(item string, parts ...string) polarion.Comment {
	s.t.Helper()
	comment := s.comments(item, 1)[0]
	st.Mentions(s.t, comment.Text.Value, parts...)
	return comment
}

func TestADecisionIsPosted(t *testing.T) {
	t.Parallel()
	w := st.StartWorkshop(t, standin.Options{})

	run(t, w, "under the approver's name, without the agent's words", func(t *testing.T, s shop) {
		item, held := s.heldChange()
		s.comments(item, 0)
		s.approve(held, "done")
		comment := s.onlyComment(item, "Approved by lead (token from admin): update_field by the agent analyst (title)", "The change was made.", held)
		st.Same(t, "the author", comment.Author, "lead")
		st.Same(t, "the agent's reason is in it", strings.Contains(comment.Text.Value, "board"), false)
	})

	run(t, w, "once for an edit, naming who worded it", func(t *testing.T, s shop) {
		item, held := s.heldChange()
		st.Must(s.Lead.EditHeld(t.Context(), held, wire.HeldEdit{Digest: s.Show(held).Digest, Wording: wire.Wording{"/value": "Air alarm"}}))(t)
		s.onlyComment(item, "by the agent analyst (title), as reworded by lead (token from admin).", "The change was made.")
		changes := st.Must(s.Lead.ItemChanges(t.Context(), wire.ItemRef{ID: item}))(t)
		st.Same(t, "the item's history", changes[0].Agent+" "+changes[0].WordedBy, "analyst lead")
	})

	run(t, w, "with a denial's note as text", func(t *testing.T, s shop) {
		item, held := s.heldChange()
		s.deny(held, "No <script>alert(1)</script> & *Größe* 流量\r\nthen\x00this")
		comment := s.onlyComment(item, "Denied by lead (token from admin)", "The change was not made.",
			`Note: No &lt;script&gt;alert(1)&lt;/script&gt; &amp; *Größe* 流量<br/>then\x00this`)
		st.Same(t, "the author", comment.Author, "lead")
	})

	run(t, w, "as stale, if the change did not run", func(t *testing.T, s shop) {
		item, held := s.heldChange()
		if err := s.PU.Update(t.Context(), item, polarion.Values{"title": polarion.ValueOf("Air alarm")}); err != nil {
			t.Fatal(err)
		}
		s.approve(held, "stale")
		s.onlyComment(item, "Approved by lead", "The change was not made: it had gone stale")
	})

	run(t, w, "not at all, if nobody decided", func(_ *testing.T, s shop) {
		item, held := s.heldChange()
		s.Analyst.Call("check_held_call", fmt.Sprintf(`{"id": %q, "withdraw": true}`, held))
		st.Same(s.t, "the status", s.Show(held).Status, "withdrawn")
		s.comments(item, 0)
	})

	run(t, w, "only on the item that changes", func(_ *testing.T, s shop) {
		from, to := s.Write("requirement", "From", ""), s.Write("requirement", "To", "")
		s.approve(s.Analyst.Hold("link_work_items", fmt.Sprintf(`{"from": %q, "to": %q, "role": "relates_to"}`, from, to)), "done")
		s.onlyComment(from, "link_work_items")
		s.comments(to, 0)
	})

	run(t, w, "without making the item's other held calls stale", func(_ *testing.T, s shop) {
		item, title := s.heldChange()
		description, comment := s.hold(item, "description", "It shall flash."), s.Analyst.Hold("comment", fmt.Sprintf(`{"id": %q, "text": "Why?"}`, item))
		s.deny(title, "no")
		s.comments(item, 1)
		s.approve(description, "done")
		s.comments(item, 2)
		s.approve(comment, "done")
		s.comments(item, 4)
	})

	run(t, w, "on a document, whose other held calls still run", func(t *testing.T, s shop) {
		name := polarion.DocumentName{Space: "Design Input", Name: "Alarms"}
		body := `<p id="polarion_1">First.</p><p id="polarion_2">Second.</p>`
		if err := s.PU.CreateDocument(t.Context(), &polarion.Document{DocumentName: name, Title: "Alarms", Type: "generic", StructureRole: "parent", Body: body}); err != nil {
			t.Fatal(err)
		}
		edit := func(part string) string {
			return s.Analyst.Hold("edit_document_text", fmt.Sprintf(`{"document": %q, "part": %q, "text": "Better."}`, name, part))
		}
		first, second := edit("polarion_1"), edit("polarion_2")
		s.deny(first, "keep it")
		s.settle()
		s.approve(second, "done")
		s.settle()
		comments := st.Must(s.PU.DocumentComments(t.Context(), name))(t)
		st.Same(t, "comments", len(comments), 2)
		st.Mentions(t, comments[0].Author+comments[0].Text.Value, "lead<p>Denied by lead", "keep it")
		st.Mentions(t, comments[1].Author+comments[1].Text.Value, "lead<p>Approved by lead")
	})

	run(t, w, "and the item stays its maker's own", func(_ *testing.T, s shop) {
		made := s.Tester.Expect("ran", "create_work_item", `{"type": "requirement", "title": "Mine", "description": "It shall pump."}`)
		item := itemID.FindString(made.Text())
		s.deny(s.hold(item, "title", "The analyst's"), "it is the tester's")
		s.onlyComment(item, "Denied by lead")
		s.Tester.Expect("ran", "update_field", fmt.Sprintf(`{"id": %q, "field": "title", "value": "Still mine"}`, item))
	})

	run(t, w, "and so does a document", func(_ *testing.T, s shop) {
		const name = "_default/Notes"
		s.Tester.Expect("ran", "create_document", `{"name": "Notes", "introduction": "A draft."}`)
		part := partID.FindString(s.Tester.Expect("ran", "read_document", fmt.Sprintf(`{"document": %q}`, name)).Text())
		edit := fmt.Sprintf(`{"document": %q, "part": %q, "text": "Better."}`, name, part)
		s.deny(s.Analyst.Hold("edit_document_text", edit), "it is the tester's")
		s.settle()
		st.Same(s.t, "comments", len(st.Must(s.PU.DocumentComments(s.t.Context(), polarion.DocumentName{Space: "_default", Name: "Notes"}))(s.t)), 1)
		s.Tester.Expect("ran", "edit_document_text", edit)
	})

	run(t, w, "in the service account's name, where Polarion will not set the author", func(t *testing.T, s shop) {
		s.Polarion.AddUser("clerk", "No admin", "PU/project_user")
		st.Must(s.Admin.SetSecret(t.Context(), "clerk", s.Polarion.Token("clerk")))(t)
		defer s.Apply(s.Team())
		s.Apply(s.Team("secret: service", "secret: clerk"))
		item, held := s.heldChange()
		s.approve(held, "done")
		st.Same(t, "the author, for want of a permission", s.onlyComment(item, "Approved by lead").Author, "clerk")

		s.Apply(s.Team())
		item, held = s.heldChange()
		s.Polarion.Inject(standin.Fault{Method: http.MethodPost, Path: item + "/comments", Status: http.StatusBadRequest, Detail: "No such user."})
		s.approve(held, "done")
		st.Same(t, "the author, for want of a user", s.onlyComment(item, "Approved by lead").Author, "service")
	})

	run(t, w, "once, after an outage and a restart", func(t *testing.T, s shop) {
		item, held := s.heldChange()
		s.Polarion.SetOutage(standin.RESTOff)
		st.Same(t, "an approval meanwhile", st.Answer(s.Approve(s.Lead, held)), "502")
		s.deny(held, "no")
		st.Same(t, "the job", s.stuck().What, "post the decision on held call "+held)
		s.Restart()
		s.stuck()
		s.Polarion.SetOutage(standin.NoOutage)
		s.onlyComment(item, "Denied by lead")
		writes := s.writes()
		s.Restart()
		s.settle()
		st.Same(t, "writes after another restart", s.writes(), writes)
	})

	run(t, w, "once, whether or not a write with no answer took effect", func(_ *testing.T, s shop) {
		for _, fault := range []standin.Fault{
			{Drop: true}, {Drop: true, AfterApplying: true}, {Status: http.StatusBadGateway, AfterApplying: true},
		} {
			item, held := s.heldChange()
			fault.Method, fault.Path = http.MethodPost, item+"/comments"
			s.Polarion.Inject(fault)
			s.deny(held, "no")
			st.Same(s.t, "the author", s.onlyComment(item, "Denied by lead").Author, "lead")
		}
	})

	run(t, w, "once, if the write lands only after a restart", func(t *testing.T, s shop) {
		item, held := s.heldChange()
		sent, land := make(chan struct{}), make(chan struct{})
		s.Polarion.Inject(standin.Fault{Method: http.MethodPost, Path: item + "/comments", Before: func() {
			close(sent)
			<-land
		}})
		s.deny(held, "no")
		<-sent
		s.Options.Backoff = time.Hour
		s.Restart()
		var waiting []wire.WaitingJob
		st.Eventually(t, "the job is taken up", func() bool {
			status := s.status()
			waiting = status.Waiting
			return status.Unread == 0
		})
		close(land)
		st.Same(t, "it waits for the write", slices.ContainsFunc(waiting, func(j wire.WaitingJob) bool { return !j.NextTry.IsZero() }), true)
		st.Eventually(t, "the write has landed", func() bool { return len(s.Item(item).Comments) > 0 })
		s.Options.Backoff = time.Millisecond
		s.Restart()
		s.onlyComment(item, "Denied by lead")
	})

	run(t, w, "whatever became of another", func(t *testing.T, s shop) {
		locked, first := s.heldChange()
		item, second := s.heldChange()
		s.Polarion.Inject(standin.Fault{Method: http.MethodPost, Path: locked + "/comments", Status: http.StatusForbidden, Times: -1})
		s.deny(first, "no")
		st.Mentions(t, s.stuck().Problem, polarion.ErrForbidden.Error())
		s.deny(second, "no")
		st.Eventually(t, "the second is posted", func() bool { return len(s.Item(item).Comments) == 1 })

		s.Polarion.Inject(standin.Fault{Path: "/workitems/" + locked, Status: http.StatusNotFound, Times: -1})
		s.settle()
		st.Mentions(t, s.lastNote(wire.LedgerFilter{Kind: "notice", Name: "polarion.comment"}), first, locked+", which Polarion no longer has")
	})
}

var itemID, partID = regexp.MustCompile(`PU-\d+`), regexp.MustCompile(`polarion_\w+`)
