package main

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"remit/gateway/client"
	"remit/gateway/wire"
)

// waiting says whether a command waits for an agent, and for how long.
type waiting struct {
	wait    bool
	timeout time.Duration // 0 means no limit
}

func (w *waiting) asked() bool { return w.wait || w.timeout > 0 }

func (w *waiting) addFlags(f *pflag.FlagSet) {
	f.BoolVar(&w.wait, "wait", false, "then wait until the task needs a person or ends")
	w.addTimeout(f)
}

func (w *waiting) addTimeout(f *pflag.FlagSet) {
	f.Func("timeout", "wait for at most this `duration`, and then end with status 1", func(text string) (err error) {
		w.timeout, err = parseSpan(text)
		return err
	})
}

func waitCommand() *cobra.Command {
	var w waiting
	cmd := online("wait ID", "Follow a task until it ends, or it or a sub-task needs a person", func(in invocation, c *client.Client) error {
		return w.followID(in, c, in.args[0])
	})
	w.addTimeout(cmd.Flags())
	return cmd
}

func (w *waiting) followID(in invocation, c *client.Client, id string) error {
	t, err := c.Task(in, id, wire.TaskWait{})
	if err != nil {
		return err
	}
	return w.follow(in, c, t)
}

// follow reports what happens in a task from now on, and then shows the task at which it stopped.
func (w *waiting) follow(in invocation, c *client.Client, t wire.Task) error {
	told := map[string]int{t.ID: len(t.Messages)}
	t, err := w.until(in, c, t, func(t wire.Task) {
		for _, m := range t.Messages[told[t.ID]:] {
			first, _, _ := strings.Cut(m.Text, "\n")
			in.note("%s  %s  %s: %s", stamp(m.Time), t.ID, describeMessage(m), brief(first))
		}
		told[t.ID] = len(t.Messages)
	})
	if err != nil && !errors.Is(err, errFound) {
		return err
	}
	return cmp.Or(showTask(in, c, t, nil), err)
}

// until returns a task once it is a person's turn there, or else a sub-task in which it is. Each
// state on the way goes to seen. At the timeout it returns the task as it stands, with errFound.
func (w *waiting) until(in invocation, c *client.Client, t wire.Task, seen func(wire.Task)) (wire.Task, error) {
	ctx := in.Context
	if w.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, w.timeout)
		defer cancel()
	}
	for {
		family, err := withSubtasks(in, c, t.ID)
		if err != nil {
			return t, err
		}
		for _, member := range family {
			seen(member)
		}
		if t = family[0]; !t.Status.Open() {
			return t, nil
		} else if i := slices.IndexFunc(family, personsTurn); i >= 0 {
			return family[i], nil
		}
		if err := awaitChange(ctx, c, family); ctx.Err() != nil {
			in.note("The time is up, and %s is still %s.", t.ID, t.Status)
			return t, errFound
		} else if err != nil {
			return t, err
		}
	}
}

func personsTurn(t wire.Task) bool {
	if t.Mode == wire.ModeChat {
		return t.Status == wire.TaskWaitingInput || t.Status == wire.TaskPaused
	}
	return t.NeedsPerson
}

// withSubtasks returns a task, and after it all that are open below it.
func withSubtasks(ctx context.Context, c *client.Client, id string) (family []wire.Task, _ error) {
	for ids := []string{id}; len(ids) > 0; {
		t, err := c.Task(ctx, ids[0], wire.TaskWait{})
		if err != nil {
			return nil, err
		}
		family, ids = append(family, t), append(ids[1:], t.Subtasks...)
	}
	return family, nil
}

// awaitChange returns when one of the tasks has changed, or the gateway has waited as long as it will.
func awaitChange(ctx context.Context, c *client.Client, family []wire.Task) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	changed := make(chan error, len(family))
	for _, t := range family {
		go func() {
			_, err := c.Task(ctx, t.ID, wire.TaskWait{After: t.Version, Seconds: 25})
			changed <- err
		}()
	}
	return <-changed
}
