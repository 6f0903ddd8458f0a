package ops

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"remit/gateway"
	"remit/gateway/plain"
	"remit/gateway/policy"
	"remit/gateway/store"
	"remit/gateway/tasks"
	"remit/gateway/wire"
)

// task finds a task by its id, or by that of the work item that stands for it.
func (s Session) task(id string) (*tasks.Task, error) {
	t, err := s.Gateway.Tasks.Get(id)
	if errors.Is(err, store.ErrNotFound) {
		return s.Gateway.Tasks.OfItem("", id)
	}
	return t, err
}

// aboutTask starts the facts of task.<verb>, or for a chat of chat.<verb>.
func aboutTask(verb string, t *tasks.Task) gateway.Facts {
	noun := "task"
	if t.Mode == wire.ModeChat {
		noun = "chat"
	}
	return concerning(t, about(noun+"."+verb, t.ID))
}

func concerning(t *tasks.Task, facts gateway.Facts) gateway.Facts {
	facts.Agent, facts.Project, facts.Task, facts.Work = t.Agent, t.Project, t.ID, t.Facts()
	return facts
}

func (s Session) speaker() tasks.Speaker {
	return tasks.Speaker{Person: s.caller.Person, Source: s.source}
}

// From returns a session whose words were said elsewhere, such as in a comment. A task takes each source once.
func (s Session) From(source string) Session {
	s.source = source
	return s
}

func checkText(what, text string, most int) error {
	if err := tasks.CheckText(what, text, most); err != nil {
		return InvalidError{err}
	}
	return nil
}

// Tasks lists the tasks that the person may see, those that need a person first.
func (s Session) Tasks(ctx context.Context, f wire.TaskFilter) ([]wire.Task, error) {
	return s.listTasks(ctx, "task.read", tasks.Filter{TaskFilter: f, Mode: wire.ModeWork})
}

// RecentTasks lists the tasks that changed last, after skipping some. The status may also be "closed".
func (s Session) RecentTasks(ctx context.Context, f wire.TaskFilter, skip int64) ([]wire.Task, error) {
	return s.findTasks(ctx, "task.read", tasks.Filter{TaskFilter: f, Mode: wire.ModeWork}, func(f tasks.Filter) ([]*tasks.Task, error) {
		return s.Gateway.Tasks.Recent(f, skip)
	})
}

func (s Session) listTasks(ctx context.Context, operation string, f tasks.Filter) ([]wire.Task, error) {
	return s.findTasks(ctx, operation, f, s.Gateway.Tasks.List)
}

func (s Session) findTasks(ctx context.Context, operation string, f tasks.Filter, find func(tasks.Filter) ([]*tasks.Task, error)) (list []wire.Task, _ error) {
	reach, err := s.reach(ctx, operation, f.Project)
	if err != nil {
		return nil, err
	}
	projects := reach.only
	if projects == nil {
		projects, err = s.Gateway.Tasks.Projects()
	}
	if f.Projects = reach.among(projects); err != nil || len(f.Projects) == 0 {
		return nil, err
	}
	found, err := find(f)
	for _, t := range found {
		list = append(list, s.describeTask(t))
	}
	return list, err
}

func (s Session) describeTask(t *tasks.Task) wire.Task {
	described := t.Describe()
	if agent, _ := s.Gateway.Roster().Agent(t.Agent); agent != nil && !t.Outside {
		described.Model = agent.Model
	}
	return described
}

// Task returns a task or a chat with its history, once it has changed if the request says so.
func (s Session) Task(ctx context.Context, id string, wait wire.TaskWait) (*wire.Task, error) {
	t, err := s.readable(ctx, id)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Duration(wait.Seconds)*time.Second)
	defer cancel()
	if t, err = s.Gateway.Tasks.Await(ctx, t.ID, func(t *tasks.Task) bool { return t.Version > wait.After }); err != nil {
		return nil, err
	}
	return s.showTask(t)
}

// readable returns a task if the person may read it.
func (s Session) readable(ctx context.Context, id string) (*tasks.Task, error) {
	t, err := s.task(id)
	if err != nil {
		return nil, err
	}
	facts := aboutTask("read", t)
	facts.Read = true
	return t, s.allow(ctx, facts)
}

func (s Session) showTask(t *tasks.Task) (*wire.Task, error) {
	shown := s.describeTask(t)
	var errs [2]error
	shown.Messages, errs[0] = s.Gateway.Tasks.Messages(t.ID, 0)
	shown.Usage, errs[1] = s.Budget.OfTask(t.ID)
	return &shown, errors.Join(errs[:]...)
}

// CreateTask gives an agent a task.
func (s Session) CreateTask(ctx context.Context, n wire.NewTask) (*wire.Task, error) {
	return s.addTask(ctx, s.newTask(n, wire.ModeWork), nil)
}

// TakeTask is [Session.CreateTask] for a work item that the person made in Polarion. An item is taken once.
func (s Session) TakeTask(ctx context.Context, n wire.NewTask, item string) (*wire.Task, error) {
	t := s.newTask(n, wire.ModeWork)
	t.Origin, t.Item = tasks.FromPolarion, item
	return s.addTask(ctx, t, nil)
}

func (s Session) newTask(n wire.NewTask, mode string) *tasks.Task {
	agent, _ := s.Gateway.Roster().Agent(n.Agent)
	return &tasks.Task{
		ID: store.NewID(), Mode: mode, Agent: n.Agent, Project: n.Project, Origin: tasks.FromAPI, Requester: s.caller.Person,
		Title: plain.Collapse(n.Title), Description: strings.TrimSpace(n.Description), Outside: agent != nil && agent.Model == "",
	}
}

// addTask stores a new task. Anything in also commits along with it.
func (s Session) addTask(ctx context.Context, t *tasks.Task, also func(*store.Tx) error) (*wire.Task, error) {
	facts := aboutTask("create", t)
	if t.Mode == wire.ModeWork { // what is said in a chat is not for the ledger's readers
		facts = with(facts, wire.NewTask{Agent: t.Agent, Project: t.Project, Title: plain.Shorten(t.Title, tasks.MaxTitle)})
	}
	if facts.Malformed = checkText("the title", t.Title, tasks.MaxTitle); t.Description != "" {
		facts.Malformed = cmp.Or(facts.Malformed, checkText("the description", t.Description, tasks.MaxText))
	}
	if e, _ := s.Gateway.Roster().Engagement(t.Agent, t.Project); e == nil {
		facts.Malformed = notFound("engagement", plain.Shorten(t.Agent+"/"+t.Project, 200))
	}
	return s.onTask(ctx, t.ID, facts, func(tx *store.Tx) error {
		if also != nil {
			if err := also(tx); err != nil {
				return err
			}
		}
		return s.Gateway.Tasks.Add(tx, t, s.speaker())
	})
}

// onTask performs an operation that is one change, and shows the task as it then is.
func (s Session) onTask(ctx context.Context, id string, facts gateway.Facts, change func(*store.Tx) error) (*wire.Task, error) {
	return perform(ctx, s, facts, func(p *gateway.Permit) (*wire.Task, error) {
		if err := p.Author().Commit("", change); err != nil {
			return nil, err
		}
		t, err := s.Gateway.Tasks.Get(id)
		if err != nil {
			return nil, err
		}
		return s.showTask(t)
	})
}

// move performs task.<verb> with those details, unless they have a fault.
func move[Details any](ctx context.Context, s Session, id, verb string, details Details, fault error, change func(*tasks.Task) error) (*wire.Task, error) {
	t, err := s.task(id)
	if err != nil {
		return nil, err
	}
	facts := with(aboutTask(verb, t), details)
	facts.Malformed = cmp.Or(facts.Malformed, fault)
	return s.onTask(ctx, t.ID, facts, func(tx *store.Tx) error { return s.Gateway.Tasks.Update(tx, t.ID, change) })
}

// ApproveTask ends a task with its submitted result.
func (s Session) ApproveTask(ctx context.Context, id string, r wire.TaskReview) (*wire.Task, error) {
	var fault error
	if r.Feedback != "" || r.Teach {
		fault = invalid("feedback goes with sending a result back; the agent does not read an approval")
	}
	return move(ctx, s, id, "approve", r, fault, func(t *tasks.Task) error { return t.Approve(s.speaker(), r.Submission) })
}

// SendBack has the agent rework its result.
func (s Session) SendBack(ctx context.Context, id string, r wire.TaskReview) (*wire.Task, error) {
	return move(ctx, s, id, "send_back", r, checkText("the feedback", r.Feedback, tasks.MaxText), func(t *tasks.Task) error {
		return t.SendBack(s.speaker(), r.Submission, r.Feedback, r.Teach)
	})
}

// CancelTask ends a task at once, with its run, its sub-tasks and its held calls.
func (s Session) CancelTask(ctx context.Context, id string, r wire.Remark) (*wire.Task, error) {
	var fault error
	if r.Text != "" {
		fault = checkText("the reason", r.Text, tasks.MaxText)
	}
	return move(ctx, s, id, "cancel", r, fault, func(t *tasks.Task) error { t.Cancel(s.speaker(), r.Text); return nil })
}

// Comment passes a person's words to the agent. From someone who may answer its open questions, they do.
func (s Session) Comment(ctx context.Context, id string, r wire.Remark) (*wire.Task, error) {
	t, err := s.task(id)
	if err != nil {
		return nil, err
	}
	fault := checkText("the text", r.Text, tasks.MaxText)
	if t.Mode == wire.ModeChat { // what is said in a chat is not for the ledger's readers
		return move(ctx, s, id, "comment", struct{}{}, fault, func(t *tasks.Task) error { t.Reply(s.speaker(), r.Text); return nil })
	}
	if t.Status == wire.TaskWaitingInput && s.Gateway.Would(ctx, s.caller, with(aboutTask("answer", t), r).Facts).Effect == policy.Allow {
		return move(ctx, s, id, "answer", r, fault, func(t *tasks.Task) error { t.Reply(s.speaker(), r.Text); return nil })
	}
	return move(ctx, s, id, "comment", r, fault, func(t *tasks.Task) error { t.Comment(s.speaker(), r.Text); return nil })
}
