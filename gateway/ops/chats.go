package ops

import (
	"context"
	"strings"

	"remit/gateway/plain"
	"remit/gateway/store"
	"remit/gateway/tasks"
	"remit/gateway/wire"
)

// Chats lists the person's own chats, newest first.
func (s Session) Chats(ctx context.Context, f wire.TaskFilter) ([]wire.Task, error) {
	return s.listTasks(ctx, "chat.list", tasks.Filter{TaskFilter: f, Mode: wire.ModeChat, Requester: s.caller.Person})
}

// StartChat starts a chat with an agent. From then on it is read, added to and ended as a task is.
func (s Session) StartChat(ctx context.Context, n wire.NewChat) (*wire.Task, error) {
	const titleLength = 60
	title := plain.Shorten(strings.TrimSpace(n.Text), titleLength)
	return s.addTask(ctx, s.newTask(wire.NewTask{Agent: n.Agent, Project: n.Project, Title: title, Description: n.Text}, wire.ModeChat), nil)
}

// TakeProposal makes a task of a chat's proposal, counted from 1.
func (s Session) TakeProposal(ctx context.Context, id string, number int) (*wire.Task, error) {
	chat, err := s.readable(ctx, id)
	if err != nil {
		return nil, err
	} else if number < 1 || number > len(chat.Proposals) {
		return nil, invalid("chat %s has %s", chat.ID, plain.Count(len(chat.Proposals), "proposal"))
	}
	p := chat.Proposals[number-1]
	t := s.newTask(wire.NewTask{Agent: chat.Agent, Project: chat.Project, Title: p.Title, Description: p.Description}, wire.ModeWork)
	return s.addTask(ctx, t, func(tx *store.Tx) error {
		return s.Gateway.Tasks.Amend(tx, chat.ID, func(chat *tasks.Task) error { return chat.Made(number, t.ID) })
	})
}
