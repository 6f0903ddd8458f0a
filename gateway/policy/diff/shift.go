package diff

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"remit/gateway/plain"
	"remit/gateway/policy"
)

// Shift says how a decision changed. The zero Shift is none.
type Shift string

// The ways in which a decision can change. A reworded reason is not one.
const (
	Same       Shift = ""
	Widened    Shift = "widened"     // something can happen that could not, or more easily
	Narrowed   Shift = "narrowed"    // the reverse, and nothing widened
	OtherRules Shift = "other_rules" // the same effect, by other rules or with another time to wait
)

// Shift classifies the verdicts. A hold widens if it loses a rule, or if a rule
// asks for fewer approvers or no longer for a role.
func (v Verdicts) Shift() Shift {
	switch gap := cmp.Compare(latitude(v.New.Effect), latitude(v.Old.Effect)); {
	case v.Pruned:
		return Same
	case gap > 0, gap == 0 && len(unmet(v.Old, v.New)) > 0:
		return Widened
	case gap < 0, len(unmet(v.New, v.Old)) > 0:
		return Narrowed
	case !slices.Equal(policy.Rules(v.Old.Findings), policy.Rules(v.New.Findings)), v.waitChanged():
		return OtherRules
	default:
		return Same
	}
}

func latitude(e policy.Effect) int {
	return slices.Index([]policy.Effect{policy.Hold, policy.Allow}, e)
}

// The ledger does not record how long a hold could wait.
func (v Verdicts) waitChanged() bool {
	return v.Old.HoldFor != 0 && v.New.HoldFor != 0 && v.Old.HoldFor != v.New.HoldFor
}

// unmet returns the findings of one hold that ask for something which another does not.
func unmet(hold, other policy.Decision) []policy.Finding {
	if hold.Effect != policy.Hold {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(hold.Findings), func(f policy.Finding) bool {
		return slices.ContainsFunc(other.Findings, func(g policy.Finding) bool {
			asked, given := approvers(f), approvers(g)
			return f.Rule == g.Rule && given.Count >= asked.Count && given.Role == asked.Role
		})
	})
}

func approvers(f policy.Finding) policy.Approvers {
	a := *cmp.Or(f.Approvers, &policy.Approvers{})
	a.Count = max(a.Count, 1)
	return a
}

// Rules returns the ids of the rules that the shift is down to: those that
// stopped or started restricting the call, or else permitting it.
func (v Verdicts) Rules() []string {
	before, after := policy.Rules(v.Old.Findings), policy.Rules(v.New.Findings)
	switch shift, sameEffect := v.Shift(), v.Old.Effect == v.New.Effect; {
	case shift == Widened && sameEffect:
		return policy.Rules(unmet(v.Old, v.New))
	case shift == Narrowed && sameEffect:
		return policy.Rules(unmet(v.New, v.Old))
	case shift == Widened:
		return blame(before, after)
	case shift == Narrowed:
		return blame(after, before)
	case slices.Equal(before, after):
		return before
	default:
		return slices.Concat(without(before, after), without(after, before))
	}
}

// noPermit is the finding of a refusal that no rule made.
const noPermit = "no_permit"

func blame(stricter, looser []string) []string {
	if slices.Equal(stricter, []string{noPermit}) {
		return looser
	}
	return stricter
}

func without(rules, others []string) []string {
	return slices.DeleteFunc(slices.Clone(rules), func(rule string) bool { return slices.Contains(others, rule) })
}

// Line describes the verdicts on one line that is safe to print on a terminal.
func (v Verdicts) Line() string {
	if v.Input == nil {
		return plain.Line(v.Origin + ": its input was pruned")
	}
	shift := strings.ReplaceAll(string(cmp.Or(v.Shift(), "same")), "_", " ")
	return plain.Line(fmt.Sprintf("%s: %s: %v → %v: %v", v.Origin, shift, outcomeOf(v.Old), outcomeOf(v.New), subject(v.Input)))
}
