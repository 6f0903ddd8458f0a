package agent

import (
	"fmt"
	"net/http"
	"slices"

	"remit/gateway/console/frame"
	"remit/gateway/ops"
	"remit/gateway/wire"
)

// chats is the person's own chats with one agent.
type chats struct {
	Agent, Project string
	Shown          *conversation // nil if there is none to go on with
	Others         []wire.Task
	MayStart       bool
	Outside        bool // whether the agent brings its own model, so that no runner would answer
}

type conversation struct {
	*wire.Task
	Earlier                 int // messages that are left out
	MaySay, MayEnd, MayTake bool
}

// Waits reports whether the agent has yet to reply.
func (c *conversation) Waits() bool {
	return c.Status == wire.TaskQueued || c.Status == wire.TaskRunning
}

const (
	recentChats    = 10
	recentMessages = 30
)

// chatsWith shows the newest chat that is still open.
func chatsWith(v *frame.Visit, p *ops.Placement) (*chats, error) {
	if !v.May(v.Context(), "chat.list", p.Project) {
		return nil, nil
	}
	recent, err := v.Chats(v.Context(), wire.TaskFilter{Agent: p.Agent, Project: p.Project, Limit: recentChats})
	c := &chats{Agent: p.Agent, Project: p.Project, Others: recent, Outside: p.Member.Model == ""}
	c.MayStart = v.MayOnEngagement(v.Context(), "chat.create", p.Agent, p.Project)
	if i := slices.IndexFunc(recent, func(t wire.Task) bool { return t.Status.Open() }); i >= 0 && v.MayOnTask(v.Context(), "read", recent[i].ID) {
		if c.Shown, err = open(v, recent[i].ID); err == nil {
			c.Shown.Earlier = max(len(c.Shown.Messages)-recentMessages, 0)
			c.Shown.Messages, c.Others = c.Shown.Messages[c.Shown.Earlier:], slices.Delete(recent, i, i+1)
		}
	}
	return c, err
}

// chatNamed returns a chat that the person may read.
func chatNamed(v *frame.Visit, id string) (*wire.Task, error) {
	t, err := v.Task(v.Context(), id, wire.TaskWait{})
	if err == nil && t.Mode != wire.ModeChat {
		return nil, frame.Fail(http.StatusNotFound, "That is a task, not a chat.")
	}
	return t, err
}

func open(v *frame.Visit, id string) (*conversation, error) {
	t, err := chatNamed(v, id)
	if err != nil {
		return nil, err
	}
	may := func(verb string) bool { return t.Status.Open() && v.MayOnTask(v.Context(), verb, t.ID) }
	return &conversation{Task: t, MaySay: may("comment"), MayEnd: may("cancel"), MayTake: v.MayOnEngagement(v.Context(), "task.create", t.Agent, t.Project)}, nil
}

func showChat(v *frame.Visit) (*conversation, error) {
	c, err := open(v, v.PathValue("id"))
	if err == nil {
		v.Project = c.Project
		v.Watch(ops.Interest{Project: c.Project})
	}
	return c, err
}

type message struct {
	Text string `form:"text,required,prose"`
}

func startChat(v *frame.Visit, m message) (frame.Done, error) {
	agent, project := named(v)
	_, err := v.StartChat(v.Context(), wire.NewChat{Agent: agent, Project: project, Text: m.Text})
	return frame.Done{}, frame.At("text", err)
}

func say(v *frame.Visit, m message) (frame.Done, error) {
	chat, err := chatNamed(v, v.PathValue("id"))
	if err == nil {
		_, err = v.Comment(v.Context(), chat.ID, wire.Remark{Text: m.Text})
	}
	return frame.Done{}, frame.At("text", err)
}

func takeProposal(v *frame.Visit, f struct{ Number int }) (frame.Done, error) {
	t, err := v.TakeProposal(v.Context(), v.PathValue("id"), f.Number)
	if err != nil {
		return frame.Done{}, err
	}
	return frame.Done{Notice: fmt.Sprintf("The task “%s” was created.", t.Title)}, nil
}

func endChat(v *frame.Visit, _ struct{}) (frame.Done, error) {
	chat, err := chatNamed(v, v.PathValue("id"))
	if err == nil {
		_, err = v.CancelTask(v.Context(), chat.ID, wire.Remark{})
	}
	return frame.Done{Notice: "The chat has ended."}, err
}
