package api

import "remit/gateway/ops"

func (a *api) sandboxRoutes() {
	list(a, "list-sandboxes", "GET /sandboxes", "List the tasks' sandboxes", ops.Session.ListSandboxes)
	on(a, "stop-sandbox", "POST /sandboxes/{id}/stop", "End what runs in a task's sandbox, and keep its files", ops.Session.StopSandbox)
	on(a, "remove-sandbox", "DELETE /sandboxes/{id}", "Stop a task's sandbox and delete its files", ops.Session.RemoveSandbox)
}
