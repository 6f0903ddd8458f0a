package mirror

import (
	"context"
	"errors"
	"slices"

	"remit/gateway/alm"
	"remit/gateway/plain"
	"remit/gateway/provenance"
	"remit/gateway/store"
	"remit/gateway/tasks"
	"remit/gateway/wire"
	"remit/polarion"
)

// keepTask brings a task's item up to date. Most changes of a task call for no request.
func (m *Mirror) keepTask(ctx context.Context, service *polarion.Client, j job) (note string, _ error) {
	t, err := m.g.Tasks.Get(j.Subject)
	if err != nil || t.Mode != wire.ModeWork {
		return "", err
	}
	r, err := m.due(j, alm.TypeTask)
	if r == nil || err != nil {
		return "", err
	}
	p := service.Project(j.Project)
	if t.Item != "" {
		r.Item = t.Item
	} else if err := m.createTask(ctx, p, r, t); err != nil {
		return "", err
	}
	return "", errors.Join(m.linkProduced(ctx, p, r), m.updateTask(ctx, p, r, t))
}

func (m *Mirror) createTask(ctx context.Context, p polarion.Project, r *record, t *tasks.Task) error {
	if r.Item == "" {
		asker := "Asked for by " + t.Requester + "."
		if t.Parent != "" {
			asker = "Delegated by the agent " + t.Delegator() + ", who wrote this."
		}
		values := m.taskValues(t, r, nil)
		values["title"], values["description"] = polarion.ValueOf(plain.Line(t.Title)), polarion.ValueOf(paragraphs(t.Description, asker))
		if err := m.create(ctx, p, r, values); err != nil {
			return err
		}
	}
	return m.g.Store.Write(func(tx *store.Tx) error {
		return m.g.Tasks.Amend(tx, t.ID, func(t *tasks.Task) error { t.Item = r.Item; return nil })
	})
}

// taskValues returns those of the mirror's values that an item lacks. Its title and text are left to people.
func (m *Mirror) taskValues(t *tasks.Task, r *record, has polarion.Values) polarion.Values {
	values := polarion.Values{}
	for field, value := range map[string]string{alm.FieldRecord: r.mark(), alm.FieldState: string(t.Status), alm.FieldAgent: t.Agent} {
		if has[field].String() != value {
			values[field] = polarion.ValueOf(value)
		}
	}
	page := m.pageOf(t.ID)
	if links, _ := polarion.As[[]polarion.Hyperlink](has["hyperlinks"]); !slices.ContainsFunc(links, func(l polarion.Hyperlink) bool { return l.URI == page.URI }) {
		values["hyperlinks"] = polarion.ValueOf(append(links, page))
	}
	return values
}

func (m *Mirror) pageOf(task string) polarion.Hyperlink {
	return polarion.Hyperlink{URI: m.publicURL + "/tasks/" + task, Role: alm.RoleOther, Title: "The task in Remit"}
}

// linkProduced links the items that the agent made before the task had one.
func (m *Mirror) linkProduced(ctx context.Context, p polarion.Project, r *record) error {
	items, err := provenance.Unlinked(m.g.Store, r.Subject)
	for _, item := range items {
		if err == nil {
			err = link(ctx, p, item, alm.RoleProducedBy, r.Item)
		}
		if err == nil {
			err = m.g.Store.Write(func(tx *store.Tx) error { return provenance.Linked(tx, r.Subject, item) })
		}
	}
	return err
}

func (m *Mirror) updateTask(ctx context.Context, p polarion.Project, r *record, t *tasks.Task) error {
	messages, err := m.g.Tasks.Messages(t.ID, r.Through)
	if messages = slices.DeleteFunc(messages, unposted); err != nil || len(messages) == 0 && r.Written == string(t.Status) {
		return err
	}
	item, err := r.read(ctx, p, polarion.Comments)
	if err != nil {
		return err
	}
	if item != nil {
		if values := m.taskValues(t, r, item.Values); len(values) > 0 {
			err = p.Update(ctx, item.ID, values)
		}
		if err == nil && r.Written == "" && t.Parent != "" {
			err = m.linkToTask(ctx, p, item.ID, "parent", t.Parent)
		}
		if err == nil {
			err = m.postHistory(ctx, p, r, item, messages)
		}
		if err != nil {
			return err
		}
	}
	if len(messages) > 0 {
		r.Through = messages[len(messages)-1].Number
	}
	r.Written, r.Final = string(t.Status), !t.Status.Open()
	return m.g.Store.Write(r.save)
}

func (m *Mirror) linkToTask(ctx context.Context, p polarion.Project, from, role, task string) error {
	t, err := m.g.Tasks.Get(task)
	if err != nil {
		return err
	} else if t.Item == "" {
		return m.awaitItem(t.Project, t.ID)
	}
	return link(ctx, p, from, role, t.Item)
}
