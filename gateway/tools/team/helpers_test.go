package team_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"remit/gateway/server"
	st "remit/gateway/server/servertest"
	"remit/gateway/wire"
)

const (
	result      = `{"headline":"Done","summary":"All of it."}`
	createIssue = "tracker__create_issue"
)

type crew struct {
	*st.Crew
	t *testing.T
}

func open(t *testing.T) crew {
	t.Helper()
	t.Parallel()
	return crew{st.StartCrew(t, server.Options{}), t}
}

// A job is a task with the outside client that works on it.
type job struct {
	*st.Agent
	id string
}

func (c crew) start(agent string) job { return c.take(c.Assign(agent, "Specify the alarm")) }

// take reads a task's assignment, as its client would first.
func (c crew) take(id string) job {
	j := job{c.Worker(id), id}
	j.news()
	return j
}

func (j job) do(tool, args string) string { return j.Expect("ran", tool, args).Text() }

func (j job) news() string { return j.do("check_task", `{}`) }

func delegation(to, after string) string {
	return fmt.Sprintf(`{"agent":%q,"title":"Part","description":"Do a part.","after":%q}`, to, after)
}

var subtask = regexp.MustCompile(`Sub-task (\w+)`)

func (j job) delegate(to, after string) string {
	return subtask.FindStringSubmatch(j.do("delegate", delegation(to, after)))[1]
}

func review(sub, decision string) string {
	return fmt.Sprintf(`{"task":%q,"decision":%q,"feedback":"More detail."}`, sub, decision)
}

func issue(n int) string { return fmt.Sprintf(`{"repo":"acme/app","n":%d}`, n) }

func (c crew) answer(id, question, text string) {
	c.t.Helper()
	st.Must(c.Lead.Answer(c.t.Context(), id, wire.Answer{Question: question, Text: text}))(c.t)
}

func (c crew) needsPerson(id string, want bool) {
	c.t.Helper()
	listed := st.Must(c.Lead.Tasks(c.t.Context(), wire.TaskFilter{NeedsPerson: true}))(c.t)
	st.Same(c.t, "listed as needing a person", strings.Contains(fmt.Sprint(listed), "{"+id+" "), want)
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Fatalf("%q is in: %s", part, text)
		}
	}
}
