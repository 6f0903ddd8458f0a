package policy

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"remit/gateway/plain"

	"github.com/open-policy-agent/opa/v1/ast"
)

// Effect is what becomes of a call. Anything but Allow and Hold refuses it.
type Effect string

// The three effects.
const (
	Allow  Effect = "allow"
	Hold   Effect = "hold"
	Refuse Effect = "refuse"
)

// Decision is a bundle's verdict on one input.
type Decision struct {
	Effect   Effect
	Findings []Finding     // those that led to the effect, in order of rule and reason
	HoldFor  time.Duration // how long a held call may wait
}

// Finding is what one rule had to say.
type Finding struct {
	Rule      string     `json:"rule"`
	Reason    string     `json:"reason"`
	Approvers *Approvers `json:"approvers,omitzero"`
	Counted   bool       `json:"counted,omitzero"` // the ledger may count repeats instead of storing each
}

// Approvers says how many different people must agree to a hold, and with which role.
type Approvers struct {
	Count int    `json:"count,omitzero"`
	Role  string `json:"role,omitzero"`
}

// The rules that a decision names when the bundle gave no verdict.
const (
	RuleError   = "policy.error"
	RuleTimeout = "policy.timeout"
)

// Findings are stored for good and may quote arguments, so their size is capped.
const (
	maxFindingsPerRule = 10
	maxReason          = 2000
)

// Rules returns the ids of the rules behind some findings, each once.
func Rules(findings []Finding) []string {
	rules := make([]string, len(findings))
	for i, f := range findings {
		rules[i] = f.Rule
	}
	return slices.Compact(rules)
}

// Reasons joins the reasons of some findings into one line.
func Reasons(findings []Finding) string {
	reasons := make([]string, len(findings))
	for i, f := range findings {
		reasons[i] = fmt.Sprintf("%s (%s)", strings.TrimSuffix(f.Reason, "."), f.Rule)
	}
	return strings.Join(reasons, "; ")
}

// Counted reports whether the decision is a refusal whose repeats need only be counted.
func (d Decision) Counted() bool {
	return d.Effect == Refuse && slices.ContainsFunc(d.Findings, func(f Finding) bool { return f.Counted })
}

// Failed reports whether the decision is a refusal for want of a verdict.
func (d Decision) Failed() bool {
	return d.Effect == Refuse && len(d.Findings) == 1 && (d.Findings[0].Rule == RuleError || d.Findings[0].Rule == RuleTimeout)
}

// TimedOut reports whether the decision is a refusal for want of time.
func (d Decision) TimedOut() bool { return d.Failed() && d.Findings[0].Rule == RuleTimeout }

// Equal reports whether two decisions have the same effect and findings.
func (d Decision) Equal(other Decision) bool {
	return d.Effect == other.Effect && slices.EqualFunc(d.Findings, other.Findings, func(a, b Finding) bool {
		return a.Rule == b.Rule && a.Reason == b.Reason && a.Counted == b.Counted &&
			*cmp.Or(a.Approvers, &Approvers{}) == *cmp.Or(b.Approvers, &Approvers{})
	})
}

func failure(rule string, err error) Decision {
	reason := Clip("the policy gave no verdict, so the call is refused; tell an administrator: " + err.Error())
	return Decision{Effect: Refuse, Findings: []Finding{{Rule: rule, Reason: reason}}}
}

// Clip shortens text that is to be stored for good.
func Clip(s string) string { return plain.Shorten(s, maxReason) }

var (
	effectKey    = ast.StringTerm("effect")
	findingsKey  = ast.StringTerm("findings")
	holdHoursKey = ast.StringTerm("hold_hours")
)

// parseDecision reads the value of data.remit.decision. Any shape but the
// expected one is an error, since a guess could let a call through.
func parseDecision(value ast.Value) (Decision, error) {
	object, ok := value.(ast.Object)
	if !ok {
		return Decision{}, errors.New("the decision is not an object")
	}
	effect, _ := valueOf(object.Get(effectKey)).(ast.String)
	d := Decision{Effect: Effect(effect)}
	if d.Effect != Allow && d.Effect != Hold && d.Effect != Refuse {
		return Decision{}, errors.New("the decision's effect is not allow, hold or refuse")
	}
	findings, ok := valueOf(object.Get(findingsKey)).(ast.Set)
	if !ok || findings.Len() == 0 {
		return Decision{}, errors.New("the decision has no set of findings")
	}
	for _, term := range findings.Slice() {
		f, err := parseFinding(term.Value)
		if err != nil {
			return Decision{}, fmt.Errorf("the finding %.200s %w", term, err)
		}
		d.Findings = append(d.Findings, f)
	}
	d.Findings = trim(d.Findings)
	if d.Effect == Hold {
		number, _ := valueOf(object.Get(holdHoursKey)).(ast.Number)
		hours, ok := number.Float64()
		if !ok || hours <= 0 || hours > maxHoldHours {
			return Decision{}, fmt.Errorf("hold_hours is not a number above 0 and at most %d", maxHoldHours)
		}
		d.HoldFor = time.Duration(hours * float64(time.Hour))
	}
	return d, nil
}

const maxHoldHours = 10 * 365 * 24

func valueOf(t *ast.Term) ast.Value {
	if t == nil {
		return nil
	}
	return t.Value
}

func parseFinding(value ast.Value) (f Finding, err error) {
	err = members(value, func(key ast.String, v ast.Value) (ok bool) {
		switch key {
		case "rule":
			f.Rule, ok = text(v)
		case "reason":
			f.Reason, ok = text(v)
		case "counted":
			f.Counted, ok = true, v == ast.Boolean(true)
		case "approvers":
			f.Approvers, ok = parseApprovers(v)
		}
		return ok
	})
	if err == nil && (f.Rule == "" || f.Reason == "") {
		err = errors.New("needs a rule and a reason")
	}
	return f, err
}

func parseApprovers(value ast.Value) (*Approvers, bool) {
	a := new(Approvers)
	err := members(value, func(key ast.String, v ast.Value) (ok bool) {
		switch key {
		case "count":
			number, _ := v.(ast.Number)
			a.Count, ok = number.Int()
			ok = ok && a.Count > 0
		case "role":
			a.Role, ok = text(v)
		}
		return ok
	})
	return a, err == nil
}

// members hands each member of an object to read, which reports whether it was understood.
func members(value ast.Value, read func(key ast.String, v ast.Value) bool) error {
	object, ok := value.(ast.Object)
	if !ok {
		return errors.New("is not an object")
	}
	return object.Iter(func(k, v *ast.Term) error {
		if key, _ := k.Value.(ast.String); !read(key, v.Value) {
			return fmt.Errorf("has an unknown or malformed member, %v", k)
		}
		return nil
	})
}

func text(v ast.Value) (string, bool) {
	s, ok := v.(ast.String)
	return Clip(string(s)), ok && s != ""
}

// trim sorts findings and keeps the first few of each rule.
func trim(findings []Finding) []Finding {
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Reason, b.Reason))
	})
	kept := findings[:0]
	for _, f := range findings {
		if n := len(kept); n < maxFindingsPerRule || kept[n-maxFindingsPerRule].Rule != f.Rule {
			kept = append(kept, f)
		}
	}
	return kept
}
