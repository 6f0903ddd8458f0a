package main

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode"

	st "remit/gateway/server/servertest"
	"remit/gateway/upstream/upstreamtest"
	"remit/gateway/wire"
	"remit/polarion"
	"remit/polarion/standin"
)

// terminalOf returns the command line of a person at a workshop.
func terminalOf(t *testing.T, w *st.Workshop, person string) *served {
	return &served{t: t, url: w.URL, token: w.Token(wire.Holder{Person: person})}
}

// exits runs a command that must end with a status, and returns all that it printed, with single spaces.
func (g *served) exits(status int, args ...string) string {
	g.t.Helper()
	cmd := g.command(args...)
	out, _ := cmd.CombinedOutput()
	if got := cmd.ProcessState.ExitCode(); got != status {
		g.t.Fatalf("remit %v ended with %d, want %d:\n%s", args, got, status, out)
	}
	return regexp.MustCompile(" +").ReplaceAllString(string(out), " ")
}

func TestAnAdminSetsUpPolarion(t *testing.T) {
	t.Parallel()
	w := st.StartBareWorkshop(t, standin.Options{Version: "2512"})
	admin := terminalOf(t, w, "admin")

	wantIn(t, terminalOf(t, w, "lead").exits(2, "polarion", "setup"), "refused")
	wantIn(t, admin.exits(0, "polarion", "setup", "--dry-run"), "This is a dry run", "\n create the user bot-analyst", "the option to drop link rules")
	w.Polarion.Inject(standin.Fault{Method: http.MethodPost, Path: "/users", Status: http.StatusForbidden})
	wantIn(t, admin.exits(2, "polarion", "setup"), "safe to run again", "\nDone:\n POOL: add the item types", "\nStill to do:\n create the user bot-analyst")
	wantIn(t, admin.exits(0, "polarion", "setup", "--project", "PU"), "Made 6 changes", "bot-analyst has no working token", "remit secret set bot-analyst")
	wantIn(t, admin.exits(0, "polarion", "setup"), "Nothing to change", "Add to PU the link roles ai_produced_by (AI produced by / AI produced)")
	report := decode[wire.SetupReport](t, admin.remit("polarion", "setup", "--drop-link-rules", "--json"))
	wantIn(t, strings.Join(report.Changes, "\n"), "PU: add the link roles ai_produced_by")

	wantIn(t, admin.exits(1, "polarion", "status"), "release 2512", "analyst bot-analyst bot-analyst - PU no: there is no Polarion token yet")
	for _, token := range report.Tokens {
		st.Must(w.Admin.SetSecret(t.Context(), token.Secret, w.Polarion.Token(token.User)))(t)
	}
	wantIn(t, admin.exits(0, "polarion", "status"), "(service) service service", "PU yes")

	w.Polarion.Inject(standin.Fault{Method: http.MethodPatch, Path: "/users/bot-tester", Status: http.StatusForbidden, Times: -1})
	admin.remit("engagement", "end", "tester/PU")
	st.Eventually(t, "the removal has failed", func() bool {
		waiting := st.Must(w.Admin.PolarionStatus(t.Context()))(t).Waiting
		return len(waiting) == 1 && waiting[0].Problem != ""
	})
	wantIn(t, admin.exits(1, "polarion", "status"), "remove the roles of bot-tester PU", "has no permission")
}

func TestAnAdminTakesInAnEdit(t *testing.T) {
	t.Parallel()
	w := st.StartWorkshop(t, standin.Options{})
	admin := terminalOf(t, w, "admin")
	definition := polarion.Text{Type: polarion.TypePlain, Value: "engagements: [{agent: analyst, project: PU, supervisor: lead, websites: [example.com]}]"}
	if err := w.PU.Update(t.Context(), "PU-1", polarion.Values{"aiDefinition": polarion.ValueOf(definition)}); err != nil {
		t.Fatal(err)
	}
	wantIn(t, admin.exits(2, "apply", "--from-polarion", "--prune"), "prune")
	dry := admin.exits(0, "apply", "--from-polarion", "--dry-run")
	wantIn(t, dry, "From PU-1:", "widens", "example.com", "This was a dry run")
	words := strings.Fields(regexp.MustCompile(`remit (apply .*)`).FindStringSubmatch(dry)[1])
	wantIn(t, admin.exits(0, words...), "The roster is now at revision")
	wantIn(t, admin.exits(0, "export"), "websites: [example.com]")
}

func TestASupervisorSeesWhatAgentsChange(t *testing.T) {
	t.Parallel()
	w := st.StartWorkshop(t, standin.Options{})
	w.Apply("people: [{id: outsider, projects: [HR]}]")
	lead := terminalOf(t, w, "lead")
	item := w.Write("requirement", "Alarm", "<p>It shall sound.</p><p>Loudly.</p>")
	update := func(id, field, value string) string {
		return fmt.Sprintf(`{"id": %q, "field": %q, "value": "%s", "remit_reason": "it is vague"}`, id, field, value)
	}

	approved := w.Analyst.Hold("update_field", update(item, "description", `It shall sound in 2 s.\n\nLoudly.`))
	values := item + ", description\n old | It shall sound.\n new | It shall sound in 2 s.\n | \n | Loudly.\n"
	wantIn(t, lead.exits(0, "held", "show", approved), "Changes:\n "+values)
	wantIn(t, lead.exits(0, "audit", "item", item), "No agent has changed "+item)
	wantIn(t, lead.exits(0, "held", "approve", approved), "approved and done")
	lead.remit("held", "deny", w.Analyst.Hold("update_field", update(item, "title", "Denied")), "--note", "no")
	w.Tester.Expect("ran", "add_hyperlink", fmt.Sprintf(`{"id": %q, "url": "https://example.com/1", "role": "other"}`, item))

	t.Run("in the audit of an item", func(t *testing.T) {
		held := w.Show(approved)
		wantIn(t, lead.exits(0, "audit", "item", item), "Agent: analyst/PU", "("+held.Findings[0].Rule+")",
			"Approved by: lead (token from admin)", "Changes, as the approvers saw them:\n "+values, "Agent: tester/PU", "example.com/1")
		changes := decode[[]wire.ItemChange](t, lead.remit("audit", "item", item, "--json"))
		st.Same(t, "changes", len(changes), 2)
		st.Same(t, "what the approver saw", fmt.Sprint(changes[0].Changes), fmt.Sprint(held.Changes))
		st.Same(t, "the second", fmt.Sprint(changes[1].Tool, " ", changes[1].Outcome, " ", len(changes[1].Rules) > 0, changes[1].Approvals), "add_hyperlink done true []")

		outsider := terminalOf(t, w, "outsider")
		st.Same(t, "an outsider's list", outsider.remit("audit", "item", item, "--json"), "[]")
		wantIn(t, outsider.exits(2, "audit", "item", item, "--project", "PU"), "refused")
	})

	t.Run("from its making on", func(t *testing.T) {
		made := w.Analyst.Expect("ran", "create_work_item", `{"type": "requirement", "title": "Mine", "description": "It shall pump."}`)
		own := regexp.MustCompile(`PU-\d+`).FindString(made.Text())
		w.Analyst.Expect("ran", "update_field", update(own, "title", "Better"))
		wantIn(t, lead.exits(0, "audit", "item", own), "Tool: create_work_item", "new | It shall pump.", "old | Mine\n new | Better")
	})

	t.Run("with no harm to the terminal", func(t *testing.T) {
		const text = `a\nforged` + "\u202e\u200b" + `z`
		held := w.Analyst.Hold("comment", fmt.Sprintf(`{"id": %q, "text": "%s", "remit_reason": "%s"}`, item, text, hostile))
		for _, args := range [][]string{{"held", "show", held}, {"held", "approve", held}, {"audit", "item", item}, {"audit", "item", item, "--json"}} {
			out := lead.remit(args...)
			if strings.ContainsFunc(out, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) }) || strings.Contains(out, "\nforged") {
				t.Errorf("remit %v printed %+q", args, out)
			}
		}
		wantIn(t, lead.remit("held", "show", held), `forged\u202e\u200bz`)
	})

	t.Run("with its images", func(t *testing.T) {
		var picture bytes.Buffer
		if err := png.Encode(&picture, image.NewGray(image.Rect(0, 0, 2, 2))); err != nil {
			t.Fatal(err)
		}
		w.Tracker.Handle("get_issue", func(*upstreamtest.Request) string {
			return fmt.Sprintf(`{"content":[{"type":"image","mimeType":"image/png","data":%q}]}`, base64.StdEncoding.EncodeToString(picture.Bytes()))
		})
		handle := regexp.MustCompile(`img[-_]\w+`).FindString(w.Analyst.Expect("ran", "tracker__get_issue", "{}").Body)
		held := w.Analyst.Hold("add_image", fmt.Sprintf(`{"id": %q, "image": %q}`, item, handle))
		wantIn(t, lead.exits(0, "held", "show", held), "adds the image "+handle, "--images DIR")
		dir := filepath.Join(t.TempDir(), "images")
		wantIn(t, terminalOf(t, w, "outsider").exits(2, "held", "show", held, "--images", dir), "refused")
		st.Same(t, "an outsider's request", st.Answer(w.Person("outsider").HeldImages(t.Context(), held)), "403 no_permit")
		lead.remit("held", "show", held, "--images", dir)
		st.Same(t, "the file is the image", bytes.Equal(st.Must(os.ReadFile(filepath.Join(dir, handle+".png")))(t), picture.Bytes()), true)
	})
}
