package team

import (
	"errors"
	"fmt"

	"remit/gateway/tasks"
	"remit/gateway/tools"
	"remit/gateway/wire"
)

func init() { register(answerTeammate) }

func answerTeammate(d *desk) tools.Builtin {
	return define(d, tools.Spec{
		Name: "answer_teammate", Required: []string{"task"},
		Description: "Answers the questions of a sub-task that you delegated. Leave to a person what you do not know; do not guess.",
		Arguments: `"task": ` + aSubtask + `,
			"answers": {"type": "array", "maxItems": 20, "items": {"type": "object", "additionalProperties": false, "required": ["question", "answer"], "properties": {
				"question": {"type": "string", "maxLength": 40, "description": "Its id, such as q1."}, "answer": {"type": "string"}}}},
			"ask_person": {"type": "boolean", "description": "Leave the questions that you do not answer to a person."}`,
	}, true, planAnswer)
}

type answering struct {
	Task    string `json:"task"`
	Answers []struct {
		Question string `json:"question"`
		Answer   string `json:"answer"`
	} `json:"answers"`
	AskPerson bool `json:"ask_person"`
}

func planAnswer(c *call, args answering) (step, error) {
	sub, err := c.subtask(args.Task, false)
	if err != nil {
		return step{}, err
	} else if len(args.Answers) == 0 && !args.AskPerson {
		return step{}, errors.New("give answers, or ask_person")
	}
	c.teamwork.Subtask.Answering = len(args.Answers) > 0
	// Answering a result's open decisions has the work done again, as feedback does.
	c.teamwork.Subtask.SendsBack = sub.Submission != nil
	var answers []wire.Answer
	for _, a := range args.Answers {
		if err := tasks.CheckText("an answer", a.Answer, tasks.MaxText); err != nil {
			return step{}, err
		}
		answers = append(answers, wire.Answer{Question: a.Question, Text: a.Answer})
	}
	return c.onTask(sub.ID, fmt.Sprintf("That is passed on for sub-task %s.", sub.ID), func(t *tasks.Task) error {
		if len(answers) > 0 {
			if err := t.Answer(c.speaker(), answers); err != nil || !args.AskPerson || t.Reviewer() == "" {
				return err
			}
		}
		return t.Escalate(c.speaker())
	}), nil
}
