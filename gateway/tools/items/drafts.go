package items

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"remit/gateway/alm"
	"remit/gateway/input"
	"remit/gateway/wire"
	"remit/polarion"
)

// newItem is an item that an agent asks to have made.
type newItem struct {
	Type        string     `json:"type"`
	Title       string     `json:"title"`
	Description string     `json:"description"`
	Fields      given      `json:"fields"`
	Steps       givenSteps `json:"steps"`
}

const (
	newItemMembers = `
		"type": {"type": "string", "maxLength": 200, "description": "Such as requirement, testcase or risk; describe_type lists them."},
		"title": ` + aLine + `, "description": ` + markdown + `, "fields": ` + someFields + `, "steps": ` + someSteps
	maxNewItems = 100
)

// A draft is a new item that has been checked.
type draft struct {
	label    string // stands for its id among the changes
	itemType string
	settings settings
	steps    []polarion.Step
}

// A batch is the items that one call makes.
type batch struct {
	drafts []draft
	task   string // that they are linked to, or ""
}

// draftAll names new items as targets, and checks them.
func (c *call) draftAll(ctx context.Context, items []newItem) (b batch, err error) {
	if len(items) == 0 {
		return b, nil
	} else if len(items) > maxNewItems {
		return b, mistaken("one call may make at most %d items", maxNewItems)
	}
	for _, n := range items {
		c.touch(c.about(input.Create, &polarion.Item{Type: n.Type})).Fields = append([]string{titleField, descriptionField}, n.Fields.names()...)
	}
	c.enumeration(ctx, polarion.ItemTypes)
	c.fieldsOf(ctx, items[0].Type)
	if b.task, err = c.producingTask(ctx); err != nil {
		return b, err
	}
	for i, n := range items {
		label := "new item"
		if len(items) > 1 {
			label = fmt.Sprint("new item ", i+1)
		}
		d, err := c.draft(ctx, label, n)
		if err != nil && len(items) > 1 {
			return b, fmt.Errorf("%s, %.60q: %w", label, n.Title, err)
		} else if err != nil {
			return b, err
		}
		b.drafts = append(b.drafts, d)
	}
	return b, nil
}

// producingTask returns the caller's task if the project has it as an item.
func (c *call) producingTask(ctx context.Context) (string, error) {
	if c.task() == "" && c.work == nil {
		return "", nil
	}
	roles := c.enumeration(ctx, polarion.LinkRoles)
	if !c.linksLater() {
		if _, err := c.project.Item(ctx, c.task(), polarion.Summary); errors.Is(err, polarion.ErrNotFound) {
			return "", nil
		} else if err != nil {
			return "", err
		}
	}
	options, err := roles()
	if err == nil && !slices.ContainsFunc(options, func(o polarion.Option) bool { return o.ID == alm.RoleProducedBy }) {
		err = mistaken("%w; before release 2606 they add it by hand, or give that command --drop-link-rules", notSetUp(c.project.ID, "the link role "+alm.RoleProducedBy))
	}
	return c.task(), err
}

// linksLater is true until the mirror has made the task's item. It then makes the links, so that no call waits for it.
func (c *call) linksLater() bool { return c.work != nil && c.work.Item == "" }

func (c *call) draft(ctx context.Context, label string, n newItem) (d draft, err error) {
	d = draft{label: label, itemType: n.Type}
	if err := c.checkType(ctx, n.Type); err != nil {
		return d, err
	}
	fields, err := c.fieldsOf(ctx, n.Type)()
	switch {
	case err != nil:
		return d, err
	case !hasField(fields, alm.FieldGenerated):
		return d, notSetUp(c.project.ID, "the field "+alm.FieldGenerated)
	case n.Fields[titleField] != nil, n.Fields[descriptionField] != nil:
		return d, mistaken("give title and description beside fields, not among them")
	}
	values := given{titleField: polarion.ValueOf(n.Title).JSON}
	if maps.Copy(values, n.Fields); n.Description != "" {
		values[descriptionField] = polarion.ValueOf(n.Description).JSON
	}
	options := func(field string) future[[]polarion.Option] { return c.optionsOf(ctx, n.Type, field) }
	if d.settings, err = c.fill(ctx, form{itemType: n.Type, fields: fields, options: options}, values); err != nil {
		return d, err
	}
	c.willChange(wire.Change{Target: label, Field: "type", New: n.Type})
	c.willChange(d.settings.changes(label, nil)...)
	if len(n.Steps) > 0 {
		d.steps, err = c.steps(ctx, n.Type, nil, n.Steps)
		c.willChange(stepsChange(label, nil, d.steps))
	}
	d.settings = append(d.settings, setting{polarion.Field{ID: alm.FieldGenerated, Kind: polarion.KindBoolean}, polarion.ValueOf(true)})
	return d, err
}

// create makes the items. Whatever fails after they exist, they are entered as the agent's.
func (c *call) create(ctx context.Context, b batch) ([]string, error) {
	if len(b.drafts) == 0 {
		return nil, nil
	}
	ids, err := c.project.CreateItems(ctx, each(b.drafts, func(d draft) polarion.Values {
		values := d.settings.values()
		values["type"] = polarion.ValueOf(d.itemType)
		return values
	})...)
	if err != nil {
		return nil, err
	}
	c.did("Created %s.", strings.Join(ids, ", "))
	failures := make([]error, len(ids))
	var finishing sync.WaitGroup
	for i, id := range ids {
		finishing.Go(func() { failures[i] = b.finish(ctx, c.project, id, b.drafts[i]) })
	}
	finishing.Wait()

	found, err := c.project.Items(ctx, ids, contentDetail)
	births := make([]birth, len(ids))
	for i, id := range ids {
		c.lastTypes.Add(c.object(id), b.drafts[i].itemType)
		births[i] = birth{id: id, label: b.drafts[i].label, isItem: true}
		switch after, d := found[id], b.drafts[i]; {
		case err != nil || after == nil:
			failures[i] = cmp.Or(failures[i], fmt.Errorf("%s could not be read back: %w", id, cmp.Or(err, polarion.ErrNotFound)))
		case d.settings.keptIn(after) != nil:
			failures[i] = cmp.Or(failures[i], d.settings.keptIn(after))
		default:
			births[i].digest = contentOf(after).digest()
			if lacking := b.finished(after, d); lacking == nil || failures[i] == nil { // which settles a lost answer
				failures[i] = lacking
			}
		}
	}
	return ids, errors.Join(append(failures, c.register(births...))...)
}

// finish adds what cannot be sent with a new item.
func (b batch) finish(ctx context.Context, p polarion.Project, id string, d draft) error {
	var failures []error
	if err := p.AddSteps(ctx, id, d.steps); err != nil {
		failures = append(failures, fmt.Errorf("adding the test steps of %s: %w", id, err))
	}
	if b.task != "" {
		if err := p.Link(ctx, id, alm.RoleProducedBy, b.task); err != nil {
			failures = append(failures, fmt.Errorf("linking %s to its task: %w", id, err))
		}
	}
	return errors.Join(failures...)
}

func (b batch) finished(it *polarion.Item, d draft) error {
	switch {
	case !sameSteps(it.Steps, d.steps):
		return notKept("%s has other test steps", it.ID)
	case b.task != "" && !slices.ContainsFunc(it.Links, func(l polarion.Link) bool { return l.Role == alm.RoleProducedBy }):
		return notKept("%s has no link to its task", it.ID)
	default:
		return nil
	}
}
