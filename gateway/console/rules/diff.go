package rules

import (
	"cmp"
	"errors"
	"slices"

	"remit/gateway/console/frame"
	"remit/gateway/ops"
	"remit/gateway/policy/diff"
	"remit/gateway/reload"
	"remit/gateway/wire"
)

type diffQuery struct {
	From, To, Only string
	FromDate       string `form:"from_date"`
	ToDate         string `form:"to_date"`
}

type diffPage struct {
	Sides      [2]sideField
	Only       string
	Comparison *comparison
}

// sideField is where one side of a comparison is chosen.
type sideField struct {
	Name, Label, Chosen      string
	Others, Bundles, Rosters []choice
}

type comparison struct {
	*ops.PolicyComparison

	Report later[*diff.Report]
}

func compare(v *frame.Visit) (*diffPage, error) {
	q, err := frame.Query[diffQuery](v)
	if err != nil {
		return nil, err
	}
	bundles, previous, err := bundleChoices(v)
	if err != nil {
		return nil, err
	}
	rosters, err := rosterChoices(v)
	if err != nil {
		return nil, err
	}
	p := &diffPage{Only: q.Only}
	from, to := cmp.Or(q.FromDate, q.From), cmp.Or(q.ToDate, q.To, wire.Active)
	if from == "" {
		from, p.Only = cmp.Or(previous, reload.Stock), ops.OnlyRules
	} else if p.Comparison, err = comparisonOf(v, from, to, q.Only); err != nil {
		return nil, q.blame(err)
	} else if q.FromDate+q.ToDate != "" || q.To == "" { // so that the lists show what was compared
		return nil, frame.Redirect(frame.Address("/policy/diff", "from", from, "to", to, "only", q.Only))
	}
	p.Sides = [2]sideField{{Name: "from", Label: "From", Chosen: from}, {Name: "to", Label: "To", Chosen: to}}
	for i := range p.Sides {
		side := &p.Sides[i]
		side.Others, side.Bundles, side.Rosters = []choice{{wire.Active, "What is in force now"}}, bundles, rosters
		if !offers(slices.Concat(bundles, rosters), side.Chosen) {
			side.Others = including(side.Others, choice{side.Chosen, side.Chosen})
		}
	}
	return p, nil
}

// blame puts an error beside the field of the side that names nothing.
func (q diffQuery) blame(err error) error {
	side, ok := errors.AsType[ops.SideError](err)
	if !ok {
		return err
	}
	field, date := "from", q.FromDate
	if side.New {
		field, date = "to", q.ToDate
	}
	if date != "" {
		field += "_date"
	}
	return frame.At(field, err)
}

func comparisonOf(v *frame.Visit, from, to, only string) (*comparison, error) {
	texts, err := v.ComparePolicies(v.Context(), from, to, only)
	if err != nil {
		return nil, err
	}
	c := &comparison{PolicyComparison: texts}
	if !c.Same() {
		c.Report = soon(v, "Searching for calls that are decided differently", func(wait bool) (*diff.Report, error) {
			return c.Search(v.Context(), wait)
		})
	}
	return c, nil
}

// A shift is a group of calls, with its example in plain words if it has any.
type shift struct {
	diff.Group

	Tone, Words string
}

type shifts struct {
	Title string
	All   []shift
}

// Shifts returns the report's groups, widenings first.
func (c *comparison) Shifts() (all []shifts) {
	r := c.Report.Value
	for _, kind := range []struct {
		title, tone string
		groups      []diff.Group
		words       func(diff.Group) string
	}{
		{"Widenings", "warn", r.Widenings, diff.Group.Gained},
		{"Narrowings", "good", r.Narrowings, diff.Group.Lost},
		{"Same effect, by other rules or on other terms", "", r.OtherRules, func(diff.Group) string { return "" }},
	} {
		some := shifts{Title: kind.title}
		for _, g := range kind.groups {
			some.All = append(some.All, shift{g, kind.tone, kind.words(g)})
		}
		all = append(all, some)
	}
	return all
}

// Widenings counts those that calls showed, and those read from the roster.
func (c *comparison) Widenings() int {
	return len(c.Report.Value.Widenings) + len(c.Report.Value.Grants)
}
