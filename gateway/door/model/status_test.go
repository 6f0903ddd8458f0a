package model

import (
	"net/http"
	"testing"

	"remit/gateway/policy"
)

func TestARefusalsStatusSaysWhatWouldHelp(t *testing.T) {
	for rule, want := range map[string]int{
		policy.RuleTimeout: http.StatusServiceUnavailable, policy.RuleError: http.StatusForbidden,
		"budget.exceeded": http.StatusPaymentRequired, "model.other": http.StatusForbidden,
	} {
		if got := refusalStatus(policy.Decision{Effect: policy.Refuse, Findings: []policy.Finding{{Rule: rule}}}); got != want {
			t.Errorf("%s: got %d, want %d", rule, got, want)
		}
	}
}
