package team

import (
	"slices"
	"strings"

	"remit/gateway/console/frame"
	"remit/gateway/ops"
	"remit/gateway/roster"
	"remit/gateway/tasks"
	"remit/gateway/wire"
)

const cardsInColumn = 6

type board struct {
	Project string
	Outside bool // the person is in no project
	Members []member
	Takers  []member // those whom the person may give a task
	MayHire bool
	Open    int
	Columns []*column
	needs
}

type member struct {
	ops.Member
	Working, Waiting int // of its tasks
}

type column struct {
	ID, Title, All string
	Count          int
	Cards          []wire.Task
}

func showBoard(v *frame.Visit) (*board, error) {
	ctx := v.Context()
	if v.Project = v.PathValue("project"); v.Project == "" && !v.MaySomewhere(ctx, "team.read") {
		return &board{Outside: true}, nil
	}
	v.Watch(ops.Interest{Project: v.Project})
	team, err := v.Board(ctx, v.Project)
	if err != nil {
		return nil, err
	}
	b := &board{Project: v.Project, Members: membersOf(team), Open: len(team.Open), MayHire: v.May(ctx, "roster.apply", v.Project)}
	b.Takers = slices.DeleteFunc(slices.Clone(b.Members), func(m member) bool { return !v.MayOnEngagement(ctx, "task.create", m.Agent, m.Project) })
	if b.Columns, err = columnsOf(v, team.Open); err != nil {
		return nil, err
	}
	b.needs, err = needsOf(v, team.Waiting)
	return b, err
}

func membersOf(team *ops.Board) (members []member) {
	working, waiting := map[engagement]int{}, map[engagement]int{}
	for _, t := range team.Open {
		if t.Status == wire.TaskRunning {
			working[engagement{t.Agent, t.Project}]++
		}
	}
	for _, w := range team.Waiting {
		waiting[engagement{w.Agent, w.Project}]++
	}
	for _, m := range team.Members {
		if e := (engagement{m.Agent, m.Project}); m.Status != roster.Ended {
			members = append(members, member{m, working[e], waiting[e]})
		}
	}
	return members
}

type engagement struct{ agent, project string }

func columnsOf(v *frame.Visit, open []wire.Task) ([]*column, error) {
	all := func(status string) string { return frame.Address("/tasks", "project", v.Project, "status", status) }
	queued := &column{ID: "queued", Title: "Queued", All: all(tasks.AnyOpen)}
	working := &column{ID: "working", Title: "Working", All: all(tasks.AnyOpen)}
	waiting := &column{ID: "waiting", Title: "Waiting for a person", All: all(needsPerson)}
	for i := range open {
		t, c := &open[i], working
		if t.NeedsPerson {
			c = waiting
		} else if t.Status == wire.TaskQueued || t.Status == wire.TaskBlocked {
			c = queued
		}
		if c.Count++; c.Count <= cardsInColumn {
			c.Cards = append(c.Cards, *t)
		}
	}
	closed := &column{ID: "closed", Title: "Closed lately", All: all(tasks.AnyClosed)}
	var err error
	if v.Project == "" && v.MaySomewhere(v.Context(), "task.read") || v.May(v.Context(), "task.read", v.Project) {
		closed.Cards, err = v.RecentTasks(v.Context(), wire.TaskFilter{Project: v.Project, Status: tasks.AnyClosed, Limit: cardsInColumn}, 0)
	}
	return []*column{queued, working, waiting, closed}, err
}

type newTask struct {
	Engagement  string `form:"agent,required"`
	Title       string `form:"title,required,prose"`
	Description string `form:"description,prose"`
}

func createTask(v *frame.Visit, f newTask) (frame.Done, error) {
	agent, project, _ := strings.Cut(f.Engagement, "/")
	_, err := v.CreateTask(v.Context(), wire.NewTask{Agent: agent, Project: project, Title: f.Title, Description: f.Description})
	return frame.Done{Notice: "The task is given to " + agent + "."}, err
}
