package servertest

import "remit/gateway/wire"

// Settle waits until the mirror has done all that it is going to.
func (w *Workshop) Settle() {
	w.t.Helper()
	Eventually(w.t, "the mirror has caught up", func() bool {
		status := Must(w.Admin.PolarionStatus(w.t.Context()))(w.t)
		return status.Unread == 0 && len(status.Waiting) == 0
	})
}

// Assign has the lead give the analyst a task, and returns its id with a client that works on it.
func (w *Workshop) Assign(title string) (string, *Agent) {
	w.t.Helper()
	id := Must(w.Lead.CreateTask(w.t.Context(), wire.NewTask{Agent: "analyst", Project: "PU", Title: title}))(w.t).ID
	return id, w.AgentFor(id)
}

// AgentFor returns a client with a token for a task.
func (w *Workshop) AgentFor(task string) *Agent {
	w.t.Helper()
	found := w.Task(task)
	return NewAgent(w.t, w.URL, w.Token(wire.Holder{Agent: found.Agent, Project: found.Project, Task: found.ID}))
}

// Task returns a task as it stands, by its id or its item's.
func (w *Workshop) Task(id string) wire.Task {
	w.t.Helper()
	return Must(w.Admin.Task(w.t.Context(), id, wire.TaskWait{}))(w.t)
}
