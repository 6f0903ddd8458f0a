package ops

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"remit/gateway/memory"
	"remit/gateway/tasks"
	"remit/gateway/wire"
)

// Board is a team with the work that it has open.
type Board struct {
	Members []Member
	Open    []wire.Task // those that changed last come first
	Waiting []Wait      // oldest first, so that nothing new pushes aside what someone is deciding
}

// Member is an agent at work in a project.
type Member struct {
	wire.Engagement
	Role, Model string
}

// Wait is something that waits for a decision. It has one of Task, Held and Memory.
type Wait struct {
	ID, Agent, Project string
	Since              time.Time

	Task   *wire.Task
	Held   bool // a call that is in no task's change set, or whose outcome is unknown
	Memory *wire.Memory
}

// Board returns a project's board, or with "" one for all that the person may see.
// It leaves out the tasks, held calls or memories of a project in which they may not read those.
func (s Session) Board(ctx context.Context, project string) (*Board, error) {
	engagements, err := s.Engagements(ctx, project)
	if err != nil {
		return nil, err
	}
	b, snapshot, projects := new(Board), s.Gateway.Roster(), []string{project}
	for _, e := range engagements {
		if agent, _ := snapshot.Agent(e.Agent); agent != nil {
			b.Members = append(b.Members, Member{e, agent.Role, agent.Model})
		}
	}
	if project == "" {
		projects = s.Projects(ctx)
	}
	allowing := func(operation string) []string {
		return reach{includes: s.allowedIn(ctx, reading(operation, ""))}.among(slices.Clone(projects))
	}
	if err := s.Gateway.ExpireHolds(); err != nil {
		return nil, err
	}
	// Holds are read before tasks, or a new one of a task's could pass for one without.
	if err := cmp.Or(s.addHolds(b, allowing("held.read")), s.addMemories(b, allowing("memory.read"))); err != nil {
		return nil, err
	}
	s.addTasks(b, allowing("task.read"))
	slices.SortFunc(b.Waiting, func(a, b Wait) int { return cmp.Or(a.Since.Compare(b.Since), strings.Compare(a.ID, b.ID)) })
	return b, nil
}

func (s Session) addHolds(b *Board, projects []string) error {
	stubs, err := s.Gateway.Holds.Waiting(projects)
	for _, h := range stubs {
		b.Waiting = append(b.Waiting, Wait{ID: h.ID, Agent: h.Agent, Project: h.Project, Since: time.UnixMicro(h.Created), Held: true})
	}
	return err
}

func (s Session) addMemories(b *Board, projects []string) error {
	proposed, err := memory.List(s.Gateway.Store, wire.MemoryFilter{Status: wire.MemoryProposed})
	for _, m := range proposed {
		if slices.Contains(projects, m.Project) {
			b.Waiting = append(b.Waiting, Wait{ID: m.ID, Agent: m.Agent, Project: m.Project, Since: m.Proposed, Memory: &m})
		}
	}
	return err
}

// addTasks has each task take the place of the held calls in its change set.
func (s Session) addTasks(b *Board, projects []string) {
	open := s.Gateway.Tasks.Where(func(t *tasks.Task) bool { return t.Mode == wire.ModeWork && slices.Contains(projects, t.Project) })
	slices.Reverse(open)
	b.Open = make([]wire.Task, len(open))
	inTask := map[string]bool{}
	for i, t := range open {
		if b.Open[i] = s.describeTask(t); t.Waits() {
			b.Waiting = append(b.Waiting, Wait{ID: t.ID, Agent: t.Agent, Project: t.Project, Since: cmp.Or(t.WaitingSince, t.Updated), Task: &b.Open[i]})
		}
		for _, id := range t.Held {
			inTask[id] = true
		}
	}
	b.Waiting = slices.DeleteFunc(b.Waiting, func(w Wait) bool { return w.Held && inTask[w.ID] })
}
