package diff

import (
	"fmt"
	"strings"

	"remit/gateway/policy"
)

// Outcome is a decision as a report has it.
type Outcome struct {
	Effect    policy.Effect    `json:"effect"`
	Findings  []policy.Finding `json:"findings"`
	HoldHours float64          `json:"hold_hours,omitzero"`
}

func outcomeOf(d policy.Decision) Outcome {
	return Outcome{Effect: d.Effect, Findings: d.Findings, HoldHours: d.HoldFor.Hours()}
}

// String gives the effect, the rules and the terms of a hold.
func (o Outcome) String() string {
	var rules []string
	for i, f := range o.Findings {
		if i == 0 || f.Rule != o.Findings[i-1].Rule {
			rules = append(rules, f.Rule+approvedBy(f))
		}
	}
	effect := string(o.Effect)
	if o.HoldHours != 0 {
		effect += fmt.Sprintf(" for %g h", o.HoldHours)
	}
	return effect + " (" + strings.Join(rules, ", ") + ")"
}

func approvedBy(f policy.Finding) string {
	if f.Approvers == nil {
		return ""
	}
	a := approvers(f)
	if a.Role == "" {
		return fmt.Sprintf(" needing %d", a.Count)
	}
	return fmt.Sprintf(" needing %d of %s", a.Count, a.Role)
}
