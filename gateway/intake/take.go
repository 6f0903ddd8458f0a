package intake

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"remit/gateway/alm"
	"remit/gateway/mirror"
	"remit/gateway/provenance"
	"remit/gateway/store"
	"remit/gateway/wire"
	"remit/polarion"
	"remit/polarion/richtext"
)

// takeTasks finds the items that the mirror has not marked, so that an idle search finds nothing.
func (p *poll) takeTasks(ctx context.Context) error {
	ids, err := p.project.SearchAll(ctx, fmt.Sprintf("type:%s AND HAS_VALUE:assignee AND NOT HAS_VALUE:%s", alm.TypeTask, alm.FieldRecord))
	if err != nil {
		return err
	}
	items, err := p.project.ReadableItems(ctx, ids, polarion.Fields)
	failures := []error{err}
	for _, id := range ids {
		item := items[id]
		if item == nil || item.Type != alm.TypeTask || item.Values[alm.FieldRecord].String() != "" || len(p.assigned(item)) == 0 {
			continue
		}
		if _, err := p.Gateway.Tasks.OfItem(p.project.ID, id); !errors.Is(err, store.ErrNotFound) {
			failures = append(failures, err)
			continue
		}
		const follows = "No task was started, and this item will not be looked at again. Make a new one once this is put right."
		failures = append(failures, p.once(mirror.Word{Project: p.project.ID, Item: id}, follows, func() error { return p.take(ctx, item) }))
	}
	return errors.Join(failures...)
}

// assigned returns the agents that an item is assigned to. Of those that share a user, the engaged ones are meant.
func (p *poll) assigned(item *polarion.Item) (agents []string) {
	for _, user := range item.Values["assignee"].IDs() {
		all := p.agentsOf(user)
		engaged := slices.DeleteFunc(slices.Clone(all), func(agent string) bool {
			e, _ := p.roster.Engagement(agent, p.project.ID)
			return e == nil
		})
		if len(engaged) == 0 {
			engaged = all
		}
		agents = append(agents, engaged...)
	}
	return agents
}

func (p *poll) take(ctx context.Context, item *polarion.Item) error {
	made, errMade := provenance.Get(p.Gateway.Store, provenance.Object{Project: p.project.ID, ID: item.ID})
	closed, errClosed := p.closed(ctx, item)
	author, agents := strings.Join(item.Values["author"].IDs(), ""), p.assigned(item)
	generated, _ := polarion.As[bool](item.Values[alm.FieldGenerated])
	switch {
	case errMade != nil || errClosed != nil:
		return errors.Join(errMade, errClosed)
	case made.Agent != "" || generated || p.isOurs(author):
		return decline("only an item that a person made starts a task")
	case closed:
		return decline("it is closed")
	case len(agents) > 1:
		return decline("it is assigned to %s, and a task has one agent", strings.Join(agents, " and "))
	}
	person, err := p.asUser(author)
	if err == nil {
		description, _ := polarion.As[polarion.Text](item.Values["description"])
		_, err = person.TakeTask(ctx, wire.NewTask{
			Agent: agents[0], Project: p.project.ID, Title: item.Title, Description: richtext.Markdown(alm.HTMLOf(description)),
		}, item.ID)
	}
	return err
}
