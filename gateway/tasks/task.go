// Package tasks keeps the work that agents are given, and their runs at it.
//
// A task has no table of moves. It holds what it is waiting for (questions, a
// submission, held calls, sub-tasks, unread messages, a live run), and its status
// follows from that in one function, [Task.status]. Every change is made in a
// transaction together with the messages that it gives rise to, so whatever is
// killed, no answer or decision is lost, and no task is left waiting for nothing.
//
// The package asks no policy and runs nothing.
package tasks

import (
	"slices"
	"time"

	"remit/gateway/input"
	"remit/gateway/wire"
)

// How a task was asked for.
const (
	FromAPI        = "api"
	FromPolarion   = "polarion"
	FromDelegation = "delegation"
)

// Task is a task or a chat. Its JSON form is stored, so fields are only ever added.
type Task struct {
	ID          string          `json:"id"`
	Status      wire.TaskStatus `json:"status"`
	Version     int             `json:"version"`
	Mode        string          `json:"mode"`
	Agent       string          `json:"agent"`
	Project     string          `json:"project"`
	Title       string          `json:"title"`
	Description string          `json:"description,omitzero"`
	Origin      string          `json:"origin"`
	Requester   string          `json:"requester"` // the person who asked for it, or for the task at the top
	Item        string          `json:"item,omitzero"`
	Outside     bool            `json:"outside,omitzero"` // an outside client does the work, not a runner
	Taken       bool            `json:"taken,omitzero"`   // a token has been made for one
	Created     time.Time       `json:"created"`
	Updated     time.Time       `json:"updated"`
	Note        string          `json:"note,omitzero"` // why it was cancelled

	// As a sub-task.
	Parent     string   `json:"parent,omitzero"`
	Delegators []string `json:"delegators,omitempty"`
	After      string   `json:"after,omitzero"`
	Blocked    bool     `json:"blocked,omitzero"`
	Escalated  bool     `json:"escalated,omitzero"`  // its delegator has left its questions to a person
	Answers    int      `json:"answers,omitzero"`    // from its delegator
	SendBacks  int      `json:"send_backs,omitzero"` // by its delegator

	// As a delegator.
	Subtasks   []Subtask `json:"subtasks,omitempty"` // the open ones
	Delegated  int       `json:"delegated,omitzero"`
	FollowUps  int       `json:"follow_ups,omitzero"`
	HasResults bool      `json:"has_results,omitzero"`

	Questions   []wire.Question  `json:"questions,omitempty"`
	Asked       int              `json:"asked,omitzero"`
	Submission  *wire.Submission `json:"submission,omitzero"`
	Submissions int              `json:"submissions,omitzero"`
	Held        []string         `json:"held,omitempty"`
	Proposals   []wire.Proposal  `json:"proposals,omitempty"`

	Run        string `json:"run,omitzero"`        // the live one
	Unfinished bool   `json:"unfinished,omitzero"` // its last run was cut short
	Lost       int    `json:"lost,omitzero"`       // runs in a row that got nowhere
	Nudged     bool   `json:"nudged,omitzero"`     // since anyone last spoke to it
	Halt       *Halt  `json:"halt,omitzero"`

	WaitingSince time.Time `json:"waiting_since,omitzero"` // see [Task.Waits]

	// Numbers of messages.
	Messages     int64 `json:"messages"`
	Seen         int64 `json:"seen,omitzero"`
	LastNews     int64 `json:"last_news,omitzero"` // the last that is worth a run by itself
	LastDecision int64 `json:"last_decision,omitzero"`

	unsaved []wire.Message
}

// Subtask is what a task needs to know of one that it delegated.
type Subtask struct {
	ID    string `json:"id"`
	Waits bool   `json:"waits,omitzero"` // for its delegator's answer or review
}

// Halt says why the policy stopped a task.
type Halt struct {
	Reason string `json:"reason"`
	Runner string `json:"runner,omitzero"` // whose run was refused
	// Terms is set if a run had started and was then refused its model. Another
	// would be refused as well, until the terms change.
	Terms *Terms `json:"terms,omitzero"`
}

// Terms names the roster and the bundle that are in force.
type Terms struct {
	Roster int64  `json:"roster"`
	Bundle string `json:"bundle"`
}

// idle is the status of a task that has nothing to wait for and nothing new to work on. It is never stored.
const idle wire.TaskStatus = ""

func (t *Task) status() wire.TaskStatus {
	switch {
	case !t.Status.Open():
		return t.Status
	case t.Blocked:
		return wire.TaskBlocked
	case t.Submission != nil:
		return wire.TaskAwaitingApproval
	case len(t.Questions) > 0:
		return wire.TaskWaitingInput
	case t.Run != "":
		return wire.TaskRunning
	case t.Halt != nil:
		return wire.TaskPaused
	case t.Outside && !t.Taken, !t.Outside && (t.Unfinished || t.HasNews()):
		return wire.TaskQueued
	case len(t.Held) > 0:
		return wire.TaskWaitingChanges
	case len(t.Subtasks) > 0 && !slices.ContainsFunc(t.Subtasks, func(s Subtask) bool { return s.Waits }):
		return wire.TaskWaitingSubtasks
	case t.Outside:
		return wire.TaskRunning
	case t.Mode == wire.ModeChat:
		return wire.TaskWaitingInput
	default:
		return idle
	}
}

// HasNews reports whether the agent has unread messages that are worth a turn.
// Decisions are only when all are in, so a change set resumes it once.
func (t *Task) HasNews() bool {
	return t.LastNews > t.Seen || t.LastDecision > t.Seen && len(t.Held) == 0
}

// settle brings the status up to date. An idle agent is nudged once, and after that a person is asked.
func (t *Task) settle() {
	if t.status() == idle {
		if t.Nudged {
			t.stop("it ended its turn twice without submitting, asking or waiting")
		} else {
			t.tell(wire.Message{Kind: wire.MessageNudge, Text: t.nudge()})
			t.Nudged = true
		}
	}
	t.Status = t.status()
}

func (t *Task) nudge() string {
	if i := slices.IndexFunc(t.Subtasks, func(s Subtask) bool { return s.Waits }); i >= 0 {
		return "Sub-task " + t.Subtasks[i].ID + " waits for you. Use answer_teammate or review_subtask."
	}
	return "You stopped, but the task is still open. Go on with it, or call submit_for_approval if it is finished, or ask_human if you cannot."
}

// AwaitsRunner reports whether a run could start.
func (t *Task) AwaitsRunner() bool { return t.Status == wire.TaskQueued && !t.Outside }

// Delegator returns the agent that delegated the task, or "".
func (t *Task) Delegator() string {
	if len(t.Delegators) == 0 {
		return ""
	}
	return t.Delegators[len(t.Delegators)-1]
}

// Reviewer returns the delegating agent while that is to answer or review, and otherwise "".
func (t *Task) Reviewer() string {
	if t.Status.Open() && (t.Submission != nil || !t.Escalated && slices.ContainsFunc(t.Questions, isAgents)) {
		return t.Delegator()
	}
	return ""
}

// isAgents reports whether the agent asked a question, and not the gateway.
func isAgents(q wire.Question) bool { return q.Connection == "" && !q.Stopped }

// NeedsPerson reports whether anything in the task waits that no agent can decide.
func (t *Task) NeedsPerson() bool {
	switch {
	case !t.Status.Open() || t.Mode == wire.ModeChat:
		return false
	case t.Status == wire.TaskPaused, t.Status == wire.TaskQueued && t.Outside, len(t.Held) > 0 && t.Run == "":
		return true
	case t.Reviewer() != "":
		return slices.ContainsFunc(t.Questions, func(q wire.Question) bool { return !isAgents(q) })
	default:
		return t.Submission != nil || len(t.Questions) > 0
	}
}

// Waits reports whether the task waits for a person, or for a teammate in whose place a person could decide.
func (t *Task) Waits() bool { return t.NeedsPerson() || t.Reviewer() != "" }

// Facts describes the task to the policy.
func (t *Task) Facts() *input.Work {
	return &input.Work{
		Outside: t.Outside, Mode: t.Mode, Open: t.Status.Open(), Agent: t.Agent, Project: t.Project, CreatedBy: t.Requester, Origin: t.Origin,
		Blocked: t.Blocked, Submitted: t.Submission != nil, Delegators: t.Delegators, OpenHolds: len(t.Held), OpenSubtasks: len(t.Subtasks),
		Subtasks: t.Delegated, FollowUps: t.FollowUps, HasResults: t.HasResults,
	}
}

// Describe returns the task as people see it, but for its usage and messages.
func (t *Task) Describe() wire.Task {
	described := wire.Task{
		ID: t.ID, Status: t.Status, Mode: t.Mode, Agent: t.Agent, Project: t.Project, Title: t.Title, Description: t.Description,
		CreatedBy: t.Requester, Created: t.Created, Updated: t.Updated, Parent: t.Parent, After: t.After, Item: t.Item,
		NeedsPerson: t.NeedsPerson(), Reviewer: t.Reviewer(), Note: t.Note, Questions: t.Questions, Submission: t.Submission,
		Held: t.Held, Proposals: t.Proposals, Version: t.Version,
	}
	if t.Parent != "" {
		described.CreatedBy = t.Delegator()
	}
	if t.Status == wire.TaskPaused {
		described.Note = t.Halt.Reason
	}
	for _, s := range t.Subtasks {
		described.Subtasks = append(described.Subtasks, s.ID)
	}
	return described
}
