package diff

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"

	"remit/gateway/input"
	"remit/gateway/policy"
	"remit/gateway/policy/diff/internal/draft"
	"remit/gateway/policy/diff/internal/outline"
	"remit/gateway/policy/diff/internal/search"
)

// A comparison is a report in the making. It keeps one sample for each group.
type comparison struct {
	Report
	before, after *outline.Outline
	groups        map[groupKey]*group
	undecided     map[string]bool // the rules that have decided no call yet
	workers       int
	brief         bool // whether examples go without their facts
}

func newComparison(before, after *policy.Bundle) *comparison {
	c := &comparison{
		Report: Report{Old: Side{Bundle: before.Revision}, New: Side{Bundle: after.Revision}},
		before: outline.Of(before.WithTimeout(search.Patience)),
		after:  outline.Of(after.WithTimeout(search.Patience)),
		groups: map[groupKey]*group{}, undecided: map[string]bool{},
	}
	for _, r := range slices.Concat(c.before.Rules, c.after.Rules) {
		if r.HasID {
			c.undecided[r.Name] = true
		}
	}
	return c
}

func (c *comparison) unreached() []string { return slices.Sorted(maps.Keys(c.undecided)) }

func (c *comparison) judgeOld(ctx context.Context, s Sample) (policy.Decision, error) {
	return decide(ctx, c.before.Bundle, s.oldInput(), s.Origin)
}

func (c *comparison) judgeNew(ctx context.Context, s Sample) (policy.Decision, error) {
	return decide(ctx, c.after.Bundle, s.Input, s.Origin)
}

func (s *Sample) oldInput() ast.Value {
	if s.earlier != nil {
		return s.earlier
	}
	return s.Input
}

// decide fails where a bundle would refuse for lack of time, which says nothing about its rules.
func decide(ctx context.Context, b *policy.Bundle, in ast.Value, origin string) (policy.Decision, error) {
	d := b.DecideValue(ctx, in, nil)
	if d.Findings[0].Rule == policy.RuleTimeout {
		return d, fmt.Errorf("%s: bundle %.12s gave no decision within %s", origin, b.Revision, search.Patience)
	}
	return d, ctx.Err()
}

// judge compares on a stream of samples, which may be nil.
func (c *comparison) judge(ctx context.Context, source Source, samples iter.Seq2[Sample, error], progress func(int)) error {
	if samples == nil {
		return nil
	}
	tried := c.tried(source)
	if source != FromLedger {
		samples = c.withPasts(samples)
	}
	for v, err := range compareOn(ctx, c.workers, samples, c.judgeOld, c.judgeNew) {
		switch {
		case err != nil:
			return fmt.Errorf("comparing calls from the %s: %w", source, err)
		case v.Pruned:
			tried.Pruned++
		case v.OtherVersion:
			tried.OtherVersion++
		default:
			if tried.Compared++; c.add(source, v) {
				tried.Differing++
			}
			if c.lacksPast(v.Input) {
				tried.NoPast++
			}
		}
		if progress != nil {
			progress(tried.Compared + tried.Pruned + tried.OtherVersion)
		}
	}
	return nil
}

func (c *comparison) tried(source Source) *Tried {
	i := slices.IndexFunc(c.Coverage.Sources, func(t Tried) bool { return t.Source == source })
	if i < 0 {
		i, c.Coverage.Sources = len(c.Coverage.Sources), append(c.Coverage.Sources, Tried{Source: source})
	}
	return &c.Coverage.Sources[i]
}

// MaxGroups limits a report's groups. Past it, calls are grouped by their effects alone.
const MaxGroups = 2000

type groupKey struct {
	shift    Shift
	entry    string
	rules    string // one a line
	from, to policy.Effect
}

func (k groupKey) ruleList() []string {
	return strings.FieldsFunc(k.rules, func(r rune) bool { return r == '\n' })
}

func keyOf(v Verdicts) groupKey {
	key := groupKey{shift: v.Shift(), from: v.Old.Effect, to: v.New.Effect}
	if key.shift != Same {
		key.rules = strings.Join(v.Rules(), "\n")
	}
	if v.earlier != nil {
		key.entry = v.Origin
	}
	return key
}

type group struct {
	counts map[Source]int
	tools  []string
	best   candidate
}

// A candidate could be the example of its group.
type candidate struct {
	Verdicts
	source      Source
	implausible bool
	size        int
}

// Of two plausible calls, one that somebody made or wrote down is the better example.
var preferred = []Source{FromLedger, FromRoster, FromTests, FromGenerator}

func (c candidate) beats(other candidate) bool {
	if c.implausible != other.implausible {
		return other.implausible
	}
	if c.isOffer() != other.isOffer() { // a call says more than the listing of its tool
		return other.isOffer()
	}
	if c.source != other.source {
		return slices.Index(preferred, c.source) < slices.Index(preferred, other.source)
	}
	if c.source == FromRoster && (c.isBuiltin() || other.isBuiltin()) { // they come last, the most telling first
		return !c.isBuiltin()
	}
	// The generator's first call is the one that keeps most of a seed.
	return c.source != FromGenerator && c.size < other.size
}

func (c candidate) isOffer() bool {
	return draft.At("kind").Get(c.Input) == ast.String(input.KindOffer)
}

func (c candidate) isBuiltin() bool {
	return draft.At("origin").Get(c.Input) == ast.String(input.FromBuiltin)
}

// add files verdicts under their group, and reports whether they differ.
func (c *comparison) add(source Source, v Verdicts) bool {
	for _, f := range slices.Concat(v.Old.Findings, v.New.Findings) {
		delete(c.undecided, f.Rule)
	}
	key := keyOf(v)
	// Any change to a roster changes why some calls are refused, which tells nobody anything.
	if key.shift == Same || key.shift == OtherRules && key.to == policy.Refuse && v.earlier != nil {
		return false
	}
	if c.groups[key] == nil && len(c.groups) >= MaxGroups {
		key.entry, key.rules = "", ""
	}
	next := candidate{v, source, !draft.Plausible(v.Input), v.Input.StringLength()}
	g := cmp.Or(c.groups[key], &group{counts: map[Source]int{}, best: next})
	if g.counts[source]++; next.beats(g.best) {
		g.best = next
	}
	if tool, _ := draft.At("tool").Get(v.Input).(ast.String); v.earlier != nil && next.isBuiltin() && !slices.Contains(g.tools, string(tool)) {
		g.tools = append(g.tools, string(tool))
	}
	c.groups[key] = g
	return true
}

// finish turns the groups into the report's, in an order that puts the largest shifts first.
func (c *comparison) finish(ctx context.Context) (*Report, error) {
	lists := map[Shift]*[]Group{Widened: &c.Widenings, Narrowed: &c.Narrowings, OtherRules: &c.OtherRules}
	reader := search.NewReader(ctx, c.before, c.after)
	for _, key := range slices.SortedFunc(maps.Keys(c.groups), compareKeys) {
		if c.echoes(key) {
			continue
		}
		example, err := c.example(ctx, reader, c.groups[key].best)
		if err != nil {
			return nil, err
		}
		*lists[key.shift] = append(*lists[key.shift], Group{key.from, key.to, key.ruleList(), key.entry, c.groups[key].tools, c.groups[key].counts, example})
	}
	for _, list := range lists {
		slices.SortStableFunc(*list, func(a, b Group) int { return rank(a.Example.Implausible) - rank(b.Example.Implausible) })
	}
	c.ID = c.Old.String() + ".." + c.New.String()
	return &c.Report, ctx.Err()
}

// echoes reports a group that only shows the rules of a widening or narrowing
// again, on made-up calls that something else refuses anyway.
func (c *comparison) echoes(key groupKey) bool {
	if key.shift != OtherRules || key.to != policy.Refuse || c.groups[key].best.source != FromGenerator {
		return false
	}
	rules := without(key.ruleList(), []string{noPermit})
	for other := range c.groups {
		if other.shift != OtherRules {
			rules = without(rules, other.ruleList())
		}
	}
	return len(rules) == 0
}

func rank(last bool) int {
	if last {
		return 1
	}
	return 0
}

func compareKeys(a, b groupKey) int {
	leap := func(k groupKey) int { return max(latitude(k.to)-latitude(k.from), latitude(k.from)-latitude(k.to)) }
	return cmp.Or(leap(b)-leap(a), cmp.Compare(a.entry, b.entry), cmp.Compare(a.rules, b.rules), cmp.Compare(a.from, b.from), cmp.Compare(a.shift, b.shift))
}
