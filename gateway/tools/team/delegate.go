package team

import (
	"cmp"
	"fmt"

	"remit/gateway/input"
	"remit/gateway/store"
	"remit/gateway/tasks"
	"remit/gateway/tools"
)

func init() { register(delegate) }

func delegate(d *desk) tools.Builtin {
	return define(d, tools.Spec{
		Name: "delegate", Required: []string{"agent", "title", "description"},
		Description: "Gives a teammate a sub-task. Its questions and its result come to you first.",
		Arguments: `"agent": {"type": "string", "maxLength": 128, "description": "The teammate's id."}, "title": {"type": "string"},
			"description": {"type": "string", "description": "All that the teammate needs: it does not see your task."},
			"after": {"type": "string", "maxLength": 128, "description": "The id of another of your sub-tasks, which must be done before this one starts."}`,
	}, true, planDelegate)
}

type delegation struct {
	Agent       string `json:"agent"`
	Title       string `json:"title"`
	Description string `json:"description"`
	After       string `json:"after"`
}

func planDelegate(c *call, args delegation) (step, error) {
	c.teamwork.Teammate = input.TeammateOf(c.roster, c.caller, args.Agent)
	agent, _ := c.roster.Agent(args.Agent)
	if agent == nil {
		return step{}, fmt.Errorf("there is no agent %.100q", args.Agent)
	}
	if args.After != "" {
		if earlier, err := c.g.Tasks.Get(args.After); err != nil || earlier.Parent != c.task.ID {
			return step{}, fmt.Errorf("after must be the id of one of your sub-tasks, not %.100q", args.After)
		}
	}
	sub := tasks.Task{ID: store.NewID(), Agent: agent.ID, Title: line(args.Title), Description: args.Description, After: args.After, Outside: agent.Model == ""}
	return step{
		fmt.Sprintf("Sub-task %s is given to %s. You are told of its questions and its result.", sub.ID, sub.Agent),
		func(tx *store.Tx) error { return c.g.Tasks.Delegate(tx, c.task.ID, sub) },
	}, cmp.Or(tasks.CheckText("title", sub.Title, tasks.MaxTitle), tasks.CheckText("description", args.Description, tasks.MaxText))
}

const aSubtask = `{"type": "string", "maxLength": 128, "description": "The sub-task's id."}`

// subtask reads the task that a call names, and describes it to the policy.
func (c *call) subtask(id string, sendsBack bool) (*tasks.Task, error) {
	sub, err := c.g.Tasks.Get(id)
	if err == nil {
		c.teamwork.Subtask = &input.Subtask{Parent: sub.Parent, Answers: sub.Answers, SendsBack: sendsBack, SendBacks: sub.SendBacks}
	}
	return sub, err
}
