package wire

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// CallIDKey is the member of a tool call's _meta that names the call. Within a
// task, a call that repeats an id does not run, and gets the first one's outcome.
const CallIDKey = "remit/call"

// DecisionHeader carries the ledger's id for the decision on a model call. With
// status 402 (the budget) or 403 (any other rule), it marks the gateway's own refusal.
const DecisionHeader = "Remit-Decision"

// LeaseRequest is a runner's request for work.
type LeaseRequest struct {
	Harnesses []string `json:"harnesses"`        // those that it can run
	Seconds   float64  `json:"seconds"`          // how long to wait for some; at most 50 are used
	Process   string   `json:"process,omitzero"` // as in its [SandboxReport], if it makes one
}

// Lease gives a runner one run: an agent's turn at a task, until it has to wait.
type Lease struct {
	Run     string  `json:"run"`
	Token   string  `json:"token"`   // for /mcp, /models and /runner, while the lease lasts
	Seconds float64 `json:"seconds"` // for which it lasts without a heartbeat

	Task    string      `json:"task"`
	Agent   string      `json:"agent"`
	Harness string      `json:"harness"`
	Model   LeasedModel `json:"model"`
	Gateway string      `json:"gateway,omitzero"` // its id, if it takes this runner's folder to hold the task's sandbox

	Instructions string     `json:"instructions"`
	History      []RunEvent `json:"history"` // the task's, from its last [EventSummary] on
	Next         int64      `json:"next"`    // the number for its next event
	Inbox        Inbox      `json:"inbox,omitzero"`
}

// LeasedModel is what a harness needs to know of its model.
type LeasedModel struct {
	Name      string `json:"name"`   // without the provider
	Format    string `json:"format"` // as in the team file
	Context   int    `json:"context"`
	MaxOutput int    `json:"max_output"`
}

// Inbox is what has happened that the agent has not been told. It is given again
// until an [EventInput] says that it is in the conversation.
type Inbox struct {
	Text    string `json:"text"`
	Through int64  `json:"through"`
}

// EventKind says what a step of a conversation is.
type EventKind string

// The kinds of event.
const (
	EventInput   EventKind = "input"   // what the agent was told
	EventModel   EventKind = "model"   // a turn of the model's
	EventResult  EventKind = "result"  // of one tool call
	EventSummary EventKind = "summary" // stands for all that came before, which no longer fits the model's window
)

// RunEvent is one step of a task's conversation, which goes on from run to run.
// Its JSON form is stored, so fields are only ever added.
type RunEvent struct {
	Number int64     `json:"number" doc:"From 1, with no gaps."`
	Kind   EventKind `json:"kind" enum:"input,model,result,summary"`
	Run    string    `json:"run,omitzero" doc:"Set by the gateway."`
	Time   time.Time `json:"time,omitzero" doc:"Set by the gateway."`

	Text    string     `json:"text,omitzero"`
	Through int64      `json:"through,omitzero" doc:"Of an input, the last message that it holds."`
	Calls   []ToolCall `json:"calls,omitempty" doc:"That a model's turn asks for."`
	Call    string     `json:"call,omitzero" doc:"The id of the call that a result answers."`
	IsError bool       `json:"is_error,omitzero"`

	Data jsontext.Value `json:"data,omitzero" doc:"The harness's own, such as the provider's turn as it came."`
}

// ToolCall is a model's request to use a tool.
type ToolCall struct {
	ID        string `json:"id" doc:"The provider's."`
	Tool      string `json:"tool"`
	Arguments string `json:"arguments" doc:"As the model wrote them, which may not be JSON."`
}

// RunReport adds events to the conversation. Those that it has already are skipped, so a report can be sent again.
type RunReport struct {
	Events []RunEvent `json:"events"`
}

// RunNews answers a report, once that is on disk.
type RunNews struct {
	Inbox Inbox `json:"inbox,omitzero"`
	Stop  bool  `json:"stop,omitzero"` // the task now waits for someone, so the model is not to be asked again
}

// Outcome says why a run ended.
type Outcome string

// The outcomes that a runner reports.
const (
	RunEnded       Outcome = "ended"       // the model had no more to do, or the gateway said stop
	RunRefused     Outcome = "refused"     // the gateway refused a model call
	RunFailed      Outcome = "failed"      // trying again would not help
	RunInterrupted Outcome = "interrupted" // the runner is stopping
)

// The outcomes that the gateway finds.
const (
	RunLost      Outcome = "lost"      // its heartbeats stopped
	RunCancelled Outcome = "cancelled" // its task was closed, or handed to an outside client
)

// RunEnd gives a lease back.
type RunEnd struct {
	Outcome Outcome `json:"outcome"`
	Text    string  `json:"text,omitzero"` // the model's last words if it ended, and otherwise the cause
}
