package frame_test

import (
	"strings"
	"testing"

	ct "remit/gateway/console/consoletest"
	st "remit/gateway/server/servertest"
)

func TestInABrowser(t *testing.T) {
	o, top := open(t), t

	t.Run("a live update never wipes a half-written note", func(t *testing.T) {
		first := o.hold("The first")
		note := "#held-" + first + " textarea"
		b := ct.Open(t, o.Gateway, "lead", "/waiting/PU")
		b.Type(note, "Half a")

		second := o.hold("The second")
		b.WaitText("The second")
		st.Same(t, "the focus is kept", b.Eval(`document.activeElement.matches("`+note+`")`), "true")
		b.Type(note, " note")

		shown := b.Eval(`document.querySelector("#waiting p").innerText`)
		o.Apply("people: [{id: newcomer}]")
		b.WaitText("This has changed since you opened it.")
		b.WaitText(shown)
		b.Press("Show the new version")
		b.Press("Show the new version")
		b.WaitGone(shown)

		st.Must(o.Person("deputy").Deny(t.Context(), first, "no"))(t)
		b.WaitText("This is no longer open.")
		st.Same(t, "the note", b.Value(note), "Half a note")
		b.Screenshot("live")
		b.Press("Discard it")
		b.WaitGone("The first")

		b.Press("Deny")
		b.WaitText("This is required.")
		st.Same(t, "the address", b.Eval("location.pathname"), "/waiting/PU")
		b.Type("textarea", "Later")
		b.Press("Deny")
		b.WaitText("Nothing waits.")
		st.Same(t, "the note sent", o.Show(second).Note, "Later")
	})

	t.Run("a page says when it can no longer be kept up to date", func(t *testing.T) {
		b := ct.Open(t, o.Gateway, "member", "/waiting/PU")
		o.Apply("people: [{id: member, projects: [HR]}]")
		b.WaitText("no longer yours to see")
	})

	t.Run("a page catches up after an outage, and goes on following", func(t *testing.T) {
		cut := o.network.connect(top)
		b := ct.Open(t, o.Gateway, "lead", "/waiting/PU")
		o.hold("Before")
		b.WaitText("Before")
		cut()
		o.hold("Meanwhile")
		b.WaitText("Not connected")
		o.network.connect(top)
		b.WaitText("Meanwhile")
		b.WaitGone("Not connected")
		o.hold("Afterwards")
		b.WaitText("Afterwards")
	})

	t.Run("a log stays at its end, unless someone has scrolled back", func(t *testing.T) {
		say := func(text string) { o.hold(text + strings.Repeat("\nmore", 40)) }
		const below = `(log => log.scrollHeight - log.scrollTop - log.clientHeight > 1)(document.getElementById("log"))`
		say("Line one")
		b := ct.Open(t, o.Gateway, "lead", "/log/PU")
		st.Same(t, "more below, at first", b.Eval(below), "false")
		b.Eval(`document.getElementById("log").style.overflowAnchor = "none"`) // or the browser would keep the place by itself
		say("Line two")
		b.WaitText("Line two")
		st.Same(t, "more below, as it grows", b.Eval(below), "false")
		b.Eval(`document.getElementById("log").scrollTop = 0`)
		say("Line three")
		b.WaitText("Line three")
		st.Same(t, "more below, after scrolling back", b.Eval(below), "true")
	})

	t.Run("the gallery's controls work", func(t *testing.T) {
		b := ct.Open(t, o.Gateway, "admin", "/gallery")
		b.Screenshot("gallery")

		b.WaitGone("The note goes with a denial only.")
		b.Type("[name=note]", "No")
		b.WaitText("The note goes with a denial only.")

		b.Eval(`window.confirm = (question) => { window.asked = question; return false; }`)
		b.Press("Deny")
		st.Same(t, "a form that was not confirmed", b.Eval(`asked + " " + document.querySelectorAll("form[aria-busy]").length`), "Deny it? 0")

		b.Eval(`navigator.clipboard.writeText = async (text) => { window.copied = text; }`)
		b.Press("Copy")
		b.WaitText("Copied")
		st.Mentions(t, b.Eval("copied"), `"repo": "acme/app"`)
		b.Eval(`delete Navigator.prototype.clipboard`) // as without TLS
		b.Press("Copy")
		st.Mentions(t, b.Eval("getSelection()"), `"repo": "acme/app"`)

		b.Click("[data-select-all]")
		st.Same(t, "the ticked boxes", b.Eval(`document.querySelectorAll("[name=tools]:checked").length`), "2")

		b.Press("The tester")
		b.Press("Next")
		b.Press("Review")
		b.Type("#budget", "25\r") // still shown, since it is required
		b.WaitText("Whom do you want to hire? The tester Budget 25")

		b.Select("[name=effect]", "hold")
		st.Mentions(t, b.Eval("location.search"), "effect=hold")

		b.Click(".account summary")
		b.Press("Sign out")
		b.WaitText("You are signed out.")
		b.Screenshot("signin")
	})
}
