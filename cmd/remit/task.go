package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"remit/gateway/client"
	"remit/gateway/roster"
	"remit/gateway/tasks"
	"remit/gateway/wire"
)

func taskCommand() *cobra.Command {
	return group("task", "Give agents tasks, and supervise them",
		createTaskCommand(), listTasksCommand(), showTaskCommand(), waitCommand(), answerCommand(), changeSetCommand(), decideCommand(),
		approveTaskCommand(), sendBackCommand(),
		taskMove("comment ID TEXT", "Tell the agent something; a supervisor's comment also answers its open questions",
			func(in invocation, c *client.Client) (wire.Task, error) { return c.Comment(in, in.args[0], in.args[1]) }),
		cancelTaskCommand(), transcriptCommand())
}

// taskMove returns a command that gives an agent something to work on, and can wait for what comes of it.
func taskMove(use, short string, move func(invocation, *client.Client) (wire.Task, error)) *cobra.Command {
	var w waiting
	cmd := online(use, short, func(in invocation, c *client.Client) error {
		t, err := move(in, c)
		if err != nil || !w.asked() {
			return showMoved(in, t, err)
		}
		in.note("Task %s is %s.", t.ID, t.Status)
		return w.follow(in, c, t)
	})
	w.addFlags(cmd.Flags())
	return cmd
}

// showMoved prints where a request has left a task.
func showMoved(in invocation, t wire.Task, err error) error {
	if err != nil {
		return err
	}
	return in.show(t, func() {
		in.line("Task %s is %s.", t.ID, t.Status)
		printNext(in.printer, taskSteps(t))
	})
}

func engagementFlags(cmd *cobra.Command, agent, project *string) {
	cmd.Flags().StringVar(agent, "agent", "", "the agent's `id` (required)")
	cmd.Flags().StringVar(project, "project", "", "the project's `id` (required)")
	_ = cmd.MarkFlagRequired("agent")
	_ = cmd.MarkFlagRequired("project")
}

func createTaskCommand() *cobra.Command {
	var n wire.NewTask
	var file string
	cmd := taskMove("create", "Give an agent a task", func(in invocation, c *client.Client) (_ wire.Task, err error) {
		if file != "" {
			if n.Description, err = in.readText(file, 4*tasks.MaxText); err != nil {
				return wire.Task{}, err
			}
		}
		return c.CreateTask(in, n)
	})
	engagementFlags(cmd, &n.Agent, &n.Project)
	cmd.Flags().StringVar(&n.Title, "title", "", "the task in one line of `text` (required)")
	cmd.Flags().StringVar(&n.Description, "description", "", "more `text` for the agent")
	cmd.Flags().StringVar(&file, "description-file", "", "read the description from this `file`, or - for standard input")
	cmd.MarkFlagsMutuallyExclusive("description", "description-file")
	_ = cmd.MarkFlagRequired("title")
	return cmd
}

func listTasksCommand() *cobra.Command {
	var f wire.TaskFilter
	cmd := online("list", "List tasks, those that need a person first", func(in invocation, c *client.Client) error {
		found, err := c.Tasks(in, f)
		defer noteLimit(in.printer, len(found), f.Limit)
		return table(in.printer, found, err, "ID STATUS NEEDS ENGAGEMENT PART_OF UPDATED TITLE", func(t wire.Task) []string {
			return []string{t.ID, string(t.Status), needs(t), roster.EngagementID(t.Agent, t.Project), t.Parent, stamp(t.Updated), brief(t.Title)}
		})
	})
	taskFilterFlags(cmd, &f)
	cmd.Flags().BoolVar(&f.NeedsPerson, "needs-person", false, "only those that wait for a person")
	cmd.Flags().StringVar(&f.Parent, "parent", "", "only the sub-tasks of this task")
	return cmd
}

func taskFilterFlags(cmd *cobra.Command, f *wire.TaskFilter) {
	cmd.Flags().StringVar(&f.Status, "status", "", "only with this status, or open for any that is not final")
	listFlags(cmd.Flags(), &f.Agent, &f.Project, &f.Limit)
}

func approveTaskCommand() *cobra.Command {
	var number int
	cmd := online("approve ID", "Approve a task's result, which ends it as done", func(in invocation, c *client.Client) error {
		if err := latestSubmission(in, c, &number); err != nil {
			return err
		}
		t, err := c.ApproveTask(in, in.args[0], number)
		return showMoved(in, t, err)
	})
	submissionFlag(cmd, &number)
	return cmd
}

func sendBackCommand() *cobra.Command {
	var r wire.TaskReview
	cmd := taskMove("send-back ID", "Have the agent rework its result", func(in invocation, c *client.Client) (wire.Task, error) {
		if err := latestSubmission(in, c, &r.Submission); err != nil {
			return wire.Task{}, err
		}
		return c.SendBack(in, in.args[0], r)
	})
	cmd.Flags().StringVar(&r.Feedback, "feedback", "", "`text` that says what is missing or wrong (required)")
	cmd.Flags().BoolVar(&r.Teach, "teach", false, "have the agent propose the feedback as a memory")
	_ = cmd.MarkFlagRequired("feedback")
	submissionFlag(cmd, &r.Submission)
	return cmd
}

func submissionFlag(cmd *cobra.Command, number *int) {
	cmd.Flags().IntVar(number, "submission", 0, "only if its latest submission has this `number`")
}

// latestSubmission fills in a number that was not given. If there is no submission, the gateway says so.
func latestSubmission(in invocation, c *client.Client, number *int) error {
	if in.cmd.Flags().Changed("submission") {
		return nil
	}
	t, err := c.Task(in, in.args[0], wire.TaskWait{})
	if t.Submission != nil {
		*number = t.Submission.Number
	}
	return err
}

func cancelTaskCommand() *cobra.Command {
	var reason string
	cmd := online("cancel ID", "End a task at once, with its run, sub-tasks and held calls", func(in invocation, c *client.Client) error {
		t, err := c.CancelTask(in, in.args[0], reason)
		return showMoved(in, t, err)
	})
	cmd.Flags().StringVar(&reason, "reason", "", "`text` for the task's history")
	return cmd
}

// onTask spells out a command for a task.
func onTask(verb, id, rest string, args ...any) string {
	return fmt.Sprintf("remit task %s %s ", verb, id) + fmt.Sprintf(rest, args...)
}
