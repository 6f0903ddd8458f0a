package team

import (
	"cmp"

	"remit/gateway/tasks"
	"remit/gateway/tools"
)

func init() { register(submitForApproval) }

func submitForApproval(d *desk) tools.Builtin {
	return define(d, tools.Spec{
		Name: "submit_for_approval", Required: []string{"headline", "summary"},
		Description: "Submits your result for approval, once no sub-task or held call of yours is open. After that you can change nothing unless it is sent back.",
		Arguments: `"headline": {"type": "string", "description": "The result in one line."},
			"summary": {"type": "string", "description": "What you did and where to find it, with the ids of items and documents."},
			"questions": {"description": "Decisions that are still open.", ` + questionList + `}`,
	}, true, planSubmit)
}

type submission struct {
	Headline  string     `json:"headline"`
	Summary   string     `json:"summary"`
	Questions []question `json:"questions"`
}

func planSubmit(c *call, args submission) (step, error) {
	decisions, err := checkQuestions(args.Questions)
	return c.onTask(c.task.ID, "The result is submitted, and awaits approval. "+c.wait(), func(t *tasks.Task) error {
		t.Submit(args.Headline, args.Summary, decisions)
		return nil
	}), cmp.Or(tasks.CheckText("headline", args.Headline, tasks.MaxTitle), tasks.CheckText("summary", args.Summary, tasks.MaxText), err)
}
