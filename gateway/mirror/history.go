package mirror

import (
	"context"
	"fmt"
	"time"

	"remit/gateway/wire"
	"remit/polarion"
)

// headings has the kinds of message that are posted on a task's item.
var headings = map[wire.MessageKind]string{
	wire.MessageQuestion: "A question", wire.MessageAnswer: "An answer", wire.MessageSubmission: "A result for approval",
	wire.MessageFeedback: "Feedback", wire.MessageComment: "A comment", wire.MessageClosed: "Closed", wire.MessageDecision: "A decision",
}

// unposted is also true of words that came from the item.
func unposted(m wire.Message) bool {
	return headings[m.Kind] == "" || m.Source != "" && m.Kind != wire.MessageClosed
}

// postHistory posts messages in order, each unless the item has it.
func (m *Mirror) postHistory(ctx context.Context, p polarion.Project, r *record, item *polarion.Item, messages []wire.Message) error {
	if len(messages) > 0 && messages[0].Time.Before(m.opened) && time.Since(m.started) < m.landing() {
		return errNotYet // its comment may have been on its way when the gateway stopped
	}
	for _, message := range messages {
		mark := markOf(r.Seed, fmt.Sprint(message.Number))
		comment, err := m.commentFor(ctx, r.Subject, message, mark)
		if err == nil {
			err = thread{project: p, id: item.ID}.postUnless(ctx, item.Comments, mark, comment)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (m *Mirror) commentFor(ctx context.Context, task string, message wire.Message, mark string) (c polarion.Comment, _ error) {
	heading := headings[message.Kind]
	switch {
	case message.Kind == wire.MessageDecision:
		h, err := m.g.Holds.Get(message.About)
		if err != nil {
			return c, err
		}
		verdict, err := m.verdictOf(ctx, h)
		return polarion.Comment{Author: m.authorOf(h), Text: decisionText(verdict, h, h.Targets, mark)}, err
	case message.Source != "": // Polarion does not say who closed an item
	case message.Person != "":
		heading, c.Author = heading+", from "+message.Person, m.userOf(message.Person)
	case message.Agent != "":
		heading += ", from the agent " + message.Agent
	}
	var advice string
	if message.Kind == wire.MessageSubmission {
		advice = "Review it at " + m.pageOf(task).URI + ". Closing this item cancels the task."
	}
	c.Text = paragraphs(heading+":", message.Text, advice, footer("task "+task, message.Time, mark))
	return c, nil
}
