package tasks

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"remit/gateway/plain"
	"remit/gateway/wire"
)

// ErrState marks a move that does not fit where a task stands.
var ErrState = errors.New("the task does not stand where that is possible")

type stateError struct{ error }

func (stateError) Is(target error) bool { return target == ErrState }

func unfit(format string, args ...any) error { return stateError{fmt.Errorf(format, args...)} }

// Speaker is whose word a move is made on: a person's or an agent's.
type Speaker struct {
	Person, Agent string
	Source        string // where it was said, if not to the gateway; a task takes each source once
}

func (s Speaker) says(kind wire.MessageKind, text string) wire.Message {
	return wire.Message{Kind: kind, Person: s.Person, Agent: s.Agent, Source: s.Source, Text: text}
}

// note adds a message that the agent need not be told.
func (t *Task) note(m wire.Message) {
	t.Messages++
	m.Number = t.Messages
	t.unsaved = append(t.unsaved, m)
}

// tell adds a message for the agent.
func (t *Task) tell(m wire.Message) {
	if t.note(m); m.Kind == wire.MessageDecision {
		t.LastDecision = t.Messages
	} else {
		t.LastNews = t.Messages
	}
	if t.Nudged = false; m.Person != "" {
		t.Halt, t.Lost = nil, 0 // whoever speaks to it wants it tried again
	}
}

// Comment passes a person's words on to the agent.
func (t *Task) Comment(by Speaker, text string) { t.tell(by.says(wire.MessageComment, text)) }

func (t *Task) open(questions []wire.Question) string {
	var text strings.Builder
	for _, q := range questions {
		t.Asked++
		q.ID = fmt.Sprint("q", t.Asked)
		t.Questions = append(t.Questions, q)
		fmt.Fprintf(&text, "\n%s: %s", q.ID, q.Text)
		for _, option := range q.Options {
			text.WriteString("\n  - " + option)
		}
	}
	return text.String()
}

// MaxQuestions is how many questions a task can have open.
const MaxQuestions = 20

// Ask has the task wait for answers to the agent's questions.
func (t *Task) Ask(questions []wire.Question) error {
	if len(t.Questions)+len(questions) > MaxQuestions {
		return unfit("a task can have %d questions open, and this one has %d; wait for the answers", MaxQuestions, len(t.Questions))
	}
	t.Escalated = false
	t.note(Speaker{Agent: t.Agent}.says(wire.MessageQuestion, strings.TrimSpace(t.open(questions))))
	return nil
}

// AskForScope has the task wait until a locked connection is given a scope.
func (t *Task) AskForScope(connection string) {
	if !t.AsksForScope(connection) && t.Submission == nil {
		text := fmt.Sprintf("%s needs %s, where it has no scope in %s yet. What may it work on there?", t.Agent, connection, t.Project)
		t.note(wire.Message{Kind: wire.MessageQuestion, Text: strings.TrimSpace(t.open([]wire.Question{{Text: text, Connection: connection}}))})
	}
}

// AsksForScope reports whether the task waits for a connection's scope.
func (t *Task) AsksForScope(connection string) bool {
	return slices.ContainsFunc(t.Questions, func(q wire.Question) bool { return q.Connection == connection })
}

// Unlocked tells a task that waits for a connection's scope what that now is.
func (t *Task) Unlocked(by Speaker, connection string, scope []string) {
	if t.AsksForScope(connection) {
		t.Questions = slices.DeleteFunc(t.Questions, func(q wire.Question) bool { return q.Connection == connection })
		t.tell(by.says(wire.MessageAnswer, fmt.Sprintf("You may now use %s within: %s. Make your call again.", connection, strings.Join(scope, ", "))))
	}
}

func (t *Task) stop(why string) {
	question := wire.Question{Text: "The agent stopped, and needs you: " + why + ". How should it go on?", Stopped: true}
	t.note(wire.Message{Kind: wire.MessageQuestion, Text: strings.TrimSpace(t.open([]wire.Question{question}))})
}

// Answer closes some of the open questions. Answers to a submission's send it back to be
// finished. One for a scope is only turned down here; [Task.Unlocked] grants it.
func (t *Task) Answer(by Speaker, answers []wire.Answer) error {
	var text []string
	for _, a := range answers {
		i := slices.IndexFunc(t.Questions, func(q wire.Question) bool { return q.ID == a.Question })
		switch {
		case i < 0:
			return unfit("task %s has no open question %.40q", t.ID, a.Question)
		case by.Person == "" && !isAgents(t.Questions[i]):
			return unfit("%s is for a person to answer", a.Question)
		case t.Questions[i].Connection != "":
			text = append(text, t.Questions[i].Connection+" stays locked. Go on without it, and do not call it again.")
		default:
			text = append(text, fmt.Sprintf("Question: %s\nAnswer: %s", plain.Collapse(t.Questions[i].Text), a.Text))
		}
		t.Questions = slices.Delete(t.Questions, i, i+1)
	}
	if t.Submission != nil && len(t.Questions) == 0 {
		t.reopen(by)
		text = append(text, "Work these answers in, and submit again.")
	}
	if by.Person == "" {
		t.Answers++
	}
	t.tell(by.says(wire.MessageAnswer, strings.Join(text, "\n\n")))
	return nil
}

// Reply is a person's comment that also answers every open question but those for a scope.
func (t *Task) Reply(by Speaker, text string) {
	if t.Submission != nil || len(t.Questions) == 0 {
		t.Comment(by, text)
		return
	}
	t.Questions = slices.DeleteFunc(t.Questions, func(q wire.Question) bool { return q.Connection == "" })
	t.tell(by.says(wire.MessageAnswer, text))
}

// Escalate leaves a sub-task's questions to a person.
func (t *Task) Escalate(by Speaker) error {
	if t.Submission != nil || t.Reviewer() == "" {
		return unfit("sub-task %s has no question for you", t.ID)
	}
	t.Escalated = true
	t.note(by.says(wire.MessageQuestion, "These questions are for a person to answer."))
	return nil
}

// Submit has the task wait for approval. Its open decisions take the place of any questions.
func (t *Task) Submit(headline, summary string, decisions []wire.Question) {
	t.Submissions++
	t.Submission, t.Questions = &wire.Submission{Number: t.Submissions, Headline: headline, Summary: summary}, nil
	text := headline + "\n\n" + summary
	if len(decisions) > 0 {
		text += "\n\nOpen decisions:" + t.open(decisions)
	}
	t.note(Speaker{Agent: t.Agent}.says(wire.MessageSubmission, text))
}

func (t *Task) checkSubmission(number int) error {
	switch {
	case t.Submission == nil:
		return unfit("task %s is %s, and has no result to review", t.ID, t.Status)
	case t.Submission.Number != number:
		return unfit("task %s has been submitted again since; read its submission %d first", t.ID, t.Submission.Number)
	default:
		return nil
	}
}

// Approve ends the task with the submission of that number.
func (t *Task) Approve(by Speaker, submission int) error {
	if err := t.checkSubmission(submission); err != nil {
		return err
	}
	t.close(wire.TaskDone, by.says(wire.MessageClosed, "Approved."))
	return nil
}

// SendBack has the agent rework the submission of that number.
func (t *Task) SendBack(by Speaker, submission int, feedback string, teach bool) error {
	if err := t.checkSubmission(submission); err != nil {
		return err
	}
	t.reopen(by)
	t.tell(by.says(wire.MessageFeedback, feedback))
	if teach {
		t.tell(wire.Message{Kind: wire.MessageFeedback, Text: "That feedback is meant as a rule for future work too. Put it in a sentence, and call propose_memory."})
	}
	return nil
}

func (t *Task) reopen(by Speaker) {
	if t.Submission, t.Questions = nil, nil; by.Person == "" {
		t.SendBacks++
	}
}

// Cancel ends the task, and its sub-tasks, unfinished.
func (t *Task) Cancel(by Speaker, why string) {
	t.Note = why
	t.close(wire.TaskCancelled, by.says(wire.MessageClosed, strings.TrimSpace("Cancelled. "+why)))
}

func (t *Task) close(status wire.TaskStatus, m wire.Message) {
	t.Status, t.Questions, t.Halt = status, nil, nil
	t.note(m)
}

// MaxProposals is how many tasks one chat can propose.
const MaxProposals = 50

// Propose adds a task that a person can make with one step.
func (t *Task) Propose(p wire.Proposal) error {
	if len(t.Proposals) >= MaxProposals {
		return unfit("a chat can propose %d tasks; start another", MaxProposals)
	}
	t.Proposals = append(t.Proposals, p)
	return nil
}

// Made notes the task that was made of a proposal, counted from 1.
func (t *Task) Made(proposal int, task string) error {
	if made := t.Proposals[proposal-1].Task; made != "" {
		return unfit("that proposal is already the task %s", made)
	}
	t.Proposals[proposal-1].Task = task
	return nil
}

// Holds notes that a held call of the task is open.
func (t *Task) Holds(id string) {
	if !slices.Contains(t.Held, id) {
		t.Held = append(t.Held, id)
	}
}

// Decided notes that a held call has ended. The agent is told unless the text is "".
func (t *Task) Decided(id, text string) {
	if t.Held = slices.DeleteFunc(t.Held, func(held string) bool { return held == id }); text != "" {
		t.tell(wire.Message{Kind: wire.MessageDecision, About: id, Text: text})
	}
}

// HandOver leaves the task to an outside client, which is told all of it from the start.
func (t *Task) HandOver() {
	if t.Taken = true; !t.Outside {
		t.Outside, t.Halt, t.Seen = true, nil, 0
	}
}

// Read notes that the agent has been told the messages up to that number.
func (t *Task) Read(through int64) { t.Seen = max(t.Seen, min(through, t.Messages)) }
