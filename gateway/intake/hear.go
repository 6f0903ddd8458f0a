package intake

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"remit/gateway/alm"
	"remit/gateway/mirror"
	"remit/gateway/tasks"
	"remit/gateway/wire"
	"remit/polarion"
	"remit/polarion/richtext"
)

// hearTasks reads the items of all open tasks together.
func (p *poll) hearTasks(ctx context.Context) error {
	open := p.Gateway.Tasks.Where(func(t *tasks.Task) bool { return t.Project == p.project.ID && t.Item != "" })
	var ids []string
	for _, t := range open {
		ids = append(ids, t.Item)
	}
	items, err := p.project.ReadableItems(ctx, ids, polarion.Comments)
	failures := []error{err}
	for _, t := range open {
		if item := items[t.Item]; item != nil && item.Type == alm.TypeTask {
			failures = append(failures, p.hear(ctx, t.ID, item))
		}
	}
	return errors.Join(failures...)
}

func (p *poll) hear(ctx context.Context, task string, item *polarion.Item) error {
	t, err := p.Gateway.Tasks.Get(task)
	if err != nil || !t.Status.Open() { // it may have ended with its parent
		return err
	}
	if closed, err := p.closed(ctx, item); err != nil {
		return err
	} else if closed {
		err = p.cancel(ctx, t)
		if now, _ := p.Gateway.Tasks.Get(task); err != nil || now == nil || !now.Status.Open() {
			return err
		}
	}
	return p.passOn(ctx, t, item.Comments)
}

// cancel acts as whoever asked for the task, since Polarion does not say who closed an item.
func (p *poll) cancel(ctx context.Context, t *tasks.Task) error {
	w := mirror.Word{Project: t.Project, Item: t.Item, Part: "closed"}
	return p.once(w, "Closing this item did not cancel the task. Cancel it in Remit.", func() error {
		_, err := p.as(t.Requester).From(sourceOf(w)).CancelTask(ctx, t.ID, wire.Remark{Text: "Its item was closed in Polarion, which does not say by whom."})
		return err
	})
}

func sourceOf(w mirror.Word) string { return "polarion:" + w.String() }

// passOn stops at a failure, so that comments reach the agent in order.
func (p *poll) passOn(ctx context.Context, t *tasks.Task, comments []polarion.Comment) error {
	comments = slices.DeleteFunc(comments, func(c polarion.Comment) bool { return p.isOurs(c.Author) || mirror.Posted(c) || alm.SignedByAgent(c) })
	if len(comments) == 0 {
		return nil
	}
	heard, err := p.Gateway.Tasks.Messages(t.ID, 0)
	for _, c := range comments {
		w := mirror.Word{Project: t.Project, Item: t.Item, Part: c.ID}
		text := strings.TrimSpace(c.Title + "\n" + richtext.Markdown(alm.HTMLOf(c.Text)))
		if err != nil || text == "" || slices.ContainsFunc(heard, func(m wire.Message) bool { return m.Source == sourceOf(w) }) {
			continue
		}
		err = p.once(w, fmt.Sprintf("Comment %s, by %s, was not passed on to the agent.", c.ID, c.Author), func() error {
			person, err := p.asUser(c.Author)
			if err == nil {
				_, err = person.From(sourceOf(w)).Comment(ctx, t.ID, wire.Remark{Text: text})
			}
			return err
		})
	}
	return err
}
