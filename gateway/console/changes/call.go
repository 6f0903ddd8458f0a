package changes

import (
	"fmt"
	"html/template"
	"slices"
	"strings"

	"remit/gateway/console/frame"
	"remit/gateway/holds"
	"remit/gateway/plain"
	"remit/gateway/store"
	"remit/gateway/wire"
)

// A call is a held call as one person is shown it.
type call struct {
	*wire.HeldDetail
	Tracked   []tracked
	Arguments []argument
	Editable  []leaf
	Answer    template.HTML

	MayApprove, MayDeny, MayAlways, MayAcknowledge bool

	InSet  bool
	Number int  // its turn in the set
	Ticks  bool // whether it can be left out of an approval of the set

	room room
}

// A tracked is one change, with what goes and what comes marked in its text.
type tracked struct {
	Label   string
	Text    template.HTML
	Markup  template.HTML // the same for the exact value, where that is not just the text
	Context bool
	Pinned  bool
	Images  []string
}

func loadCall(v *frame.Visit, id string) (*call, error) {
	held, err := v.HeldDetail(v.Context(), id)
	if err != nil {
		return nil, err
	}
	c := &call{HeldDetail: held}
	c.track()
	leaves, all := leavesOf(c.Args)
	c.Arguments, c.room.cut = c.present(leaves), c.room.cut || !all
	may := func(verb string) bool { return v.MayOnHeld(v.Context(), "held."+verb, id) }
	switch holds.Status(c.Status) {
	case holds.Pending:
		c.MayApprove, c.MayDeny = may("approve"), may("deny")
		c.MayAlways = c.MayApprove && may("always")
		if editable := wordingIn(leaves); c.MayApprove && len(editable) > 0 && may("edit") {
			c.Editable = editable
		}
	case holds.Unknown:
		c.MayAcknowledge = c.Acknowledged == nil && may("acknowledge")
	default:
	}
	if c.Result != nil && len(c.Result) <= textRoom {
		c.Answer = frame.JSON(c.Result)
	}
	return c, nil
}

// track shows every text before any markup, which gets the room that is left.
func (c *call) track() {
	changes := slices.DeleteFunc(slices.Clone(c.Changes), func(change wire.Change) bool { return change.Context && change.New == "" })
	for _, change := range changes {
		c.Tracked = append(c.Tracked, tracked{
			Label: c.label(change), Text: c.room.words(change.Old, change.New), Context: change.Context, Pinned: change.Pinned, Images: change.Images,
		})
	}
	for i, change := range changes {
		if !change.Context && change.OldExact != change.NewExact {
			c.Tracked[i].Markup = c.room.words(change.OldExact, change.NewExact)
		}
	}
}

// label says where a change is, as far as its place on the sheet does not.
func (c *call) label(change wire.Change) string {
	switch part := c.part(); {
	case c.Excerpt == nil:
	case change.Target == c.Excerpt.Document && change.Field == part.ID:
		return ""
	case change.Target == c.Excerpt.Document, change.Target == part.Item:
		return change.Field
	}
	return change.Target + ", " + change.Field
}

// part returns the part that the call changes, or adds after.
func (c *call) part() wire.Part {
	if e := c.Excerpt; e != nil {
		if i := slices.IndexFunc(e.Parts, func(p wire.Part) bool { return p.Number == e.At }); i >= 0 {
			return e.Parts[i]
		}
	}
	return wire.Part{}
}

// rewrites reports whether the call's changes stand in place of a part's text.
func (c *call) rewrites(p wire.Part) bool {
	return slices.ContainsFunc(c.Changes, func(change wire.Change) bool {
		return !change.Context && (change.Target == c.Excerpt.Document && change.Field == p.ID || change.Target == p.Item && change.Field == "description")
	})
}

// Pending reports whether the call still waits.
func (c *call) Pending() bool { return holds.Status(c.Status) == holds.Pending }

// Edits reports whether the call's changes say what it does. A pin only says on what.
func (c *call) Edits() bool { return len(c.Changes) > 0 && !c.Changes[0].Pinned }

// Cut reports whether some of the call did not fit on the page.
func (c *call) Cut() bool { return c.room.cut }

// HasMarkup reports whether any change has an exact value beside its text.
func (c *call) HasMarkup() bool {
	return slices.ContainsFunc(c.Tracked, func(t tracked) bool { return t.Markup != "" })
}

// Version changes with whatever a person must see before they decide.
func (c *call) Version() string {
	seen := []byte(c.Digest)
	for _, f := range c.Findings {
		seen = fmt.Append(seen, " ", f.Rule, f.Approvers)
	}
	return store.Digest(seen)
}

// Deed says what the call does, after "asks to".
func (c *call) Deed() string {
	targets := plain.Shorten(strings.Join(c.Targets, ", "), 120)
	switch {
	case targets == "":
		return "call " + c.Tool
	case c.Edits():
		return "change " + targets
	default:
		return "call " + c.Tool + " on " + targets
	}
}

// Outcome says what has become of the call.
func (c *call) Outcome() string { return outcomeOf(c.Status, strings.Split(c.DecidedBy, ",")) }

func outcomeOf(status string, deciders []string) string {
	by := strings.Join(deciders, " and ")
	switch holds.Status(status) {
	case holds.Pending:
		return "It has not run yet, and still waits for an approval."
	case holds.Denied:
		return "Denied by " + by + ". It did not run."
	case holds.Running:
		return "Approved by " + by + ". It is running."
	case holds.Done:
		return "Approved by " + by + ". It has run."
	case holds.Failed:
		return "Approved by " + by + ", but it failed."
	case holds.Unknown:
		if by == "" { // it was pending in a backup
			return "Nobody knows whether it was approved and took effect. It is never sent from here."
		}
		return "Approved by " + by + " and sent, but nobody knows whether it took effect. It is never sent again."
	case holds.Stale:
		if by == "" {
			return "It went stale, and did not run."
		}
		return "Approved by " + by + ", but it had gone stale and did not run."
	case holds.Expired:
		return "It expired, and did not run."
	default:
		return "It was withdrawn, and did not run."
	}
}
