package demo

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"remit/cmd/remit/internal/demo/script"
	"remit/gateway/client"
	"remit/gateway/console/frame"
	"remit/gateway/console/signin"
	"remit/gateway/roster"
	"remit/gateway/wire"
	"remit/runner"
)

// Lead is the person who supervises the sample team.
const Lead = "lead"

var bar = frame.Demo{
	Label:  "This is the demo, with a sample project and a stand-in for Polarion.",
	People: []string{Lead, roster.Admin, "security", "auditor"},
	Action: signin.DemoPath,
}

// startTasks has lead give the opening tasks, and lets the agents work until each needs a person. It
// has a runner of its own, so that this is over before anyone looks, and before a real model is chosen.
func (d *Demo) startTasks(ctx context.Context, url string, admin *client.Client) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	token, err := admin.CreateToken(ctx, wire.NewToken{Holder: wire.Holder{Person: Lead}, Seconds: 120})
	if err != nil {
		return err
	}
	var working sync.WaitGroup
	var failed error
	working.Go(func() {
		defer cancel()
		failed = runner.Run(ctx, runner.Options{URL: url, Token: d.Server.RunnerToken(), Logger: d.log})
	})
	for _, s := range script.Opening {
		if err == nil {
			err = startTask(ctx, client.New(url, token.Token), s)
		}
	}
	cancel()
	working.Wait()
	return errors.Join(failed, err)
}

func startTask(ctx context.Context, lead *client.Client, s script.Sample) error {
	task, err := lead.CreateTask(ctx, wire.NewTask{Agent: s.Agent, Project: projectID, Title: s.Title})
	for err == nil && !task.NeedsPerson {
		task, err = lead.Task(ctx, task.ID, wire.TaskWait{After: task.Version, Seconds: 25})
	}
	if err != nil {
		return fmt.Errorf("%s: %w", s.Title, err)
	}
	return nil
}
