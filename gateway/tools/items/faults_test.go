package items_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"remit/gateway/server/servertest"
	"remit/gateway/wire"
	"remit/polarion"
	"remit/polarion/standin"
)

func outcome(r *servertest.Reply) string {
	if o := r.Result.Meta.Outcome; o != nil {
		return o.Status
	}
	return "answered"
}

func TestOldTestStepsAreRestored(t *testing.T) {
	s := open(t, standin.Options{})
	id := s.make(s.Analyst, "testcase")
	s.run("set_test_steps", `{"id":%s,"steps":[{"step":"Old **one**"},{"step":"Old two"}]}`, id)
	old := fmt.Sprint(s.Item(id).Steps)
	replace := args(`{"id":%s,"steps":[{"step":"New"}]}`, id)
	for _, fault := range []standin.Fault{
		{Method: http.MethodPost, Status: http.StatusBadRequest},
		{Method: http.MethodPost, Drop: true},
		{Method: http.MethodDelete, Status: http.StatusForbidden},
		{Method: http.MethodDelete, Drop: true, AfterApplying: true},
	} {
		fault.Path = "teststeps"
		s.Polarion.Inject(fault)
		mentions(t, s.Analyst.Expect("error", "set_test_steps", replace).Text(), "has its old test steps")
		servertest.Same(t, "the steps", fmt.Sprint(s.Item(id).Steps), old)
	}

	s.Polarion.Inject(standin.Fault{Method: http.MethodPost, Path: "teststeps", Status: http.StatusInternalServerError, Times: 2})
	reply := s.Analyst.Expect("error", "set_test_steps", replace)
	mentions(t, reply.Text(), "may be left without test steps")
	servertest.Same(t, "the outcome", outcome(reply), "unknown")
	history := servertest.Must(s.Lead.ItemChanges(t.Context(), wire.ItemRef{ID: id}))(t)
	mentions(t, history[len(history)-1].Changes[0].Old, "Old **one**", "Old two")
}

func TestAToolThatFailsMidwaySaysWhatWasDone(t *testing.T) {
	s := open(t, standin.Options{})
	failing := func(method, path string, skip int) {
		s.Polarion.Inject(standin.Fault{Method: method, Path: path, Skip: skip, Status: http.StatusForbidden, Detail: "Not today."})
	}
	partly := func(tool, call string, done ...string) string {
		t.Helper()
		text := s.Analyst.Expect("error: Only part of the call was done", tool, call).Text()
		mentions(t, text, append(done, "Not today.")...)
		entries := s.Ledger(wire.LedgerFilter{Name: tool})
		servertest.Same(t, "the outcome", entries[len(entries)-1].Outcome, "failed")
		mentions(t, entries[len(entries)-1].Note, done...)
		return text
	}
	failing(http.MethodPost, "teststeps", 0)
	id := created.FindStringSubmatch(partly("create_work_item", `{"type":"testcase","title":"New","steps":[{"step":"Press"}]}`, "Created PU-4.", "test steps"))[1]
	s.run("set_test_steps", `{"id":%s,"steps":[{"step":"Press"}]}`, id)

	document, second := s.makeDocument(s.Analyst), s.make(s.Analyst, "risk")
	failing(http.MethodPost, "moveToDocument", 1)
	partly("extend_document", args(`{"document":%s,"chapters":[{"heading":"More","items":[%s,%s]}]}`, document, id, second),
		"Added 1 part", "Placed "+id+" in", "placing "+second)
	s.run("move_to_document", `{"ids":[%s],"document":%s}`, second, document)
	mentions(t, s.outline(document), "h2 More | "+id+" | "+second)

	failing(http.MethodPatch, id, 0)
	partly("add_image", args(`{"id":%s,"image":%s}`, id, s.handle(picture(1))), "Attached 1-img-")
	failing(http.MethodPost, "testrecords", 0)
	partly("record_test_run", args(`{"records":[{"test_case":%s,"result":"failed","evidence":"Silent"}]}`, id), "Created the test run AI-analyst-")
	failing(http.MethodPost, "workitems", 0)
	partly("create_document", `{"name":"Plan","chapters":[{"heading":"One","items":[{"type":"risk","title":"New"}]}]}`, "Created the document _default/Plan.")
	servertest.Same(t, "still its own", s.owns(id), true)
}

func TestALostAnswerIsSettledByReadingBack(t *testing.T) {
	s := open(t, standin.Options{})
	id := s.make(s.Analyst, "requirement")
	s.Polarion.Inject(standin.Fault{Method: http.MethodPost, Path: "comments", Drop: true, AfterApplying: true})
	s.run("comment", `{"id":%s,"text":"Once"}`, id)
	servertest.Same(t, "comments", len(s.Item(id).Comments), 1)

	s.Polarion.Inject(standin.Fault{Method: http.MethodPatch, Drop: true})
	servertest.Same(t, "a write that may yet arrive", outcome(s.Analyst.Call("update_field", args(`{"id":%s,"field":"title","value":"New"}`, id))), "unknown")

	before := len(s.writes())
	s.Polarion.Inject(standin.Fault{Method: http.MethodPost, Path: "workitems", Status: http.StatusBadGateway, AfterApplying: true})
	servertest.Same(t, "a creation", outcome(s.Analyst.Call("create_work_item", `{"type":"risk","title":"Once"}`)), "unknown")
	servertest.Same(t, "attempts", len(s.writes()), before+1)
}

func TestALinkThatPolarionDropsIsReported(t *testing.T) {
	s := open(t, standin.Options{})
	id, other := s.make(s.Analyst, "requirement"), s.Write("requirement", "Alarm", "")
	s.run("move_to_document", `{"ids":[%s],"document":%s}`, id, s.makeDocument(s.Analyst))
	reply := s.Analyst.Expect("error", "link_work_items", args(`{"from":%s,"role":"parent","to":%s}`, id, other))
	mentions(t, reply.Text(), "did not keep", "use another")
	servertest.Same(t, "links into the other", len(s.Item(other).Backlinks), 0)
}

func TestWritesToOneTargetTakeTurns(t *testing.T) {
	s := open(t, standin.Options{})
	const each = 8
	id, documents := s.make(s.Analyst, "requirement"), []string{s.makeDocument(s.Analyst), s.makeDocument(s.Analyst)}
	wanderers := []string{s.make(s.Analyst, "risk"), s.make(s.Analyst, "risk")}
	var calls sync.WaitGroup
	send := func(agent *servertest.Agent, tool, call string) {
		calls.Go(func() {
			if reply, err := agent.Send(t.Context(), servertest.CallMessage(tool, call)); err != nil || reply.Verdict() != "ran" {
				t.Errorf("%s %s: %v, %+v", tool, call, err, reply)
			}
		})
	}
	for i := range each {
		send(s.Analyst, "add_hyperlink", args(`{"id":%s,"url":%s}`, id, fmt.Sprint("https://example.com/a", i)))
		send(s.Tester, "add_hyperlink", args(`{"id":%s,"url":%s}`, id, fmt.Sprint("https://example.com/t", i)))
		send(s.Analyst, "extend_document", args(`{"document":%s,"chapters":[{"text":"Added"}]}`, documents[0]))
		send(s.Analyst, "move_to_document", args(`{"ids":[%s],"document":%s}`, wanderers[i/2%2], documents[i%2]))
		send(s.Analyst, "read_work_item", args(`{"ids":[%s]}`, id))
	}
	calls.Wait()
	links, _ := polarion.As[[]polarion.Hyperlink](s.Item(id).Values["hyperlinks"])
	servertest.Same(t, "hyperlinks", len(links), 2*each)
	servertest.Same(t, "paragraphs", strings.Count(s.outline(documents[0]), "Added"), each)
	servertest.Same(t, "ends of ownership", len(s.Ledger(wire.LedgerFilter{Kind: "notice", Name: "ownership.end"})), 0)
}

func TestErrorsNameTheirCause(t *testing.T) {
	s := open(t, standin.Options{})
	id := s.Write("requirement", "Alarm", "")
	for outage, cause := range map[standin.Outage]string{standin.RESTOff: "switched off", standin.Down: "down", standin.SSOPage: "single sign-on"} {
		s.Polarion.SetOutage(outage)
		mentions(t, s.fails("read_work_item", `{"ids":[%s]}`, id), cause)
		mentions(t, s.fails("comment", `{"id":%s,"text":"Noted"}`, id), cause)
	}
	s.Polarion.SetOutage(standin.NoOutage)
	s.Polarion.DenySeats(3)
	s.run("read_work_item", `{"ids":[%s]}`, id)

	token := s.Polarion.Token("bot-analyst")
	servertest.Must(s.Admin.SetSecret(t.Context(), "bot-analyst", token))(t)
	s.edit(id, "title", polarion.ValueOf("Pasted: "+token))
	s.Polarion.Inject(standin.Fault{Path: "documents", Status: http.StatusBadRequest, Detail: "Bad token " + token})
	lacks(t, s.run("read_work_item", `{"ids":[%s]}`, id)+s.fails("list_documents", `{}`), token)

	for secret, cause := range map[string]string{"wrong": "not accepted", s.Polarion.Token("author"): `of the Polarion user "author"`} {
		servertest.Must(s.Admin.SetSecret(t.Context(), "bot-analyst", secret))(t)
		mentions(t, s.fails("create_work_item", `{"type":"risk","title":"New"}`), cause)
	}
}

func TestAProjectThatIsNotSetUpGetsNoUnmarkedItems(t *testing.T) {
	s := open(t, standin.Options{})
	servertest.Must(s.As("service").Project("HR").AddRoles(t.Context(), "bot-analyst", []string{"project_user"}))(t)
	s.Apply(s.Team("agent: analyst, project: PU", "agent: analyst, project: HR"))
	s.Analyst = s.Agent("analyst", "HR")
	mentions(t, s.fails("create_work_item", `{"type":"risk","title":"New"}`), "aiGenerated", "remit polarion setup")
}

func TestEachLostAnswerIsSettled(t *testing.T) {
	s := open(t, standin.Options{})
	losing := func(path string) {
		s.Polarion.Inject(standin.Fault{Method: http.MethodPost, Path: path, Drop: true, AfterApplying: true})
	}
	const document = "_default/Plan"
	first, second := s.make(s.Analyst, "risk"), s.make(s.Analyst, "risk")
	for _, c := range [][3]string{
		{"teststeps", "create_work_item", `{"type":"testcase","title":"New","steps":[{"step":"Press"}]}`},
		{"documents", "create_document", `{"name":"Plan","introduction":"Words"}`},
		{"moveToDocument", "move_to_document", args(`{"ids":[%s],"document":%s}`, first, document)},
		{"comments", "comment_document", args(`{"document":%s,"text":"Once"}`, document)},
	} {
		if losing(c[0]); s.Analyst.Call(c[1], c[2]).Verdict() != "ran" {
			t.Errorf("%s is not known to be done", c[1])
		}
	}
	mentions(t, s.body(document), "polarion-comment:")
	mentions(t, s.run("read_document", `{"document":%s}`, document), "whose: your own", first)

	losing("moveToDocument")
	reply := s.Analyst.Expect("error", "move_to_document", args(`{"ids":[%s,%s],"document":%s}`, second, first, s.makeDocument(s.Analyst)))
	mentions(t, reply.Text(), "Placed "+second+" in", "placing "+first+" and what follows it")
	servertest.Same(t, "a move that stopped at a known point", outcome(reply), "answered")

	s.Polarion.Inject(standin.Fault{Method: http.MethodPost, Path: "documents", Drop: true})
	reply = s.Analyst.Expect("error", "create_document", `{"name":"Lost"}`)
	servertest.Same(t, "a document that may yet arrive", outcome(reply), "unknown")
	lacks(t, reply.Text(), "Created")
}

func TestWhatAPersonSavesDuringACallIsNotOverwritten(t *testing.T) {
	s := open(t, standin.Options{})
	savesDuring := func(method, path, document string) {
		s.Polarion.Inject(standin.Fault{Method: method, Path: path, Before: func() {
			s.must(s.PU.SetBody(t.Context(), nameOf(document), s.body(document)+`<p id="polarion_90">Theirs</p>`))
		}})
	}
	// While the call is planned.
	document := s.makeDocument(s.Analyst)
	savesDuring(http.MethodGet, "/workitems", document)
	s.Analyst.Expect("hold write.agents_held", "edit_document_text", args(`{"document":%s,"part":"polarion_1","text":"New"}`, document))
	mentions(t, s.body(document), "Theirs", "As made")

	// While a comment is posted.
	document = s.writeDocument("_default", plainBody)
	held := s.Analyst.Hold("comment_document", args(`{"document":%s,"text":"Noted"}`, document))
	savesDuring(http.MethodPost, "comments", document)
	s.decide(held, "done")
	mentions(t, s.body(document), "Theirs", "polarion-comment:")

	// While an image is sent.
	id := s.make(s.Analyst, "design")
	s.Polarion.Inject(standin.Fault{Method: http.MethodPost, Path: "attachments", Before: func() {
		s.edit(id, "screens", polarion.ValueOf(polarion.HTML("<p>Theirs</p>")))
	}})
	reply := s.Analyst.Expect("error", "add_image", args(`{"id":%s,"image":%s}`, id, s.handle(picture(1))))
	mentions(t, reply.Text(), "Attached 1-img-", "someone has just changed")
	servertest.Same(t, "the screens", s.html(id, "screens"), "<p>Theirs</p>")
}

func TestAnItemThatTheBotMayNotReadHidesNoOther(t *testing.T) {
	s := open(t, standin.Options{})
	id, restricted, document := s.Write("requirement", "Alarm", ""), s.Write("risk", secret, ""), s.writeDocument("_default", plainBody)
	s.must(s.PU.Link(t.Context(), id, "mitigates", restricted))
	s.must(s.PU.Move(t.Context(), restricted, nameOf(document), ""))
	s.Polarion.Inject(standin.Fault{Path: "/" + restricted, Status: http.StatusForbidden, Times: -1})
	mentions(t, s.run("read_work_item", `{"ids":[%s]}`, id), "Alarm", "1 that you cannot follow")
	mentions(t, s.run("read_document", `{"document":%s}`, document), "As made", "an item that you cannot read")
	mentions(t, s.fails("read_work_item", `{"ids":[%s]}`, restricted), "no permission")
}
