package api

import (
	"context"

	"remit/gateway/ops"
	"remit/gateway/wire"
)

func (a *api) taskRoutes() {
	route(a, "list-tasks", "GET /tasks", "List tasks, those that need a person first", func(ctx context.Context, s ops.Session, f *wire.TaskFilter) ([]wire.Task, error) {
		return s.Tasks(ctx, *f)
	})
	post(a, "create-task", "POST /tasks", "Give an agent a task", ops.Session.CreateTask)
	route(a, "get-task", "GET /tasks/{id}", "Get a task or a chat with its history, or wait until it changes", func(ctx context.Context, s ops.Session, in *struct {
		ID string `path:"id" maxLength:"128"`
		wire.TaskWait
	}) (*wire.Task, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(a.opts.Closing, cancel)()
		return s.Task(ctx, in.ID, in.TaskWait)
	})
	postOn(a, "answer-task", "POST /tasks/{id}/answers", "Answer a task's questions", ops.Session.Answer)
	postOn(a, "comment-on-task", "POST /tasks/{id}/comments", "Say something to the agent of a task or a chat", ops.Session.Comment)
	postOn(a, "approve-task", "POST /tasks/{id}/approve", "Approve a task's result", ops.Session.ApproveTask)
	postOn(a, "send-back-task", "POST /tasks/{id}/send-back", "Send a task's result back with feedback", ops.Session.SendBack)
	postOn(a, "cancel-task", "POST /tasks/{id}/cancel", "Cancel a task, or end a chat", ops.Session.CancelTask)
	on(a, "get-changes", "GET /tasks/{id}/changes", "Get a task's open held calls, in order", ops.Session.ChangeSet)
	postOn(a, "review-changes", "POST /tasks/{id}/changes", "Decide a task's held calls together", ops.Session.ReviewChanges)
	route(a, "get-scope-options", "GET /tasks/{id}/scope-options/{connection}", "Ask a locked connection what could be granted", func(ctx context.Context, s ops.Session, in *struct {
		ID         string `path:"id" maxLength:"128"`
		Connection string `path:"connection" maxLength:"128"`
	}) (*wire.ScopeOptions, error) {
		return s.ScopeOptions(ctx, in.ID, in.Connection)
	})

	on(a, "list-runs", "GET /tasks/{id}/runs", "List a task's runs", ops.Session.Runs)
	on(a, "get-run", "GET /runs/{id}", "Get a run with its calls of tools, git and websites", ops.Session.Run)
	on(a, "get-transcript", "GET /tasks/{id}/transcript", "Get a task's conversation with its model", ops.Session.Transcript)

	route(a, "list-chats", "GET /chats", "List your chats", func(ctx context.Context, s ops.Session, f *wire.TaskFilter) ([]wire.Task, error) {
		return s.Chats(ctx, *f)
	})
	post(a, "start-chat", "POST /chats", "Start a chat with an agent; it goes on under /tasks", ops.Session.StartChat)
	route(a, "take-proposal", "POST /chats/{id}/proposals/{number}", "Create the task that an agent proposed", func(ctx context.Context, s ops.Session, in *struct {
		ID     string `path:"id" maxLength:"128"`
		Number int    `path:"number"`
	}) (*wire.Task, error) {
		return s.TakeProposal(ctx, in.ID, in.Number)
	})

	route(a, "list-memories", "GET /memories", "List memories", func(ctx context.Context, s ops.Session, f *wire.MemoryFilter) ([]wire.Memory, error) {
		return s.Memories(ctx, *f)
	})
	postOn(a, "approve-memory", "POST /memories/{id}/approve", "Approve a memory, with any edits", ops.Session.ApproveMemory)
	on(a, "reject-memory", "POST /memories/{id}/reject", "Reject a memory, or take it out of use", ops.Session.RejectMemory)
}
