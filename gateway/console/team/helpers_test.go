//go:build !race

package team_test

import (
	"fmt"
	"testing"

	ct "remit/gateway/console/consoletest"
	"remit/gateway/server"
	st "remit/gateway/server/servertest"
	"remit/gateway/upstream/upstreamtest"
	"remit/gateway/wire"
)

func TestMain(m *testing.M) { ct.Main(m) }

const (
	board        = "/projects/PU"
	twoQuestions = `{"questions":[{"question":"After how long?","options":["2 minutes","5 minutes"]},"Who is told?"]}`
	result       = `{"headline":"It is settled","summary":"All of it."}`
)

// A crew is [st.Crew], where the lead has a deputy and the tracker has repositories to offer.
type crew struct {
	*st.Crew
	t testing.TB
}

func open(t testing.TB) crew {
	c := crew{st.StartCrew(t, server.Options{}), t}
	c.Apply(c.Team("people:\n", "people:\n  - {id: deputy}\n", "{agent: analyst, project: PU,", "{agent: analyst, project: PU, deputies: [deputy], calls_per_minute: 100000,"))
	c.Tracker.Handle("list_repos", func(*upstreamtest.Request) string {
		return upstreamtest.Text(`{"repos":[{"name":"acme/site"},{"name":"acme/app"}]}`)
	})
	return c
}

// A job is a task that an outside client has taken.
type job struct {
	*st.Agent
	id string
}

func (c crew) start(agent, title string) job { return c.take(c.Assign(agent, title)) }

func (c crew) take(id string) job { return job{c.Worker(id), id} }

func (j job) do(tool, args string) job { j.Expect("ran", tool, args); return j }

func (j job) page() string { return "/tasks/" + j.id }

func (j job) box() string { return "#need-" + j.id }

// news returns what the agent has not been told yet.
func (j job) news() string { return j.Expect("ran", "check_task", "{}").Text() }

// delegate has a job give another agent a sub-task, which that agent takes.
func (c crew) delegate(from job, to, title string) job {
	from.do("delegate", fmt.Sprintf(`{"agent":%q,"title":%q,"description":"As agreed."}`, to, title))
	open := c.Task(from.id).Subtasks
	return c.take(open[len(open)-1])
}

// locked gives the tester a task in which it has asked for a scope.
func (c crew) locked(title string) job {
	j := c.start("tester", title)
	j.Expect("refuse scope.locked", "tracker__get_issue", st.InScope)
	return j
}

// memory has a job propose a memory, and returns its id.
func (c crew) memory(j job, text string) string {
	j.do("propose_memory", fmt.Sprintf(`{"text":%q}`, text))
	proposed := st.Must(c.Lead.Memories(c.t.Context(), wire.MemoryFilter{Status: wire.MemoryProposed}))(c.t)
	return proposed[len(proposed)-1].ID
}

// clear cancels every task, for the next case.
func (c crew) clear() {
	for _, task := range st.Must(c.Lead.Tasks(c.t.Context(), wire.TaskFilter{Status: "open"}))(c.t) {
		if task.Parent == "" {
			st.Must(c.Lead.CancelTask(c.t.Context(), task.ID, ""))(c.t)
		}
	}
}

func (c crew) recorded(operation string) int {
	return len(c.Ledger(wire.LedgerFilter{Name: operation}))
}
