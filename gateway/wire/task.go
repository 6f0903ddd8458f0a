package wire

import "time"

// TaskStatus is where a task stands.
type TaskStatus string

// The statuses of a task.
const (
	TaskBlocked          TaskStatus = "blocked" // it comes after another sub-task
	TaskQueued           TaskStatus = "queued"
	TaskRunning          TaskStatus = "running"
	TaskPaused           TaskStatus = "paused" // the policy lets it go no further for now
	TaskWaitingInput     TaskStatus = "waiting_input"
	TaskWaitingChanges   TaskStatus = "waiting_changes"
	TaskWaitingSubtasks  TaskStatus = "waiting_subtasks"
	TaskAwaitingApproval TaskStatus = "awaiting_approval"
	TaskDone             TaskStatus = "done"
	TaskCancelled        TaskStatus = "cancelled"
)

// Open reports whether the status is not yet final.
func (s TaskStatus) Open() bool { return s != TaskDone && s != TaskCancelled }

// The modes of a task.
const (
	ModeWork = "work"
	ModeChat = "chat" // a conversation, in which the agent only reads
)

// Task is a piece of work that an agent was given, or a chat with one.
type Task struct {
	ID          string     `json:"id"`
	Status      TaskStatus `json:"status" enum:"blocked,queued,running,paused,waiting_input,waiting_changes,waiting_subtasks,awaiting_approval,done,cancelled"`
	Mode        string     `json:"mode" enum:"work,chat"`
	Agent       string     `json:"agent"`
	Project     string     `json:"project"`
	Title       string     `json:"title"`
	Description string     `json:"description,omitzero"`
	CreatedBy   string     `json:"created_by" doc:"A person, or for a sub-task the agent that delegated it."`
	Created     time.Time  `json:"created"`
	Updated     time.Time  `json:"updated"`
	Parent      string     `json:"parent,omitzero"`
	After       string     `json:"after,omitzero" doc:"The sub-task that it follows."`
	Item        string     `json:"item,omitzero" doc:"The work item that stands for it in Polarion."`
	Model       string     `json:"model,omitzero" doc:"The agent's provider:model; left out if an outside client does the work."`

	NeedsPerson bool        `json:"needs_person" doc:"Whether only a person can move it on."`
	Reviewer    string      `json:"reviewer,omitzero" doc:"The delegating agent, while that is to answer or review first."`
	Note        string      `json:"note,omitzero" doc:"Why it is paused, or was cancelled."`
	Questions   []Question  `json:"questions,omitempty" doc:"Those that are open, a submission's included."`
	Submission  *Submission `json:"submission,omitzero"`
	Held        []string    `json:"held,omitempty" doc:"Its open held calls, in order."`
	Subtasks    []string    `json:"subtasks,omitempty" doc:"Its open sub-tasks."`
	Proposals   []Proposal  `json:"proposals,omitempty" doc:"The tasks that the agent proposed in a chat."`
	Version     int         `json:"version" doc:"Counts its changes."`

	Usage    Usage     `json:"usage,omitzero" doc:"Of its own runs. Lists leave it out."`
	Messages []Message `json:"messages,omitempty" doc:"Oldest first. Lists leave them out."`
}

// Question is something that a task waits to be told. Its JSON form is stored.
type Question struct {
	ID      string   `json:"id" doc:"Such as q3; never used twice in a task."`
	Text    string   `json:"text"`
	Options []string `json:"options,omitempty" doc:"Any other answer will do too."`

	// A question that the gateway asks has one of these. No agent can set them.
	Connection string `json:"connection,omitzero" doc:"The locked connection whose scope it asks for."`
	Stopped    bool   `json:"stopped,omitzero" doc:"The agent has stopped, and needs to be told how to go on."`
}

// Submission is an agent's result. Its JSON form is stored.
type Submission struct {
	Number   int    `json:"number" doc:"Counts the task's submissions."`
	Headline string `json:"headline"`
	Summary  string `json:"summary"`
}

// Proposal is a task that an agent suggests. Its JSON form is stored.
type Proposal struct {
	Title       string `json:"title"`
	Description string `json:"description"`
	Task        string `json:"task,omitzero" doc:"The task that was made of it."`
}

// MessageKind says what a message of a task is about.
type MessageKind string

// What an agent is told.
const (
	MessageAssignment MessageKind = "assignment"
	MessageComment    MessageKind = "comment"
	MessageAnswer     MessageKind = "answer"
	MessageFeedback   MessageKind = "feedback"
	MessageDecision   MessageKind = "decision" // on a held call
	MessageSubtask    MessageKind = "subtask"  // news of one
	MessageNudge      MessageKind = "nudge"
)

// What only people need to be told.
const (
	MessageQuestion   MessageKind = "question"
	MessageSubmission MessageKind = "submission"
	MessageReply      MessageKind = "reply" // in a chat
	MessageClosed     MessageKind = "closed"
)

// Message is one entry of a task's history. Its JSON form is stored.
type Message struct {
	Number int64       `json:"number" doc:"From 1, with no gaps."`
	Time   time.Time   `json:"time"`
	Kind   MessageKind `json:"kind" enum:"assignment,comment,answer,feedback,decision,subtask,nudge,question,submission,reply,closed"`
	Person string      `json:"person,omitzero" doc:"Whose word it is, if a person's."`
	Agent  string      `json:"agent,omitzero" doc:"Likewise if an agent's. With neither, it is the gateway's."`
	Text   string      `json:"text"`
	About  string      `json:"about,omitzero" doc:"A held call or a sub-task."`
	Source string      `json:"source,omitzero" doc:"Where it was written, if not here, such as a comment in Polarion."`
}

// NewChat starts a chat with an agent.
type NewChat struct {
	Agent   string `json:"agent" maxLength:"128"`
	Project string `json:"project" maxLength:"128"`
	Text    string `json:"text" doc:"The first message."`
}

// NewTask gives an agent a task.
type NewTask struct {
	Agent       string `json:"agent" maxLength:"128"`
	Project     string `json:"project" maxLength:"128"`
	Title       string `json:"title"`
	Description string `json:"description,omitzero"`
}

// TaskFilter selects tasks.
type TaskFilter struct {
	Status      string `query:"status" enum:"open,blocked,queued,running,paused,waiting_input,waiting_changes,waiting_subtasks,awaiting_approval,done,cancelled"`
	Agent       string `query:"agent"`
	Project     string `query:"project"`
	Parent      string `query:"parent"`
	NeedsPerson bool   `query:"needs_person"`
	Limit       int64  `query:"limit" default:"100" minimum:"1" maximum:"10000"`
}

// TaskWait asks for a task once it has changed.
type TaskWait struct {
	After   int `query:"after" doc:"Wait until its version is above this."`
	Seconds int `query:"seconds" minimum:"0" maximum:"50" doc:"For at most this long."`
}

// Answers answers some of a task's open questions.
type Answers struct {
	Answers []Answer `json:"answers" minItems:"1" maxItems:"100"`
}

// Answer answers one question.
type Answer struct {
	Question string `json:"question" doc:"Its id."`
	Text     string `json:"text" doc:"For a connection's scope, values with commas between them."`
}

// ScopeOptions is what a connected system offers as an engagement's scope.
type ScopeOptions struct {
	ID      string   `json:"id" doc:"The connection's."`
	Options []string `json:"options"`
	Fetched bool     `json:"fetched" doc:"False if the team file does not say how to fetch them; any value is then taken."`
}

// TaskReview approves a submission, or sends it back.
type TaskReview struct {
	Submission int    `json:"submission" doc:"The number of the one that was read."`
	Feedback   string `json:"feedback,omitzero" doc:"Needed to send it back."`
	Teach      bool   `json:"teach,omitzero" doc:"Have the agent propose a memory from the feedback."`
}

// Remark is a comment on a task, a message in a chat, or the reason for cancelling.
type Remark struct {
	Text string `json:"text"`
}
