package check

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"remit/gateway/plain"
)

// Report is what [Test] found. A part that is nil did not run.
type Report struct {
	Revision string    `json:"id"`
	Problems []Problem `json:"problems"` // from linting, compiling the tests and reading the cases
	Warnings []Problem `json:"warnings"` // these do not fail the report
	Tests    []Result  `json:"tests"`
	Coverage *Coverage `json:"coverage,omitzero"`
	FailOpen *FailOpen `json:"fail_open,omitzero"`
	Mutation *Mutation `json:"mutation,omitzero"`
	Seconds  float64   `json:"seconds"`
}

// Result is the outcome of one Rego test or case.
type Result struct {
	Name    string   `json:"name"`
	File    string   `json:"file"`
	Line    int      `json:"line"`
	Status  Status   `json:"status"`
	Details []string `json:"details,omitempty"` // why it failed
	Seconds float64  `json:"seconds"`
}

// Status is how a test ended.
type Status string

// A Rego test is skipped if its name starts with todo_.
const (
	Passed  Status = "passed"
	Failed  Status = "failed"
	Skipped Status = "skipped"
)

func (r *Report) with(status Status) []Result {
	return slices.DeleteFunc(slices.Clone(r.Tests), func(t Result) bool { return t.Status != status })
}

// OK reports whether the bundle passed every check that ran.
func (r *Report) OK() bool { return len(r.failures()) == 0 }

// maxSummarised is how many failures [Report.Err] spells out.
const maxSummarised = 3

// Err sums up the failures in one paragraph. It is nil if the report is OK.
func (r *Report) Err() error {
	failures := r.failures()
	if len(failures) == 0 {
		return nil
	}
	if rest := len(failures) - maxSummarised; rest > 0 {
		failures = append(failures[:maxSummarised], fmt.Sprintf("and %d more", rest))
	}
	for i, failure := range failures {
		failures[i] = excerpt(plain.Collapse(failure), maxSentence)
	}
	return errors.New(strings.Join(failures, "; "))
}

func (r *Report) failures() []string {
	failures := stringsOf(r.Problems)
	for _, t := range r.with(Failed) {
		failure := fmt.Sprintf("%s:%d: %s failed", t.File, t.Line, t.Name)
		if len(t.Details) > 0 {
			failure += ": " + t.Details[0]
		}
		failures = append(failures, failure)
	}
	for _, check := range r.checks() {
		failures = append(failures, check.failures...)
	}
	return failures
}

// An outcome is what a check beyond the tests came to.
type outcome struct {
	name     string
	failures []string
}

func (r *Report) checks() []outcome {
	var checks []outcome
	if c := r.Coverage; c != nil && c.Minimum > 0 {
		checks = append(checks, outcome{"coverage", c.failures()})
	}
	if r.FailOpen != nil {
		checks = append(checks, outcome{"fail-open", stringsOf(r.FailOpen.Gaps)})
	}
	if r.Mutation != nil {
		checks = append(checks, outcome{"mutation", stringsOf(r.Mutation.Survivors)})
	}
	return checks
}

func stringsOf[T fmt.Stringer](items []T) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = item.String()
	}
	return texts
}
