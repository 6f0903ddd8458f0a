package team

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"remit/gateway/console/frame"
	"remit/gateway/ops"
	"remit/gateway/plain"
	"remit/gateway/wire"
)

type answers struct {
	Questions []string          `form:"question"`
	Picked    map[string]string `form:"option"`
	Typed     map[string]string `form:"words"`
}

// answer sends an option together with any words that were added to it, as the review showed them.
func answer(v *frame.Visit, f answers) (frame.Done, error) {
	var given wire.Answers
	var unsent string
	for _, q := range f.Questions {
		if text := strings.TrimSpace(f.Picked[q] + "\n" + f.Typed[q]); text != "" {
			given.Answers, unsent = append(given.Answers, wire.Answer{Question: q, Text: text}), unsent+"\n"+text
		}
	}
	if len(given.Answers) == 0 {
		return frame.Done{}, frame.Invalid("words."+cmp.Or(f.Questions...), "pick an option, or write an answer")
	}
	t, err := v.Answer(v.Context(), v.PathValue("id"), given)
	if err != nil {
		return frame.Done{}, overtaken(v, err, "\n\nYou had answered:"+unsent)
	}
	return answered(t), nil
}

func answered(t *wire.Task) frame.Done {
	if len(t.Questions) > 0 {
		return frame.Done{Notice: fmt.Sprintf("Sent. %s still waits for %s.", t.Agent, plain.Count(len(t.Questions), "answer"))}
	}
	return frame.Done{Notice: "Sent. " + t.Agent + " goes on with your answer."}
}

type accessAnswer struct {
	Question string `form:"question,required"`
	Scope    []string
	Locked   bool
}

func answerAccess(v *frame.Visit, f accessAnswer) (frame.Done, error) {
	text := strings.TrimSpace(strings.Join(f.Scope, ","))
	if f.Locked {
		text = ops.NoScope
	} else if text == "" {
		return frame.Done{}, frame.Invalid("scope", "say what the agent may work on, or leave the system locked")
	}
	t, err := v.Answer(v.Context(), v.PathValue("id"), wire.Answers{Answers: []wire.Answer{{Question: f.Question, Text: text}}})
	if err != nil {
		return frame.Done{}, frame.At("scope", overtaken(v, err, ""))
	}
	return answered(t), nil
}

type review struct {
	Submission int
	Feedback   string `form:"feedback,prose"`
	Teach      bool
}

func approve(v *frame.Visit, f review) (frame.Done, error) {
	_, err := v.ApproveTask(v.Context(), v.PathValue("id"), wire.TaskReview{Submission: f.Submission, Feedback: strings.TrimSpace(f.Feedback)})
	return frame.Done{Notice: "Approved. The task is done."}, frame.At("feedback", overtaken(v, err, ""))
}

func sendBack(v *frame.Visit, f review) (frame.Done, error) {
	_, err := v.SendBack(v.Context(), v.PathValue("id"), wire.TaskReview(f))
	done := frame.Done{Notice: "Sent back with your feedback."}
	if f.Teach {
		done.Notice += " The agent will propose a memory for you to review."
	}
	return done, frame.At("feedback", overtaken(v, err, ""))
}

// overtaken words a conflict by who came first, and what they did.
func overtaken(v *frame.Visit, err error, more string) error {
	if err == nil {
		return nil
	}
	problem := v.ProblemOf(err)
	if problem.Status != http.StatusConflict {
		return problem
	}
	t, unreadable := v.Task(v.Context(), v.PathValue("id"), wire.TaskWait{})
	if unreadable != nil {
		return problem
	}
	deeds := map[wire.MessageKind]string{
		wire.MessageAnswer: "answered it", wire.MessageFeedback: "sent it back", wire.MessageClosed: closing(t.Status) + " it",
	}
	for _, m := range slices.Backward(t.Messages) {
		if by := cmp.Or(m.Person, m.Agent); by != "" && deeds[m.Kind] != "" {
			return frame.Fail(http.StatusConflict, "nothing was sent, because %s has already %s.%s", by, deeds[m.Kind], more)
		}
	}
	return problem
}

func closing(status wire.TaskStatus) string {
	if status == wire.TaskDone {
		return "approved"
	}
	return "cancelled"
}

type remark struct {
	Text string `form:"text,prose"`
}

func comment(v *frame.Visit, f remark) (frame.Done, error) {
	_, err := v.Comment(v.Context(), v.PathValue("id"), wire.Remark(f))
	return frame.Done{Notice: "Sent to the agent."}, frame.At("text", overtaken(v, err, ""))
}

func cancel(v *frame.Visit, f remark) (frame.Done, error) {
	_, err := v.CancelTask(v.Context(), v.PathValue("id"), wire.Remark{Text: strings.TrimSpace(f.Text)})
	return frame.Done{Notice: "The task is cancelled."}, frame.At("text", overtaken(v, err, ""))
}
