package wire

// RuleCount says in how many decisions a rule was among the findings.
type RuleCount struct {
	Rule  string `json:"rule"`
	Count int64  `json:"count"`
}
