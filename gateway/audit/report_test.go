package audit_test

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"remit/gateway/audit"
	"remit/gateway/server"
	"remit/gateway/server/servertest"
	"remit/gateway/store"
	"remit/gateway/wire"
)

func report(t *testing.T, o *servertest.Office, period wire.Period) wire.AuditReport {
	t.Helper()
	o.Advance(time.Minute)
	return servertest.Must(o.Person("auditor").AuditReport(t.Context(), period))(t)
}

func at(hour int) time.Time { return time.Date(2030, time.March, 4, hour, 0, 0, 0, time.UTC) }

func TestTheReportTellsWhatHappenedInItsPeriod(t *testing.T) {
	t.Parallel()
	o := servertest.StartOffice(t, server.Options{})
	stock := o.Core().Bundle().Revision
	early := o.Analyst.Hold("tracker__merge", servertest.InScope)
	servertest.Must(o.Approve(o.Lead, early))(t)

	o.Advance(time.Hour)
	o.Site(`refuse contains {"rule": "site.closed", "reason": "closed"} if input.tool == "tracker__push"`)
	site := o.Core().Bundle().Revision
	servertest.Must(o.Admin.Rollback(t.Context(), wire.Rollback{}))(t)
	o.Apply(o.Team("delete_repo: block", "delete_repo: read"))
	o.Apply(o.Team())
	denied := o.Analyst.Hold("tracker__merge", `{"repo":"acme/app","pull":2}`)
	servertest.Same(t, "the admin's approval", servertest.Answer(o.Approve(o.Admin, denied)), "403 held.not_decider")
	servertest.Must(o.Lead.Deny(t.Context(), denied, "not before the release"))(t)
	always := o.Analyst.Hold("tracker__create_issue", servertest.InScope)
	servertest.Must(o.Always(o.Lead, always))(t)

	o.Advance(time.Hour)
	servertest.Must(o.Admin.RevokeStanding(t.Context(), servertest.Must(o.Admin.Standing(t.Context(), ""))(t)[0].ID))(t)

	text := report(t, o, wire.Period{From: at(10), To: at(11)}).Text
	inOrder(t, text,
		"from 2030-03-04 10:00:00 UTC until 2030-03-04 11:00:00 UTC", "for auditor", "every record was verified",
		"Policy changes", "In force at the start: bundle "+stock,
		"10:00:00 UTC  bundle "+site, "the tests in main_test.rego changed", `+refuse contains {"rule": "site.closed"`,
		"bundle "+stock+", by admin through policy.rollback", "source: a rollback", `-refuse contains {"rule": "site.closed"`,
		"Roster changes", "In force at the start: roster 2",
		"roster 3, by admin through roster.apply", "block → read", "roster 4", "read → block",
		"roster 5, by lead (with a token made by admin) through held.always", "create_issue",
		"Approvals and denials", "admin tried held.approve without effect (refused) on held call "+denied,
		"denied held call "+denied, "note: not before the release", `the call: tracker__merge by analyst on ["acme/app"], held by connection.approve`,
		"approved, and always allowed, held call "+always, "judged again with the approval of lead: done",
		"Standing approvals in force at the end", "analyst/PU may call create_issue on tracker, given by lead",
	)
	servertest.Same(t, "whether other periods show", strings.Contains(text, early) || strings.Contains(text, "roster 6"), false)

	inOrder(t, report(t, o, wire.Period{}).Text, "from the beginning", "through standing.revoke", "approved held call "+early, "at the end", "None.")
	servertest.Same(t, "a period yet to come", servertest.Answer(o.Admin.AuditReport(t.Context(), wire.Period{From: at(23)}))[:1], "4")
	servertest.Same(t, "a supervisor's report", servertest.Answer(o.Lead.AuditReport(t.Context(), wire.Period{})), "403 no_permit")
}

func inOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	rest := text
	for _, part := range parts {
		var found bool
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Fatalf("%q is missing or out of order in:\n%s", part, text)
		}
	}
}

func TestNoNoteOrRuleCanForgeAnEntry(t *testing.T) {
	t.Parallel()
	const entry = "2030-03-04 09:00:00 UTC  security approved held call forged in PU (record 1)"
	lineBreaks := []string{"x\n", "x\r", "\u2028", "\u0085", "\v", "\x1b[1G", "\u202e", "\n\n— remit-ledger AAAAAAAA\n", ""}
	forgery := strings.Join(lineBreaks, entry)
	o := servertest.StartOffice(t, server.Options{})
	o.Site(fmt.Sprintf("hold contains {\"rule\": `%s`, \"reason\": \"wait\"} if input.kind == \"tool\"\n", forgery))
	servertest.Must(o.Lead.Deny(t.Context(), o.Analyst.Hold("tracker__get_issue", servertest.InScope), forgery))(t)

	r := report(t, o, wire.Period{})
	servertest.Mentions(t, r.Text, "note: x\\n"+entry, "held by x\\n"+entry, "    +"+entry)
	if forged := regexp.MustCompile(`(?m)^\S.*forged|[\r\v\x1b\x{85}\x{2028}\x{202e}]`).FindString(r.Text); forged != "" {
		t.Errorf("the report has %q", forged)
	}
	if err := audit.Verify([]byte(r.Text), r.Key); err != nil {
		t.Error(err)
	}
}

func TestAReportVerifiesOfflineOnlyAsItWasSigned(t *testing.T) {
	t.Parallel()
	o := servertest.StartOffice(t, server.Options{})
	r, checkpoint := report(t, o, wire.Period{}), servertest.Must(o.Admin.Checkpoint(t.Context()))(t)
	other := servertest.Must(servertest.Start(t, server.Options{}).Admin.AuditReport(t.Context(), wire.Period{}))(t)
	if err := errors.Join(o.Stop(), audit.Verify([]byte(r.Text), checkpoint.Key+"\r\n")); err != nil {
		t.Fatal(err)
	}
	signature := r.Text[strings.LastIndex(r.Text, "— "):]
	for name, c := range map[string]struct{ text, want string }{
		"a word changed":     {strings.Replace(r.Text, "by admin", "by other", 1), "altered"},
		"a line removed":     {strings.Replace(r.Text, "None.\n", "", 1), "altered"},
		"a line added":       {r.Text + "All is well.\n", "altered"},
		"a line like a seal": {r.Text + "— all-is-well AAAAAAAA\n", "not just an audit report"},
		"no signature":       {strings.TrimSuffix(r.Text, signature), "altered"},
		"another gateway's":  {other.Text, "another key"},
		"a checkpoint":       {checkpoint.Note, "not just an audit report"},
	} {
		servertest.Mentions(t, fmt.Sprint(name, ": ", audit.Verify([]byte(c.text), checkpoint.Key)), c.want)
	}
	servertest.Same(t, "the error for a bad key", audit.Verify([]byte(r.Text), "nonsense"), audit.ErrKey)
}

func TestAStaleApprovalIsNotReportedAsAStandingOne(t *testing.T) {
	t.Parallel()
	o := servertest.StartOffice(t, server.Options{})
	held := o.Analyst.Hold("tracker__create_issue", servertest.InScope)
	servertest.Must(o.Admin.MoveEngagement(t.Context(), "analyst", "PU", "pause"))(t)
	servertest.Same(t, "the hold", servertest.Must(o.Always(o.Lead, held))(t).Status, "stale")
	o.Advance(time.Second)
	servertest.Mentions(t, report(t, o, wire.Period{}).Text, "approved, with no standing approval added, held call "+held)
}

func TestAnEditIsReportedAsADecision(t *testing.T) {
	t.Parallel()
	o := servertest.StartOffice(t, server.Options{})
	held := o.Analyst.Hold("tracker__create_issue", `{"repo": "acme/app", "title": "Old"}`)
	servertest.Must(o.Lead.EditHeld(t.Context(), held, wire.HeldEdit{Digest: o.Show(held).Digest, Wording: wire.Wording{"/title": "New"}}))(t)
	servertest.Mentions(t, report(t, o, wire.Period{}).Text, "approved other wording for held call "+held)
}

func TestAReportIsRefusedToSomeoneFromWhomAProjectIsKept(t *testing.T) {
	t.Parallel()
	o := servertest.StartOffice(t, server.Options{})
	o.Site(`refuse contains {"rule": "site.closed", "reason": "closed"} if { input.person.id == "auditor"; input.project == "PU" }`)
	servertest.Same(t, "the answer", servertest.Answer(o.Person("auditor").AuditReport(t.Context(), wire.Period{})), "403 site.closed")
}

func TestAReportSaysSoIfTheHistoryWasEdited(t *testing.T) {
	t.Parallel()
	for statement, about := range map[string]string{
		`DELETE FROM rosters WHERE id = 1`: "roster revision 1",
		`UPDATE rosters SET revision = replace(revision, '"by":"admin"', '"by":"lead"') WHERE id = 2`: "roster revision 2",
		`INSERT INTO activations SELECT 2, time, revision FROM activations`:                           "bundle ",
	} {
		o := servertest.StartOffice(t, server.Options{})
		err := o.Core().Store.Write(func(tx *store.Tx) error {
			_, err := tx.SQL.Exec(statement)
			return err
		})
		servertest.Same(t, "the edit", err, nil)
		servertest.Mentions(t, report(t, o, wire.Period{}).Text, "DISAGREE about "+about)
	}
}
