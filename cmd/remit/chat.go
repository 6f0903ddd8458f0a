package main

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"remit/gateway/client"
	"remit/gateway/roster"
	"remit/gateway/wire"
)

func chatCommand() *cobra.Command {
	var n wire.NewChat
	start := chatTurn("start TEXT", "Start a chat, and print the reply", func(in invocation, c *client.Client) (wire.Task, error) {
		n.Text = in.args[0]
		return c.StartChat(in, n)
	})
	engagementFlags(start, &n.Agent, &n.Project)
	return group("chat", "Talk to an agent, which can only read and propose tasks", start,
		chatTurn("say ID TEXT", "Go on with a chat, and print the reply", func(in invocation, c *client.Client) (wire.Task, error) {
			if _, err := fetchChat(in, c); err != nil {
				return wire.Task{}, err
			}
			return c.Comment(in, in.args[0], in.args[1])
		}),
		taskMove("accept ID [NUMBER]", "Create a task that the agent proposed", acceptProposal),
		listChatsCommand(),
		online("show ID", "Show a whole chat", func(in invocation, c *client.Client) error {
			chat, err := fetchChat(in, c)
			if err != nil {
				return err
			}
			return showChat(in, chat, chat.Messages)
		}),
		online("end ID", "End a chat", func(in invocation, c *client.Client) error {
			chat, err := fetchChat(in, c)
			if err == nil {
				chat, err = c.CancelTask(in, chat.ID, "")
			}
			if err != nil {
				return err
			}
			return in.show(chat, func() { in.line("Chat %s has ended.", chat.ID) })
		}))
}

// fetchChat refuses a task, which the same requests would answer or cancel.
func fetchChat(in invocation, c *client.Client) (wire.Task, error) {
	chat, err := c.Task(in, in.args[0], wire.TaskWait{})
	if err == nil && chat.Mode != wire.ModeChat {
		err = fmt.Errorf("%s is a task, not a chat; see remit task show %[1]s", chat.ID)
	}
	return chat, err
}

// chatTurn returns a command that says something, and prints what follows it.
func chatTurn(use, short string, say func(invocation, *client.Client) (wire.Task, error)) *cobra.Command {
	var w waiting
	cmd := online(use, short, func(in invocation, c *client.Client) error {
		chat, err := say(in, c)
		if err != nil {
			return err
		}
		said := len(chat.Messages)
		for said > 0 && chat.Messages[said-1].Person == "" { // the reply may be there already
			said--
		}
		if chat.Model == "" {
			in.note("%s has no model here, so no runner will reply.", chat.Agent)
		} else if chat, err = w.until(in, c, chat, func(wire.Task) {}); err != nil && !errors.Is(err, errFound) {
			return err
		}
		return cmp.Or(showChat(in, chat, chat.Messages[said:]), err)
	})
	w.addTimeout(cmd.Flags())
	return cmd
}

func showChat(in invocation, chat wire.Task, messages []wire.Message) error {
	return in.show(chat, func() {
		in.fields("Chat", chat.ID, "Status", string(chat.Status), "Note", chat.Note,
			"Agent", roster.EngagementID(chat.Agent, chat.Project), "Model", chat.Model, "Used", describeUsage(chat.Usage))
		printMessages(in.printer, messages)
		var steps []string
		for i, p := range chat.Proposals {
			if p.Task != "" {
				in.line("Proposal %d is the task %s.", i+1, p.Task)
				continue
			}
			in.line("Proposal %d:", i+1)
			in.quote(p.Title + "\n\n" + p.Description)
			steps = append(steps, fmt.Sprintf("remit chat accept %s %d", chat.ID, i+1))
		}
		if chat.Status.Open() {
			steps = append(steps, "remit chat say "+chat.ID+" TEXT")
		}
		printNext(in.printer, steps)
	})
}

func acceptProposal(in invocation, c *client.Client) (wire.Task, error) {
	chat, err := fetchChat(in, c)
	if err != nil {
		return chat, err
	}
	number, err := strconv.Atoi(in.args[1])
	if in.args[1] == "" && len(chat.Proposals) <= 1 {
		number, err = 1, nil
	}
	if err != nil {
		return chat, fmt.Errorf("give the proposal's number, which remit chat show %s prints", chat.ID)
	}
	return c.TakeProposal(in, chat.ID, number)
}

func listChatsCommand() *cobra.Command {
	var f wire.TaskFilter
	cmd := online("list", "List your chats", func(in invocation, c *client.Client) error {
		chats, err := c.Chats(in, f)
		defer noteLimit(in.printer, len(chats), f.Limit)
		return table(in.printer, chats, err, "ID STATUS ENGAGEMENT UPDATED BEGINS", func(t wire.Task) []string {
			return []string{t.ID, string(t.Status), roster.EngagementID(t.Agent, t.Project), stamp(t.Updated), t.Title}
		})
	})
	taskFilterFlags(cmd, &f)
	return cmd
}
