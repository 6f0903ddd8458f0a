package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"remit/gateway/client"
	"remit/gateway/plain"
	"remit/gateway/roster"
	"remit/gateway/wire"
)

func showTaskCommand() *cobra.Command {
	return online("show ID", "Show a task, its history, what it waits for and what to do next", func(in invocation, c *client.Client) error {
		t, err := c.Task(in, in.args[0], wire.TaskWait{})
		if err != nil {
			return err
		}
		return showTask(in, c, t, t.Messages)
	})
}

// showTask prints a task with that part of its history.
func showTask(in invocation, c *client.Client, t wire.Task, history []wire.Message) error {
	if t.Mode == wire.ModeChat {
		return showChat(in, t, history)
	}
	fetchScopeOptions(in, c, t.Questions, t.ID)
	return in.show(t, func() {
		in.fields("Task", t.ID, "Title", t.Title, "Status", string(t.Status), "Needs", needs(t), "Note", t.Note,
			"Agent", roster.EngagementID(t.Agent, t.Project), "Model", t.Model, "Created", stamp(t.Created)+" by "+t.CreatedBy,
			"Part of", t.Parent, "Comes after", t.After, "Open sub-tasks", join(t.Subtasks), "Work item", t.Item, "Used", describeUsage(t.Usage))
		if len(history) > 0 {
			in.line("History:")
			printMessages(in.printer, withoutRepeat(history, t.Submission))
		}
		if s := t.Submission; s != nil {
			in.line("Submission %d:", s.Number)
			in.quote(s.Headline + "\n\n" + s.Summary)
		}
		printQuestions(in.printer, t.Questions)
		printNext(in.printer, append(taskSteps(t), memorySteps(in, c, t)...))
	})
}

// withoutRepeat cuts the standing submission to its headline, since it is printed below.
func withoutRepeat(history []wire.Message, s *wire.Submission) []wire.Message {
	history = slices.Clone(history)
	for i, m := range slices.Backward(history) {
		if s != nil && m.Kind == wire.MessageSubmission {
			history[i].Text = s.Headline
			break
		}
	}
	return history
}

// memorySteps points to the memories that came of a task, which nothing else would bring up.
func memorySteps(in invocation, c *client.Client, t wire.Task) []string {
	if !slices.ContainsFunc(t.Messages, func(m wire.Message) bool { return m.Kind == wire.MessageFeedback }) {
		return nil
	}
	proposed, _ := c.Memories(in, wire.MemoryFilter{Project: t.Project, Status: wire.MemoryProposed}) // it is only a hint
	if !slices.ContainsFunc(proposed, func(m wire.Memory) bool { return m.Task == t.ID }) {
		return nil
	}
	return []string{"remit memory list --status proposed    # the agent has proposed a memory"}
}

// fetchScopeOptions fills in the options that come from connected systems. Not every reader may ask for them.
func fetchScopeOptions(in invocation, c *client.Client, questions []wire.Question, task string) {
	for i, q := range questions {
		if q.Connection == "" {
			continue
		}
		offered, err := c.ScopeOptions(in, task, q.Connection)
		if questions[i].Options = offered.Options; err != nil {
			in.note("The options of %s are not shown: %v", q.ID, err)
		}
	}
}

// quote prints someone's words. Every line is marked, so that none can pass for one of ours.
func (p *printer) quote(text string) { p.block(labelled("| ", text)) }

func printMessages(p *printer, messages []wire.Message) {
	for _, m := range messages {
		p.line("  %s  %s", stamp(m.Time), describeMessage(m))
		p.quote(m.Text)
	}
}

func describeMessage(m wire.Message) string {
	from := cmp.Or(m.Person, "Remit")
	if m.Person == "" && m.Agent != "" {
		from = "the agent " + m.Agent
	}
	return strings.TrimSpace(string(m.Kind)+" "+m.About) + ", from " + from
}

func printQuestions(p *printer, questions []wire.Question) {
	for _, q := range questions {
		switch {
		case q.Connection != "":
			p.line("Question %s, from Remit, with any options from %s itself:", q.ID, q.Connection)
		case q.Stopped:
			p.line("Question %s, from Remit:", q.ID)
		default:
			p.line("Question %s, from the agent:", q.ID)
		}
		p.quote(q.Text)
		for i, option := range q.Options {
			if q.Connection != "" {
				p.line("    - %s", option)
			} else {
				p.line("    %d. %s", i+1, option)
			}
		}
		if q.Connection != "" {
			p.line("  To leave it locked, answer none.")
		}
	}
}

// needs says what a task waits for from a person, or whose turn it is before that.
func needs(t wire.Task) string {
	var wanted []string
	if !t.NeedsPerson {
		if t.Reviewer != "" {
			return t.Reviewer + "'s review"
		}
		return ""
	}
	if t.Status == wire.TaskPaused {
		wanted = append(wanted, "a look")
	}
	if t.Status == wire.TaskQueued {
		wanted = append(wanted, "an outside client")
	}
	if t.Submission != nil {
		wanted = append(wanted, "a review")
	}
	if len(t.Questions) > 0 {
		wanted = append(wanted, plain.Count(len(t.Questions), "answer"))
	}
	if len(t.Held) > 0 {
		wanted = append(wanted, plain.Count(len(t.Held), "decision"))
	}
	return join(wanted)
}

// taskSteps returns the commands that move a task on.
func taskSteps(t wire.Task) (steps []string) {
	if !t.Status.Open() {
		return nil
	}
	if len(t.Held) > 0 {
		steps = append(steps, onTask("changes", t.ID, ""))
	}
	if len(t.Questions) > 0 {
		steps = append(steps, onTask("answer", t.ID, "%s", answerFlags(t.Questions)))
	}
	if s := t.Submission; s != nil {
		steps = append(steps, onTask("approve", t.ID, "--submission %d", s.Number), onTask("send-back", t.ID, "--feedback TEXT [--teach]"))
	}
	switch {
	case t.Status == wire.TaskPaused:
		return append(steps, "remit engagement list --project "+t.Project+"    # it goes on once the cause is gone")
	case t.NeedsPerson && t.Status != wire.TaskQueued:
		return steps
	case t.NeedsPerson:
		steps = append(steps, fmt.Sprintf("remit token create --agent %s --project %s --task %s    # for the outside client that does the work", t.Agent, t.Project, t.ID))
	}
	return append(steps, onTask("wait", t.ID, ""))
}

func printNext(p *printer, commands []string) {
	if len(commands) > 0 {
		p.line("Next:")
	}
	for _, command := range commands {
		p.line("  %s", strings.TrimSpace(command))
	}
}
