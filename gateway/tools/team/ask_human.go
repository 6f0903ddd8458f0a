package team

import (
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"remit/gateway/tasks"
	"remit/gateway/tools"
	"remit/gateway/wire"
)

const questionList = `"type": "array", "maxItems": 10, "items": {"anyOf": [
	{"type": "object", "additionalProperties": false, "required": ["question"], "properties": {
		"question": {"type": "string", "maxLength": 2000},
		"options": {"type": "array", "maxItems": 10, "items": {"type": "string", "minLength": 1, "maxLength": 300}, "description": "Answers to pick from; a free answer is always possible too."}}},
	{"type": "string", "maxLength": 2000}]}`

func init() { register(askHuman) }

func askHuman(d *desk) tools.Builtin {
	return define(d, tools.Spec{
		Name: "ask_human", Required: []string{"questions"},
		Description: "Asks your supervisor focused questions, each with options where you can. The task waits for the answers. On a delegated task, the delegating agent answers first.",
		Arguments:   `"questions": {"minItems": 1, ` + questionList + `}`,
	}, true, planAsk)
}

type asking struct {
	Questions []question `json:"questions"`
}

// A question is an object, or just its text.
type question struct {
	Text    string   `json:"question"`
	Options []string `json:"options"`
}

func (q *question) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() == '"' {
		return json.UnmarshalDecode(dec, &q.Text)
	}
	type members question
	return json.UnmarshalDecode(dec, (*members)(q))
}

func checkQuestions(given []question) (questions []wire.Question, _ error) {
	for i, q := range given {
		if err := tasks.CheckText(fmt.Sprint("question ", i+1), q.Text, tasks.MaxText); err != nil {
			return nil, err
		}
		questions = append(questions, wire.Question{Text: q.Text, Options: q.Options})
	}
	return questions, nil
}

func planAsk(c *call, args asking) (step, error) {
	questions, err := checkQuestions(args.Questions)
	return c.onTask(c.task.ID, "The task now waits for the answers. "+c.wait(), func(t *tasks.Task) error { return t.Ask(questions) }), err
}
