package team

import (
	"fmt"

	"remit/gateway/tasks"
	"remit/gateway/tools"
)

func init() { register(reviewSubtask) }

func reviewSubtask(d *desk) tools.Builtin {
	return define(d, tools.Spec{
		Name: "review_subtask", Required: []string{"task", "decision"},
		Description: "Approves the result of a sub-task that you delegated, or sends it back with feedback. Check the work first.",
		Arguments: `"task": ` + aSubtask + `, "decision": {"type": "string", "enum": ["approve", "send_back"]},
			"feedback": {"type": "string", "description": "For send_back: what is missing or wrong."}`,
	}, true, planReview)
}

type review struct {
	Task     string `json:"task"`
	Decision string `json:"decision"`
	Feedback string `json:"feedback"`
}

func planReview(c *call, args review) (step, error) {
	sub, err := c.subtask(args.Task, args.Decision != "approve")
	switch {
	case err != nil:
		return step{}, err
	case sub.Submission == nil || !sub.Status.Open():
		return step{}, fmt.Errorf("sub-task %s is %s, and has no result to review", sub.ID, sub.Status)
	case args.Decision == "approve":
		return c.onTask(sub.ID, fmt.Sprintf("Sub-task %s is approved.", sub.ID), func(t *tasks.Task) error { return t.Approve(c.speaker(), sub.Submission.Number) }), nil
	default:
		return c.onTask(sub.ID, fmt.Sprintf("Sub-task %s is sent back.", sub.ID), func(t *tasks.Task) error {
			return t.SendBack(c.speaker(), sub.Submission.Number, args.Feedback, false)
		}), tasks.CheckText("feedback", args.Feedback, tasks.MaxText)
	}
}
