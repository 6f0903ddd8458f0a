package rules

import (
	"slices"

	"remit/gateway/console/frame"
	"remit/gateway/ops"
	"remit/gateway/reload"
)

const (
	pageSize   = 50
	maxChoices = 200 // older revisions are reached from the history, or by date
)

type historyQuery struct {
	Kind  string
	Below int64
}

type historyPage struct {
	historyQuery

	Rosters     bool
	Steps       []ops.PolicyStep
	Older       int64 // where the next page starts, if there is one
	InForce     string
	MayRollBack bool
}

func history(v *frame.Visit) (*historyPage, error) {
	q, err := frame.Query[historyQuery](v)
	if err != nil {
		return nil, err
	}
	v.Watch(ops.Interest{})
	p := &historyPage{historyQuery: q, Rosters: q.Kind == "roster", InForce: v.Gateway.Bundle().Revision, MayRollBack: mayRollBack(v)}
	if p.Steps, err = v.PolicySteps(v.Context(), p.Rosters, q.Below, pageSize); len(p.Steps) > 0 {
		if last := p.Steps[len(p.Steps)-1]; last.Previous != "" {
			p.Older = last.Number
		}
	}
	return p, err
}

// A choice is a revision in a list to choose from.
type choice struct{ Ref, Label string }

const minuteLayout = "2 Jan 2006, 15:04"

// bundleChoices lists the recent bundles, each once, and then any other that was named.
// It also returns the one that the bundle in force replaced, or "".
func bundleChoices(v *frame.Visit, named ...string) (choices []choice, previous string, err error) {
	steps, err := v.PolicySteps(v.Context(), false, 0, maxChoices)
	for _, s := range steps {
		if previous == "" && s.ID != steps[0].ID {
			previous = short(s.ID)
		}
		choices = including(choices, choice{short(s.ID), short(s.ID) + " · " + s.From.UTC().Format(minuteLayout)})
	}
	choices = including(choices, choice{reload.Stock, "The stock bundle of this version"})
	for _, ref := range named {
		choices = including(choices, choice{ref, ref})
	}
	return choices, previous, err
}

func rosterChoices(v *frame.Visit) (choices []choice, err error) {
	steps, err := v.PolicySteps(v.Context(), true, 0, maxChoices)
	for _, s := range steps {
		choices = append(choices, choice{ops.RosterRef + s.ID, "Roster " + s.ID + " · " + s.From.UTC().Format(minuteLayout) + " · " + s.By})
	}
	return choices, err
}

func including(choices []choice, c choice) []choice {
	if c.Ref == "" || offers(choices, c.Ref) {
		return choices
	}
	return append(choices, c)
}

func offers(choices []choice, ref string) bool {
	return slices.ContainsFunc(choices, func(c choice) bool { return c.Ref == ref })
}
