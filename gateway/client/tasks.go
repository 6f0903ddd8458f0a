package client

import (
	"context"
	"strconv"

	"remit/gateway/wire"
)

// Tasks lists tasks, those that need a person first.
func (c *Client) Tasks(ctx context.Context, f wire.TaskFilter) ([]wire.Task, error) {
	return call[[]wire.Task](ctx, c, where(to("GET /tasks"), f))
}

// CreateTask gives an agent a task.
func (c *Client) CreateTask(ctx context.Context, n wire.NewTask) (wire.Task, error) {
	return call[wire.Task](ctx, c, with(to("POST /tasks"), n))
}

// Task returns a task or a chat with its history. A zero wait returns at once.
func (c *Client) Task(ctx context.Context, id string, wait wire.TaskWait) (wire.Task, error) {
	return call[wire.Task](ctx, c, where(to("GET /tasks/%s", id), wait))
}

// Answer answers some of a task's questions.
func (c *Client) Answer(ctx context.Context, id string, answers ...wire.Answer) (wire.Task, error) {
	return call[wire.Task](ctx, c, with(to("POST /tasks/%s/answers", id), wire.Answers{Answers: answers}))
}

// Comment says something to the agent of a task or a chat.
func (c *Client) Comment(ctx context.Context, id, text string) (wire.Task, error) {
	return call[wire.Task](ctx, c, with(to("POST /tasks/%s/comments", id), wire.Remark{Text: text}))
}

// ApproveTask approves the submission with that number.
func (c *Client) ApproveTask(ctx context.Context, id string, submission int) (wire.Task, error) {
	return call[wire.Task](ctx, c, with(to("POST /tasks/%s/approve", id), wire.TaskReview{Submission: submission}))
}

// SendBack sends a task's result back.
func (c *Client) SendBack(ctx context.Context, id string, r wire.TaskReview) (wire.Task, error) {
	return call[wire.Task](ctx, c, with(to("POST /tasks/%s/send-back", id), r))
}

// CancelTask cancels a task, or ends a chat. The reason may be "".
func (c *Client) CancelTask(ctx context.Context, id, reason string) (wire.Task, error) {
	return call[wire.Task](ctx, c, with(to("POST /tasks/%s/cancel", id), wire.Remark{Text: reason}))
}

// ChangeSet returns a task's open held calls in full, in order.
func (c *Client) ChangeSet(ctx context.Context, id string) (wire.ChangeSet, error) {
	return call[wire.ChangeSet](ctx, c, to("GET /tasks/%s/changes", id))
}

// ReviewChanges decides held calls of a task, and returns those as they then stand.
func (c *Client) ReviewChanges(ctx context.Context, id string, decisions ...wire.HeldDecision) (wire.ChangeSet, error) {
	return call[wire.ChangeSet](ctx, c, with(to("POST /tasks/%s/changes", id), wire.ChangeReview{Decisions: decisions}))
}

// ScopeOptions asks a connection, for which a task wants a scope, what could be granted.
func (c *Client) ScopeOptions(ctx context.Context, id, connection string) (wire.ScopeOptions, error) {
	return call[wire.ScopeOptions](ctx, c, to("GET /tasks/%s/scope-options/%s", id, connection))
}

// Runs lists a task's runs.
func (c *Client) Runs(ctx context.Context, task string) ([]wire.Run, error) {
	return call[[]wire.Run](ctx, c, to("GET /tasks/%s/runs", task))
}

// Run returns a run with its calls of tools, git and websites.
func (c *Client) Run(ctx context.Context, id string) (wire.Run, error) {
	return call[wire.Run](ctx, c, to("GET /runs/%s", id))
}

// Transcript returns a task's conversation with its model.
func (c *Client) Transcript(ctx context.Context, task string) (wire.Transcript, error) {
	return call[wire.Transcript](ctx, c, to("GET /tasks/%s/transcript", task))
}

// Chats lists the person's own chats.
func (c *Client) Chats(ctx context.Context, f wire.TaskFilter) ([]wire.Task, error) {
	return call[[]wire.Task](ctx, c, where(to("GET /chats"), f))
}

// StartChat starts a chat with an agent.
func (c *Client) StartChat(ctx context.Context, n wire.NewChat) (wire.Task, error) {
	return call[wire.Task](ctx, c, with(to("POST /chats"), n))
}

// TakeProposal creates the task that an agent proposed in a chat, counted from 1.
func (c *Client) TakeProposal(ctx context.Context, chat string, number int) (wire.Task, error) {
	return call[wire.Task](ctx, c, to("POST /chats/%s/proposals/%s", chat, strconv.Itoa(number)))
}

// Memories lists memories.
func (c *Client) Memories(ctx context.Context, f wire.MemoryFilter) ([]wire.Memory, error) {
	return call[[]wire.Memory](ctx, c, where(to("GET /memories"), f))
}

// ApproveMemory approves a memory, with any edits.
func (c *Client) ApproveMemory(ctx context.Context, id string, edit wire.MemoryEdit) (wire.Memory, error) {
	return call[wire.Memory](ctx, c, with(to("POST /memories/%s/approve", id), edit))
}

// RejectMemory rejects a memory, or takes it out of use.
func (c *Client) RejectMemory(ctx context.Context, id string) (wire.Memory, error) {
	return call[wire.Memory](ctx, c, to("POST /memories/%s/reject", id))
}
