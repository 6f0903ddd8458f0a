package main

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"remit/gateway/client"
	"remit/gateway/plain"
	"remit/gateway/wire"
)

// Options and texts have a flag each, since "2" may be the second option or two minutes.
func answerCommand() *cobra.Command {
	var options, texts []string
	cmd := taskMove("answer ID [TEXT]", "Answer a task's questions; TEXT answers the only open one", func(in invocation, c *client.Client) (wire.Task, error) {
		t, err := c.Task(in, in.args[0], wire.TaskWait{})
		if err != nil {
			return t, err
		} else if len(t.Questions) == 0 {
			return t, fmt.Errorf("task %s is %s, and has no open question", t.ID, t.Status)
		}
		s := answerSheet{questions: t.Questions}
		if err := s.fill(in.args[1], options, texts); err != nil {
			return t, fmt.Errorf("%w; write it as: %s", err, onTask("answer", t.ID, "%s", answerFlags(t.Questions)))
		}
		return c.Answer(in, t.ID, s.answers...)
	})
	cmd.Flags().StringArrayVar(&options, "option", nil, "pick an option, as `QUESTION=NUMBER`, such as q1=2; may be repeated")
	cmd.Flags().StringArrayVar(&texts, "text", nil, "answer in your own words, as `QUESTION=TEXT`; may be repeated")
	return cmd
}

// answerFlags shows how to answer those questions.
func answerFlags(questions []wire.Question) string {
	var flags []string
	for _, q := range questions {
		switch {
		case q.Connection != "":
			flags = append(flags, "--text "+q.ID+"=VALUE,VALUE")
		case len(q.Options) > 0:
			flags = append(flags, "--option "+q.ID+"=NUMBER")
		default:
			flags = append(flags, "--text "+q.ID+"=TEXT")
		}
	}
	return strings.Join(flags, " ")
}

// An answerSheet turns what was typed into answers to the open questions.
type answerSheet struct {
	questions []wire.Question
	answers   []wire.Answer
}

func (s *answerSheet) fill(alone string, options, texts []string) error {
	asTyped := func(_ wire.Question, text string) (string, error) { return text, nil }
	if alone != "" {
		if id, _, found := strings.Cut(alone, "="); found && s.index(id) >= 0 {
			return fmt.Errorf("put --option or --text before %s=", id)
		} else if err := s.add("", alone, asTyped); err != nil {
			return err
		}
	}
	for i, given := range slices.Concat(options, texts) {
		read := asTyped
		if i < len(options) {
			read = pickOption
		}
		id, value, found := strings.Cut(given, "=")
		if !found {
			id, value = "", given
		}
		if err := s.add(id, value, read); err != nil {
			return err
		}
	}
	if len(s.answers) == 0 {
		return errors.New("give an answer")
	}
	return nil
}

func (s *answerSheet) index(id string) int {
	return slices.IndexFunc(s.questions, func(q wire.Question) bool { return strings.EqualFold(q.ID, strings.TrimSpace(id)) })
}

// add answers the question with that id, or without one the only question.
func (s *answerSheet) add(id, value string, read func(wire.Question, string) (string, error)) error {
	i := s.index(id)
	switch {
	case id == "" && len(s.questions) > 1:
		return fmt.Errorf("%d questions are open, so say which you answer", len(s.questions))
	case id == "":
		i = 0
	case i < 0:
		return fmt.Errorf("there is no open question %.40q", id)
	}
	q := s.questions[i]
	if slices.ContainsFunc(s.answers, func(a wire.Answer) bool { return a.Question == q.ID }) {
		return fmt.Errorf("%s is answered twice", q.ID)
	}
	text, err := read(q, value)
	s.answers = append(s.answers, wire.Answer{Question: q.ID, Text: text})
	return err
}

func pickOption(q wire.Question, number string) (string, error) {
	if q.Connection != "" { // the system's list may have changed since it was shown
		return "", fmt.Errorf("%s grants access, so name the values", q.ID)
	}
	n, err := strconv.Atoi(strings.TrimSpace(number))
	if err != nil || n < 1 || n > len(q.Options) {
		return "", fmt.Errorf("%s has %s, and none numbered %.20q", q.ID, plain.Count(len(q.Options), "option"), number)
	}
	return q.Options[n-1], nil
}
