package tasks

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/pocketbase/dbx"

	"remit/gateway/input"
	"remit/gateway/store"
	"remit/gateway/wire"
)

// Run is one turn of an agent's at a task. Its JSON form is stored, so fields are only ever added.
type Run struct {
	ID      string    `json:"id"`
	Task    string    `json:"task"`
	Agent   string    `json:"agent"`
	Project string    `json:"project"`
	Runner  string    `json:"runner"`
	Machine string    `json:"machine,omitzero"` // the digest of the key in the runner's sandbox folder
	Harness string    `json:"harness"`
	Model   string    `json:"model"`
	Terms   Terms     `json:"terms"`    // at its start
	Token   tokenHash `json:"token"`    // of its lease
	First   int64     `json:"decision"` // the ledger's id for the decision to start it
	Started time.Time `json:"started"`

	Outcome wire.Outcome    `json:"outcome,omitzero"`
	Note    string          `json:"note,omitzero"`
	Left    wire.TaskStatus `json:"left,omitzero"`
	Ended   time.Time       `json:"ended,omitzero"`
}

// Caller returns who the run's calls come from.
func (r *Run) Caller() input.Caller {
	return input.Caller{Agent: r.Agent, Project: r.Project, Task: r.Task, Run: r.ID}
}

// Describe returns the run as people see it, but for its usage and calls.
func (r *Run) Describe() wire.Run {
	status := string(r.Outcome)
	if status == "" {
		status = "running"
	}
	return wire.Run{
		ID: r.ID, Status: status, Task: r.Task, Agent: r.Agent, Project: r.Project, Runner: r.Runner, Harness: r.Harness, Model: r.Model,
		Started: r.Started, Ended: r.Ended, Left: string(r.Left), Note: r.Note,
	}
}

// StartRun gives a queued task to a run, whose lease has that token.
func (ts *Tasks) StartRun(tx *store.Tx, r Run, token string) error {
	r.Started, r.Token = ts.now(), hashOf(token)
	err := ts.Update(tx, r.Task, func(t *Task) error {
		if !t.AwaitsRunner() {
			return unfit("task %s is %s, not queued", t.ID, t.Status)
		}
		t.Run, t.Unfinished = r.ID, false
		return nil
	})
	if err != nil {
		return err
	}
	tx.OnCommit(func() { ts.grant(&r) })
	return putRun(tx, &r)
}

// ErrLeaseGone reports a run that has ended, and can do nothing more.
var ErrLeaseGone = errors.New("the run has ended, and its lease is gone")

// CheckLease fails with [ErrLeaseGone] unless a run is live as tx sees it.
func (ts *Tasks) CheckLease(tx *store.Tx, run string) error {
	var live bool
	if err := tx.SQL.QueryRow("SELECT count(*) > 0 FROM runs WHERE id = ? AND live = 1", run).Scan(&live); err != nil || live {
		return err
	}
	return ErrLeaseGone
}

// EndRun ends a live run.
func (ts *Tasks) EndRun(tx *store.Tx, r *Run, end wire.RunEnd) error {
	return ts.Amend(tx, r.Task, func(t *Task) error {
		if t.Run != r.ID {
			return ErrLeaseGone
		}
		return ts.endRun(tx, t, end)
	})
}

// maxLost keeps a task that kills its runner, or that its harness does not read, from being tried for ever.
const maxLost = 5

func (ts *Tasks) endRun(tx *store.Tx, t *Task, end wire.RunEnd) error {
	r, err := load[Run](tx, "run", "SELECT run FROM runs WHERE id = ?", t.Run)
	if err != nil {
		return err
	}
	var progressed bool
	if err := tx.SQL.QueryRow("SELECT coalesce((SELECT run = ? FROM conversations WHERE task = ? ORDER BY number DESC LIMIT 1), 0)", r.ID, t.ID).Scan(&progressed); err != nil {
		return err
	}
	if t.Run, t.Unfinished = "", end.Outcome != wire.RunEnded; progressed {
		t.Lost = 0
	}
	switch end.Outcome {
	case wire.RunEnded:
		if t.Mode == wire.ModeChat {
			t.note(Speaker{Agent: t.Agent}.says(wire.MessageReply, end.Text))
		}
		end.Text = "" // its words are in the transcript, which fewer people may read
		if !progressed && t.HasNews() {
			t.gotNowhere("ended")
		}
	case wire.RunRefused:
		t.Halt = &Halt{Reason: end.Text, Runner: r.Runner, Terms: &r.Terms}
	case wire.RunFailed:
		if t.status() != wire.TaskAwaitingApproval {
			t.stop("its run failed (" + strings.TrimSuffix(end.Text, ".") + ")")
		}
	case wire.RunLost:
		t.gotNowhere("were lost")
	case wire.RunInterrupted, wire.RunCancelled:
	}
	t.settle()
	r.Outcome, r.Note, r.Left, r.Ended = end.Outcome, end.Text, t.Status, ts.now()
	tx.OnCommit(func() { ts.revoke(r) })
	return putRun(tx, r)
}

func (t *Task) gotNowhere(how string) {
	if t.Lost++; t.Lost >= maxLost && t.status() == wire.TaskQueued {
		t.stop(fmt.Sprintf("%d runs in a row %s before they got anywhere", maxLost, how))
	}
}

func putRun(tx *store.Tx, r *Run) error {
	_, err := tx.SQL.Exec("INSERT OR REPLACE INTO runs (id, task, live, decision, run) VALUES (?, ?, ?, ?, ?)", r.ID, r.Task, r.Outcome == "", r.First, encode(r))
	if err != nil {
		return err
	}
	return tx.Emit(store.Event{Kind: store.RunChanged, Subject: r.ID, Project: r.Project})
}

// Run returns the run with that id.
func (ts *Tasks) Run(id string) (*Run, error) {
	found, err := ts.runs(dbx.HashExp{"id": id})
	if err == nil && len(found) == 0 {
		err = fmt.Errorf("run %.40q: %w", id, store.ErrNotFound)
	}
	if err != nil {
		return nil, err
	}
	return found[0], nil
}

// Runs returns a task's runs, oldest first.
func (ts *Tasks) Runs(task string) ([]*Run, error) { return ts.runs(dbx.HashExp{"task": task}) }

func (ts *Tasks) runs(where dbx.Expression) ([]*Run, error) {
	return store.Documents[*Run](ts.store.Reader().Select("run").From("runs").Where(where).OrderBy("decision"))
}
