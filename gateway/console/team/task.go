package team

import (
	"cmp"
	"slices"
	"strings"

	"remit/gateway/console/frame"
	"remit/gateway/ops"
	"remit/gateway/tasks"
	"remit/gateway/wire"
)

type taskPage struct {
	*wire.Task
	Decision *decision
	Memories []proposal // that came of it, and wait
	Children []wire.Task
	Runs     []wire.Run
	History  []wire.Message
	Earlier  pager
	Trace    trace
	ItemURL  string

	MayComment, MayCancel, MayReadTranscript bool
}

// taskAt returns a task for one of its pages.
func taskAt(v *frame.Visit, id string) (*wire.Task, error) {
	t, err := v.Task(v.Context(), id, wire.TaskWait{})
	if err == nil {
		v.Project = t.Project
	}
	return t, err
}

func showTask(v *frame.Visit) (*taskPage, error) {
	const messagesShown, subtasksShown = 100, 100
	ctx := v.Context()
	t, err := taskAt(v, v.PathValue("id"))
	if err != nil {
		return nil, err
	} else if t.Mode == wire.ModeChat {
		return nil, frame.Redirect("/chats/" + t.ID)
	}
	v.Watch(ops.Interest{Project: t.Project, Task: t.ID, Calls: true})
	p := &taskPage{
		Task: t, ItemURL: v.PolarionURL(t.Project, t.Item), MayReadTranscript: mayReadTranscript(v, t),
		MayComment: t.Status.Open() && v.MayOnTask(ctx, "comment", t.ID), MayCancel: t.Status.Open() && v.MayOnTask(ctx, "cancel", t.ID),
	}
	slices.Reverse(t.Messages)
	p.History, p.Earlier = within(windowOf(v, "history", messagesShown), t.Messages)
	slices.Reverse(p.History)
	var errs [5]error
	p.Decision, errs[0] = decisionOn(v, t)
	p.Memories, errs[1] = proposalsFrom(v, t)
	p.Children, errs[2] = v.Tasks(ctx, wire.TaskFilter{Project: t.Project, Parent: t.ID, Limit: subtasksShown})
	p.Runs, errs[3] = v.Runs(ctx, t.ID)
	p.Trace, errs[4] = traceOf(v, func(before int64, limit int) ([]ops.Step, error) { return v.Trace(ctx, t.ID, before, limit) })
	return p, cmp.Or(errs[:]...)
}

func mayReadTranscript(v *frame.Visit, t *wire.Task) bool {
	return t.Model != "" && v.MayOnEngagement(v.Context(), "transcript.read", t.Agent, t.Project)
}

// An entry is a message as the history tells of it.
type entry struct {
	Who, Did, Tone, Link string
	Lead, Text           string // of a result, its headline and the rest
}

func told(m wire.Message) entry {
	e := map[wire.MessageKind]entry{
		wire.MessageAssignment: {Did: "gave the task"},
		wire.MessageComment:    {Did: "commented"},
		wire.MessageQuestion:   {Did: "asked", Tone: "warn"},
		wire.MessageAnswer:     {Did: "answered", Tone: "info"},
		wire.MessageDecision:   {Did: "told the agent of a decision", Tone: "info", Link: "/held/" + m.About},
		wire.MessageSubtask:    {Did: "reported on a sub-task", Link: "/tasks/" + m.About},
		wire.MessageNudge:      {Did: "reminded the agent"},
		wire.MessageSubmission: {Did: "submitted a result", Tone: "warn"},
		wire.MessageFeedback:   {Did: "sent it back", Tone: "info"},
		wire.MessageClosed:     {Did: "closed the task", Tone: "good"},
	}[m.Kind]
	e.Who, e.Text = cmp.Or(m.Person, m.Agent, "Remit"), m.Text
	switch {
	case m.Kind == wire.MessageSubmission:
		e.Lead, e.Text, _ = strings.Cut(m.Text, "\n\n")
	case m.Kind == wire.MessageFeedback && m.Person == "" && m.Agent == "":
		e.Did = "asked the agent to learn from it"
	}
	return e
}

// needsPerson stands beside the statuses that a list can be filtered by.
const needsPerson = "needs_person"

type taskFilter struct{ Project, Agent, Status string }

type taskList struct {
	taskFilter
	Projects []string
	Tasks    []wire.Task
	pager
}

func listTasks(v *frame.Visit) (*taskList, error) {
	f, err := frame.Query[taskFilter](v)
	if err != nil {
		return nil, err
	}
	v.Project = f.Project
	v.Watch(ops.Interest{Project: f.Project})
	w, list := windowOf(v, "skip", 50), &taskList{taskFilter: f, Projects: v.Projects(v.Context())}
	filter := wire.TaskFilter{Project: f.Project, Agent: strings.TrimSpace(f.Agent), Status: f.Status, Limit: int64(w.size + 1)}
	if f.Status == needsPerson {
		filter.Status, filter.NeedsPerson = tasks.AnyOpen, true
	}
	found, err := v.RecentTasks(v.Context(), filter, int64(w.skip))
	list.Tasks, list.pager = cut(w, found)
	return list, err
}
