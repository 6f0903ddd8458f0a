//go:build !race

package records_test

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"remit/gateway/audit"
	"remit/gateway/client"
	ct "remit/gateway/console/consoletest"
	"remit/gateway/console/records"
	"remit/gateway/input"
	"remit/gateway/ops"
	st "remit/gateway/server/servertest"
	"remit/gateway/store"
	"remit/gateway/wire"
)

func TestNobodySeesAnotherProjectsRecords(t *testing.T) {
	s := openShop(t)
	decision, inPU := "/ledger/"+s.held.Decision, ct.Supervisor|ct.Staff
	ct.Roles{
		Section: records.Section,
		Private: []string{"analyst", "update_field", "Air-in-line", "Downstream occlusion"},
		Rows: []ct.Row{
			{Get: "/ledger", May: ct.SignedIn},
			{Get: "/ledger?held=" + s.held.ID, May: ct.SignedIn},
			{Get: "/ledger?kind=tool", May: ct.SignedIn},
			{Get: "/ledger?project=PU", May: inPU, Shows: "update_field"},
			{Get: "/ledger.csv", May: ct.Staff, Shows: "update_field"},
			{Get: "/ledger.jsonl?project=PU", May: ct.Staff, Shows: "Downstream occlusion"},
			{Get: decision, May: inPU, Shows: "Downstream occlusion"},
			{Get: decision + "/input.json", May: inPU, Shows: "Downstream occlusion"},
			{Get: "/ledger/verification", May: ct.Staff, Shows: "remit-ledger+"},
			{Post: "/ledger/verification", May: ct.Staff},
			{Get: "/ledger/checkpoint", May: ct.Staff, Shows: "remit ledger checkpoint"},
			{Get: "/items", May: ct.SignedIn},
			{Get: "/items?project=PU", May: inPU, Shows: "Air-in-line"},
			{Get: "/items.csv", May: ct.Staff, Shows: "Air-in-line"},
			{Get: "/items/" + s.theirs, May: ct.SignedIn},
			{Get: "/items/" + s.theirs + "?project=PU", May: inPU, Shows: "Downstream occlusion"},
			{Get: "/reports", May: ct.SignedIn},
			{Get: "/reports?project=PU", May: inPU, Shows: "Under 1 min"},
			{Get: "/reports/period", May: ct.Staff, Shows: "Make the report"},
			{Post: "/reports/period", Form: url.Values{}, May: ct.Staff, Shows: "lead (with a token made by admin) approved"},
			{Get: "/reports/period.txt", May: ct.Staff, Shows: "Remit audit report"},
		},
	}.Check(t, s.Gateway)
}

func TestTheLedgerIsFilteredPagedAndExported(t *testing.T) {
	o := st.ParallelOffice(t)
	worker := st.NewAgent(t, o.URL, o.Token(wire.Holder{Agent: "analyst", Project: "PU", Task: "T-1"}))
	held := worker.Call(create, st.InScope).Result.Meta.Decision
	o.Advance(24 * time.Hour)
	refusal := o.Agent("clerk", "HR").Expect("refuse scope.outside", get, `{"repo":"@rival/app"}`).Result.Meta.Decision.ID
	o.Advance(24 * time.Hour)
	for range 110 {
		o.Analyst.Expect("ran", get, st.InScope)
	}
	auditor := ct.As(t, o.Gateway, "auditor")
	for want, filters := range map[string][][]string{
		held.ID: {{"effect", "hold"}, {"task", " T-1 "}, {"held", held.HeldID}, {"name", create}, {"kind", "tool", "to", "2030-03-04"}},
		refusal: {{"project", "HR", "kind", "tool"}, {"actor", "clerk"}, {"rule", "scope.outside"}, {"kind", "tool", "from", "2030-03-05", "to", "2030-03-05"}},
		"":      {{"actor", "clerk", "project", "PU"}, {"rule", "no.such"}},
	} {
		for _, fields := range filters {
			st.Same(t, fmt.Sprint(fields), strings.Join(rowIDs(auditor.Get("/ledger").Submit("Filter", fields...).Is(200)), " "), want)
		}
	}
	wrong := auditor.Get("/ledger").Submit("Filter", "actor", "clerk", "from", "2030-03-05", "to", "2030-03-04").Is(422).Shows("cannot end before it begins")
	st.Same(t, "what was typed", wrong.In("[name=actor]").Attr("value"), "clerk")

	first := auditor.Get("/ledger?actor=analyst").Lacks("Newer")
	second := first.Follow("Older")
	third := second.Follow("Older").Lacks("Older")
	listed := slices.Concat(rowIDs(first), rowIDs(second), rowIDs(third))
	slices.Reverse(listed)
	st.Same(t, "the pages against the export", fmt.Sprint(listed), fmt.Sprint(column(t, third.Follow("CSV, for a spreadsheet"), "id")))
	st.Same(t, "their number", len(listed), 111)
	st.Same(t, "a page back", fmt.Sprint(rowIDs(third.Follow("Newer"))), fmt.Sprint(rowIDs(second)))

	refusals := auditor.Get("/ledger?rule=scope.outside")
	st.Same(t, "an agent's target", fmt.Sprint(column(t, refusals.Follow("CSV, for a spreadsheet"), "targets")), "['@rival/app]")
	var digests []string
	for entry, err := range client.ReadEntries(strings.NewReader(refusals.Follow("JSON Lines, with inputs").Body)) {
		digests = append(digests, store.Digest(st.Must(entry, err)(t).Input), entry.InputDigest)
	}
	st.Same(t, "the exported input's digest", digests[0], digests[1])
	st.Same(t, "recorded exports", len(o.Ledger(wire.LedgerFilter{Actor: "auditor", Name: "ledger.export"})), 3)
	ct.As(t, o.Gateway, "lead").Get("/ledger").Lacks("Export", "Verification")
	auditor.Get("/ledger/x").Is(404)
	auditor.Get("/ledger/99999").Is(404)
}

func TestAnItemsHistoryAndTheAuditTellWhoMadeChangedAndApproved(t *testing.T) {
	s := openShop(t)
	s.Analyst.Expect("ran", "create_document", args(t, "name", "Plan", "title", "Verification plan"))
	tester := s.Tester.Hold("update_field", args(t, "id", s.own, "field", "title", "value", "Air alarm"))
	st.Must(s.Approve(s.Lead, tester))(t)
	auditor := ct.As(t, s.Gateway, "auditor")

	list := auditor.Get("/items").Shows("Verification plan", `<img src=x onerror=alert(1)>U+202E`)
	export := list.Follow("Export CSV")
	for name, want := range map[string][]string{
		"id":            {"_default/Plan", s.odd, s.own},
		"type":          {"document", "requirement", "requirement"},
		"title":         {"Verification plan", `'=HYPERLINK("http://x")<img src=x onerror=alert(1)>\u202e`, "Air-in-line alarm"},
		"later_changes": {"0", "0", "2"},
		"approvers":     {"", "", "lead"},
		"still_own":     {"yes", "yes", "no"},
	} {
		st.Same(t, name, fmt.Sprintf("%q", column(t, export, name)), fmt.Sprintf("%q", want))
	}
	st.Same(t, "the export's record", fmt.Sprint(s.Ledger(wire.LedgerFilter{Actor: "auditor"})[0].Targets), "[item audit]")
	today := s.Core().Now()
	for query, want := range map[string]int{
		"own=no": 1, "own=yes": 2, "agent=analyst&project=PU": 3, "agent=tester": 0, "project=HR": 0,
		"from=" + today.AddDate(0, 0, -1).Format(time.DateOnly): 3, "to=" + today.AddDate(0, 0, -2).Format(time.DateOnly): 0,
	} {
		st.Same(t, query, len(auditor.Get("/items?"+query).Is(200).All("tbody tr")), want)
	}

	list.Follow("_default/Plan").Shows("1 change by agents", "The agent analyst")
	list.Follow(s.own).Shows("3 changes by agents", "No longer its own").In("article").Shows("tester", "Air alarm", "Approved by", "lead")
	theirs := list.Submit("Show history", "id", s.theirs).Shows("A person, or not through this gateway", "The agent's reason "+hostile[:50]+"U+202E")
	st.Same(t, "the old and new title", theirs.In("del").Text()+" → "+theirs.In("ins").Text(), "Occlusion alarm → Downstream occlusion alarm")
	st.Same(t, "a blank id", auditor.Get("/items/?project=PU&id=+").Path, "/items?project=PU")
	auditor.Get("/items/PU-999").Shows("No agent has changed this")

	approved := auditor.Get(theirs.In("article .actions a").Attr("href")).Shows("Why it was allowed", "Judged again with the approval of lead", "Done")
	st.Same(t, "the held call's decisions", len(approved.All("#story li")), 3)
	st.Mentions(t, approved.In("a.primary").Attr("href"), "/policy/decisions/")
	st.Same(t, "markup from an agent", len(approved.All("img"))+len(theirs.All("img"))+len(list.All("img")), 0)
	st.Mentions(t, approved.Text(), store.Digest([]byte(approved.Follow("Download the input").Body)))
}

func TestPagesOfTheAuditAndOfAHistoryMissNothing(t *testing.T) {
	s := openShop(t)
	items := strings.Repeat(`,{"type":"requirement","title":"One of many"}`, 55)[1:]
	s.Analyst.Expect("ran", "create_document", `{"name":"Many","title":"Many","chapters":[{"heading":"All","items":[`+items+`]}]}`)
	for n := range 20 {
		s.Analyst.Expect("ran", "update_field", args(t, "id", s.odd, "field", "title", "value", fmt.Sprint("Title ", n)))
	}
	auditor := ct.As(t, s.Gateway, "auditor")
	first := auditor.Get("/items")
	st.Same(t, "the rest of one call's items, and the earlier ones", len(first.Follow("Older").Lacks("Older").All("tbody tr")), 58-50)
	st.Same(t, "the export", len(column(t, first.Follow("Export CSV"), "id")), 58)
	oldest := auditor.Get("/items/"+s.odd).Shows("21 changes", "Title 19").Follow("Older").Shows("create_work_item")
	st.Same(t, "the oldest changes", len(oldest.All("article")), 1)
}

func TestVerificationIsRememberedAndFindsTampering(t *testing.T) {
	o := st.ParallelOffice(t)
	id := o.Analyst.Call(create, st.InScope).Result.Meta.Decision.ID
	auditor := ct.As(t, o.Gateway, "auditor")
	page := auditor.Get("/ledger").Follow("Not verified yet").Shows("has not been verified yet", "None has been made yet")
	saved := page.Follow("Download a checkpoint").Body
	wrong := page.Submit("Verify now", "checkpoint", "Half a "+saved).Is(422).Shows("not a checkpoint that this ledger signed", "has not been verified yet")
	st.Mentions(t, wrong.In("textarea").Text(), "Half a remit ledger")
	page.Submit("Verify now", "checkpoint", saved).Shows("The ledger was intact", "and 2 checkpoints", "Records 1 to "+id)

	st.Must(0, o.Core().Store.Write(func(tx *store.Tx) error {
		_, err := tx.SQL.Exec("UPDATE ledger SET record = replace(record, 'analyst', 'someone') WHERE id = ?", id)
		return err
	}))(t)
	st.Same(t, "the API's verification", st.Must(o.Admin.Verify(t.Context(), wire.Verify{}))(t).OK, false)
	o.Restart()
	auditor.Get("/ledger").Follow("Verification failed").Shows("admin", "record "+id+" does not match its hash").
		Follow("Every verification").Shows("the ledger is intact", "does not match its hash")
}

// busyOffice has three days of work in PU, which spends $6, and one in HR, which spends $40.
func busyOffice(t *testing.T) *st.Office {
	o := st.ParallelOffice(t)
	for day, wait := range []time.Duration{10 * time.Second, 10 * time.Minute, 2 * time.Hour} {
		o.Analyst.Expect("ran", get, st.InScope)
		spend(t, o.Gateway, "analyst", "PU", int64(day+1))
		id := o.Analyst.Hold(create, fmt.Sprintf(`{"repo":"acme/app","day":%d}`, day))
		if o.Advance(wait); day == 0 {
			st.Must(o.Lead.Deny(t.Context(), id, "Not yet."))(t)
		} else {
			st.Must(o.Approve(o.Lead, id))(t)
		}
		_, err := o.Approve(o.Lead, id)
		st.Same(t, "a second decision, which is not to be counted, fails", err != nil, true)
		o.Advance(24*time.Hour - wait)
	}
	o.Agent("clerk", "HR").Expect("refuse scope.outside", get, `{"repo":"rival/app"}`)
	spend(t, o.Gateway, "clerk", "HR", 40)
	return o
}

func TestChartsAddUpOnlyWhatAPersonMaySee(t *testing.T) {
	o := busyOffice(t)
	auditor, lead := ct.As(t, o.Gateway, "auditor"), ct.As(t, o.Gateway, "lead")
	all := auditor.Get("/reports")
	all.In("#totals").Shows("Spent $46.00", "Calls by agents 9", "Held 3", "Refused 1", "5–15 min the median of 3")
	all.In("#chart-spend").Shows("Mon 4 Mar 2030 $1.00", "Wed 6 Mar 2030 $3.00", "Thu 7 Mar 2030 $40.00")
	all.In("#chart-verdicts").Shows("Mon 4 Mar 2030 1 1 0", "Tue 5 Mar 2030 2 1 0", "Thu 7 Mar 2030 0 0 1")
	all.In("#chart-waits").Shows("Under 1 min 1 1–5 min 0 5–15 min 1 15–60 min 0 1–4 hours 1")
	all.In("#by-project").Shows("HR 0 0 1 $40.00", "PU 5 3 0 $6.00")
	st.Same(t, "the highest bar of a scale to $40", all.In("#chart-spend rect:last-of-type").Attr("height"), "84.00%")
	st.Same(t, "the refusals behind the figure", len(rowIDs(all.Follow("See what was refused"))), 1)
	all.Follow("365 days").In("#chart-spend").Shows("From 1 Mar 2030 $46.00")
	all.Follow("90 days").In("#chart-spend").Shows("From 4 Mar 2030 $46.00")
	all.Submit("Show", "from", "2030-03-05", "to", "2030-03-05").In("#totals").Shows("Spent $2.00", "Calls by agents 3")
	all.Submit("Show", "from", "1900-01-01").Is(422).Shows("at most ten years")
	auditor.Get("/reports?to=2020-01-01").Shows("No agent made a call in this period")

	lead.Get("/reports").Lacks("clerk", "HR", "Signed report").In("#totals").Shows("Spent $6.00", "Refused 0")
	o.Site(`refuse contains {"rule": "site.closed", "reason": "HR is closed"} if input.project == "HR"`)
	auditor.Get("/reports").Lacks("clerk").In("#totals").Shows("Spent $6.00", "Refused 0")
	counts := st.Must((&ops.Ops{Gateway: o.Core()}).As(input.Caller{Person: "lead"}).RuleCounts(t.Context(), wire.Period{To: time.Date(2030, 3, 6, 0, 0, 0, 0, time.UTC)}))(t)
	st.Same(t, "two days' holds among the rules' counts", slices.Contains(counts, wire.RuleCount{Rule: "connection.approve", Count: 2}), true)
}

func TestAnAuditorGoesFromAChartToADecisionAndTakesTheSignedReport(t *testing.T) {
	o := busyOffice(t)
	b := ct.Open(t, o.Gateway, "auditor", "/reports")
	b.Screenshot("charts")
	b.Press("See what was refused")
	b.WaitText("scope.outside")
	b.Press(get)
	b.WaitText("Why it was refused")
	b.WaitText(`"repo": "rival/app"`)
	b.Screenshot("refusal")

	b.Go("/ledger")
	b.Type("[name=actor]", "cle")
	o.Analyst.Expect("refuse connection.block", "tracker__delete_repo", st.InScope)
	b.WaitText("tracker__delete_repo")
	st.Same(t, "the half-written filter", b.Value("[name=actor]"), "cle")
	b.Screenshot("ledger")
	b.Press("Verification")
	b.Press("Verify now")
	b.WaitText("The ledger was intact")
	b.Screenshot("verification")

	b.Go("/reports/period")
	b.Screenshot("period-form")
	b.Press("Make the report")
	b.WaitText("note: Not yet.")
	b.Screenshot("period")
	auditor := ct.As(t, o.Gateway, "auditor")
	signed := auditor.Get("/reports/period").Submit("Make the report", "from", "2030-03-05", "to", "2030-03-05").Lacks("Not yet.").Follow("Download, signed").Body
	st.Mentions(t, signed, "from 2030-03-05 00:00:00 UTC until 2030-03-06 00:00:00 UTC", "approved held call")
	st.Same(t, "its signature", audit.Verify([]byte(signed), o.Core().Ledger.PublicKey()), nil)
	auditor.Get("/reports/period").Submit("Make the report", "from", "2031-01-01", "to", "").Is(422).Shows("must begin in the past")
}

func TestASupervisorLooksUpAnItem(t *testing.T) {
	s := openShop(t)
	b := ct.Open(t, s.Gateway, "lead", "/items")
	b.Screenshot("items")
	b.Type("[name=id]", s.theirs)
	b.Press("Show history")
	b.WaitText("What the approvers saw")
	b.Screenshot("item")
	b.Press("Decision")
	b.Press("What the policy was given")
	b.WaitText("Download the input")
	b.Screenshot("decision")
}
