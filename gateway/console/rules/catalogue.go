package rules

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"remit/gateway/console/frame"
	"remit/gateway/ops"
	"remit/gateway/policy"
	"remit/gateway/policy/check"
	"remit/gateway/reload"
	"remit/gateway/wire"
)

// heading is what the pages about one bundle share.
type heading struct {
	*ops.PolicyEdition

	Ref         string // as it was asked for; "" for whichever is in force
	Bundles     []choice
	MayRollBack bool
}

func headingOf(v *frame.Visit, e *ops.PolicyEdition, ref string) (heading, error) {
	bundles, _, err := bundleChoices(v, ref)
	return heading{e, ref, bundles, mayRollBack(v)}, err
}

type catalogueQuery struct {
	Revision, Find, Effect string
	Days                   int
}

type cataloguePage struct {
	heading

	Status  *wire.PolicyStatus // if no revision was asked for
	Failed  []wire.Entry       // the last failed load, if there has been one
	Counted bool               // whether the person may read the ledger
	Since   string
	Files   later[[]ruleFile]
}

type ruleFile struct {
	Name  string // "" for the ids that fired and that no rule of this bundle spells out
	Rules []firedRule
}

type firedRule struct {
	check.Rule

	Fired int64
	Again bool // an earlier rule has the same id
}

const defaultDays = 30

func catalogue(v *frame.Visit) (*cataloguePage, error) {
	q, err := frame.Query[catalogueQuery](v)
	if err != nil {
		return nil, err
	}
	e, err := v.PolicyEdition(v.Context(), cmp.Or(q.Revision, wire.Active))
	if err != nil {
		return nil, err
	}
	p := &cataloguePage{Counted: v.MaySomewhere(v.Context(), "ledger.read")}
	if p.heading, err = headingOf(v, e, q.Revision); err != nil {
		return nil, err
	}
	if q.Revision == "" {
		if err := p.readStatus(v); err != nil {
			return nil, err
		}
	}
	fired, err := p.count(v, cmp.Or(q.Days, defaultDays))
	p.Files = soon(v, "Reading this bundle's rules", func(wait bool) ([]ruleFile, error) {
		rules, err := e.Catalogue(v.Context(), wait)
		return q.arrange(rules, fired), err
	})
	return p, err
}

func (p *cataloguePage) readStatus(v *frame.Visit) (err error) {
	v.Watch(ops.Interest{})
	if p.Status, err = v.PolicyStatus(v.Context()); err == nil && p.Counted {
		p.Failed, err = v.Entries(v.Context(), wire.LedgerFilter{Kind: "notice", Name: reload.Rejection}, 1)
	}
	return err
}

// count returns how often each rule fired in the last days, today included, or if they are negative ever.
func (p *cataloguePage) count(v *frame.Visit, days int) (map[string]int64, error) {
	if !p.Counted {
		return nil, nil
	}
	var period wire.Period
	if days > 0 {
		period.From = v.Gateway.Now().UTC().Truncate(24*time.Hour).AddDate(0, 0, 1-min(days, 10_000))
		p.Since = period.From.Format(time.DateOnly)
	}
	counts, err := v.RuleCounts(v.Context(), period)
	fired := map[string]int64{}
	for _, c := range counts {
		fired[c.Rule] = c.Count
	}
	return fired, err
}

// arrange groups the rules that q selects by file, a site's own first.
func (q catalogueQuery) arrange(rules []check.Rule, fired map[string]int64) (files []ruleFile) {
	own := func(r check.Rule) bool { return strings.HasPrefix(r.File, policy.SiteFolder) }
	rules = slices.Concat(slices.DeleteFunc(slices.Clone(rules), func(r check.Rule) bool { return !own(r) }), slices.DeleteFunc(rules, own))
	for _, id := range slices.Sorted(maps.Keys(fired)) {
		if !slices.ContainsFunc(rules, func(r check.Rule) bool { return r.ID == id }) {
			rules = append(rules, check.Rule{ID: id})
		}
	}
	seen := map[string]bool{}
	for _, r := range rules {
		if !q.selects(r) {
			continue
		}
		if len(files) == 0 || files[len(files)-1].Name != r.File {
			files = append(files, ruleFile{Name: r.File})
		}
		file := &files[len(files)-1]
		file.Rules, seen[r.ID] = append(file.Rules, firedRule{r, fired[r.ID], seen[r.ID]}), true
	}
	return files
}

func (q catalogueQuery) selects(r check.Rule) bool {
	words := strings.ToLower(r.ID + " " + r.Description + " " + r.File)
	return (q.Effect == "" || q.Effect == r.Effect) && strings.Contains(words, strings.ToLower(strings.TrimSpace(q.Find)))
}
