package retention_test

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"image"
	"image/png"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"remit/gateway/client"
	ct "remit/gateway/console/consoletest"
	"remit/gateway/holds"
	"remit/gateway/retention"
	"remit/gateway/roster"
	"remit/gateway/server"
	st "remit/gateway/server/servertest"
	"remit/gateway/store"
	"remit/gateway/upstream/upstreamtest"
	"remit/gateway/wire"
	"remit/polarion/standin"
)

const (
	day    = 24 * time.Hour
	marker = "MARKER-7f3a"
	all    = "retention: {held_calls_days: 30, chats_days: 30, transcripts_days: 30, ledger_inputs_days: 30}"
)

// after lets some days pass, with the gateway running, and prunes.
func after(t testing.TB, g *st.Gateway, days int) {
	t.Helper()
	passed := time.Duration(days) * day
	g.Advance(passed)
	st.Must(0, retention.Prune(t.Context(), g.Gateway, passed))(t)
}

func count(t testing.TB, g *st.Gateway, from string) (n int) {
	t.Helper()
	st.Must(0, g.Gateway.Store.Reader().NewQuery("SELECT count(*) FROM "+from).Row(&n))(t)
	return n
}

func intact(t testing.TB, g *st.Gateway) (pruned int64) {
	t.Helper()
	v := st.Must(g.Admin.Verify(t.Context(), wire.Verify{}))(t)
	st.Same(t, "problems", strings.Join(v.Problems, "\n"), "")
	return v.Pruned
}

func holding(t testing.TB, g *st.Gateway, text string) string {
	t.Helper()
	return strings.Join(st.Holding(t, g.Options.Store.Dir, []byte(text)), " ")
}

func saying(text string) string { return fmt.Sprintf(`{"repo":"acme/app","text":%q}`, text) }

func TestInputsGoOnlyOnceAPeriodIsSetAndOverAndAreThenInNoFile(t *testing.T) {
	o := st.ParallelOffice(t)
	o.Apply(o.Team("supervisor: lead,", "supervisor: lead, calls_per_minute: 100000,"))
	task := o.Assign("analyst", "Work")
	worker := o.Worker(task)
	for n := range 150 {
		o.Analyst.Expect("ran", "tracker__get_issue", saying(strings.Repeat(marker, 1+n*n*7%1000)))
		if n%20 == 0 {
			worker.Expect("ran", "tracker__get_issue", saying(strings.Repeat("needed", 1+n*20)))
		}
	}
	after(t, o.Gateway, 40)
	o.Apply("retention: {ledger_inputs_days: 41}")
	after(t, o.Gateway, 0)
	st.Same(t, "pruned before their time", intact(t, o.Gateway), 0)
	st.Mentions(t, holding(t, o.Gateway, marker), "data.db")

	o.Analyst.Expect("ran", "tracker__get_issue", saying("recent"))
	after(t, o.Gateway, 2)
	st.Same(t, "files with pruned text", holding(t, o.Gateway, marker), "")
	st.Same(t, "there are free pages", count(t, o.Gateway, "pragma_freelist_count WHERE freelist_count > 50"), 1)
	st.Same(t, "enough were pruned", intact(t, o.Gateway) > 150, true)
	calls := o.Ledger(wire.LedgerFilter{Actor: "analyst"})
	for i, e := range calls {
		kept := e.Task == task || i == len(calls)-1
		st.Same(t, "pruned, and without an input", [2]bool{e.Pruned, e.Input == nil}, [2]bool{!kept, !kept})
		st.Same(t, "what it was", e.Name+" "+e.Targets[0], "tracker__get_issue acme/app")
	}
	ct.As(t, o.Gateway, "auditor").Get("/ledger/" + calls[0].ID).Shows("pruned")
	st.Must(o.Admin.AuditReport(t.Context(), wire.Period{}))(t)

	st.Must(o.Admin.CancelTask(t.Context(), task, ""))(t)
	after(t, o.Gateway, 1)
	st.Same(t, "segments", len(st.Must(filepath.Glob(filepath.Join(o.Options.Store.Dir, "inputs", "*")))(t)), 0)
	o.Analyst.Expect("ran", "tracker__get_issue", saying(strings.Repeat("anew", 5000)))
	intact(t, o.Gateway)
}

func TestAHeldCallIsPrunedOnlyWhenNobodyNeedsIt(t *testing.T) {
	o, ctx := st.ParallelOffice(t), t.Context()
	o.Apply(all)
	after(t, o.Gateway, 0)
	task := o.Assign("analyst", "Work")
	worker, shared := o.Worker(task), saying("shared")
	done, pending := o.Analyst.Hold("tracker__create_issue", shared), worker.Hold("tracker__create_issue", shared)
	denied, inTask := o.Analyst.Hold("tracker__create_issue", saying(marker)), worker.Hold("tracker__create_issue", saying("in a task"))
	unknown := o.Analyst.Hold("tracker__merge", saying("unknown"))
	o.Tracker.Handle("merge", func(*upstreamtest.Request) string { return `{"resultType":"later"}` })
	for _, id := range []string{done, inTask, unknown} {
		st.Must(o.Approve(o.Lead, id))(t)
	}
	st.Must(o.Lead.Deny(ctx, denied, "No"))(t)
	packed := st.Must(o.Core().Holds.Get(denied))(t).Args
	var body []byte
	st.Must(0, o.Core().Store.Reader().DB().QueryRow("SELECT body FROM payloads WHERE digest = ?", packed).Scan(&body))(t)
	pruned := func() (which []bool) {
		for _, id := range []string{done, denied, pending, inTask, unknown} {
			h := o.Show(id)
			st.Same(t, "it has no arguments", h.Args == nil, h.Pruned)
			st.Same(t, "the decision to hold it is pruned", st.Must(o.Admin.Entry(ctx, h.Decision))(t).Pruned, h.Pruned)
			which = append(which, h.Pruned)
		}
		return which
	}
	after(t, o.Gateway, 29)
	st.Same(t, "within the period", fmt.Sprint(pruned()), "[false false false false false]")
	after(t, o.Gateway, 2)
	st.Same(t, "after it", fmt.Sprint(pruned()), "[true true false false false]")
	st.Same(t, "files with the arguments", holding(t, o.Gateway, string(body))+holding(t, o.Gateway, marker), "")

	st.Same(t, "who approved", o.Show(done).DecidedBy, "lead")
	st.Mentions(t, o.Analyst.Call("check_held_call", fmt.Sprintf(`{"id":%q}`, done)).Text(), "is done", "pruned")
	lead := ct.As(t, o.Gateway, "lead")
	lead.Get("/held/"+done).Shows("Approved by lead", "The arguments were pruned")
	st.Same(t, "the call that shares its arguments", st.Must(o.Approve(o.Lead, pending))(t).Status, "done")

	st.Must(o.Lead.Acknowledge(ctx, unknown, "It ran"))(t)
	st.Must(o.Admin.CancelTask(ctx, task, ""))(t)
	after(t, o.Gateway, 31)
	st.Same(t, "in the end", fmt.Sprint(pruned()), "[true true true true true]")
	st.Same(t, "payloads that are not kept for good", count(t, o.Gateway, "payloads WHERE digest NOT IN (SELECT digest FROM payload_uses WHERE owner = '')"), 0)
	lead.Get("/tasks/" + task).Is(200)
	lead.Get("/tasks/" + task + "/changes").Is(200)
	intact(t, o.Gateway)
}

// Without what is kept of the first, a repeat would be a second call that could be approved too.
func TestARepeatFindsAHeldCallThatIsStillNeeded(t *testing.T) {
	o := st.ParallelOffice(t)
	o.Apply("retention: {transcripts_days: 1}")
	after(t, o.Gateway, 0)
	call := func() string {
		o.Analyst.Post(fmt.Sprintf(
			`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"tracker__create_issue","arguments":%s,"_meta":{%q:"1"}}}`, st.InScope, wire.CallIDKey))
		return st.Must(o.Core().Holds.List(holds.Filter{}))(t)[0].ID
	}
	held := call()
	o.Tracker.Handle("create_issue", func(*upstreamtest.Request) string { return `{"resultType":"later"}` })
	st.Same(t, "its status", st.Must(o.Approve(o.Lead, held))(t).Status, "unknown")
	after(t, o.Gateway, 2)
	st.Same(t, "the newest held call", call(), held)

	st.Must(o.Lead.Acknowledge(t.Context(), held, "It ran"))(t)
	after(t, o.Gateway, 2)
	st.Same(t, "calls with an id in the end", count(t, o.Gateway, "calls"), 0)
}

func TestTheOldAndNewValuesOfApprovedChangesStay(t *testing.T) {
	t.Parallel()
	w, ctx := st.StartWorkshop(t, standin.Options{}), t.Context()
	w.Apply(all)
	after(t, w.Gateway, 0)
	item := w.Write("task", "Old title", "Text")
	retitle := func(title string) string {
		return w.Analyst.Hold("update_field", fmt.Sprintf(`{"id":%q,"field":"title","value":%q}`, item, title))
	}
	fetchImage := func(width int) string {
		var picture bytes.Buffer
		st.Must(0, png.Encode(&picture, image.NewGray(image.Rect(0, 0, width, 1))))(t)
		w.Tracker.Handle("get_issue", func(*upstreamtest.Request) string {
			return fmt.Sprintf(`{"content":[{"type":"image","mimeType":"image/png","data":%q}]}`, base64.StdEncoding.EncodeToString(picture.Bytes()))
		})
		return regexp.MustCompile(`img-[0-9a-f]+`).FindString(w.Analyst.Call("tracker__get_issue", `{}`).Body)
	}
	denied := retitle("Unwanted title")
	st.Must(w.Lead.Deny(ctx, denied, "No"))(t)
	st.Must(w.Approve(w.Lead, retitle("New title")))(t)
	fetchImage(1)
	illustrated := w.Analyst.Hold("add_image", fmt.Sprintf(`{"id":%q,"image":%q}`, item, fetchImage(2)))
	st.Must(w.Approve(w.Lead, illustrated))(t)
	abandoned := st.Must(w.Core().Holds.Get(retitle("Doubtful title")))(t) // as by a restore, so it may have been approved
	st.Must(0, w.Core().Store.Write(func(tx *store.Tx) error { return w.Core().Holds.Abandon(tx, *abandoned, "", w.Core().Now()) }))(t)
	st.Must(w.Lead.Acknowledge(ctx, abandoned.ID, "It ran"))(t)
	w.Settle(t)
	after(t, w.Gateway, 31)

	change := st.Must(w.Admin.ItemChanges(ctx, wire.ItemRef{ID: item}))(t)[0]
	st.Same(t, "the change", fmt.Sprint(change.Agent, " ", change.Approvals[0].Person, " ", change.Changes[0].Old, " ", change.Changes[0].New), "analyst lead Old title New title")
	st.Mentions(t, change.Note, "pruned")
	st.Same(t, "the approved image", len(st.Must(w.Admin.HeldImages(ctx, illustrated))(t)), 1)
	st.Same(t, "all images", count(t, w.Gateway, "images"), 1)
	auditor := ct.As(t, w.Gateway, "auditor")
	auditor.Get("/held/"+change.HeldID).Shows("pruned", "New")
	auditor.Get("/held/"+abandoned.ID).Shows("pruned", "Doubtful")
	auditor.Get("/held/" + denied).Shows("pruned").Lacks("Unwanted")
	auditor.Get("/ledger/" + w.Show(denied).Decision).Shows("pruned").Lacks("Unwanted")
	intact(t, w.Gateway)
}

// converse has the writer's next run say much and make a call with an id, and then end.
func converse(t *testing.T, c *st.Crew, text string, end wire.RunEnd) {
	t.Helper()
	ctx := t.Context()
	lease := st.Must(client.New(c.URL, c.RunnerToken()).Lease(ctx, wire.LeaseRequest{Harnesses: []string{"builtin"}}))(t)
	run, events := client.New(c.URL, lease.Token), []wire.RunEvent{{Number: 1, Kind: wire.EventInput, Text: text, Through: 1}}
	for n := range int64(200) {
		events = append(events, wire.RunEvent{Number: n + 2, Kind: wire.EventModel, Text: strings.Repeat(text, int(1+n*n%300))})
	}
	st.Must(run.Report(ctx, events...))(t)
	st.NewAgent(t, c.URL, lease.Token).Post(fmt.Sprintf(
		`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"tracker__get_issue","arguments":%s,"_meta":{%q:"1"}}}`, st.InScope, wire.CallIDKey))
	st.Must(0, run.EndRun(ctx, end))(t)
}

func TestChatsAndTranscriptsGiveWayToALineThatSaysSo(t *testing.T) {
	t.Parallel()
	c, ctx := st.StartCrew(t, server.Options{}), t.Context()
	c.Apply(all)
	after(t, c.Gateway, 0)
	chat := st.Must(c.Lead.StartChat(ctx, wire.NewChat{Agent: "writer", Project: "PU", Text: marker}))(t).ID
	converse(t, c, marker, wire.RunEnd{Outcome: wire.RunEnded, Text: marker})
	gaveUp := wire.RunEnd{Outcome: wire.RunFailed, Text: "it gave up"}
	ended := c.Assign("writer", "Ended")
	converse(t, c, marker, gaveUp)
	st.Must(c.Lead.CancelTask(ctx, ended, ""))(t)
	open := c.Assign("writer", "Open")
	converse(t, c, "needed", gaveUp)
	st.Same(t, "calls with an id", count(t, c.Gateway, "calls"), 3)

	after(t, c.Gateway, 31)
	st.Same(t, "files with pruned text", holding(t, c.Gateway, marker), "")
	st.Same(t, "calls with an id that are left", count(t, c.Gateway, "calls"), 1)
	for id, want := range map[string]int{chat: 1, ended: 1, open: 201} {
		events := st.Must(c.Lead.Transcript(ctx, id))(t).Events
		st.Same(t, "events", len(events), want)
		st.Same(t, "it says pruned", strings.Contains(events[0].Text, "pruned"), want == 1)
	}
	shown := st.Must(c.Lead.Task(ctx, chat, wire.TaskWait{}))(t)
	st.Same(t, "the chat", fmt.Sprint(shown.Status, " ", shown.Title, " ", len(shown.Messages)), "cancelled Pruned chat 1")
	st.Mentions(t, c.Task(ended).Messages[0].Text, "Ended")
	lead := ct.As(t, c.Gateway, "lead")
	lead.Get("/chats/" + chat).Shows("was pruned")
	lead.Get("/tasks/" + ended + "/transcript").Shows("was pruned")
	intact(t, c.Gateway)
}

func TestAClockThatLeapsAheadPrunesNothingEarly(t *testing.T) {
	o := st.ParallelOffice(t)
	o.Apply("retention: {ledger_inputs_days: 30, tokens_days: 30}")
	after(t, o.Gateway, 0)
	token := st.Must(o.Admin.CreateToken(t.Context(), wire.NewToken{Holder: wire.Holder{Person: "member"}}))(t)
	st.Must(o.Admin.RevokeToken(t.Context(), token.ID))(t)
	inputs, tokens := count(t, o.Gateway, "inputs"), count(t, o.Gateway, "tokens")
	o.Advance(3650 * day)
	for range 24 {
		st.Must(0, retention.Prune(t.Context(), o.Core(), time.Hour))(t)
	}
	st.Same(t, "inputs and tokens", [2]int{count(t, o.Gateway, "inputs"), count(t, o.Gateway, "tokens")}, [2]int{inputs, tokens})

	o.Advance(-3650 * day)
	o.Freeze()
	after(t, o.Gateway, 31)
	st.Same(t, "inputs while frozen", count(t, o.Gateway, "inputs"), inputs)
	st.Must(o.Admin.ConfirmRestore(t.Context(), wire.Confirmation{Roster: o.Core().Roster().Revision}))(t)
	after(t, o.Gateway, 0)
	st.Same(t, "inputs and tokens in the end", [2]int{count(t, o.Gateway, "inputs"), len(o.Core().Store.Tokens())}, [2]int{1, tokens - 1})
}

func TestNoFollowerMissesAnEvent(t *testing.T) {
	t.Parallel()
	s := st.Must(store.Open(store.Options{Dir: t.TempDir()}))(t)
	defer s.Close()
	spent := func(statement string) (last int64) {
		st.Must(0, s.Write(func(tx *store.Tx) error {
			_, err := tx.SQL.Exec(statement)
			return err
		}))(t)
		_, last, err := s.SpentEvents()
		return st.Must(last, err)(t)
	}
	st.Same(t, "before the mirror has read any", spent("INSERT INTO events SELECT NULL, '', '', '' FROM json_each('[' || replace(hex(zeroblob(10499)), '00', '0,') || '0]')"), 0)
	st.Same(t, "when it has read some", spent("UPDATE mirror_position SET event = 300"), 300)
	for range s.Follow(t.Context(), 100) {
		st.Same(t, "with a slow follower", spent("UPDATE mirror_position SET event = 10500"), 100)
		break
	}
	st.Same(t, "all but the newest", spent("SELECT 1"), 500)
}

func TestAPeriodIsAWholeNumberOfDays(t *testing.T) {
	for _, period := range []string{"-1", "1.5", "30d", "999999"} {
		_, err := roster.Parse("team.yaml", []byte("retention:\n  chats_days: "+period))
		st.Mentions(t, fmt.Sprint(err), "team.yaml:2", "chats_days")
	}
}

func BenchmarkCallsDuringPruning(b *testing.B) {
	o := st.StartOffice(b, server.Options{}) // its clock stands still
	o.Apply(o.Team("supervisor: lead,", "supervisor: lead, calls_per_minute: 100000000,"))
	o.FillLedger(100_000, 1000, o.Core().Now())
	o.Advance(31 * day)
	call := func() { o.Analyst.Expect("ran", "tracker__get_issue", st.InScope) }
	b.Run("none", func(b *testing.B) { st.Latencies(b, call) })
	b.Run("a backlog", func(b *testing.B) {
		o.Apply(all)
		ctx, stop := context.WithCancel(b.Context())
		done := make(chan error)
		go func() { done <- retention.Prune(ctx, o.Core(), 0) }()
		st.Latencies(b, call)
		if stop(); <-done == nil {
			b.Fatal("the backlog ran out; use a shorter -benchtime")
		}
		left := count(b, o.Gateway, "inputs JOIN ledger USING (id) WHERE actor = 'filler'")
		b.ReportMetric(float64(100_000-left)/b.Elapsed().Seconds(), "pruned/s")
	})
}
