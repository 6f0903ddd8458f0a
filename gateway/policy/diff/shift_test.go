package diff_test

import (
	"slices"
	"testing"
	"time"

	"remit/gateway/policy"
	"remit/gateway/policy/diff"
)

func decision(effect policy.Effect, rules ...string) policy.Decision {
	d := policy.Decision{Effect: effect}
	for _, rule := range rules {
		d.Findings = append(d.Findings, policy.Finding{Rule: rule})
	}
	return d
}

func held(count int, role string) policy.Decision {
	return policy.Decision{Effect: policy.Hold, Findings: []policy.Finding{{Rule: "a", Approvers: &policy.Approvers{Count: count, Role: role}}}}
}

func TestShiftAndTheRulesBehindIt(t *testing.T) {
	waiting := func(limit time.Duration) policy.Decision {
		d := decision(policy.Hold, "a")
		d.HoldFor = limit
		return d
	}
	for _, c := range []struct {
		name          string
		before, after policy.Decision
		shift, back   diff.Shift
		rules         []string
	}{
		{"refuse to allow", decision(policy.Refuse, "a"), decision(policy.Allow, "p"), diff.Widened, diff.Narrowed, []string{"a"}},
		{"refuse to hold", decision(policy.Refuse, "a"), decision(policy.Hold, "h"), diff.Widened, diff.Narrowed, []string{"a"}},
		{"hold to allow", decision(policy.Hold, "h"), decision(policy.Allow, "p"), diff.Widened, diff.Narrowed, []string{"h"}},
		{"a new permit", decision(policy.Refuse, "no_permit"), decision(policy.Allow, "p"), diff.Widened, diff.Narrowed, []string{"p"}},
		{"a hold loses a rule", decision(policy.Hold, "a", "b"), decision(policy.Hold, "a"), diff.Widened, diff.Narrowed, []string{"b"}},
		{"fewer approvers", held(2, ""), decision(policy.Hold, "a"), diff.Widened, diff.Narrowed, []string{"a"}},
		// Either way, someone can approve who could not.
		{"no role", held(1, "security"), held(1, ""), diff.Widened, diff.Widened, []string{"a"}},
		{"one approver spelt out", held(1, ""), decision(policy.Hold, "a"), diff.Same, diff.Same, []string{"a"}},
		{"another refusal", decision(policy.Refuse, "a", "b"), decision(policy.Refuse, "b", "c"), diff.OtherRules, diff.OtherRules, []string{"a", "c"}},
		{"a longer wait", waiting(time.Hour), waiting(2 * time.Hour), diff.OtherRules, diff.OtherRules, []string{"a"}},
		{"a wait that was not recorded", waiting(0), waiting(time.Hour), diff.Same, diff.Same, []string{"a"}},
	} {
		v, back := diff.Verdicts{Old: c.before, New: c.after}, diff.Verdicts{Old: c.after, New: c.before}
		if v.Shift() != c.shift || back.Shift() != c.back || !slices.Equal(v.Rules(), c.rules) {
			t.Errorf("%s: %q by %v, and back %q", c.name, v.Shift(), v.Rules(), back.Shift())
		}
	}
}

func TestLineIsOneSafeLine(t *testing.T) {
	sample := diff.Sample{Origin: "entry\n7", Input: must(policy.ParseInput(stored(t, "", `{}`).Stored))}
	v := diff.Verdicts{Sample: sample, Old: held(2, "security"), New: decision(policy.Allow, "p\x1b[2J")}
	const want = `entry\n7: widened: hold (a needing 2 of security) → allow (p\x1b[2J): kind="tool" tool="tracker__get_issue" agent.id="analyst" project="PU"`
	if got := v.Line(); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
