//go:build !race

package console_test

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"remit/gateway"
	"remit/gateway/holds"
	"remit/gateway/input"
	"remit/gateway/ledger"
	"remit/gateway/policy"
	"remit/gateway/provenance"
	st "remit/gateway/server/servertest"
	"remit/gateway/store"
	"remit/gateway/tasks"
	"remit/gateway/wire"
	"remit/polarion/standin"
)

const (
	yearLong       = 365 * 24 * time.Hour
	decisionsATask = 100
	rareRule       = "site.rare" // refuses one call in 20,000
)

var (
	projects = []string{"PU", "PU", "HR", "VENT", "DIAL", "IMG", "LAB"} // the lead's is the busiest
	agents   = []string{"analyst", "tester", "designer", "reviewer"}
)

// A year is a workshop with a year of work behind it. To be quick, that is not done through the doors:
// a few real calls are recorded, and then copied into the chain for other agents, tasks and times.
type year struct {
	*st.Workshop
	b      *testing.B
	start  time.Time
	random *rand.Rand

	firstTask, firstHold, busyItem string

	read, refusal, creation, update, held, model []*ledger.Row
	hold                                         holds.Hold
	holdArgs                                     *input.Args
	labels                                       map[string]string // of the object that a sample touches, by its changes

	g       *gateway.Gateway // with no doors, while the year is written
	now     time.Time
	last    ledger.ID
	written int
	items   map[string][]string // by project
	inputs  map[*ledger.Row][]ledger.ID
	changes []func(*store.Tx) error
}

func buildYear(b *testing.B, decisions int) *year {
	y := &year{
		Workshop: st.StartWorkshop(b, standin.Options{}), b: b, random: rand.New(rand.NewPCG(1, 1)),
		labels: map[string]string{}, items: map[string][]string{}, inputs: map[*ledger.Row][]ledger.ID{},
	}
	y.hire()
	y.takeSamples()
	y.start = y.Core().Now()
	y.must(y.Stop())
	began := time.Now()
	y.write(decisions)
	y.Advance(yearLong)
	y.Restart()
	st.Same(b, "the chain's problems", strings.Join(st.Must(y.Core().Ledger.Verify(b.Context()))(b).Problems, "; "), "")
	for deadline, left := time.Now().Add(10*time.Minute), int64(1); left > 0; time.Sleep(100 * time.Millisecond) {
		y.must(y.Core().Store.Reader().NewQuery("SELECT max(id) / 4096 - (SELECT count(*) FROM index_blocks) FROM ledger").Row(&left))
		st.Same(b, "the index is made in time", time.Now().Before(deadline), true)
	}
	fmt.Printf("%d decisions and %d tasks were written, verified and indexed in %s\n", y.written, decisions/decisionsATask, time.Since(began).Round(time.Second))
	return y
}

func (y *year) must(errs ...error) {
	y.b.Helper()
	st.Must(0, errors.Join(errs...))(y.b)
}

func (y *year) hire() {
	var team strings.Builder
	team.WriteString(`providers: [{id: maker, format: anthropic, url: "http://127.0.0.1:1", models: {small: {input_usd: 1, output_usd: 4}}}]
people: [{id: other, projects: [HR, VENT, DIAL, IMG, LAB]}]
skills: [{id: engineering, approved: true, instructions: Be thorough., tools: [create_work_item, update_field, ask_human, submit_for_approval]}]
agents:`)
	for _, agent := range agents {
		bot := ""
		if agent == "analyst" || agent == "tester" {
			bot = fmt.Sprintf(", polarion: {user: bot-%s, secret: bot-%[1]s}", agent)
		}
		fmt.Fprintf(&team, "\n  - {id: %s, role: Engineer, model: 'maker:small', skills: [engineering], connections: [tracker]%s}", agent, bot)
	}
	team.WriteString("\nengagements:")
	for _, project := range slices.Compact(slices.Clone(projects)) {
		for _, agent := range agents {
			fmt.Fprintf(&team, "\n  - {agent: %s, project: %s, supervisor: %s, budget_usd: 1000, connections: {tracker: {}}}", agent, project, supervisorOf(project))
		}
	}
	y.Apply(team.String())
}

func supervisorOf(project string) string {
	if project == "PU" {
		return "lead"
	}
	return "other"
}

func (y *year) takeSamples() {
	call := func(want, tool, args string) []*ledger.Row {
		return y.recorded(func() { y.Analyst.Expect(want, tool, args) })
	}
	retitle := func(id string) string {
		return fmt.Sprintf(`{"id":%q,"field":"description","value":"The pump shall raise an alarm within 5 seconds.","remit_reason":"The hazard analysis asks for it."}`, id)
	}
	theirs := y.Write("requirement", "Occlusion alarm", "<p>The pump shall raise an alarm within 10 seconds.</p>")
	y.read = call("ran", "tracker__get_issue", `{"repo":"acme/app","issue":7}`)
	y.refusal = y.recorded(func() { y.Analyst.Call("tracker__delete_repo", `{}`) })
	y.creation = call("ran", "create_work_item", `{"type":"requirement","title":"Air-in-line alarm","description":"The pump shall detect air in the line."}`)
	y.update = call("ran", "update_field", retitle(st.Must(provenance.TouchesBy(y.Core().Store, int64(y.creation[0].ID)))(y.b)[0].ID))
	y.held = y.recorded(func() { st.Must(y.Approve(y.Lead, y.Analyst.Hold("update_field", retitle(theirs))))(y.b) })
	y.hold = *st.Must(y.Core().Holds.Get(y.held[0].Decision.HeldID))(y.b)
	y.holdArgs = st.Must(y.Core().Holds.Args(&y.hold))(y.b)

	model := *y.read[0].Decision // no provider is called, so this one keeps a tool call's input
	model.Kind, model.Name, model.Targets, model.Findings = "model", "maker:small", nil, []policy.Finding{{Rule: "model.own", Reason: "it is the agent's model"}}
	y.model = []*ledger.Row{{Record: ledger.Record{Decision: &model, Outcome: y.read[0].Outcome}, Input: y.read[0].Input}}
}

// recorded returns the decisions that are made while act runs.
func (y *year) recorded(act func()) (rows []*ledger.Row) {
	l := y.Core().Ledger
	after := l.Head().ID
	act()
	y.must(l.Flush())
	for row, err := range l.Read(y.b.Context(), ledger.Filter{After: after, Inputs: true}) {
		rows = append(rows, st.Must(row, err)(y.b))
		for _, touch := range st.Must(provenance.TouchesBy(y.Core().Store, int64(row.ID)))(y.b) {
			y.labels[row.Decision.Changes] = touch.Label
		}
	}
	return rows
}

func (y *year) write(decisions int) {
	s := st.Must(store.Open(y.Options.Store))(y.b)
	y.now = y.start
	y.g = st.Must(gateway.Open(s, gateway.Options{Now: func() time.Time { return y.now }, SyncTimeout: time.Hour}))(y.b)
	y.last = y.g.Ledger.Head().ID
	total := decisions / decisionsATask
	for n := range total {
		y.work(n, total)
		if n%50 == 49 || n == total-1 {
			y.commit()
		}
	}
	y.must(s.Write(func(tx *store.Tx) error {
		_, err := tx.SQL.Exec(`INSERT INTO spend SELECT agent, project, sum(cost) FROM model_calls GROUP BY 1, 2;
			INSERT INTO daily_spend SELECT time / 86400000, project, agent, sum(cost) FROM model_calls GROUP BY 1, 2, 3;
			UPDATE mirror_position SET event = (SELECT max(id) FROM events)`) // as if Polarion had been told of it all
		return err
	}), y.g.Close(), s.Close())
}

// later has a change made with the next commit, at the time that it is now.
func (y *year) later(change func(*store.Tx) error) {
	at := y.now
	y.changes = append(y.changes, func(tx *store.Tx) error { y.now = at; return change(tx) })
}

func (y *year) commit() {
	y.must(y.g.Ledger.Flush())
	st.Same(y.b, "the end of the chain", y.g.Ledger.Head().ID, y.last)
	y.must(y.g.Store.Write(func(tx *store.Tx) error {
		for sample, ids := range y.inputs {
			list := st.Must(json.Marshal(ids))(y.b)
			st.Must(tx.SQL.Exec("INSERT INTO inputs (id, body) SELECT value, ? FROM json_each(?)", sample.Input, string(list)))(y.b)
		}
		for _, change := range y.changes {
			y.must(change(tx))
		}
		return nil
	}))
	clear(y.inputs)
	y.changes = nil
}

// work writes one task with its run and calls. The last fiftieth stay open.
func (y *year) work(n, total int) {
	c := input.Caller{Agent: agents[y.random.IntN(len(agents))], Project: projects[n%len(projects)], Task: store.NewID(), Run: store.NewID()}
	y.now, y.firstTask = y.start.Add(yearLong/time.Duration(total)*time.Duration(n)), cmp.Or(y.firstTask, c.Task)
	person := supervisorOf(c.Project)
	task := &tasks.Task{
		ID: c.Task, Mode: wire.ModeWork, Agent: c.Agent, Project: c.Project, Origin: tasks.FromAPI, Requester: person,
		Title: fmt.Sprintf("Trace hazard H-%d to its requirements", n), Description: "Check that each hazard has a requirement and a test.",
	}
	run := tasks.Run{ID: c.Run, Task: c.Task, Agent: c.Agent, Project: c.Project, Runner: "local", Harness: "builtin", Model: "maker:small", First: int64(y.last)}
	y.later(func(tx *store.Tx) error {
		return cmp.Or(y.g.Tasks.Add(tx, task, tasks.Speaker{Person: person}), y.g.Tasks.StartRun(tx, run, store.NewID()))
	})
	open := n >= total-total/50
	for end := (n + 1) * decisionsATask; y.written < end; {
		y.call(c, open && n%3 == 0, end-y.written)
	}
	y.later(func(tx *store.Tx) error { return y.finish(tx, &run, open, n) })
}

func (y *year) finish(tx *store.Tx, run *tasks.Run, open bool, n int) error {
	err := y.g.Tasks.Update(tx, run.Task, func(t *tasks.Task) error {
		switch t.Read(t.Messages); {
		case open && n%3 == 1:
			return t.Ask([]wire.Question{{Text: "Which standard applies?", Options: []string{"IEC 60601", "IEC 62304"}}})
		case len(t.Held) == 0:
			t.Submit("All hazards are traced", "Each hazard now has a requirement and a test.", nil)
		}
		return nil
	})
	if err := cmp.Or(err, y.g.Tasks.EndRun(tx, run, wire.RunEnd{Outcome: wire.RunEnded})); err != nil || open {
		return err
	}
	return y.g.Tasks.Update(tx, run.Task, func(t *tasks.Task) error { return t.Approve(tasks.Speaker{Person: t.Requester}, t.Submissions) })
}

// call writes one call, of at most so many decisions.
func (y *year) call(c input.Caller, leavePending bool, room int) {
	y.now = y.now.Add(time.Second)
	switch dice := y.random.IntN(1000); {
	case dice < 300:
		id, at := y.copy(y.model[0], c, nil), y.now.UnixMilli()
		y.later(func(tx *store.Tx) error {
			_, err := tx.SQL.Exec(`INSERT INTO model_calls (decision, time, agent, project, task, run, model, open, cost, input, output)
				VALUES (?, ?, ?, ?, ?, ?, 'maker:small', 0, 12000, 10000, 500)`, id, at, c.Agent, c.Project, c.Task, c.Run)
			return err
		})
	case dice < 330 || len(y.items[c.Project]) == 0:
		o := provenance.Object{Project: c.Project, ID: fmt.Sprint(c.Project, "-", 100+len(y.items[c.Project]))}
		y.items[c.Project], y.busyItem = append(y.items[c.Project], o.ID), cmp.Or(y.busyItem, o.ID)
		y.later(func(tx *store.Tx) error {
			return provenance.Add(tx, o, provenance.Made{Agent: c.Agent, Content: store.Digest([]byte(o.ID))})
		})
		y.touch(y.creation[0], c, o.ID, nil)
	case dice < 380:
		y.touch(y.update[0], c, y.someItem(c.Project), nil)
	case dice < 395 && room >= len(y.held):
		y.holdCall(c, leavePending)
	case dice < 410:
		y.copy(y.refusal[0], c, func(d *ledger.Decision) {
			if y.random.IntN(300) == 0 {
				d.Findings = []policy.Finding{{Rule: rareRule, Reason: "it is rarely refused"}}
			}
		})
	default:
		y.copy(y.read[0], c, nil)
	}
}

// someItem returns a recent item, or now and then the first of all, which so gets a long history.
func (y *year) someItem(project string) string {
	items := y.items[project]
	if items[0] == y.busyItem && y.random.IntN(10) == 0 {
		return y.busyItem
	}
	return items[max(len(items)-1-y.random.IntN(10), 0)]
}

func (y *year) touch(sample *ledger.Row, c input.Caller, item string, edit func(*ledger.Decision)) {
	touch := provenance.Touch{Object: provenance.Object{Project: c.Project, ID: item}, Label: y.labels[sample.Decision.Changes]}
	touch.Decision = int64(y.copy(sample, c, edit))
	y.later(func(tx *store.Tx) error { return provenance.AddTouch(tx, touch) })
}

func (y *year) holdCall(c input.Caller, leavePending bool) {
	h, person := y.hold, supervisorOf(c.Project)
	h.ID, h.Caller, h.Created = store.NewID(), c, y.now
	h.Definition += h.ID // so that no two are the same call
	h.Digest, y.firstHold = st.Must(h.DigestWith(y.holdArgs))(y.b), cmp.Or(y.firstHold, h.ID)
	ofHold := func(d *ledger.Decision) {
		if d.HeldID = h.ID; d.DecidedBy != nil {
			d.DecidedBy = []string{person}
		}
	}
	h.Decision = int64(y.copy(y.held[0], c, ofHold))
	if leavePending {
		h.Status, h.Approvals, h.Ended, h.Expires, h.Result = holds.Pending, nil, time.Time{}, time.Time{}, ""
	} else {
		y.now = y.now.Add(time.Duration(y.random.ExpFloat64() * float64(10*time.Minute)))
		h.Approvals, h.Ended = []holds.Approval{{Person: person, Time: y.now}}, y.now
		y.copy(y.held[1], input.Caller{Person: person, Project: c.Project}, ofHold)
		y.touch(y.held[2], c, y.someItem(c.Project), ofHold)
	}
	y.later(func(tx *store.Tx) error { return y.g.Holds.Add(tx, &h, store.NewPayload(y.holdArgs.JSON())) })
}

// copy appends a sample's decision, and its outcome if it has one, as made now by a caller.
func (y *year) copy(sample *ledger.Row, c input.Caller, edit func(*ledger.Decision)) ledger.ID {
	d := *sample.Decision
	if d.Time, d.Actor, d.Project, d.Task, d.Run = y.now, c.Actor(), c.Project, c.Task, c.Run; edit != nil {
		edit(&d)
	}
	y.g.Ledger.Post(ledger.Entry{Record: ledger.Record{Decision: &d}})
	y.last, y.written = y.last+1, y.written+1
	id := y.last
	if y.inputs[sample] = append(y.inputs[sample], id); sample.Outcome != nil {
		outcome := *sample.Outcome
		outcome.Of, outcome.Time, y.last = id, y.now, y.last+1
		y.g.Ledger.Post(ledger.Entry{Record: ledger.Record{Outcome: &outcome}})
	}
	return id
}
