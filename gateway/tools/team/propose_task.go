package team

import (
	"cmp"

	"remit/gateway/plain"
	"remit/gateway/tasks"
	"remit/gateway/tools"
	"remit/gateway/wire"
)

func init() { register(proposeTask) }

func proposeTask(d *desk) tools.Builtin {
	return define(d, tools.Spec{
		Name: "propose_task", Required: []string{"title", "description"},
		Description: "Proposes a task for yourself, which the person in this chat can create with one step.",
		Arguments:   `"title": {"type": "string"}, "description": {"type": "string", "description": "All that the task needs: it does not see this chat."}`,
	}, true, planProposeTask)
}

func planProposeTask(c *call, p wire.Proposal) (step, error) {
	p.Title, p.Description = line(p.Title), plain.Text(p.Description) // they become the words of whoever takes it
	return c.onTask(c.task.ID, "The task is proposed. Nothing starts until the person creates it.", func(t *tasks.Task) error { return t.Propose(p) }),
		cmp.Or(tasks.CheckText("title", p.Title, tasks.MaxTitle), tasks.CheckText("description", p.Description, tasks.MaxText))
}
