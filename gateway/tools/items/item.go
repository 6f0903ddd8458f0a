package items

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"remit/gateway"
	"remit/gateway/input"
	"remit/gateway/provenance"
	"remit/polarion"
)

// An item is a work item as it was read in the call's turn.
type item struct {
	*polarion.Item
	detail polarion.Detail
	made   provenance.Made
	target *input.Target
}

// about describes an item for the policy, but for who made it.
func (c *call) about(access input.Access, it *polarion.Item) input.Target {
	return input.Target{Access: access, Kind: input.Item, Project: c.project.ID, ID: it.ID, Type: it.Type, Status: it.Status}
}

// item is [call.items] for one.
func (c *call) item(ctx context.Context, access input.Access, detail polarion.Detail, id string) (*item, error) {
	found, err := c.items(ctx, access, detail, id)
	if err != nil {
		return nil, err
	}
	return found[0], nil
}

// items takes the turn at items, reads them, and names them as targets.
func (c *call) items(ctx context.Context, access input.Access, detail polarion.Detail, ids ...string) ([]*item, error) {
	if err := cmp.Or(c.checkLocal(access, ids...), checkDistinct(ids)); err != nil {
		return nil, err
	}
	if err := c.turn.take(ctx, ids...); err != nil {
		return nil, err
	}
	made, err := c.makers(ids)
	if err != nil {
		return nil, err
	}
	for _, m := range made {
		if m.Intact() {
			detail |= contentDetail
		}
	}
	found, err := c.project.Items(ctx, ids, detail)
	if err != nil {
		return nil, err
	}
	var items []*item
	for i, id := range ids {
		if found[id] == nil {
			continue
		}
		it := &item{Item: found[id], detail: detail, made: made[i]}
		if err := c.verify(id, &it.made, contentOf(it.Item).digest); err != nil {
			return nil, err
		}
		c.lastTypes.Add(c.object(id), it.Type)
		it.target = c.touch(madeBy(it.made, c.about(access, it.Item)))
		items = append(items, it)
	}
	return items, c.checkFound(ids, found)
}

// itemWithFields is [call.item] with the fields of the item's type, which are
// read beside it: by the type that it had when last seen, or else by its id.
func (c *call) itemWithFields(ctx context.Context, access input.Access, id string) (*item, []polarion.Field, error) {
	var byID future[[]polarion.Field]
	if itemType, seen := c.lastTypes.Get(c.object(id)); seen {
		c.fieldsOf(ctx, itemType)
	} else if polarion.IsItemID(id) {
		byID = start(func() ([]polarion.Field, error) { return c.project.FieldsOfItem(ctx, id) })
	}
	it, err := c.item(ctx, access, polarion.Fields, id)
	if err != nil {
		return nil, nil, err
	}
	if byID != nil {
		if fields, err := byID(); !errors.Is(err, errors.ErrUnsupported) {
			return it, fields, err
		}
	}
	fields, err := c.fieldsOf(ctx, it.Type)()
	return it, fields, err
}

// checkLocal fails for an id that names a project. Nothing is read of another
// project's item: it is only named, for the policy to refuse.
func (c *call) checkLocal(access input.Access, ids ...string) (err error) {
	for _, id := range ids {
		project, bare, qualified := strings.Cut(id, "/")
		if !qualified {
			continue
		}
		if project != c.project.ID {
			c.touch(input.Target{Access: access, Kind: input.Item, Project: project, ID: bare})
		}
		err = mistaken("%.100q: name an item of %s by its id alone, without a project", id, c.project.ID)
	}
	return err
}

func (c *call) checkFound(ids []string, found map[string]*polarion.Item) error {
	var missing []string
	for _, id := range ids {
		if found[id] == nil {
			missing = append(missing, fmt.Sprintf("%.100q", id))
		}
	}
	if len(missing) > 0 {
		return mistaken("there is no work item %s in %s; an id is written exactly as a search shows it", list(missing), c.project.ID)
	}
	return nil
}

// A write is one change to an item.
type write struct {
	send   func() error
	kept   func(after *polarion.Item) error // fails unless the change shows
	fields []string                         // of the item's content, those that it may alter
	done   string
}

// apply makes a write and reads it back, which also settles one whose answer was lost.
func (c *call) apply(ctx context.Context, it *item, w write) error {
	sent := w.send()
	if sent != nil && !errors.Is(sent, polarion.ErrUncertain) {
		return sent
	}
	after, err := c.project.Item(ctx, it.ID, it.detail)
	if err != nil {
		return cmp.Or(sent, notReadBack(err))
	}
	if err := w.kept(after); err != nil {
		return cmp.Or(sent, err)
	}
	c.did("%s", w.done)
	return c.carryItem(it, after, w.fields)
}

func notReadBack(err error) error {
	return fmt.Errorf("%w: Polarion accepted it, but reading it back failed: %w", polarion.ErrUncertain, err)
}

// justChanged is the error of a write that was not sent. If nothing else was done, the call is judged anew.
func justChanged(what string) error {
	return fmt.Errorf("%w: someone has just changed %s, so it was not written; read it again", gateway.ErrFactsChanged, what)
}

func notKept(format string, args ...any) error {
	return fmt.Errorf("%w: %s", polarion.ErrNotKept, fmt.Sprintf(format, args...))
}
