package check

// Status is how a test ended.
type Status string

// A Rego test is skipped if its name starts with todo_.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

// Result is the outcome of one Rego test or case.
type Result struct {
	Name    string   `json:"name"`
	File    string   `json:"file"`
	Line    int      `json:"line"`
	Status  Status   `json:"status"`
	Details []string `json:"details,omitempty"` // why it failed
	Seconds float64  `json:"seconds"`
}
