//go:build !race

package changes_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"remit/gateway/console/changes"
	ct "remit/gateway/console/consoletest"
	"remit/gateway/server"
	st "remit/gateway/server/servertest"
	"remit/gateway/upstream/upstreamtest"
	"remit/gateway/wire"
	"remit/polarion"
	"remit/polarion/standin"
)

func TestMain(m *testing.M) { ct.Main(m) }

const create, merge = "tracker__create_issue", "tracker__merge"

// args fills in a template whose %s are given as JSON strings.
func args(template string, texts ...string) string {
	quoted := make([]any, len(texts))
	for i, text := range texts {
		quoted[i], _ = json.Marshal(text)
	}
	return fmt.Sprintf(template, quoted...)
}

func titled(title string) string { return args(`{"repo":"acme/app","title":%s}`, title) }

func picture() string {
	canvas := image.NewRGBA(image.Rect(0, 0, 240, 100))
	draw.Draw(canvas, canvas.Rect, image.NewUniform(color.RGBA{60, 90, 200, 255}), image.Point{}, draw.Src)
	var b bytes.Buffer
	_ = png.Encode(&b, canvas)
	return base64.StdEncoding.EncodeToString(b.Bytes())
}

func loseAnswers(o *st.Office, tool string) {
	o.Tracker.Handle(tool, func(*upstreamtest.Request) string { return `{"resultType":"later"}` })
}

func TestRoles(t *testing.T) {
	o := st.ParallelOffice(t)
	loseAnswers(o, "merge")
	task, n := o.Assign("analyst", "Private task"), 0
	hold := func(agent *st.Agent, tool string) wire.Held {
		n++
		return o.Show(agent.Hold(tool, args(`{"repo":"acme/app","title":%s,"screen":%s}`, fmt.Sprint("Private title ", n), picture())))
	}
	decide := func(verb string) ct.Row {
		held := hold(o.Analyst, create)
		return ct.Row{Post: "/held/" + held.ID + "/" + verb, Form: url.Values{"digest": {held.Digest}, "note": {"No"}}, May: ct.Supervisor}
	}
	review := func(path string) ct.Row {
		held := hold(o.Worker(task), create)
		return ct.Row{Post: "/tasks/" + task + path, Form: url.Values{"shown." + held.ID: {held.Digest}, "approve": {held.ID}, "note": {"No"}}, May: ct.Supervisor}
	}
	const within = ct.Supervisor | ct.Staff
	shown, unknown := "/held/"+hold(o.Analyst, create).ID, st.Must(o.Approve(o.Lead, hold(o.Analyst, merge).ID))(t)
	ct.Roles{Section: changes.Section, Private: []string{"Private title", "Private task"}, Rows: []ct.Row{
		{Get: shown, May: within, Shows: "Private title 1"},
		{Get: shown + "/whole", May: within, Shows: "Private title 1"},
		{Get: shown + "/image?argument=/screen", May: within, Shows: "PNG"},
		{Get: "/tasks/" + task + "/changes", May: within, Shows: "Private title"},
		{Post: "/held/" + unknown.ID + "/acknowledge", Form: url.Values{"note": {"It ran"}}, May: ct.Supervisor},
		decide("approve"), decide("deny"), review("/changes"), review("/changes/deny"), decide("always"),
	}}.Check(t, o.Gateway)
	o.Ran(4)
}

func TestAHeldCall(t *testing.T) {
	o := st.ParallelOffice(t)
	o.Site(`hold contains {"rule": "site.pair", "reason": "two must agree", "approvers": {"count": 2}} if input.args.title == "Pair"`)
	var lead, deputy *ct.Client
	signIn := func(t *testing.T) { lead, deputy = ct.As(t, o.Gateway, "lead"), ct.As(t, o.Gateway, "deputy") }
	page := func(tool, args string) *ct.Page {
		return lead.Get("/held/" + o.Analyst.Hold(tool, args)).Is(http.StatusOK)
	}
	lastSent := func() string { calls := o.Tracker.Calls(); return calls[len(calls)-1].Args }

	t.Run("shows why it is held and every argument, as text", func(t *testing.T) {
		signIn(t)
		const hostile = `</textarea><script>alert(1)</script>` + "\u202e"
		p := page(merge, args(`{"repo":"acme/app","title":%s,%[1]s:{"n":1.50,"none":null,"list":[],"blank":""},"remit_reason":%[1]s,
			"files":[{"path":"a.go","content":"one\ntwo\n"}],"old_text":"for 5 s","new_text":"for 9 s","patch":"-was\n+is\n","screen":%s}`, hostile, picture()))
		p.Shows("need a person's approval connection.approve", "(in 3 days)", "Approve and run", "Deny").Lacks("Always allow", "too large")
		p.In(".quote").Shows("The agent's reason", "<script>alert(1)</script>U+202E")
		p.In(".review-arguments").Shows("/n 1.50", "/none null", "/list []", `/blank ""`, "All of a.go", "+one+two", "for 59 s", "-was+is")
		st.Same(t, "scripts", len(p.All("main script")), 0)
		st.Same(t, "the image", lead.Get(p.In("img").Attr("src")).Header.Get("Content-Type"), "image/png")
		lead.Get(p.Path + "/image?argument=/title").Is(http.StatusNotFound)
		ct.As(t, o.Gateway, "member").Get(p.Path).Shows("not yours to decide").Lacks("Approve and run", "Edit the wording")
		p.Submit("Approve and run").Shows("Approved by lead. It has run.").Lacks("Your wording", "Approve and run")
	})

	t.Run("says what did not fit, and has all of it a link away", func(t *testing.T) {
		signIn(t)
		for _, large := range []string{
			args(`{"repo":"acme/app","title":%s}`, strings.Repeat("word ", 200_000)+"The end"),
			`{"repo":"acme/app","all":[` + strings.Repeat("0,", 5000) + `"The end"]}`,
		} {
			p := page(merge, large).Shows("too large to show in full").Lacks("The end", "Edit the wording")
			st.Same(t, "the page is small", len(p.Body) < 200_000, true)
			st.Mentions(t, p.Follow("Read all of it").Body, large)
		}
	})

	t.Run("an approval names what was shown", func(t *testing.T) {
		signIn(t)
		p, other := page(create, titled("Shown")), o.Show(o.Analyst.Hold(create, titled("Other")))
		lead.Post(p.Path+"/approve", url.Values{"digest": {other.Digest}}).Is(http.StatusConflict).Shows("look at it again")
		lead.Get(p.Path).Shows("Pending")
	})

	t.Run("a denial needs a note, and the second to decide is told who did", func(t *testing.T) {
		signIn(t)
		p := page(create, titled("Twice"))
		late, field := deputy.Get(p.Path), "wording."+strings.TrimPrefix(p.Path, "/held/")+"/title"
		again := p.Submit("Deny", field, "Half an edit").Is(http.StatusUnprocessableEntity).Shows("A denial needs a note")
		again.In("details[open] textarea").Shows("Half an edit")
		again.Submit("Deny", "note", "Not now").Shows("Denied by lead. It did not run.", "Not now")
		late.Submit("Approve and run", "note", "Unsent").Is(http.StatusConflict).Shows("your decision was not applied. Denied by lead", "Unsent")
	})

	t.Run("waits for every approver", func(t *testing.T) {
		signIn(t)
		p := page(create, titled("Pair")).Shows("Needs 2 approvers")
		p.Submit("Approve and run").Shows("still waits for an approval", "Approved by lead")
		deputy.Get(p.Path).Submit("Approve and run").Shows("Approved by lead and deputy. It has run.")
	})

	t.Run("runs with the person's wording", func(t *testing.T) {
		signIn(t)
		p := page(create, `{"repo":"acme/app","title":"Theirs","body":"\nTwo\nlines"}`)
		field := "wording." + strings.TrimPrefix(p.Path, "/held/") + "/title"
		p.Submit("Always allow", field, "Mine").Is(http.StatusUnprocessableEntity).Shows("Undo your edit")
		p.Submit("Approve and run", field, "Mine").Shows("Your wording took the place", "Worded by lead").Follow("the earlier wording").Shows("this did not run")
		st.Same(t, "what was sent", lastSent(), `{"repo":"acme/app","title":"Mine","body":"\nTwo\nlines"}`)
	})

	t.Run("an unknown outcome needs someone until it is acknowledged", func(t *testing.T) {
		signIn(t)
		loseAnswers(o, "merge")
		p := page(merge, titled("Lost")).Submit("Approve and run").Shows("nobody knows whether it took effect")
		p.Submit("Acknowledge").Is(http.StatusUnprocessableEntity).Shows("Say what you found")
		p.Submit("Acknowledge", "note", "It was merged").Shows("lead looked into it", "It was merged").Lacks("What did you find?")
	})

	t.Run("goes stale, or expires", func(t *testing.T) {
		signIn(t)
		stale, expiring := page(create, titled("Stale")), page(create, titled("Expiring"))
		o.Apply(o.Team("scope: [acme/app]", "scope: [acme/lib]"))
		stale.Submit("Approve and run").Shows("it had gone stale and did not run", "it is now refused")
		o.Apply(o.Team())
		o.Advance(73 * time.Hour)
		expiring.Submit("Approve and run").Is(http.StatusConflict).Shows("It expired")
	})

	t.Run("is always allowed", func(t *testing.T) {
		signIn(t)
		page(create, titled("Always")).Submit("Always allow").Shows("analyst has a standing approval")
		o.Analyst.Expect("ran", create, titled("Unasked"))
	})
}

func TestASetDecidesOnlyWhatItShows(t *testing.T) {
	t.Parallel()
	o := st.StartOffice(t, server.Options{})
	task := o.Assign("analyst", "Work")
	agent, path := o.Worker(task), "/tasks/"+task+"/changes"
	for i := range 41 {
		agent.Hold(create, titled(fmt.Sprint("Issue ", i+1)))
	}
	p := ct.As(t, o.Gateway, "lead").Get(path).Shows("41 changes", "Issue 40", "does not show or decide the last 1 change").Lacks("Issue 41")
	late := ct.As(t, o.Gateway, "deputy").Get(path)
	p = p.Submit("Deny all", "note", "Too many").Shows("40 denied.", "Issue 41")
	late.Submit("Approve and run").Is(http.StatusConflict).Shows("Denied by lead")
	o.Ran(0)
	unseen := agent.Hold(create, titled("Unseen"))
	p.Submit("Approve and run").Shows("1 approved and run.", "Unseen")
	o.Ran(1)

	// Always allow for one call does not throw away an edit of another.
	other := agent.Hold(create, titled("Theirs"))
	ct.As(t, o.Gateway, "lead").Post("/held/"+unseen+"/always", url.Values{
		"_page": {path}, "digest": {o.Show(unseen).Digest}, "shown." + other: {o.Show(other).Digest}, "wording." + other + "/title": {"My wording"},
	}).Is(http.StatusUnprocessableEntity).Shows("keeps no edit", "My wording")
	o.Ran(1)
}

func TestAlwaysAllowKeepsTheRestOfTheReview(t *testing.T) {
	o := st.ParallelOffice(t)
	task := o.Assign("analyst", "Work")
	agent := o.Worker(task)
	always, ticked, unticked := agent.Hold(create, titled("Always")), agent.Hold(merge, titled("Ticked")), agent.Hold(merge, titled("Unticked"))

	p := ct.As(t, o.Gateway, "lead").Get("/tasks/"+task+"/changes").Submit("Always allow", "approve", always, "approve", ticked, "note", "Not that one")
	p.Is(http.StatusOK).Shows("analyst has a standing approval", "2 changes").In("[name=note]").Shows("Not that one")
	p.Submit("Approve and run").Shows("1 approved and run, 1 denied.")
	st.Same(t, "what was unticked", o.Show(unticked).Status+": "+o.Show(unticked).Note, "denied: Not that one")
	o.Ran(2)
}

func TestInABrowser(t *testing.T) {
	t.Parallel()
	w := st.StartWorkshop(t, standin.Options{})
	const name = "_default/Alarms"
	document := &polarion.Document{
		DocumentName: st.Must(polarion.ParseDocumentName(name))(t), Title: "Alarm system specification", Type: "generic", StructureRole: "parent",
		ItemTypes: []string{"requirement"},
		Body: `<h1>Alarm system specification</h1><h2>Purpose</h2><p id="polarion_1">This document says how the pump warns its user, and what the user can do about it.</p>` +
			`<p id="polarion_2">It applies to every ward model.</p><h2>Alarms</h2><p id="polarion_3">Alarms have three priorities.</p>`,
	}
	st.Must(0, w.PU.CreateDocument(t.Context(), document))(t)
	silence := w.Write("requirement", "Silencing", "<p>The user shall be able to silence an alarm for a short time.</p>")
	occlusion := w.Write("requirement", "Occlusion alarm", "<p>The pump shall raise an alarm within 10 seconds.</p>")
	st.Must(w.Approve(w.Lead, w.Analyst.Hold("move_to_document", args(`{"ids":[%s,%s],"document":%s}`, occlusion, silence, name))))(t)

	task := w.Assign("analyst", "Tighten the alarm requirements")
	agent := w.Worker(task)
	const describe = `{"id":%s,"field":"description","value":%s,"remit_reason":%s}`
	edited := agent.Hold("update_field", args(describe, silence, "The user shall be able to silence an alarm for 2 minutes, after which it shall sound again.", "A short time cannot be tested."))
	agent.Hold("update_field", args(describe, occlusion, "The pump shall raise an alarm within 5 seconds of an occlusion.", "The hazard analysis asks for 5 seconds."))
	unticked := agent.Hold("edit_document_text", args(`{"document":%s,"part":"polarion_2","text":"It applies to every ward and home model."}`, name))
	agent.Hold("extend_document", args(`{"document":%s,"chapters":[{"heading":"Verification","text":"Each alarm has a bench test."}]}`, name))

	t.Run("a change set is the document with tracked changes", func(t *testing.T) {
		b := ct.Open(t, w.Gateway, "lead", "/tasks/"+task+"/changes")
		st.Same(t, "the documents", b.Eval(`document.querySelectorAll(".review-sheet").length`), "1")
		st.Same(t, "the changes, in the document's order", b.Eval(`[...document.querySelectorAll(".review-call .choice")].map(e => e.innerText.trim())`), "Change 3,Change 2,Change 1,Change 4")
		st.Same(t, "what goes", b.Eval(`[...document.querySelectorAll(".review-change del")].map(e => e.innerText)`), "10,a short time")
		b.WaitText("Alarms have three priorities.")
		b.WaitGone("Always allow")

		b.Click("[name=approve][value=" + `"` + unticked + `"]`)
		b.WaitText("Will be denied")
		editor := "#edit-in-set-" + edited
		b.Click(editor + " summary")
		b.Type(editor+" textarea", " A light stays on.")
		b.WaitText("Your wording will run")
		b.Screenshot("set")
		b.Press("Approve and run")
		b.WaitText("needs a note")
		b.WaitText("Your wording will run")
		b.Type("[name=note]", "There is no home model.")
		b.Press("Approve and run")
		b.WaitText("3 approved and run, 1 denied. You reworded 1.")
		b.WaitText("No change is waiting")
		b.Screenshot("decided")

		st.Mentions(t, string(w.Item(silence).Values["description"].JSON), "sound again. A light stays on.")
		st.Mentions(t, string(w.Item(occlusion).Values["description"].JSON), "within 5 seconds")
		st.Mentions(t, st.Must(w.PU.Document(t.Context(), document.DocumentName))(t).Body, "every ward model.", "Each alarm has a bench test.")
		st.Same(t, "the note", w.Show(unticked).Note, "There is no home model.")
	})

	t.Run("a held change shows its image, and the outcome when another decides", func(t *testing.T) {
		w.Tracker.Handle("get_issue", func(*upstreamtest.Request) string {
			return args(`{"content":[{"type":"image","mimeType":"image/png","data":%s}]}`, picture())
		})
		handle := regexp.MustCompile(`img-[0-9a-f]+`).FindString(w.Analyst.Expect("ran", "tracker__get_issue", `{}`).Body)
		id := w.Analyst.Hold("add_image", args(`{"id":%s,"image":%s,"remit_reason":"The screen from the design."}`, silence, handle))
		b := ct.Open(t, w.Gateway, "lead", "/held/"+id)
		st.Eventually(t, "the image loads", func() bool { return b.Eval(`document.querySelector(".review-call img").naturalWidth`) == "240" })
		b.Screenshot("held")
		st.Must(w.Lead.Deny(t.Context(), id, "An old design."))(t)
		b.WaitText("Denied by lead. It did not run.")
		b.WaitGone("Approve and run")
		b.Screenshot("denied")
	})

	t.Run("a connected system's call is always allowed", func(t *testing.T) {
		w.Apply(w.Team("get_issue: read", "get_issue: approve"))
		id := w.Analyst.Hold("tracker__get_issue", `{"repo":"acme/pump","branch":"agent/alarms","message":"Shorten the delay\u200b","draft":false,
			"files":[{"path":"alarm/limits.go","content":"package alarm\n\nconst delay = 5 // seconds\n"}],"remit_reason":"It follows PU-2."}`)
		b := ct.Open(t, w.Gateway, "lead", "/held/"+id)
		b.Screenshot("call")
		b.Press("Always allow")
		b.WaitText("has a standing approval")
	})
}

func BenchmarkPages(b *testing.B) {
	o := st.StartOffice(b, server.Options{})
	task := o.Assign("analyst", "Work")
	agent, lead := o.Worker(task), ct.As(b, o.Gateway, "lead")
	for i := range 100 {
		agent.Hold(create, titled(fmt.Sprint("Issue ", i)))
	}
	for name, path := range map[string]string{
		"a set of 100":    "/tasks/" + task + "/changes",
		"a small call":    "/held/" + o.Analyst.Hold(create, titled("Small")),
		"a call of 4 MiB": "/held/" + o.Analyst.Hold(create, titled(strings.Repeat("One two ", 512<<10))),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				lead.Get(path).Is(http.StatusOK)
			}
		})
	}
}
