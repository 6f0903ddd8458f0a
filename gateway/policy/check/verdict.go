package check

import (
	"fmt"
	"slices"
	"strings"

	"remit/gateway/policy"
)

// Verdict is the gist of a decision.
type Verdict struct {
	Effect policy.Effect `json:"effect"`
	Rules  []string      `json:"rules"`
}

func verdictOf(d policy.Decision) Verdict { return Verdict{d.Effect, policy.Rules(d.Findings)} }

func (v Verdict) String() string {
	if len(v.Rules) == 0 {
		return string(v.Effect)
	}
	return fmt.Sprintf("%s (%s)", v.Effect, strings.Join(v.Rules, ", "))
}

// Expectation is the decision that a case calls for. Its rules are all those of
// the decision; if they are nil, any will do.
type Expectation struct {
	Verdict

	Including []string `json:"including"` // rules that must be there, whichever others are
}

func (e Expectation) String() string {
	if len(e.Including) == 0 {
		return e.Verdict.String()
	}
	return fmt.Sprintf("%v including %s", e.Verdict, strings.Join(e.Including, ", "))
}

func (e Expectation) metBy(got Verdict) bool {
	lacks := func(rule string) bool { return !slices.Contains(got.Rules, rule) }
	switch {
	case got.Effect != e.Effect || slices.ContainsFunc(e.Including, lacks):
		return false
	case e.Rules != nil:
		return slices.Equal(got.Rules, e.Rules)
	default: // a broken policy refuses too, but that is not what a case means by it
		return lacks(policy.RuleError) && lacks(policy.RuleTimeout)
	}
}

var effects = []string{string(policy.Allow), string(policy.Hold), string(policy.Refuse)}

// read checks an expectation as it was written, and puts it in a decision's form.
func (e Expectation) read(at spot) Expectation {
	effect := strings.ToLower(string(e.Effect))
	if effect == "" {
		at.report("the case needs to expect an effect: allow, hold or refuse")
	} else if !slices.Contains(effects, effect) {
		at.in("effect").report("%q is not an effect%s", e.Effect, oneOf(effect, effects))
	}
	slices.Sort(e.Rules)
	e.Effect, e.Rules = policy.Effect(effect), slices.Compact(e.Rules)
	return e
}
