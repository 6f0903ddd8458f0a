package tasks

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pocketbase/dbx"

	"remit/gateway/store"
	"remit/gateway/wire"
)

// ErrRepeated reports a message from a source that the task has heard before.
var ErrRepeated = errors.New("the task has that message already")

func (ts *Tasks) addMessages(tx *store.Tx, t *Task) error {
	for _, m := range t.unsaved {
		m.Time = t.Updated
		result, err := tx.SQL.Exec("INSERT OR IGNORE INTO messages (task, number, source, message) VALUES (?, ?, ?, ?)", t.ID, m.Number, m.Source, encode(m))
		if err != nil {
			return err
		}
		if rows, _ := result.RowsAffected(); rows == 0 { // SQLite always knows
			return ErrRepeated
		}
	}
	t.unsaved = nil
	return nil
}

// Messages returns a task's messages after a number, oldest first.
func (ts *Tasks) Messages(task string, after int64) ([]wire.Message, error) {
	where := dbx.NewExp("task = {:task} AND number > {:after}", dbx.Params{"task": task, "after": after})
	return store.Documents[wire.Message](ts.store.Reader().Select("message").From("messages").Where(where).OrderBy("number"))
}

// notForAgent are the kinds of message that an agent wrote itself, or has no use for.
var notForAgent = []wire.MessageKind{wire.MessageQuestion, wire.MessageSubmission, wire.MessageReply}

// Inbox returns what the agent has not been told. Past a size, the rest waits for the next.
func (ts *Tasks) Inbox(t *Task) (inbox wire.Inbox, _ error) {
	const enough = 64 << 10
	if t.Seen == t.Messages {
		return inbox, nil
	}
	messages, err := ts.Messages(t.ID, t.Seen)
	var text strings.Builder
	for _, m := range messages {
		if text.Len() < enough && !slices.Contains(notForAgent, m.Kind) {
			inbox.Through = m.Number
			// Only the gateway writes at the margin, so no text can pass for someone else's.
			fmt.Fprintf(&text, "%s:\n  %s\n\n", heading(m), strings.ReplaceAll(lineBreaks.Replace(m.Text), "\n", "\n  "))
		}
	}
	inbox.Text = strings.TrimSpace(text.String())
	return inbox, err
}

var lineBreaks = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\v", "\n", "\f", "\n", "\u0085", "\n", "\u2028", "\n", "\u2029", "\n")

func heading(m wire.Message) string {
	what := map[wire.MessageKind]string{
		wire.MessageAssignment: "Your task", wire.MessageComment: "A message", wire.MessageAnswer: "An answer",
		wire.MessageFeedback: "Your result is sent back. Address this feedback and submit again", wire.MessageNudge: "A reminder",
		wire.MessageDecision: "Held call " + m.About, wire.MessageSubtask: "Sub-task " + m.About, wire.MessageClosed: "The task is closed",
	}[m.Kind]
	switch {
	case m.Person != "":
		return fmt.Sprintf("%s, from the person %s", what, m.Person)
	case m.Agent != "":
		return fmt.Sprintf("%s, from the agent %s", what, m.Agent)
	case m.Kind == wire.MessageFeedback:
		return "Teach, from Remit"
	default:
		return what + ", from Remit"
	}
}
