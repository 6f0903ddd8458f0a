package api_test

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"remit/gateway/client"
	st "remit/gateway/server/servertest"
	"remit/gateway/upstream/upstreamtest"
	"remit/gateway/wire"
	"remit/polarion/standin"
)

// Who may perform an operation under the stock bundle.
const (
	admins     = "admin"
	guardians  = "admin security"
	overseers  = "admin security auditor"
	deciders   = "lead deputy"
	withinPU   = "admin security auditor lead deputy member"
	askers     = "admin lead deputy member"
	supervised = "admin security lead deputy"
)

// things are what the operations act on. They are all in the project PU.
type things struct {
	toApprove, toDeny, toEdit, unknown                               wire.Held
	standing, token, review                                          string
	asking, submitted, sentBack, locked, changing, chat, run, memory string // ids
	change                                                           wire.Held
	sandboxed                                                        string
	freeze                                                           func() int64 // may be nil
}

// An operation is tried through the client.
type operation struct {
	id, allowed string
	recorded    bool // when it is allowed
	try         func(*client.Client) string
}

// operations are in an order in which one person can perform them all.
func operations(ctx context.Context, x things) []operation {
	engagement := func(verb string) func(*client.Client) string {
		return func(c *client.Client) string { return st.Answer(c.MoveEngagement(ctx, "analyst", "PU", verb)) }
	}
	inPU := wire.LedgerFilter{Project: "PU"}
	return []operation{
		{"list-held", withinPU, false, func(c *client.Client) string { return st.Answer(c.HeldCalls(ctx, wire.HeldFilter{Project: "PU"})) }},
		{"get-held", withinPU, false, func(c *client.Client) string { return st.Answer(c.Held(ctx, x.toDeny.ID)) }},
		{"get-held-images", withinPU, false, func(c *client.Client) string { return st.Answer(c.HeldImages(ctx, x.toDeny.ID)) }},
		{"approve-held", deciders, true, func(c *client.Client) string {
			return st.Answer(c.Approve(ctx, x.toApprove.ID, wire.Approve{Digest: x.toApprove.Digest}))
		}},
		{"deny-held", deciders, true, func(c *client.Client) string { return st.Answer(c.Deny(ctx, x.toDeny.ID, "no")) }},
		{"edit-held", deciders, true, func(c *client.Client) string {
			return st.Answer(c.EditHeld(ctx, x.toEdit.ID, wire.HeldEdit{Digest: x.toEdit.Digest, Wording: wire.Wording{"/title": "Mine"}}))
		}},
		{"acknowledge-held", deciders, true, func(c *client.Client) string { return st.Answer(c.Acknowledge(ctx, x.unknown.ID, "It ran")) }},
		{"list-standing", withinPU, false, func(c *client.Client) string { return st.Answer(c.Standing(ctx, "PU")) }},
		{"revoke-standing", supervised, true, func(c *client.Client) string { return st.Answer(c.RevokeStanding(ctx, x.standing)) }},

		{"list-tasks", withinPU, false, func(c *client.Client) string { return st.Answer(c.Tasks(ctx, wire.TaskFilter{Project: "PU"})) }},
		{"create-task", askers, true, func(c *client.Client) string {
			return st.Answer(c.CreateTask(ctx, wire.NewTask{Agent: "analyst", Project: "PU", Title: "Work"}))
		}},
		{"get-task", withinPU, false, func(c *client.Client) string { return st.Answer(c.Task(ctx, x.asking, wire.TaskWait{})) }},
		{"answer-task", deciders, true, func(c *client.Client) string {
			return st.Answer(c.Answer(ctx, x.asking, wire.Answer{Question: "q1", Text: "Yes"}))
		}},
		{"comment-on-task", deciders + " member", true, func(c *client.Client) string { return st.Answer(c.Comment(ctx, x.submitted, "Noted")) }},
		{"approve-task", deciders, true, func(c *client.Client) string { return st.Answer(c.ApproveTask(ctx, x.submitted, 1)) }},
		{"send-back-task", deciders, true, func(c *client.Client) string {
			return st.Answer(c.SendBack(ctx, x.sentBack, wire.TaskReview{Submission: 1, Feedback: "More"}))
		}},
		{"cancel-task", supervised, true, func(c *client.Client) string { return st.Answer(c.CancelTask(ctx, x.asking, "")) }},
		{"get-changes", withinPU, false, func(c *client.Client) string { return st.Answer(c.ChangeSet(ctx, x.changing)) }},
		{"review-changes", deciders, true, func(c *client.Client) string {
			return st.Answer(c.ReviewChanges(ctx, x.changing, wire.HeldDecision{ID: x.change.ID, Note: "No"}))
		}},
		{"get-scope-options", deciders, true, func(c *client.Client) string { return st.Answer(c.ScopeOptions(ctx, x.locked, "tracker")) }},
		{"list-runs", withinPU, false, func(c *client.Client) string { return st.Answer(c.Runs(ctx, x.asking)) }},
		{"get-run", withinPU, false, func(c *client.Client) string { return st.Answer(c.Run(ctx, x.run)) }},
		{"get-transcript", deciders + " auditor", true, func(c *client.Client) string { return st.Answer(c.Transcript(ctx, x.asking)) }},
		{"start-chat", askers, true, func(c *client.Client) string {
			return st.Answer(c.StartChat(ctx, wire.NewChat{Agent: "analyst", Project: "PU", Text: "Hello"}))
		}},
		{"list-chats", askers, false, func(c *client.Client) string { return st.Answer(c.Chats(ctx, wire.TaskFilter{Project: "PU"})) }},
		{"take-proposal", "lead", true, func(c *client.Client) string { return st.Answer(c.TakeProposal(ctx, x.chat, 1)) }},
		{"list-memories", withinPU, false, func(c *client.Client) string { return st.Answer(c.Memories(ctx, wire.MemoryFilter{Project: "PU"})) }},
		{"approve-memory", deciders, true, func(c *client.Client) string { return st.Answer(c.ApproveMemory(ctx, x.memory, wire.MemoryEdit{})) }},
		{"reject-memory", deciders + " security", true, func(c *client.Client) string { return st.Answer(c.RejectMemory(ctx, x.memory)) }},

		{"list-sandboxes", guardians, false, func(c *client.Client) string { return st.Answer(c.Sandboxes(ctx)) }},
		{"stop-sandbox", guardians, true, func(c *client.Client) string { return st.Answer(c.StopSandbox(ctx, x.sandboxed)) }},
		{"remove-sandbox", admins, true, func(c *client.Client) string { return st.Answer(c.RemoveSandbox(ctx, x.sandboxed)) }},

		{"preflight", overseers, false, func(c *client.Client) string { return st.Answer(c.Preflight(ctx)) }},
		{"list-receivers", overseers, false, func(c *client.Client) string { return st.Answer(c.Receivers(ctx)) }},
		{"test-notifications", admins, true, func(c *client.Client) string { return st.Answer(c.TestNotifications(ctx, wire.TestNotice{})) }},

		{"get-roster", overseers, false, func(c *client.Client) string { return st.Answer(c.Roster(ctx, wire.Active)) }},
		{"apply", admins, true, func(c *client.Client) string {
			return st.Answer(c.Apply(ctx, wire.Apply{}, []byte("agents: [{id: intern}]")))
		}},
		{"list-agents", overseers, false, func(c *client.Client) string { return st.Answer(c.Agents(ctx)) }},
		{"retire-agent", guardians, true, func(c *client.Client) string { return st.Answer(c.MoveAgent(ctx, "analyst", "retire")) }},
		{"restore-agent", admins, true, func(c *client.Client) string { return st.Answer(c.MoveAgent(ctx, "analyst", "restore")) }},
		{"list-engagements", withinPU, false, func(c *client.Client) string { return st.Answer(c.Engagements(ctx, "PU")) }},
		{"edit-engagement", admins, true, func(c *client.Client) string {
			return st.Answer(c.EditEngagement(ctx, "analyst", "PU", wire.EngagementEdit{CallsPerMinute: new(9), Deputies: new([]string{})}))
		}},
		{"pause-engagement", supervised, true, engagement("pause")},
		{"resume-engagement", admins + " " + deciders, true, engagement("resume")},
		{"end-engagement", admins + " " + deciders, true, engagement("end")},
		{"rehire-engagement", admins, true, engagement("rehire")},

		{"list-connections", overseers, false, func(c *client.Client) string { return st.Answer(c.Connections(ctx)) }},
		{"review-connection", guardians, true, func(c *client.Client) string { return st.Answer(c.Review(ctx, "tracker")) }},
		{"accept-connection", guardians, true, func(c *client.Client) string { return st.Answer(c.Accept(ctx, "tracker", x.review)) }},
		{"disable-connection", guardians, true, func(c *client.Client) string { return st.Answer(c.MoveConnection(ctx, "tracker", "disable")) }},
		{"disconnect-connection", guardians, true, func(c *client.Client) string { return st.Answer(c.MoveConnection(ctx, "signed", "disconnect")) }},
		{"enable-connection", admins, true, func(c *client.Client) string { return st.Answer(c.MoveConnection(ctx, "tracker", "enable")) }},

		{"set-secret", admins, true, func(c *client.Client) string { return st.Answer(c.SetSecret(ctx, "key", "value")) }},
		{"list-secrets", overseers, false, func(c *client.Client) string { return st.Answer(c.Secrets(ctx)) }},
		{"delete-secret", admins, true, func(c *client.Client) string { return st.Answer(c.DeleteSecret(ctx, "key")) }},
		{"create-token", admins, true, func(c *client.Client) string {
			return st.Answer(c.CreateToken(ctx, wire.NewToken{Holder: wire.Holder{Person: "lead"}}))
		}},
		{"create-password-link", admins, true, func(c *client.Client) string { return st.Answer(c.PasswordLink(ctx, "lead")) }},
		{"list-tokens", overseers, false, func(c *client.Client) string { return st.Answer(c.Tokens(ctx)) }},
		{"revoke-token", guardians, true, func(c *client.Client) string { return st.Answer(c.RevokeToken(ctx, x.token)) }},

		{"set-up-polarion", admins, true, func(c *client.Client) string {
			return st.Answer(c.SetUpPolarion(ctx, wire.Setup{Projects: []string{"PU"}}))
		}},
		{"apply-from-polarion", admins, true, func(c *client.Client) string { return st.Answer(c.ApplyFromPolarion(ctx, wire.FromPolarion{})) }},
		{"get-polarion-status", overseers, false, func(c *client.Client) string { return st.Answer(c.PolarionStatus(ctx)) }},

		{"list-ledger", withinPU, false, func(c *client.Client) string { return st.Answer(c.Entries(ctx, inPU, 50)) }},
		{"get-decision", withinPU, false, func(c *client.Client) string { return st.Answer(c.Entry(ctx, x.toDeny.Decision)) }},
		{"export-ledger", overseers, true, func(c *client.Client) string { return st.Answer(exported(ctx, c, inPU)) }},
		{"stream-ledger", overseers, true, func(c *client.Client) string {
			return st.Answer(0, c.Stream(ctx, wire.StreamFrom{Once: true}, func([]byte, string) error { return nil }))
		}},
		{"checkpoint", overseers, false, func(c *client.Client) string { return st.Answer(c.Checkpoint(ctx)) }},
		{"verify-ledger", overseers, false, func(c *client.Client) string { return st.Answer(c.Verify(ctx, wire.Verify{})) }},
		{"audit-item", withinPU, false, func(c *client.Client) string {
			return st.Answer(c.ItemChanges(ctx, wire.ItemRef{ID: "PU-1", Project: "PU"}))
		}},
		{"audit-report", overseers, true, func(c *client.Client) string { return st.Answer(c.AuditReport(ctx, wire.Period{})) }},

		{"backup", admins, true, func(c *client.Client) string { return st.Answer(c.Backup(ctx, io.Discard)) }},
		{"rotate-key", admins, true, func(c *client.Client) string { return st.Answer(c.RotateKey(ctx)) }},
		{"get-restore", overseers, false, func(c *client.Client) string { return st.Answer(c.Recovery(ctx)) }},

		{"get-policy-status", overseers, false, func(c *client.Client) string { return st.Answer(c.PolicyStatus(ctx)) }},
		{"get-history", overseers, false, func(c *client.Client) string { return st.Answer(c.History(ctx)) }},
		{"get-bundle", overseers, false, func(c *client.Client) string { return st.Answer(c.Bundle(ctx, wire.Active)) }},
		{"rollback", guardians, true, func(c *client.Client) string { return st.Answer(c.Rollback(ctx, wire.Rollback{})) }},
		{"confirm-restore", admins, true, func(c *client.Client) string {
			var confirmation wire.Confirmation
			if x.freeze != nil {
				confirmation.Roster = x.freeze()
			}
			return st.Answer(c.ConfirmRestore(ctx, confirmation))
		}},
	}
}

func exported(ctx context.Context, c *client.Client, f wire.LedgerFilter) (entries int, err error) {
	export, err := c.Export(ctx, f, false)
	if err != nil {
		return 0, err
	}
	defer export.Close()
	for _, err = range client.ReadEntries(export) {
		entries++
	}
	return entries, err
}

func addPolarion(t *testing.T, o *st.Office) {
	server := st.Must(standin.New(standin.Options{}))(t)
	server.AddProject("PU", "Pump", "PU")
	server.AddUser("service", "Remit", "admin")
	web := httptest.NewServer(server)
	t.Cleanup(web.Close)
	st.Must(o.Admin.SetSecret(t.Context(), "service", server.Token("service")))(t)
	o.Apply(fmt.Sprintf("polarion: {url: %q, secret: service}", web.URL))
}

func prepare(t *testing.T, o *st.Office) things {
	ctx := t.Context()
	addPolarion(t, o)
	o.Apply(`notifications: {webhooks: [{id: chat, url: "http://127.0.0.1:1", secret: unset}]}`)
	o.Apply(fmt.Sprintf("connections: [{id: signed, url: %q, oauth: {grant: authorization_code}}]", o.Tracker.URL))
	o.Site("") // so that there is a bundle to roll back from
	o.Tracker.Handle("create_issue", func(*upstreamtest.Request) string { return `{"resultType":"later"}` })
	x := things{
		unknown:   st.Must(o.Always(o.Lead, o.Analyst.Hold("tracker__create_issue", st.InScope)))(t),
		toEdit:    o.Show(o.Analyst.Hold("tracker__merge", `{"repo":"acme/app","title":"Theirs"}`)),
		toApprove: o.Show(o.Analyst.Hold("tracker__merge", st.InScope)),
		toDeny:    o.Show(o.Analyst.Hold("tracker__merge", `{"repo":"acme/app","force":true}`)),
		standing:  o.Core().Roster().Roster.Standing[0].ID,
		token:     st.Must(o.Admin.CreateToken(ctx, wire.NewToken{Holder: wire.Holder{Agent: "analyst", Project: "PU"}}))(t).ID,
		review:    st.Must(o.Admin.Review(ctx, "tracker"))(t).Digest,
	}
	addTasks(t, o, &x)
	x.sandboxed = addSandbox(t, o)
	return x
}

func addTasks(t *testing.T, o *st.Office, x *things) {
	ctx := t.Context()
	o.Apply(`
providers: [{id: maker, format: google, models: {small: {input_usd: 1, output_usd: 1}}}]
skills: [{id: working, approved: true, tools: [ask_human, submit_for_approval]}]
agents: [{id: writer, model: "maker:small", skills: [working], connections: [tracker]}]
engagements: [{agent: writer, project: PU, supervisor: lead, deputies: [deputy], budget_usd: 1, connections: {tracker: {}}}]`)
	after := func(verdict, tool, args string) string {
		id := o.Assign("writer", "Work")
		o.Worker(id).Expect(verdict, tool, args)
		return id
	}
	const result = `{"headline":"Done","summary":"All"}`
	x.asking, x.locked = after("ran", "ask_human", `{"questions":["May I?"]}`), after("refuse scope.locked", "tracker__get_issue", st.InScope)
	x.submitted, x.sentBack = after("ran", "submit_for_approval", result), after("ran", "submit_for_approval", result)
	x.changing = o.Assign("analyst", "Work")
	x.change = o.Show(o.Worker(x.changing).Hold("tracker__merge", st.InScope))
	x.chat = st.Must(o.Lead.StartChat(ctx, wire.NewChat{Agent: "analyst", Project: "PU", Text: "Hello"}))(t).ID
	o.Worker(x.chat).Expect("ran", "propose_task", `{"title":"Work","description":"All"}`)
	o.Analyst.Expect("ran", "propose_memory", `{"text":"Be brief."}`)
	x.memory = st.Must(o.Lead.Memories(ctx, wire.MemoryFilter{}))(t)[0].ID
	o.Assign("writer", "Work")
	x.run = st.Must(client.New(o.URL, o.RunnerToken()).Lease(ctx, wire.LeaseRequest{Harnesses: []string{"builtin"}}))(t).Run
}

func TestEachPersonMayDoWhatTheStockBundleSays(t *testing.T) {
	t.Parallel()
	for _, id := range []string{"admin", "security", "auditor", "lead", "deputy", "member", "outsider"} {
		t.Run(id, func(t *testing.T) {
			o := open(t)
			person, ran := client.New(checkedAgainstDocument(t, o), o.Token(wire.Holder{Person: id})), 1
			x := prepare(t, o)
			x.freeze = o.Freeze
			for _, op := range operations(t.Context(), x) {
				before := o.Core().Ledger.Head().ID
				answer, _, _ := strings.Cut(op.try(person), " ")
				for _, e := range st.Must(o.Admin.Entries(t.Context(), wire.LedgerFilter{Actor: id, After: int64(before)}, 9))(t) {
					answer += " " + e.Outcome
				}
				want := "403 refused"
				if slices.Contains(strings.Fields(op.allowed), id) {
					want = map[bool]string{true: "ok done", false: "ok"}[op.recorded]
				}
				if op.id == "edit-held" && want == "ok done" { // the new call is the person's too
					want += " done"
					ran++
				}
				if answer != want {
					t.Errorf("%s: the answer and its records are %q, want %q", op.id, answer, want)
				}
				if op.id == "approve-held" && want == "ok done" {
					ran++
				}
			}
			o.Ran(ran)
		})
	}
}

func TestNoOperationIsOpenWithoutAPersonsToken(t *testing.T) {
	o := open(t)
	all, url := operations(t.Context(), prepare(t, o)), checkedAgainstDocument(t, o)
	tokens := map[string]string{"": "401", "remit_madeup": "401", o.RunnerToken(): "403", o.Token(wire.Holder{Agent: "analyst", Project: "PU"}): "403"}
	before := o.Core().Ledger.Head()
	for token, want := range tokens {
		for _, op := range all {
			st.Same(t, op.id, op.try(client.New(url, token)), want)
		}
	}
	st.Same(t, "the ledger's end", o.Core().Ledger.Head(), before)
	o.Ran(1)
}

func TestTheTableHasEveryOperationOfTheDocument(t *testing.T) {
	o := open(t)
	documented := map[string]bool{}
	for _, route := range readDocument(t, o).routes {
		documented[route.OperationID] = true
	}
	for _, op := range operations(t.Context(), things{}) {
		st.Same(t, op.id+" is documented, and in the table once", documented[op.id], true)
		delete(documented, op.id)
	}
	st.Same(t, "missing from the table", fmt.Sprint(slices.Sorted(maps.Keys(documented))), "[]")
}
