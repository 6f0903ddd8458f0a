package ops

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"remit/gateway/ledger"
	"remit/gateway/provenance"
	"remit/gateway/wire"
)

// MadeFilter selects the items and documents that agents made.
type MadeFilter struct {
	Project string `json:"project,omitzero"`
	Agent   string `json:"agent,omitzero"`
	Own     *bool  `json:"own,omitzero"`
	wire.Period
}

// MadeItem is an item or a document that an agent made, with what agents have done to it since.
type MadeItem struct {
	provenance.Place
	Type, Title  string // as it was made
	Agent        string
	Own          bool // whether it was still the agent's own when the gateway last read it
	Task, Reason string
	Made         time.Time
	Changes      int // calls since
	Changed      time.Time
	Approvers    []string // of any of its calls
}

// MadeItems returns the items that f selects before a place, the last made first, and whether there are more.
func (s Session) MadeItems(ctx context.Context, f MadeFilter, before provenance.Place, limit int) (items []MadeItem, more bool, _ error) {
	reach, err := s.reach(ctx, "ledger.read", f.Project)
	if err != nil {
		return nil, false, err
	}
	return firstOf(s.madeItems(ctx, reach, f, before, limit+1), limit)
}

// ExportMadeItems records an export, and returns every item that f selects.
func (s Session) ExportMadeItems(ctx context.Context, f MadeFilter) (iter.Seq2[MadeItem, error], error) {
	facts := with(about("ledger.export", "item audit"), f)
	facts.Project = f.Project
	if err := s.allow(ctx, facts); err != nil {
		return nil, err
	}
	r := reach{includes: s.allowedIn(ctx, facts)}
	if f.Project != "" {
		r.only = []string{f.Project}
	}
	return s.madeItems(ctx, r, f, provenance.Place{}, 200), nil
}

func (s Session) madeItems(ctx context.Context, r reach, f MadeFilter, before provenance.Place, atOnce int) iter.Seq2[MadeItem, error] {
	return func(yield func(MadeItem, error) bool) {
		filter := provenance.Filter{Projects: r.only, Except: s.closed(r), Agent: f.Agent, Intact: f.Own, Before: before}
		more, err := s.narrowTo(ctx, &filter, f.Period)
		for more && err == nil {
			var items []MadeItem
			items, err = s.describeMade(ctx, filter, atOnce)
			for _, item := range items {
				filter.Before = item.Place
				within := !item.Made.Before(f.From) && (f.To.IsZero() || item.Made.Before(f.To))
				if within && r.includes(item.Project) && !yield(item, nil) {
					return
				}
			}
			more = len(items) == atOnce
		}
		if err != nil {
			yield(MadeItem{}, err)
		}
	}
}

// narrowTo keeps a filter between the first and the last decision of a period, and reports whether it has any.
func (s Session) narrowTo(ctx context.Context, f *provenance.Filter, period wire.Period) (bool, error) {
	if period == (wire.Period{}) {
		return true, nil
	}
	var ends []int64
	for _, newest := range []bool{false, true} {
		rows, _, err := firstOf(s.Gateway.Ledger.Search(ctx, ledger.Filter{From: period.From, To: period.To, Newest: newest}), 1)
		if len(rows) == 0 {
			return false, err
		}
		ends = append(ends, int64(rows[0].ID))
	}
	if f.Since = ends[0]; f.Before.Decision == 0 || f.Before.Decision > ends[1] {
		f.Before = provenance.Place{Decision: ends[1] + 1}
	}
	return true, nil
}

func (s Session) describeMade(ctx context.Context, f provenance.Filter, limit int) ([]MadeItem, error) {
	found, err := provenance.List(ctx, s.Gateway.Store, f, limit)
	if err != nil || len(found) == 0 {
		return nil, err
	}
	touches, err := provenance.TouchesOf(s.Gateway.Store, found)
	if err != nil {
		return nil, err
	}
	decisions, err := s.decisionsBehind(ctx, touches)
	if err != nil {
		return nil, err
	}
	items, changes := make([]MadeItem, len(found)), map[string][]wire.Change{} // many items may come from one call
	for i, made := range found {
		history := touches[made.Object]
		if len(history) == 0 || decisions[history[0].Decision] == nil {
			return nil, fmt.Errorf("the decision that made %s is missing from the ledger", made.ID)
		}
		making := decisions[history[0].Decision]
		if changes[making.Changes] == nil {
			if changes[making.Changes], err = s.Gateway.Changes(making.Changes); err != nil {
				return nil, err
			}
		}
		items[i] = MadeItem{Place: made.Place, Agent: made.Agent, Own: made.Intact(), Made: making.Time, Task: making.Task, Reason: making.Reason}
		items[i].name(history[0].Label, changes[making.Changes])
		items[i].sumUp(history, decisions)
	}
	return items, nil
}

// decisionsBehind returns the first and the last decision of each object, and those that people may have approved.
func (s Session) decisionsBehind(ctx context.Context, touches map[provenance.Object][]provenance.Touch) (map[int64]*ledger.Decision, error) {
	ends, between := []ledger.ID{}, []ledger.ID{}
	for _, history := range touches {
		for i, touch := range history {
			if i == 0 || i == len(history)-1 {
				ends = append(ends, ledger.ID(touch.Decision))
			} else {
				between = append(between, ledger.ID(touch.Decision))
			}
		}
	}
	decisions := map[int64]*ledger.Decision{}
	for _, f := range []ledger.Filter{{IDs: ends}, {IDs: between, AnyHeld: true}} {
		for row, err := range s.Gateway.Ledger.Read(ctx, f) {
			if err != nil {
				return nil, err
			}
			decisions[int64(row.ID)] = row.Decision
		}
	}
	return decisions, nil
}

func (item *MadeItem) sumUp(history []provenance.Touch, decisions map[int64]*ledger.Decision) {
	item.Changes = len(history) - 1
	for i, touch := range history {
		if d := decisions[touch.Decision]; d != nil {
			if item.Approvers = append(item.Approvers, d.DecidedBy...); i > 0 {
				item.Changed = d.Time
			}
		}
	}
	slices.Sort(item.Approvers)
	item.Approvers = slices.Compact(item.Approvers)
}

func (item *MadeItem) name(label string, changes []wire.Change) {
	for _, c := range changes {
		switch {
		case c.Target != label:
		case c.Field == "type":
			item.Type = c.New
		case c.Field == "title":
			item.Title = c.New
		case c.Field == "new document":
			heading, _, _ := strings.Cut(c.New, "\n")
			item.Type, item.Title = "document", strings.TrimPrefix(heading, "# ")
		}
	}
}
