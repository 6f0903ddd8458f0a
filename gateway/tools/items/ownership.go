package items

import (
	"fmt"
	"slices"

	"remit/gateway"
	"remit/gateway/input"
	"remit/gateway/ledger"
	"remit/gateway/provenance"
	"remit/gateway/store"
	"remit/polarion"
)

// An object is its maker's own while a fresh read gives the digest that was kept
// after the maker's last write. Every doubt here ends that, which costs an
// approval; the other error would let an agent overwrite a person unasked.

func (c *call) object(id string) provenance.Object {
	return provenance.Object{Project: c.project.ID, ID: id}
}

func (c *call) makers(ids []string) (made []provenance.Made, _ error) {
	for _, id := range ids {
		m, err := provenance.Get(c.g.Store, c.object(id))
		if err != nil {
			return nil, err
		}
		made = append(made, m)
	}
	return made, nil
}

func madeBy(made provenance.Made, t input.Target) input.Target {
	t.Maker, t.Intact = made.Agent, made.Intact()
	return t
}

func (c *call) owns(made provenance.Made) bool { return made.Intact() && made.Agent == c.caller.Agent }

// editor returns the person whose wording the call has, or "". What it writes is nobody's own.
func (c *call) editor() string { return c.caller.Editor.Person }

// whose tells the agent how an object stands with it.
func (c *call) whose(made provenance.Made) string {
	switch {
	case c.owns(made):
		return "your own"
	case made.Agent == c.caller.Agent:
		return "made by you, but no longer your own"
	case made.Agent != "":
		return "made by the agent " + made.Agent
	default:
		return "a person's"
	}
}

// verify compares the record with an object that was read in this turn.
func (c *call) verify(id string, made *provenance.Made, digest func() string) error {
	if !made.Intact() || made.Content == digest() {
		return nil
	}
	return c.release(id, made, "it was found edited, approved or moved")
}

// carry brings the record up to date after a write. If the object is not as the
// maker alone would have left it, it is released.
func (c *call) carry(id string, made *provenance.Made, digest string, makersAlone bool) error {
	switch {
	case !made.Intact() || made.Content == digest:
		return nil
	case c.editor() != "":
		return c.release(id, made, c.editor()+" worded a change to it")
	case !makersAlone:
		return c.release(id, made, "someone else has changed it")
	default:
		made.Content = digest
		return c.note(func(tx *store.Tx) error { return provenance.SetContent(tx, c.object(id), digest) })
	}
}

// carryItem is carry for a write that may have altered those fields. A hyperlink
// is the one part of the content that any agent may add to, so it ends nothing.
func (c *call) carryItem(it *item, after *polarion.Item, fields []string) error {
	now := contentOf(after)
	harmless := it.made.Agent == c.caller.Agent || slices.Equal(fields, []string{hyperlinksField})
	return c.carry(it.ID, &it.made, now.digest(), harmless && now.sameBut(fields, contentOf(it.Item)))
}

// release ends an agent's ownership for good.
func (c *call) release(id string, made *provenance.Made, why string) error {
	made.Content = ""
	author := c.g.Notice(ledger.Notice{Actor: gateway.Self, Name: "ownership.end", Project: c.project.ID, Targets: []string{id}})
	return author.Commit(fmt.Sprintf("%s is no longer the own work of %s: %s", id, made.Agent, why), func(tx *store.Tx) error {
		return provenance.SetContent(tx, c.object(id), "")
	})
}

// A birth is an object that the call has just made.
type birth struct {
	id     string
	label  string // what the call's changes call it
	digest string // "" unless it was read back as it was written
	isItem bool
}

// note stores what the call has done in Polarion. Nothing else would ever say
// who made an object, so a write that fails goes with the ledger's next commit,
// and is tried for as long as the gateway runs. It must bear repeating.
func (c *call) note(change func(*store.Tx) error) error {
	if c.g.Store.Write(change) == nil {
		return nil
	}
	c.g.Ledger.Post(ledger.Entry{
		Record: ledger.Record{Notice: &ledger.Notice{
			Time: c.g.Now(), Actor: gateway.Self, Name: "ownership.note", Project: c.project.ID,
			Note: fmt.Sprintf("what decision %d did was stored late", c.permit.Decision()),
		}},
		With: func(tx *store.Tx, _ ledger.ID) error { return change(tx) },
	})
	return c.g.Ledger.Flush()
}

func (c *call) register(births ...birth) error {
	return c.note(func(tx *store.Tx) error {
		for _, b := range births {
			if c.editor() != "" {
				b.digest = ""
			}
			if err := provenance.Add(tx, c.object(b.id), provenance.Made{Agent: c.caller.Agent, Content: b.digest}); err != nil {
				return err
			}
			touch := provenance.Touch{Object: c.object(b.id), Decision: int64(c.permit.Decision()), Label: b.label}
			if err := provenance.AddTouch(tx, touch); err != nil {
				return err
			}
			if b.isItem && c.linksLater() {
				if err := provenance.AddUnlinked(tx, c.work.ID, c.object(b.id)); err != nil {
					return err
				}
			}
		}
		return nil
	})
}
